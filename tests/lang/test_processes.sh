#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Targets and signals.
# shellcheck disable=SC2016 # D has dollar signs and backticks of its own.

# shellcheck source=tests/lang/lib.sh
. "$(dirname "$0")/lib.sh"

# program NAME LINE...: writes a shell script.
program() {
	printf '%s\n' '#!/bin/sh' "${@:2}" >"$1"
	chmod +x "$1"
}

is_dead() {
	! grep -qs '^State:.[^Z]' "/proc/$1/status"
}

test_the_command_is_the_target_and_starts_after_begin() {
	program child 'echo "child $$ $# $2"'
	run 0 profctl -c $' ./child a\t"b c" ' -qn 'BEGIN { printf("begin %d\n", $target); }
		END { printf("end"); }'
	pid=$(awk '/^begin/ { print $2 }' out)
	assert_file out 'begin %d\nchild %d 2 b c\nend\n' "$pid" "$pid"
}

test_a_command_is_split_as_the_shell_splits_it() {
	local words
	program show 'printf "[%s]" "$@"'
	for words in "-c 'print(1)'" "'' \"\" a''b" 'a\ b \"c\\ \d' "\"it's\" 'a \"b\" \\'" \
		'"\$x \` \" \\ \n"' $'a\\\nb \\\n "c\\\nd" \'e\\\nf\'' "'é 'ü"; do
		run 0 profctl -qn BEGIN -c "./show $words"
		assert_equal "$(sh -c "./show $words")" "$(tr -d '\0' <out | sed '/^$/d')"
	done
	run 0 profctl -qn BEGIN -c './show $HOME "$HOME" * ~ `id` a|b #c'
	assert_match '^\[\$HOME\]\[\$HOME\]\[\*\]\[~\]\[`id`\]\[a\|b\]\[#c\]$' out
	refuses "-c: ./show it's: missing the closing '" BEGIN -c "./show it's"
	refuses 'missing the closing "' BEGIN -c './show "a\"'
}

test_each_ending_is_reported_and_none_is_passed_on() {
	program killed 'kill -TERM $$'
	run 0 profctl -c true -c false -c ./killed -n BEGIN
	assert_match '^profctl: pid [0-9]+ has exited$' err
	assert_match '^profctl: pid [0-9]+ exited with status 1$' err
	assert_match '^profctl: pid [0-9]+ terminated by SIGTERM$' err
}

test_a_command_that_cannot_run_is_an_error() {
	refuses 'failed to execute no-such-command: No such file' BEGIN -c no-such-command
	refuses 'failed to execute /tmp: Permission denied' BEGIN -c /tmp
	refuses '-c needs a command' BEGIN -c ' '
	echo text >garbage && chmod +x garbage
	refuses 'failed to execute ./garbage: Exec format error' END -c ./garbage
}

test_the_command_never_runs_if_tracing_never_starts() {
	run 1 profctl -c 'touch ran' -n 'BEGIN {'
	run 0 profctl -c 'touch ran' -n 'BEGIN { exit(0); }'
	[ ! -e ran ]
}

test_the_command_dies_with_profctl() {
	program child 'echo $$ >pid' 'exec sleep 1000'
	for signal in TERM KILL; do
		rm -f pid
		profctl -c ./child -n BEGIN &
		wait_for test -s pid
		kill -"$signal" $!
		wait_for is_dead "$(<pid)"
	done
}

test_tracing_ends_with_an_attached_process() {
	sleep 1000 &
	target=$!
	profctl -p " $target" -n 'BEGIN { printf("is %d", $target); }' >out 2>err &
	wait_for grep -qs "is $target" out
	kill "$target"
	wait $!
	assert_match "^profctl: pid $target has exited$" err
}

test_an_attached_process_outlives_profctl() {
	sleep 1000 &
	run 0 profctl -p $! -n 'BEGIN { exit(0); }'
	! is_dead $! || fail "the process died"
}

test_a_bad_pid_is_an_error() {
	refuses '12x: invalid pid' BEGIN -p 12x
	refuses '0: invalid pid' BEGIN -p 0
	refuses 'failed to grab pid 2147483647: No such process' BEGIN -p 2147483647
}

test_a_signal_runs_end_and_prints_aggregations() {
	for signal in INT TERM HUP; do
		env --default-signal=HUP profctl -qn 'BEGIN { printf("up"); @ = count(); } END { printf("end"); }' >"$signal" &
		wait_for test -s "$signal"
		kill -"$signal" $!
		wait $!
		assert_file "$signal" 'up\nend\n %16d\n' 1
	done
}

test_a_hang_up_stays_ignored_under_nohup() {
	sleep 1000 &
	target=$!
	nohup profctl -p "$target" -n 'BEGIN { printf("up"); }' >out 2>err &
	wait_for grep -qs up out
	kill -HUP $!
	kill "$target"
	wait $!
	assert_match 'has exited' err
	assert_equal 1 "$(grep -c '^$' out)" # a signal adds a second
}

# hang_up_on FLAGS: killing script(1) takes the terminal away.
hang_up_on() {
	rm -f up
	program session 'echo $$ >pid' "exec profctl $1 -qwn 'BEGIN { @ = sum(42); system(\"touch up\"); }'"
	env --default-signal=HUP script -qec 'exec ./session' /dev/null &
	wait_for test -e up
	kill -KILL $!
	wait_for is_dead "$(<pid)"
}

test_aggregations_outlast_the_terminal() {
	hang_up_on '-o result'
	assert_file result '\n\n %16d\n' 42
	[ ! -e profctl.out ]
	echo earlier >profctl.out
	hang_up_on ''
	assert_match '^ +42$' profctl.out
	assert_file profctl.out.old 'earlier\n'
}

# Nobody reads past END's first bytes, so profctl is stuck in a write.
interrupt_into_a_blocked_write() {
	mkfifo pipe
	env --default-signal=HUP \
		profctl -qn 'BEGIN { printf("up\n"); } END { printf("%65535d%65535d%65535d", 1, 2, 3); }' >pipe &
	exec 3<pipe
	read -r _ <&3
	kill -INT $!
	read -r -N 2 _ <&3
}

test_a_signal_that_comes_twice_as_from_timeout_loses_nothing() {
	local began=${EPOCHREALTIME/[.,]/} bytes
	interrupt_into_a_blocked_write
	kill -INT $!
	bytes=$(wc -c <&3)
	wait $!
	((bytes < 3 * 65535 - 2)) || return 0
	((${EPOCHREALTIME/[.,]/} - began < 1000000)) || skip "the signals may have come a second apart"
	fail "the output was cut short"
}

test_a_hang_up_never_abandons_the_output() {
	interrupt_into_a_blocked_write
	sleep 1
	kill -HUP $!
	(($(wc -c <&3) >= 3 * 65535 - 2))
	wait $!
}

test_a_second_signal_abandons_the_output() {
	interrupt_into_a_blocked_write
	sleep 1
	kill -INT $!
	run 130 wait $!
	(($(wc -c <&3) < 3 * 65535 - 2))
}

run_tests
