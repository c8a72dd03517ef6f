/* SPDX-License-Identifier: MIT */
/* Benchmarks: their table, and the rounds of each one. */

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
	const counters = new Set(
		benchmarks.flatMap((b) => (b.counters ?? []).map(({ name }) => name)),
	);
	const rate = (title, key, unit) =>
		has(key) &&
		numberColumn(
			title,
			(b) => b[key],
			(value) => human(value, unit),
		);
	const rounds = (benchmark) => benchmark.events[wall.name].rounds?.length ?? 0;
	const stop = (b) =>
		b.optimized_away ? textCell("optimised away", "warn") : textCell(b.stop, "dim");
	return fixedTable(
		[
			textColumn("Benchmark", (benchmark) => benchmark.name),
			has("label") && textColumn("Label", (benchmark) => benchmark.label, "dim"),
			has("averaged") &&
				textColumn(
					"Figures",
					(b) => (b.averaged ? "means" : "medians"),
					"dim",
				),
			events.map((event) => ({
				title: event.name,
				key: (benchmark) => benchmark.events[event.name].median,
				cell: (benchmark) =>
					seriesCell(benchmark.events[event.name], event),
			})),
			metricColumns((benchmark) => benchmark),
			rate("Bytes", "bytes_per_second", "B/s"),
			rate("Items", "items_per_second", "/s"),
			[...counters].map((name) =>
				numberColumn(
					name,
					(b) => b.counters?.find((own) => own.name === name)?.value,
					human,
				),
			),
			benchmarks.some((benchmark) => rounds(benchmark) > 1) && [
				numberColumn("Rounds", rounds),
				numberColumn("Discarded", (benchmark) => benchmark.discarded),
			],
			(has("stop") || has("optimized_away")) && {
				...textColumn("Stopped", (benchmark) => benchmark.stop),
				cell: stop,
			},
		],
		benchmarks,
		{ sortKey: "benchmark-sort" },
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

function benchmarkPlots(benchmarks, event) {
	const counted = benchmarks.filter((benchmark) =>
		Number.isFinite(benchmark.events[event.name].median),
	);
	const repeated = counted.filter(
		(benchmark) => benchmark.events[event.name].rounds?.length > 1,
	);
	const sweeps = findSweeps(counted);
	return [
		!counted.length && hint("Not counted."),
		sweeps.length > 0 && [
			el("h3", {}, "Sweeps"),
			el(
				"div",
				{ class: "plots large" },
				sweeps.map((sweep) => sweepPlot(sweep, event)),
			),
		],
		repeated.length > 0 && [
			el("h3", {}, "Rounds"),
			hint(
				"A dot for each round, the first on top. The line is the benchmark's figure, and the band its interval.",
			),
			el(
				"div",
				{ class: "plots" },
				repeated.map((benchmark) => roundsPlot(benchmark, event)),
			),
		],
	];
}

function benchmarkSection() {
	/* Repetitions, aggregates and fits are rows only for Google Benchmark's tools. */
	const benchmarks = result.benchmarks.filter((benchmark) => benchmark.events);
	const plots = el("div");
	const notes = [...result.failed_benchmarks, ...benchmarks].flatMap((b) => [
		b.error && `${b.name} ${b.skipped ? "skipped" : "failed"}: ${b.error}`,
		b.warning && `${b.name}: ${b.warning}`,
		b.optimized_away &&
			`${b.name} costs no more than an empty loop, so it was probably optimised away.`,
	]);
	const fitOf = (b) =>
		`${b.family} takes ${human(b.coefficient ?? 0, "ns")} times ${b.big_o}, with an error of ${human(100 * (b.rms ?? 0), "%")}.`;
	watch(["event"], () => refill(plots, benchmarkPlots(benchmarks, chosenEvent())));
	return el(
		"section",
		{ id: "benchmarks" },
		el("h2", {}, "Benchmarks"),
		hint(
			wall.name === "wall-time"
				? "Median per iteration, with its 95% interval."
				: "Per iteration. # marks a simulated count.",
		),
		benchmarkTable(benchmarks),
		benchmarks.map(
			(benchmark) =>
				benchmark.big_o && el("p", { class: "fit" }, fitOf(benchmark)),
		),
		noteList(notes),
		el("div", { class: "controls" }, eventChooser()),
		plots,
	);
}
