/* SPDX-License-Identifier: MIT */
/*
 * A tree of calls, of regions or of functions. The nodes of one name are a group, which is a row of
 * the flat view. Nodes and groups both have a self and a total.
 */

/* An id depends only on names, so it is the same in each thread and in the next run's report. */
function idOf(text) {
	let [a, b] = [0x811c9dc5, 0x9e3779b9];
	for (let i = 0; i < text.length; i++) {
		a = Math.imul(a ^ text.charCodeAt(i), 0x01000193);
		b = Math.imul(b ^ text.charCodeAt(i) ^ (b >>> 15), 0x5bd1e995);
	}
	return ((a >>> 0) * 2 ** 16 + (b >>> 16)).toString(36);
}

/* nodes lists parents before their children, and leaves out the root. */
const newTree = () => ({
	root: { name: "all", id: "", depth: -1, children: new Map() },
	nodes: [],
	byId: new Map(),
	groups: new Map(),
});

/*
 * A long C++ or Rust name loses its template arguments, its parameters and its return type, which
 * would crowd out the function's own name. Rust's leading <Type as Trait> stays.
 */
function shortName(name) {
	if (name.length <= 40 || !name.includes("::")) return name;
	let [short, depth] = ["", 0];
	let inLead = name.startsWith("<");
	for (const [token] of name.matchAll(
		/operator(\(\)|<=>|[<>]+=?)|->|\(anonymous namespace\)|[^]/g,
	)) {
		const shown = inLead ? 1 : 0;
		if (token === ">" || token === ")") depth--;
		if (depth <= shown) short += token;
		else if (!short.endsWith("\u2026")) short += "\u2026";
		if (token === "<" || token === "(") depth++;
		inLead &&= depth > 0;
	}
	return depth ? name : short.replace(/^(?!<)(?:(?!operator)[^(])* (?=\S*\()/, "");
}

/* A frame is { name, module, mode }. */
function groupOf(tree, frame) {
	const key = frame.name + "\0" + (frame.module ?? "");
	if (!tree.groups.has(key))
		tree.groups.set(key, {
			...frame,
			name: shortName(frame.name),
			fullName: frame.name,
			id: idOf(key),
			nodes: [],
		});
	return tree.groups.get(key);
}

const fullNameOf = (item) => (item.group ?? item).fullName ?? item.name;

function childOf(tree, parent, group, id) {
	if (parent.children.has(group)) return parent.children.get(group);
	const node = {
		name: group.name,
		group,
		parent,
		depth: parent.depth + 1,
		children: new Map(),
	};
	node.id = id ?? idOf(parent.id + group.id);
	parent.children.set(group, node);
	group.nodes.push(node);
	tree.nodes.push(node);
	tree.byId.set(node.id, node);
	return node;
}

function pathOf(node) {
	const path = [];
	for (; node.parent; node = node.parent) path.push(node);
	return path.reverse();
}

const pathText = (node) =>
	pathOf(node)
		.map(({ name }) => name)
		.join(" \u203a ");

/* An outer node of the same group holds a recursive one's total, unless it has no ended call. */
function markRecursion(tree) {
	const open = new Map();
	for (
		const stack = [...tree.root.children.values()].map((node) => [node, 1]);
		stack.length;
	) {
		const [node, step] = stack.pop();
		const outer = open.get(node.group) ?? 0;
		if (node.region?.calls !== 0) open.set(node.group, outer + step);
		if (step < 0) continue;
		node.isRecursive = outer > 0;
		stack.push([node, -1]);
		node.children.forEach((child) => stack.push([child, 1]));
	}
	return tree;
}

const heaviest = (items) => items.reduce((a, b) => (b.self > a.self ? b : a), items[0]);
const outermost = (nodes) => nodes.filter((node) => !node.isRecursive);

const sumOf = (nodes) => ({
	nodes,
	self: total(nodes.map((node) => node.self)),
	total: total(outermost(nodes).map((node) => node.total)),
});

/* A node's weight is its self and all those below it. That is its total too, by default. */
function weigh(tree, selfOf, totalOf = (node) => node.weight) {
	tree.root.weight = 0;
	for (const node of tree.nodes) node.weight = node.self = selfOf(node);
	for (const node of [...tree.nodes].reverse()) {
		node.parent.weight += node.weight;
		node.total = totalOf(node);
	}
	tree.groups.forEach((group) => Object.assign(group, sumOf(group.nodes)));
	return tree;
}

/* Splits a group by who called it, heaviest first. node is the caller's heaviest place. */
const callersOf = (group) =>
	[...groupBy(group.nodes, (node) => node.parent.group)]
		.filter(([caller]) => caller)
		.map(([caller, nodes]) => ({
			...sumOf(nodes),
			name: caller.name,
			node: heaviest(nodes).parent,
		}))
		.sort((a, b) => b.total - a.total || b.self - a.self);

/* Lists the nodes depth first. arrange orders siblings, and folded is a set of ids. */
function unfolded(tree, folded, arrange) {
	const rows = [];
	for (const stack = [tree.root]; stack.length;) {
		const node = stack.pop();
		if (node.parent) rows.push(node);
		if (node.parent && folded.has(node.id)) continue;
		for (const child of arrange([...node.children.values()]).reverse())
			stack.push(child);
	}
	return rows;
}
