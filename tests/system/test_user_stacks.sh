#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# User stacks are whole, or say that they are not.
# shellcheck disable=SC2016,SC2119 source=tests/system/user_stacks.sh
. "$(dirname "$0")/user_stacks.sh"

# From main outwards. Whether libc's own frames have names depends on its debug file.
from_main='`main;([^;]+;)?[^;]+`__libc_start_main[^;]*;[^;]+`_start;$'

# sample_shape PROGRAM SHAPE [FLAG...]
sample_shape() {
	start_target "$1" "$2"
	sample_target "${@:3}"
	end_target
}

test_a_chain_of_calls_however_it_was_linked() {
	local program
	randomize_addresses
	for program in shapes shapes.{static,nopie,lld,gold,debug_frame}; do
		sample_shape "$program" chain
		assert_share 100 "^$program.leaf;$program.inner;$program.chain;$program$from_main"
		assert_no_match 'user stack' err
	done
}

test_a_callback_through_libc() {
	sample_shape shapes sort
	assert_share 100 "shapes.sort;shapes$from_main"
	assert_match ' shapes`compare;(libc.so.6`[^;]+;)+shapes`sort;' folded
}

# With this, the loader resolves a function anew at each call.
test_the_lazy_resolver() {
	start_target env LD_BIND_NOT=1 shapes clocks
	sample_target
	assert_share 100 "shapes.clocks;shapes$from_main"
	assert_match ' (ld-linux[^;]+;){2,}shapes`clocks;' folded
	assert_no_match 'clocks;.*clocks;' folded
}

test_the_vdso() {
	sample_shape shapes clocks
	assert_share 100 "shapes.clocks;shapes$from_main"
	assert_match ' \[vdso\]`.*libc.so.6`_*clock_gettime[^;]*;shapes`clocks;' folded
}

test_a_handler_on_a_signal_stack() {
	local trampoline=
	! on_arm64 || trampoline='.vdso..__kernel_rt_sigreturn;'
	sample_shape shapes signalled
	assert_share 100 "^shapes.leaf;shapes.handler;$trampoline(libc.so.6.[^;]+;)+shapes.signalled;shapes$from_main"
}

# An interrupt enters the kernel too, from anywhere in the loop, and its softirqs can run modules.
test_samples_in_the_kernel_have_both_stacks() {
	local read='libc.so.6`[^;]*read;' stub='shapes`read@plt;' loop="shapes.zeros;shapes$from_main"
	local call=entry_SYSCALL_64
	! on_arm64 || call='el0_svc;vmlinux.el0t_64_sync_handler;vmlinux.el0t_64_sync'
	start_target shapes zeros
	run 0 profctl -q -p "$target" -x stackframes=100 -n "$warm_up" -n '
		profile-499 /arg0 && pid == $target && warm/ { @[stack(), ustack()] = count(); taken++; }
		tick-100ms /taken >= 200/ { exit(0); }'
	fold
	assert_share 100 "vmlinux.[^;]+;($read|$stub)?$loop"
	assert_match "vmlinux.$call" folded
	sed -i "/vmlinux.$call/!d" folded
	assert_share 100 "vmlinux.${call}[^;]*;$read$loop"
}

test_a_wild_frame_pointer_invents_no_frame() {
	local shape mode
	for shape in text unmapped cycle; do
		for mode in cfi fp; do
			sample_shape shapes "$shape" -x ustackmode=$mode
			assert_share 100 '^shapes`spin_with_frame_pointer;\[incomplete\];$'
			assert_match "^profctl: $(samples) user stacks: $(samples) incomplete$" err
		done
	done
}

test_recursion_1000_deep() {
	sample_shape shapes deep
	assert_share 100 "shapes.recurse;shapes.deep;shapes$from_main"
	assert_equal 1000 "$(tail -1 folded | grep -o recurse | wc -l)"
}

test_a_limit_on_frames_leaves_a_mark_and_a_count() {
	sample_shape shapes deep -x ustackframes=100
	assert_share 100 '^shapes`leaf;(shapes`recurse;)+\[truncated\];$'
	assert_equal 99 "$(tail -1 folded | grep -o recurse | wc -l)"
	assert_match "^profctl: $(samples) user stacks: $(samples) truncated$" err
}

test_frame_pointers_go_on_past_the_copied_bytes() {
	sample_shape shapes.fp deep -x ustacksize=1k
	assert_share 100 'shapes.fp`recurse;shapes.fp`deep;shapes.fp`main;'
	assert_equal 1000 "$(tail -1 folded | grep -o recurse | wc -l)"
}

test_100_kb_of_locals() {
	local caller=
	# There the return address lies below the locals.
	! on_arm64 || caller='shapes`touched;'
	sample_shape shapes untouched
	assert_share 100 "^shapes.leaf;shapes.large_frame;shapes.untouched;shapes$from_main"
	sample_shape shapes touched -x ustacksize=64k
	assert_share 100 '^shapes`leaf;shapes`large_frame;'"$caller"'\[truncated\];$'
	sample_shape shapes touched -x ustacksize=128k
	assert_share 100 "^shapes.leaf;shapes.large_frame;shapes.touched;shapes$from_main"
}

test_frame_pointer_mode() {
	sample_shape shapes.fp deep -x ustackmode=fp
	assert_share 100 '^shapes.fp`leaf;(shapes.fp`recurse;)+shapes.fp`deep;shapes.fp`main;'
}

test_a_32_bit_program() {
	! on_arm64 || skip "the arm64 guest has no 32-bit programs"
	sample_shape shapes.32 sort
	assert_share 99 "shapes.32.sort;shapes.32$from_main"
	sample_shape shapes.32 zeros
	assert_share 99 "^.vdso..__kernel_vsyscall;(libc.so.6.[^;]+;)+shapes.32.zeros;shapes.32$from_main"
	sample_shape shapes.32 chain -x ustackmode=fp
	assert_share 100 '^shapes.32`leaf;(shapes.32`inner;)?shapes.32`chain;shapes.32`main;'
}

test_go_and_c_calling_each_other() {
	local to_c='cgo`runtime.asmcgocall[^;]*;cgo`runtime.cgocall;[^;]+;' main='cgo`main.main;cgo`runtime.main;[^;]+goexit[^;]*;$'
	local callback="cgo.main.inGo;.*cgo.crosscall2;cgo.inGo;cgo.compare;(libc.so.6.[^;]+;)+cgo.call_back;$to_c$main"
	! on_arm64 || skip "there, a stack ends where Go calls C"
	start_target cgo
	sample_target
	set_aside_unnamed
	grep -E ' cgo`(in_c|main.spin);' folded >hot && mv hot folded
	assert_share 100 "^cgo.in_c;$to_c$main|^cgo.(main.spin;|in_c;$to_c)$callback"
	assert_match " cgo.in_c;$to_c$main" folded
	assert_match " cgo.main.spin;$callback" folded
	assert_match " cgo.in_c;$to_c$callback" folded
}

test_debians_own_programs_unwind_to_their_entry() {
	local program seconds=2
	for program in "${real_programs[@]}"; do
		start_target "busy_$program"
		sample_target
		end_target
		set_aside_unnamed
		assert_share 99 '(`__libc_start_main[^;]*;[^;]+`[^;]+|`work::loop\(\);(lib[^;]+;)+libc.so.6`[^;]+);$'
	done
	assert_match '`unsigned long work::fill<std::' folded
}

test_go_stripped_or_not() {
	local program last='[^;]+'
	# There, Go 1.19 drops the goroutine's frame pointer when it switches stacks.
	! on_arm64 || last='([^;]+|systemstack[^;]*;.incomplete.)'
	for program in goroutines goroutines.stripped; do
		start_target "$program"
		sample_target
		end_target
		set_aside_unnamed
		assert_match " $program.main.leaf;$program.main.middle;$program.main.worker;$program.runtime.goexit[^;]*;$" folded
		assert_share 97 '`runtime\.'"$last;$"
	done
}

test_node() {
	! on_arm64 || skip "the arm64 guest has no Node.js"
	! on_debug_kernel || skip "too slow to start on the debug kernel"
	start_target node --perf-basic-prof --no-turbo-inlining --interpreted-frames-native-stack \
		"$top/tests/workloads/user/hot.js"
	sample_target -x nativeonly
	grep hotLeaf folded >hot && mv hot folded
	assert_share 99 '\[jit\]`[^;]*hotLeaf .*\[jit\]`[^;]*hotCaller .*`node::Start\(int, char\*\*\);.*`__libc_start_main[^;]*;[^;]+`[^;]+;$'
}

test_code_that_was_moved_to_anonymous_memory_keeps_its_names() {
	start_target moved_code
	sample_target
	assert_share 100 '^moved_code`in_moved_page;moved_code`main;.*`_start;$'
}

run_tests
