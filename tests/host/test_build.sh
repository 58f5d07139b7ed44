#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# The module's build, when it cannot work; and the test runner's own verdicts.
# shellcheck source=tests/tap.sh
. "$(dirname "$0")/../tap.sh"

test_no_headers_stops_the_build_with_the_reason() {
	run 2 make -C "$top" module "BUILD=$PWD" KDIR=/nowhere
	assert_match '^No kernel headers in /nowhere' err
}

test_a_broken_compiler_is_not_taken_for_an_old_kernel() {
	printf '#!/bin/sh\ncase "$*" in *probes/*) exit 1 ;; esac\nexec gcc-12 "$@"\n' >broken-cc
	chmod +x broken-cc
	run 2 make -C "$top" module "BUILD=$PWD" "KDIR=$("$top/tools/vm/kernel" 6.1)/build" \
		"CC=$PWD/broken-cc"
	assert_match 'broken-cc cannot compile for this kernel' err
	assert_equal '' "$(find . -name '*.o')"
}

test_the_runner_fails_a_program_that_stops_early_or_runs_nothing() {
	echo 'echo 1..2; echo ok 1 - first' >early.sh
	echo 'echo 1..1; echo ok 1 - first; exit 3' >crash.sh
	echo 'echo 1..2; echo "ok 1 - a # SKIP why"; echo not ok 2 - b' >mixed.sh
	: >nothing.sh
	run 0 "$top/tests/run-programs" early.sh crash.sh mixed.sh nothing.sh
	assert_equal 'PASS FAIL PASS FAIL SKIP FAIL FAIL' "$(cut -c1-4 out | xargs)"
}

run_tests
