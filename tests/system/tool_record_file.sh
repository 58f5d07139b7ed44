#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# The file that profctl record leaves, also when things go wrong.
# shellcheck disable=SC2016 # The commands have dollar signs of their own.

# shellcheck source=tests/system/user_stacks.sh
. "$(dirname "$0")/user_stacks.sh"

unset SUDO_UID SUDO_GID

# Each zstd frame follows its length and a check of that.
chunks_of() {
	perl -0777 -ne 'for (my $at = index($_, "\x28\xb5\x2f\xfd"); $at < length; $at += $size + 8) {
		$size = unpack "V", substr $_, $at - 8, 4;
		print substr $_, $at, $size;
	}' "$1"
}

test_earlier_files_are_kept_and_a_failed_start_moves_nothing() {
	echo first >profctl.rec.old
	echo second >profctl.rec
	echo junk >unrunnable
	chmod +x unrunnable
	ln -s profctl.rec link
	run 126 profctl record -- ./unrunnable
	run 1 profctl record -F 1000000
	run 1 profctl record -d 1 -o link
	assert_match 'symbolic link' err
	assert_equal 'profctl.rec profctl.rec.old second' "$(echo profctl.rec*) $(<profctl.rec)"
	run 0 profctl record -q -d 10ms
	assert_equal 'profctl: the earlier file is now profctl.rec.old.2' "$(<err)"
	assert_equal 'first second' "$(<profctl.rec.old) $(<profctl.rec.old.2)"
}

test_a_link_of_another_user_leads_no_recording_elsewhere() {
	mkdir private
	echo precious >private/file
	ln -s private link
	chown -h 65534 link
	run 1 profctl record -d 10ms -o link/file
	assert_match "link: it is another user's symbolic link" err
	assert_equal 'private/file precious' "$(echo private/*) $(<private/file)"
}

test_a_format_leaves_no_recording() {
	SUDO_UID=65534 run 0 profctl record --format folded -- alpha 100
	assert_match 'in_alpha' profctl.folded
	assert_equal 'profctl.folded 65534' "$(stat -c '%n %u' profctl*)"
	SUDO_UID=65534 run 0 profctl record --format ctf -d 10ms
	assert_equal '65534 65534' "$(stat -c %u profctl.ctf profctl.ctf/metadata | xargs)"
	run 1 profctl record --format folded -d 1
	assert_match "another user's" err
}

test_a_killed_recorder_leaves_a_readable_file() {
	start_target shapes chain
	profctl record -p "$target" &
	wait_for shows leaf profctl report
	run 1 profctl record -d 1
	assert_match 'another profctl is recording' err
	kill -KILL $!
	run 0 profctl report
	assert_match leaf out
	assert_match '^profctl: ' err
}

test_a_full_disk_ends_the_run_with_a_readable_file() {
	mkdir small
	mount -t tmpfs -o size=256k none small
	at_exit 'umount small'
	start_target shapes chain
	profctl record -o small/a -p "$target" 2>said &
	wait_for shows leaf profctl report small/a
	dd if=/dev/zero of=small/filler bs=4k 2>/dev/null || true
	run 1 wait $!
	assert_match 'small/a.*No space left on device' said
	run 0 profctl report small/a
	assert_match leaf out
}

test_the_file_is_small_and_holds_no_stack_bytes() {
	SECRET=swordfish-1234 start_target secret
	run 0 profctl record -d 4 -p "$target"
	chunks_of profctl.rec | zstd -dc >plain
	assert_match 'libc\.so' plain
	assert_no_match swordfish plain
	count=$(sed -n 's/^profctl: \([0-9]*\) samples[ ].*next:.*/\1/p' err)
	size=$(stat -c %s profctl.rec)
	((size <= 20 * count)) || fail "$size bytes for $count samples"
}

run_tests
