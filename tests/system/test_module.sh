#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Loading and unloading, and the example client.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"

test_the_example_client_changes_rate() {
	run 0 example-client
	assert_equal '10 10309278,10 1003009' "$(awk '{ print $NF }' out | uniq -c | xargs -L1 | paste -sd,)"
}

test_rmmod_waits_for_consumers_and_succeeds_after_kill_9() {
	at_exit load_module
	profctl -n 'profile-997 { @[stack()] = count(); } tick-10 { printf("on"); }' >ticks &
	wait_for grep -q ':tick-10 on' ticks
	run 1 rmmod dtrace_profile
	kill -KILL $!
	wait $! || true
	rmmod dtrace_profile
	test ! -e /dev/dtrace
	test ! -e /proc/sys/kern
}

test_timers_run_only_while_a_probe_does() {
	exec 3</dev/dtrace/profile
	assert_no_match 'dtp_' /proc/timer_list
	profctl -n 'profile-1h,tick-1h {} tick-10 { printf("on"); }' >ticks &
	wait_for grep -q ':tick-10 on' ticks
	assert_equal "$(nproc)" "$(grep -c dtp_profile_fire /proc/timer_list)"
	kill -TERM $!
	wait $!
	assert_no_match 'dtp_' /proc/timer_list
}

run_tests
