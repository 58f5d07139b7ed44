#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# profctl record --probe, from a program's calls to their chart.
# shellcheck disable=SC2016 # The descriptions have dollar signs of their own.

# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"

PATH=$build/tests/workloads/timeline:$PATH
unset SUDO_UID SUDO_GID DEBUGINFOD_URLS

ends=(--probe 'pid$target:a.out:do_*:entry' --probe 'pid$target:a.out:do_*:return')
hooks=(--probe 'pid$target::__cyg_profile_func_*:entry')

# Turns profctl.json into 'calls': a line for each call and marker, "OUTERMOST;...;NAME ARGUMENTS".
list_calls() {
	awk -F'"' '/"cat":"(call|static)"/ {
		if ($4 == "B") { path[depth + 1] = path[depth + 0] $8 ";"; depth++; next }
		arguments = $0
		sub(/.*"args":/, "", arguments)
		gsub(/["{}]|,$/, "", arguments)
		print path[$4 == "E" ? --depth : depth + 0] $8, arguments
	}' profctl.json >calls
}

# timeline ARGUMENT...
timeline() {
	run 0 profctl record -F 97 --format trace-json "$@"
	list_calls
}

# assert_calls COUNT REGEX
assert_calls() {
	[ "$(grep -cE -- "$2" calls)" = "$1" ] ||
		fail "line ${BASH_LINENO[0]}: /$2/ is not there $1 times: $(head -20 calls | cut -c1-200)"
}

test_calls_and_static_hits_on_two_threads() {
	timeline "${ends[@]}" --probe 'calls$target:::request-parsed' -- calls.plain serve
	assert_match ', 100 hits, [0-9.]+ KB in profctl.rec;' err
	assert_match 'trace-json written to profctl.json$' err
	assert_calls 60 .
	assert_calls 20 '^do_request .*,arg5:[^,]+,value:'
	assert_calls 2 '^do_request .*arg0:3,.*value:7,offset:[0-9]+$'
	assert_calls 2 '^do_request;do_parse module:calls.plain,arg0:3,.*value:6,offset:[0-9]+$'
	assert_calls 2 '^do_request;do_parse;request-parsed .*function:do_parse,arg0:3,arg1:-3$'
	assert_match '"thread_name".*"name":"worker"' profctl.json
}

test_d_prints_the_same_on_recorded_hits_as_on_live_ones() {
	local program='pid$target:a.out:do_*:entry { @in[probefunc, arg0] = count(); self->depth++; }
		pid$target:a.out:do_*:return { @out[probefunc, self->depth--] = sum(arg1); }
		calls$target:::request-parsed { @parsed[probename, execname] = quantize(arg1); }'
	run 0 profctl -q -c 'calls.plain serve' -n "$program"
	mv out live
	assert_match 'do_parse +3 +2$' live
	run 0 profctl record "${ends[@]}" --probe 'calls$target:::request-parsed' -- calls.plain serve
	run 0 profctl -qr profctl.rec -n "$program"
	diff live out
}

test_deep_recursion() {
	timeline "${ends[@]}" -- calls.plain recurse
	assert_match ', 200 hits, [0-9.]+ KB' err
	assert_calls 100 'value:100,offset:[0-9]+$'
	assert_calls 1 '^do_recurse .*arg0:1,.*value:100,offset:[0-9]+$'
}

test_a_longjmp() {
	timeline "${ends[@]}" -- calls.plain jump
	assert_calls 1 '^do_land;do_jump .*missing:return$'
	assert_calls 1 '^do_land .*value:7,offset:[0-9]+$'
}

test_instrumented_code_with_either_hooks() {
	for program in calls.hooked calls.glibc; do
		timeline "${hooks[@]}" -- "$program" serve
		assert_calls 43 .
		assert_calls 10 "^main;serve;do_request;do_parse module:$program,call_site:do_request\\+0x"
		assert_calls 10 '^serve;do_request .*call_site:serve\+0x[0-9a-f]+$'
	done
	timeline "${hooks[@]}" -- calls.glibc recurse
	assert_calls 1 '^main(;do_recurse){100} '
}

test_a_running_process_by_its_pid_in_the_background() {
	mkfifo input
	calls.hooked wait <>input >said &
	target=$!
	wait_for grep -qs ready said
	at_exit 'profctl stop'
	run 0 profctl start -F 97 --probe "pid$target::__cyg_profile_func_*:entry"
	echo >input
	wait "$target"
	run 0 profctl stop
	run 0 profctl report
	assert_match '^Hits:    85 taken, 0 dropped, 0 returns missed$' out
	run 0 profctl report --format trace-json -o profctl.json
	list_calls
	assert_calls 1 '^main .*missing:entry$'
	assert_calls 10 '^main;serve;do_request;do_parse '
}

test_z_charts_a_library_each_time_that_it_is_loaded() {
	timeline -Z --probe 'pid$target:libloaded:plugin_call:entry' \
		--probe 'pid$target:libloaded:plugin_call:return' -- \
		"$build/tests/workloads/probed/plugged" linked loaded loaded
	assert_calls 2 .
	assert_calls 2 '^plugin_call module:libloaded.so.3,arg0:20,.*value:21,offset:[0-9]+$'
}

test_a_description_that_matches_nothing() {
	run 1 profctl record --probe 'calls$target:::absent' -- calls.plain serve
	assert_match 'absent: it matches no probe' err
	run 1 profctl record --probe 'calls:::'
	assert_match 'it names no process' err
	[ ! -e profctl.rec ]
	run 127 profctl record --probe 'calls$target:::' -- no-such-command
	run 0 profctl record -Z --probe 'calls$target:::absent' -- calls.plain serve
	assert_match ', 0 hits' err
}

run_tests
