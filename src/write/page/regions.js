/* SPDX-License-Identifier: MIT */
/* The regions: their trees, of the sum and of each thread, and the columns of their table. */

const regionTrees = new Map();

/*
 * owner is the result or a thread. places has the node of each of its regions. A thread's root that
 * joined a path has that path's id.
 */
function regionTree(owner) {
	if (regionTrees.has(owner)) return regionTrees.get(owner);
	const tree = { ...newTree(), places: [] };
	for (const [index, region] of owner.regions.entries()) {
		const joined = owner !== result && regionTree(result).places[region.joined - 1];
		const node = childOf(
			tree,
			tree.places[region.parent] ?? tree.root,
			groupOf(tree, { name: region.name }),
			joined ? joined.id : undefined,
		);
		tree.places.push(Object.assign(node, { region, index }));
	}
	regionTrees.set(owner, markRecursion(tree));
	return tree;
}

/* A group's figures, in the shape of a region, as "selfmon report --flat" adds them up. */
function flatRegion(group) {
	const ended = group.nodes.filter((node) => node.region.calls);
	const flatMeasure = ({ name }) => {
		const add = (nodes, key) =>
			total(nodes.map((node) => node.region.events[name][key]));
		const statuses = ended.map((node) => node.region.events[name].status);
		const status =
			statuses.find((status) => !hasValue(status)) ??
			Object.keys(statusSigns).findLast((status) => statuses.includes(status));
		const [net, noise] = [add(outermost(ended), "net"), add(ended, "noise")];
		const figures = {
			net,
			self_net: add(ended, "self_net"),
			margin: Math.sqrt(
				total(
					outermost(ended).map(
						(node) =>
							(node.region.events[name].margin ?? 0) ** 2,
					),
				),
			),
			in_noise: noise > 0 && net <= noise,
		};
		return [
			name,
			{ status, noise: noise || undefined, ...(hasValue(status) && figures) },
		];
	};
	return {
		calls: total(ended.map((node) => node.region.calls)),
		events: Object.fromEntries(events.map(flatMeasure)),
	};
}

const regionOf = (item) => (item.region ??= flatRegion(item));

function measureColumn(title, event, key, perOf = () => 1) {
	return {
		title,
		key: (item) =>
			regionOf(item).calls
				? regionOf(item).events[event.name][key] / perOf(regionOf(item))
				: NaN,
		cell: (item) => measureCell(regionOf(item), event, key, perOf(regionOf(item))),
	};
}

function regionColumns(tree, flat) {
	const event = chosenEvent();
	const has = (key) => !flat && tree.nodes.some((node) => node.region[key]);
	const self = measureColumn("Self", event, "self_net");
	const imbalanceOf = ({ region }) =>
		(region.imbalance?.process ?? region.imbalance?.thread)?.[event.name]?.percent;
	return [
		numberColumn("Calls", (item) => regionOf(item).calls),
		has("abandoned_calls") &&
			numberColumn("Abandoned", ({ region }) => region.abandoned_calls ?? 0),
		/* A region in which no call has ended, such as a main loop, ranks by what is in it. */
		{
			...measureColumn(event.name, event, "net"),
			key: (item) => item.total || item.weight,
		},
		self,
		shareColumn("Self share", (item) => (100 * self.key(item)) / tree.root.weight),
		measureColumn("Per call", event, "net", (region) => region.calls),
		has("imbalance") &&
			numberColumn(
				"Imbalance",
				imbalanceOf,
				(percent) => (percent >= 0 ? "+" : "") + human(percent, "%"),
			),
		events
			.filter((other) => other !== event)
			.map((other) => measureColumn(other.name, other, "net")),
		!flat && metricColumns(regionOf),
	];
}

/* Explains the marks that the result has a use for. */
function regionLegend() {
	const measures = result.regions.flatMap((region) => Object.values(region.events));
	const statuses = new Set(measures.map((measure) => measure.status));
	return [
		statuses.has("multiplexed") && "~ estimated from part of the time",
		...["sampled", "simulated", "shared"].map(
			(status) => statuses.has(status) && `${statusSigns[status]} ${status}`,
		),
		measures.some((measure) => measure.margin) &&
			"\u00b1 the 95% interval of an estimate",
		measures.some((measure) => measure.noise) &&
			"* within the noise of the library's own cost",
		result.regions.some((region) => region.inflated) &&
			"! time inflated by counting faults",
		result.regions.some((region) => region.unfinished_calls) &&
			"> has calls that were open when the process ended, counted up to then",
	].map((text) => text && el("span", { class: "sign" }, text));
}

function regionSection() {
	const threads = new Map(
		(result.threads ?? [])
			.map((thread, index) => [String(index + 1), thread])
			.filter(([, thread]) => thread.regions),
	);
	const hasTeams = [...threads.values()].some((thread) =>
		thread.regions.some((region) => result.regions[region.joined - 1]?.parent >= 0),
	);
	const figure = (key) => (node) => Number(node.region.events[chosenEvent().name][key] ?? 0);
	const treeNow = () => regionTree(threads.get(state.get("thread")) ?? result);
	const { straggler } = result;
	return el(
		"section",
		{ id: "regions" },
		el("h2", {}, "Regions"),
		hint(
			"Totals, net of the library's own cost.",
			hasTeams &&
				" A region is summed over its threads, so it may take more time than its parent." +
					" A box of the graph holds the time of all threads in it.",
		),
		straggler && el("p", { class: "straggler" }, straggler.explanation),
		explorer({
			prefix: "",
			noun: "Region",
			views: ["tree", "flat"],
			keys: ["event", "thread"],
			tree: () => weigh(treeNow(), figure("self_net"), figure("net")),
			opening: (tree) => chosenEvent() === wall && tree.places[straggler?.region],
			columns: (flat) => regionColumns(treeNow(), flat),
			totalTitle: () => chosenEvent().name,
			format: (value) => amount(value, chosenEvent()),
			details: (node, flat) => [
				flat &&
					node.group.nodes.length > 1 && [
						el(
							"h3",
							{},
							`One of its ${plural(node.group.nodes.length, "path")}`,
						),
						el("p", { class: "dim trail" }, pathText(node)),
					],
				regionDetails(node),
			],
			controls: (pin) => [
				eventChooser("sort"),
				threads.size > 0 &&
					chooser(
						"Thread",
						"thread",
						[
							["", "all"],
							...[...threads].map(([key, thread]) => [
								key,
								threadName(thread),
							]),
						],
						pin,
					),
			],
			legend: regionLegend(),
		}),
	);
}
