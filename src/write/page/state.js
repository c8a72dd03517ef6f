/* SPDX-License-Identifier: MIT */
/* The view lives in the URL's fragment, so that Back, a reload and a link all restore it. */

let state = new URLSearchParams(location.hash.slice(1));
const watchers = [];

/* Calls draw once the page is built, and again whenever one of these keys has changed. */
const watch = (keys, draw) => watchers.push({ keys, draw });

function refresh() {
	for (const watcher of watchers) {
		const values = JSON.stringify(watcher.keys.map((key) => state.get(key)));
		if (values === watcher.values) continue;
		watcher.values = values;
		watcher.draw();
	}
}

function record(method) {
	try {
		history[method](null, "", "#" + state);
	} catch {
		/* A sandboxed frame may have no history. The page works without it. */
	}
}

let [lastRun, lateRecord] = [null, 0];

/*
 * Changes the view; an empty value removes its key. Changes of the same run, such as the letters
 * of a search, are one step in the history. Browsers limit how often that may be rewritten.
 */
function go(changes, run) {
	const continues = run && run === lastRun;
	const before = String(state);
	clearTimeout(lateRecord);
	if (lastRun && !continues) record("replaceState");
	for (const [key, value] of Object.entries(changes))
		if (value) state.set(key, value);
		else state.delete(key);
	if (continues) lateRecord = setTimeout(record, 200, "replaceState");
	else if (String(state) !== before) record("pushState");
	lastRun = continues || String(state) !== before ? run : null;
	refresh();
}

addEventListener("popstate", () => {
	clearTimeout(lateRecord);
	lastRun = null;
	state = new URLSearchParams(location.hash.slice(1));
	refresh();
});

/* options are pairs of a value and its text; the first is the default. */
function chooser(label, key, options, alongside = () => ({})) {
	const onchange = () =>
		go({
			...alongside(),
			[key]: select.selectedIndex > 0 && options[select.selectedIndex][0],
		});
	const select = el(
		"select",
		{ "aria-label": label, onchange },
		options.map(([, text]) => el("option", {}, text)),
	);
	watch([key], () => {
		const index = options.findIndex(([value]) => value === state.get(key));
		select.selectedIndex = Math.max(index, 0);
	});
	return el("label", {}, el("span", { class: "dim" }, label), " ", select);
}

const chosenEvent = () => events.find((event) => event.name === state.get("event")) ?? wall;

/* An order by one event's column would hide the event that was just chosen. */
const eventChooser = (sortKey) =>
	chooser(
		"Event",
		"event",
		[wall, ...events.filter((event) => event !== wall)].map(({ name }) => [name, name]),
		() =>
			events.some(({ name }) => state.get(sortKey)?.slice(1) === name)
				? { [sortKey]: "" }
				: {},
	);

/* Enter and the down arrow leave the box for its results. */
function searchBox(label, key, onleave) {
	const input = el("input", {
		type: "search",
		placeholder: label,
		"aria-label": label,
		oninput: () => go({ [key]: input.value }, key),
		onkeydown: (press) => {
			if (press.key !== "Enter" && press.key !== "ArrowDown") return;
			press.preventDefault();
			onleave();
		},
	});
	watch([key], () => {
		if (input.value !== (state.get(key) ?? "")) input.value = state.get(key) ?? "";
	});
	return input;
}

/* "/" goes to the search box of the first section that has not scrolled away. */
addEventListener("keydown", (press) => {
	if (press.key !== "/" || press.ctrlKey || press.metaKey || press.target.tagName === "INPUT")
		return;
	const boxes = [...document.querySelectorAll("input")];
	const box = boxes.find(
		(input) => input.closest("section").getBoundingClientRect().bottom > 100,
	);
	(box ?? boxes.at(-1))?.select();
	(box ?? boxes.at(-1))?.focus();
	if (boxes.length) press.preventDefault();
});
