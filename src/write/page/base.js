/* SPDX-License-Identifier: MIT */
/* Elements, numbers and tables. Text from the result is only ever put in text nodes. */
"use strict";

const result = JSON.parse(document.getElementById("result").textContent);
const events = result.events;
const metrics = result.metrics ?? [];
const processes = result.processes;
const wall = events.find((event) => event.name === "wall-time") ?? events[0];

/* Control and direction characters are shown, not obeyed. */
function visible(text) {
	return String(text).replace(/[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g, (c) =>
		[...new TextEncoder().encode(c)]
			.map((b) => "\\x" + b.toString(16).padStart(2, "0"))
			.join(""),
	);
}

function fill(node, attributes, children) {
	for (const [key, value] of Object.entries(attributes)) {
		if (key.startsWith("on")) node[key] = value;
		else if (value !== undefined && value !== false)
			node.setAttribute(key, visible(value));
	}
	for (const child of children.flat(Infinity))
		if (child || child === 0)
			node.append(child instanceof Node ? child : visible(child));
	return node;
}

const el = (tag, attributes = {}, ...children) =>
	fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
	fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const hint = (...children) => el("p", { class: "dim" }, children);

function refill(node, ...children) {
	node.replaceChildren();
	fill(node, {}, children);
}

function human(value, unit = "") {
	if (value === null || !Number.isFinite((value = Number(value)))) return "\u2013";
	if (unit === "%") return value.toFixed(value && Math.abs(value) < 0.995 ? 2 : 1) + "%";
	const time = unit === "ns";
	const steps = time ? ["ns", "\u00b5s", "ms", "s"] : ["", "k", "M", "G", "T", "P", "E"];
	let step = 0;
	if (time || Math.abs(value) >= 99999.5)
		for (; step + 1 < steps.length && Math.abs(value) >= 999.5; step++) value /= 1000;
	const size = Math.abs(value);
	let digits = size >= 99.95 ? value.toFixed(0) : value.toPrecision(size < 0.995 ? 2 : 3);
	if (!step && Number.isInteger(value)) digits = grouped(value);
	else if (!step && !time && size >= 99.95)
		digits = grouped(value.toFixed(size < 9999.95 ? 1 : 0));
	return (digits + " " + steps[step] + (time ? "" : unit)).trim();
}

const grouped = (count) => String(count).replace(/\B(?=(\d{3})+(?!\d))/g, ",");
const amount = (value, event) =>
	human(value === null ? NaN : value * (event.scale || 1), event.unit);
const statusSigns = { exact: "", sampled: "^", simulated: "#", shared: "&", multiplexed: "~" };
const hasValue = (status) => Object.hasOwn(statusSigns, status);
const baseName = (path) => (path ?? "").replace(/^.*\/(?=.)/, "");
const total = (values) => values.reduce((sum, value) => sum + Number(value ?? 0), 0);
const largest = (values) => values.reduce((a, b) => Math.max(a, b), -Infinity);
const smallest = (values) => values.reduce((a, b) => Math.min(a, b), Infinity);
const plural = (count, one, many = one + "s") => `${grouped(count)} ${count === 1 ? one : many}`;

function groupBy(items, keyOf) {
	const groups = new Map();
	for (const item of items) {
		const key = keyOf(item);
		if (!groups.has(key)) groups.set(key, []);
		groups.get(key).push(item);
	}
	return groups;
}

function processName(index) {
	const { rank, pid, host, command } = processes[index] ?? {};
	if (!pid && !(rank >= 0)) return command ?? "";
	return (rank >= 0 ? `rank ${rank}` : `pid ${pid}`) + (host ? ` on ${host}` : "");
}

const threadName = ({ tid, name, earlier_threads: earlier }) =>
	`Thread ${tid} ${name ?? ""}`.trim() + (earlier ? ` and ${grouped(earlier)} earlier` : "");

const cell = (...children) => el("td", {}, children);
const textCell = (text, kind = "") => el("td", { class: "text " + kind, title: text }, text);
const barCell = (percent) =>
	el("td", { class: "bar", style: `--share:${percent || 0}%` }, human(percent, "%"));

/* A figure with its marks, or the status in its place. */
function figureCell(text, status, inNoise = false) {
	if (!hasValue(status)) return el("td", { class: "warn" }, status);
	const title = [status !== "exact" && status, inNoise && "within the noise"];
	return el(
		"td",
		{ class: inNoise && "dim", title: title.filter(Boolean).join(", ") || status },
		inNoise && "*",
		statusSigns[status],
		text,
	);
}

const metricCells = (subject) =>
	metrics.map((metric) => {
		const { value, status } = subject.metrics?.[metric.name] ?? {
			value: null,
			status: "exact",
		};
		return figureCell(human(value, metric.unit), status);
	});

/* A title that starts with "<" heads text. Long tables are drawn a part at a time. */
function table(titles, items, rowOf, part = 500) {
	const body = el("tbody");
	const more = el("button", { class: "more", onclick: extend });
	function extend() {
		fill(
			body,
			{},
			items.slice(body.rows.length, body.rows.length + part).map((item) => {
				const row = rowOf(item);
				return row instanceof Node ? row : el("tr", {}, row);
			}),
		);
		more.hidden = body.rows.length >= items.length;
		more.textContent = more.hidden
			? ""
			: `Show more (${grouped(items.length - body.rows.length)} left)`;
	}
	extend();
	const head = titles
		.flat()
		.filter((title) => typeof title === "string")
		.map((title) =>
			el(
				"th",
				{ class: title.startsWith("<") && "text" },
				title.replace(/^[< ]/, ""),
			),
		);
	return el(
		"div",
		{ class: "scroll" },
		el("table", {}, el("thead", {}, el("tr", {}, head)), body),
		more,
	);
}

/* The space keeps a name from being taken for a text column. */
const titlesOf = (named) => named.map((item) => " " + item.name);

function chooser(label, names, chosen, onchange) {
	const select = el(
		"select",
		{ "aria-label": label, onchange: () => onchange(select.selectedIndex) },
		names.map((name) => el("option", {}, name)),
	);
	select.selectedIndex = chosen;
	return select;
}

function searchBox(label, onchange) {
	const input = el("input", {
		type: "search",
		placeholder: label,
		"aria-label": label,
		oninput: () => onchange(input.value.toLowerCase()),
	});
	return input;
}

const noteList = (notes) =>
	notes.some(Boolean) &&
	el(
		"ul",
		{ class: "notes" },
		notes.filter(Boolean).map((note) => el("li", {}, note)),
	);

/* What a command or a profile took, and what it could not see. */
const timesOf = (run) =>
	run.elapsed_ns > 0 &&
	`${human(run.elapsed_ns, "ns")} elapsed, ${human(run.user_ns ?? 0, "ns")} user, ` +
		`${human(run.system_ns ?? 0, "ns")} system.`;
const missedOf = (run) =>
	run.missed_system_ns > 0 &&
	`Counting in user mode only missed ${human(run.missed_system_ns, "ns")} of system time.`;
