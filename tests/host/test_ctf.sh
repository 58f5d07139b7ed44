#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# The CTF trace, read by babeltrace2.
# shellcheck source=tests/host/formats/lib.sh
. "$(dirname "$0")/formats/lib.sh"

read_trace() {
	needs babeltrace2
	convert ctf trace
	run 0 babeltrace2 --clock-seconds --no-delta trace
}

test_samples_stacks_and_losses() {
	record <<-'END'
		header host=box wall=1700000000500000000
		sample count=2 cpu=1 tid=101 k:do_read main user_incomplete=1
		loss cpu=1 time=1002500000 dropped=1
		sample time=1003000000 work main
	END
	read_trace
	holds out <<-'END'
		[1700000001.501000000] box profctl:stack: { cpu_id = 1 }, { stack_id = 0, depth = 3, frames = [ [0] = "vmlinux`do_read", [1] = "app`main", [2] = "[incomplete]" ] }
		[1700000001.501000000] box profctl:sample: { cpu_id = 1 }, { pid = 100, tid = 101, comm = "app", context = ( "kernel" : container = 1 ), interval_ns = 1000000, function = "vmlinux`do_read", stack_id = 0 }
		[1700000001.502000000] box profctl:sample: { cpu_id = 1 }, { pid = 100, tid = 101, comm = "app", context = ( "kernel" : container = 1 ), interval_ns = 1000000, function = "vmlinux`do_read", stack_id = 0 }
		[1700000001.502250000] box profctl:stack: { cpu_id = 1 }, { stack_id = 1, depth = 1, frames = [ [0] = "[lost]" ] }
		[1700000001.502250000] box profctl:sample: { cpu_id = 1 }, { pid = 0, tid = 0, comm = "[unknown]", context = ( "unknown" : container = 4 ), interval_ns = 1000000, function = "[lost]", stack_id = 1 }
		[1700000001.503000000] box profctl:stack: { cpu_id = 0 }, { stack_id = 2, depth = 2, frames = [ [0] = "app`work", [1] = "app`main" ] }
		[1700000001.503000000] box profctl:sample: { cpu_id = 0 }, { pid = 100, tid = 100, comm = "app", context = ( "user" : container = 0 ), interval_ns = 1000000, function = "app`work", stack_id = 2 }
	END
	assert_match 'discarded 1 event between \[1700000001.502250000\] and \[1700000001.502500000\]' err
}

test_a_loss_before_any_sample_and_a_clock_before_1970() {
	printf '%s\n' 'header wall=-250000000' 'loss cpu=1 dropped=9' 'sample f' | record
	read_trace
	assert_match '^\[0.751000000\].*profctl:sample' out
	assert_match 'discarded 9 events' err
}

test_hits() {
	record_hits
	read_trace
	sed 's/^[^ ]*\(.......\)\] testhost profctl:/\1 /' out >events
	holds events <<-'END'
		0001000 hit: { cpu_id = 0 }, { pid = 100, tid = 100, comm = "app", provider = "pid100", module = "app", function = "serve", name = "entry", unread = 0, count = 2, args = [ [0] = 7, [1] = -1 ] }
		0002000 hit: { cpu_id = 1 }, { pid = 100, tid = 100, comm = "app", provider = "demo100", module = "app", function = "serve", name = "request-start", unread = 2, count = 3, args = [ [0] = -5, [1] = 0, [2] = 1311768467463790320 ] }
		0003000 hook: { cpu_id = 0 }, { pid = 100, tid = 101, comm = "worker", hook = "__cyg_profile_func_enter", module = "app", callee = "parse", call_site = "main+0x24" }
		0005000 hook: { cpu_id = 0 }, { pid = 100, tid = 101, comm = "worker", hook = "__cyg_profile_func_exit", module = "app", callee = "parse", call_site = "main+0x24" }
		0006000 stack: { cpu_id = 0 }, { stack_id = 0, depth = 2, frames = [ [0] = "app`serve", [1] = "app`main" ] }
		0006000 sample: { cpu_id = 0 }, { pid = 100, tid = 100, comm = "app", context = ( "user" : container = 0 ), interval_ns = 1000000, function = "app`serve", stack_id = 0 }
		0009000 hit: { cpu_id = 1 }, { pid = 100, tid = 100, comm = "app", provider = "pid100", module = "app", function = "serve", name = "return", unread = 0, count = 1, args = [ [0] = 42 ] }
		0009500 hits_lost: { cpu_id = 1 }, { dropped = 3, missed_returns = 2 }
	END
	assert_file err ''
	run 0 profctl report rec --format ctf -o trace --function parse
	run 0 babeltrace2 trace
	assert_equal 'hook hook hits_lost' "$(grep -oP 'profctl:\K\w+' out | xargs)"
}

test_awkward_names() {
	record_awkward
	read_trace
	iconv -f utf-8 -t utf-8 out >/dev/null
	assert_no_match $'\e' out
	assert_equal 28 "$(grep -c profctl:sample out)"
	assert_equal 7 "$(grep -c 'profctl:stack.*depth = 2,' out)"
	assert_equal 35 "$(wc -l <out)"
}

test_many_packets() {
	record_wide
	needs babeltrace2
	convert ctf trace
	run 0 babeltrace2 trace -c sink.utils.counter -p step=+0
	assert_match '^ *200000 Event messages' out
	assert_match '^ *[1-9][0-9] Packet beginning messages' out
}

test_each_stack_is_named_before_it_is_used() {
	echo 'random count=5000' | record
	read_trace
	assert_equal 5000 "$(awk '{ match($0, /stack_id = [0-9]+/); id = substr($0, RSTART, RLENGTH) }
		/profctl:stack/ { named[id] = 1 } /profctl:sample/ { n += named[id] } END { print n }' out)"
}

run_tests
