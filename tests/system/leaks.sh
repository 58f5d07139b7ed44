#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Runs after all the other tests on the debug kernel, so it finds their leaks too.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"

test_kmemleak_finds_nothing_after_kill_9_and_rmmod() {
	profctl -n 'profile-997,tick-100 { @[stack()] = count(); } tick-10 { printf("on"); }' >out &
	wait_for grep -q ':tick-10 on' out
	kill -KILL $!
	wait $! || true
	rmmod dtrace_profile

	# kmemleak ignores objects under 5 s old, and reports one only at the second scan.
	sleep 5
	echo scan >/sys/kernel/debug/kmemleak
	echo scan >/sys/kernel/debug/kmemleak
	assert_equal '' "$(cat /sys/kernel/debug/kmemleak)"
}

# kmemleak does not follow whole pages.
test_no_ring_is_still_mapped() {
	load_module
	profctl -n 'tick-10 { printf("on"); }' >out &
	wait_for grep -q ':tick-10 on' out
	assert_match 'dtrace_profile.*vmap' /proc/vmallocinfo
	kill -KILL $!
	wait $! || true
	assert_no_match 'dtrace_profile.*vmap' /proc/vmallocinfo
}

test_no_injected_fault_has_hit_kmemleak() {
	dmesg >log
	assert_no_match 'kmemleak: Cannot' log
}

test_lockdep_is_still_watching() {
	assert_match '^ debug_locks: +1$' /proc/lockdep_stats
}

run_tests
