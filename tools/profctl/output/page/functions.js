// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The table of functions, and for the chosen one its callers, its callees and its hot lines.

/** @typedef {{key: number, self: Tally, total: Tally}} Entry */

const PAGE_OF_ROWS = 60, MOST_DETAILS = 30;
let rowsWanted = PAGE_OF_ROWS;
const isOnlyInlined = labels.map(() => true);

for (const {label, flags} of sites)
	isOnlyInlined[label] &&= Boolean(flags & INLINED);

/**
 * As in a report, a wait is the own time of the code that asked for it.
 * @param {number} node
 * @param {Int32Array} up
 */
function chargedNode(node, up) {
	while (siteFlags[nodes.site[node]] & UNCHARGED)
		node = up[node];
	return node;
}

// Sums by key. A sample counts once for a key, however many of its frames have that key.
class Entries {
	/** @param {number} keyCount */
	constructor(keyCount) {
		this.totals = sides().map(side => side.total);
		this.selves = sides().map(side => side.self);
		this.openUntil = new Int32Array(keyCount);
		this.total = new Float64Array(4 * keyCount);
		this.self = new Float64Array(4 * keyCount);
	}

	/**
	 * Nodes must come in order.
	 * @param {number} key
	 * @param {number} node
	 */
	addTotal(key, node) {
		if (this.openUntil[key] > node)
			return;
		this.openUntil[key] = wholeTree.end[node];
		Entries.add(this.total, key, this.totals, node);
	}

	/**
	 * @param {number} key
	 * @param {number} node
	 */
	addSelf(key, node) {
		Entries.add(this.self, key, this.selves, node);
	}

	/**
	 * @param {Float64Array} to
	 * @param {number} key
	 * @param {Float64Array[]} sums
	 * @param {number} node
	 */
	static add(to, key, sums, node) {
		for (let side = 0; side < sums.length; side++) {
			to[4 * key + 2 * side] += sums[side][2 * node];
			to[4 * key + 2 * side + 1] += sums[side][2 * node + 1];
		}
	}

	list() {
		const {total, self} = this;
		/** @type {Entry[]} */
		const entries = [];

		for (let at = 0; at < total.length; at += 4)
			if (total[at] || total[at + 2])
				entries.push({key: at / 4, self: [self[at], self[at + 1], self[at + 2], self[at + 3]],
					      total: [total[at], total[at + 1], total[at + 2], total[at + 3]]});
		return entries;
	}
}

const functionEntries = remembered(SUM_KEYS, () => {
	const {label, up} = shape(), entries = new Entries(labels.length);
	const first = sides()[0], last = sides()[sides().length - 1];

	for (let node = 1; node < nodeCount; node++) {
		if (first.total[2 * node] || last.total[2 * node])
			entries.addTotal(label[node], node);
		if (first.self[2 * node] || last.self[2 * node])
			entries.addSelf(label[chargedNode(node, up)], node);
	}
	return entries.list().filter(({key}) => labels[key].kind !== 'task');
});

/**
 * For each site of the function, the first of them that is on the same line.
 * @param {number} label
 */
function lineSites(label) {
	const firsts = new Map(), found = new Int32Array(sites.length);

	sites.forEach((site, id) => {
		if (site.label !== label)
			return;
		const line = site.line ? `${site.file}:${site.line}` : '';

		firsts.set(line, found[id] = firsts.get(line) ?? id);
	});
	return found;
}

const neighbourEntries = remembered([...SUM_KEYS, 'function'], () => {
	const {label, up, home} = shape(), chosen = Number(state.function), lineOf = lineSites(chosen);
	const callers = new Entries(labels.length), callees = new Entries(labels.length), lines = new Entries(sites.length);
	const first = sides()[0].self, last = sides()[sides().length - 1].self;

	for (let node = 1; node < nodeCount; node++) {
		if (home[node] !== node)
			continue;
		if (label[node] === chosen) {
			callers.addTotal(label[up[node]], node);
			lines.addTotal(lineOf[nodes.site[node]], node);
		}
		if (label[up[node]] === chosen)
			callees.addTotal(label[node], node);
		const charged = first[2 * node] || last[2 * node] ? chargedNode(node, up) : 0;

		if (label[charged] === chosen)
			lines.addSelf(lineOf[nodes.site[charged]], node);
	}
	return {callers: callers.list(), callees: callees.list(), lines: lines.list()};
});

/**
 * The largest first. In a comparison that is the largest change either way, and noise comes last.
 * @param {Entry[]} entries
 * @param {'self' | 'total'} column
 */
function largestFirst(entries, column) {
	const scale = isComparing() && scales();
	const ranked = entries.map(entry => {
		const {amount, isNoise} = scale ? changeOf(entry[column], scale) : {amount: entry[column][1], isNoise: false};

		return {entry, size: Math.abs(amount), isNoise: Number(isNoise || !amount)};
	});

	ranked.sort((a, b) => a.isNoise - b.isNoise || b.size - a.size || b.entry.total[1] - a.entry.total[1] ||
		b.entry.self[1] - a.entry.self[1]);
	return ranked.map(({entry}) => entry);
}

const sortedFunctions = remembered([...SUM_KEYS, 'sort', 'reversed', 'measure', 'noise', 'search'], () => {
	const found = matches(), column = state.sort;
	const entries = largestFirst(functionEntries().filter(({key}) => !found || found[key]),
				     column === 'total' ? 'total' : 'self');

	if (column === 'name' || column === 'module')
		entries.sort(({key: a}, {key: b}) =>
			Number(labels[a][column] > labels[b][column]) - Number(labels[a][column] < labels[b][column]));
	return state.reversed ? entries.reverse() : entries;
});

/** @param {Tally} tally */
function numberCell(tally) {
	const cell = make('td', 'number');

	if (!tally[0] && !tally[2])
		return cell;
	if (isComparing()) {
		const {amount, isNoise} = changeOf(tally);

		cell.append(isNoise ? make('small', '', 'noise') : changeText(amount));
		cell.className += isNoise || !amount ? '' : amount > 0 ? ' grew' : ' shrank';
		cell.title = totalLines(tally).join('\n');
	} else {
		cell.append(timeText(tally[1]), ' ', make('small', '', `${(100 * share(tally[1], 0)).toFixed(1)}%`));
		cell.style.setProperty('--part', percent(share(tally[1], 0)));
		cell.title = amountText(tally, 0);
	}
	return cell;
}

/**
 * @param {number} label
 * @param {Tally[]} tallies
 */
function functionRow(label, tallies) {
	const {name, wholeName, kind, module} = labels[label], cell = make('td', '', swatch(kindColour(isOnlyInlined[label] ? 'inlined' : kind)), name);
	const row = make('tr', '', ...tallies.map(numberCell), cell);

	cell.title = `${wholeName}\n${module}`;
	if (kind !== 'task') {
		row.dataset.key = String(label);
		row.tabIndex = -1;
	}
	return row;
}

/** @param {Entry} entry */
function lineRow({key, self, total}) {
	const {file, line} = sites[key];
	const cell = make('td', '', line ? `${file.slice(file.lastIndexOf('/') + 1)}:${line}` : 'No line is known');

	cell.title = file;
	return make('tr', '', numberCell(self), numberCell(total), cell);
}

/**
 * Tab stops at one row of a table, and the arrows reach the rest.
 * @param {string} id
 * @param {HTMLElement[]} headings
 * @param {HTMLElement[]} rows
 */
function fillTable(id, headings, rows) {
	const keyed = rows.filter(row => row.dataset.key);

	(keyed.find(row => row.dataset.key === state.function) ?? keyed[0])?.setAttribute('tabindex', '0');
	refill(element(id), [make('thead', '', make('tr', '', ...headings)), make('tbody', '', ...rows)]);
}

/**
 * @param {string} column
 * @param {string} words
 * @param {string} className
 */
function sortHeading(column, words, className) {
	const button = make('button', '', words), heading = make('th', className, button);
	const isSorted = state.sort === column;

	button.dataset.key = button.id = `by-${column}`;
	button.addEventListener('click', () => update({sort: column, reversed: isSorted && !state.reversed ? '1' : ''}));
	if (isSorted)
		heading.setAttribute('aria-sort', (className === 'number') === !state.reversed ? 'descending' : 'ascending');
	return heading;
}

/** @param {Entry | undefined} entry */
function showDetails(entry) {
	const {name, wholeName, module} = labels[entry?.key ?? 0];

	element('details').hidden = !entry;
	element('status').textContent = entry ? [name, ...totalLines(entry.total)].join(' · ') :
		'Choose a function to see its callers, callees and lines';
	if (!entry)
		return;
	const {callers, callees, lines} = neighbourEntries();
	/** @param {Entry[]} entries */
	const hottest = entries => largestFirst(entries, 'total').slice(0, MOST_DETAILS);
	/** @type {(words: string, entries: Entry[]) => HTMLElement} */
	const heading = (words, {length}) =>
		make('th', '', length > MOST_DETAILS ? `${words} (${MOST_DETAILS} of ${number(length)})` : words);

	element('function').textContent = module ? `${wholeName} (${module})` : name;
	for (const [words, entries] of /** @type {const} */ ([['Callers', callers], ['Callees', callees]]))
		fillTable(words.toLowerCase(), [make('th', 'number', 'Total'), heading(words, entries)],
			  hottest(entries).map(({key, total}) => functionRow(key, [total])));
	fillTable('lines', [make('th', 'number', 'Self'), make('th', 'number', 'Total'), heading('Lines', lines)],
		  hottest(lines).map(lineRow));
}

function showFunctions() {
	const entries = sortedFunctions(), rest = entries.length - rowsWanted;
	const rows = entries.slice(0, rowsWanted).map(({key, self, total}) => {
		const row = functionRow(key, [self, total]);

		row.append(make('td', 'module', labels[key].module));
		row.setAttribute('aria-current', String(String(key) === state.function));
		return row;
	});

	fillTable('functions', [sortHeading('self', 'Self', 'number'), sortHeading('total', 'Total', 'number'),
				sortHeading('name', 'Function', ''), sortHeading('module', 'Module', 'module')], rows);
	element('more').hidden = rest <= 0;
	element('more').textContent = `Show more (${number(rest)} left)`;
	showDetails(functionEntries().find(({key}) => String(key) === state.function));
}

/** @param {EventTarget | null} target */
function chooseFunction(target) {
	const key = /** @type {HTMLElement} */ (target).closest('tr')?.dataset.key;

	if (key)
		update({function: key});
}

element('tables').addEventListener('click', event => chooseFunction(event.target));
element('more').addEventListener('click', () => {
	rowsWanted *= 3;
	showFunctions();
});
