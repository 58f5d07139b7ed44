#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# The text of perf script, and folded stacks, read by speedscope.
# shellcheck source=tests/host/formats/lib.sh
. "$(dirname "$0")/formats/lib.sh"

test_the_text() {
	record <<-'END'
		module app path=/opt/my\x20app
		sample tid=101 cpu=1 k:ext4`read k:sys_read main+0x24 user_truncated=1
		sample comm=Worker\x202 interval=2000000
	END
	convert perf-script text
	assert_file text '%s\n\t%16s %s\n\t%16s %s\n\t%16s %s\n\t%16s %s\n\n%s\n\t%16s %s\n\n' \
		'app   100/101   [001]     1.001000:    1000000 cpu-clock: ' \
		ffffffff81001010 'read+0x10 ([ext4])' \
		ffffffff81002010 'sys_read+0x10 ([kernel.kallsyms])' \
		3024 'main+0x24 (/opt/my\x20app)' \
		0 '[truncated] ([unknown])' \
		'Worker_2   100/100   [000]     1.003000:    2000000 cpu-clock: ' \
		0 '[no stack] ([unknown])'
}

test_threads_and_stacks() {
	record_plain
	convert perf-script text
	speedscope text
	holds seen <<-'END'
		app pid: 100 tid: 100 | main | work | 0.009
		app pid: 100 tid: 101 | main | read | do_read | 0.001
		node pid: 200 tid: 200 | [truncated] | hot | 0.001
	END
}

test_awkward_names() {
	record_awkward
	convert perf-script text
	assert_equal 28 "$(grep -c 'cpu-clock: $' text)"
	speedscope text
	holds seen <<-'END'
		a;b_12 pid: 1 tid: 1 | main | f<void (*)()> | 1
		\x23x pid: 2 tid: 2 | main | </script> | 0.001
		[unnamed] pid: 3 tid: 3 | main | <!--<script> | 0.002
		a\x0a\x0ab pid: 4 tid: 4 | main | a;b\x0ac | 0.003
		\x1b[31m pid: 5 tid: 5 | main | a\xe2\x80\xa8b | 0.004
		caf\xc3 pid: 6 tid: 6 | main | line 12 | 0.005
		7  pid: 7 tid: 7 | main | "\é\xc3 | 0.006
	END
}

test_folded_stacks_with_awkward_names() {
	record_awkward
	convert folded text
	speedscope text
	assert_equal '7 28' "$(awk -F' [|] ' 'NF == 5 { n++; sum += $5 } END { print n, sum }' seen)"
}

run_tests
