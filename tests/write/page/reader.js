/* SPDX-License-Identifier: MIT */
/* What a reader does and sees. These files run inside the page, after its own script. */

const cases = {};
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const text = (selector) => document.querySelector(selector).innerText;
const withText = (selector, part) => all(selector).find((node) => node.textContent.includes(part));
const cellsOf = (row) =>
	[...row.cells].map((cell) => cell.innerText.replace(/^[\u25b8\u25be]/, ""));
const lines = (selector) => all(selector + " tbody tr").map((row) => cellsOf(row).join("|"));
const rows = (section = "#regions") => all(section + " .rows tbody tr");
const names = (section) =>
	rows(section)
		.map((row) => cellsOf(row)[0])
		.join();
const row = (name, section) => rows(section).find((own) => cellsOf(own)[0].endsWith(name));
const figures = (name, section) => cellsOf(row(name, section)).slice(1).join("|");
const chosenName = (section = "#regions") => cellsOf(all(section + " .rows .chosen")[0])[0];
const box = (name, section = "#regions") => withText(section + " .flame button", name);
const width = (name, section) => Math.round(parseFloat(box(name, section).style.width));
const sortBy = (title, section = "#regions .rows") =>
	all(section + " th button")
		.find((button) => button.textContent === title)
		.click();
const press = (key) =>
	document.activeElement.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));

function expect(condition, what) {
	if (!condition) throw new Error("expected " + what);
}

const same = (seen, wanted) =>
	expect(String(seen) === String(wanted), `${wanted}, and not ${seen}`);
const has = (seen, part) => expect(seen.includes(part), `${part} in ${seen}`);

function choose(label, option, section = "#regions") {
	const [select] = all(`${section} [aria-label="${label}"]`);
	select.selectedIndex = [...select.options].findIndex((own) => own.text.includes(option));
	expect(select.selectedIndex >= 0, "an option " + option);
	select.dispatchEvent(new Event("change"));
}

function type(value, section = "#regions") {
	const [input] = all(section + " input");
	input.value = value;
	input.dispatchEvent(new Event("input"));
}

const back = () =>
	new Promise((done) => {
		addEventListener("popstate", done, { once: true });
		history.back();
	});

/* Nothing covers the node, and it is neither outside the window nor scrolled away. */
function expectInView(node) {
	const { left, top, height } = node.getBoundingClientRect();
	expect(
		node.contains(document.elementFromPoint(left + 5, top + height / 2)),
		`${node.innerText} in view`,
	);
}

function expectSane() {
	const broken = all("main")[0].innerHTML.match(/.{0,80}(NaN|undefined|Infinity|\[object)/);
	expect(!broken, "no broken value: " + broken?.[0]);
	expect(document.documentElement.scrollWidth <= innerWidth, "no sideways scrolling");
}

/* Visits the first rows in every combination of the choosers. */
function wander(section, selects = all("select", section)) {
	for (let index = selects[0]?.length ?? 0; index--; wander(section, selects.slice(1))) {
		selects[0].selectedIndex = index;
		selects[0].dispatchEvent(new Event("change"));
	}
	for (let i = 0; !selects.length && i < 4; i++, expectSane())
		all(".rows tbody tr", section)[i]?.click();
}

/* A failure shows in the browser's log. */
async function run(list) {
	for (const name of list.split("+")) await cases[name]();
	document.body.dataset.link = location.hash.slice(1);
	if (result.regions.length < 100) all("section").forEach((section) => wander(section));
	expectSane();
	document.body.dataset.passed = "yes";
}
