// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Layout and drawing. The canvas is only as large as the window, however deep the stacks are.

/** @typedef {{x: number, width: number}} Span */
/** @typedef {Span & {node: TreeNode, crowds?: Span[]}} Box */

/**
 * @typedef {object} View
 * @property {Root} root
 * @property {TreeNode} zoom
 * @property {TreeNode | null} selected
 * @property {number} side The profile that gives the widths.
 * @property {Box[][]} rows By depth, each from left to right.
 * @property {number} width
 * @property {number} height
 * @property {number} extent The height of the whole graph.
 * @property {number} largestChange
 */

const ROW = 18, NARROWEST = 0.5;
const HUES = {script: [160, 55], user: [32, 92], kernel: [207, 72], jit: [100, 48],
	      task: [215, 10], mark: [50, 22]};
/** @type {Partial<Record<Kind, string>>} */
const SUFFIXES = {kernel: ' [k]', jit: ' [j]'};
const MATCH = 'hsl(295 85% 72%)', VANISHED = 'hsl(255 70% 74%)', CROWD = 'hsl(215 10% 55% / 0.16)';

const canvas = /** @type {HTMLCanvasElement} */ (element('graph')), scroller = element('scroller');
/** @type {[upright: Root, inverted: Root | null]} */
const roots = [makeRoot(false), null];
/** @type {View} */
const view = {
	root: roots[0], zoom: roots[0], selected: null, side: profiles.length - 1,
	rows: [], width: 0, height: 0, extent: 0, largestChange: 0,
};

/**
 * @param {number} weight
 * @param {number} side
 */
const share = (weight, side) => weight / (roots[0].weight[side] || 1);
/** @param {TreeNode} node */
const change = node => share(node.weight[1], 1) - share(node.weight[0], 0);

/**
 * @param {Box} box
 * @param {number} scale
 * @param {Box[]} row
 */
function childBoxes(box, scale, row) {
	const children = childrenOf(box.node, view.root.inverted);
	/** @type {Span | null} */
	let crowd = null;
	let x = box.x;

	box.crowds = [];
	if (view.root.inverted)
		children.sort((a, b) => b.weight[view.side] - a.weight[view.side]);
	for (const node of children) {
		const width = node.weight[view.side] * scale;

		if (width >= NARROWEST) {
			row.push({node, x, width});
			crowd = null;
		} else if (crowd) {
			crowd.width += width;
		} else {
			box.crowds.push(crowd = {x, width});
		}
		x += width;
	}
}

function layOutRows() {
	const scale = view.width / (view.zoom.weight[view.side] || 1);

	view.rows = [];
	for (let node = /** @type {TreeNode | null} */ (view.zoom); node; node = node.parent)
		view.rows.push([{node, x: 0, width: view.width}]);
	view.rows.reverse();
	for (;;) {
		/** @type {Box[]} */
		const row = [];

		for (const box of view.rows[view.rows.length - 1])
			childBoxes(box, scale, row);
		if (!row.length)
			return;
		view.rows.push(row);
	}
}

function layOut() {
	view.width = scroller.clientWidth;
	view.height = scroller.clientHeight;
	layOutRows();
	if (isDiff && view.zoom === view.root)
		view.largestChange = view.rows.flat().reduce(
			(most, box) => Math.max(most, Math.abs(change(box.node))), 0.01);
	view.extent = Math.max((view.rows.length + 1) * ROW, view.height);
	element('extent').style.height = `${view.extent}px`;
	canvas.style.width = `${view.width}px`;
	canvas.style.height = `${view.height}px`;
	canvas.width = view.width * devicePixelRatio;
	canvas.height = view.height * devicePixelRatio;
}

/**
 * Flames rise from the bottom; the inverted view hangs from the top.
 * @param {number} depth
 */
function rowTop(depth) {
	return (view.root.inverted ? depth * ROW : view.extent - (depth + 1) * ROW) - scroller.scrollTop;
}

/**
 * @param {number} x
 * @param {number} y
 */
function boxAt(x, y) {
	const offset = y + scroller.scrollTop;
	const depth = Math.floor((view.root.inverted ? offset : view.extent - 1 - offset) / ROW);

	return view.rows[depth]?.find(box => x >= box.x && x < box.x + box.width);
}

/**
 * @param {Kind} kind
 * @param {number} shade
 */
function kindColour(kind, shade) {
	const [hue, saturation] = HUES[kind];

	return `hsl(${hue + shade * 10} ${saturation}% ${(kind === 'task' ? 82 : 70) + shade * 5}%)`;
}

/** @param {number} growth */
function changeColour(growth) {
	return `hsl(${growth > 0 ? 5 : 212} ${Math.min(Math.abs(growth) * 900, 85)}% ` +
		`${82 - 16 * Math.min(Math.abs(growth), 1)}%)`;
}

/**
 * From -1 to 1, and the same wherever the name appears.
 * @param {string} name
 */
function shadeOf(name) {
	let hash = 0;

	for (let i = 0; i < name.length; i++)
		hash = (hash * 31 + name.charCodeAt(i)) % 1009;
	return hash * 37 % 101 / 50 - 1;
}

/** @param {TreeNode} node */
function colourOf(node) {
	if (node.label.matches)
		return MATCH;
	if (isDiff)
		return node.samples[1] ? changeColour(change(node) / view.largestChange) : VANISHED;
	return node.label.colour ??= kindColour(node.label.kind, shadeOf(node.label.name));
}

/**
 * A diff's colours are taken, so there the text tells the kinds apart.
 * @param {Label} label
 */
function caption({name, kind}) {
	return isDiff ? name + (SUFFIXES[kind] ?? '') : name;
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Box} box
 * @param {number} top
 * @param {number} letter
 */
function drawBox(pen, {node, x, width}, top, letter) {
	const room = Math.floor((width - 7) / letter), text = caption(node.label);

	pen.globalAlpha = node.depth < view.zoom.depth ? 0.55 : 1;
	pen.fillStyle = colourOf(node);
	pen.fillRect(x, top, width > 3 ? width - 1 : width, ROW - 1);
	pen.fillStyle = '#15181c';
	if (room >= 3)
		pen.fillText(text.length > room ? `${text.slice(0, room - 1)}…` : text, x + 3,
			     top + 13, width - 6);
	if (node === view.selected)
		pen.strokeRect(x + 1, top + 1, Math.max(width - 3, 1), ROW - 3);
}

/**
 * Runs of frames that are too narrow to draw. Left blank, they would pass for their parent's own time.
 * @param {CanvasRenderingContext2D} pen
 * @param {Box} box
 * @param {number} top
 */
function drawCrowds(pen, box, top) {
	pen.globalAlpha = 1;
	pen.fillStyle = CROWD;
	for (const {x, width} of box.crowds ?? [])
		pen.fillRect(x, top, width, ROW - 1);
}

function draw() {
	const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));

	pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
	pen.clearRect(0, 0, view.width, view.height);
	pen.font = '12px ui-monospace, monospace';
	pen.lineWidth = 2;
	const letter = pen.measureText('m').width;

	view.rows.forEach((row, depth) => {
		const top = rowTop(depth);

		if (top < -2 * ROW || top > view.height + ROW)
			return;
		for (const box of row) {
			drawBox(pen, box, top, letter);
			drawCrowds(pen, box, top + (view.root.inverted ? ROW : -ROW));
		}
	});
}
