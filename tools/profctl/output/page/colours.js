// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What the colours of frames mean. All are pale, so that dark text reads on them in either theme.

/** @type {Record<Kind | 'inlined', [words: string, hue: number, saturation: number]>} */
const KINDS = {
	script: ['interpreted', 160, 52], user: ['native', 30, 92], inlined: ['inlined', 52, 88],
	runtime: ['runtime', 8, 48], jit: ['JIT', 100, 48], kernel: ['kernel', 207, 72],
	wait: ['waiting', 247, 48], task: ['task', 215, 10], mark: ['stack not whole', 50, 18],
};
const MATCH = 'hsl(295 85% 72%)', VANISHED = 'hsl(255 70% 74%)', CROWD = 'hsl(215 10% 55% / 0.16)';

/** @param {string} name One of the style sheet's. */
const themeColour = name => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
const dimming = () => document.documentElement.classList.contains('dark') ? 9 : 0;

/**
 * @param {keyof typeof KINDS} kind
 * @param {string} name It picks a shade, the same wherever it appears.
 */
function kindColour(kind, name = '') {
	const [, hue, saturation] = KINDS[kind];
	let hash = 0;

	for (let i = 0; i < name.length; i++)
		hash = (hash * 31 + name.charCodeAt(i)) % 1009;
	const shade = name ? hash * 37 % 101 / 50 - 1 : 0;

	return `hsl(${hue + shade * 6} ${saturation - dimming()}% ` +
		`${(kind === 'task' ? 84 : 72) + shade * 4 - dimming()}%)`;
}

/** @param {number} growth From -1 to 1. */
function changeColour(growth) {
	return `hsl(${growth > 0 ? 5 : 212} ${growth ? Math.min(30 + Math.abs(growth) * 600, 85) : 0}% ` +
		`${84 - 18 * Math.min(Math.abs(growth), 1) - dimming()}%)`;
}

const kindsPresent = new Set(sites.map(({label, flags}) => flags & INLINED ? 'inlined' : labels[label].kind));

function showLegend() {
	const kinds = /** @type {(keyof typeof KINDS)[]} */ (Object.keys(KINDS)).filter(kind => kindsPresent.has(kind));
	const entries = isComparing() && state.tab !== 'table' ?
		[['grew', changeColour(1)], [state.noise ? 'the same' : 'within noise', changeColour(0)],
		 ['shrank', changeColour(-1)], ['vanished', VANISHED]] :
		kinds.map(kind => [KINDS[kind][0], kindColour(kind)]);

	if (state.tab !== 'table')
		entries.push(['too narrow', CROWD]);
	element('legend').replaceChildren(...entries.map(([words, colour]) => make('span', '', swatch(colour), words)));
}
