#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Python's frames. PYTHON names another build than Debian's.
# shellcheck source=tests/runtimes/lib.sh
. "$(dirname "$0")/lib.sh"

python=${PYTHON-/usr/bin/python3}

# play CASE [SECONDS]
play() {
	record "$python" -S "$programs/cases.py" "$1" "${2-0.3}" "$native"
}

test_python_split() {
	play split 2
	assert_split ';seventy;' ';twenty;' ';ten;'
	assert_nearly_all 99 ';spin;' '^[^;]+;<module>;main;split;(seventy|twenty|ten);spin;'
	assert_hottest_line "$programs/cases.py" 'hot line' spin
	refold --internals
	assert_nearly_all 99 ';spin;' '^[^;]+;_start;.*;<module>;.*;spin;'
	assert_nearly_all 50 ';spin;' '_PyEval_EvalFrameDefault[^;]*;<module>;'
}

test_python_generators() {
	play generator
	assert_nearly_all 99 ';spin;' '^[^;]+;<module>;main;generator;numbers;spin;'
}

test_python_asyncio() {
	play coroutines
	assert_nearly_all 99 ';spin;' '^[^;]+;<module>;main;coroutines;.*_run_once;.*handle;spin;'
}

test_python_threads() {
	play threads
	assert_nearly_all 99 ';spin;' '^[^;]+;(Thread.)?_bootstrap;.*run;worker;spin;'
}

test_python_calls_an_extension() {
	play extension
	assert_nearly_all 99 ';native_spin;' '^[^;]+;<module>;main;extension;.+;native_spin;'
}

test_python_is_called_back() {
	play callback
	assert_nearly_all 99 ';spin;' '^[^;]+;<module>;main;callback;.*;native_call_back;.*;called_back;spin;'
}

test_python_500_deep() {
	[ ! -d /dev/.guest ] || skip 'an emulator is too slow for a deep walk'
	play deep
	awk -F'\t' '{ print gsub(/descend;/, "", $1) $1 "\t" $2 }' folded >counted
	mv counted folded
	assert_nearly_all 90 ';spin;' '^501[^;]+;<module>;main;deep;spin;'
}

test_python_deeper_than_a_walk_has_its_top_and_a_mark() {
	play deeper
	assert_nearly_all 99 ';spin;' '^[^;]+;.truncated.;(descend;)+spin;'
}

test_python_names_beyond_ascii() {
	play été
	assert_nearly_all 99 ';spin;' ';main;été;函数;spin;'
}

test_python_code_at_a_reused_address_keeps_its_own_name() {
	play reused 0.6
	keep_files
	assert_nearly_all 99 ';from_a ' ';<module> .a.py.;made_a .a.py.;from_a '
	assert_nearly_all 99 ';from_b ' ';<module> .b.py.;made_b .b.py.;from_b '
	assert_no_match '(a\.py.*from_b|b\.py.*from_a)' folded
}

test_python_namesakes_have_rows_of_their_own() {
	play namesakes
	run 0 "$build/profctl" report
	assert_equal 2 "$(grep -cE ' cases.py +((Shape|Colour)\.__init__|__init__ \[line [0-9]+\])$' out)"
	assert_nearly_all 99 ';spin;' ';main;namesakes;[^;]*__init__[^;]*;spin;'
}

test_python_that_lies() {
	survives_lies "$python" -S "$programs/cases.py" coroutines 0.5
}

run_tests
