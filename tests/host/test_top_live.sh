#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# profctl top: its plain tables, and its screen under tmux.

# shellcheck source=tests/feed/lib.sh
. "$(dirname "$0")/../feed/lib.sh"

export LC_ALL=C.UTF-8
share=' *[0-9]+\.[0-9]%'
numbers="^$share$share +[0-9]+"
unset TMUX

pane() {
	tmux -S socket -f /dev/null -u "$@"
}

shows() {
	pane capture-pane -p >screen && grep -qE -- "$1" screen
}

shows_one_row() {
	shows "$1" && (($(grep -cE "$numbers" screen) == 1))
}

# expect REGEX...: waits until the screen has shown each.
expect() {
	local pattern
	for pattern; do
		(wait_for shows "$pattern") || fail "line ${BASH_LINENO[0]}: $(<screen)"
	done
}

press() {
	pane send-keys "$@"
}

# open_top [VARIABLE=VALUE...]: from a shell, which afterwards says whether its terminal is intact.
open_top() {
	at_exit 'pane kill-server'
	pane new-session -d -x 100 -y 24 env PS1='ready> ' bash --norc --noediting
	expect '^ready>'
	press "modes=\$(stty -g); $* profctl top -F 97 -i 0.5" Enter
	expect "$numbers "
	read -r top_pid <"/proc/$(pane display -p '#{pane_pid}' | sed 's|.*|&/task/&|')/children" || true
}

# expect_shell STATUS
expect_shell() {
	expect '^ready> *$'
	press "echo \"status \$?, \$([ \$(stty -g) = \$modes ] && echo intact)\"" Enter
	expect "^status $1, intact"
	assert_equal '0 1' "$(pane display -p '#{alternate_on} #{cursor_flag}')"
}

test_plain_tables() {
	sleep 600 &
	scene "$alpha pid=$!" "$omega cpu=1"
	run 0 profctl top -F 97 -i 0.2 -n 2 --top 1000 -p $!
	assert_equal 2 "$(grep -cE '^97 Hz, [0-9]+ samples? in [0-9.]+ s: 100% user, ' out)"
	assert_match "^Functions of pid $!, by self; from [-0-9]+ [0-9:]+ [^ ]" out
	assert_match "$numbers  alpha +in_alpha$" out
	assert_match "$numbers  alpha +main$" out
	assert_no_match omega out
}

test_it_ends_with_its_target_and_with_its_reader() {
	sleep 600 &
	local target=$!
	scene "$alpha pid=$target"
	profctl top -i 0.1 -p $target >tables 2>err &
	wait_for test -s tables
	kill $target
	wait $!
	assert_equal "profctl: pid $target has exited" "$(<err)"
	(set -o pipefail && profctl top -F 97 -i 0.1 2>err | head -1)
	assert_equal '' "$(<err)"
	run 1 bash -c 'profctl top -F 97 -i 0.1 >/dev/full'
	assert_match 'cannot write output: No space' err
}

test_a_dumb_terminal_gets_tables() {
	scene "$alpha"
	open_top TERM=dumb
	assert_equal 0 "$(pane display -p '#{alternate_on}')"
}

test_keys() {
	scene "$alpha" "$spin cpu=1 pid=7654321 name="$'中文\e[2J'
	open_top
	expect '^97 Hz, ' 'by self; from' "$numbers  alpha +in_alpha$"
	press s
	expect 'by total; from'
	press p
	expect "$numbers  7654321 +中文\\\\x1b\\[2J$"
	press m
	expect '^Modules of' "$numbers  alpha$"
	press f / in_alphx BSpace
	expect '^Filter: in_alph_'
	wait_for shows_one_row 'in_alpha$'
	press Enter Enter
	expect '^Callers of in_alpha,' "$numbers  alpha +run$"
	press Right
	expect '^Callers of run > in_alpha,' "$numbers  alpha +main$"
	press Left Left
	expect '^Functions of .* matching in_alph;'
	press '?'
	expect '^Keys'
	press x q
	expect_shell 0
}

test_a_pause_holds_the_screen_and_loses_nothing() {
	scene "$alpha"
	open_top
	press Space
	expect '^PAUSED'
	cp screen paused
	scene "$alpha" "$omega cpu=1" 'cue 1500'
	wait_for_cue
	expect '^PAUSED'
	diff paused screen
	press Space
	expect 'in_omega$' ' 0 dropped'
}

test_any_size_and_no_color() {
	scene 'task name=dd kernel=read_zero,vfs_read'
	open_top NO_COLOR=1
	expect ' vmlinux '
	pane capture-pane -pe >styled
	assert_no_match $'\e\\[3[0-7]m' styled
	pane resize-window -x 30 -y 3
	expect '^\? help'
	pane resize-window -x 1 -y 1
	press Down '?' x
	pane resize-window -x 120 -y 40
	wait_for eval "shows Hz && sed -n 40p screen | grep -q '^? help'"
	press C-c
	expect_shell 0
}

test_the_terminal_is_restored_on_a_stop_and_on_a_fatal_signal() {
	scene 'task name=dd kernel=read_zero,vfs_read'
	open_top
	wait_for eval "pane capture-pane -pe | grep -q $'\e\\\\[36m'"
	press C-z
	expect_shell 148
	press fg Enter
	expect '^97 Hz'
	press s
	expect 'by total; from'
	kill -USR1 "$top_pid"
	expect_shell 138
}

test_losses_are_shown() {
	scene "$alpha" 'drop 7'
	run 0 profctl top -F 97 -i 0.1 -n 1
	assert_match ' 7 dropped' out
	assert_match '% +7 +\[lost\] +\[lost\]$' out
}

run_tests
