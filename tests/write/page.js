/* SPDX-License-Identifier: MIT */
/* Runs inside the report's page, after its own script. A failure shows in the browser's log. */
{
	const all = (selector) => [...document.querySelectorAll(selector)];
	const text = (selector) => document.querySelector(selector).innerText;
	const withText = (selector, part) =>
		all(selector).find((node) => node.textContent.includes(part));
	const expect = (condition, what) => {
		if (!condition) throw new Error("expected " + what);
	};
	const rows = () => all("#regions tbody tr");
	const share = (box) => parseFloat(box.style.width);

	function enter(node, value) {
		node[node.tagName === "SELECT" ? "selectedIndex" : "value"] = value;
		node.dispatchEvent(new Event(node.tagName === "SELECT" ? "change" : "input"));
	}

	function expectSane() {
		expect(
			!/NaN|undefined|Infinity|\[object/.test(
				document.querySelector("main").innerHTML,
			),
			"no broken value",
		);
		expect(document.documentElement.scrollWidth <= innerWidth, "no sideways scrolling");
	}

	const cases = {
		sample() {
			expect(rows().length === 6, "six regions");
			expect(
				/~40.3 M.*denied/.test(withText("#regions tr", "sort").innerText),
				"statuses",
			);
			withText("#regions tr", "hash").click();
			expect(text("#details h2") === "build \u203a hash", "the chosen region");
			expect(all("#details figure").length === 3, "three distributions");
			expect(
				all("#details .stands-out").length === 5,
				"the faults of slow calls",
			);
			expect(
				!text("#details").includes("had more"),
				"no conclusion from five calls",
			);
			all("#regions .fold")[0].click();
			expect(rows().length === 4, "a folded branch");
			enter(all("#regions input")[0], "PROBE");
			expect(rows().length === 1, "one match");
			enter(all("#regions select")[0], 2);
			expect(rows().length === 2, "the worker's regions");
			expect(
				all("#benchmarks .large circle").length === 4,
				"a sweep of four sizes",
			);
			expect(
				all("#benchmarks circle").length === 4 + 5 * 12,
				"a dot for each round",
			);
			expect(text(".command").includes("missed 250 ms"), "missed system time");
			expect(
				share(withText("#profile .flame button", "probe")) === 90,
				"probe's share",
			);
			enter(all("#profile input")[0], "memcpy");
			expect(
				text("#profile .readout") === "Matched: 30.0%",
				"the share of a search",
			);
			withText("#profile .flame button", "memcpy").click();
			expect(
				Math.round(
					share(withText("#profile .flame button", "clear_page")),
				) === 33,
				"a zoom",
			);
			expect(
				text("#profile .chosen").includes("cmp rax, rsi"),
				"the hottest instruction",
			);
		},
		hostile() {
			expect(!window.hit && !all("img").length, "no name to become markup");
			expect(
				withText("#regions td", "probe <\/script><img src=x"),
				"the name as text",
			);
			expect(
				withText("#regions td", "\\x1b[2J \\xe2\\x80\\xae"),
				"visible control characters",
			);
			expect(
				/__proto__.*\n(.*\n)*.*constructor/.test(text("#regions table")),
				"odd names",
			);
		},
		team() {
			const box = (name) => share(withText("#regions .flame button", name));
			expect(text("header").includes("6 threads"), "the true number of threads");
			expect(
				withText("#regions tr", "solve").innerText.includes("> solve"),
				"a mark",
			);
			expect(text("#regions thead").includes("Abandoned"), "abandoned calls");
			expect(
				/\^9.00 ms \u00b11.2%.*60.0%.*\+33.3%/.test(
					withText("#regions tr", "probe").innerText,
				),
				"a margin, a share and an imbalance",
			);
			expect(
				box("probe") === 60 && box("solve") === 80,
				"a child within its parent",
			);
			expect(
				text("#details .explanation").includes(
					"most of them took page faults",
				),
				"the tail's sentence",
			);
			expect(text("#details").includes("p99.9"), "p99.9");
			expect(
				withText("#details figure", "Threads").querySelectorAll("rect")
					.length === 3,
				"a bar for each thread",
			);
		},
		merged() {
			expect(text("header").includes("2 processes on 2 hosts"), "the heading");
			expect(
				withText("#details figure", "Processes").querySelectorAll("rect")
					.length === 2,
				"two ranks",
			);
			expect(
				withText("#details figure", "Hosts").textContent.includes("node2"),
				"hosts",
			);
		},
	};

	for (const row of rows()) {
		row.click();
		for (const select of all("#details select, #benchmarks select"))
			for (let index = select.length; index--; expectSane()) enter(select, index);
	}
	withText("#regions tbody tr", "probe").click();
	cases[testCase]();
	expectSane();
	document.body.dataset.passed = "yes";
}
