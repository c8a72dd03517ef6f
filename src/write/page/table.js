/* SPDX-License-Identifier: MIT */
/*
 * Tables. A column is { title, cell(item), key(item), isText }, and sorts if it has a key. An order
 * is a column's title after "-" for falling or "_" for rising.
 */

const ROW = 26; /* pixels, as in the style */
const WHOLE = 300; /* rows up to which all are drawn; of more, only those in view */

const cell = (...children) => el("td", {}, children);
const textCell = (text, kind = "") => el("td", { class: "text " + kind, title: text }, text);
/* A long text loses its start here, as the end of a path is what tells it from the others. */
const endCell = (title, content) =>
	el("td", { class: "text path", title }, el("bdi", { dir: "ltr" }, content));
const barCell = (percent) =>
	el("td", { class: "bar", style: `--share:${percent || 0}%` }, human(percent, "%"));

const textColumn = (title, key, kind) => ({
	title,
	key,
	isText: true,
	cell: (item) => textCell(key(item), kind),
});
const numberColumn = (title, key, format = grouped) => ({
	title,
	key,
	cell: (item) => cell(format(key(item))),
});
const shareColumn = (title, key) => ({ title, key, cell: (item) => barCell(key(item)) });
const unsorted = (column) => column && { ...column, key: undefined };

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

function metricCell(subject, metric) {
	const { value, status = "exact" } = subject.metrics?.[metric.name] ?? {};
	return figureCell(human(value, metric.unit), status);
}

const metricColumns = (subjectOf) =>
	metrics.map((metric) => ({
		title: metric.name,
		key: (item) => subjectOf(item).metrics?.[metric.name]?.value,
		cell: (item) => metricCell(subjectOf(item), metric),
	}));

const cleaned = (columns) => columns.flat(Infinity).filter(Boolean);
const columnOf = (columns, order) =>
	columns.find((column) => column.key && column.title === order?.slice(1));
const collator = new Intl.Collator("en", { numeric: true });

/* Items that have no value come last in either direction. */
function sorted(items, columns, order) {
	const column = columnOf(columns, order);
	if (!column || items.length < 2) return items;
	const sign = order.startsWith("-") ? -1 : 1;
	const keyed = items.map((item) => {
		const key = column.key(item);
		return { item, key: column.isText ? (key ?? "") : Number(key ?? NaN) };
	});
	keyed.sort(({ key: a }, { key: b }) =>
		column.isText
			? sign * collator.compare(a, b)
			: isNaN(a) - isNaN(b) || sign * (a - b),
	);
	return keyed.map(({ item }) => item);
}

function headCell(column, order, onsort) {
	const [down, up] = ["-" + column.title, "_" + column.title];
	const [first, second] = column.isText ? [up, down] : [down, up];
	const onclick = () => onsort(order === first ? second : first);
	return el(
		"th",
		{
			class: column.isText && "text",
			"aria-sort": order === down ? "descending" : order === up && "ascending",
		},
		column.key ? el("button", { onclick }, column.title) : column.title,
	);
}

/* Returns an element with the methods show(columns, items, order) and choose(item, reveal). */
function table({ label, onsort, onpick, onkey }) {
	const [head, body] = [el("tr"), el("tbody")];
	const grid = el("table", {}, el("thead", {}, head), body);
	const holder = el("div", { class: "scroll", onscroll: () => draw() }, grid);
	let [columns, items, chosen, first] = [[], [], null, -1];

	function mark() {
		for (const [i, row] of [...body.rows].entries()) {
			row.classList.toggle("chosen", items[first + i] === chosen);
			if (onpick) row.ariaSelected = items[first + i] === chosen;
		}
		if (onpick) grid.ariaActiveDescendantElement = body.querySelector(".chosen");
	}
	function draw(always) {
		const count =
			items.length > WHOLE
				? Math.ceil(Math.max(560, screen.height / 2) / ROW) + 30
				: WHOLE;
		const top = 10 * Math.floor(holder.scrollTop / ROW / 10) - 10;
		const start = Math.max(0, Math.min(top, items.length - count));
		if (start === first && !always) return;
		first = start;
		/* Columns never shrink while the reader scrolls, so that they stand still. */
		if (!always)
			[...head.cells]
				.map((th) => [th, th.offsetWidth])
				.forEach(([th, width]) => (th.style.minWidth = width + "px"));
		const part = items.slice(first, first + count);
		const rowOf = (item) =>
			el(
				"tr",
				{ onclick: onpick && (() => onpick(item)) },
				columns.map((column) => column.cell(item)),
			);
		refill(body, part.map(rowOf));
		grid.style.margin = `${first * ROW}px 0 ${(items.length - first - part.length) * ROW}px`;
		mark();
	}
	function reveal() {
		const index = items.indexOf(chosen);
		const [top, room] = [index * ROW, holder.clientHeight - head.offsetHeight - ROW];
		const off =
			top - Math.min(Math.max(top, holder.scrollTop), holder.scrollTop + room);
		if (index < 0 || !off) return;
		holder.scrollTop =
			Math.abs(off) > 2 * ROW ? top - room / 2 : holder.scrollTop + off;
		draw();
	}
	function onkeydown(press) {
		const page = Math.floor(holder.clientHeight / ROW) - 2;
		const step = {
			ArrowDown: 1,
			ArrowUp: -1,
			PageDown: page,
			PageUp: -page,
			End: 1e9,
			Home: -1e9,
		}[press.key];
		if (press.target !== grid || press.altKey || press.ctrlKey || press.metaKey) return;
		const index = Math.max(0, Math.min(items.indexOf(chosen) + step, items.length - 1));
		if (items[index]) onpick(items[index], "keys");
		else if (!chosen || !onkey?.(press.key, chosen)) return;
		press.preventDefault();
		body.querySelector(".chosen td")?.scrollIntoView({ block: "nearest" });
	}
	if (onpick) fill(grid, { role: "grid", "aria-label": label, tabindex: 0, onkeydown }, []);
	return Object.assign(holder, {
		show(newColumns, newItems, order) {
			const focused =
				head.contains(document.activeElement) &&
				document.activeElement.textContent;
			const scrolled = holder.scrollTop;
			[columns, items] = [newColumns, newItems];
			refill(
				head,
				columns.map((column) => headCell(column, order, onsort)),
			);
			draw(true);
			holder.scrollTop = scrolled;
			[...head.querySelectorAll("button")]
				.find((button) => button.textContent === focused)
				?.focus({ preventScroll: true });
		},
		choose(item, reveals = true) {
			chosen = item;
			if (reveals) reveal();
			mark();
		},
	});
}

/* A table whose items never change. With a sortKey, its order is a part of the view. */
function fixedTable(columns, items, { sortKey, chosen } = {}) {
	columns = cleaned(columns);
	const draw = (order) => view.show(columns, sorted(items, columns, order), order);
	const view = table({ onsort: sortKey ? (order) => go({ [sortKey]: order }) : draw });
	if (sortKey) watch([sortKey], () => draw(state.get(sortKey)));
	else draw();
	/* It can scroll only once the caller has put it in the page. */
	if (chosen) queueMicrotask(() => view.choose(chosen));
	return view;
}
