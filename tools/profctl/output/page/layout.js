// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The flame graph's boxes. Only those that are wide enough to draw are ever made.

/**
 * @typedef {object} Box The nodes of one label that are under one box.
 * @property {number} label
 * @property {Box | null} parent
 * @property {number} depth
 * @property {number[]} members
 * @property {number[]} leaves In the inverted graph, the node that each member was reached from.
 * @property {Tally} tally
 * @property {number} x
 * @property {number} width
 * @property {number} crowd The width of its children that are too narrow.
 * @property {number} crowdX
 */

const NARROWEST = 0.5;
// For childrenOf(), by label. It leaves them zeroed.
const labelWeights = new Float64Array(labels.length), labelBoxes = new Int32Array(labels.length);

/**
 * @param {number} label
 * @param {Box | null} parent
 * @returns {Box}
 */
const makeBox = (label, parent) => ({
	label, parent, depth: parent ? parent.depth + 1 : 0, members: [], leaves: [], tally: [0, 0, 0, 0],
	x: 0, width: 0, crowd: 0, crowdX: 0,
});

class Layout {
	/** @param {number} width */
	constructor(width) {
		this.shape = shape();
		this.inverted = Boolean(state.inverted);
		this.side = shownSide();
		this.sums = sides().map(side => this.inverted ? side.self : side.total);
		/** @type {Int32Array} The nodes one step on from a box, and the nodes that hold their sums. */
		this.next = new Int32Array(nodeCount);
		this.holders = this.inverted ? new Int32Array(nodeCount) : this.next;
		/** @type {Box[][]} By depth, each from left to right. */
		this.rows = [];
		this.zoom = this.descend(width);
		this.spread(width / (this.zoom.tally[2 * this.side + 1] || 1));
	}

	/**
	 * Fills in next and holders, and returns how many there are.
	 * @param {Box} box
	 */
	step({members, leaves, parent}) {
		const {next, holders, shape: {up, child, sibling}} = this;
		const first = this.sums[0], last = this.sums[this.sums.length - 1];
		let count = 0;

		if (!this.inverted) {
			for (let i = 0; i < members.length; i++)
				for (let node = child[members[i]]; node; node = sibling[node])
					if (first[2 * node] || last[2 * node])
						next[count++] = node;
		} else if (parent) {
			for (let i = 0; i < members.length; i++) {
				if (up[members[i]]) {
					holders[count] = leaves[i];
					next[count++] = up[members[i]];
				}
			}
		} else {
			for (let node = 1; node < nodeCount; node++) {
				if (first[2 * node] || last[2 * node]) {
					holders[count] = node;
					next[count++] = node;
				}
			}
		}
		return count;
	}

	/**
	 * Also sets the box's crowd, as a weight.
	 * @param {Box} box
	 * @param {number} least The weight that a child needs.
	 * @param {number} only The label that it needs, or 0.
	 */
	childrenOf(box, least, only) {
		const count = this.step(box), {next, holders, sums, shape: {label}} = this, shown = sums[this.side];
		/** @type {Box[]} */
		const children = [];

		for (let i = 0; i < count; i++)
			labelWeights[label[next[i]]] += shown[2 * holders[i] + 1];
		for (let i = 0; i < count; i++) {
			const own = label[next[i]];

			if (labelWeights[own] < least || only && own !== only) {
				box.crowd += shown[2 * holders[i] + 1];
				continue;
			}
			const child = children[(labelBoxes[own] ||= children.push(makeBox(own, box))) - 1];

			child.members.push(next[i]);
			if (this.inverted)
				child.leaves.push(holders[i]);
			addNode(sums, holders[i], child.tally);
		}
		for (let i = 0; i < count; i++)
			labelWeights[label[next[i]]] = labelBoxes[label[next[i]]] = 0;
		return children;
	}

	/**
	 * Follows the zoom for as far as the selection has it.
	 * @param {number} width
	 */
	descend(width) {
		const path = state.zoom.split('.').map(Number);
		let box = makeBox(0, null);

		box.members.push(0);
		addNode(sides().map(side => side.total), 0, box.tally);
		for (;;) {
			const wanted = path[box.depth], [child] = wanted ? this.childrenOf(box, 1, wanted) : [];

			this.rows.push([Object.assign(box, {width, crowd: 0})]);
			if (!child)
				return box;
			box = child;
		}
	}

	/** @param {number} scale */
	spread(scale) {
		const at = 2 * this.side + 1;
		/** @type {(a: Box, b: Box) => number} */
		const order = this.inverted ? (a, b) => b.tally[at] - a.tally[at] :
			(a, b) => labels[a.label].name < labels[b.label].name ? -1 : 1;

		for (let row = [this.zoom]; ;) {
			row = row.flatMap(box => {
				const children = this.childrenOf(box, NARROWEST / scale, 0).sort(order);

				box.crowd *= scale;
				box.crowdX = box.x;
				for (const child of children) {
					child.x = box.crowdX;
					box.crowdX += child.width = child.tally[at] * scale;
				}
				return children;
			});
			if (!row.length)
				return;
			this.rows.push(row);
		}
	}
}

/** @param {Box} box */
function pathTo(box) {
	const path = [];

	for (; box.parent; box = box.parent)
		path.push(box.label);
	return path.reverse().join('.');
}

/** @param {Box} box */
const isInlined = box => box.members.every(node => siteFlags[nodes.site[node]] & INLINED);

/** @param {Box} box */
function selfOf(box) {
	const tally = [0, 0, 0, 0], selves = sides().map(side => side.self);

	if (!state.inverted || box.depth === 1)
		for (const node of box.members)
			addNode(selves, node, tally);
	return tally;
}
