/* SPDX-License-Identifier: MIT */
/* Whole commands: their counts, and their profile. */

function commandSection(command) {
	const eventRow = (event) => {
		const count = command.events[event.name];
		const value = count.status === "exact" ? count.value : count.estimate;
		const plain = !event.unit && event.scale === 1;
		return [
			textCell(event.name),
			figureCell(plain ? grouped(value) : amount(value, event), count.status),
			textCell(event.modes, "dim"),
			textCell(
				count.status +
					(count.status === "multiplexed"
						? `: ${human((100 * count.running_ns) / count.enabled_ns, "%")} of the time`
						: ""),
				"dim",
			),
		];
	};
	const metricRow = (metric) => [
		textCell(metric.name),
		metricCells(command)[metrics.indexOf(metric)],
		textCell(metric.modes, "dim"),
		textCell(command.metrics[metric.name].status, "dim"),
	];
	return el(
		"section",
		{ class: "command" },
		el("h2", {}, "Counts"),
		el("p", { class: "code" }, command.line),
		hint(timesOf(command)),
		table(["<Event", "Count", "<Modes", "<Status"], [...events, ...metrics], (item) =>
			(item.numerator ? metricRow : eventRow)(item),
		),
		noteList([
			missedOf(command),
			command.signal
				? `Ended by signal ${command.signal}.`
				: command.exit_status &&
					`Exited with status ${command.exit_status}.`,
		]),
	);
}

const weightOf = (item) => Number(result.profile.weight ? item.weight : item.samples);

function profileFlames(profile) {
	const frameOf = ({ symbol, module, mode }) => ({
		name:
			symbol && symbol !== "[unknown]"
				? symbol
				: `[${baseName(module).replace(/^\[|\]$/g, "") || "unknown"}]`,
		module,
		mode,
	});
	const frames = (profile.frames ?? []).map(frameOf);
	const root = flameNode("all");
	for (const stack of profile.stacks)
		addStack(
			root,
			stack.frames.map((index) => frames[index]),
			weightOf(stack),
		);
	for (const entry of profile.stacks.length ? [] : profile.entries)
		addStack(
			root,
			[
				entry.module && { name: baseName(entry.module), mode: entry.mode },
				frameOf(entry),
			].filter(Boolean),
			weightOf(entry),
		);
	/* Unresolved samples count in the whole, as they do in the table. */
	root.value = Math.max(root.value, weightOf(profile));
	const graph = flameGraph(root, (value) =>
		human(value, profile.weight ? profile.unit : "samples"),
	);
	return [
		el("div", { class: "controls" }, searchBox("Find a function", graph.search)),
		graph,
	];
}

function entryTable(entries) {
	const columns = [
		["Symbol", (entry) => entry.symbol],
		["Module", (entry) => baseName(entry.module)],
		["Line", (entry) => baseName(entry.file) + (entry.line ? `:${entry.line}` : "")],
		["Address", (entry) => entry.address],
		["Data", (entry) => entry.data_address],
		["Thread", (entry) => [entry.tid, entry.thread].filter(Boolean).join(" ")],
		["Mode", (entry) => entry.mode],
	].filter(([, textOf]) => entries.some(textOf));
	return table(
		["Share", "Samples", columns.map(([title]) => "<" + title)],
		entries,
		(entry) => [
			barCell(entry.percent),
			cell(grouped(entry.samples)),
			columns.map(([, textOf]) => textCell(textOf(entry))),
		],
		100,
	);
}

function annotation(profile) {
	const lines = profile.instructions;
	const sourced = lines.some((line) => line.source);
	const hottest = lines.reduce((a, b) => (weightOf(b) > weightOf(a) ? b : a));
	const listing = table(
		["Share", "Samples", "<Address", "<Instruction", sourced && "<Source"],
		lines,
		(line) =>
			el(
				"tr",
				{ class: line === hottest && "chosen" },
				line.samples
					? barCell((100 * weightOf(line)) / weightOf(profile))
					: cell(),
				cell(line.samples ? grouped(line.samples) : ""),
				textCell(line.address, "code dim"),
				textCell(line.text, "code"),
				sourced && textCell(baseName(line.source), "dim"),
			),
		5000,
	);
	addEventListener(
		"load",
		() =>
			(listing.scrollTop =
				(listing.querySelector(".chosen")?.offsetTop ?? 0) - 280),
	);
	return [
		el(
			"h3",
			{},
			`Hottest function: ${profile.hot_symbol ?? ""} in ${baseName(profile.hot_module)}`,
		),
		listing,
	];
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
		profile.samples > 0 && [
			profileFlames(profile),
			el("h3", {}, "Where the samples fell"),
			entryTable(profile.entries),
		],
		profile.instructions && annotation(profile),
	);
}
