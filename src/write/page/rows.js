/* SPDX-License-Identifier: MIT */
/* How the nodes and groups of a tree are named in a table, and who called them. */

/* A row of the flat view has the marks of all its paths. */
function markedName(item) {
	const has = (key) => (item.nodes ?? [item]).some(({ region }) => region?.[key]);
	return [
		has("inflated") && el("b", { class: "warn" }, "! "),
		has("unfinished_calls") && el("b", { class: "warn" }, "> "),
		item.name,
	];
}

const MAX_INDENT = 14;

function treeCell(node, isFolded, onfold) {
	const onclick = (click) => {
		click.stopPropagation();
		onfold();
	};
	return el(
		"td",
		{
			class: "text",
			title: fullNameOf(node),
			style: `padding-left:${12 * Math.min(node.depth, MAX_INDENT)}px`,
		},
		el(
			"button",
			{
				class: "fold",
				tabindex: -1,
				disabled: !node.children.size,
				"aria-expanded": String(!isFolded),
				"aria-label": "Fold",
				onclick,
			},
			isFolded ? "\u25b8" : "\u25be",
		),
		node.depth > MAX_INDENT && el("span", { class: "dim" }, `[${node.depth}] `),
		markedName(node),
	);
}

const flatCell = (group) => el("td", { class: "text", title: group.fullName }, markedName(group));

const pathCell = (node) =>
	endCell(pathText(node), [
		node.depth > 0 && el("span", { class: "dim" }, pathText(node.parent), " \u203a "),
		markedName(node),
	]);

const callersColumn = unsorted(
	textColumn(
		"Callers",
		(group) =>
			callersOf(group)
				.slice(0, 8)
				.map(({ name }) => name)
				.join(", "),
		"dim short",
	),
);

function callerTable(group, format, onpick) {
	const callers = callersOf(group);
	const link = (caller) =>
		el("button", { class: "link", onclick: () => onpick(caller.node) }, caller.name);
	return (
		callers.length > 0 && [
			el("h3", {}, "Callers"),
			el(
				"div",
				{ class: "callers" },
				fixedTable(
					[
						{
							...textColumn(
								"Called from",
								(caller) => caller.name,
							),
							cell: (caller) =>
								el(
									"td",
									{
										class: "text",
										title: fullNameOf(
											caller.node,
										),
									},
									link(caller),
								),
						},
						numberColumn(
							"Self",
							(caller) => caller.self,
							format,
						),
						numberColumn(
							"Total",
							(caller) => caller.total,
							format,
						),
						shareColumn(
							"Of total",
							(caller) =>
								(100 * caller.total) / group.total,
						),
					],
					callers,
				),
			),
		]
	);
}

function searchSummary(tree, rows, matches) {
	let weight = 0;
	for (const queue = [tree.root]; queue.length;) {
		const node = queue.pop();
		if (matches(node)) weight += node.weight;
		else node.children.forEach((child) => queue.push(child));
	}
	if (!rows.length) return "No match";
	return `${plural(rows.length, "match", "matches")}, ${human((100 * weight) / tree.root.weight, "%")} of all`;
}
