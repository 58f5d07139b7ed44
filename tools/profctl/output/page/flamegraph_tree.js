// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The stacks of one or two profiles, and a tree of them that grows only where it is looked at.
'use strict';

/**
 * @typedef {object} Profile What print_profile() in flamegraph.c writes.
 * @property {string} target
 * @property {string} host
 * @property {number} interval In nanoseconds, or 0.
 * @property {number} duration In nanoseconds.
 * @property {number} dropped
 * @property {number} missed
 * @property {number} throttled
 * @property {number} damaged
 * @property {string[]} labels Each is a name, a kind and a module, with tabs between.
 * @property {number[]} paths
 */

/** @typedef {'script' | 'user' | 'kernel' | 'jit' | 'task' | 'mark'} Kind */

/**
 * @typedef {object} Label
 * @property {string} name
 * @property {Kind} kind
 * @property {string} module
 * @property {boolean} [matches] Whether the search found it.
 * @property {string} [colour] Set when it is first drawn.
 */

/**
 * @typedef {object} Path One stack.
 * @property {number[]} frames Indexes into labels, with the task first.
 * @property {number} side The index of its profile.
 * @property {number} samples
 * @property {number} weight
 */

/**
 * @typedef {object} TreeNode Its four counts are indexed by side.
 * @property {Label} label
 * @property {TreeNode | null} parent
 * @property {number} depth
 * @property {Path[]} paths Those through it, until they are handed to its children.
 * @property {TreeNode[] | null} children Null until childrenOf() makes them.
 * @property {number[]} samples
 * @property {number[]} weight
 * @property {number[]} selfSamples
 * @property {number[]} selfWeight
 */

/** @typedef {TreeNode & {inverted: boolean}} Root */

/** @param {string} id */
const element = id => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {Profile[]} */
const profiles = JSON.parse(element('profiles').textContent);
const isDiff = profiles.length === 2;
/** @type {Label[]} */
const labels = []; // sorted
/** @type {Path[]} */
const paths = [];

function readLabels() {
	/** @type {Map<string, number>} */
	const numbers = new Map();

	for (const text of [...new Set(profiles.flatMap(profile => profile.labels))].sort()) {
		const [name, kind, module] = /** @type {[string, Kind, string]} */ (text.split('\t'));

		numbers.set(text, labels.push({name, kind, module, matches: false}) - 1);
	}
	return numbers;
}

/**
 * print_path() in flamegraph.c has the layout.
 * @param {Profile} profile
 * @param {number} side
 * @param {Map<string, number>} numbers
 */
function readPaths(profile, side, numbers) {
	const data = profile.paths;
	const own = profile.labels.map(text => /** @type {number} */ (numbers.get(text)));
	let previous = [0];

	for (let at = 1; at < data.length;) {
		const [task, samples, weight, depth, shared] = data.slice(at, at += 5);
		const frames = previous.slice(0, shared + 1);

		frames[0] = own[task];
		while (frames.length <= depth)
			frames.push(own[data[at++]]);
		paths.push({frames, side, samples, weight});
		previous = frames;
	}
	profile.paths = [];
	profile.labels = [];
}

/**
 * @param {Label} label
 * @param {TreeNode | null} parent
 * @returns {TreeNode}
 */
function makeNode(label, parent) {
	return {
		label, parent, depth: parent ? parent.depth + 1 : 0, paths: [], children: null,
		samples: [0, 0], weight: [0, 0], selfSamples: [0, 0], selfWeight: [0, 0],
	};
}

/**
 * @param {TreeNode} node
 * @param {Path} path
 * @param {boolean} isLeaf
 */
function addPath(node, path, isLeaf) {
	node.paths.push(path);
	node.samples[path.side] += path.samples;
	node.weight[path.side] += path.weight;
	if (isLeaf) {
		node.selfSamples[path.side] += path.samples;
		node.selfWeight[path.side] += path.weight;
	}
}

/**
 * @param {boolean} inverted
 * @returns {Root}
 */
function makeRoot(inverted) {
	const root = makeNode({name: 'all', kind: 'task', module: ''}, null);

	for (const path of paths)
		addPath(root, path, false);
	return Object.assign(root, {inverted});
}

/**
 * @param {TreeNode} node
 * @param {boolean} inverted
 */
function childrenOf(node, inverted) {
	if (node.children)
		return node.children;
	/** @type {Map<number, TreeNode>} */
	const found = new Map();

	for (const path of node.paths) {
		const last = path.frames.length - 1, at = inverted ? last - node.depth : node.depth;

		if (node.depth > last)
			continue;
		let child = found.get(path.frames[at]);

		if (!child)
			found.set(path.frames[at], child = makeNode(labels[path.frames[at]], node));
		addPath(child, path, at === last);
	}
	node.paths = [];
	node.children = [...found].sort((a, b) => a[0] - b[0]).map(([, child]) => child);
	return node.children;
}

/**
 * Plain text in any case, since names are full of brackets and stars; or /a regular expression/.
 * @param {string} query
 */
function markMatches(query) {
	const [, source, flags] = /^\/(.+)\/(i?)$/.exec(query) || [];
	const pattern = source && new RegExp(source, flags), text = query.toLowerCase();

	for (const label of labels)
		label.matches = pattern ? pattern.test(label.name) :
			text !== '' && label.name.toLowerCase().includes(text);
}

/**
 * Counts each sample once, however many of its frames match.
 * @param {number} side
 */
function matchedTally(side) {
	const sum = {samples: 0, weight: 0};

	for (const path of paths) {
		if (path.side === side && path.frames.some(label => labels[label].matches)) {
			sum.samples += path.samples;
			sum.weight += path.weight;
		}
	}
	return sum;
}

// The share of the first profile that is in stacks which the second lacks.
function vanishedWeight() {
	const after = new Set(paths.filter(path => path.side).map(path => path.frames.join()));

	return paths.filter(path => !path.side && !after.has(path.frames.join()))
		.reduce((sum, path) => sum + path.weight, 0);
}

{
	const numbers = readLabels();

	profiles.forEach((profile, side) => readPaths(profile, side, numbers));
}
