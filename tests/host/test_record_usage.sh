#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# What record, start, status and stop do before they need the module.
# shellcheck source=tests/lang/lib.sh
. "$(dirname "$0")/../lang/lib.sh"

# refuses PATTERN ARGUMENT...
refuses() {
	run 2 profctl "${@:2}"
	assert_match "^profctl: .*$1" err
}

test_bad_usage_is_named() {
	for duration in 0 -1 1x 1e3 inf . 99999999999d; do
		refuses '-d takes' record -d "$duration"
	done
	refuses '-F takes' record -F 0
	refuses '-p takes' record -p 1,0
	refuses 'up to 64' record -p 1-60 -p 61-65
	refuses 'only one of' record -p 1 -- true
	refuses 'must follow' record --
	refuses 'needs a value' record -o ''
	refuses '-x: unknown' record -xq
	refuses 'flamegraph, folded' record --format svg
	refuses 'folder' record --format ctf -o -
	refuses 'cannot share' record -o - -- true
	refuses 'standard output' start -o -
	refuses 'no arguments' stop now
}

test_bad_probes_are_named() {
	refuses 'a:b:c:d:e:f: --probe takes' record --probe a:b:c:d:e:f -- true
	refuses 'target needs a command or -p' record --probe "demo\$target:::"
	refuses 'no use without --probe' record -Z -- true
	refuses 'no use without --probe' start -Z
}

test_a_command_that_cannot_run_leaves_the_earlier_file() {
	echo earlier >profctl.rec
	run 127 profctl record -- no-such-command
	assert_file err 'profctl: failed to execute no-such-command: No such file or directory\n'
	run 126 profctl record -- ./profctl.rec
	assert_equal 'profctl.rec earlier' "$(echo profctl*) $(<profctl.rec)"
}

test_each_has_help_with_an_example() {
	for command in record start status stop; do
		run 0 profctl "$command" --help
		assert_match "^Usage: profctl $command" out
		assert_match '^Examples?:' out
		assert_no_match '.{81}' out
	done
}

run_tests
