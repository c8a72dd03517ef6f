/* SPDX-License-Identifier: MIT */
/* Plots of benchmarks by their first argument. Those over the same arguments share a plot. */

const COLOURS = 8; /* as in the style */

/* Sizes that are powers of two read best as such. */
function argumentText(value) {
	const step = [3, 2, 1].find((power) => value && value % 1024 ** power === 0);
	return step ? value / 1024 ** step + ["Ki", "Mi", "Gi"][step - 1] : human(value);
}

/* Splits "f/rows:8/cols:64" into the axis "rows" and the series "f/cols:64". */
function placeInSweep({ name, family, threads }) {
	const rest = name.startsWith(family) ? name.slice(family.length) : "";
	const [first = "", axis = "argument"] = rest.match(/^\/(?:([^/]*):)?-?\d+/) ?? [];
	const more = threads > 1 && !rest.includes("/threads:") ? `, ${threads} threads` : "";
	return { axis, series: family + rest.slice(first.length) + more };
}

/* Returns lists of series, which are { name, axis, benchmarks }. */
function findSweeps(benchmarks) {
	const swept = benchmarks.filter((benchmark) => benchmark.has_argument && benchmark.family);
	const series = [...groupBy(swept, (benchmark) => placeInSweep(benchmark).series)]
		.filter(([, own]) => own.length > 1)
		.map(([name, own]) => ({
			name,
			axis: placeInSweep(own[0]).axis,
			benchmarks: own.sort((a, b) => (a.argument ?? 0) - (b.argument ?? 0)),
		}));
	const keyOf = (one) => JSON.stringify([one.axis, one.benchmarks.map((b) => b.argument)]);
	return [...groupBy(series, keyOf).values()].flatMap((same) => [
		...groupBy(same, (one) => Math.floor(same.indexOf(one) / COLOURS)).values(),
	]);
}

/* The fact reads "L1 32 KiB, L2 1 MiB". Only an argument that is a size in bytes has caches. */
function cachesOf(benchmarks) {
	const isSize = (b) => /^(L\d|memory)\b/.test(b.label) || b.bytes === b.argument;
	const fact =
		result.facts?.find(({ name }) => /^(simulated )?caches$/.test(name))?.value ?? "";
	return [...(benchmarks.every(isSize) ? fact : "").matchAll(/L\d (\d+) ([KM])iB/g)].map(
		([text, size, unit]) => ({ text, at: size * (unit === "K" ? 2 ** 10 : 2 ** 20) }),
	);
}

function curve(points, index, x, y, format) {
	const path = (list, key) =>
		list.map((point) => `${x(point.at)},${y(point[key])}`).join(" ");
	return svg(
		"g",
		{ class: `series colour${index}` },
		svg("polygon", {
			class: "faint",
			points: path(points, "high") + " " + path([...points].reverse(), "low"),
		}),
		svg("polyline", { class: "curve", points: path(points, "median") }),
		points.map(({ at, median, benchmark }) =>
			svg(
				"circle",
				{ class: "mark", cx: x(at), cy: y(median), r: 3 },
				tip(
					`${[benchmark.name, benchmark.label].filter(Boolean).join(", ")}: ${format(median)}`,
				),
			),
		),
	);
}

/* Per byte or item where the benchmarks declare them: the steps between caches then stand out. */
function sweepPlot(sweep, event) {
	const all = sweep.flatMap((series) => series.benchmarks);
	const per = ["items", "bytes"].find((key) => all.every((benchmark) => benchmark[key] > 0));
	const pointOf = (benchmark) => {
		const [median, low, high] = ["median", "low", "high"].map(
			(key) => benchmark.events[event.name][key] / (benchmark[per] ?? 1),
		);
		return { at: benchmark.argument ?? 0, benchmark, median, low, high };
	};
	const points = all.map(pointOf);
	const [first, last] = [points[0].at, points.at(-1).at];
	const [low, high] = [
		smallest(points.map((p) => p.low)),
		largest(points.map((p) => p.high)),
	];
	const log = low > 0 && high > 30 * low;
	const x = scale(first, last, 80, 390, first > 0 && last > 8 * first);
	const y = scale(log ? low : Math.min(low, 0), high, 190, 24, log);
	const caches =
		sweep.map((series) => cachesOf(series.benchmarks)).find((some) => some.length) ??
		[];
	const format = (value) => amount(value, event);
	x.ticks = sweep[0].benchmarks.map((benchmark) => benchmark.argument ?? 0);
	const figure = plot(
		`${event.name} per ${per?.slice(0, -1) ?? "iteration"}`,
		`by ${sweep[0].axis}${log ? "; log scale" : ""}`,
		420,
		210,
		xAxis(x, 18, 190, argumentText),
		yAxis(y, 62, 410, format),
		caches
			.filter(({ at }) => at >= first && at <= last)
			.map(({ text, at }) =>
				svg(
					"g",
					{ class: "cache" },
					line(x(at), 16, x(at), 190, "rule"),
					label(Math.min(x(at), 390), 12, text, "middle", "high"),
				),
			),
		sweep.map((series, i) => curve(series.benchmarks.map(pointOf), i, x, y, format)),
	);
	return fill(figure, {}, [
		el(
			"div",
			{ class: "legend" },
			sweep.map(({ name }, i) => el("span", { class: `colour${i}` }, name)),
		),
	]);
}
