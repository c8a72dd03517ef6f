/* SPDX-License-Identifier: MIT */
/* The regions in the page. */

const callsInBars = (figure) =>
	total(
		all("rect title", figure).map((tip) =>
			tip.textContent.match(/([\d,]+) calls?$/)[1].replace(/,/g, ""),
		),
	);

cases.sample = async () => {
	same(names(), "build,hash,nothing,serve,! probe,sort");
	same(chosenName(), "build");
	same(
		figures("sort"),
		"10|10.2 ms|10.2 ms|16.0%|1.02 ms|\u2013|~40.3 M|42.0 M|40|denied|~1.04",
	);
	row("hash").click();
	same(text("#regions .details h2") + text("#regions .trail"), "hashin build");
	same(all("#regions .details figure").map(callsInBars), [200, 200, 200]);
	same(all("#regions .stands-out").length, 5);

	scrollTo(0, all("#regions .details")[0].offsetTop + 400);
	expectInView(row("sort").cells[0]);
	row("hash").click();
	expectInView(all("#regions .trail")[0]);

	choose("Thread", "main");
	same(chosenName(), "hash");
	choose("Thread", "worker");
	same(names(), "build,sort");
	choose("Thread", "all");
	same(chosenName(), "hash");

	all("#regions .fold")[0].click();
	same(names(), "build,serve,! probe,sort");
	same(text("#regions .details h2"), "hash");
	await back();
	same(names(), "build,hash,nothing,serve,! probe,sort");

	sortBy("Calls");
	same(names(), "sort,build,hash,nothing,serve,! probe");
	sortBy("Calls");
	same(names(), "serve,! probe,build,nothing,hash,sort");
	type("PROBE");
	same(names(), "serve \u203a ! probe");
	same(text("#regions .summary"), "1 match, 31.6% of all");
	type("");
	has(text(".command"), "missed 250 ms");
};

cases.events = async () => {
	choose("Event", "cycles");
	same(names(), "build,hash,nothing,serve,! probe,sort");
	has(figures("sort"), "10|~40.3 M|~40.3 M|20.7%|~4.03 M|\u2013|10.2 ms");
	same([width("build"), width("sort")], [52, 21]);
	choose("Event", "page-faults");
	same(chosenName(), "! probe");
	same(names(), "serve,! probe,build,hash,nothing,sort");
	await back();
	same(all("#regions select")[0].value, "cycles");
	same(chosenName(), "build");
};

cases.hostile = () => {
	expect(!window.hit && !all("img").length, "no name to become markup");
	expect(withText("#regions td", "probe <\/script><img src=x"), "the name as text");
	expect(withText("#regions td", "\\x1b[2J \\xe2\\x80\\xae"), "visible control characters");
	has(names(), "constructor");
	choose("Event", "__proto__");
	same(text("#regions th[aria-sort]"), "__proto__");
	row("constructor").click();
	expectInView(all("#regions .details h2")[0]);
	type("<img");
	same(rows().length, 1);
	type("\\x1b[2j");
	same(rows().length, 1);
	type("");
};

cases.team = () => {
	has(text("header"), "6 threads");
	same(names(), "> solve,probe,idle,jump");
	same(
		figures("probe"),
		"3,000|0|^9.00 ms \u00b11.2%|^9.00 ms|60.0%|^3.00 us \u00b11.2%|+33.3%|30",
	);
	has(figures("jump"), "0|2|\u2013");
	same([width("probe"), width("solve")], [60, 80]);
	has(text(".explanation"), "most of them took page faults");
	has(text(".details"), "p99.9");
	same(all("rect", withText(".details figure", "Threads")).length, 3);
	choose("View", "flat");
	has(figures("probe"), "3,000|^9.00 ms \u00b11.2%|");
	has(names(), "> solve");
	choose("View", "tree");
	/* The worker's root is the sum's solve/probe. */
	choose("Thread", "102 worker");
	has(figures("probe"), "1,000|^4.00 ms");
	choose("Thread", "all");
	same(chosenName(), "probe");
};

cases.merged = () => {
	has(text("header"), "3 processes on 2 hosts");
	has(
		text(".straggler"),
		"The straggler is rank 2 on node1 (rank2.json). It spent 7.00 ms in work",
	);
	same(names(), "step,meet,work");
	same(chosenName(), "work");
	has(text(".details figure"), "rank 2 on node1 (rank2.json) is 133.3% above the mean");
	same(all("rect", withText(".details figure", "Processes")).length, 3);
	has(withText(".details figure", "Hosts").textContent, "node1 is 75.0% above");
	row("meet").click();
	has(text(".details figure"), "rank 2 on node1 (rank2.json) is 66.7% below the mean");
};

/* Each of 100 tasks has 99 steps of 100 calls. One step has only 2 calls, and the most time. */
cases.large = async () => {
	const expectChosen = (name, trail) => {
		same(text(".details h2") + " " + text(".trail"), `${name} in ${trail}`);
		has(chosenName(), name);
		expectInView(all(".rows .chosen td")[0]);
		expectInView(all(".details h2")[0]);
	};
	expectChosen("step50", "task0");
	expect(rows().length < 400, "only the rows near the view");

	/* Folding far down the table moves nothing above the fold. */
	const top = row("task0").getBoundingClientRect().top;
	all(".fold", row("task0"))[0].click();
	same(chosenName(), "task0");
	press("ArrowRight");
	same(row("task0").getBoundingClientRect().top, top);

	press("Home");
	press("ArrowDown");
	expectChosen("step98", "task99");
	press("ArrowLeft");
	press("ArrowLeft");
	press("ArrowDown");
	same(chosenName(), "task98");

	choose("View", "flat");
	has(figures("step50"), "9,902|649 us|649 us|1.1%|65.5 ns|100|task0, task99, task98");
	row("step50").click();
	same(lines(".callers")[0], "task0|50.0 us|50.0 us|7.7%");
	choose("View", "tree");

	press("/");
	same(document.activeElement.type, "search");
	type("step7");
	same(text(".summary"), "1,100 matches, 11.1% of all");
	same(chosenName(), "task99 \u203a step79");
	press("Enter");
	press("ArrowDown");
	expectChosen("step78", "task99");
	press("Escape");
	expectChosen("step78", "task99");
	press("Enter");
	choose("Event", "page-faults");
	sortBy("Calls");
};

/* This opens the link that the case above ended with. */
cases.linked = () => {
	same(
		all("select").map((select) => select.value),
		["page-faults", "tree"],
	);
	same(
		text("th[aria-sort]") + " " + chosenName() + " " + text(".trail"),
		"Calls step78 in task99",
	);
	expectInView(all(".rows .chosen td")[0]);
	same(
		all(".flame button")
			.map((button) => button.textContent)
			.sort(),
		["all", "step78", "task99"],
	);
};

cases.recursion = () => {
	choose("View", "flat");
	same(lines(".rows"), [
		"walk|2|9.00 ms|8.00 ms|80.0%|4.50 ms|0|main, walk",
		"main|1|10.0 ms|1.00 ms|10.0%|10.0 ms|0|",
		"leaf|1|1.00 ms|1.00 ms|10.0%|1.00 ms|0|walk",
	]);
	same(lines(".callers"), ["main|5.00 ms|9.00 ms|100.0%", "walk|3.00 ms|0 ns|0.00%"]);
	all(".callers .link")[0].click();
	same(chosenName(), "main");
};

cases.place = async () => {
	press("/");
	type("step7");
	press("Enter");
	await back();
	same(all("input")[0].value + location.hash, "");

	sortBy("Region");
	sortBy("Region");
	expectInView(row("task99").cells[0]);
	await back();
	expectInView(all(".rows .chosen td")[0]);

	all(".rows table")[0].focus();
	scrollTo(0, all(".panes")[0].offsetTop);
	press("Enter");
	expectInView(box("step50"));
	expectInView(all(".rows .chosen td")[0]);
};
