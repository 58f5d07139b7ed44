#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# D programs on recordings.
# shellcheck disable=SC2016 source=tests/lang/lib.sh
. "$(dirname "$0")/../lang/lib.sh"

# Ten samples a millisecond apart: six in the kernel, and four in two user functions.
record() {
	"$build/tests/tools/make_recording" rec <<-EOF
		header target_pid=7 ${1-}
		sample count=6 pid=7 comm=dd cgroup=/a cgroup_id=5 k:copy k:do_read libc\`read main
		sample count=3 pid=7 comm=dd bias=0x5000 hot main
		sample pid=8 comm=sh cpu=1 user_incomplete=1 cold
		loss cpu=1 dropped=2
		end time=1010500000
	EOF
}

replays() {
	run 0 profctl -qr rec -n "$2"
	assert_equal "$1" "$(sed 's/  */ /g' out | tr -s '\n' '|')"
}

test_stacks_keep_their_names_and_marks() {
	record
	replays '| vmlinux`copy+0x10| vmlinux`do_read+0x10| libc`read+0x10| app`main+0x10| 6|' \
		'profile-1000 /arg0/ { @[stack(), ustack()] = count(); }'
	replays '| app`cold+0x10| [incomplete]| 1|' 'profile-1ms /pid != $target/ { @[ustack()] = count(); }'
	assert_match '^profctl: 1 user stack: 1 incomplete$' err
	assert_match '^profctl: 2 drops on CPU 1$' err
}

test_symbols_resolve_through_the_samples_own_frames() {
	record
	replays 'vmlinux`copy vmlinux`do_read vmlinux 6|' \
		'profile-1000 /arg0/ { @[func(arg0), func(caller), mod(arg0)] = count(); } END { printa("%a %a %a %@d\n", @); }'
	replays 'app`hot app`main app 3|' 'profile-1000 /arg1 && pid == 7/ {
		@[ufunc(arg1), ufunc(ucaller), umod(arg1)] = count(); } END { printa("%A %A %A %@d\n", @); }'
	replays 'vmlinux`copy+0x10|' 'profile-1000 /arg0/ { @[arg0] = count(); } END { printa("%a\n", @); }'
}

test_a_leaf_is_not_named_for_a_call_that_returns_there() {
	"$build/tests/tools/make_recording" rec <<-EOF
		sample k:leaf@0xffffffff81000100 k:before@0xffffffff81000000+0x20
		sample k:after@0xffffffff81000020+0
	EOF
	replays 'vmlinux`leaf|vmlinux`after|' 'profile-1000 { printf("%a\n", func(arg0)); }'
}

test_ticks_fire_in_recorded_time() {
	record
	replays '0 1004500000 4|1 1009000000 4|end 1010500000 2|' 'profile-1000 { n++; }
		tick-4500us { printf("%d %d %d\n", cpu, timestamp, n); n = 0; } END { printf("end %d %d\n", timestamp, n); }'
	run 3 profctl -qr rec -n 'profile-1000 { @ = count(); } tick-2500us { exit(3); }'
	assert_match '^ +2$' out
}

test_the_machine_is_the_recorded_one() {
	record 'cpus=48 wall=5'
	replays '/a 48 5|' 'profile-1000 { printf("%s %d %d\n", cgroup, `ncpus, walltimestamp - timestamp); exit(0); }'
}

test_what_was_not_recorded_is_refused() {
	record
	refuses 'profile-997 was not recorded: this recording has profile-1000' profile-997 -r rec
	refuses 'no task or stack' 'tick-1s { trace(pid); }' -r rec
	refuses 'no task or stack' 'tick-1s { @[stack()] = count(); }' -r rec
	refuses 'command lines are not recorded' 'profile-1000 { trace(execargs); }' -r rec
	refuses 'record with --idle' 'profile-1000 /idle/' -r rec
	refuses '-c and -p need live samples' BEGIN -r rec -c true
	refuses 'nosuch: cannot open the recording' BEGIN -r nosuch
	replays '| 10|' 'profile-1000 /!idle/ { @ = count(); }'
	record idle=1
	replays '|' 'profile-1000 /idle/ { @ = count(); }'
}

test_a_report_takes_memory_for_stacks_and_not_for_samples() {
	"$build/tests/tools/make_recording" rec <<<'random count=2000000 stacks=1000'
	ulimit -d 32768
	run 0 "$build/profctl" report rec
	assert_match '^Samples: 2000000 taken' out
	run 0 "$build/profctl" -qr rec -n 'profile-1000 { @ = count(); }'
	assert_match ' 2000000$' out
}

run_tests
