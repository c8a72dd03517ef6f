/* SPDX-License-Identifier: MIT */
/* The heading, and the sections that the result has something for. */

function heading() {
	const commands = [...new Set(processes.map((process) => process.command))];
	const hosts = new Set(processes.map((process) => process.host));
	const line = result.profile?.command ?? result.commands?.[0].line;
	const title =
		baseName(line?.split(" ")[0]) ||
		(commands.length === 1 && commands[0]) ||
		(result.changes ? "selfmon compare" : "selfmon report");
	const started = smallest(processes.map((process) => process.start_ns || Infinity));
	document.title = visible(title) + " \u2013 selfmon";
	return el(
		"header",
		{},
		el("h1", {}, title),
		hint(
			[
				processes.length > 1
					? `${plural(processes.length, "process", "processes")} on ${plural(hosts.size, "host")}`
					: processName(0),
				result.thread_count > Math.max(1, processes.length) &&
					plural(result.thread_count, "thread"),
				processes.length &&
					human(
						largest(
							processes.map(
								(process) => process.elapsed_ns,
							),
						),
						"ns",
					),
				started < Infinity &&
					new Date(started / 1e6)
						.toISOString()
						.slice(0, 16)
						.replace("T", " ") + " UTC",
			]
				.filter(Boolean)
				.join(" \u00b7 "),
		),
		noteList([
			...[...groupBy(events, (event) => event.reason)].map(
				([reason, same]) =>
					reason &&
					`${same.map((event) => event.name).join(", ")}: ${reason}`,
			),
			...(result.unmatched ?? []).map(
				({ name, count }) =>
					`Unmatched ends of "${name}": ${grouped(count)}`,
			),
			...(result.dropped ?? []).map(
				({ name, count }) => `Dropped: ${grouped(count)} ${name}`,
			),
			...(result.notes ?? []),
		]),
	);
}

function aboutSection() {
	const pairs = [
		...(result.facts ?? []).map((fact) => [fact.name, fact.value]),
		...[...groupBy(events, (event) => event.modes)].map(([modes, counted]) => [
			`Counted in ${modes} mode`,
			counted.map((event) => event.name).join(", "),
		]),
		...[...groupBy(events, (event) => event.source)]
			.filter(([source]) => source)
			.map(([source, counted]) => [
				`Source: ${source}`,
				counted.map((event) => event.name).join(", "),
			]),
		...events
			.filter((event) => event.cores)
			.map((event) => [event.name, `Counted only on ${event.cores}`]),
		...metrics.map((metric) => [
			metric.name,
			`${metric.description}: ${metric.numerator} / ${metric.denominator}`,
		]),
	];
	return (
		pairs.length > 0 &&
		el(
			"section",
			{},
			el("h2", {}, "About this run"),
			el(
				"dl",
				{},
				pairs.map(([name, value]) => [
					el("dt", {}, name),
					el("dd", {}, value),
				]),
			),
		)
	);
}

const sections = [
	wall && result.regions.length > 0 && regionSection(),
	result.changes && changeSection(),
	wall && result.benchmarks && benchmarkSection(),
	result.commands?.map(commandSection),
	result.profile && profileSection(result.profile),
].filter(Boolean);
refill(
	document.querySelector("main"),
	heading(),
	sections.length ? sections : el("section", {}, "Nothing was measured."),
	aboutSection(),
);
refresh();
/* Long notes and a deep flame graph may push the chosen row out of the window. */
document.querySelector("header + section .rows .chosen td")?.scrollIntoView({ block: "nearest" });
