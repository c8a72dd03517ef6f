/* SPDX-License-Identifier: MIT */
/* How the chosen event of a region is spread over processes, hosts and threads. */

/* One bar for each of bars, a list of { name, short, value, isBlamed }. */
function imbalancePlot(title, bars, spread, event) {
	const y = scale(0, spread.max, 112, 8);
	const step = 180 / bars.length;
	const most = bars.reduce((a, b) => (b.value > a.value ? b : a));
	const marked = bars.find((bar) => bar.isBlamed) ?? most;
	const percent = marked === most ? spread.percent : 100 * (marked.value / spread.mean - 1);
	const format = (value) => amount(value, event);
	return plot(
		title,
		`${marked.name} is ${human(Math.abs(percent), "%")} ${percent < 0 ? "below" : "above"} the mean`,
		240,
		130,
		yAxis(y, 54, 234, format),
		bars.map((bar, i) => [
			svg(
				"rect",
				{
					class: bar === marked ? "high" : "mark",
					x: 54 + step * (i + 0.1),
					y: y(bar.value),
					width: Math.max(step * 0.8, bar === marked ? 2 : 0.5),
					height: Math.max(0, 112 - y(bar.value)),
				},
				tip(`${bar.name}: ${format(bar.value)}`),
			),
			(bar.short.length * 6.5 < step || bar === marked) &&
				label(54 + step * (i + 0.5), 125, bar.short),
		]),
		line(54, y(spread.mean), 234, y(spread.mean), "rule"),
	);
}

const isStragglers = (index) => [result.straggler?.region, result.straggler?.wait].includes(index);

/* Where the others waited, the highest bar is a victim's, so the straggler's is the one marked. */
function processBars(index, event) {
	const column = events.indexOf(event);
	return processes
		.map((process, i) => ({
			name: processName(i),
			host: process.host ?? "",
			short: String(process.rank >= 0 ? process.rank : process.pid),
			value: Number(
				process.parts?.find((part) => part.region === index)?.values[
					column
				] ?? NaN,
			),
			order: process.rank >= 0 ? process.rank : i,
			isBlamed:
				event === wall &&
				isStragglers(index) &&
				i === result.straggler.process,
		}))
		.filter((bar) => bar.value >= 0)
		.sort((a, b) => a.order - b.order);
}

const hostBars = (bars) =>
	[...groupBy(bars, (bar) => bar.host)].map(([name, own]) => ({
		name,
		short: name,
		value: total(own.map((bar) => bar.value)) / own.length,
		isBlamed: own.some((bar) => bar.isBlamed),
	}));

function threadBars(id, event) {
	return result.threads
		.map((thread) => {
			const region = thread.regions && regionTree(thread).byId.get(id)?.region;
			const measure = region?.calls ? region.events[event.name] : {};
			return {
				name: "Thread " + threadName(thread),
				short: String(thread.tid),
				value: Number(measure.estimate ?? measure.sum),
			};
		})
		.filter((bar) => bar.value >= 0);
}

function imbalance({ region, index, id }) {
	const event = chosenEvent();
	const bars = processBars(index, event);
	const plots = [
		["process", "Processes", () => bars],
		["host", "Hosts, per process", () => hostBars(bars)],
		["thread", "Threads", () => threadBars(id, event)],
	].filter(([kind]) => region.imbalance[kind]?.[event.name]);
	return (
		plots.length > 0 && [
			el("h3", {}, `Imbalance of ${event.name}`),
			index === result.straggler?.wait &&
				hint("The others waited here for the straggler."),
			el(
				"div",
				{ class: "plots" },
				plots.map(([kind, title, barsOf]) =>
					imbalancePlot(
						title,
						barsOf(),
						region.imbalance[kind][event.name],
						event,
					),
				),
			),
		]
	);
}
