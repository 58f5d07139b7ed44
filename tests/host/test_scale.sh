#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Small runs of the replay benchmark, which fails by itself on any wrong stack or count.
# shellcheck source=tests/tap.sh
. "$(dirname "$0")/../tap.sh"

# expect WORKLOAD USER-FRAMES: over several rounds, so that the rings wrap.
expect() {
	local samples rows frames
	run 0 "$build/tests/bench/replay" "$1" 80001 300 7 256
	read -r samples rows _ _ frames _ <out
	assert_equal "80001 300 $2" "$samples $rows $frames"
}

test_256_cpus_of_frame_pointer_stacks_are_counted_exactly() {
	expect fp 22
}

test_256_cpus_of_copied_stacks_are_counted_exactly() {
	expect cfi 24
}

test_256_cpus_of_kernel_stacks_are_counted_exactly() {
	expect kernel 3
}

run_tests
