#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Holds this version to what has been released: see tests/contract.
# shellcheck source=tests/lang/lib.sh
. "$(dirname "$0")/../lang/lib.sh"

contract=$top/tests/contract

# edited SED-SCRIPT: the frozen header with that change, in edited.h.
edited() {
	sed -E "$1" "$contract/frozen/dtrace_profile.h" >edited.h
	! cmp -s edited.h "$contract/frozen/dtrace_profile.h" || fail "$1 changes nothing"
}

allowed() {
	edited "$1"
	run 0 "$contract/check-header" edited.h
}

# caught MESSAGE SED-SCRIPT
caught() {
	edited "$2"
	run 1 "$contract/check-header" edited.h
	assert_match "$1" err
}

# appended STRUCT FIELD: a sed script.
appended() {
	echo "/^struct $1 /,/^};/s/^};/$2; };/"
}

test_the_header_keeps_its_layouts_and_numbers() {
	"$contract/check-header" "$top/include/uapi/linux/dtrace_profile.h"
}

test_the_header_may_grow() {
	allowed 's/^#define DTP_IOC_TYPE.*/&\n#define DTP_IOC_NEW _IO(DTP_IOC_TYPE, 99)/'
	allowed 's/DTP_RECORD_MODULE = 4,/& DTP_RECORD_NEW = 99,/'
	allowed 's/__u32 reserved;/__u32 used;/'
	for type in dtp_info dtp_sample dtp_task dtp_counts dtp_mapping; do
		allowed "$(appended $type '__u64 added')"
	done
}

test_a_change_to_the_header_is_caught() {
	caught 'DTP_IOC_SYNC has changed' 's/TYPE, 7\)/TYPE, 77)/'
	caught 'DTP_IOC_INFO has changed' 's/0xDF/0xDE/'
	caught 'DTP_DEVICE has changed' 's|"/dev/dtrace/|"/dev/|'
	caught 'DTP_REG\(7\) has changed' 's/\(dwarf_number\) \+ 1/(dwarf_number) + 2/'
	caught 'DTP_TICK has changed' 's/DTP_TICK = 2/DTP_TICK = 9/'
	caught 'DTP_PROBE_JITTER. undeclared' '/define DTP_PROBE_JITTER/d'
	caught 'dtp_fetch.index has moved' 's/base, index;/index, base;/'
	caught 'dtp_task.priority has another type' 's/__s32 priority/__u32 priority/'
	caught 'dtp_module.name has another type' 's/name\[64\]/name[72]/'
	caught 'dtp_stack.frames has moved' 's/__u64 frames\[\]/__u64 added, frames[]/'
	caught 'no member named .lateness_ns' 's/lateness_ns/late_ns/'
	caught 'dtp_fetch has another size' "$(appended dtp_fetch '__u64 added')"
	caught 'padding struct size' "$(appended dtp_info '__u32 added')"
}

# The plain profctl, since this starts it some 400 times.
# takes COMMAND FLAG [VALUE]: flags are read in order, so --help shows that those before it passed.
takes() {
	local command=("$build/profctl")
	[ "$1" = - ] || command+=("$1")
	run 0 "${command[@]}" "${@:2}" --help
	assert_match '^Usage: profctl' out
	if (($# == 3)); then
		run 2 "${command[@]}" "$2"
		assert_match "^profctl: .*$2" err
	fi
}

test_every_released_flag_is_taken() {
	local commands flags value command flag
	while read -r commands flags value; do
		for command in ${commands//,/ }; do
			for flag in ${flags//,/ }; do
				takes "$command" "$flag" ${value:+"$value"} </dev/null
			done
		done
	done < <(grep -v '^#' "$contract/flags")
}

test_a_flag_that_is_gone_or_takes_something_else_is_caught() {
	local command
	for command in - record start top read report annotate diff; do
		if (takes $command --gone); then fail "$command took --gone"; fi
	done
	if (takes report --top); then fail "--top passed for a switch"; fi
	if (takes report --inline 5); then fail "--inline passed for taking a value"; fi
	if (takes report --format gone); then fail "an unknown format passed"; fi
	if (takes record --format gone); then fail "an unknown format passed"; fi
}

test_every_released_command_is_there() {
	local command
	for command in annotate diff doctor read record report start status stop top; do
		run 0 profctl $command --help
		assert_match "^Usage: profctl $command\b" out
	done
	run 0 profctl --version
	assert_match '^profctl [0-9]+\.[0-9]+\.[0-9]+$' out
}

test_every_released_option_is_taken() {
	local option
	while read -r option; do
		run 0 "$build/profctl" -x "$option" -e -n 'BEGIN {}' </dev/null
		assert_file err ''
	done < <(grep -v '^#' "$contract/options")
}

test_each_recording_gives_its_report() {
	local file
	for file in "$top"/tests/recordings/*.rec; do
		"$contract/describe-recording" "$file" | diff "${file%.rec}.txt" -
	done
}

test_the_format_that_is_written_now_has_a_recording() {
	local file
	"$build/tests/tools/make_recording" now.rec <<<"sample main"
	for file in "$top"/tests/recordings/*.rec; do
		! cmp -s -n 12 now.rec "$file" || return 0
	done
	fail "add a recording of this format version to tests/recordings"
}

run_tests
