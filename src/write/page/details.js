/* SPDX-License-Identifier: MIT */
/* The details of the region that is chosen. */

function measureCell(region, event, key, per = 1) {
	const measure = region.events[event.name];
	if (!region.calls || !per) return cell("\u2013");
	const value = key === "sum" ? (measure.estimate ?? measure.sum) : measure[key];
	const inNoise =
		key === "net" ? measure.in_noise : key === "self_net" && value <= measure.noise;
	const shown = amount(value === null ? NaN : value / per, event);
	const hasMargin = "low" in measure && (key === "sum" || key === "net") && value > 0;
	const margin = hasMargin
		? ` \u00b1${human((100 * (measure.margin ?? 0)) / value, "%")}`
		: "";
	return figureCell(shown + margin, measure.status, inNoise);
}

function figureTable(region) {
	const raw = ["min", "p50", "p90", "p99", "p999", "max"];
	return table(
		[
			"<Event",
			"<Modes",
			"<Status",
			"Raw",
			"Own cost",
			"Net",
			"Net self",
			"Net per call",
			region.items > 0 && "Net per item",
			raw.map((key) => (key === "p999" ? "p99.9" : key)),
		],
		events,
		(event) => [
			textCell(event.name),
			textCell(event.modes, "dim"),
			textCell(region.events[event.name].status, "dim"),
			["sum", "overhead", "net", "self_net"].map((key) =>
				measureCell(region, event, key),
			),
			measureCell(region, event, "net", region.calls),
			region.items > 0 && measureCell(region, event, "net", region.items),
			raw.map((key) => measureCell(region, event, key)),
		],
	);
}

function distributions(region) {
	const shown = events.filter((event) => region.events[event.name].histogram);
	const varies = (event) => region.events[event.name].min !== region.events[event.name].max;
	const fixed = shown
		.filter((event) => !varies(event))
		.map((event) => `${event.name} ${amount(region.events[event.name].min, event)}`);
	return (
		shown.length > 0 && [
			el("h3", {}, "Distribution of calls"),
			el(
				"div",
				{ class: "plots" },
				shown
					.filter(varies)
					.map((event) =>
						histogramPlot(region.events[event.name], event),
					),
			),
			hint(
				shown.some(varies) &&
					"Raw figures. Heights are square roots of the number of calls. ",
				fixed.length > 0 && `The same in every call: ${fixed.join(", ")}.`,
			),
		]
	);
}

function tailTable(region) {
	const { tail } = region;
	const counted = events.filter((event) => Object.hasOwn(tail.events, event.name));
	const rows = [
		["mean", `slowest ${grouped(tail.calls)}`],
		["rest", `other ${grouped(tail.rest_calls)}`],
	];
	return [
		el("h3", {}, "Tail"),
		el("p", { class: "explanation" }, tail.explanation),
		table(["<Raw mean of", titlesOf(counted)], rows, ([key, title]) => [
			textCell(title),
			counted.map((event) =>
				figureCell(
					amount(tail.events[event.name][key], event),
					region.events[event.name].status,
				),
			),
		]),
	];
}

function slowestCalls(region) {
	const unusual = (value, event) =>
		value !== null &&
		event !== wall &&
		region.events[event.name].p50 !== null &&
		value > 2 * region.events[event.name].p50;
	const valueCell = (value, event) => {
		const { status } = region.events[event.name];
		const own =
			(value !== null) === hasValue(status)
				? status
				: value === null
					? "not-counted"
					: "exact";
		return fill(
			figureCell(amount(value, event), own),
			{ class: unusual(value, event) && "stands-out" },
			[],
		);
	};
	const many = processes.length > 1;
	return [
		el("h3", {}, "Slowest calls"),
		hint("Marked figures are over twice the median."),
		table(
			["<Call", titlesOf(events), "Thread", many && "<Process"],
			[null, ...region.slowest],
			(call) =>
				call
					? [
							textCell(
								"at " + human(call.start_ns, "ns"),
							),
							events.map((event, i) =>
								valueCell(call.values[i], event),
							),
							cell(call.tid),
							many &&
								textCell(
									processName(
										call.process ?? 0,
									),
								),
						]
					: [
							textCell("median", "dim"),
							events.map((event) =>
								measureCell(region, event, "p50"),
							),
							cell(),
							many && cell(),
						],
		),
	];
}

function processBars(index, column) {
	return processes
		.map((process, i) => ({
			name: processName(i),
			host: process.host ?? "",
			short: String(process.rank >= 0 ? process.rank : process.pid),
			value:
				process.parts?.find((part) => part.region === index)?.values[
					column
				] ?? NaN,
			order: process.rank >= 0 ? process.rank : i,
		}))
		.filter((bar) => bar.value >= 0)
		.sort((a, b) => a.order - b.order);
}

const hostBars = (bars) =>
	[...groupBy(bars, (bar) => bar.host)].map(([name, own]) => ({
		name,
		short: name,
		value: total(own.map((bar) => bar.value)) / own.length,
	}));

/* Finds a thread's own part of a row of the sum. Its root may have joined a longer path. */
function partOfThread(thread, { name, path }) {
	return thread.regions?.find((own) => {
		if (own.name !== name || !own.calls) return false;
		const root = thread.regions.find(
			(other) => other.path.length === 1 && other.name === own.path[0],
		);
		const start = result.regions[root.joined - 1]?.path ?? root.path;
		return JSON.stringify([...start, ...own.path.slice(1)]) === JSON.stringify(path);
	});
}

function threadBars(region, event) {
	return result.threads
		.map((thread) => {
			const measure = partOfThread(thread, region)?.events[event.name];
			return {
				name: threadName(thread),
				short: String(thread.tid),
				value: Number(measure?.estimate ?? measure?.sum),
			};
		})
		.filter((bar) => bar.value >= 0);
}

function imbalance({ region, index }) {
	const plots = el("div", { class: "plots" });
	function draw(column) {
		const event = events[column];
		const bars = processBars(index, column);
		const [byProcess, byHost, byThread] = ["process", "host", "thread"].map(
			(kind) => region.imbalance[kind]?.[event.name],
		);
		refill(
			plots,
			!byProcess && !byThread && hint("Not counted."),
			byProcess && imbalancePlot("Processes", bars, byProcess, event),
			byHost &&
				imbalancePlot("Hosts, per process", hostBars(bars), byHost, event),
			byThread &&
				imbalancePlot(
					"Threads",
					threadBars(region, event),
					byThread,
					event,
				),
		);
	}
	draw(events.indexOf(wall));
	return [
		el("h3", {}, "Imbalance"),
		el(
			"div",
			{ class: "controls" },
			chooser(
				"Event",
				events.map((event) => event.name),
				events.indexOf(wall),
				draw,
			),
		),
		plots,
	];
}

function details(node) {
	const { region } = node;
	return [
		el("h2", {}, region.path.join(" \u203a ")),
		hint(
			[
				plural(region.calls, "call"),
				"measured_calls" in region &&
					`${grouped(region.measured_calls)} measured`,
				region.items && plural(region.items, "item"),
				region.open_calls && `${grouped(region.open_calls)} still running`,
			]
				.filter(Boolean)
				.join(", "),
		),
		noteList([
			region.inflated &&
				"Counting its faults added over 1% to this region's time.",
			region.unfinished_calls > 0 &&
				`Unfinished: ${plural(region.unfinished_calls, "call")}, open when the process ended and counted up to then.`,
			region.abandoned_calls > 0 &&
				`Abandoned: ${plural(region.abandoned_calls, "call")}, never ended and in no figure.`,
		]),
		region.calls > 0 && [
			figureTable(region),
			distributions(region),
			region.tail && tailTable(region),
			region.slowest && slowestCalls(region),
			region.imbalance && imbalance(node),
		],
	];
}
