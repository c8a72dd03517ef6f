/* SPDX-License-Identifier: MIT */
/* Profiles and benchmarks in the page. */

cases.profile = async () => {
	const section = "#profile";
	same(names(section), "probe,memcpy,clear_page,[libz.so.1],main");
	same(figures("memcpy", section), "20.0%|30.0%|20|libc.so.6|probe");
	same(width("probe", section), 90);
	await null;
	has(text(".instructions .chosen"), "cmp rax, rsi");
	type("memcpy", section);
	same(text("#profile .summary"), "1 match, 30.0% of all");
	box("memcpy", section).click();
	same(width("clear_page", section), 33);
	type("", section);
	choose("View", "tree", section);
	same(names(section), "main,probe,memcpy,clear_page,[libz.so.1]");
	same(chosenName(section), "memcpy");
};

cases.functions = async () => {
	const section = "#profile";
	same(names(section), "hot,warm,inlined,main");
	/* The table of a terminal gives warm 40%, as it counts by symbol. */
	same(figures("warm", section), "30.0%|40.0%|40.0%|30|app|hot, main");
	same(lines(".lines"), ["50.0%|50|a.c:3"]);
	row("warm", section).click();
	await null;
	same(lines(".callers"), [
		"hot|20 samples|30 samples|75.0%",
		"main|10 samples|10 samples|25.0%",
	]);
	same(lines(".lines"), ["35.0%|35|b.c:8", "5.0%|5|b.c:7"]);
	same(lines(".instructions"), [
		"5.0%|5|0x20|push|b.c:7",
		"25.0%|25|0x21|imul|b.c:8",
		"10.0%|10|0x22|add|b.c:8",
	]);
	has(text(".instructions .chosen"), "imul");
	row("inlined", section).click();
	has(text("#profile .details"), "This is warm,");
	has(text(".instructions"), "imul");
};

cases.names = () => {
	const many = "std::pair<int const, std::vector<int> >";
	for (const [name, short] of [
		[`void std::sort<${many}>(${many}*, int)`, "std::sort<\u2026>(\u2026)"],
		[
			`std::map<${many}>::operator[](int const&)`,
			"std::map<\u2026>::operator[](\u2026)",
		],
		[
			`bool std::less<${many}>::operator()(int) const`,
			"std::less<\u2026>::operator()(\u2026) const",
		],
		[`ns::box<${many}>::operator<<(int)`, "ns::box<\u2026>::operator<<(\u2026)"],
		[`ns::box<${many}>::operator bool()`, "ns::box<\u2026>::operator bool()"],
		[
			"<alloc::vec::Vec<T, A> as core::ops::Drop>::drop",
			"<alloc::vec::Vec<\u2026> as core::ops::Drop>::drop",
		],
		["the step of Solver::run for which x < 10 holds"],
		["std::max<int>(int, int)"],
	])
		same(shortName(name), short ?? name);
};

cases.rounds = () => {
	same(all("#benchmarks .large circle").length, 4);
	same(all("#benchmarks circle").length, 4 + 5 * 12);
};

cases.benchmarks = () => {
	const plots = all("#benchmarks .large figure");
	const centres = (plot) => all("circle", plot).map((dot) => dot.cx.baseVal.value);
	same(
		plots.map((plot) =>
			all(".legend span", plot)
				.map((span) => span.textContent)
				.join(" "),
		),
		["a b", "f/cols:1 f/cols:2"],
	);
	same(
		plots.map((plot) =>
			all(".series", plot)
				.map((series) => centres(series).length)
				.join(" "),
		),
		["2 2", "2 2"],
	);
	has(plots[1].textContent, "by rows");
	/* 32 KiB is half way from 1 KiB to 1 MiB on a log scale, and L3 is beyond the sweep. */
	const [left, right] = centres(plots[0]);
	same(
		all(".cache", plots[0]).map((cache) => cache.textContent),
		["L1 32 KiB", "L2 512 KiB"],
	);
	same(
		all(".cache line", plots[0]).map((rule) =>
			((rule.x1.baseVal.value - left) / (right - left)).toFixed(3),
		),
		["0.500", "0.900"],
	);
	same(all(".cache", plots[1]).length, 0);

	same(lines("#changes"), [
		"a/1024 -> b/1024|instructions|10|20|+100.0%|+95.0% to +110.0%||worse|",
		"a/1024 -> b/1024|page-faults/item|0|1|+inf|+inf to +inf||worse|",
		"a/1024 -> b/1024|branches|5|5|+0.00%|-50.0% to +90000.0%||same|within the noise",
	]);
	/* The scale runs from -50% to +200%, so that one wide interval does not flatten the others. */
	same(
		all("#changes circle").map((dot) => Math.round(dot.cx.baseVal.value)),
		[143, 234, 52],
	);
	same(all("#benchmarks tbody tr").length, 8);
	has(lines("#benchmarks")[0], "a/1024|L1|medians|#10|");
	has(lines("#benchmarks")[7], "f/rows:8/cols:2||means|#80|7");
	same(text(".fit"), "f takes 1.50 ns times N, with an error of 2.0%.");
	sortBy("instructions", "#benchmarks");
	has(lines("#benchmarks")[0], "b/1048576|");
};

/* The page holds the terminal's table too, for a browser that runs no scripts. */
cases.numbers = () => {
	const printed = all("noscript")[0]
		.textContent.split("\n")
		.filter((line) => line.startsWith("row"))
		.map((line) => line.split(/ {2,}/).join("|"));
	const drawn = lines("#changes").map((line) => line.replace("||", "|"));
	same([printed.length, drawn.length], [280, 280]);
	printed.forEach((line, i) => same(drawn[i], line));
};

cases.compared = () => {
	has(text("header"), " of 1% or more.");
	has(lines("#changes").join(), "main/<b>|wall-time|100 ms|300 ms|+200.0%|");
	has(lines("#changes")[0], "|worse");
	has(lines("#changes").join(), "main|calls|4,096|4,096|+0.00%|");
	same(all("#changes b").length, 0);
};

/* Each of 40 stacks is 100 frames deep. */
cases.deep = () => {
	const [frame] = all(".flames");
	const drawn = () => all(".flame button");
	const lowest = () => largest(drawn().map((button) => button.offsetTop));
	expectInView(all(".flame .chosen")[0]);
	expect(drawn().length < 1000, "only the levels near the view");
	frame.scrollTop = 0;
	frame.dispatchEvent(new Event("scroll"));
	expectInView(box("all", "#profile"));
	same(lowest(), 20 * 100);
	const before = drawn();
	type("f3_", "#profile");
	expect(
		before.every((button) => button.isConnected),
		"a search to keep the boxes",
	);
	same(new Set(all(".flame .found").map((button) => button.style.left)).size, 1);
};
