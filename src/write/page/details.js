/* SPDX-License-Identifier: MIT */
/* The details of the region that is chosen. */

function measureCell(region, event, key, per = 1) {
	const measure = region.events[event.name];
	if (!region.calls || !per) return cell("\u2013");
	const value = key === "sum" ? (measure.estimate ?? measure.sum) : measure[key];
	const inNoise =
		key === "net" ? measure.in_noise : key === "self_net" && value <= measure.noise;
	const shown = amount(value === null ? NaN : value / per, event);
	const hasMargin = measure.margin > 0 && (key === "sum" || key === "net") && value > 0;
	const margin = hasMargin ? ` \u00b1${human((100 * measure.margin) / value, "%")}` : "";
	return figureCell(shown + margin, measure.status, inNoise);
}

/* The chosen event comes first wherever there are several. */
const eventsInOrder = () => [chosenEvent(), ...events.filter((event) => event !== chosenEvent())];

/* rows are pairs of a title and a function that returns the cell of an event. */
const eventTable = (title, shown, rows, more = []) =>
	fixedTable(
		[
			unsorted(textColumn(title, ([name]) => name)),
			shown.map((event) => ({
				title: event.name,
				cell: ([, cellOf]) => cellOf(event),
			})),
			more,
		],
		rows.filter(Boolean),
	);

function figureTable(region) {
	const figure = (key, per) => (event) => measureCell(region, event, key, per);
	const dim = (text) => el("td", { class: "dim" }, text);
	return [
		el("h3", {}, "Figures"),
		eventTable("", eventsInOrder(), [
			["Net", figure("net")],
			["Net self", figure("self_net")],
			["Net per call", figure("net", region.calls)],
			region.items > 0 && ["Net per item", figure("net", region.items)],
			["Raw", figure("sum")],
			["Own cost", figure("overhead")],
			...["min", "p50", "p90", "p99", "p999", "max"].map((key) => [
				"Raw " + key.replace("999", "99.9"),
				figure(key),
			]),
			["Modes", (event) => dim(event.modes)],
			["Status", (event) => dim(region.events[event.name].status)],
		]),
	];
}

function distributions(region) {
	const shown = eventsInOrder().filter((event) => region.events[event.name].histogram);
	const varies = (event) => region.events[event.name].min !== region.events[event.name].max;
	const constant = shown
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
				constant.length > 0 &&
					`The same in every call: ${constant.join(", ")}.`,
			),
		]
	);
}

function tailTable({ tail, events: measures }) {
	const mean = (key) => (event) =>
		figureCell(
			amount(tail.events[event.name][key], event),
			measures[event.name].status,
		);
	return [
		el("h3", {}, "Tail"),
		el("p", { class: "explanation" }, tail.explanation),
		eventTable(
			"Raw mean of",
			eventsInOrder().filter((event) => Object.hasOwn(tail.events, event.name)),
			[
				[`slowest ${grouped(tail.calls)}`, mean("mean")],
				[`other ${grouped(tail.rest_calls)}`, mean("rest")],
			],
		),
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
	const rowOf = (call) => [
		"at " + human(call.start_ns, "ns"),
		(event) => valueCell(call.values[events.indexOf(event)], event),
		call,
	];
	return [
		el("h3", {}, "Slowest calls"),
		hint("Marked figures are over twice the median."),
		eventTable(
			"Call",
			eventsInOrder(),
			[
				["median", (event) => measureCell(region, event, "p50")],
				...region.slowest.map(rowOf),
			],
			[
				{ title: "Thread", cell: ([, , call]) => cell(call?.tid) },
				processes.length > 1 &&
					unsorted(
						textColumn(
							"Process",
							([, , call]) =>
								call &&
								processName(call.process ?? 0),
						),
					),
			],
		),
	];
}

function regionDetails(node) {
	const { region } = node;
	return [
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
			region.imbalance?.process && imbalance(node),
			region.tail && tailTable(region),
			distributions(region),
			region.imbalance && !region.imbalance.process && imbalance(node),
			figureTable(region),
			region.slowest && slowestCalls(region),
		],
	];
}
