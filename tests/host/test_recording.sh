#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Files that are no recording, and the recordings of each format version.
# shellcheck disable=SC2016 source=tests/lang/lib.sh
. "$(dirname "$0")/../lang/lib.sh"

# never_opens MESSAGE FILE
never_opens() {
	run 1 profctl report "$2"
	assert_file err 'profctl: %s: %s\n' "$2" "$1"
}

test_foreign_files_are_named_for_what_they_are() {
	mkdir folder
	: >empty
	printf 'PERFILE2\0\0\0\0' >perf.data
	printf '\211PROFCTL\2\0\1\0' >newer
	echo 'some text' >notes
	never_opens 'the folder has no recordings, which end in .rec' folder
	never_opens 'not a profctl recording: it is empty' empty
	never_opens "not a profctl recording: it is perf's data, which \`perf report\` reads" perf.data
	never_opens 'not a profctl recording' notes
	never_opens 'the recording has format version 2.1, and this profctl reads up to version 1: use a newer profctl' newer
}

test_a_dash_is_standard_input() {
	run 0 profctl -qr - -n 'profile-1000 { @ = count(); }' < <(cat "$top/tests/recordings/version-1.rec")
	assert_match '^ +2$' out
}

# The file is kept as it was written. It must open in every later release.
test_version_1_opens_whole() {
	run 0 profctl -qr "$top/tests/recordings/version-1.rec" -n 'profile-1000 {
		printf("%d %d %d/%d %s %s %d %d %d %x%k%k", walltimestamp, cpu, pid, tid, execname, cgroup,
			uid, arg2, vtimestamp, arg1, stack(), ustack()); }'
	assert_equal "1700000001001000000 1 7/8 dd /a 1000 30 400 0 vmlinux\`copy+0x10 vmlinux\`do_read+0x10 \
libc\`read+0x10 app\`main+0x10 1700000001002000000 0 9/9 js /b 0 0 0 6020 jit\`hot+0x20 app\`main+0x10 [truncated] " \
		"$(tr -s ' \n' ' ' <out)"
	assert_file err 'profctl: 2 drops on CPU 1\nprofctl: 2 user stacks: 1 truncated\n'
}

test_version_1_1_opens_whole() {
	run 0 profctl report "$top/tests/recordings/version-1.1.rec" --format trace-json
	assert_match '"name":"serve".*"ts":9.000,.*"arg0":7,"arg1":-1,"value":42' out
	assert_match '"name":"request-start".*"arg0":-5,"arg1":"unreadable"' out
	assert_match '"name":"parse".*"call_site":"main\+0x24"' out
	assert_match '"dropped":3,"missed_returns":2' out
}

test_version_1_2_opens_whole() {
	run 0 profctl report "$top/tests/recordings/version-1.2.rec" --format trace-json
	assert_match '"name":"serve".*"arg0":7,"value":42,"offset":28' out
	run 0 profctl report "$top/tests/recordings/version-1.2.rec"
	assert_match '^Samples: 3 taken, 3 dropped, 2 missed, 1 throttled$' out
}

test_hits_are_not_samples() {
	cp "$top/tests/recordings/version-1.1.rec" profctl.rec
	run 0 profctl report --by thread
	assert_no_match worker out
	assert_match '^Samples: 1 taken, 0 dropped, 0 missed, 0 throttled$' out
	assert_match '^Hits:    5 taken, 3 dropped, 2 returns missed$' out
	run 0 profctl report --cpus 0
	assert_match '^Hits:    3 taken, 0 dropped, 0 returns missed$' out
	run 0 profctl report --format folded
	assert_file out 'app;main;serve 1\n'
	run 0 profctl -qr profctl.rec -n 'profile-1000 { printf("%d\n", tid); }'
	assert_file out '100\n\n'
	assert_file err ''
}

run_tests
