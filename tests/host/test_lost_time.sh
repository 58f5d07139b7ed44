#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# What was lost keeps its weight, in every view.
# shellcheck source=tests/host/report_lib.sh
. "$(dirname "$0")/report_lib.sh"

# folds TEXT ARGUMENT...
folds() {
	run 0 profctl report --format folded "${@:2}"
	assert_equal "$1" "$(paste -sd, out)"
}

# Of 20 ms, 4 were taken, 6 came stripped, and 10 were dropped before the last sample.
record_losses() {
	recording <<-EOF
		header $*
		sample count=3 work main
		sample count=4 stripped=1
		sample count=2 stripped=2
		loss time=1020000000 dropped=7 throttled=3
		sample time=1020000000 work main
	EOF
}

test_every_format_shows_it_and_says_so() {
	local format
	record_losses target_pid=100
	folds 'app;[lost] 16,app;main;work 4'
	for format in folded perf-script trace-json flamegraph pprof ctf; do
		run 0 profctl report --format $format -o $format
		assert_file err 'profctl: profctl.rec: 0.016 s (80.0%%) of the CPU time has no stacks, and counts as [lost]\n'
		zcat -f $format $format/* 2>/dev/null | grep -aF '[lost]' >/dev/null || [ "${PIPESTATUS[1]}" = 0 ] ||
			fail "$format has no lost time"
	done
	assert_equal 16 "$(grep -c ' 0 \[lost\] ' perf-script)"
	rows --inline <<-EOF
		16 80.00% 80.00% 80.00% [lost] [lost]
		4 20.00% 20.00% 100.00% app work
		0 0.00% 20.00% 100.00% app main
	EOF
	assert_no_match 'lost\]:' err
	assert_match '^Samples: 4 taken, 11 dropped, 0 missed, 5 throttled$' out
}

test_diff_counts_it_as_cpu_time() {
	record_losses
	recording whole.rec <<<'sample count=20 work main'
	run 0 profctl diff --shares whole.rec profctl.rec
	assert_match '^ +\+80.00 .* 16  \[lost\] +\[lost\]$' out
	assert_match '^B: 0.020 s of CPU time$' out
	assert_match '^profctl: profctl.rec: 0.016 s' err
}

test_it_is_the_targets_only_if_no_other_process_was_seen() {
	record_losses
	folds '[unknown];[lost] 10,app;[lost] 6,app;main;work 4'
	folds 'app;[lost] 6,app;main;work 4' --pid 100
	assert_match 'the filters leave out 0.010 s that was lost in unknown processes$' err
	record_losses target_pid=99
	folds '[unknown];[lost] 10,app;[lost] 6,app;main;work 4'
}

test_it_is_spread_over_the_time_when_it_was_lost() {
	record_losses target_pid=100
	folds 'app;[lost] 5' --time 0.0095-0.0145
	folds '' --cpus 1
	recording <<-EOF
		sample work
		loss periods=10
		loss dropped=9
		end time=1011000000
	EOF
	folds '[unknown];[lost] 4' --time 0.0065-0.0105
}

test_missed_periods_are_those_of_the_task_that_was_late_unless_it_was_idle() {
	local scene='loss time=1010000000 missed=5
		sample time=1010000000 lateness=3500000 pid=7 comm=late work
		loss time=1020000000 missed=5
		sample time=1020000000 lateness=5500000 pid=0 comm=swapper context=3 k:idle'
	recording <<<"$scene"
	folds 'late;[lost] 5,late;work 1,swapper;idle_[k] 1'
	recording <<<"header foreign_misses=1
		$scene"
	folds 'late;[lost] 3,late;work 1,swapper;idle_[k] 1'
}

test_a_huge_loss_has_its_exact_weight() {
	printf '%s\n' 'sample work' 'loss dropped=1000000000001' | recording
	folds '[unknown];[lost] 1000000000001,app;work 1'
}

test_d_counts_a_stripped_sample_and_marks_its_stacks() {
	printf '%s\n' 'sample stripped=1 count=2 context=1' | recording
	run 0 profctl -qr profctl.rec -n 'profile-1000 { @[execname, func(arg0), stack(), ustack()] = count(); }'
	assert_equal ' app [lost] [lost] [lost] 2 ' "$(tr -s ' \n' ' ' <out)"
	assert_file err 'profctl: 2 stack drops on CPU 0\n'
}

run_tests
