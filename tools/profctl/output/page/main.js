// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The buttons and keys, and render(), which makes the whole page show the state.

const searchBox = /** @type {HTMLInputElement} */ (element('search'));
const measureBox = /** @type {HTMLSelectElement} */ (element('measure'));
const help = /** @type {HTMLDialogElement} */ (element('help'));
const isTable = () => state.tab === 'table';
const isNarrowed = () => hasRange() || state.span !== '';
// In a narrow window the picker covers the graph, and with one thread it has nothing to offer.
let showsPicker = innerWidth > 700 && threads.length > 1;

/**
 * @typedef {object} Control
 * @property {() => void} act
 * @property {string} [key]
 * @property {() => unknown} [isPressed]
 * @property {() => boolean} [isEnabled]
 * @property {() => boolean} [isShown]
 */

/**
 * @param {string} time
 * @returns {Control}
 */
const modeControl = time => ({act: () => update({time}), isPressed: () => state.time === time});

/** @type {Record<string, Control>} By the id of the button. */
const CONTROLS = {
	'theme': {key: 'd', act: () => update({theme: isDark() ? 'light' : 'dark'}), isPressed: isDark},
	'keys': {key: '?', act: () => help.showModal()},
	'pin': {key: 'x', act: pinRange, isPressed: () => state.before, isEnabled: hasRange},
	'magnify': {key: 'z', act: magnify, isPressed: () => state.span, isEnabled: isNarrowed},
	'whole': {key: 'a', act: () => update({range: '', before: '', span: ''}), isEnabled: isNarrowed},
	'flame-tab': {act: () => update({tab: 'flame'}), isPressed: () => !isTable()},
	'table-tab': {act: openTable, isPressed: isTable},
	'threads': {act: () => setPicker(!showsPicker), isPressed: () => showsPicker},
	'both': modeControl('both'),
	'cpu': modeControl('cpu'),
	'waiting': modeControl('waiting'),
	'invert': {key: 'i', act: () => update({...toggled('inverted'), zoom: ''}),
		   isPressed: () => state.inverted, isShown: () => !isTable()},
	'fold': {key: 'c', act: () => update(toggled('fold')), isPressed: () => state.fold, isShown: () => !isTable()},
	'runtime': {key: 'r', act: () => update({...toggled('runtime'), zoom: ''}),
		    isPressed: () => state.runtime, isShown: () => hasInternals},
	'reset': {key: 'Escape', act: () => update({zoom: ''}), isEnabled: () => state.zoom !== '', isShown: () => !isTable()},
	'noise': {key: 'n', act: () => update(toggled('noise')), isPressed: () => state.noise, isShown: isComparing},
	'before': {key: 'b', act: () => update(toggled('widths')),
		   isPressed: () => state.widths, isShown: () => isComparing() && !isTable()},
};

/** @param {Control} control */
const isUsable = ({isShown, isEnabled}) => (!isShown || isShown()) && (!isEnabled || isEnabled());

// It opens at the frame that the flame graph was at.
function openTable() {
	const {label} = view.selected ?? view.zoom;

	update({tab: 'table', function: labels[label].kind === 'task' ? state.function : String(label)});
}

/** @param {boolean} shows */
function setPicker(shows) {
	showsPicker = shows;
	render();
}

function showControls() {
	for (const [id, {isPressed, isEnabled, isShown}] of Object.entries(CONTROLS)) {
		const button = /** @type {HTMLButtonElement} */ (element(id));

		button.hidden = Boolean(isShown && !isShown());
		button.disabled = Boolean(isEnabled && !isEnabled());
		if (isPressed)
			button.setAttribute('aria-pressed', String(Boolean(isPressed())));
	}
	element('threads').textContent = state.tasks ? `Threads (${chosenKeys().size} chosen)` : 'Threads';
	measureBox.hidden = !isComparing();
	measureBox.value = state.measure;
	if (!element('before').hidden)
		element('before').textContent = `Widths from before (${percent(share(vanishedWeight(), 0))} vanished)`;
	if (searchBox.value !== state.search)
		searchBox.value = state.search;
	element('matched').textContent = matches() ? `Matched: ${amountText(matchedTally(), shownSide())}` :
		state.search && 'Not a regular expression';
}

function render() {
	document.documentElement.classList.toggle('dark', isDark());
	hideTooltip();
	showControls();
	showLegend();
	scroller.hidden = isTable();
	element('tables').hidden = !isTable();
	element('picker').hidden = !showsPicker;
	element('empty').hidden = sides().some(side => side.total[0]);
	if (showsPicker)
		showPicker();
	if (!hasTwoProfiles)
		showTimeline();
	if (isTable())
		showFunctions();
	else
		showFlames();
}

/**
 * @param {'time' | 'measure'} key
 * @param {string[]} values
 */
const cycle = (key, values) => update({[key]: values[(values.indexOf(state[key]) + 1) % values.length]});

/**
 * @param {HTMLElement} list
 * @param {string} key
 */
function moveInList(list, key) {
	const items = keyedIn(list).filter(item => !item.closest('th'));
	const at = items.findIndex(item => item === document.activeElement);

	items[at < 0 ? 0 : at + (key === 'ArrowUp' || key === 'ArrowLeft' ? -1 : 1)]?.focus();
	if (list.id === 'list')
		chooseFunction(document.activeElement);
}

/** @param {KeyboardEvent} event */
function move(event) {
	const list = /** @type {HTMLElement} */ (event.target).closest('#picker, #details');

	if (event.target === timeline)
		moveInTimeline(event);
	else if (list || isTable())
		moveInList(element(list?.id ?? 'list'), event.key);
	else
		moveInFlames(event.key);
}

function leaveField() {
	/** @type {HTMLElement} */ (document.activeElement).blur();
	canvas.focus({preventScroll: true});
}

/** @param {KeyboardEvent} event */
function actionFor(event) {
	const {key, target} = event;

	if (target === searchBox)
		return {Enter: leaveField, Escape: () => { leaveField(); update({search: ''}, false); }}[key];
	if (target === taskSearch)
		return {Enter: chooseSought, Escape: leaveField, ArrowDown: () => move(event)}[key];
	if (key.startsWith('Arrow'))
		return target !== measureBox && (() => move(event));
	if (key === 'Escape' && (target === timeline || element('picker').contains(/** @type {Node} */ (target))))
		return leaveField;
	const control = Object.values(CONTROLS).find(candidate => candidate.key === key);

	return control ? isUsable(control) && control.act : {
		'Enter': !(target instanceof HTMLButtonElement) && target !== measureBox &&
			(() => isTable() ? chooseFunction(target) : zoomTo(view.selected)),
		'Backspace': !isTable() && (() => zoomTo(view.zoom.parent)),
		'/': () => searchBox.focus(),
		'f': CONTROLS[isTable() ? 'flame-tab' : 'table-tab'].act,
		't': () => timeline.focus(),
		'p': () => { setPicker(true); taskSearch.focus(); },
		'w': hasWaits && (() => cycle('time', ['both', 'cpu', 'waiting'])),
		'm': isComparing() && (() => cycle('measure', ['time', 'rate', 'share'])),
	}[key];
}

function showAddress() {
	readAddress();
	render();
}

addEventListener('keydown', event => {
	const action = !event.ctrlKey && !event.metaKey && !event.altKey && !help.open && actionFor(event);

	if (action) {
		event.preventDefault();
		action();
	}
});
for (const [id, {act}] of Object.entries(CONTROLS))
	element(id).addEventListener('click', act);
searchBox.addEventListener('input', () => update({search: searchBox.value}, false));
measureBox.addEventListener('change', () => update({measure: measureBox.value}));
addEventListener('hashchange', showAddress);
addEventListener('resize', render);
matchMedia('(prefers-color-scheme: dark)').addEventListener('change', render);

document.title = element('title').textContent =
	(hasTwoProfiles ? 'Flame graph of changes' : 'Flame graph') + (latest.target && `: ${latest.target}`);
element('facts').textContent = profiles.map(factsOf).join('\n');
element('when').hidden = hasTwoProfiles;
element('modes').hidden = !hasWaits;
showAddress();
