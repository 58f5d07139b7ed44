#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# With no flags, every sample gets out of the rings: under deep stacks, a crowd or a blocked output.
# shellcheck disable=SC2016,SC2119 source=tests/system/user_stacks.sh
. "$(dirname "$0")/user_stacks.sh"

# Only ustack() makes profctl count the stacks that are not whole.
by_depth='/execname == "heavy"/ { @[ustackdepth] = count(); @stacks[ustack()] = count(); }
	END { printa("%d %@d\n", @); trunc(@stacks); }'
lost='drops? on CPU|throttled'

# assert_deep SAMPLES FRAMES: 'out' has at least so many samples with at least so many frames.
assert_deep() {
	local count
	count=$(awk -v frames="$2" '$1 >= frames { sum += $2 } END { print sum + 0 }' out)
	((count >= $1)) || fail "line ${BASH_LINENO[0]}: only $count are that deep: $(cat out err)"
}

test_half_a_megabyte_of_stack_is_recorded_whole() {
	run 0 profctl record -- heavy threads 1 2000 200
	run 0 profctl report
	assert_match '^Samples: [0-9]{3} taken, 0 dropped, 0 missed, 0 throttled' out
	assert_match '^Stacks: +0 truncated' out
	run 0 profctl report --format folded
	assert_match ';work;(descend;){2000}bottom ' out
}

test_4000_frames_are_whole_at_a_low_rate_too() {
	run 0 profctl -qc 'heavy main 1 4000 200' -n "profile-97 $by_depth"
	assert_no_match "$lost|truncated" err
	assert_deep 5 4000
	run 0 profctl record -F 97 --format folded -- heavy main 1 4000 200
	awk '{ print gsub(/;descend/, ""), $NF }' profctl.folded >out
	assert_deep 5 4000
}

test_a_stack_that_costs_too_much_is_cut_and_not_lost() {
	run 0 profctl -qc 'heavy main 1 8000 400' -n "profile-4999 $by_depth"
	assert_no_match "$lost|were late" err
	assert_match ' truncated' err
	assert_deep 500 200
}

# Their samples fill the ring twice over.
test_1000_busy_threads_lose_nothing() {
	run 0 profctl -qc 'heavy threads 1000 200 600' -n "profile-997 $by_depth"
	assert_no_match "$lost|truncated" err
	assert_deep 400 200
}

# A nice value is of no use against these.
test_500_busy_sessions_lose_nothing() {
	run 0 profctl -qc 'heavy sessions 500 200 600' -n "profile-997 $by_depth"
	assert_no_match "$lost|truncated" err
	assert_deep 400 200
}

# behind_a_full_pipe [FLAG...]: leaves in $grown_kb how much memory that took.
behind_a_full_pipe() {
	local before
	mkfifo pipe
	profctl -q "$@" -n 'tick-10ms /!ticks++/ { printf("%60000s%60000s\n", "", ""); }' \
		-n "profile-997 $by_depth" >pipe 2>err &
	exec 3<pipe
	read -rN1 <&3
	before=$(awk '/^RssAnon/ { print $2 }' /proc/$!/status)
	heavy main 1 200 600
	grown_kb=$(($(awk '/^RssAnon/ { print $2 }' /proc/$!/status) - before))
	kill -INT $!
	sed 1d <&3 >out
	wait $!
}

test_a_blocked_output_loses_nothing() {
	behind_a_full_pipe
	assert_no_match "$lost|truncated" err
	assert_deep 500 200
}

# The samples come to 30 MB. A huge page can round a megabyte up to two.
test_a_small_buffer_bounds_the_backlog() {
	behind_a_full_pipe -b 1m
	assert_match ' drops on CPU 0$' err
	((grown_kb <= 4096)) || fail "it grew by $grown_kb KB"
}

# scheduling [WRAPPER...]: the policy and nice value of profctl's threads, system() and the command.
scheduling() {
	echo 'for task in /proc/$1/task/*; do cut -d" " -f41,19 $task/stat; done' >show
	echo 'until [ -e shown ]; do sleep 0.1; done; exec sh show $$' >job
	rm -f shown
	run 0 "$@" profctl -qwc 'sh job' -n 'tick-100ms /!ticks++/ {
		system("sh show $PPID; sh show $$; touch shown"); }'
	grep . out | paste -sd,
}

test_only_profctl_gets_a_higher_priority_and_only_if_it_may() {
	assert_equal '-20 0,-20 1,0 0,0 0' "$(scheduling)"
	assert_equal '5 0,5 0,5 0,5 0' "$(scheduling nice -n 5)"
	assert_equal '0 0,0 0,0 0,0 0' "$(scheduling setpriv --bounding-set -sys_nice)"
}

# Only ordinary threads get the time that real-time ones must leave.
test_a_real_time_task_that_never_sleeps_does_not_hang_profctl() {
	local TIMEFORMAT=%0U # This clock leaps while the guest waits for a file, so count CPU time.
	{ time run 0 profctl -qc 'chrt -f 50 heavy main 1 1 60000' -n 'tick-100ms { exit(0); }'; } 2>seconds
	(($(<seconds) < 30)) || fail "it waited for the task"
}

run_tests
