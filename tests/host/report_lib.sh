# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# For tests of report, annotate and diff.

# shellcheck source=tests/lang/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lang/lib.sh"

unset COLUMNS OBJDUMP DEBUGINFOD_URLS DEBUGINFOD_CACHE_PATH
export TZ=UTC

# recording [FILE] <TEXT
recording() {
	"$build/tests/tools/make_recording" "${1-profctl.rec}"
}

# shows ARGUMENT... <TEXT: profctl prints just that.
shows() {
	run 0 profctl "$@" </dev/null
	diff - out || fail "line ${BASH_LINENO[0]}: unexpected output from profctl $*"
}

# rows ARGUMENT... <TEXT: the rows of the report's first table, with single blanks.
rows() {
	run 0 profctl report "$@" </dev/null
	sed '1,/^ SAMPLES/{/^ SAMPLES/d;/: on the stack/d}; /^ SAMPLES/d; /^$/Q; s/^ *//; s/  */ /g' \
		out >table
	diff - table || fail "line ${BASH_LINENO[0]}: unexpected rows from profctl report $*"
}

# misused REGEX ARGUMENT...
misused() {
	run 2 profctl "${@:2}"
	assert_match "$1" err
	assert_file out ''
}
