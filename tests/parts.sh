# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# For scripts that run the tests in named parts, from the top folder. Each defines run_part.

unset MAKEFLAGS MAKELEVEL ONLY
export BUILD=${BUILD:-build}

# programs SOURCE...: what each C file was built into.
programs() {
	printf '%s\n' "$@" | sed "s|^|$BUILD/|; s|\.c$||"
}

# verdict STATUS TEST: for the status of a script that gives 69 for what it cannot download.
verdict() {
	case $1 in
	0) echo "PASS $2" ;;
	69) echo "SKIP $2 # this machine's Debian mirrors do not have what it needs" ;;
	*) echo "FAIL $2" ;;
	esac
	return "$1"
}

# labelled LABEL: puts it on each result that passes through.
labelled() {
	sed -uE "s/^(PASS|FAIL|SKIP) /&[$1] /"
}

# guest LABEL RUN-ARGUMENT... -- PROGRAM...: a clean finish is a test of its own.
guest() {
	local label=$1 options=()
	shift
	while [ "$1" != -- ]; do
		options+=("$1")
		shift
	done
	shift
	tools/vm/run --timeout 3600 "${options[@]}" tests/system/in-guest "$@" 2>&1 | labelled "$label"
	verdict "${PIPESTATUS[0]}" "[$label] the guest finishes with no kernel warning"
}

# run_parts LOG PART...
run_parts() {
	local part began
	mkdir -p "$BUILD"
	for part in "${@:2}"; do
		began=$SECONDS
		run_part "$part"
		echo "== $part took $((SECONDS - began)) s"
	done 2>&1 | tee "$1"
}

# summarize LOG...: fails unless some test passed and none failed.
summarize() {
	local passed failed skipped
	passed=$(cat "$@" | grep -ac '^PASS ')
	failed=$(cat "$@" | grep -ac '^FAIL ')
	skipped=$(cat "$@" | grep -ac '^SKIP ')
	grep -ah -m 70 '^console: ' "$@"
	grep -ahE '^(FAIL|SKIP) ' "$@"
	echo "$passed passed, $failed failed$( ((skipped)) && echo ", $skipped skipped")"
	((passed && !failed))
}
