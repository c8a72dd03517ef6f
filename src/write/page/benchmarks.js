/* SPDX-License-Identifier: MIT */
/* Benchmarks: a table, a plot of each sweep, and the rounds of each one. */

function seriesCell(series, event) {
	const reach = Math.max(series.high - series.median, series.median - series.low);
	return fill(figureCell(amount(series.median, event), series.status), {}, [
		series.median > 0 &&
			reach > 0 &&
			el(
				"small",
				{ class: "dim" },
				reach > series.median
					? " \u00b1>100%"
					: " \u00b1" + human((100 * reach) / series.median, "%"),
			),
	]);
}

function benchmarkTable(benchmarks) {
	const has = (key) => benchmarks.some((benchmark) => benchmark[key]);
	const rates = [
		["bytes_per_second", "Bytes", "B/s"],
		["items_per_second", "Items", "/s"],
	].filter(([key]) => has(key));
	const labelled = has("label");
	return table(
		[
			"<Benchmark",
			labelled && "<",
			titlesOf(events),
			titlesOf(metrics),
			rates.map((rate) => rate[1]),
			"Rounds",
			"Discarded",
			"<Stopped",
		],
		benchmarks,
		(benchmark) => [
			textCell(benchmark.name),
			labelled && textCell(benchmark.label, "dim"),
			events.map((event) => seriesCell(benchmark.events[event.name], event)),
			metricCells(benchmark),
			rates.map(([key, , unit]) => cell(human(benchmark[key], unit))),
			cell(benchmark.events[wall.name].rounds?.length),
			cell(benchmark.discarded),
			benchmark.optimized_away
				? textCell("optimised away", "warn")
				: textCell(benchmark.stop, "dim"),
		],
	);
}

/* Sizes that are powers of two read best as such. */
function argumentText(value) {
	const step = [3, 2, 1].find((power) => value && value % 1024 ** power === 0);
	return step ? value / 1024 ** step + ["Ki", "Mi", "Gi"][step - 1] : human(value);
}

/* Per byte or item where the benchmark declares them: the steps between caches then stand out. */
function sweepPlot(sweep, event) {
	const per = ["items", "bytes"].find((key) =>
		sweep.every((benchmark) => benchmark[key] > 0),
	);
	const points = sweep
		.map((benchmark) => {
			const [median, low, high] = ["median", "low", "high"].map(
				(key) => benchmark.events[event.name][key] / (benchmark[per] ?? 1),
			);
			return {
				at: benchmark.argument ?? 0,
				label: benchmark.label,
				median,
				low,
				high,
			};
		})
		.sort((a, b) => a.at - b.at);
	const [first, last] = [points[0].at, points.at(-1).at];
	const [low, high] = [
		smallest(points.map((p) => p.low)),
		largest(points.map((p) => p.high)),
	];
	const log = low > 0 && high > 30 * low;
	const x = scale(first, last, 80, 390, first > 0 && last > 8 * first);
	const y = scale(log ? low : Math.min(low, 0), high, 190, 24, log);
	const format = (value) => amount(value, event);
	const path = (list, key) =>
		list.map((point) => `${x(point.at)},${y(point[key])}`).join(" ");
	let [edge, labelEdge] = [-Infinity, -Infinity];
	x.ticks = points
		.map((point) => point.at)
		.filter((at) => x(at) - edge > 44 && (edge = x(at)));
	return plot(
		sweep[0].family + (sweep[0].threads > 1 ? `, ${sweep[0].threads} threads` : ""),
		`${event.name} per ${per?.slice(0, -1) ?? "iteration"}, by argument${log ? "; log scale" : ""}`,
		420,
		210,
		xAxis(x, 18, 190, argumentText),
		yAxis(y, 62, 410, format),
		svg("polygon", {
			class: "faint",
			points: path(points, "high") + " " + path([...points].reverse(), "low"),
		}),
		svg("polyline", { class: "curve", points: path(points, "median") }),
		points.map((point, i) => [
			svg(
				"circle",
				{ class: "mark", cx: x(point.at), cy: y(point.median), r: 3 },
				tip(
					`${grouped(point.at)} ${point.label ?? ""}: ${format(point.median)}`,
				),
			),
			point.label &&
				point.label !== points[i - 1]?.label &&
				x(point.at) - labelEdge > 28 &&
				label(
					(labelEdge = x(point.at)),
					12,
					point.label.slice(0, 10),
					"middle",
					"high",
				),
		]),
	);
}

/* A dot for each round, from the first at the top to the last, so that drift shows too. */
function roundsPlot(benchmark, event) {
	const { rounds, median, low, high } = benchmark.events[event.name];
	const [least, most] = [smallest([...rounds, low]), largest([...rounds, high])];
	const x = scale(least, most, 26, 294, least > 0 && most > 4 * least);
	const stride = Math.ceil(rounds.length / 500);
	const format = (value) => amount(value, event);
	return plot(
		benchmark.name,
		`${format(median)}, ${plural(rounds.length, "round")}`,
		320,
		92,
		xAxis(x, 4, 72, format),
		svg("rect", {
			class: "faint",
			x: x(low),
			y: 4,
			width: Math.max(x(high) - x(low), 1),
			height: 68,
		}),
		line(x(median), 4, x(median), 72, "rule"),
		rounds.map(
			(value, i) =>
				i % stride === 0 &&
				svg("circle", {
					class: "mark",
					cx: x(value),
					cy: 8 + (62 * i) / rounds.length,
					r: 1.8,
					opacity: 0.75,
				}),
		),
	);
}

function benchmarkPlots(event) {
	const counted = result.benchmarks.filter((benchmark) =>
		Number.isFinite(benchmark.events[event.name].median),
	);
	const swept = counted.filter((benchmark) => benchmark.has_argument && benchmark.family);
	const sweeps = [
		...groupBy(swept, (benchmark) => benchmark.threads + benchmark.family).values(),
	].filter((sweep) => sweep.length > 1);
	if (!counted.length) return hint("Not counted.");
	return [
		sweeps.length > 0 && [
			el("h3", {}, "Sweeps"),
			el(
				"div",
				{ class: "plots large" },
				sweeps.map((sweep) => sweepPlot(sweep, event)),
			),
		],
		el("h3", {}, "Rounds"),
		hint(
			"A dot for each round, the first on top. The line is the median, and the band its interval.",
		),
		el(
			"div",
			{ class: "plots" },
			counted.map((benchmark) => roundsPlot(benchmark, event)),
		),
	];
}

function benchmarkSection() {
	const plots = el("div", {}, benchmarkPlots(wall));
	const notes = [...result.failed_benchmarks, ...result.benchmarks].flatMap((b) => [
		b.error && `${b.name} ${b.skipped ? "skipped" : "failed"}: ${b.error}`,
		b.warning && `${b.name}: ${b.warning}`,
		b.optimized_away &&
			`${b.name} costs no more than an empty loop, so it was probably optimised away.`,
	]);
	return el(
		"section",
		{ id: "benchmarks" },
		el("h2", {}, "Benchmarks"),
		hint("Median per iteration, with its 95% interval."),
		benchmarkTable(result.benchmarks),
		noteList(notes),
		el(
			"div",
			{ class: "controls" },
			chooser(
				"Event",
				events.map((event) => "Plot " + event.name),
				events.indexOf(wall),
				(index) => refill(plots, benchmarkPlots(events[index])),
			),
		),
		plots,
	);
}
