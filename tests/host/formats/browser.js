// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Usage: node browser.js PAGE <STEPS
//
// Works the page in Chromium with real mouse and key events. Each line is one of the steps
// below and its argument. An exception in the page, or a request for anything else, is a failure.
'use strict';
const {spawn} = require('child_process');
const fs = require('fs');
const {pathToFileURL} = require('url');

const page = pathToFileURL(process.argv[2]).href;
const browser = spawn('chromium', [
	'--headless', '--no-sandbox', '--disable-gpu', '--disable-dev-shm-usage', '--no-first-run',
	'--disable-background-networking', '--disable-component-update', '--no-proxy-server',
	'--host-resolver-rules=MAP * ~NOTFOUND', '--remote-debugging-pipe',
	`--user-data-dir=${process.cwd()}/chromium`, 'about:blank',
], {stdio: ['ignore', 'ignore', 'ignore', 'pipe', 'pipe']});
const waiting = new Map();
let sessionId, lastId = 0, unread = '';

function complain(what) {
	console.error(what);
	process.exitCode = 1;
}

function receive({id, method, params, result, error}) {
	if (error || method === 'Runtime.exceptionThrown')
		complain(JSON.stringify(error ?? params));
	if (method === 'Network.requestWillBeSent' && params.request.url.split('#')[0] !== page)
		complain(`The page asked for ${params.request.url}`);
	waiting.get(id ?? method)?.(result);
}

browser.stdio[4].setEncoding('utf8').on('data', text => {
	const messages = (unread + text).split('\0');

	unread = messages.pop();
	messages.forEach(message => receive(JSON.parse(message)));
});

const next = key => new Promise(resolve => waiting.set(key, resolve));

function send(method, params) {
	browser.stdio[3].write(`${JSON.stringify({id: ++lastId, sessionId, method, params})}\0`);
	return next(lastId);
}

async function evaluate(expression) {
	const reply = await send('Runtime.evaluate', {expression, returnByValue: true, awaitPromise: true});

	if (reply.exceptionDetails)
		throw new Error(reply.exceptionDetails.exception.description);
	return reply.result.value;
}

// These two run in the page.
/* global canvas, document, labels, rowTop, view */
function middleOfFrame(name) {
	const box = view.rows.flat().find(({label}) => labels[label].name === name);
	const {left, top} = canvas.getBoundingClientRect();

	return {x: left + box.x + box.width / 2, y: top + rowTop(box.depth) + 2};
}

// A selector, and then perhaps a colon, a blank and some of the element's text.
function middleOfElement(name) {
	const [selector, text = ''] = name.split(': ');
	const found = [...document.querySelectorAll(selector)].find(each => each.textContent.includes(text));
	const {left, top, width, height} = found.getBoundingClientRect();

	return {x: left + width / 2, y: top + height / 2};
}

const locate = name =>
	evaluate(`(${name[0] === '#' ? middleOfElement : middleOfFrame})(${JSON.stringify(name)})`);

const SHIFT = 8;
const painted = () => evaluate('new Promise(done => requestAnimationFrame(() => setTimeout(done)))');
const mouse = (type, point, modifiers) =>
	send('Input.dispatchMouseEvent', {type, button: 'left', clickCount: 1, modifiers, ...point});

// In milliseconds, of the thread that parses the page, runs its script and draws it.
async function cpuTime() {
	const {metrics} = await send('Performance.getMetrics');

	return 1000 * metrics.find(({name}) => name === 'ThreadTime').value;
}

const steps = {
	async hover(name) {
		await send('Input.dispatchMouseEvent', {type: 'mouseMoved', ...await locate(name)});
	},
	async click(name, modifiers) {
		const point = await locate(name);

		for (const type of ['mousePressed', 'mouseReleased'])
			await mouse(type, point, modifiers);
	},
	// Across the timeline, from one fraction of its width to another.
	async drag(fractions, modifiers) {
		const {x, y, width} = await evaluate('timeline.getBoundingClientRect().toJSON()');
		const [from, to] = fractions.split(' ').map(part => ({x: x + part * width, y: y + 20}));

		await mouse('mousePressed', from, modifiers);
		await mouse('mouseMoved', to, modifiers);
		await mouse('mouseReleased', to, modifiers);
	},
	async key(key, modifiers) {
		// Only a key with its text presses a button.
		await send('Input.dispatchKeyEvent', {type: 'keyDown', key, modifiers, text: key === 'Enter' ? '\r' : ''});
		await send('Input.dispatchKeyEvent', {type: 'keyUp', key, modifiers});
	},
	shift: line => run(line, SHIFT),
	// Afresh, with the address as it is or with this after its #.
	async reopen(hash) {
		const address = hash ? `${page}#${hash}` : await evaluate('location.href');

		await Promise.all([next('Page.loadEventFired'), evaluate(`history.replaceState(null, '', ${JSON.stringify(address)}); location.reload()`)]);
	},
	back: () => evaluate('new Promise(done => { addEventListener("hashchange", done); history.back(); }).then(() => 0)'),
	// The page hears of it only with a later frame.
	async prefer(value) {
		await send('Emulation.setEmulatedMedia', {features: [{name: 'prefers-color-scheme', value}]});
		while (!await evaluate(`matchMedia('(prefers-color-scheme: ${value})').matches`))
			await painted();
		await painted();
	},
	// Prints the milliseconds until the step's result is drawn, by the clock and of CPU time.
	async time(line) {
		// Each load of the page counts its CPU time from 0.
		const cpu = line.startsWith('reopen') ? 0 : await cpuTime(), start = Date.now();

		await run(line);
		await painted();
		console.log(`${Date.now() - start}\t${Math.round(await cpuTime() - cpu)}`);
	},
	type: text => send('Input.insertText', {text}),
	async resize(size) {
		const [width, height = 700] = size.split(' ').map(Number);

		await send('Emulation.setDeviceMetricsOverride',
			   {width, height, deviceScaleFactor: 1, mobile: false});
		// The reply can come before the page has its new size.
		while (await evaluate('innerWidth') !== width)
			;
	},
	async text(id) {
		console.log(await evaluate(`document.getElementById('${id}').innerText`));
	},
	// A line for each element that the selector finds.
	async each(selector) {
		await steps.print(`Array.from(document.querySelectorAll('${selector}'),
			each => each.innerText.replace(/\\s+/g, ' ').trim()).join('\\n')`);
	},
	async print(expression) {
		console.log(await evaluate(expression));
	},
	async rows() {
		await steps.print('view.rows.map(row => row.map(box => labels[box.label].name).join(" ")).join(" | ")');
	},
	// The strongest of red, green and blue in the frame's pixels.
	async colour(name) {
		const {x, y} = await locate(name);
		const pixel = await evaluate(`(({left, top}) => [...canvas.getContext('2d')
			.getImageData(${x} - left, ${y} - top, 1, 1).data])(canvas.getBoundingClientRect())`);

		console.log(pixel[0] === pixel[2] ? 'grey' :
			['red', 'green', 'blue'][pixel.indexOf(Math.max(...pixel.slice(0, 3)))]);
	},
	async screenshot(path) {
		fs.writeFileSync(path, (await send('Page.captureScreenshot')).data, 'base64');
	},
};

function run(line, modifiers) {
	const [, step, argument] = /^(\w+) ?(.*)/.exec(line);

	return steps[step](argument, modifiers);
}

async function main() {
	const {targetId} = await send('Target.createTarget', {url: 'about:blank'});

	({sessionId} = await send('Target.attachToTarget', {targetId, flatten: true}));
	for (const domain of ['Page', 'Runtime', 'Network', 'Performance'])
		await send(`${domain}.enable`);
	await steps.resize('1366');
	await Promise.all([next('Page.loadEventFired'), send('Page.navigate', {url: page})]);
	for (const line of fs.readFileSync(0, 'utf8').split('\n').filter(Boolean)) {
		await painted();
		await run(line);
	}
}

main().catch(complain).finally(() => {
	sessionId = undefined;
	send('Browser.close');
});
