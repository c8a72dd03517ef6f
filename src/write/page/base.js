/* SPDX-License-Identifier: MIT */
/* Elements, numbers and names. Text from the result is only ever put in text nodes. */
"use strict";

const result = JSON.parse(document.getElementById("result").textContent);
const events = result.events;
const metrics = result.metrics ?? [];
const processes = result.processes;
/* Simulated benchmarks have no wall time, and their first event takes its place. */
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

/* Numbers are written as human.c writes them, step by step. */
const fixed = (value, digits) =>
	((Math.sign(value) * Math.round(Math.abs(value) * 10 ** digits)) / 10 ** digits).toFixed(
		digits,
	);

function digitsOf(value, isCount) {
	const size = Math.abs(value);
	let digits = size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2;
	for (let least = 0.0995; size < least && digits < 12; digits++) least /= 10;
	const shown = Number(fixed(size, digits));
	return !shown || (isCount && Number.isInteger(shown)) ? 0 : digits;
}

function human(value, unit = "") {
	if (value === null || !Number.isFinite((value = Number(value)))) return "\u2013";
	if (unit === "%") return fixed(value, Math.abs(value) < 0.995 ? 2 : 1) + "%";
	const time = unit === "ns";
	const steps = time ? ["ns", "us", "ms", "s"] : ["", "k", "M", "G", "T", "P", "E"];
	let step = 0;
	for (; step + 1 < steps.length && Math.abs(value) >= 999.5; step++) value /= 1000;
	return `${fixed(value, digitsOf(value, !steps[step]))} ${steps[step]}${time ? "" : unit}`.trim();
}

function humanChange(change) {
	if (change === null) return "";
	const text = !Number.isFinite(change)
		? String(change).replace("Infinity", "inf")
		: Math.abs(change) >= 1e4
			? (100 * change).toExponential(1).replace(/\+(?=\d$)/, "+0") + "%"
			: fixed(100 * change, Math.abs(100 * change) < 9.995 ? 2 : 1) + "%";
	return text.startsWith("-") ? text : "+" + text;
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
	const { rank, pid, host, command, file } = processes[index] ?? {};
	const origin = file ?? (pid > 0 && !(rank >= 0) && command);
	const from = origin && processes.length > 1 ? ` (${origin})` : "";
	if (!pid && !(rank >= 0)) return (command ?? "") + from;
	return (rank >= 0 ? `rank ${rank}` : `pid ${pid}`) + (host ? ` on ${host}` : "") + from;
}

const threadName = ({ tid, name, earlier_threads: earlier }) =>
	`${tid} ${name ?? ""}`.trim() + (earlier ? ` and ${grouped(earlier)} earlier` : "");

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
