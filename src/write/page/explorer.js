/* SPDX-License-Identifier: MIT */
/*
 * A tree to explore: its flame graph, a table of it as a tree or flat, and the details of the chosen
 * row beside that table. Regions and profiles each describe theirs with a source:
 *
 *   prefix, noun   what its keys in the URL start with, and what a row is called
 *   views          "tree" and "flat", the default first
 *   keys, tree()   the keys that decide the tree, and that tree, weighed
 *   opening(tree)  the node to start on, if it is not the heaviest
 *   columns(flat)  the figures of a row; totalTitle() names the one that orders a tree
 *   format(value), details(node, flat), controls(pin)
 */

function explorer(source) {
	const [VIEW, SORT, FIND, AT, ZOOM, FOLDED] = [
		"view",
		"sort",
		"find",
		"at",
		"zoom",
		"folded",
	].map((key) => source.prefix + key);
	const isFlat = () => (state.get(VIEW) === source.views[1]) === (source.views[0] === "tree");
	const wanted = () => state.get(FIND)?.toLowerCase();
	const foldedIds = () => new Set(state.get(FOLDED)?.split("."));
	let tree, rows, chosen, matches, detailed, isSorting;

	/* Keeps the chosen row through a change that would move the default. */
	const pin = () => ({ [AT]: state.get(AT) ?? chosen?.id });

	/* A button that was clicked is drawn anew, and would take the keyboard's place with it. */
	const focusRows = () => grid.firstChild.focus({ preventScroll: true });

	function pick(item, run, changes = {}) {
		const node = item.nodes ? heaviest(item.nodes) : item;
		const folded = foldedIds();
		for (const outer of pathOf(node.parent)) folded.delete(outer.id);
		go({ ...changes, [AT]: node.id, [FOLDED]: [...folded].join(".") }, run);
		if (!run) showDetails();
	}
	/*
	 * The table stays in view as the page scrolls. In a narrow window the details are below it. The
	 * page moves no further than it must, as the row that was clicked moves with it.
	 */
	function showDetails() {
		const { top } = detail.getBoundingClientRect();
		if (top < 0) detail.scrollIntoView();
		else scrollBy(0, Math.max(0, top - (2 * innerHeight) / 3));
	}
	function jump(node, changes = {}) {
		focusRows();
		if (!node.parent) go(changes);
		else pick(node, null, matches(node) ? changes : { ...changes, [FIND]: "" });
	}
	function toggle(node) {
		focusRows();
		const folded = foldedIds();
		if (!folded.delete(node.id)) folded.add(node.id);
		go({ [FOLDED]: [...folded].join(".") }, "fold");
	}
	function zoom(id) {
		go({ ...pin(), [ZOOM]: id });
		flames.scrollIntoView({ block: "nearest" });
	}
	function onkey(key, row) {
		const isFolded = foldedIds().has(row.id);
		if (key === "Enter") zoom(chosen.id);
		else if (key === "Escape" && state.has(FIND)) go({ ...pin(), [FIND]: "" });
		else if (key === "Escape") zoom("");
		else if (isFlat() || wanted() || !["ArrowLeft", "ArrowRight"].includes(key))
			return false;
		else if (row.children.size && isFolded === (key === "ArrowRight")) toggle(row);
		else if (key === "ArrowLeft" && row.depth) pick(row.parent, "keys");
		else if (key === "ArrowRight" && row.children.size)
			pick(rows[rows.indexOf(row) + 1], "keys");
		return true;
	}
	function drawRows() {
		const [flat, folded] = [isFlat(), foldedIds()];
		const name = textColumn(source.noun, (item) => item.name);
		const nested = (node) => treeCell(node, folded.has(node.id), () => toggle(node));
		const columns = cleaned([
			{ ...name, cell: flat ? flatCell : wanted() ? pathCell : nested },
			source.columns(flat),
			flat && tree.nodes.some((node) => node.depth) && callersColumn,
		]);
		const usual = "-" + (flat || wanted() ? "Self" : source.totalTitle());
		const order = columnOf(columns, state.get(SORT)) ? state.get(SORT) : usual;
		const arrange = (items) => sorted(items, columns, order);
		if (flat)
			rows = arrange(
				[...tree.groups.values()].filter(
					(group) =>
						group.nodes.length && (!wanted() || matches(group)),
				),
			);
		else
			rows = wanted()
				? arrange(tree.nodes.filter(matches))
				: unfolded(tree, folded, arrange);
		grid.show(columns, rows, order);
		refill(summary, wanted() && searchSummary(tree, rows, matches));
	}
	function choose(reveals) {
		const flat = isFlat();
		const named = tree.byId.get(state.get(AT)) ?? (!wanted() && source.opening?.(tree));
		chosen =
			named && (!wanted() || matches(named))
				? named
				: heaviest(flat || wanted() ? rows : tree.nodes);
		if (chosen?.nodes) chosen = heaviest(chosen.nodes);
		const folded =
			flat || wanted() || !chosen
				? null
				: pathOf(chosen).find(({ id }) => foldedIds().has(id));
		grid.choose(folded ?? (flat ? chosen?.group : chosen), reveals);
		flames.choose(flat ? chosen?.group : chosen, reveals && chosen, matches);
		const shown = JSON.stringify([
			chosen?.id,
			flat,
			source.keys.map((key) => state.get(key)),
		]);
		if (shown !== detailed) drawDetails(flat);
		detailed = shown;
	}
	function drawDetails(flat) {
		refill(
			detail,
			chosen && [
				el("h2", { title: chosen.name }, chosen.name),
				chosen.name !== fullNameOf(chosen) &&
					el(
						"p",
						{ class: "dim code trail full" },
						fullNameOf(chosen),
					),
				flat
					? callerTable(chosen.group, source.format, jump)
					: chosen.depth > 0 &&
						el(
							"p",
							{ class: "dim trail" },
							"in ",
							pathText(chosen.parent),
						),
				source.details(chosen, flat),
			],
		);
	}

	const summary = el("span", { class: "summary", role: "status" });
	const detail = el("div", { class: "details" });
	const flames = flameGraph(source.format, (node) => jump(node, { [ZOOM]: node.id }));
	/* A new order shows its first rows, and Back to an old one shows the chosen row. */
	const onsort = (order) => {
		grid.scrollTop = 0;
		isSorting = true;
		go({ [SORT]: order });
		isSorting = false;
	};
	const grid = table({ label: source.noun + "s", onsort, onpick: pick, onkey });
	const search = searchBox(`Find a ${source.noun.toLowerCase()}`, FIND, () => {
		/* A search and the row that it found are one step in the history. */
		if (chosen) pick(chosen, FIND);
		go({});
		showDetails();
		focusRows();
	});
	watch(source.keys, () => (tree = source.tree()));
	watch([FIND], () => {
		const text = wanted();
		matches = (item) =>
			!!text &&
			item !== tree.root &&
			visible(fullNameOf(item)).toLowerCase().includes(text);
	});
	watch([...source.keys, ZOOM], () => flames.show(tree.root, tree.byId.get(state.get(ZOOM))));
	watch([...source.keys, FIND, VIEW, SORT, FOLDED], drawRows);
	watch([...source.keys, FIND, VIEW, SORT, AT], () => choose(!isSorting));
	watch([ZOOM, FOLDED], () => choose(false));
	return [
		el(
			"div",
			{ class: "controls" },
			source.controls?.(pin),
			chooser(
				"View",
				VIEW,
				source.views.map((view) => [view, view]),
				() => ({ [SORT]: "" }),
			),
			search,
			summary,
		),
		flames,
		el(
			"div",
			{ class: "panes" },
			el(
				"div",
				{ class: "rows" },
				grid,
				el(
					"p",
					{ class: "dim small" },
					"Keys: / finds, \u2191 \u2193 choose, \u2190 \u2192 fold, Enter zooms in, Esc goes back out. ",
					source.legend,
				),
			),
			detail,
		),
	];
}
