#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# profctl start, status and stop for a user who has CAP_PERFMON and the device's group.

# shellcheck source=tests/system/user_stacks.sh
. "$(dirname "$0")/user_stacks.sh"

as_user() {
	XDG_RUNTIME_DIR=$PWD/runtime setpriv --reuid 65534 --regid 0 --clear-groups \
		--inh-caps +perfmon --ambient-caps +perfmon ./profctl "$@"
}

test_each_user_has_a_recorder_of_their_own() {
	mkdir runtime
	cp "$build/profctl" .
	chown 65534 . runtime
	at_exit 'chmod 600 /dev/dtrace/profile'
	chmod 660 /dev/dtrace/profile
	at_exit 'as_user stop'
	run 0 as_user start -F 97
	run 0 as_user status
	assert_match '^Recording, as pid' out
	run 0 profctl status
	assert_match '^Not recording' out
	run 0 as_user stop
	assert_match "^File: +$PWD/profctl.rec\$" out
	assert_equal '600 65534' "$(stat -c '%a %u' profctl.rec)"
	run 0 as_user report
	assert_match ' at 97 Hz$' out
}

run_tests
