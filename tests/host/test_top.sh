#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# The command line of profctl top.
# shellcheck source=tests/lang/lib.sh
. "$(dirname "$0")/../lang/lib.sh"

# misuse MESSAGE ARGUMENT...
misuse() {
	run 2 profctl top "${@:2}"
	assert_file err 'profctl: %s\n%s\n' "$1" "Try 'profctl top --help'."
	assert_file out ''
}

test_bad_usage() {
	misuse '0.01: -i takes seconds, from 0.1 to 3600' -i 0.01
	misuse '\x1b: -i takes seconds, from 0.1 to 3600' -i $'\e'
	misuse '0: -n takes a number from 1 up' -n 0
	misuse '-n: this option needs a value' -n
	misuse '--idle: unknown option' --idle
	misuse 'give only one of -p and --cgroup' -p 1 --cgroup /
	misuse '12: top takes only options; for a process, give -p' 12
}

test_a_process_that_does_not_exist() {
	run 1 profctl top -p 2147483647
	assert_file err 'profctl: failed to grab pid 2147483647: No such process\n'
}

test_help() {
	run 0 profctl top --help
	assert_match '^Keys:' out
	assert_match '^Examples:' out
}

run_tests
