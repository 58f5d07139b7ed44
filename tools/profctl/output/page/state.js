// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The view, which is all kept in the address. Anyone can edit that, so its readers take any text.

const DEFAULTS = {
	tab: 'flame',
	range: '', // FROM-TO in seconds, as are the next two
	before: '',
	span: '', // what the timeline shows
	tasks: '', // the picker's keys, with tabs between
	time: 'both',
	runtime: latest.showsInternals ? '1' : '',
	fold: '',
	inverted: '',
	zoom: '', // labels from the root, with dots between
	search: '',
	measure: latest.comparesShares ? 'share' : 'time',
	noise: latest.showsNoise ? '1' : '',
	widths: '',
	sort: 'self',
	reversed: '',
	function: '', // a label
	theme: '',
};
const STATE_KEYS = /** @type {(keyof State)[]} */ (Object.keys(DEFAULTS));

/** @typedef {typeof DEFAULTS} State */
/** @typedef {{from: number, to: number}} Slots The last is not included. */

const state = {...DEFAULTS};

function readAddress() {
	const given = new URLSearchParams(location.hash.slice(1));

	for (const key of STATE_KEYS)
		state[key] = given.get(key) ?? DEFAULTS[key];
}

/**
 * @param {Partial<State>} changes
 * @param {boolean} isStep Whether Back should undo it. Each letter of a search is not worth that.
 */
function update(changes, isStep = true) {
	Object.assign(state, changes);
	const changed = STATE_KEYS.filter(key => state[key] !== DEFAULTS[key]);
	const hash = new URLSearchParams(changed.map(key => [key, state[key]])).toString();

	render();
	if (hash !== location.hash.slice(1))
		history[isStep ? 'pushState' : 'replaceState'](null, '', `${location.href.split('#')[0]}#${hash}`);
}

/** @param {keyof State} key */
const toggled = key => ({[key]: state[key] ? '' : '1'});

/**
 * @param {string} text
 * @returns {Slots | null}
 */
function slotsOf(text) {
	const [from, to] = text.split('-').map(seconds =>
		Math.min(Math.round(Number(seconds) * 1e9 / latest.slot), latest.slotCount));

	return from < to && !hasTwoProfiles ? {from, to} : null;
}

/** @param {Slots} slots */
const slotsText = ({from, to}) => `${from * latest.slot / 1e9}-${to * latest.slot / 1e9}`;

const hasRange = () => Boolean(slotsOf(state.range) ?? slotsOf(state.before));
const isComparing = () => hasTwoProfiles || Boolean(slotsOf(state.before) && slotsOf(state.range));
const isDark = () => state.theme ? state.theme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;

/**
 * Keeps the last result for as long as those parts of the state stay the same.
 * @template T
 * @param {(keyof State)[]} keys
 * @param {() => T} compute
 * @returns {() => T}
 */
function remembered(keys, compute) {
	/** @type {{key: string, value: T} | undefined} */
	let last;

	return () => {
		const key = keys.map(name => state[name]).join('\n');

		if (last?.key !== key)
			last = {key, value: compute()};
		return last.value;
	};
}
