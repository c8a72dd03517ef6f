/* SPDX-License-Identifier: MIT */
/* A profile: its tree of functions, and the source lines and instructions of each. */

const weightOf = (item) => Number(result.profile.weight ? item.weight : item.samples);
const shareOf = (weight) => (100 * weight) / weightOf(result.profile);

const frameOf = ({ symbol, module, mode }) => ({
	name:
		symbol && symbol !== "[unknown]"
			? symbol
			: `[${baseName(module).replace(/^\[|\]$/g, "") || "unknown"}]`,
	module,
	mode,
});

/* Without stacks, each function is a root. A group gets its entries and its instructions too. */
function profileTree(profile) {
	const tree = newTree();
	const groups = (profile.frames ?? []).map((frame) => groupOf(tree, frameOf(frame)));
	const own = (item) => groupOf(tree, frameOf(item));
	for (const item of profile.stacks.length ? profile.stacks : profile.entries) {
		const path = item.frames?.map((index) => groups[index]) ?? [own(item)];
		const node = path.reduce(
			(parent, group) => childOf(tree, parent, group),
			tree.root,
		);
		node.sampled = (node.sampled ?? 0) + weightOf(item);
		node.samples = (node.samples ?? 0) + Number(item.samples);
	}
	for (const line of profile.instructions ?? []) {
		const hottest = { symbol: profile.hot_symbol, module: profile.hot_module };
		(own({ ...hottest, ...line }).instructions ??= []).push(line);
	}
	weigh(markRecursion(tree), (node) => node.sampled ?? 0);
	/* An entry is of a symbol, and so holds the code that was inlined there, as in the table. */
	for (const entry of profile.entries) {
		const group = own(entry);
		group.held = (group.held ?? 0) + weightOf(entry);
	}
	/* Unresolved samples count in the whole, as they do in the table. */
	tree.root.weight = Math.max(tree.root.weight, weightOf(profile));
	return tree;
}

const samplesOf = (item) => total((item.nodes ?? [item]).map((node) => node.samples));

/* Instructions without samples have empty cells, so that the hot ones stand out. */
const sampleColumns = [
	{
		title: "Share",
		key: weightOf,
		cell: (item) => (item.samples ? barCell(shareOf(weightOf(item))) : cell()),
	},
	numberColumn(
		"Samples",
		(item) => item.samples,
		(count) => (count ? grouped(count) : ""),
	),
];

function sourceLines(instructions) {
	return [
		...groupBy(
			instructions.filter((line) => line.source && line.samples),
			(line) => line.source,
		),
	]
		.map(([source, lines]) => ({
			source,
			samples: total(lines.map((line) => line.samples)),
			weight: total(lines.map((line) => line.weight)),
		}))
		.sort((a, b) => weightOf(b) - weightOf(a));
}

function annotation({ instructions }) {
	const lines = sourceLines(instructions);
	const source = {
		...textColumn("Source", (line) => line.source),
		cell: (line) =>
			el("td", { class: "text dim", title: line.source }, baseName(line.source)),
	};
	const chosen = instructions.reduce((a, b) => (weightOf(b) > weightOf(a) ? b : a));
	return [
		lines.length > 0 && [
			el("h3", {}, "Source lines"),
			el("div", { class: "lines" }, fixedTable([sampleColumns, source], lines)),
		],
		el("h3", {}, "Instructions"),
		el(
			"div",
			{ class: "instructions" },
			fixedTable(
				[
					sampleColumns.map(unsorted),
					unsorted(
						textColumn(
							"Address",
							(line) => line.address,
							"code dim",
						),
					),
					unsorted(
						textColumn(
							"Instruction",
							(line) => line.text,
							"code",
						),
					),
					lines.length > 0 && unsorted(source),
				],
				instructions,
				{ chosen },
			),
		),
	];
}

/* The instructions of a function that others were inlined into have more samples than its frame. */
function hostOf(node) {
	const host = pathOf(node).findLast(({ group }) => group.instructions)?.group;
	const hasMore =
		host && total(host.instructions.map((line) => line.samples)) > samplesOf(host);
	return hasMore && node.self > 0 && host.module === node.group.module && host;
}

function functionDetails(node, flat) {
	const { group } = node;
	const item = flat ? group : node;
	const host = group.instructions ? group : hostOf(node);
	return [
		hint(
			`${human(shareOf(item.self), "%")} in itself and ${human(shareOf(item.total), "%")} in total`,
			group.module && `; ${group.module}`,
		),
		host &&
			host !== group &&
			hint(
				`It has no listing of its own. This is ${host.name}, which calls it and holds inlined code.`,
			),
		host &&
			!flat &&
			group.nodes.length > 1 &&
			hint("These are the samples of all its callers."),
		host
			? annotation(host)
			: group.self > 0 && hint("The profile has none of its instructions."),
	];
}

/* The entries are worth a table if they were sorted by more than the function. */
function entryTable(entries) {
	const used = (columns) => columns.filter(({ key }) => entries.some(key));
	const more = used([
		textColumn(
			"Line",
			(entry) => baseName(entry.file) + (entry.line ? `:${entry.line}` : ""),
		),
		textColumn("Address", (entry) => entry.address),
		textColumn("Data", (entry) => entry.data_address),
		textColumn("Thread", (entry) =>
			[entry.tid, entry.thread].filter(Boolean).join(" "),
		),
	]);
	const names = used([
		textColumn("Symbol", (entry) => entry.symbol),
		textColumn("Module", (entry) => baseName(entry.module)),
	]);
	const mode = used([textColumn("Mode", (entry) => entry.mode)]);
	return (
		(more.length > 0 || !entries.some((entry) => entry.symbol)) && [
			el("h3", {}, "Where the samples fell"),
			fixedTable([sampleColumns, names, more, mode], entries, {
				sortKey: "entry-sort",
			}),
		]
	);
}

function profileExplorer(profile) {
	const tree = profileTree(profile);
	const hasInlined = [...tree.groups.values()].some(
		(group) => group.nodes.length && group.held > group.self,
	);
	return explorer({
		prefix: "profile-",
		noun: "Function",
		views: ["flat", "tree"],
		keys: [],
		tree: () => tree,
		columns: (flat) => [
			shareColumn("Self", (item) => shareOf(item.self)),
			flat &&
				hasInlined &&
				numberColumn(
					"With inlined",
					(group) => shareOf(group.held),
					(share) => human(share, "%"),
				),
			profile.stacks.length > 0 &&
				shareColumn("Total", (item) => shareOf(item.total)),
			numberColumn("Samples", samplesOf),
			textColumn(
				"Module",
				(item) => baseName((item.group ?? item).module),
				"dim short",
			),
		],
		totalTitle: () => (profile.stacks.length ? "Total" : "Self"),
		format: (value) => human(value, profile.weight ? profile.unit : "samples"),
		details: functionDetails,
		legend:
			hasInlined &&
			"With inlined: a function's own code and all that was inlined into it.",
	});
}

function profileSection(profile) {
	const skipped = ["lost", "throttled", "unresolved"].map(
		(key) => `${grouped(profile[key])} ${key}`,
	);
	return el(
		"section",
		{ id: "profile" },
		el("h2", {}, "Profile"),
		profile.command && el("p", { class: "code" }, profile.command),
		hint(
			`${plural(profile.samples, "sample")} of ${profile.event} (${profile.modes}, ${profile.status}); ` +
				`${skipped.join(", ")}. `,
			timesOf(profile),
		),
		noteList([missedOf(profile)]),
		profile.samples > 0 && [profileExplorer(profile), entryTable(profile.entries)],
	);
}
