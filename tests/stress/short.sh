#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# The short form of 'make stress': one round, which ends when every actor has made its steps.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/../system/lib.sh"

test_one_round_of_every_abuse_at_once() {
	"$build/tests/stress/abuse" -s 1 -c 50
}

run_tests
