// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The words on the page, and the mouse and keys. Names only ever go into it as text.

const LOSSES = /** @type {const} */ (['dropped', 'missed', 'throttled', 'damaged']);
const searchBox = /** @type {HTMLInputElement} */ (element('search'));
const resetButton = /** @type {HTMLButtonElement} */ (element('reset'));

/** @param {number} value */
const number = value => value.toLocaleString('en-US', {maximumFractionDigits: 2});
/** @param {number} fraction */
const percent = fraction => `${(100 * fraction).toFixed(2)}%`;
/**
 * @param {number} samples
 * @param {number} weight
 * @param {number} side
 */
const amount = (samples, weight, side) =>
	`${number(samples)} sample${samples === 1 ? '' : 's'}, ${percent(share(weight, side))}`;

/**
 * @param {Profile} profile
 * @param {number} side
 */
function factsOf(profile, side) {
	const losses = LOSSES.filter(kind => profile[kind]).map(kind => `${number(profile[kind])} ${kind}`);

	return [
		isDiff && `${side ? 'After' : 'Before'}: ${profile.target}`,
		`${number(roots[0].samples[side])} samples` +
			(profile.interval ? ` at ${number(1e9 / profile.interval)} Hz` : ''),
		`${number(profile.duration / 1e9)} s`,
		profile.host,
		losses.join(', ') || 'none lost',
	].filter(Boolean).join(' · ');
}

function showLegend() {
	/** @type {[string, Kind][]} */
	const kinds = [['script', 'script'], ['user', 'user'], ['kernel', 'kernel'], ['JIT', 'jit'],
		       ['task', 'task'], ['stack not whole', 'mark']];
	const entries = isDiff ?
		[['grew', changeColour(1)], ['same share', changeColour(0)],
		 ['shrank', changeColour(-1)], ['vanished', VANISHED]] :
		kinds.map(([text, kind]) => [text, kindColour(kind, 0)]);

	for (const [text, colour] of [...entries, ['too narrow', CROWD]]) {
		const swatch = document.createElement('i');

		swatch.style.background = colour;
		element('legend').append(swatch, text);
	}
}

function showHeader() {
	const target = profiles[profiles.length - 1].target;

	document.title = element('title').textContent =
		(isDiff ? 'Flame graph of changes' : 'Flame graph') + (target && `: ${target}`);
	element('facts').textContent = profiles.map(factsOf).join('\n');
	element('before').hidden = !isDiff;
	if (isDiff)
		element('before').textContent =
			`Widths from before (${percent(share(vanishedWeight(), 0))} vanished)`;
	showLegend();
}

/** @param {TreeNode} node */
function detailsOf(node) {
	/** @param {number} side */
	const total = side => amount(node.samples[side], node.weight[side], side);
	const {kind, module} = node.label;
	const place = module ? [`${module} (${kind === 'jit' ? 'JIT' : kind})`] : [];

	if (isDiff)
		return [...place, `Before: ${total(0)}`, `After: ${total(1)}`,
			`Change: ${change(node) > 0 ? '+' : ''}${(100 * change(node)).toFixed(2)} points`];
	const lines = [...place, `Total: ${total(0)}`];

	if (node.selfSamples[0])
		lines.push(`Self: ${amount(node.selfSamples[0], node.selfWeight[0], 0)}`);
	if (view.zoom.parent && node.depth > view.zoom.depth)
		lines.push(`${percent(node.weight[0] / view.zoom.weight[0])} of the zoomed frame`);
	return lines;
}

/** @param {TreeNode} node */
function showStatus(node) {
	element('status').textContent = [node.label.name, ...detailsOf(node)].join(' · ');
}

/** @param {MouseEvent} event */
function showTooltip(event) {
	const box = boxAt(event.offsetX, event.offsetY), tip = element('tooltip');
	const name = document.createElement('b');

	tip.hidden = !box;
	canvas.style.cursor = box ? 'pointer' : '';
	if (!box)
		return;
	name.textContent = box.node.label.name;
	tip.replaceChildren(name, detailsOf(box.node).join('\n'));
	const below = event.clientY + 16, fits = below + tip.offsetHeight < innerHeight;

	tip.style.left = `${Math.max(0, Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 4))}px`;
	tip.style.top = `${fits ? below : Math.max(0, event.clientY - tip.offsetHeight - 8)}px`;
}

/** @param {number} depth */
function scrollToRow(depth) {
	const top = rowTop(depth);

	scroller.scrollTop += Math.min(top, 0) + Math.max(top + ROW - view.height, 0);
}

/** @param {TreeNode} node */
function zoomTo(node) {
	view.zoom = node;
	view.selected &&= node;
	resetButton.disabled = node === view.root;
	element('invert').setAttribute('aria-pressed', String(view.root.inverted));
	element('before').setAttribute('aria-pressed', String(!view.side));
	element('tooltip').hidden = true;
	layOut();
	// A few of its callers stay in sight, to zoom out by.
	scroller.scrollTop = view.root.inverted ? view.extent : 0;
	scrollToRow(Math.max(node.depth - 8, 0));
	showStatus(node);
	draw();
}

function search() {
	const query = searchBox.value;
	let text = '';

	try {
		markMatches(query);
		if (query) {
			const {samples, weight} = matchedTally(view.side);

			text = `Matched: ${amount(samples, weight, view.side)}`;
		}
	} catch {
		markMatches('');
		text = 'Not a regular expression';
	}
	element('matched').textContent = text;
	draw();
}

function invert() {
	view.root = view.root.inverted ? roots[0] : roots[1] ??= makeRoot(true);
	zoomTo(view.root);
}

function switchSide() {
	let node = view.zoom;

	if (!isDiff)
		return;
	view.side = 1 - view.side;
	while (node.parent && !node.weight[view.side])
		node = node.parent;
	zoomTo(node);
	search();
}

/**
 * @param {TreeNode} node
 * @param {string} key
 */
function neighbour(node, key) {
	const row = view.rows[node.depth] ?? [], at = row.findIndex(box => box.node === node);

	if (key === 'ArrowLeft' || key === 'ArrowRight')
		return row[at + (key === 'ArrowLeft' ? -1 : 1)]?.node;
	if ((key === 'ArrowUp') === view.root.inverted)
		return node.parent;
	return view.rows[node.depth + 1]?.filter(box => box.node.parent === node)
		.sort((a, b) => b.width - a.width)[0]?.node;
}

/** @param {string} key */
function move(key) {
	const from = view.selected ?? view.zoom;

	view.selected = neighbour(from, key) ?? from;
	canvas.focus({preventScroll: true});
	scrollToRow(view.selected.depth);
	showStatus(view.selected);
	draw();
}

/** @param {KeyboardEvent} event */
function actionFor({key, target}) {
	if (target === searchBox)
		return {
			Enter: () => canvas.focus({preventScroll: true}),
			Escape: () => { searchBox.value = ''; searchBox.blur(); search(); },
		}[key];
	if (key.startsWith('Arrow'))
		return () => move(key);
	return {
		'Enter': !(target instanceof HTMLButtonElement) && (() => zoomTo(view.selected ?? view.zoom)),
		'Escape': () => zoomTo(view.root),
		'Backspace': () => zoomTo(view.zoom.parent ?? view.root),
		'/': () => searchBox.focus(),
		'i': invert,
		'b': switchSide,
	}[key];
}

addEventListener('keydown', event => {
	const action = !event.ctrlKey && !event.metaKey && !event.altKey && actionFor(event);

	if (action) {
		event.preventDefault();
		action();
	}
});
canvas.addEventListener('click', event => {
	const box = boxAt(event.offsetX, event.offsetY);

	if (box)
		zoomTo(box.node);
});
canvas.addEventListener('mousemove', showTooltip);
canvas.addEventListener('mouseleave', () => { element('tooltip').hidden = true; });
scroller.addEventListener('scroll', draw);
resetButton.addEventListener('click', () => zoomTo(view.root));
element('invert').addEventListener('click', invert);
element('before').addEventListener('click', switchSide);
searchBox.addEventListener('input', search);

showHeader();
zoomTo(view.root);
new ResizeObserver(() => zoomTo(view.zoom)).observe(scroller);
