/* SPDX-License-Identifier: MIT */
/* The comparisons of a benchmark program's --compare: each change, with its interval. */

/* The figures are with the new side of a pair, and the old side's name and the verdict in a note. */
function changesOf(benchmark) {
	const figures = new Map((benchmark.figures ?? []).map(({ name, value }) => [name, value]));
	const names = [benchmark.name, benchmark.name.replace(/#2$/, "")];
	return [...figures.keys()]
		.filter((key) => key.endsWith(" change"))
		.map((key) => {
			const metric = key.slice(0, -" change".length);
			const note = result.notes?.find((text) =>
				names.some((name) => text.includes(` -> ${name}: ${metric} is `)),
			);
			const [change, low, high] = ["", " low", " high"].map(
				(end) => figures.get(key + end) ?? NaN,
			);
			const pair =
				note?.slice(0, note.lastIndexOf(`: ${metric} is `)) ??
				benchmark.name;
			return {
				pair,
				metric,
				change,
				low,
				high,
				note,
				verdict: note?.match(/(\w+)\.$/)?.[1],
			};
		});
}

const changes = (result.benchmarks ?? []).flatMap(changesOf);

const signed = (change) => (change > 0 ? "+" : "") + human(100 * change, "%");

/* All intervals have one scale, with no change at the dashed line. */
function intervalCell({ change, low, high, verdict }, x) {
	const kind = ["better", "worse"].includes(verdict) ? verdict : "same";
	return cell(
		svg(
			"svg",
			{ class: "interval " + kind, viewBox: "0 0 240 24", "aria-hidden": "true" },
			line(x(0), 0, x(0), 24, "rule"),
			high >= low &&
				svg("path", {
					class: "curve",
					d: `M${x(low)} 7v10m0 -5H${x(high)}m0 -5v10`,
				}),
			Number.isFinite(change) &&
				svg("circle", { class: "mark", cx: x(change), cy: 12, r: 3 }),
		),
	);
}

function changeSection() {
	const ends = changes
		.flatMap(({ change, low, high }) => [change, low, high])
		.filter(Number.isFinite);
	const x = scale(smallest([-0.01, ...ends]), largest([0.01, ...ends]), 6, 234);
	return el(
		"section",
		{ id: "changes" },
		el("h2", {}, "Comparison"),
		hint("The change from the first benchmark to the second, with its interval."),
		fixedTable(
			[
				textColumn("Benchmarks", (row) => row.pair),
				textColumn("Metric", (row) => row.metric),
				numberColumn("Change", (row) => row.change, signed),
				{
					title: "Interval",
					cell: ({ low, high }) =>
						cell(
							high >= low
								? `${signed(low)} to ${signed(high)}`
								: "\u2013",
						),
				},
				{ title: "", cell: (row) => intervalCell(row, x) },
				textColumn("Verdict", (row) => row.verdict),
			],
			changes,
			{ sortKey: "change-sort" },
		),
	);
}
