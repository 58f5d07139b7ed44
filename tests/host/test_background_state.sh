#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Where start, status and stop keep their state for a user who is not root.
# shellcheck source=tests/lang/lib.sh
. "$(dirname "$0")/../lang/lib.sh"
# shellcheck source=tests/host/other_user.sh
. "$(dirname "$0")/other_user.sh"

# Root takes another's part, who may not be able to reach the build folder.
prepare() {
	cp "$build/sanitized/profctl" .
	mkdir runtime
	export XDG_RUNTIME_DIR=$PWD/runtime
	user=()
	((EUID)) && return
	chmod 755 . profctl
	give_away runtime
	user=(setpriv --reuid "$OTHER" --regid "$OTHER" --clear-groups)
	"${user[@]}" test -w "$XDG_RUNTIME_DIR" || skip 'no other user can reach this folder'
}

all_refuse() {
	for command in start status stop; do
		run 1 "${user[@]}" ./profctl "$command"
		assert_match "$1" err
	done
}

test_the_state_is_private() {
	prepare
	umask 0
	run 0 "${user[@]}" ./profctl status
	assert_match '^Not recording' out
	assert_equal '700 600 600' "$(stat -c %a runtime/profctl{,/state,/log} | xargs)"
}

test_there_must_be_a_place_for_it() {
	prepare
	XDG_RUNTIME_DIR='' all_refuse 'set XDG_RUNTIME_DIR'
	XDG_RUNTIME_DIR=runtime all_refuse 'set XDG_RUNTIME_DIR'
}

test_a_folder_that_others_can_write_is_refused() {
	prepare
	"${user[@]}" mkdir -m 770 runtime/profctl
	all_refuse 'others can write there'
	rmdir runtime/profctl
}

test_a_folder_of_another_user_is_refused() {
	prepare
	OTHER=$((OTHER + 1))
	mkdir -m 755 runtime/profctl
	give_away runtime/profctl
	all_refuse 'others can write there'
}

test_links_are_not_followed() {
	prepare
	"${user[@]}" mkdir -m 700 runtime/elsewhere
	"${user[@]}" ln -s elsewhere runtime/profctl
	all_refuse 'cannot open the folder for the state'
	rm runtime/profctl
	"${user[@]}" mkdir -m 700 runtime/profctl
	for name in state log; do
		"${user[@]}" ln -sf ../elsewhere/file "runtime/profctl/$name"
		all_refuse 'cannot open the state'
		rm "runtime/profctl/$name"
	done
	rmdir runtime/elsewhere
}

run_tests
