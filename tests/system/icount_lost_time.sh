#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# What a stopped reader or a late timer loses keeps its weight.
# shellcheck disable=SC2016 source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"

# The ring holds a few dozen samples, and the rest are stripped or dropped.
test_a_stalled_recording_still_has_all_of_its_targets_time() {
	local target recorder total lost
	spin &
	target=$!
	profctl record -F 4999 --bufsize 256k -p $target 2>record.err &
	recorder=$!
	wait_for test -s profctl.rec
	kill -STOP $recorder
	sleep 0.2
	kill -INT $recorder
	kill -CONT $recorder
	wait $recorder
	kill $target

	run 0 profctl report --format folded
	assert_match 'counts as \[lost\]$' err
	! grep -v '^spin;' out || fail "some time is under another process"
	total=$(awk '{ sum += $NF } END { print sum }' out)
	lost=$(sed -n 's/^spin;\[lost\] //p' out)
	((lost > 500)) || fail "only $lost of $total were lost"
	run 0 profctl report
	# A period that falls due just as the probe stops is missed, and is nobody's.
	awk -v total="$total" '/^Samples:/ { print $2 + $4 + $6 + $8 - total }' out >unowned
	assert_match '^[01]$' unowned
	run 0 profctl -qr profctl.rec -n 'profile-4999 { @[execname, ustack()] = count(); }'
	assert_match '^ +\[lost\]$' out
	assert_match '[0-9]+ stack drops on CPU 0' err
}

# Each hold is 50 ms long.
test_missed_periods_are_lost_time_of_the_task_that_kept_interrupts_off() {
	local hold='echo 1 >/sys/module/irqs_off/parameters/hold' lost
	insmod "$modules/tests/modules/irqs_off.ko"
	at_exit 'rmmod irqs_off'
	run 0 profctl record -F 4999 -- sh -c "$hold"
	run 0 profctl report --format folded
	lost=$(sed -n 's/^sh;\[lost\] //p' out)
	((lost > 175 && lost < 325)) || fail "$lost periods of 250 are lost time"

	mkfifo started finish
	profctl record -o bystander.rec -- sh -c 'echo >started; read -r line <finish' 2>record.err &
	read -r <started
	sh -c "$hold"
	echo >finish
	wait $!
	run 0 profctl report bystander.rec
	assert_match ' [0-2] missed' out
}

run_tests
