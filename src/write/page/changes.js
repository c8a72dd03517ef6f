/* SPDX-License-Identifier: MIT */
/* A comparison: each change, with its interval. */

/* JSON has null for an infinite number, so a change from 0 is told by its values. */
function restored(row) {
	if (row.old !== 0 || !(row.new > 0) || !["same", "better", "worse"].includes(row.verdict))
		return row;
	return {
		...row,
		change: row.change ?? Infinity,
		low: row.low ?? (row.verdict === "same" ? -Infinity : Infinity),
		high: row.high ?? Infinity,
	};
}

const hasChanged = ({ verdict, decides }) =>
	verdict !== "same" && (decides || verdict !== "unknown");

/* Regressions come first, then the other changes that decide, then those that do not. */
const rankOf = (row) => (!hasChanged(row) ? 3 : !row.decides ? 2 : row.verdict === "worse" ? 0 : 1);

const basisOf = ({ per, metric }) =>
	["item", "byte"].includes(per) || (per === "call" && !["mean", "p99"].includes(metric))
		? "/" + per
		: "";

/* An interval that runs past the scale has no bar at that end. */
function intervalCell({ change, low, high, verdict }, x, [least, most]) {
	const kind = ["better", "worse"].includes(verdict) ? verdict : "same";
	const at = (value) => x(Math.max(least, Math.min(value, most)));
	const end = (value) => (value >= least && value <= most ? `M${x(value)} 7v10` : "");
	return cell(
		svg(
			"svg",
			{ class: "interval " + kind, viewBox: "0 0 240 24", "aria-hidden": "true" },
			line(x(0), 0, x(0), 24, "rule"),
			low !== null &&
				high !== null &&
				svg("path", {
					class: "curve",
					d: `M${at(low)} 12H${at(high)}${end(low)}${end(high)}`,
				}),
			change !== null &&
				svg("circle", { class: "mark", cx: at(change), cy: 12, r: 3 }),
		),
	);
}

/* One scale serves all rows. It ends at twice the largest change that decides, or at +100%. */
function rangeOf(rows) {
	const finite = (values) => values.filter(Number.isFinite);
	const deciding = rows.filter((row) => row.decides && hasChanged(row));
	const limit = largest([1, ...finite(deciding.map((row) => 2 * row.change))]);
	const ends = finite(rows.flatMap(({ change, low, high }) => [change, low, high]));
	return [
		Math.max(smallest([-0.01, ...ends]), -1),
		Math.min(largest([0.01, ...ends]), limit),
	];
}

function changeSection() {
	const rows = result.changes.map(restored).sort((a, b) => rankOf(a) - rankOf(b));
	const range = rangeOf(rows);
	const x = scale(...range, 6, 234);
	const valueColumn = (title, key) => ({
		title,
		cell: (row) =>
			cell(
				row.metric === "calls" && row[key] !== null
					? grouped(Math.round(row[key]))
					: human(row[key], row.unit),
			),
	});
	return el(
		"section",
		{ id: "changes" },
		el("h2", {}, "Comparison"),
		hint(
			"Each change from old to new, with its interval. Regressions come first, and unchanged rows last.",
		),
		fixedTable(
			[
				{
					...textColumn("Name", (row) => row.name),
					cell: (row) => endCell(row.name, row.name),
				},
				textColumn("Metric", (row) => row.metric + basisOf(row)),
				valueColumn("Old", "old"),
				valueColumn("New", "new"),
				numberColumn("Change", (row) => row.change, humanChange),
				{
					title: "Interval",
					cell: ({ low, high }) =>
						cell(
							low !== null &&
								`${humanChange(low)} to ${humanChange(high)}`,
						),
				},
				{ title: "", cell: (row) => intervalCell(row, x, range) },
				textColumn("Verdict", (row) => row.verdict),
				rows.some((row) => row.remark) &&
					textColumn("Remark", (row) => row.remark, "dim"),
			],
			rows,
			{ sortKey: "change-sort" },
		),
	);
}
