#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Folded stacks.
# shellcheck source=tests/host/formats/lib.sh
. "$(dirname "$0")/formats/lib.sh"

test_stacks_are_merged_by_name_and_sorted() {
	record_plain
	convert folded text
	holds text <<-'END'
		app;main;read;do_read_[k] 2
		app;main;work 6
		node;[truncated];hot_[j] 2
	END
}

test_marks() {
	record <<-'END'
		sample comm=a k:f kernel_truncated=1 g user_incomplete=1
		sample comm=b
	END
	convert folded text
	holds text <<-'END'
		a;[incomplete];g;[truncated]_[k];f_[k] 1
		b;[no stack] 1
	END
}

test_a_longer_interval_weighs_more() {
	printf '%s\n' 'sample count=2 f' 'sample count=2 interval=4000000 g' | record
	convert folded text
	assert_file text 'app;f 2\napp;g 8\n'
}

test_awkward_names() {
	record_awkward
	convert folded text
	holds text <<-'END'
		7;main;"\é\xc3 7
		[unnamed];main;<!--<script> 3
		\x1b[31m;main;a\xe2\x80\xa8b 5
		\x23x;main;</script> 2
		a\x0a\x0ab;main;a\x3bb\x0ac 4
		a\x3bb 12;main;f<void (*)()> 1
		caf\xc3;main;line\x2012 6
	END
}

test_no_stack_is_merged_or_cut() {
	record_wide
	convert folded text
	assert_equal 100000 "$(sort -u text | grep -c ' 1$')"
	record_deep
	convert folded text
	assert_equal 4001 "$(awk -F';' '{ print NF }' text)"
}

test_totals_equal_the_reports() {
	echo 'random count=20000' | record
	convert folded text
	assert_equal 20000 "$(awk '{ sum += $NF } END { print sum }' text)"
	printf '%s\n' 'sample count=37 hot main' 'sample count=4 comm=b hot+8 other' 'sample main' | record
	convert folded text
	run 0 profctl report rec
	assert_match "^ *$(awk '/;hot / { sum += $NF } END { print sum }' text) .*hot" out
}

run_tests
