/* SPDX-License-Identifier: MIT */
/* The tree of regions, as a flame graph and a table. */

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
	const spread = (region.imbalance?.process ?? region.imbalance?.thread)?.[wall.name];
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
			region.unfinished_calls > 0 && el("b", { class: "warn" }, "> "),
			region.name,
		),
		cell(grouped(region.calls)),
		view.abandoned &&
			cell(region.abandoned_calls > 0 && grouped(region.abandoned_calls)),
		measureCell(region, wall, "net"),
		measureCell(region, wall, "self_net"),
		barCell(region.calls ? (100 * selfTime(region)) / view.allTime : NaN),
		measureCell(region, wall, "net", region.calls),
		view.spread && cell(spread ? "+" + human(spread.percent, "%") : "\u2013"),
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
		abandoned: regions.some((region) => region.abandoned_calls),
		spread: regions.some((region) => region.imbalance),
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
						view.abandoned && "Abandoned",
						titlesOf([wall]),
						"Self",
						"Self share",
						"Per call",
						view.spread && "Imbalance",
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
	const names = threads.map(threadName);
	const hasTeams = threads.some((thread) =>
		thread.regions.some((region) => result.regions[region.joined - 1]?.path.length > 1),
	);
	return [
		el(
			"section",
			{ id: "regions" },
			el("h2", {}, "Regions"),
			hint(
				"Totals, net of the library's own cost. Choose a region to see its calls below.",
				hasTeams &&
					" A region is summed over its threads, so it may take more time than its parent." +
						" A box of the graph holds the time of all threads in it.",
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
					"\u2003 * within the noise of the library's own cost \u2003 ! time inflated by counting faults" +
					" \u2003 > has calls that were open when the process ended, counted up to then" +
					" \u2003 \u00b1 the 95% interval of an estimate",
			),
		),
		detail,
	];
}
