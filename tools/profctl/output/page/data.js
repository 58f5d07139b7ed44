// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Unpacks what data.c writes into one call tree, and the rows of samples that hang on its nodes.
'use strict';

/**
 * @typedef {object} Profile Times are in nanoseconds, unless they say otherwise.
 * @property {string} target
 * @property {string} host
 * @property {number} start In milliseconds since 1970.
 * @property {string} startText
 * @property {number} zoneOffset In seconds.
 * @property {number} interval Or 0.
 * @property {number} duration
 * @property {number} samples
 * @property {number} dropped
 * @property {number} missed
 * @property {number} throttled
 * @property {number} damaged
 * @property {number} showsInternals
 * @property {number} comparesShares
 * @property {number} showsNoise
 * @property {number} slot The shortest time that can be selected.
 * @property {number} slotCount
 * @property {number} runningStep One sample in so many is in the rows.
 * @property {number} waitingStep
 * @property {string[]} texts
 * @property {string} sites Packed: the texts of a name, kind, module, whole name and file; a line; flags.
 * @property {string} threads Packed: the texts of a name, process, host and command; a pid; a tid; 0.
 * @property {string} rows Packed, as print_rows() has it.
 * @property {number} rowCount
 * @property {number} nodeCount
 */

/** @typedef {'script' | 'user' | 'runtime' | 'jit' | 'kernel' | 'wait' | 'task' | 'mark'} Kind */
/** @typedef {{name: string, wholeName: string, kind: Kind, module: string}} Label A function, task or mark. */
/** @typedef {{label: number, file: string, line: number, flags: number}} Site A place in one. */
/** @typedef {{name: string, process: string, host: string, command: string, pid: number, tid: number}} Thread */

/**
 * @typedef {object} Rows Sums of samples, in the order of their nodes.
 * @property {Int32Array} node
 * @property {Int32Array} owner Twice its thread, and one more for a wait.
 * @property {Int32Array} slot
 * @property {Float64Array} samples
 * @property {Float64Array} weight
 */

const INTERNAL = 1, UNCHARGED = 2, INLINED = 4, TUPLE_WORDS = 7;

/** @param {string} id */
const element = id => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {Profile[]} */
const profiles = JSON.parse(element('profiles').textContent);
const hasTwoProfiles = profiles.length === 2, latest = profiles[profiles.length - 1];
/** @type {Label[]} */
const labels = [{name: 'all', wholeName: 'all', kind: 'task', module: ''}];
/** @type {Site[]} */
const sites = [{label: 0, file: '', line: 0, flags: 0}];
/** @type {Thread[]} */
const threads = [];
const nodeCount = profiles.reduce((sum, profile) => sum + profile.nodeCount, 1);

// Node 0 is the root, and each node is followed by all that are under it.
const nodes = {parent: new Int32Array(nodeCount), site: new Int32Array(nodeCount), read: 1};

class Unpacker {
	/** @param {string} text */
	constructor(text) {
		this.bytes = new TextEncoder().encode(text);
		this.at = 0;
	}

	// pack() in data.c has the digits.
	next() {
		for (let value = 0, scale = 1; ; scale *= 30) {
			const code = this.bytes[this.at++];

			if (!(code < 93))
				return value + (code - 93) * scale;
			value += (code - 61) * scale;
		}
	}

	/** @param {(words: number[]) => void} take */
	eachTuple(take) {
		for (let left = this.next(); left; left--)
			take(Array.from({length: TUPLE_WORDS}, () => this.next()));
	}
}

/**
 * @param {Profile} profile
 * @param {Map<string, number>} labelIds
 */
function readSites({texts, sites: packed}, labelIds) {
	new Unpacker(packed).eachTuple(([name, kind, module, wholeName, file, line, flags]) => {
		const key = `${texts[name]}\t${texts[kind]}\t${texts[module]}`;
		let label = labelIds.get(key);

		if (!label) {
			labelIds.set(key, label = labels.length);
			labels.push({name: texts[name], wholeName: texts[wholeName] || texts[name],
				     kind: /** @type {Kind} */ (texts[kind]), module: texts[module]});
		}
		sites.push({label, file: texts[file], line, flags});
	});
}

/** @param {Profile} profile */
function readThreads({texts, threads: packed}) {
	new Unpacker(packed).eachTuple(([name, process, host, command, pid, tid]) => threads.push(
		{name: texts[name], process: texts[process], host: texts[host], command: texts[command], pid, tid}));
}

/**
 * @param {Profile} profile
 * @param {number} firstSite
 * @param {number} firstThread
 * @returns {Rows}
 */
function readRows({rows: packed, rowCount: count, interval}, firstSite, firstThread) {
	const input = new Unpacker(packed), path = [0], {parent, site} = nodes;
	const node = new Int32Array(count), owner = new Int32Array(count), slot = new Int32Array(count);
	const samples = new Float64Array(count), weight = new Float64Array(count);
	let read = nodes.read;

	for (let row = 0; row < count; row++) {
		for (let fresh = input.next(), depth = fresh && input.next(); fresh; fresh--) {
			parent[read] = path[depth];
			site[read] = firstSite + input.next();
			path[++depth] = read++;
		}
		node[row] = read - 1;
		owner[row] = 2 * firstThread + input.next();
		slot[row] = input.next();
		const word = input.next(), periods = Math.floor(word / 2);

		samples[row] = periods;
		weight[row] = word > 2 * periods ? input.next() : periods * interval;
	}
	nodes.read = read;
	return {node, owner, slot, samples, weight};
}

function readProfiles() {
	const labelIds = new Map();

	element('profiles').textContent = '';
	return profiles.map(profile => {
		const rows = readRows(profile, sites.length, threads.length);

		readSites(profile, labelIds);
		readThreads(profile);
		profile.rows = '';
		return rows;
	});
}

const rowsOf = readProfiles();
const siteLabels = Int32Array.from(sites, site => site.label);
const siteFlags = Uint8Array.from(sites, site => site.flags);
const hasWaits = labels.some(label => label.kind === 'wait');
