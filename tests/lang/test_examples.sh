#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# The example scripts, as far as they go without the module.

# shellcheck source=tests/lang/lib.sh
. "$(dirname "$0")/lib.sh"

test_each_example_compiles_by_its_first_line() {
	for example in "$top"/Documentation/examples/*.d; do
		run 0 "$example" -e -p $$ 1
		run 0 "$example" -Ce -p $$
		assert_equal '' "$(cat out err)"
	done
}

test_each_example_says_how_to_run_it_and_is_run_on_samples() {
	for example in "$top"/Documentation/examples/*.d; do
		assert_match "^// Usage: ${example##*/} " "$example"
		grep -q "example ${example##*/}" "$top"/tests/{system/tool_*,system/icount_wall,host/test_examples,runtimes/guest_*}.sh ||
			fail "no test runs $example"
	done
}

run_tests
