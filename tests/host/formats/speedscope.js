// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Usage: node speedscope.js PACKAGE FILE
//
// Reads a file with speedscope's importer, and prints "PROFILE | ROOT | ... | LEAF | WEIGHT".
'use strict';
const fs = require('fs');
const vm = require('vm');

const [folder, file] = [`${process.argv[2]}/dist/release`, process.argv[3]];
const print = console.log;

// The package has only the application's bundles. This defines their modules and starts none.
function load(pattern) {
	const code = fs.readFileSync(`${folder}/${fs.readdirSync(folder).find(name => pattern.test(name))}`, 'utf8');

	vm.runInThisContext(code.replace(/\[0,"\w+"\], null\)\s*(\/\/.*)?$/, '[], null)'));
	return globalThis.parcelRequire;
}

function printNode(node, names) {
	if (node.getSelfWeight())
		print([...names, Number(node.getSelfWeight().toFixed(6))].join(' | '));
	for (const child of node.children)
		printNode(child, [...names, child.frame.name]);
}

load(/^speedscope\..*js$/);
const bundle = load(/^import\..*js$/);
const importer = Object.keys(bundle.modules)
	.find(id => bundle.modules[id][0].toString().includes('exports.importProfileGroupFromText'));

console.log = console.warn = () => {};
bundle(importer).importProfileGroupFromText(file, fs.readFileSync(file, 'utf8')).then(group => {
	for (const profile of group.profiles)
		printNode(profile.getGroupedCalltreeRoot(), [profile.getName()]);
});
