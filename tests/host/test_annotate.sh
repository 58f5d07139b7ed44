#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# What needs the binary: source lines, inlined frames and profctl annotate.
# shellcheck disable=SC2016,SC2119
# shellcheck source=tests/host/report_lib.sh
. "$(dirname "$0")/report_lib.sh"

ID=0123456789abcdef

# compile COMPILER FLAG...: makes 'app', with labels at the places that get samples.
compile() {
	cat >app.c <<-'END'
		#define INLINE static inline __attribute__((always_inline))
		volatile int sink;
		INLINE void inner(void) { __asm__ volatile("in_inner: nop"); }
		INLINE void outer(void) { inner(); }
		__attribute__((noinline)) void leaf(void) { __asm__ volatile("in_leaf: nop"); }
		int main(void)
		{
		while (sink)
		outer();
		leaf(); /* ESC */
		__asm__ volatile("after_call: nop");
		}
	END
	sed -i 's/ESC/\x1b[2J/' app.c
	"$@" -Wl,--build-id=0x$ID -o app app.c
}

address() {
	nm -C app | awk -v name="$1" '$3 == name || $3 == name "()" { print "0x" $1 }'
}

# frame FUNCTION LABEL [SHIFT]
frame() {
	printf '%s@0x%x+%d' "$1" $(($(address "$1") + ${3-0})) $(($(address "$2") - $(address "$1")))
}

record_app() {
	recording <<-END
		module app path=$PWD/app build_id=$ID
		sample count=3 $(frame main in_inner)
		sample $(frame leaf in_leaf) $(frame main after_call)
	END
}

fixture() {
	compile gcc -g "$@"
	record_app
}

has_lines() {
	rows --by line --no-inline "$@" <<-'END'
		3 75.00% 75.00% 75.00% app app.c:9 (main)
		1 25.00% 25.00% 100.00% app app.c:5 (leaf)
		0 0.00% 25.00% 100.00% app app.c:10 (main)
	END
	assert_file err ''
}

test_lines() {
	fixture
	has_lines
	fixture -gdwarf-4 -gz -no-pie
	has_lines
}

test_inlined_frames() {
	fixture
	rows --by line --function inner <<-'END'
		3 100.00% 100.00% 100.00% app app.c:3 (inner)
		0 0.00% 100.00% 100.00% app app.c:4 (outer)
		0 0.00% 100.00% 100.00% app app.c:9 (main)
	END
	run 0 profctl report --inline --format folded
	assert_match 'main;outer;inner 3$' out
	assert_match 'main;leaf 1$' out
}

test_system_libraries_get_no_warning() {
	recording <<-END
		module libz.so.1 path=/usr/lib/libz.so.1 build_id=$ID
		module app path=$PWD/app build_id=ff$ID
		sample k:do_read libz.so.1\`inflate j:run main
	END
	run 0 profctl report
	assert_file err ''
	run 0 profctl report --inline --by line
	assert_match '^profctl: app: no source lines' err
	assert_equal 1 "$(wc -l <err)"
}

test_inlined_cxx_names_are_demangled() {
	cat >app.cc <<-'END'
		struct Cache {
		__attribute__((always_inline)) void find(int) { asm volatile("in_find: nop"); }
		};
		int main() { Cache().find(1); }
	END
	g++ -g -O2 -Wl,--build-id=0x$ID -o app app.cc
	recording <<<"module app path=$PWD/app build_id=$ID"$'\n'"sample $(frame main in_find)"
	rows --inline <<-'END'
		1 100.00% 100.00% 100.00% app Cache::find(int)
		0 0.00% 100.00% 100.00% app main
	END
}

test_files_are_found_by_build_id() {
	fixture
	mkdir -p store/deep cache/$ID
	objcopy --only-keep-debug app store/deep/symbols
	strip -o store/stripped app
	mv app renamed
	rows --by line <<<$'3 75.00% 100.00% 75.00% app ? (main)\n1 25.00% 25.00% 100.00% app ? (leaf)'
	assert_match "^profctl: app: no source lines: no file with build-id $ID" err
	has_lines --binaries renamed
	has_lines --binaries store
	cp store/deep/symbols cache/$ID/debuginfo
	DEBUGINFOD_CACHE_PATH=$PWD/cache has_lines
	run 0 profctl annotate --binaries store main
	assert_match 'app.c:10  leaf' out
	run 0 profctl annotate --binaries store/stripped main
	assert_match '^Source: +no debug info' out
	assert_match '^ +3  75.00% .*:  nop$' out
	run 1 profctl report --binaries nowhere
	assert_match 'nowhere: cannot look for binaries' err
}

test_a_path_alone_is_not_trusted() {
	fixture
	gcc -g -Wl,--build-id=0xffff0000 -o app app.c
	run 1 profctl annotate main
	assert_match "/app is another build; name the one with build-id $ID" err
	run 0 profctl report --inline
	assert_no_match inner out
	assert_match 'another build' err
	rm app
	mkfifo app
	run 1 profctl annotate main
	assert_match 'no file with build-id' err
	recording <<<$'module app path=/bin/sh\nsample main'
	run 1 profctl annotate main
	assert_match 'it has no build-id' err
}

test_annotate() {
	fixture
	run 0 profctl annotate main
	assert_match '^Samples: 3 in it and 1 under its calls, 100.00% of all$' out
	assert_match "^ +3  75.00% {23}$(printf %x "$(address in_inner)"):  nop$" out
	assert_match '^ {24}1  25.00% .*:  (call|bl) .*<leaf>$' out
	assert_match 'app.c:3 \(inlined\)  INLINE void inner' out
	assert_match 'app.c:10  leaf\(\); /\* \\x1b\[2J \*/$' out
	# The entry, the loop's body, its test, and the rest.
	assert_equal '2 4 1 2 3 4' "$(sed -n 's/.* block \([0-9]*\) at .*/\1/p' out | xargs)"
	assert_match '^ +3  75.00% +block 2 at' out
	assert_match ' <\+0x[0-9a-f]+>$' out
}

test_annotate_with_sources_elsewhere() {
	fixture
	mkdir elsewhere
	mv app.c elsewhere
	run 0 profctl annotate main
	assert_match 'app.c:10$' out
	run 0 profctl annotate --source elsewhere main
	assert_match 'app.c:10  leaf' out
}

test_a_kernel_image_may_have_moved() {
	compile gcc -g -no-pie
	recording <<-END
		module vmlinux build_id=$ID
		sample k:$(frame leaf in_leaf 0xffffffff81000000)
	END
	run 1 profctl annotate leaf
	assert_match "vmlinux: no kernel image with build-id $ID" err
	rows --by line --binaries app <<<'1 100.00% 100.00% 100.00% vmlinux app.c:5 (leaf)'
	run 0 profctl annotate --binaries app leaf
	assert_match '^ +1 100.00% .*:  nop$' out
}

test_what_cannot_be_annotated() {
	fixture
	PATH=$build/sanitized "$build/sanitized/profctl" annotate main 2>err && fail 'no objdump'
	assert_file err 'profctl: cannot annotate: objdump: not found; install binutils\n'
	OBJDUMP=false run 1 profctl annotate main
	assert_match 'could not disassemble' err
	recording <<<'sample j:compiled'
	run 1 profctl annotate compiled
	assert_match 'JIT code has no file' err
}

run_tests
