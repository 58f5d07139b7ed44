#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# The fuzz targets still take their seeds. 'make fuzz' is what searches for more.
# shellcheck source=tests/tap.sh
. "$(dirname "$0")/../tap.sh"

# takes_seeds TARGET LEAST: none harms it, and at least so many get past its checks.
takes_seeds() {
	local accepted

	"$top/tests/fuzz/seeds" "$1" seeds
	"$top/tests/fuzz/words" "$1" >words
	assert_match '^".+"$' words
	run 0 "$build/tests/fuzz/replay/$1" seeds/*
	read -r accepted _ <out
	((accepted >= $2)) || fail "$(<out)"
}

test_d() { takes_seeds d 400; }
test_jit() { takes_seeds jit 15; }
test_probe_name() { takes_seeds probe_name 10; }
test_recording() { takes_seeds recording 10; }
test_ring() { takes_seeds ring 5; }
test_unwind() { takes_seeds unwind 10; }
test_usdt() { takes_seeds usdt 20; }

run_tests
