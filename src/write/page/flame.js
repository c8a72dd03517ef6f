/* SPDX-License-Identifier: MIT */
/* The flame graph of a weighed tree. Callers are on top. */

const BOX = 20; /* pixels, as in the style */
const ALL_BOXES = 500; /* up to which all are drawn; of more, only the levels near the view */

function hueOf({ group }) {
	const isUsers = !group?.mode || group.mode === "user";
	return (isUsers ? 12 : 185) + (parseInt(group?.id ?? "0", 36) % 38);
}

/* The boxes of a node, of its callers, and of those below it that are wide enough to see. */
function layOut(zoomed) {
	const boxes = [];
	for (let node = zoomed.parent; node; node = node.parent)
		boxes.push({ node, left: 0, width: 100, above: true });
	for (const queue = [{ node: zoomed, left: 0, width: 100 }]; queue.length;) {
		const box = queue.pop();
		let left = box.left;
		boxes.push(box);
		for (const node of [...box.node.children.values()].sort(
			(a, b) => b.weight - a.weight,
		)) {
			const width = (100 * node.weight) / zoomed.weight;
			if (width >= 0.1) queue.push({ node, left, width });
			left += width;
		}
	}
	return boxes;
}

/*
 * Returns an element with the methods show(root, zoomed) and choose(item, place, matches), which
 * must follow it. The table has the same nodes and works from the keyboard, so the boxes are no tab
 * stops.
 */
function flameGraph(format, onpick) {
	const graph = el("div", { class: "flame" });
	const frame = el("div", { class: "scroll flames", onscroll: () => draw() }, graph);
	const readout = el("div", { class: "readout dim" });
	let [boxes, root, matches, chosen] = [[]];

	function button({ node, left, width, above }) {
		const text =
			`${human((100 * node.weight) / root.weight, "%")}, ${format(node.weight)}: ${fullNameOf(node)}` +
			(node.group?.module ? ` in ${baseName(node.group.module)}` : "");
		return el(
			"button",
			{
				class: (above || node === root) && "above",
				style: `left:${left}%;width:${width}%;top:${BOX * (node.depth + 1)}px;--hue:${hueOf(node)}`,
				tabindex: -1,
				title: text,
				onmouseenter: () => refill(readout, text),
				onclick: () => onpick(node),
			},
			width > 1.5 && node.name,
		);
	}
	function mark({ node, button }) {
		button?.classList.toggle(
			"chosen",
			!!chosen && (node === chosen || node.group === chosen),
		);
		button?.classList.toggle("found", matches(node));
	}
	function draw() {
		const reach = boxes.length > ALL_BOXES ? 4 * BOX : Infinity;
		const [top, bottom] = [
			frame.scrollTop - reach,
			frame.scrollTop + frame.clientHeight + reach,
		];
		for (const box of boxes) {
			const y = BOX * (box.node.depth + 1);
			if (box.button || y < top || y > bottom) continue;
			graph.append((box.button = button(box)));
			mark(box);
		}
	}
	new ResizeObserver(draw).observe(frame);
	return Object.assign(el("div", {}, frame, readout), {
		show(newRoot, zoomed) {
			root = newRoot;
			boxes = root.weight > 0 ? layOut(zoomed?.weight > 0 ? zoomed : root) : [];
			graph.style.height =
				BOX * (2 + largest([-2, ...boxes.map((box) => box.node.depth)])) +
				"px";
			refill(graph);
			refill(
				readout,
				boxes.length
					? "Click a box to zoom in, and a grey one to zoom out."
					: "There is no graph, as nothing was counted.",
			);
		},
		choose(item, place, newMatches) {
			[chosen, matches] = [item, newMatches];
			if (boxes.some(({ node }) => node === place)) {
				const [top, room] = [
					BOX * (place.depth + 1),
					frame.clientHeight - BOX,
				];
				if (top < frame.scrollTop || top > frame.scrollTop + room)
					frame.scrollTop = top - room / 2;
			}
			boxes.forEach(mark);
			draw();
		},
	});
}
