#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# From a program as its toolchain built it, through a recording, to names and lines.
# shellcheck disable=SC2016,SC2119 source=tests/feed/lib.sh
. "$(dirname "$0")/../feed/lib.sh"

unset DEBUGINFOD_CACHE_PATH OBJDUMP

# build COMPILER FLAG... <SOURCE: makes 'app'. MARK(name) puts a label where a sample is to fall.
build() {
	{
		echo '#define INLINE static inline __attribute__((always_inline))'
		echo '#define MARK(name) __asm__ volatile(#name ": nop; nop")'
		cat
	} >app.c
	"$@" -o app app.c
}

build_c() {
	build gcc -g "$@" <<-'END'
		struct common { int a, b, c, d, e, f, g, h; } common;
		INLINE void inner(void) { MARK(in_inner); }
		int main(void) { inner(); }
	END
}

# record LABEL...: a recording of 'app' in which each of those has samples.
record() {
	local label tasks=()
	for label; do
		tasks+=("task name=app user=app:$label")
	done
	scene "${tasks[@]}" 'speed 20'
	cp app "$STAGE"
	run 0 profctl record --no-inline -d 1 -o profctl.rec
	rm "$STAGE/app"
}

# has_leaves FLAG... <NAMES
has_leaves() {
	run 0 profctl report --format folded "$@" </dev/null
	diff - <(sed 's/.*;//; s/ [0-9]*$//' out | LC_ALL=C sort) ||
		fail "line ${BASH_LINENO[0]}: $(cat err)"
}

has_lines() {
	run 0 profctl report --by line --no-inline "$@"
	assert_match 'app.c:5 \(main\)' out
}

has_no_lines() {
	run 0 profctl report --by line "${@:2}"
	assert_match "app: no source lines: .*$1" err
}

test_without_a_build_id_the_code_decides() {
	build_c -Wl,--build-id=none
	record in_inner
	has_no_lines 'no file has the code that ran'
	has_lines --binaries app
	run 0 profctl annotate --binaries app main
	assert_match 'app.c:4 \(inlined\)' out
	strip -o "$STAGE/app" app
	has_no_lines 'no debug info'
	has_lines --binaries app
	sed -i 's/nop; nop/xchg %ax, %ax/; s/INLINE void/int more; &/; s/inner();/& more++;/' app.c
	gcc -g -Wl,--build-id=none -o "$STAGE/app" app.c
	has_no_lines 'is another build'
	run 0 profctl report --format pprof -o profile.gz
	zcat profile.gz | strings >texts
	assert_no_match '[0-9a-f]{32}' texts
}

test_a_debug_link_may_have_any_name() {
	local id
	for id in sha1 none; do
		build_c -Wl,--build-id=$id
		record in_inner
		objcopy --only-keep-debug app app.dbg
		objcopy -S --add-gnu-debuglink=app.dbg app "$STAGE/app"
		has_no_lines 'no debug info'
		run 0 profctl annotate --binaries app.dbg main
		assert_match 'app.c:4 \(inlined\)' out
		mv app.dbg "$STAGE"
		has_lines
		rm "$STAGE/app.dbg"
	done
}

test_a_debug_file_that_turns_up_later_names_a_stripped_program() {
	local address
	build_c
	objcopy --only-keep-debug app app.debug
	address=$(nm app | awk '/in_inner/ { print "0x" $1 }')
	strip app
	record "$address"
	cp app "$STAGE"
	run 0 profctl report
	assert_no_match main out
	has_leaves --no-inline --binaries app.debug <<<main
	run 0 profctl annotate --binaries app.debug main
	run 0 profctl -qr profctl.rec --binaries app.debug -n 'profile-997 { ustack(1); exit(0); }'
	assert_match 'app`main\+' out
}

# serve FILE
serve() {
	install -D "$1" "server/buildid/$(readelf -n "$1" | awk '/Build ID/ { print $3 }')/debuginfo"
}

test_a_debug_file_and_its_dwz_file_come_from_a_server() {
	build_c -Wl,--build-id
	record in_inner
	cp app twin
	dwz -m shared -M /nowhere/shared app twin
	serve app
	serve shared
	python3 -u -m http.server --bind 127.0.0.1 --directory server 0 >said 2>asked &
	at_exit "kill $!"
	wait_for grep -qs port said
	export DEBUGINFOD_CACHE_PATH=$PWD/cache no_proxy=127.0.0.1
	DEBUGINFOD_URLS=$(grep -o 'http://[0-9.:]*' said) has_leaves --inline <<<inner
	assert_equal 2 "$(grep -c 'debuginfo.* 200' asked)"
	has_leaves --inline <<<inner
}

test_inlined_frames_and_lines_are_in_the_recording() {
	build_c -Wl,--build-id
	scene 'task name=app user=app:in_inner' 'speed 20'
	mv app "$STAGE"
	run 0 profctl record --no-inline -d 1 -o bare.rec
	run 0 profctl record -d 1
	has_leaves bare.rec <<<inner
	run 0 profctl top --plain -i 0.5 -n 2
	assert_match ' inner$' out
	rm "$STAGE/app"
	has_leaves <<<inner
	has_leaves --no-inline <<<main
	has_leaves bare.rec <<<main
	assert_file err ''
	run 0 profctl report --by line
	assert_match 'app.c:4 \(inner\)$' out
	assert_file err ''
}

# Leaves a recorder running, which has samples of 'app', and whose $reader has been stopped.
record_with_stopped_reader() {
	build_c -Wl,--build-id
	scene "$dd" 'cue 10'
	mv app "$STAGE"
	profctl record 2>log &
	at_exit "kill $! 2>/dev/null"
	wait_for_cue
	reader=$(pgrep -P $!)
	kill -STOP "$reader"
	scene 'task name=app user=app:in_inner' 'cue 100'
	wait_for_cue
}

test_a_reader_of_debug_info_that_hangs_costs_no_samples() {
	record_with_stopped_reader
	kill -TERM $!
	wait $!
	is_gone "$reader" || fail "the reader is still there"
	assert_match 'not all debug info was read' log
	run 0 profctl report
	assert_match ' inner$' out
	assert_match ' 0 dropped' out
}

test_a_program_that_is_gone_before_its_debug_info_is_read() {
	record_with_stopped_reader
	rm "$STAGE/app"
	kill -CONT "$reader"
	wait_for prints_match ' inner$' profctl report
	kill -TERM $!
	wait $!
}

build_namesakes() {
	build "$1" -xc++ -g -O1 <<-'END'
		#define ALWAYS __attribute__((always_inline))
		namespace json { INLINE void parse() { MARK(a); } }
		namespace xml { INLINE void parse() { MARK(b); } }
		namespace { struct Reader { ALWAYS void run() { MARK(c); } }; }
		INLINE void put(int) { MARK(d); }
		INLINE void put(char) { MARK(e); }
		int main() {
		json::parse(); xml::parse(); Reader().run(); put(1); put('1');
		[]() ALWAYS { MARK(f); }();
		[]() ALWAYS { MARK(g); }();
		}
	END
	record a b c d e f g
}

test_inlined_namesakes_are_told_apart() {
	build_namesakes g++
	has_leaves --inline --binaries app <<-'END'
		(anonymous namespace)::Reader::run
		json::parse
		main::{lambda:11:2}::operator()
		main::{lambda:12:2}::operator()
		put [app.c:7]
		put [app.c:8]
		xml::parse
	END
	run 0 profctl report --inline --by line --binaries app
	assert_match 'app.c:7 \(put \[app.c:7\]\)' out
	build_namesakes clang++
	run 0 profctl report --inline --binaries app --format folded
	assert_equal 7 "$(wc -l <out)"
}

test_inlined_statics_of_two_files_are_told_apart() {
	local compiler
	echo 'static inline void step(void) { __asm__ volatile("b: nop; nop"); }
		void other(void) { step(); }' >other.c
	for compiler in gcc clang; do
		build $compiler -g -O1 other.c <<<'INLINE void step(void) { MARK(a); } int main(void) { step(); }'
		record a b
		has_leaves --inline --binaries app <<<$'step [app.c:3]\nstep [other.c:1]'
	done
}

test_two_thinlto_builds_have_the_same_names() {
	local number
	for number in 1234 5678; do
		build gcc <<-END
			void crunch(void) __asm__("crunch.llvm.$number");
			void crunch(void) { MARK(in_crunch); }
			int main(void) { crunch(); }
		END
		record in_crunch
		has_leaves <<<crunch
	done
}

run_tests
