// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Adds up the selected rows on the call tree. Each step is one pass over flat arrays, which is what
// keeps a million samples quick.

/**
 * @typedef {object} Shape The call tree, less the frames that are hidden.
 * @property {Int32Array} home The node that shows in each one's place: itself, or one above it.
 * @property {Int32Array} up The parent of each that shows.
 * @property {Int32Array} label
 * @property {Int32Array} end The first node that is not under it, in the whole tree.
 * @property {Int32Array} child Its first, or 0.
 * @property {Int32Array} sibling Its next, or 0.
 */

/**
 * @typedef {object} Side What is selected. A comparison has two: Before and After.
 * @property {Float64Array} self The samples and then the weight of each node.
 * @property {Float64Array} total The same, with all that is under it.
 * @property {number} duration
 */

/** @typedef {number[]} Tally The samples and then the weight, of each side. */

/** @type {(keyof State)[]} */
const SHAPE_KEYS = ['runtime', 'fold', 'tab'];
/** @type {(keyof State)[]} */
const SUM_KEYS = [...SHAPE_KEYS, 'range', 'before', 'tasks', 'time'];
// The square of how many standard errors a change must be: the same rule as in diff's table.
const NOISE_LIMIT = 7 + 1.4 * Math.ceil(Math.log2(labels.length));
// So many samples may have been counted for each that was kept.
const STEP = Math.max(...profiles.flatMap(profile => [profile.runningStep, profile.waitingStep]));

/** @returns {Shape} */
function plainShape() {
	const {parent, site} = nodes, ints = () => new Int32Array(nodeCount);
	const home = ints(), label = ints(), end = ints(), child = ints(), sibling = ints();

	for (let node = nodeCount - 1; node; node--) {
		const up = parent[node];

		home[node] = node;
		label[node] = siteLabels[site[node]];
		end[node] ||= node + 1;
		end[up] ||= end[node];
		sibling[node] = child[up];
		child[up] = node;
	}
	return {home, up: parent, label, end, child, sibling};
}

const wholeTree = plainShape();
const hasInternals = siteFlags.some(flags => flags & INTERNAL);

/**
 * A function that is already on the stack folds back into that call, with all that lies between.
 * @param {boolean} hides
 * @param {boolean} folds
 * @returns {Shape}
 */
function reducedShape(hides, folds) {
	const {parent, site} = nodes, {label, end} = wholeTree, ints = () => new Int32Array(nodeCount);
	const home = ints(), up = ints(), child = ints(), sibling = ints();
	const openUntil = new Int32Array(labels.length);

	for (let node = 1; node < nodeCount; node++) {
		const above = home[parent[node]], own = label[node];
		let stand = hides && siteFlags[site[node]] & INTERNAL ? above : 0;

		if (folds && !stand && openUntil[own] > node)
			for (stand = above; stand && label[stand] !== own;)
				stand = up[stand];
		home[node] = stand || node;
		if (stand)
			continue;
		openUntil[own] = Math.max(openUntil[own], end[node]);
		up[node] = above;
		sibling[node] = child[above];
		child[above] = node;
	}
	return {home, up, label, end, child, sibling};
}

/** @type {Shape[]} */
const shapes = [wholeTree];

// The table is never folded: that would take time from the functions between two calls.
function shape() {
	const hides = hasInternals && !state.runtime, folds = Boolean(state.fold) && state.tab !== 'table';

	return shapes[Number(hides) + 2 * Number(folds)] ??= reducedShape(hides, folds);
}

/** @param {number} isWait */
const isInMode = isWait => state.time !== (isWait ? 'cpu' : 'waiting');

// Whether each owner of rows is selected.
const chosenOwners = remembered(['tasks', 'time'], () => {
	const chosen = chosenThreads();

	return new Uint8Array(2 * threads.length).map((_, owner) => Number(chosen[owner >> 1] && isInMode(owner & 1)));
});

/** @returns {(Slots & {profile: number})[]} */
function selections() {
	const ranges = [slotsOf(state.before), slotsOf(state.range)].filter(slots => slots !== null);

	return ranges.length ? ranges.map(slots => ({...slots, profile: 0})) :
		profiles.map(({slotCount}, profile) => ({from: 0, to: slotCount, profile}));
}

// Fresh memory is slow to touch, so the large arrays are made as the page opens and then used again.
const nodeSums = () => new Float64Array(2 * nodeCount).fill(0);
const spareSides = [0, 1].map(() => ({self: nodeSums(), total: nodeSums(), duration: 0}));
const stackHashes = new Int32Array(nodeCount).fill(0), hashBits = new Int32Array(1 << 22).fill(0);

/**
 * @param {Slots & {profile: number}} selection
 * @param {number} index
 * @returns {Side}
 */
function sumSide({from, to, profile}, index) {
	const side = spareSides[index];
	const {node, owner, slot, samples, weight} = rowsOf[profile], {self, total} = side;
	const {home, up} = shape(), chosen = chosenOwners(), {slot: length, duration} = profiles[profile];

	self.fill(0);
	for (let row = 0; row < node.length; row++) {
		if (slot[row] >= from && slot[row] < to && chosen[owner[row]]) {
			const at = 2 * home[node[row]];

			self[at] += samples[row];
			self[at + 1] += weight[row];
		}
	}
	total.set(self);
	for (let at = nodeCount - 1; at; at--) {
		if (total[2 * at]) {
			total[2 * up[at]] += total[2 * at];
			total[2 * up[at] + 1] += total[2 * at + 1];
		}
	}
	side.duration = Math.min(to * length, duration) - from * length;
	return side;
}

const sides = remembered(SUM_KEYS, () => selections().map(sumSide));
// The side that gives the widths.
const shownSide = () => Number(isComparing() && !state.widths);

/**
 * @param {Float64Array[]} sums The self or the total of each side.
 * @param {number} node
 * @param {Tally} tally
 */
function addNode(sums, node, tally) {
	for (let side = 0; side < sums.length; side++) {
		tally[2 * side] += sums[side][2 * node];
		tally[2 * side + 1] += sums[side][2 * node + 1];
	}
}

/**
 * @param {number} weight
 * @param {number} side
 */
const share = (weight, side) => weight / (sides()[side].total[1] || 1);

// What each side's weights are multiplied by, to be compared.
const scales = remembered([...SUM_KEYS, 'measure'], () => sides().map(({total, duration}) =>
	state.measure === 'share' ? 1 / (total[1] || 1) : state.measure === 'rate' ? 1e9 / (duration || 1) : 1));

/**
 * A count of N samples is uncertain by about the root of N.
 * @param {Tally} tally
 * @param {number[]} scale
 */
function changeOf([samplesBefore, weightBefore, samplesAfter, weightAfter], scale = scales()) {
	const before = weightBefore * scale[0], after = weightAfter * scale[1];
	// The amount of one sample. A side that has none goes by its interval.
	const a = before / samplesBefore || profiles[0].interval * scale[0];
	const b = after / samplesAfter || latest.interval * scale[1];
	const variance = STEP * Math.max(before * a + after * b, (samplesBefore + samplesAfter) * a * b);

	return {amount: after - before, isNoise: !state.noise && (after - before) ** 2 <= NOISE_LIMIT * variance};
}

// Plain text in any case, since names are full of brackets and stars; or /a regular expression/.
const matches = remembered(['search'], () => {
	const [, source, flags] = /^\/(.+)\/(i?)$/.exec(state.search) || [], text = state.search.toLowerCase();

	try {
		const pattern = source && new RegExp(source, flags);

		return text ? labels.map(({name, wholeName}, id) => id > 0 && [name, wholeName].some(each =>
			pattern ? pattern.test(each) : each.toLowerCase().includes(text))) : null;
	} catch {
		return null;
	}
});

// Counts each sample once, however many of its frames match.
const matchedTally = remembered([...SUM_KEYS, 'search'], () => {
	const {home, label, up} = shape(), found = matches() ?? [], tally = [0, 0, 0, 0];
	const totals = sides().map(side => side.total), isUnder = new Uint8Array(nodeCount);

	for (let node = 1; node < nodeCount; node++) {
		isUnder[node] = isUnder[up[node]];
		if (!isUnder[node] && home[node] === node && found[label[node]]) {
			isUnder[node] = 1;
			addNode(totals, node, tally);
		}
	}
	return tally;
});

// The weight of Before that is in stacks which After lacks. Stacks are told apart by a hash.
const vanishedWeight = remembered(SUM_KEYS, () => {
	const {up, label} = shape(), [before, after] = sides(), hashes = stackHashes, isAfter = hashBits.fill(0);
	let weight = 0;

	for (let node = 1; node < nodeCount; node++) {
		const mixed = Math.imul(hashes[up[node]] + label[node], 0x9e3779b1);
		const hash = hashes[node] = mixed ^ mixed >>> 15;

		if (after.self[2 * node])
			isAfter[hash >>> 10] |= 1 << hash;
	}
	for (let node = 1; node < nodeCount; node++)
		if (before.self[2 * node] && !(isAfter[hashes[node] >>> 10] & 1 << hashes[node]))
			weight += before.self[2 * node + 1];
	return weight;
});
