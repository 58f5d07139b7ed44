#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# record --rotate, --keep and --max-size.
# shellcheck source=tests/feed/lib.sh
. "$(dirname "$0")/../feed/lib.sh"
enter_private_mounts "$@"

count() {
	find "$1" -name 'profctl-*.rec' | wc -l
}

has_files() {
	[ -d "$1" ] && (($(count "$1") >= $2))
}

samples() {
	profctl report --format folded "$@" 2>/dev/null | awk '{ n += $NF } END { print n + 0 }'
}

# end PID STATUS
end() {
	kill "$1"
	run "$2" wait "$1"
}

test_no_sample_is_lost_or_repeated_between_files() {
	local file total sum=0
	scene 'speed 100' "$alpha" "$dd cpu=1"
	run 0 profctl record -F 100 --rotate 10s -d 60 -o d
	assert_match 'next: profctl report d$' err
	total=$(taken err)
	has_files d 7
	for file in d/*; do
		run 0 profctl report - --format folded <"$file"
		assert_no_match 'damaged|cut short' err
		assert_no_match '0x|lost' out
		sum=$((sum + $(awk '{ n += $NF } END { print n + 0 }' out)))
	done
	assert_equal "$total" "$sum"
	run 0 profctl -qr d -n 'int64_t last; profile-100 /cpu == 0/ {
		@[last ? timestamp - last : 10000000] = count(); last = timestamp; }'
	assert_equal "10000000 $((total / 2))" "$(xargs <out)"
	assert_equal 4000 "$(samples d --time 'last 20s')"
	assert_equal '700 600' "$(stat -c %a d "$file" | xargs)"
}

test_the_defaults_are_a_minute_and_a_low_rate() {
	scene 'speed 500' "$alpha"
	run 0 profctl record --keep 1h -d 3m -o d
	has_files d 4
	assert_equal 1 "$(find d -name '*.rec' -not -name '*00.000Z*' | wc -l)"
	run 0 profctl report d
	assert_match '^Run: .* at 19 Hz' out
	assert_match '^Files: [^;]*$' out
}

test_only_its_own_old_files_are_deleted() {
	local own file old=20200101T000000.000Z-0000000
	scene 'speed 200' "$alpha"
	run 0 profctl record --rotate 1h -d 1 -o d
	own=$(echo d/* | sed 's/-[0-9]*T[0-9.]*Z-.*//')
	cp d/*.rec saved
	for file in "$own-${old}1.rec" "$own-${old}2.rec.bak" "d/profctl-other-${old}3.rec" d/mine.rec; do
		cp saved "$file"
	done
	echo notes >"$own-${old}4.rec"
	ln -s ../saved "$own-${old}5.rec"
	touch -hd 2020-01-01 d/*
	run 0 profctl record --rotate 5s --keep 20s -d 100 -o d
	assert_equal '2.rec.bak 3.rec 4.rec 5.rec' "$(find d -name "*$old*" | sed "s/.*$old//" | sort | xargs)"
	rm d/mine.rec d/*"$old"*
	(($(samples d) >= 15 * 19 - 1 && $(samples d) <= 25 * 19 + 1)) || fail "it kept $(samples d)"
}

test_the_folder_stays_within_its_size() {
	scene 'speed 300' "$alpha" "$omega" "$dd cpu=1"
	run 0 profctl record --rotate 5s --max-size 64k -d 5m -o d
	(($(count d) > 8 && $(cat d/* | wc -c) <= 65536 && $(count d) <= 16)) || fail "$(ls -l d)"
	run 0 profctl report d
	assert_match '^Files: [^;]*$' out
}

test_it_goes_on_after_being_killed_and_shares_its_folder_with_nobody() {
	scene 'speed 5' "$alpha"
	profctl record --rotate 1h -o d &
	wait_for prints_match in_alpha profctl report d
	run 1 profctl record --rotate 1h -o d
	assert_match 'another profctl is recording' err
	kill -KILL $!
	wait $! || true
	scene 'speed 20' "$omega"
	run 0 profctl record --rotate 1h -d 2 -o d
	run 0 profctl report d
	assert_match in_alpha out
	assert_match in_omega out
	assert_file err ''
}

test_a_small_disk_costs_only_the_oldest_files() {
	mkdir d
	mount_tmpfs d size=64k
	scene 'speed 300' "$alpha"
	run 0 profctl record --rotate 5s --keep 1d -d 5m -o d
	assert_match 'deleting the oldest files early' err
	assert_no_match lost err
	run 0 profctl report d
	assert_match '^Files: +1[0-9] from [^;]*$' out
	assert_match ' 0 dropped' out
}

test_a_full_disk_is_lost_time_until_there_is_room() {
	mkdir d
	mount_tmpfs d size=512k
	scene 'speed 10' "$alpha"
	profctl record --rotate 5s -o d 2>log &
	wait_for has_files d 2
	cat /dev/zero >d/filler 2>/dev/null || true
	wait_for grep -q 'No space left.*count as lost' log
	rm d/filler
	wait_for grep -q 'writing again' log
	end $! 0
	run 0 profctl report d
	assert_match '\[lost\]' out
	assert_equal "$(taken log)" "$(samples d)"
}

test_it_starts_on_a_full_disk_and_fails_if_that_lasts() {
	mkdir d
	mount_tmpfs d size=8k
	cat /dev/zero >d/filler 2>/dev/null || true
	scene 'speed 20' "$alpha"
	run 1 profctl record --keep 1h -F 10 -d 30 -o d
	assert_match 'the last [0-9]{3,} samples could not be written' err
	assert_equal d/filler "$(echo d/*)"
}

test_a_folder_that_was_removed_is_made_again() {
	scene 'speed 10' "$alpha"
	profctl record --rotate 10s -o d 2>log &
	wait_for has_files d 1
	wait_for rm -r d
	wait_for has_files d 1
	end $! 0
}

test_status_shows_a_rotating_recorder() {
	export XDG_RUNTIME_DIR=$PWD
	((EUID)) || mount_tmpfs /run
	scene 'speed 10' "$alpha"
	at_exit 'profctl stop'
	run 0 profctl start --rotate 5s -o d
	wait_for prints_match in_alpha profctl status
	run 1 profctl start --rotate 6s -o d
	run 0 profctl stop
}

test_bad_usage_is_named() {
	scene "$alpha"
	run 2 profctl record --rotate 1m
	assert_match 'give -o DIR' err
	run 2 profctl record --rotate 10ms -o d
	run 2 profctl record --max-size 1k -o d
	run 2 profctl record --keep 1h --top 3 -o d
	touch file
	run 1 profctl record --rotate 1m -o file
	assert_match 'file: cannot use it as a folder' err
	run 127 profctl record --rotate 1m -o d -- no-such-command
	assert_equal 0 "$(count d)"
}

run_tests
