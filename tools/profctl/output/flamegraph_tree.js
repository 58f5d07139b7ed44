// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The stacks of one or two profiles, and a tree of them that grows only where it is looked at.
'use strict';

const profiles = JSON.parse(document.getElementById('profiles').textContent);
const isDiff = profiles.length === 2;
const labels = []; // sorted
const paths = []; // each has its labels with the task first, and the profile that it is from

function readLabels() {
	const numbers = new Map();

	for (const text of [...new Set(profiles.flatMap(profile => profile.labels))].sort()) {
		const [name, kind, module] = text.split('\t');

		numbers.set(text, labels.push({name, kind, module, matches: false}) - 1);
	}
	return numbers;
}

// print_path() in flamegraph.c has the layout.
function readPaths(profile, side, numbers) {
	const data = profile.paths, own = profile.labels.map(text => numbers.get(text));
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
	profile.paths = profile.labels = null;
}

function makeNode(label, parent) {
	return {
		label, parent, depth: parent ? parent.depth + 1 : 0, paths: [], children: null,
		samples: [0, 0], weight: [0, 0], selfSamples: [0, 0], selfWeight: [0, 0],
	};
}

function addPath(node, path, isLeaf) {
	node.paths.push(path);
	node.samples[path.side] += path.samples;
	node.weight[path.side] += path.weight;
	if (isLeaf) {
		node.selfSamples[path.side] += path.samples;
		node.selfWeight[path.side] += path.weight;
	}
}

function makeRoot(inverted) {
	const root = makeNode({name: 'all', kind: 'task', module: ''}, null);

	root.inverted = inverted;
	for (const path of paths)
		addPath(root, path, false);
	return root;
}

function childrenOf(node, inverted) {
	if (node.children)
		return node.children;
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
	node.paths = null;
	node.children = [...found.keys()].sort((a, b) => a - b).map(label => found.get(label));
	return node.children;
}

// Plain text in any case, since names are full of brackets and stars; or /a regular expression/.
function markMatches(query) {
	const [, source, flags] = /^\/(.+)\/(i?)$/.exec(query) || [];
	const pattern = source && new RegExp(source, flags), text = query.toLowerCase();

	for (const label of labels)
		label.matches = pattern ? pattern.test(label.name) :
			text !== '' && label.name.toLowerCase().includes(text);
}

// Counts each sample once, however many of its frames match.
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
