#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Which tasks profctl record keeps, and what it keeps of them.
# shellcheck source=tests/feed/lib.sh
. "$(dirname "$0")/../feed/lib.sh"

# has_rows WHAT <NAMES
has_rows() {
	run 0 profctl report --by "$1" --sort name </dev/null
	diff - <(sed '1d; /^$/Q; s/.*%  //' out) || fail "line ${BASH_LINENO[0]}: other rows"
}

test_by_name() {
	scene "$alpha" "$omega" "$alpha" 'speed 20'
	run 0 profctl record --comm alpha -d 1
	has_rows process <<<$'alpha (5000001)\nalpha (5000003)'
}

test_several_processes_until_the_last_has_exited() {
	sleep 600 &
	first=$!
	sleep 600 &
	second=$!
	at_exit "kill $first $second 2>/dev/null"
	scene "$alpha pid=$first" "$shapes" 'cue 50'
	profctl record -p "$first" -p "$second" 2>log &
	wait_for_cue
	kill "$first"
	scene "$omega pid=$second" "$shapes" 'cue 300'
	wait_for_cue
	kill "$second"
	wait $!
	has_rows comm <<<$'alpha\nomega'
}

test_command_lines_are_recorded_only_when_asked() {
	scene "$alpha pid=target cmdline=cc\\ secret.c" "$alpha pid=target cmdline=cc\\ other.c"
	run 0 profctl record --format pprof -- sh -c 'sleep 0.3' secret
	zcat profctl.pb.gz >profile
	! grep -aq secret profile || fail "the command's arguments were recorded"
	run 1 profctl report --by cmdline
	run 0 profctl record --cmdline -- sleep 0.3
	has_rows cmdline <<<$'cc other.c\ncc secret.c'
}

run_tests
