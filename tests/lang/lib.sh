# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# For tests of programs that have only BEGIN and END, and so need neither the module nor root.

# shellcheck source=tests/tap.sh
. "$(dirname "${BASH_SOURCE[0]}")/../tap.sh"

PATH=$build/sanitized:$PATH
# A sanitizer's finding must not pass for a refusal, which exits with 1.
export ASAN_OPTIONS=exitcode=99 UBSAN_OPTIONS=exitcode=99

# assert_file FILE FORMAT [ARGUMENT...]: the file holds just what printf would print.
assert_file() {
	# shellcheck disable=SC2059
	diff <(printf -- "${@:2}") "$1" || fail "line ${BASH_LINENO[0]}: $1 is not as expected"
}

# prints TEXT STATEMENTS [ARGUMENT...]: in a quiet BEGIN, with trailing newlines aside.
prints() {
	run 0 profctl -qn "BEGIN { $2; exit(0); }" "${@:3}"
	assert_equal "$1" "$(<out)"
	assert_file err ''
}

# program_prints TEXT PROGRAM [ARGUMENT...]: a last BEGIN clause is added, which exits.
program_prints() {
	run 0 profctl -qn "$2 BEGIN { exit(0); }" "${@:3}"
	assert_equal "$1" "$(<out)"
	assert_file err ''
}

# gives VALUE EXPRESSION
gives() {
	prints "$1" "printf(\"%d\", $2)"
}

# refuses MESSAGE PROGRAM [ARGUMENT...]: at compile time. The message is plain text.
refuses() {
	run 1 timeout 60 profctl -n "${@:2}"
	grep -aqF -- "$1" err || fail "line ${BASH_LINENO[0]}: no '$1' in: $(<err)"
	assert_file out ''
}
