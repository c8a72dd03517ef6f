/* SPDX-License-Identifier: MIT */
/* The counts of a whole command. */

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
		metricCell(command, metric),
		textCell(metric.modes, "dim"),
		textCell(command.metrics[metric.name].status, "dim"),
	];
	return el(
		"section",
		{ class: "command" },
		el("h2", {}, "Counts"),
		el("p", { class: "code" }, command.line),
		hint(timesOf(command)),
		fixedTable(
			["Event", "Count", "Modes", "Status"].map((title, i) => ({
				title,
				isText: i !== 1,
				cell: (row) => row[i],
			})),
			[...events.map(eventRow), ...metrics.map(metricRow)],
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
