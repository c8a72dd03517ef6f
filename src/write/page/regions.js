/* SPDX-License-Identifier: MIT */
/* The tree of regions, and the details of the one that is chosen. */

const selfTime = (region) => Number(region.events[wall.name].self_net ?? 0);

/* Returns the regions depth first, heaviest first, each with its place in the tree. */
function arrange(regions) {
	const nodes = regions.map((region, index) => ({
		region,
		index,
		depth: region.path.length - 1,
	}));
	const families = groupBy(nodes, (node) => JSON.stringify(node.region.path.slice(0, -1)));
	const ordered = [];
	function visit(parent) {
		const children = families.get(JSON.stringify(parent?.region.path ?? [])) ?? [];
		const net = (node) => node.region.events[wall.name].net ?? 0;
		for (const node of children.sort((a, b) => net(b) - net(a))) {
			ordered.push(Object.assign(node, { parent }));
			node.isParent = visit(node);
		}
		return children.length > 0;
	}
	visit(null);
	return ordered;
}

function measureCell(region, event, key, per = 1) {
	const measure = region.events[event.name];
	if (!region.calls || !per) return cell("\u2013");
	const value = key === "sum" ? (measure.estimate ?? measure.sum) : measure[key];
	const inNoise =
		key === "net" ? measure.in_noise : key === "self_net" && value <= measure.noise;
	return figureCell(
		amount(value === null ? NaN : value / per, event),
		measure.status,
		inNoise,
	);
}

function figureTable(region) {
	const raw = ["min", "p50", "p90", "p99", "max"];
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
			raw,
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
	const common = events.filter((event, i) =>
		region.slowest.every((call) => unusual(call.values[i], event)),
	);
	return [
		el("h3", {}, "Slowest calls"),
		hint(
			"Marked figures are over twice the median. ",
			common.length > 0 &&
				el(
					"b",
					{ class: "warn" },
					`All of these calls had more ${common.map((e) => e.name).join(" and ")}.`,
				),
		),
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

function imbalance({ region, index }) {
	const plots = el("div", { class: "plots" });
	function draw(column) {
		const event = events[column];
		const bars = processes
			.map((process, i) => ({
				name: processName(i),
				host: process.host ?? "",
				short: String(process.rank >= 0 ? process.rank : process.pid),
				value:
					process.parts?.find((part) => part.region === index)
						?.values[column] ?? NaN,
				order: process.rank >= 0 ? process.rank : i,
			}))
			.filter((bar) => bar.value >= 0)
			.sort((a, b) => a.order - b.order);
		const hosts = [...groupBy(bars, (bar) => bar.host)].map(([name, own]) => ({
			name,
			short: name,
			value: total(own.map((bar) => bar.value)) / own.length,
		}));
		const [byProcess, byHost] = ["process", "host"].map(
			(kind) => region.imbalance[kind]?.[event.name],
		);
		refill(
			plots,
			byProcess
				? imbalancePlot("Processes", bars, byProcess, event)
				: hint("Not counted."),
			byHost && imbalancePlot("Hosts, per process", hosts, byHost, event),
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
				region.items && plural(region.items, "item"),
				region.open_calls && `${grouped(region.open_calls)} still running`,
			]
				.filter(Boolean)
				.join(", "),
		),
		noteList([
			region.inflated &&
				"Counting its faults added over 1% to this region's time.",
		]),
		region.calls > 0 && [
			figureTable(region),
			distributions(region),
			region.slowest && slowestCalls(region),
			region.imbalance && imbalance(node),
		],
	];
}

function treeRow(node, view) {
	const { region } = node;
	const fold = el(
		"button",
		{
			class: "fold",
			disabled: !node.isParent,
			"aria-expanded": String(!node.folded),
			"aria-label": "Fold",
			onclick: (click) => {
				click.stopPropagation();
				node.folded = !node.folded;
				view.drawTable();
			},
		},
		node.folded ? "\u25b8" : "\u25be",
	);
	const spread = region.imbalance?.process?.[wall.name];
	node.row = el(
		"tr",
		{
			class: node === view.chosen ? "pick chosen" : "pick",
			tabindex: 0,
			onclick: () => view.choose(node),
			onkeydown: (press) => {
				if (press.key === "Enter") view.choose(node);
			},
		},
		el(
			"td",
			{
				class: "text",
				title: region.name,
				style: `padding-left:${14 * Math.min(node.depth, 16)}px`,
			},
			fold,
			region.inflated && el("b", { class: "warn" }, "! "),
			region.name,
		),
		cell(grouped(region.calls)),
		measureCell(region, wall, "net"),
		measureCell(region, wall, "self_net"),
		barCell(region.calls ? (100 * selfTime(region)) / view.allTime : NaN),
		measureCell(region, wall, "net", region.calls),
		view.merged && cell(spread ? "+" + human(spread.percent, "%") : "\u2013"),
		events
			.filter((event) => event !== wall)
			.map((event) => measureCell(region, event, "net")),
		metricCells(region),
	);
	return node.row;
}

function isShown(node, wanted) {
	if (wanted) return node.region.path.some((name) => name.toLowerCase().includes(wanted));
	return !node.parent || (!node.parent.folded && isShown(node.parent));
}

/* Draws one tree, the sum or a thread's, into two containers. Returns its search function. */
function showTree(regions, overview, detail) {
	const nodes = arrange(regions);
	const holder = el("div");
	const root = flameNode("all");
	const view = {
		allTime: total(regions.map(selfTime)),
		merged: regions.some((region) => region.imbalance),
		choose(node) {
			view.chosen?.row?.classList.remove("chosen");
			view.chosen = node;
			node.row?.classList.add("chosen");
			refill(detail, details(node));
		},
		drawTable() {
			const scrolled = holder.firstChild?.scrollTop ?? 0;
			refill(
				holder,
				table(
					[
						"<Region",
						"Calls",
						titlesOf([wall]),
						"Self",
						"Self share",
						"Per call",
						view.merged && "Imbalance",
						titlesOf(events.filter((event) => event !== wall)),
						titlesOf(metrics),
					],
					nodes.filter((node) => isShown(node, view.wanted)),
					(node) => treeRow(node, view),
				),
			);
			holder.firstChild.scrollTop = scrolled;
		},
	};
	for (const node of nodes)
		addStack(
			root,
			node.region.path.map((name) => ({ name })),
			selfTime(node.region),
		).source = node;
	const graph =
		root.value > 0 &&
		flameGraph(
			root,
			(value) => amount(value, wall),
			(box) => box.source && view.choose(box.source),
		);
	refill(overview, graph, holder);
	view.drawTable();
	const weight = (node) => selfTime(node.region) * (node.region.calls >= 10 ? 1 : 1e-3);
	view.choose(nodes.reduce((a, b) => (weight(b) > weight(a) ? b : a)));
	return (text) => {
		view.wanted = text;
		view.drawTable();
		graph.search?.(text);
	};
}

function regionSections() {
	const threads = (result.threads ?? []).filter((thread) => thread.regions);
	const [overview, detail] = [el("div"), el("section", { id: "details" })];
	let search = showTree(result.regions, overview, detail);
	const box = searchBox("Find a region", (text) => search(text));
	const names = threads.map((thread) => `Thread ${thread.tid} ${thread.name ?? ""}`);
	return [
		el(
			"section",
			{ id: "regions" },
			el("h2", {}, "Regions"),
			hint(
				"Totals, net of the library's own cost. Choose a region to see its calls below.",
			),
			el(
				"div",
				{ class: "controls" },
				box,
				threads.length > 0 &&
					chooser("Thread", ["All threads", ...names], 0, (index) => {
						box.value = "";
						search = showTree(
							(threads[index - 1] ?? result).regions,
							overview,
							detail,
						);
					}),
			),
			overview,
			hint(
				"~ estimated from part of the time \u2003 ^ sampled \u2003 # simulated \u2003 & shared " +
					"\u2003 * within the noise of the library's own cost \u2003 ! time inflated by counting faults",
			),
		),
		detail,
	];
}
