#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# The action system().
# shellcheck disable=SC2016 source=tests/lang/lib.sh
. "$(dirname "$0")/lib.sh"

# run_as NAME STATEMENTS: with that as execname.
run_as() {
	ln -sf "$(command -v profctl)" "./$1"
	run 0 "./$1" -wqn "BEGIN { $2; } BEGIN { exit(0); }"
}

test_it_is_refused_without_w() {
	refuses 'allow it with -w' 'BEGIN { system("true"); }'
}

test_w_is_announced_after_the_matches() {
	run 0 profctl -wn 'BEGIN { exit(0); }'
	assert_file err "profctl: %s\n" "description 'BEGIN ' matched 1 probe" 'allowing destructive actions'
}

test_commands_run_in_their_place_in_the_output() {
	prints $'a b 1\nc d\ne' 'printf("a "); system("echo %s %d", "b", 1); printf("c ");
		system("echo d; exit 3"); printf("e")' -w
}

test_commands_write_to_the_output_file() {
	run 0 profctl -wq -o log -n 'BEGIN { printf("a"); system("echo b"); printf("c"); exit(0); }'
	assert_file log 'ab\nc\n'
	assert_file out ''
}

test_a_later_fault_cancels_the_command() {
	run_as plain 'system("touch ran"); printf("%d", 1 / arg0)'
	[ ! -e ran ]
}

test_commands_inherit_no_descriptor_of_ours() {
	run 0 profctl -wq -o log -n 'BEGIN { system("ls /proc/self/fd"); exit(0); }'
	assert_equal "$(sh -c 'ls /proc/self/fd')" "$(<log)"
}

test_a_plain_name_passes_beside_any_constant() {
	run_as a-b_1.x 'system("echo %s %*s", execname, 2, "| tr a c")'
	assert_file out 'c-b_1.x\n\n'
}

test_a_name_that_a_shell_would_act_on_is_a_fault() {
	local name
	for name in 'a;touch ran' '$(touch ran)' 'a b' '>ran' -n "a'" $'a\nb' 'a*' a=b; do
		run_as "$name" 'system("echo %s", strjoin(execname, ""))'
		assert_match 'unsafe character in an argument of system\(\)' err
		assert_file out '\n'
	done
	run_as plain 'system("echo %c", strlen(execname) + 54)'
	assert_match 'unsafe character' err
	[ ! -e ran ]
}

test_a_program_that_reads_no_outside_text_may_build_any_command() {
	prints b 'system("%s", strjoin("echo a", " | tr a b"))' -w
}

test_symbols_are_refused() {
	refuses 'cannot take a symbol' 'BEGIN { system("echo %s", ufunc(1)); exit(0); }' -w
	local arguments
	for arguments in '"%k", stack()' '"%s", ufunc(1)' '"%a", 1' '"%A", 1'; do
		refuses 'system() cannot take a symbol' "BEGIN { system($arguments); }" -w
	done
}

test_too_long_a_command_is_a_fault() {
	run_as plain 'system("echo %60000d %60000d %60000d", 1, 2, 3)'
	assert_match 'command too long' err
}

run_tests
