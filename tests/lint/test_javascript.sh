#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# ESLint on all JavaScript, and a type check of the flame graph page's.
# shellcheck source=tests/tap.sh
. "$(dirname "$0")/../tap.sh"
# shellcheck source=tests/npm.sh
. "$top/tests/npm.sh"

# In the order in which flamegraph.c joins them into one script.
mapfile -t page < <(grep -o 'page/[a-z]*\.js' "$top/tools/profctl/output/page/flamegraph.c")
page=("${page[@]/#/$top/tools/profctl/output/}")

eslint() {
	NODE_PATH=$node_modules "$node_modules/.bin/eslint" --config tests/lint/eslint.config.js \
		--max-warnings 0 "$@"
}

test_eslint() {
	# ESLint 10 does not run on Debian 12's Node.js 18.
	npm_install eslint@9.39.1 @eslint/js@9.39.1
	cd "$top"
	eslint --no-error-on-unmatched-pattern .ci Documentation include module tests tools
	# Only the joined script shows that none of the page's files uses a name.
	cat "${page[@]}" | eslint --stdin --stdin-filename tools/profctl/output/page/joined.js \
		--rule 'no-unused-vars: [error, {vars: all}]'
}

test_tsc() {
	npm_install typescript@5.9.3
	"$node_modules/.bin/tsc" --project "$top/tests/lint/tsconfig.json"
}

# Either would change where the script element ends, even from inside a comment or a string.
test_the_page_script_can_be_embedded() {
	for file in "${page[@]}"; do
		assert_no_match '</[Ss][Cc][Rr][Ii][Pp][Tt]|<!--' "$file"
	done
}

run_tests
