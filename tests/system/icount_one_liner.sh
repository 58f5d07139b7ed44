#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# The README's one-liner, as typed. An idle minute passes quickly when the clock counts instructions.
# shellcheck disable=SC2016 source=tests/system/stacks.sh
. "$(dirname "$0")/stacks.sh"

test_the_one_liner_runs_as_typed() {
	(sleep 10 && dd if=/dev/zero of=/dev/null bs=1M count=500 status=none) &
	run 0 profctl -x stackframes=100 -n 'profile-197 /arg0/ {@[stack()] = count();} tick-60s {exit(0);}'

	assert_equal "profctl: description 'profile-197 ' matched 2 probes" "$(<err)"
	assert_equal 'CPU     ID                    FUNCTION:NAME' "$(head -1 out)"
	assert_match '^  0 +[0-9]+                        :tick-60s $' out
	fold_stacks out >folded
	assert_match '^[^ ]*vmlinux`read_zero\+0x[0-9a-f]+;vmlinux`vfs_read\+.*entry_SYSCALL_64' folded
	assert_no_match '(^|;)0x' folded

	# Nearly all of the minute is spent in the kernel, idle.
	total=$(awk '{ sum += $NF } END { print sum }' folded)
	((total <= 197 * 60 && total >= 197 * 60 * 995 / 1000)) || fail "$total samples"
}

run_tests
