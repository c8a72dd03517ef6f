/* SPDX-License-Identifier: MIT */
/* Plots in SVG, and the flame graph. */

/* Maps low..high to from..to, and knows a few round values between them. */
function scale(low, high, from, to, log) {
	if (!(high > low))
		[low, high] = log ? [low / 1.1, low * 1.1] : [low && low * 0.99, low * 1.01 || 1];
	const warp = log ? Math.log : (value) => value;
	const place = (value) =>
		from + ((to - from) * (warp(value) - warp(low))) / (warp(high) - warp(low));
	place.ticks = log && high / low > 8 ? logTicks(low, high) : linearTicks(low, high);
	return place;
}

function linearTicks(low, high) {
	const power = 10 ** Math.floor(Math.log10((high - low) / 4));
	const step =
		power * ([1, 2, 5].find((factor) => (high - low) / (power * factor) < 5) ?? 10);
	return [0, 1, 2, 3, 4]
		.map((i) => Number(((Math.ceil(low / step) + i) * step).toPrecision(12)))
		.filter((tick) => tick <= high);
}

function logTicks(low, high) {
	const ticks = [];
	for (let power = Math.floor(Math.log10(low)); 10 ** power <= high; power++)
		for (const factor of high / low > 100 ? [1] : high / low > 25 ? [1, 3] : [1, 2, 5])
			ticks.push(factor * 10 ** power);
	const inside = ticks.filter((tick) => tick >= low && tick <= high);
	return inside.filter((_, i) => i % Math.ceil(inside.length / 5) === 0);
}

const label = (x, y, text, anchor = "middle", kind) =>
	svg("text", { x, y, "text-anchor": anchor, class: kind }, text);
const line = (x1, y1, x2, y2, kind) => svg("line", { x1, y1, x2, y2, class: kind });
const tip = (text) => svg("title", {}, text);
const tickText = (text) => text.replace(/(\.\d*?)0+(?=\D|$)/, "$1").replace(/\.(?=\D|$)/, "");

/* Ticks too close to tell apart in three digits are labelled once. */
function xAxis(x, top, bottom, format) {
	const texts = x.ticks.map(format).map(tickText);
	return x.ticks.map((tick, i) => [
		line(x(tick), top, x(tick), bottom + 3, "grid"),
		texts[i] !== texts[i - 1] && label(x(tick), bottom + 14, texts[i]),
	]);
}

const yAxis = (y, left, right, format) =>
	y.ticks.map((tick) => [
		line(left, y(tick), right, y(tick), "grid"),
		label(left - 5, y(tick) + 3, tickText(format(tick)), "end"),
	]);

const plot = (title, detail, width, height, ...children) =>
	el(
		"figure",
		{},
		el("figcaption", {}, el("b", {}, title), " ", el("span", { class: "dim" }, detail)),
		svg(
			"svg",
			{ viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": title },
			children,
		),
	);

function buckets(histogram) {
	let index = -1;
	return histogram.split(" ").map((word) => {
		const numbers = word.split(":").map(Number);
		index = numbers.length > 1 ? numbers[0] : index + 1;
		const width = index < 32 ? 1 : 2 ** (Math.floor(index / 32) - 1);
		const low = index < 32 ? index : (32 + (index % 32)) * width;
		return { low, high: low + width, count: numbers.at(-1) };
	});
}

const BAR = 4;

/* Bars of one width, among which each bucket is shared by overlap: buckets differ in width. */
function histogramBars(all, at) {
	const bars = new Map();
	for (const { low, high, count } of all) {
		const from = at(low) / BAR;
		const to = Math.max(at(high) / BAR, from + 0.01);
		for (let slot = Math.floor(from); slot < to; slot++) {
			const bar = bars.get(slot) ?? { slot, low, count: 0, share: 0 };
			bar.share +=
				(count * (Math.min(to, slot + 1) - Math.max(from, slot))) /
				(to - from);
			bars.set(slot, Object.assign(bar, { high, count: bar.count + count }));
		}
	}
	return [...bars.values()];
}

/* Heights are square roots, so that a rare tail shows. */
function histogramPlot(measure, event) {
	const all = buckets(measure.histogram);
	const [low, high] = [all[0].low, all.at(-1).high];
	const log = high > 128 && high > 4 * low;
	const x = scale(log ? Math.max(low, 1) : low, high, 24, 296, log);
	const at = (value) => x(log ? Math.max(value, 1) : value);
	const middle = (value) => at(Number(value) + (value < 64 ? 0.5 : 0));
	const bars = histogramBars(all, at);
	const most = largest(bars.map((bar) => bar.share)) || 1;
	const crowded = middle(measure.p99) - middle(measure.p50) < 26;
	const format = (value) => amount(value, event);
	x.ticks = x.ticks.filter((tick) => Number.isInteger(tick) && tick < high);
	return plot(
		event.name,
		`p50 ${format(measure.p50)}, p99 ${format(measure.p99)}`,
		320,
		130,
		xAxis(Object.assign(middle, { ticks: x.ticks }), 16, 110, format),
		bars.map((bar) => {
			const height = Math.max(2, 92 * Math.sqrt(bar.share / most));
			return svg(
				"rect",
				{
					class: "mark",
					x: bar.slot * BAR,
					y: 110 - height,
					width: BAR - 0.5,
					height,
				},
				tip(
					`${format(bar.low)} to ${format(bar.high - 1)}: ${plural(bar.count, "call")}`,
				),
			);
		}),
		["p50", "p99"].map((key) => [
			line(middle(measure[key]), 13, middle(measure[key]), 110, "rule"),
			!(crowded && key === "p99") &&
				label(middle(measure[key]), 10, key, "middle", "high"),
		]),
	);
}

/* One bar for each of bars, a list of { name, value }. */
function imbalancePlot(title, bars, spread, event) {
	const y = scale(0, spread.max, 112, 8);
	const step = 250 / bars.length;
	const format = (value) => amount(value, event);
	const most = bars.reduce((a, b) => (b.value > a.value ? b : a));
	return plot(
		title,
		`${most.name} is ${human(spread.percent, "%")} above the mean`,
		320,
		130,
		yAxis(y, 60, 310, format),
		bars.map((bar, i) => [
			svg(
				"rect",
				{
					class: bar === most ? "high" : "mark",
					x: 60 + step * (i + 0.1),
					y: y(bar.value),
					width: Math.max(step * 0.8, 0.5),
					height: Math.max(0, 112 - y(bar.value)),
				},
				tip(`${bar.name}: ${format(bar.value)}`),
			),
			bar.short.length * 6.5 < step &&
				label(60 + step * (i + 0.5), 125, bar.short),
		]),
		line(60, y(spread.mean), 310, y(spread.mean), "rule"),
	);
}

const flameNode = (name, parent) => ({ name, parent, value: 0, children: new Map() });

/* Adds value to each node on a path of frames, which are { name, module, mode }. */
function addStack(root, frames, value) {
	let node = root;
	root.value += value;
	for (const frame of frames) {
		const key = frame.name + "\0" + (frame.module ?? "");
		if (!node.children.has(key))
			node.children.set(key, Object.assign(flameNode(frame.name, node), frame));
		node = node.children.get(key);
		node.value += value;
	}
	return node;
}

function hueOf(node) {
	const hash = [...node.name.slice(0, 64)].reduce(
		(h, c) => (h * 31 + c.codePointAt(0)) % 997,
		7,
	);
	return (node.mode && node.mode !== "user" ? 185 : 12) + (hash % 38);
}

/* The boxes of a node and of those below it that are wide enough to see. */
function layOut(zoomed) {
	const boxes = [];
	for (let node = zoomed.parent; node; node = node.parent)
		boxes.push({ node, left: 0, width: 100, above: true });
	boxes.reverse().forEach((box, depth) => (box.depth = depth));
	for (
		const queue = [{ node: zoomed, left: 0, width: 100, depth: boxes.length }];
		queue.length;
	) {
		const box = queue.pop();
		let left = box.left;
		boxes.push(box);
		for (const node of [...box.node.children.values()].sort(
			(a, b) => b.value - a.value,
		)) {
			const width = (100 * node.value) / zoomed.value;
			if (width >= 0.1) queue.push({ node, left, width, depth: box.depth + 1 });
			left += width;
		}
	}
	return boxes;
}

/* Callers are on top. A click zooms in, or out on a grey box. */
function flameGraph(root, format, onpick = () => {}) {
	const graph = el("div", { class: "flame" });
	const readout = el("div", { class: "readout dim" });
	const describe = (node) =>
		`${human((100 * node.value) / root.value, "%")}, ${format(node.value)}: ` +
		node.name +
		(node.module ? ` in ${baseName(node.module)}` : "");
	let [zoomed, wanted] = [root, ""];
	const matches = (node) => wanted && node.parent && node.name.toLowerCase().includes(wanted);

	function matched() {
		let sum = 0;
		for (const queue = [root]; queue.length;) {
			const node = queue.pop();
			if (matches(node)) sum += node.value;
			else node.children.forEach((child) => queue.push(child));
		}
		return `Matched: ${human((100 * sum) / root.value, "%")}`;
	}
	function draw() {
		const boxes = layOut(zoomed);
		graph.style.height = 20 * (1 + largest(boxes.map((box) => box.depth))) + "px";
		refill(
			graph,
			boxes.map(({ node, left, width, depth, above }) =>
				el(
					"button",
					{
						class: matches(node)
							? "found"
							: (above || node === root) && "above",
						style: `left:${left}%;width:${width}%;top:${20 * depth}px;--hue:${hueOf(node)}`,
						title: describe(node),
						onmouseenter: () => refill(readout, describe(node)),
						onclick: () => {
							zoomed = node;
							draw();
							onpick(node);
						},
					},
					width > 1.5 && node.name,
				),
			),
		);
		refill(
			readout,
			wanted ? matched() : "Click a box to zoom in, and a grey one to zoom out.",
		);
	}
	draw();
	return Object.assign(el("div", {}, el("div", { class: "scroll tall" }, graph), readout), {
		search: (text) => {
			wanted = text;
			draw();
		},
	});
}
