// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// For test_javascript.sh, which runs ESLint from the top of the checkout.
'use strict';
const js = require('@eslint/js');

module.exports = [
	js.configs.recommended,
	{
		languageOptions: {ecmaVersion: 2022},
		linterOptions: {reportUnusedDisableDirectives: 'error'},
		rules: {
			'array-callback-return': 'error',
			'eqeqeq': 'error',
			'no-eval': 'error',
			'no-implied-eval': 'error',
			'no-self-compare': 'error',
			'no-shadow': 'error',
			'no-template-curly-in-string': 'error',
			'no-throw-literal': 'error',
			'no-unmodified-loop-condition': 'error',
			'no-unreachable-loop': 'error',
			'no-unused-expressions': 'error',
			'no-use-before-define': ['error', {functions: false}],
			'no-var': 'error',
			'prefer-const': 'error',
		},
	},
	{
		files: ['tests/**/*.js'],
		languageOptions: {
			sourceType: 'commonjs',
			globals: {console: 'readonly', process: 'readonly'},
		},
	},
	{
		// These files share one scope. tsc sees them together, and finds undefined names.
		files: ['tools/profctl/output/page/*.js'],
		languageOptions: {sourceType: 'script'},
		rules: {
			'no-undef': 'off',
			'no-unused-vars': ['error', {vars: 'local'}],
			'no-restricted-properties': ['error',
				...['innerHTML', 'outerHTML', 'insertAdjacentHTML'].map(property =>
					({property, message: 'Names from a profile must go in as text.'}))],
		},
	},
];
