// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Numbers and times in words, and the elements that hold them. Names only ever go in as text.

const LOSSES = /** @type {const} */ (['dropped', 'missed', 'throttled', 'damaged']);
/** @type {[number, string][]} */
const UNITS = [[3600e9, 'h'], [60e9, 'min'], [1e9, 's'], [1e6, 'ms']];

/** @param {number} value */
const number = value => String(Number(value.toFixed(2))).replace(/\B(?=(\d{3})+(?!\d))/g, ',');
/** @param {number} fraction */
const percent = fraction => `${(100 * fraction).toFixed(2)}%`;

/** @param {number} time In nanoseconds. */
function timeText(time) {
	const [size, unit] = UNITS.find(([least]) => time >= (least > 1e9 ? 2 : 1) * least) ?? [1e6, 'ms'];

	return `${number(Number((time / size).toPrecision(3)))} ${unit}`;
}

/**
 * @param {Tally} tally
 * @param {number} side
 */
function amountText(tally, side) {
	const samples = tally[2 * side], weight = tally[2 * side + 1];

	return `${timeText(weight)}, ${number(samples)} sample${samples === 1 ? '' : 's'}, ` +
		percent(share(weight, side));
}

/** @param {number} amount */
function changeText(amount) {
	const size = Math.abs(amount);

	return (amount > 0 ? '+' : amount < 0 ? '-' : '') + (state.measure === 'share' ?
		`${(100 * size).toFixed(2)} points` : timeText(size) + (state.measure === 'rate' ? '/s' : ''));
}

/**
 * YYYY-MM-DD HH:MM:SS.mmm, in the profile's zone and not the browser's.
 * @param {Profile} profile
 * @param {number} since In nanoseconds.
 */
const dateText = (profile, since) =>
	new Date(profile.start + 1000 * profile.zoneOffset + since / 1e6).toISOString().replace('T', ' ').slice(0, 23);

/**
 * @param {Profile} profile
 * @param {number} side
 */
function factsOf(profile, side) {
	const losses = LOSSES.filter(kind => profile[kind]).map(kind => `${number(profile[kind])} ${kind}`);
	const kept = [profile.runningStep > 1 && `1 in ${number(profile.runningStep)} CPU samples`,
		      profile.waitingStep > 1 && `1 in ${number(profile.waitingStep)} waiting samples`].filter(Boolean);

	return [
		hasTwoProfiles && `${side ? 'After' : 'Before'}: ${profile.target}`,
		profile.startText,
		timeText(profile.duration),
		`${number(profile.samples)} samples${profile.interval ? ` at ${number(1e9 / profile.interval)} Hz` : ''}`,
		profile.host,
		losses.join(', ') || 'none lost',
		kept.length && `estimated from ${kept.join(' and ')}; use --time for exact figures`,
	].filter(Boolean).join(' · ');
}

/**
 * @param {string} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 */
function make(tag, className, ...children) {
	const made = document.createElement(tag);

	if (className)
		made.className = className;
	made.append(...children);
	return made;
}

/** @param {string} background */
function swatch(background) {
	const made = make('i', '');

	made.style.background = background;
	return made;
}

/** @param {HTMLElement} parent */
const keyedIn = parent => /** @type {HTMLElement[]} */ (Array.from(parent.querySelectorAll('[data-key]')));

/**
 * Keeps the keyboard's place: the new element with the same data-key takes the focus.
 * @param {HTMLElement} parent
 * @param {HTMLElement[]} children
 */
function refill(parent, children) {
	const focused = /** @type {HTMLElement} */ (document.activeElement), hadFocus = parent.contains(focused);

	parent.replaceChildren(...children);
	if (hadFocus) {
		const keyed = keyedIn(parent);

		(keyed.find(child => child.dataset.key === focused.dataset.key) ?? keyed[0])?.focus({preventScroll: true});
	}
}

/**
 * @param {MouseEvent} event
 * @param {string} heading Or nothing, to hide it.
 * @param {string[]} lines
 */
function showTooltip({clientX, clientY}, heading, lines) {
	const tip = element('tooltip');

	tip.hidden = !heading;
	tip.replaceChildren(make('b', '', heading), lines.join('\n'));
	const below = clientY + 16, fits = below + tip.offsetHeight < innerHeight;

	tip.style.left = `${Math.max(0, Math.min(clientX + 12, innerWidth - tip.offsetWidth - 4))}px`;
	tip.style.top = `${fits ? below : Math.max(0, clientY - tip.offsetHeight - 8)}px`;
}

function hideTooltip() {
	element('tooltip').hidden = true;
}
