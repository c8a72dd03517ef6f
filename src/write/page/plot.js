/* SPDX-License-Identifier: MIT */
/* Plots in SVG: their scales and axes, and the histogram. */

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

/* A label is left out if it would repeat the one before, or touch it. */
function xAxis(x, top, bottom, format) {
	let [previous, edge] = ["", -Infinity];
	return x.ticks.map((tick) => {
		const text = tickText(format(tick));
		const fits = text !== previous && x(tick) - 3.2 * text.length > edge;
		if (fits) [previous, edge] = [text, x(tick) + 3.2 * text.length];
		return [
			line(x(tick), top, x(tick), bottom + 3, "grid"),
			fits && label(x(tick), bottom + 14, text),
		];
	});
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

/* Returns every bucket from the first to the last, the empty ones too. */
function buckets(histogram) {
	const all = [];
	let index = -1;
	for (const word of histogram.split(" ")) {
		const numbers = word.split(":").map(Number);
		const last = numbers.length > 1 ? numbers[0] : index + 1;
		for (index = all.length ? index + 1 : last; index <= last; index++) {
			const width = index < 32 ? 1 : 2 ** (Math.floor(index / 32) - 1);
			const low = index < 32 ? index : (32 + (index % 32)) * width;
			all.push({
				low,
				high: low + width,
				count: index === last ? numbers.at(-1) : 0,
			});
		}
		index = last;
	}
	return all;
}

const BAR = 4; /* the least width of a bar */

/* A bar is made of whole buckets, so each call is in exactly one. */
function histogramBars(all, at) {
	const bars = [];
	for (const bucket of all) {
		const bar = bars.at(-1);
		if (!bar || at(bar.high) - at(bar.low) >= BAR) bars.push({ ...bucket });
		else Object.assign(bar, { high: bucket.high, count: bar.count + bucket.count });
	}
	return bars.filter((bar) => bar.count);
}

/* Heights are square roots, so that a rare tail shows. */
function histogramPlot(measure, event) {
	const all = buckets(measure.histogram);
	const [low, high] = [all[0].low, all.at(-1).high];
	const log = high > 128 && high > 4 * low;
	const least = log ? Math.max(low, 0.7) : low;
	const x = scale(least, high, 16, 224, log);
	const at = (value) => x(Math.max(value, least));
	const middle = (value) => (at(Number(value)) + at(Number(value) + (value < 64))) / 2;
	const bars = histogramBars(all, at);
	const most = largest(bars.map((bar) => bar.count));
	const crowded = middle(measure.p99) - middle(measure.p50) < 26;
	const format = (value) => amount(value, event);
	x.ticks = x.ticks.filter((tick) => Number.isInteger(tick) && tick < high);
	return plot(
		event.name,
		`p50 ${format(measure.p50)}, p99 ${format(measure.p99)}`,
		240,
		110,
		xAxis(Object.assign(middle, { ticks: x.ticks }), 16, 90, format),
		bars.map((bar) => {
			const height = Math.max(2, 72 * Math.sqrt(bar.count / most));
			return svg(
				"rect",
				{
					class: "mark",
					x: at(bar.low),
					y: 90 - height,
					width: Math.max(at(bar.high) - at(bar.low), BAR) - 0.5,
					height,
				},
				tip(
					`${[...new Set([bar.low, bar.high - 1].map(format))].join(" to ")}: ${plural(bar.count, "call")}`,
				),
			);
		}),
		["p50", "p99"].map((key) => [
			line(middle(measure[key]), 13, middle(measure[key]), 90, "rule"),
			!(crowded && key === "p99") &&
				label(middle(measure[key]), 10, key, "middle", "high"),
		]),
	);
}
