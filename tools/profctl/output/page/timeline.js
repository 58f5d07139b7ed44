// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The timeline: how many of the chosen threads ran or waited, and the ranges that are dragged on it.

const timeline = /** @type {HTMLCanvasElement} */ (element('timeline'));
const AXIS = 17, BAR = 3, TICK_GAP = 100, LEAST_DRAG = 3;
const TICK_SECONDS = [0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30,
		      60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200, 86400];

/** @type {{key: 'range' | 'before', x: number, slots: Slots | null} | null} */
let drag = null;

const span = () => slotsOf(state.span) ?? {from: 0, to: latest.slotCount};

// For each slot, the running and then the waiting weight of all the slots before it.
const weightsBefore = remembered(['tasks', 'time'], () => {
	const {owner, slot, weight} = rowsOf[0], chosen = chosenOwners();
	const sums = new Float64Array(2 * latest.slotCount + 2);

	for (let row = 0; row < slot.length; row++)
		if (chosen[owner[row]])
			sums[2 * slot[row] + 2 + (owner[row] & 1)] += weight[row];
	for (let at = 2; at < sums.length; at++)
		sums[at] += sums[at - 2];
	return sums;
});

/**
 * How many threads were running and how many waiting, on average.
 * @param {Slots} slots
 */
function loadIn({from, to}) {
	const sums = weightsBefore();

	return [0, 1].map(isWait => (sums[2 * to + isWait] - sums[2 * from + isWait]) / ((to - from) * latest.slot));
}

// A bar of only a few periods would show when the timer fired, and not what ran.
function slotsPerBar() {
	const {from, to} = span(), periods = 25 * latest.interval * latest.runningStep / latest.slot;

	return Math.ceil(Math.max((to - from) * BAR / (timeline.clientWidth || 1), Math.min(periods, (to - from) / 20)));
}

/** @param {number} x */
function slotAt(x) {
	const {from, to} = span();

	return from + Math.max(0, Math.min(x / timeline.clientWidth, 1)) * (to - from);
}

/** @param {Slots} slots */
function rangeText({from, to}) {
	const start = from * latest.slot, end = Math.min(to * latest.slot, latest.duration);
	const clock = [start, end].map(time => dateText(latest, time).slice(latest.duration > 86400e9 ? 5 : 11,
									    latest.slot < 1e9 ? 23 : 19));

	return `${clock[0]} to ${clock[1]} (${timeText(end - start)})`;
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {(slot: number) => number} xOf
 * @param {number} height
 */
function drawBars(pen, xOf, height) {
	const {from, to} = span(), step = slotsPerBar();
	/** @type {{left: number, right: number, load: number[]}[]} */
	const bars = [];

	for (let at = from; at < to; at += step) {
		const end = Math.min(at + step, to);

		bars.push({left: Math.round(xOf(at)), right: Math.round(xOf(end)), load: loadIn({from: at, to: end})});
	}
	const scale = (height - 4) / (Math.max(...bars.map(({load}) => load[0] + load[1])) || 1);

	['running', 'waiting'].forEach((name, isWait) => {
		pen.fillStyle = themeColour(name);
		for (const {left, right, load} of bars)
			pen.fillRect(left, height - isWait * load[0] * scale, right - left, -load[isWait] * scale);
	});
}

/**
 * A short recording is marked in seconds from its start, and a long one by the clock.
 * @param {CanvasRenderingContext2D} pen
 * @param {(slot: number) => number} xOf
 * @param {number} top
 */
function drawAxis(pen, xOf, top) {
	const {from, to} = span(), slot = latest.slot / 1e9, byClock = latest.duration > 60e9;
	const least = (to - from) * slot * TICK_GAP / (timeline.clientWidth || 1);
	const step = TICK_SECONDS.find(seconds => seconds >= least) ?? Math.ceil(least / 86400) * 86400;
	const origin = byClock ? latest.start / 1000 + latest.zoneOffset : 0;
	const [first, last] = step >= 86400 ? [0, 10] : [11, step >= 60 ? 16 : step >= 1 ? 19 : 23];

	pen.fillStyle = themeColour('faint');
	for (let tick = Math.ceil((origin + from * slot) / step); tick * step - origin < to * slot; tick++) {
		const since = tick * step - origin, x = Math.round(xOf(since / slot));
		const date = dateText(latest, Math.round(since * 1000) * 1e6);
		const text = !byClock ? `${Number(since.toFixed(3))} s` :
			date.endsWith('00:00:00.000') ? date.slice(0, 10) : date.slice(first, last);

		pen.fillRect(x, top, 1, 5);
		if (x + 4 + pen.measureText(text).width < timeline.clientWidth)
			pen.fillText(text, x + 4, top + 13);
	}
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {(slot: number) => number} xOf
 * @param {number} height
 */
function drawRanges(pen, xOf, height) {
	const [before, range] = /** @type {const} */ (['before', 'range']).map(key =>
		drag?.key === key && drag.slots || slotsOf(state[key]));
	const marks = [{slots: before, colour: 'before', words: 'Before'},
		       {slots: range, colour: 'accent', words: before ? 'After' : ''}];
	const chosen = [before, range].filter(slots => slots !== null).sort((a, b) => a.from - b.from);
	let edge = 0;

	// What lies outside the ranges fades.
	pen.fillStyle = themeColour('panel');
	pen.globalAlpha = chosen.length && 0.6;
	for (const {from, to} of [...chosen, {from: latest.slotCount, to: 0}]) {
		pen.fillRect(xOf(edge), 0, Math.max(xOf(from) - xOf(edge), 0), height);
		edge = Math.max(edge, to);
	}
	pen.globalAlpha = 1;
	pen.lineWidth = 2;
	for (const {slots, colour, words} of marks) {
		if (!slots)
			continue;
		const left = Math.round(xOf(slots.from)), width = Math.max(Math.round(xOf(slots.to)) - left, 2);

		pen.fillStyle = pen.strokeStyle = themeColour(colour);
		pen.strokeRect(left, 1, width, height - 2);
		if (words) {
			pen.fillRect(left, 0, pen.measureText(words).width + 8, 15);
			pen.fillStyle = themeColour('page');
			pen.fillText(words, left + 4, 11);
		}
	}
}

function showTimeline() {
	const range = slotsOf(state.range), before = slotsOf(state.before);

	element('range').textContent = drag?.slots ? rangeText(drag.slots) :
		before ? `Before: ${rangeText(before)} · After: ${range ? rangeText(range) : 'drag another range'}` :
		range ? rangeText(range) : 'Drag across the timeline to select a range';
	const {from, to} = span(), width = timeline.clientWidth, height = timeline.clientHeight - AXIS;
	const pen = freshPen(timeline, width, timeline.clientHeight);
	/** @param {number} slot */
	const xOf = slot => (slot - from) * width / (to - from);

	pen.font = '11px system-ui, sans-serif';
	pen.fillStyle = themeColour('panel');
	pen.fillRect(0, 0, width, height);
	drawBars(pen, xOf, height);
	drawAxis(pen, xOf, height);
	drawRanges(pen, xOf, height);
}

/** @param {KeyboardEvent} event */
function moveInTimeline({key, shiftKey}) {
	const {from, to} = span(), step = Math.ceil((to - from) / 50), range = slotsOf(state.range);
	const wanted = key === 'ArrowLeft' || key === 'ArrowDown' ? -step : step;

	if (!range)
		return update({range: slotsText({from, to: Math.min(from + 5 * step, to)})});
	const room = shiftKey ? range.to - range.from - 1 : range.from;
	const by = Math.max(-room, Math.min(wanted, latest.slotCount - range.to));

	update({range: slotsText({from: range.from + (shiftKey ? 0 : by), to: range.to + by})}, false);
}

function pinRange() {
	if (slotsOf(state.before))
		update({before: '', range: state.range || state.before, widths: ''});
	else
		update({before: state.range, range: ''});
}

function magnify() {
	const chosen = selections();
	const wanted = slotsText({from: Math.min(...chosen.map(({from}) => from)), to: Math.max(...chosen.map(({to}) => to))});

	update({span: wanted === state.span || !hasRange() ? '' : wanted});
}

/** @param {PointerEvent} event */
function describeBar(event) {
	const {from, to} = span(), step = slotsPerBar();
	const first = from + Math.floor((Math.min(slotAt(event.offsetX), to - 1) - from) / step) * step;
	const bar = {from: first, to: Math.min(first + step, to)}, [running, waiting] = loadIn(bar);

	showTooltip(event, rangeText(bar),
		    [`Threads running: ${number(running)}${hasWaits ? `, waiting: ${number(waiting)}` : ''}`]);
}

timeline.addEventListener('pointerdown', event => {
	if (event.button)
		return;
	drag = {key: event.shiftKey ? 'before' : 'range', x: event.offsetX, slots: null};
	timeline.setPointerCapture(event.pointerId);
	hideTooltip();
});
timeline.addEventListener('pointermove', event => {
	if (!drag)
		return describeBar(event);
	const [from, to] = [drag.x, event.offsetX].sort((a, b) => a - b).map(x => Math.round(slotAt(x)));

	if (drag.slots || Math.abs(event.offsetX - drag.x) >= LEAST_DRAG)
		drag.slots = {from: Math.min(from, latest.slotCount - 1), to: Math.min(Math.max(to, from + 1), latest.slotCount)};
	showTimeline();
});
timeline.addEventListener('pointerup', () => {
	const done = drag;

	drag = null;
	if (done)
		update({[done.key]: done.slots ? slotsText(done.slots) : ''});
});
timeline.addEventListener('pointercancel', () => {
	drag = null;
	showTimeline();
});
timeline.addEventListener('pointerleave', hideTooltip);
