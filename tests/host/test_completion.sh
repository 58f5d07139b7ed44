#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Bash completion, and that it, the help and the manual agree with the table of options.
# shellcheck source=tests/lang/lib.sh
. "$(dirname "$0")/../lang/lib.sh"
# shellcheck source=tools/packaging/profctl.bash
. "$top/tools/packaging/profctl.bash"

# offers WORD...: what is offered for the last one, sorted, on one line.
offers() (
	set +eE
	trap - ERR
	COMP_WORDS=(profctl "$@")
	COMP_CWORD=$#
	_profctl
	printf '%s\n' "${COMPREPLY[@]}" | LC_ALL=C sort | paste -sd ' '
)

# names FILE REGEX: the second group of each line of that source that matches, as offers gives them.
names() {
	sed -nE "s/$2.*/\\2/p" "$top/tools/profctl/$1" | tr -s ', ' '\n' | LC_ALL=C sort | xargs
}

commands() {
	names cmd/commands.c '^\s*(COMMAND_[A-Z]+), "([a-z]+)"'
}

test_every_command() {
	assert_equal "$(commands)" "$(offers '')"
	assert_equal doctor "$(offers doc)"
}

test_every_flag_in_every_help() {
	local command flag offered
	for command in '' $(commands); do
		offered=" $(offers ${command:+"$command"} -) "
		profctl ${command:+"$command"} --help | sed '/^Example/,$d' | tr -cs 'A-Za-z0-9-' '\n' >words
		while read -r flag; do
			[[ $offered == *" $flag "* ]] || fail "profctl $command $flag is not in:$offered"
		done < <(grep -xE -- '-[A-Za-z]|--[a-z].*' words || true)
	done
}

# in_manual HEADING MACRO: the names that follow the macro in that subsection's list, sorted.
in_manual() {
	awk -v heading="$1" '/^\.S[hs] / { inside = /^\.Ss/ && $0 ~ heading } inside && /^\.It /' \
		"$top/Documentation/profctl.1" | grep -oE "$2" | LC_ALL=C sort -u
}

test_the_manual_lists_just_the_flags_of_the_table() {
	local heading group command
	for heading in 'Running D' 'record, start' 'report, annotate, diff' top read; do
		group=${heading/Running D/D}
		for command in ${group//,/}; do
			offers "${command#D}" - | tr ' ' '\n'
		done | grep -vxE -- '--help|-h' | LC_ALL=C sort -u >table
		in_manual " $heading\$" 'Fl [-A-Za-z]+' | sed 's/^Fl /-/' | diff table -
	done
}

test_the_manual_lists_just_the_options_of_x() {
	in_manual 'Options of -x' '(It Cm|, Cm|,) [a-z]+' | sed 's/.* //' | LC_ALL=C sort -u | xargs >listed
	assert_equal "$(offers -x '')" "$(<listed)"
}

test_flags_belong_to_their_command() {
	assert_equal '--cgroup --count --cpus' "$(offers top --c)"
	assert_equal '--help' "$(offers doctor -)"
	assert_equal '' "$(offers top -n '')"
}

test_values() {
	local formats
	formats=$(names output/format.h '^#define (OUTPUT_FORMAT_NAMES) "(.*)"')
	assert_equal "$formats" "$(offers record --format '')"
	assert_equal "$formats" "$(offers report --format =)"
	assert_equal 'flamegraph folded' "$(offers report --format = f)"
	assert_equal "$(names d/options.c '^\s*\{ (KEPT\(|SETS\(")([a-z]+)')" "$(offers -x '')"
	assert_equal 'cfi fp' "$(offers -x ustackmode =)"
	assert_equal 'module' "$(offers report --by modu)"
	[[ " $(offers top -p $$) " == *" $$ "* ]]
}

test_files() {
	mkdir folder
	printf '\211PROFCTL\1\0' >'old one'
	touch new.rec script.d
	mkfifo pipe
	assert_equal 'folder new.rec old one' "$(offers report '')"
	assert_equal 'old one' "$(offers diff new.rec o)"
	assert_equal 'new.rec' "$(offers -r n)"
	assert_equal 'script.d' "$(offers -s s)"
	assert_equal 'script.d' "$(offers record -o s)"
	assert_equal 'folder' "$(offers annotate --source '')"
}

test_a_command_to_record() {
	touch -- --file
	assert_equal sha256sum "$(offers record -- sha256su | cut -d' ' -f1)"
	assert_equal --file "$(offers record -- ls --f)"
}

run_tests
