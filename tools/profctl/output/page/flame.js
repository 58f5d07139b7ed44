// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Draws the flame graph, and moves about in it. The canvas is only as large as the window, however
// deep the stacks are.

const ROW = 18;
/** @type {Partial<Record<Kind, string>>} */
const SUFFIXES = {kernel: ' [k]', jit: ' [j]'};

const canvas = /** @type {HTMLCanvasElement} */ (element('graph')), scroller = element('scroller');
const view = {
	/** @type {Box[][]} */
	rows: [],
	zoom: makeBox(0, null),
	/** @type {Box | null} Where the keyboard is. */
	selected: null,
	width: 0, height: 0, extent: 0, largestChange: 0,
	made: '', // what the rows were made for
};

/**
 * Flames rise from the bottom; the inverted view hangs from the top.
 * @param {number} depth
 */
function rowTop(depth) {
	return (state.inverted ? depth * ROW : view.extent - (depth + 1) * ROW) - scroller.scrollTop;
}

/** @param {MouseEvent} event */
function boxAt({offsetX, offsetY}) {
	const offset = offsetY + scroller.scrollTop;
	const depth = Math.floor((state.inverted ? offset : view.extent - 1 - offset) / ROW);

	return view.rows[depth]?.find(box => offsetX >= box.x && offsetX < box.x + box.width);
}

/**
 * Sizes the canvas for the screen's pixels, which clears it.
 * @param {HTMLCanvasElement} target
 * @param {number} width
 * @param {number} height
 */
function freshPen(target, width, height) {
	const pen = /** @type {CanvasRenderingContext2D} */ (target.getContext('2d'));

	target.width = width * devicePixelRatio;
	target.height = height * devicePixelRatio;
	pen.scale(devicePixelRatio, devicePixelRatio);
	return pen;
}

/** @returns {(box: Box) => string} */
function painter() {
	const found = matches(), scale = isComparing() && scales();

	return box => {
		if (found?.[box.label])
			return MATCH;
		if (!scale)
			return kindColour(isInlined(box) ? 'inlined' : labels[box.label].kind, labels[box.label].name);
		const {amount, isNoise} = changeOf(box.tally, scale);

		return box.tally[2] ? changeColour(isNoise ? 0 : amount / (view.largestChange || 1)) : VANISHED;
	};
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Box} box
 * @param {number} top
 * @param {number} letter
 */
function drawCaption(pen, box, top, letter) {
	const room = Math.floor((box.width - 7) / letter), {name, kind} = labels[box.label];

	if (room < 3)
		return;
	// A comparison's colours are taken, so there the text tells the kinds apart.
	const text = isComparing() ? name + (SUFFIXES[kind] ?? '') : name;

	pen.fillStyle = '#15181c';
	pen.fillText(text.length > room ? `${text.slice(0, room - 1)}…` : text, box.x + 3, top + 13, box.width - 6);
}

function drawFlames() {
	const pen = freshPen(canvas, view.width, view.height), colourOf = painter();

	pen.font = '12px ui-monospace, monospace';
	pen.lineWidth = 2;
	const letter = pen.measureText('m').width, bottom = rowTop(0), rise = state.inverted ? ROW : -ROW;

	view.rows.forEach((row, depth) => {
		const top = bottom + depth * rise;

		if (top < -2 * ROW || top > view.height + ROW)
			return;
		pen.globalAlpha = depth < view.zoom.depth ? 0.6 : 1;
		for (const box of row) {
			pen.fillStyle = colourOf(box);
			pen.fillRect(box.x, top, box.width > 3 ? box.width - 1 : box.width, ROW - 1);
			drawCaption(pen, box, top, letter);
			if (box === view.selected)
				pen.strokeRect(box.x + 1, top + 1, Math.max(box.width - 3, 1), ROW - 3);
		}
		// Left blank, frames that are too narrow would pass for their parent's own time.
		pen.fillStyle = CROWD;
		for (const box of row)
			if (box.crowd)
				pen.fillRect(box.crowdX, top + rise, box.crowd, ROW - 1);
	});
}

/** @param {Tally} tally */
function totalLines(tally) {
	if (!isComparing())
		return [`Total: ${amountText(tally, 0)}`];
	const {amount, isNoise} = changeOf(tally);

	return [`Before: ${amountText(tally, 0)}`, `After: ${amountText(tally, 1)}`,
		`Change: ${changeText(amount)}${isNoise ? ', within noise' : ''}`];
}

/** @param {Box} box */
function detailsOf(box) {
	const {kind, module} = labels[box.label], self = selfOf(box), lines = totalLines(box.tally);

	if (module)
		lines.unshift(`${module} (${KINDS[kind][0]}${isInlined(box) ? ', inlined' : ''})`);
	if (isComparing())
		return lines;
	if (self[0])
		lines.push(`Self: ${amountText(self, 0)}`);
	if (view.zoom.parent && box.depth > view.zoom.depth)
		lines.push(`${percent(box.tally[1] / view.zoom.tally[1])} of the zoomed frame`);
	return lines;
}

/** @param {number} depth */
function scrollToRow(depth) {
	const top = rowTop(depth);

	scroller.scrollTop += Math.min(top, 0) + Math.max(top + ROW - view.height, 0);
}

function layOut() {
	const {rows, zoom} = new Layout(view.width), scale = scales();

	Object.assign(view, {rows, zoom, selected: view.selected && zoom});
	if (isComparing())
		view.largestChange = rows.slice(zoom.depth).flat().reduce(
			(most, box) => Math.max(most, Math.abs(changeOf(box.tally, scale).amount)), 0);
	view.extent = Math.max((rows.length + 1) * ROW, view.height);
	element('extent').style.height = `${view.extent}px`;
	canvas.style.width = `${view.width}px`;
	canvas.style.height = `${view.height}px`;
	// A few of its callers stay in sight, to zoom out by.
	scroller.scrollTop = state.inverted ? view.extent : 0;
	scrollToRow(Math.max(zoom.depth - 8, 0));
}

function showFlames() {
	view.width = scroller.clientWidth;
	view.height = scroller.clientHeight;
	const wanted = JSON.stringify([{...state, search: '', theme: ''}, view.width, view.height]);

	if (wanted !== view.made)
		layOut();
	view.made = wanted;
	const box = view.selected ?? view.zoom;

	element('status').textContent = [labels[box.label].name, ...detailsOf(box)].join(' · ');
	drawFlames();
}

/**
 * @param {Box} box
 * @param {string} key
 */
function neighbour(box, key) {
	const row = view.rows[box.depth];

	if (key === 'ArrowLeft' || key === 'ArrowRight')
		return row[row.indexOf(box) + (key === 'ArrowLeft' ? -1 : 1)];
	if ((key === 'ArrowUp') === Boolean(state.inverted))
		return box.parent;
	return view.rows[box.depth + 1]?.filter(child => child.parent === box).sort((a, b) => b.width - a.width)[0];
}

/** @param {string} key */
function moveInFlames(key) {
	const from = view.selected ?? view.zoom;

	view.selected = neighbour(from, key) ?? from;
	canvas.focus({preventScroll: true});
	scrollToRow(view.selected.depth);
	showFlames();
}

/** @param {Box | null | undefined} box */
function zoomTo(box) {
	if (box)
		update({zoom: pathTo(box)});
}

canvas.addEventListener('click', event => zoomTo(boxAt(event)));
canvas.addEventListener('mousemove', event => {
	const box = boxAt(event);

	canvas.style.cursor = box ? 'pointer' : '';
	showTooltip(event, box ? labels[box.label].wholeName : '', box ? detailsOf(box) : []);
});
canvas.addEventListener('mouseleave', hideTooltip);
scroller.addEventListener('scroll', drawFlames);
