#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Each example script, against a workload whose profile is known.
# shellcheck disable=SC2016 # D has backticks, and awk dollar signs, of their own.

# shellcheck source=tests/system/user_stacks.sh
. "$(dirname "$0")/user_stacks.sh"

# example NAME [ARGUMENT...]: for two seconds.
example() {
	run 0 "$top/Documentation/examples/$1" "${@:2}" 2
	assert_no_match 'error on' err
}

# assert_row AWK-CONDITION: some line of 'out' meets it.
assert_row() {
	awk "$1 { found = 1 } END { exit !found }" out ||
		fail "line ${BASH_LINENO[0]}: no row with $1 in: $(head -60 out)"
}

start_in_kernel() {
	dd if=/dev/urandom of=/dev/null bs=1M &
}

test_kernel_functions_finds_the_random_number_generator() {
	start_in_kernel
	example kernel-functions.d
	assert_match '^ +[0-9]+  [a-z0-9_]+`.*(chacha|random)' out
	(($(wc -l <out) <= 22))
}

test_kernel_modules_finds_a_spinning_module() {
	insmod "$modules/tests/modules/spinner_a.ko"
	at_exit 'rmmod spinner_a'
	while :; do echo 100 >/sys/module/spinner_a/parameters/spin; done &
	example kernel-modules.d
	assert_row '$2 == "spinner_a" && $1 > 100'
}

test_user_functions_puts_the_hottest_last() {
	example user-functions.d -c 'alpha 60000'
	grep . out | tail -1 >last
	assert_match '^ +[0-9]+  alpha`(in_alpha|burn)$' last
}

test_flame_stacks_has_both_kinds_after_three_spare_lines() {
	start_target alpha 60000
	start_in_kernel
	example flame-stacks.d
	assert_equal '' "$(head -3 out)"
	fold
	assert_match 'alpha`in_alpha;alpha`run;alpha`main;' folded
	assert_match 'vmlinux`[a-z_]*random.*;libc[^;]*`' folded
}

test_cpu_utilization_shows_a_busy_cpu_as_busy() {
	taskset -c 0 spin &
	example cpu-utilization.d
	assert_equal 2 "$(grep -c 'CPU   USER KERNEL   IDLE' out)"
	assert_row '$1 == "0" && $2 > $3 + $4 && $2 + $3 + $4 <= 105'
}

test_top_puts_the_busiest_first() {
	spin &
	example top.d
	# Of either second, since a late tick cuts the next one short.
	grep -A1 COMMAND out >first
	assert_match "^ +$! spin +[0-9]{2,3}\$" first
}

test_subsecond_sees_a_steady_load_all_through_the_second() {
	spin &
	example subsecond.d
	assert_equal 2 "$(grep -c 'busy samples by millisecond' out)"
	for offset in 100 500 900; do
		assert_match "^ +$offset \\|@* +[1-9]" out
	done
}

test_timer_lateness_has_a_histogram_for_each_cpu() {
	example timer-lateness.d
	assert_equal "$(nproc)" "$(grep -c '^CPU [0-9]*, nanoseconds late:$' out)"
	assert_match '^ +[0-9]+ \|@+ *[0-9]+ *$' out
	assert_match '^Worst: [1-9][0-9]* ns$' out
}

test_priorities_shows_a_niced_process() {
	nice -n 7 spin &
	example priorities.d
	assert_row '$1 == 127 && $3 == "spin" && $4 > 50'
}

# The last tick can be late, so the bound on the time charged comes from the clock.
test_cgroups_charges_a_process_to_its_group() {
	local began
	mkdir /sys/fs/cgroup/example
	at_exit 'rmdir /sys/fs/cgroup/example'
	spin &
	echo $! >/sys/fs/cgroup/example/cgroup.procs
	began=${EPOCHREALTIME/./}
	example cgroups.d
	assert_row '$2 == "/example" && $1 > 200 && $1 <= '$(((${EPOCHREALTIME/./} - began) / 1000))
}

test_run_lengths_sees_processes_take_turns() {
	for name in first second third; do
		taskset -c 0 spin "$name" &
	done
	example run-lengths.d
	assert_match '^  first +$' out
	assert_match '^  second +$' out
	assert_match '^ +(1|2|4|8|16) \|@+' out
}

test_user_kernel_tells_the_two_apart() {
	spin &
	start_in_kernel
	example user-kernel.d
	assert_row '$1 == "spin" && $3 > $4 && $2 == $3 + $4'
	assert_row '$1 == "dd" && $4 > $3 && $2 == $3 + $4'
}

run_tests
