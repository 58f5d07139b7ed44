#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Debug info that would have libdw wait, fill the memory, or read another file.
# shellcheck source=tests/host/hostile_binary.sh
. "$(dirname "$0")/hostile_binary.sh"

# dwz moves the name of the inlined function, which two programs have, to the file 'shared'.
build_with_dwz() {
	command -v dwz >/dev/null || skip 'dwz is not installed'
	build_app -g -O1 <<-END
		struct common { int a, b, c, d, e, f, g, h; } common;
		static inline void $1(void) { __asm__ volatile("nop"); }
		int main(void) { $1(); }
	END
	cp app twin
	dwz -m shared -M "$2" app twin
}

# inlined NAME
inlined() {
	ends 0 report --inline --format folded
	assert_file out 'app;main;%s 1\n' "$1"
}

test_the_shared_file_is_found_by_its_path() {
	build_with_dwz first_name "$PWD/shared"
	inlined first_name
	build_with_dwz first_name shared
	mkdir elsewhere
	mv profctl.rec elsewhere
	cd elsewhere
	inlined first_name
}

test_a_shared_file_of_another_build_or_a_pipe_is_refused() {
	build_with_dwz other_name "$PWD/shared"
	mv shared other
	build_with_dwz first_name "$PWD/shared"
	mv other shared
	inlined '[inlined]'
	rm shared
	mkfifo shared
	inlined '[inlined]'
}

has_no_lines() {
	ends 0 report --by line
	assert_match 'app: no source lines: its debug info is damaged, too large' err
}

test_compressed_sections_have_a_cap() {
	build_app -g <<<'int main(void) { return 0; }'
	objcopy --dump-section .debug_str=texts app
	truncate -s 65M texts
	objcopy --update-section .debug_str=texts app large
	objcopy --compress-debug-sections=zlib large app
	has_no_lines
	objcopy --compress-debug-sections=zstd large app
	has_no_lines
	objcopy --compress-debug-sections=zlib-gnu large app
	ends 0 report --by line
	assert_match 'app: no source lines' err
}

test_each_kind_of_compression_is_read() {
	for kind in zlib zlib-gnu zstd; do
		build_app -g <<<'int main(void) { return 0; }'
		objcopy --compress-debug-sections=$kind app
		ends 0 report --by line
		assert_match 'app.c:1 \(main\)' out
	done
}

test_strings_must_end() {
	build_app -g -gdwarf-4 <<<'int main(void) { return 0; }'
	objcopy --dump-section .debug_str=texts app
	tr '\0' x <texts >endless
	objcopy --update-section .debug_str=endless app
	has_no_lines
}

# Each of 100 blocks has the next as its child and as its sibling too.
test_entries_are_visited_once() {
	cat >dwarf.s <<-'END'
		.section .note.GNU-stack, ""
		.section .debug_abbrev
		.byte 1, 0x11, 1, 0x11, 0x01, 0x12, 0x0b, 0, 0
		.byte 2, 0x0b, 1, 0x01, 0x13, 0, 0, 0
		.section .debug_info
		unit: .long end - unit - 4
		.short 4
		.long 0
		.byte 8, 1
		.quad main
		.byte 4
		.rept 100
		.byte 2
		.long . + 4 - unit
		.endr
		.fill 101
		end:
	END
	build_app dwarf.s <<<'int main(void) { return 0; }'
	ends 0 report --by line
	assert_match '\? \(main\)' out
	assert_file err ''
}

run_tests
