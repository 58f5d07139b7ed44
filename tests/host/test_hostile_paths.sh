#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# The other files that a binary names, and what annotate does with them.
# shellcheck source=tests/host/hostile_binary.sh
. "$(dirname "$0")/hostile_binary.sh"
# shellcheck source=tests/host/other_user.sh
. "$(dirname "$0")/other_user.sh"

# claims PATH: as its source.
claims() {
	printf '#line 1 "%s"\nint main(void) { return 0; }\n' "$1" | build_app -g
}

is_shown() {
	ends 0 annotate main "$@"
	assert_match ':1  swordfish$' out
}

is_withheld() {
	ends 0 annotate main "$@"
	assert_no_match swordfish out
	assert_match ':1  \(private, .*--source\)$' out
}

test_a_binary_shows_only_what_its_owner_could_read() {
	mkdir -m 700 private
	echo swordfish >private/secret
	chmod 644 private/secret
	claims "$PWD/private/secret"
	is_shown
	give_away app
	is_withheld
	is_shown --source private
	give_away private/secret
	is_shown
}

test_a_binary_that_anyone_can_write_has_no_owner_to_trust() {
	echo swordfish >secret
	chmod 600 secret
	claims "$PWD/secret"
	chmod o+w app
	is_withheld
}

test_public_sources_are_shown_for_any_binary() {
	claims /usr/include/stdio.h
	chmod o+w app
	ends 0 annotate main
	grep -qF "stdio.h:1  $(head -1 /usr/include/stdio.h)" out
}

test_a_source_folder_vouches_only_for_its_inside() {
	mkdir sources
	echo swordfish >secret
	chmod 600 secret
	claims /../secret
	chmod o+w app
	is_withheld --source sources
	ln -s "$PWD/secret" sources/link
	claims /nowhere/link
	chmod o+w app
	is_withheld --source sources
}

test_sources_that_never_end() {
	mkfifo pipe
	truncate -s 1G huge
	for path in "$PWD/pipe" "$PWD/huge" /dev/zero /proc/self/environ; do
		claims "$path"
		ends 0 annotate main
		assert_match " ${path##*/}:1$" out
	done
}

test_objdump_follows_no_debug_link() {
	build_app -g <<<'int main(void) { return 0; }'
	objcopy --only-keep-debug app symbols
	printf '%s\0%s' "$PWD/shared" 01234567890123456789 >altlink
	objcopy -g --add-gnu-debuglink=symbols app
	objcopy --add-section .gnu_debugaltlink=altlink app
	rm symbols
	mkfifo symbols shared
	ends 0 annotate main
	assert_match ' block 1 at ' out
}

run_tests
