// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The list of processes and threads, the busiest first.

/**
 * @typedef {object} Task A line of the list.
 * @property {string} key
 * @property {string} name
 * @property {string} id Its number, with its host and command line if those tell anything.
 * @property {number[]} load Its running and its waiting weight.
 * @property {Map<string, Task>} threads
 */

const MOST_TASKS = 100, MOST_THREADS = 5;
const taskSearch = /** @type {HTMLInputElement} */ (element('task-search'));
const hasHosts = !hasTwoProfiles && threads.some(thread => thread.host !== threads[0].host);

// The keys of each thread's process, and its own. Only names mean the same in two recordings.
const taskKeys = threads.map(({name, process, host, pid, tid}) => {
	const key = hasTwoProfiles ? process || name : [hasHosts && host, pid, process].filter(Boolean).join(':') || '0';

	return [key, `${key}/${hasTwoProfiles ? '' : `${tid}:`}${name}`];
});

const chosenKeys = () => new Set(state.tasks.split('\t').filter(Boolean));

function chosenThreads() {
	const chosen = chosenKeys();

	return taskKeys.map(keys => !chosen.size || keys.some(key => chosen.has(key)));
}

function ownerWeights() {
	const weights = new Float64Array(2 * threads.length);

	for (const {from, to, profile} of selections()) {
		const {owner, slot, weight} = rowsOf[profile];

		for (let row = 0; row < slot.length; row++)
			if (slot[row] >= from && slot[row] < to)
				weights[owner[row]] += weight[row];
	}
	return weights;
}

/**
 * @param {Map<string, Task>} tasks
 * @param {{key: string, name: string, id: string}} identity
 * @param {number[]} load
 */
function addTask(tasks, identity, load) {
	const task = tasks.get(identity.key) ?? {...identity, load: [0, 0], threads: new Map()};

	task.load = task.load.map((weight, isWait) => weight + load[isWait]);
	tasks.set(task.key, task);
	return task;
}

/**
 * Every thread's running and waiting come to much the same, so it is the running that ranks them.
 * @param {Map<string, Task>} tasks
 */
const busiestFirst = tasks => [...tasks.values()].sort((a, b) => b.load[0] - a.load[0] || b.load[1] - a.load[1]);

const processes = remembered(['range', 'before', 'time'], () => {
	const weights = ownerWeights();
	/** @type {Map<string, Task>} */
	const found = new Map();

	threads.forEach(({name, process, host, command, pid, tid}, index) => {
		const load = [0, 1].map(isWait => isInMode(isWait) ? weights[2 * index + isWait] : 0);
		const [key, threadKey] = taskKeys[index];
		const id = hasTwoProfiles ? '' : [hasHosts && host, String(pid), command].filter(Boolean).join(' ');
		const task = addTask(found, {key, name: process || name, id}, load);

		if (pid === tid)
			Object.assign(task, {name: process || name, id});
		addTask(task.threads, {key: threadKey, name, id: hasTwoProfiles ? '' : String(tid)}, load);
	});
	return busiestFirst(found);
});

/**
 * @param {Omit<Task, 'threads'>} task
 * @param {string} className
 * @param {boolean} isChosen
 * @param {number} whole
 */
function taskButton({key, name, id, load}, className, isChosen, whole) {
	const ran = percent(load[0] / whole), lasted = percent((load[0] + load[1]) / whole);
	const button = make('button', className, make('span', '', name), make('small', '', id), timeText(load[0] + load[1]),
		swatch(`linear-gradient(90deg, var(--running) ${ran}, var(--waiting) 0 ${lasted}, var(--panel) 0)`));

	button.dataset.key = key;
	button.title = `${name} ${id}\nRunning: ${timeText(load[0])}${hasWaits ? `\nWaiting: ${timeText(load[1])}` : ''}`;
	button.setAttribute('aria-pressed', String(isChosen));
	return button;
}

/** @param {Task} task */
const isSought = ({name, id}) => `${name} ${id}`.toLowerCase().includes(taskSearch.value.toLowerCase());

// A process shows its busiest threads, and all of them once it or one of them is chosen.
function listedTasks() {
	const chosen = chosenKeys();
	/** @param {Task} task */
	const isWorthALine = task => task.load[0] + task.load[1] > 0 || chosen.has(task.key);

	return processes().flatMap((process, _, {length}) => {
		const own = busiestFirst(process.threads), isFound = isSought(process);
		const isOpen = length === 1 || !isFound || [process, ...own].some(task => chosen.has(task.key));
		const listed = own.filter(thread => isWorthALine(thread) && (isFound || isSought(thread)));

		if (!listed.length && !(isFound && isWorthALine(process)))
			return [];
		return [process, ...own.length > 1 ? listed.slice(0, isOpen ? Infinity : MOST_THREADS) : []];
	});
}

function showPicker() {
	const chosen = chosenKeys(), listed = listedTasks();
	const load = [0, 1].map(isWait => processes().reduce((sum, task) => sum + task.load[isWait], 0));
	const whole = load[0] + load[1] || 1;
	const lines = listed.slice(0, MOST_TASKS).map(task =>
		taskButton(task, task.threads.size ? 'task' : 'task thread', chosen.has(task.key), whole));

	if (listed.length > MOST_TASKS)
		lines.push(make('p', '', `${number(listed.length - MOST_TASKS)} more: find them by name`));
	refill(element('tasks'), [taskButton({key: '', name: 'All', id: '', load}, 'task', !chosen.size, whole), ...lines]);
}

// Chooses every process that the search finds, or else the threads of it that it finds.
function chooseSought() {
	const sought = processes().flatMap(task => isSought(task) ? [task] : [...task.threads.values()].filter(isSought));

	update({tasks: taskSearch.value && sought.map(task => task.key).join('\t')});
}

element('tasks').addEventListener('click', event => {
	const key = /** @type {HTMLElement} */ (event.target).closest('button')?.dataset.key;
	const chosen = key && (event.shiftKey || event.ctrlKey || event.metaKey) ? chosenKeys() : new Set();

	if (key === undefined)
		return;
	if (!chosen.delete(key))
		chosen.add(key);
	update({tasks: [...chosen].join('\t')});
});
taskSearch.addEventListener('input', showPicker);
