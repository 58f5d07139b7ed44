#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Probes in user programs, as far as they depend on the kernel.
# shellcheck disable=SC2016 source=tests/system/user_probes.sh
. "$(dirname "$0")/user_probes.sh"

count_program='cases$target:a.out::count { @hits = count(); @sum = sum(arg0); }
	END { printa("%@d %@d\n", @hits, @sum); }'

# The step 'sites' gives the semaphore's value, to which each site adds one.
test_a_program_older_than_the_module_is_probed_and_outlives_both() {
	wait_for rmmod dtrace_profile
	at_exit load_module
	start_stepping statics
	load_module
	step sites 0
	attach "$sites_program"
	step sites 3
	detach
	assert_sites
	assert_no_complaint
	step sites 0

	attach "$sites_program" -n 'pid$target:a.out::entry, pid$target:a.out::return {}'
	step sites 3
	kill -KILL "$watcher"
	wait "$watcher" || true
	step sites 0
	wait_for rmmod dtrace_profile
	step sites 0
}

test_threads_fire_but_not_children_nor_others_that_run_the_file() {
	start_stepping statics
	attach "$count_program"
	step child 0
	assert_equal 0 "$(statics <<<count)"
	step threads 0
	step count 1
	detach
	assert_lines out "500 $((5 * 5050))"
	assert_no_complaint
}

test_files_on_an_overlay_and_a_deleted_one() {
	local program
	mkdir layers merged
	mount -t tmpfs layers layers
	at_exit 'umount layers'
	mkdir layers/{lower,upper,work}
	cp "$probed/statics" layers/lower/below
	cp "$probed/statics" layers/plain
	mount -t overlay -o lowerdir=layers/lower,upperdir=layers/upper,workdir=layers/work none merged
	at_exit 'umount merged'
	cp "$probed/statics" merged/above
	for program in merged/below merged/above layers/plain; do
		start_stepping "$program"
		[ "$program" = merged/below ] || rm "$program"
		attach "$sites_program"
		step sites 3
		detach
		assert_sites
		end_target
	done
}

# What it needs differs between kernels, and what is built in has no file.
load_btrfs() {
	local name file
	for name in crypto/{crc32c_generic,xor} lib/{libcrc32c,raid6/raid6_pq,zstd/zstd_compress} \
		fs/btrfs/btrfs drivers/block/loop; do
		for file in "${kernel:?}/modules/$name".ko*; do
			[ -e "$file" ] && xz -dcf "$file" >driver.ko && { insmod driver.ko || true; }
		done
	done
	grep -qw btrfs /proc/filesystems || skip 'this kernel has no btrfs'
}

test_one_inode_number_in_two_btrfs_subvolumes() {
	load_btrfs
	truncate -s 128M /dev/shm/disk
	at_exit 'rm /dev/shm/disk'
	mkfs.btrfs -q -K --mixed /dev/shm/disk >/dev/null
	mkdir volume
	mount -o loop /dev/shm/disk volume
	at_exit 'umount volume'
	btrfs subvolume create volume/bin >/dev/null
	btrfs subvolume create volume/lib >/dev/null
	cp "$probed/plugged" volume/bin
	cp "$probed/liblinked-1.2.so" volume/lib
	assert_equal "$(stat -c %i volume/bin/*)" "$(stat -c %i volume/lib/*)"
	LD_LIBRARY_PATH=$PWD/volume/lib trace 'volume/bin/plugged linked' \
		'plugin$target:::called { printf("%s\n", probemod); }'
	assert_match '^liblinked-1.2.so$' out
}

test_libraries_fire_from_their_constructors_on() {
	trace 'plugged linked loaded loaded' '
		plugin$target:::set-up { printf("%s\n", probemod); }
		plugin$target:::called { printf("%s %d\n", probemod, arg0); }
		pid$target:libloaded:plugin_call:return { printf("gives %d\n", arg1); }' -Z
	assert_lines out liblinked-1.2.so 'liblinked-1.2.so 10' \
		libloaded.so.3 'libloaded.so.3 20' 'gives 21' libloaded.so.3 'libloaded.so.3 20' 'gives 21'
}

test_strings_are_copied_when_the_probe_fires_or_are_faults() {
	run 0 profctl -q -c 'statics texts' -n '
		cases$target:a.out::text { printf("<%s>\n", copyinstr(arg0)); }
		cases$target:a.out::text { printf("7 <%s>\n", copyinstr(arg0, 7)); }
		ERROR { printf("fault at %d of its page\n", arg5 % 4096); }'
	assert_lines out '<untouched>' '7 <untouch>' '<before>' '7 <before>' '<after>' '7 <after>' \
		'fault at 0 of its page' '7 <endless>' 'fault at 8 of its page' 'fault at 8 of its page' \
		'<>' '7 <>'
	assert_equal 3 "$(grep -c 'error on .*:statics:fire_text:text.*invalid address' err)"
	assert_equal 2 "$(grep -c 'invalid address (0x8)' err)"
}

test_returns_fire_at_any_depth() {
	trace 'calls recursion recursion' '
		pid$target::recurse:entry { @entries = count(); }
		pid$target::recurse:return { @returns = count(); @least = min(arg1); @most = max(arg1); }
		END { printa("%@d %@d %@d %@d\n", @entries, @returns, @least, @most); }'
	assert_lines out '200 200 1 100'
}

test_every_kind_of_exit_gives_the_value_that_the_caller_gets() {
	local program programs=(exits exits.stripped)
	on_arm64 || programs+=(exits.clang)
	for program in "${programs[@]}"; do
		start_stepping "$program"
		attach 'int untold;
			pid$target:a.out:out_*:entry { self->began = timestamp; }
			pid$target:a.out:out_*:return /!untold/ { printf("%s %d\n", probefunc, arg1); }
			pid$target:a.out:out_direct:return { printf("%d\n", timestamp - self->began >= 20000000); }
			pid$target:a.out:out_at_once:entry { untold = 1; }
			pid$target:a.out:out_at_once:, pid$target:a.out:out_loop:, pid$target:a.out:p?ng:,
			pid$target:a.out:out_handler:, pid$target:a.out:out_interrupted: {
				@[probefunc, probename] = count();
			}
			END { printa("%s %s %@d\n", @); }' -x aggsortkey
		step tails 167
		step cases 74
		step abandoned 9
		step shortest 0
		step rally 42
		step signalled 1
		detach
		assert_lines out 'out_direct 102' 1 'out_library 7' 'out_pointer 5' \
			out_{triple,pointer}' 18' 'out_maybe 8' out_{triple,maybe}' 27' \
			'out_switch '{10,11,12,13,14,15,-1} 'out_triple 3' out_{triple,forward}' 6' \
			out_at_once\ {entry,return}' 2' out_{handler,interrupted}\ {entry,return}' 1' \
			out_loop\ {entry,return}' 2' p{i,o}ng\ {entry,return}' 200'
		assert_no_complaint
		end_target
	done
}

test_a_library_from_lld_has_its_semaphore_raised_at_each_load_and_nothing_stays() {
	local ending
	! on_arm64 || skip "lld does not link for the arm64 guest"
	for ending in INT KILL; do
		GUARDED=$probed/libguarded.so start_stepping guarded_host
		attach 'guarded$target:::called { @ = count(); } END { printa("%@d\n", @); }' -Z
		step load 0
		step call 1
		step unload 0
		step load 0
		step call 1
		step patched 1
		if [ "$ending" = INT ]; then
			detach
			assert_lines out 4
			assert_no_complaint
		else
			step fork 0
			kill -KILL "$watcher"
			wait "$watcher" || true
		fi
		step patched 0
		step call 0
		end_target
	done
}

test_longjmp_and_tail_calls_under_return_probes() {
	start_stepping calls
	attach 'pid$target:a.out:jump_*:, pid$target:a.out:tail_*: { @[probefunc, probename] = count(); }
		pid$target:a.out:tail_*:return { printf("%s gives %d\n", probefunc, arg1); }
		END { printa("%s %s %@d\n", @); }' -x aggsortkey
	step jumps 100
	step tail 6
	detach
	assert_lines out 'tail_callee gives 6' 'tail_caller gives 6' \
		'jump_from entry 100' 'jump_over entry 100' 'jump_to entry 100' 'jump_to return 100' \
		'tail_callee entry 1' 'tail_callee return 1' 'tail_caller entry 1' 'tail_caller return 1'
	assert_no_complaint
}

# Takes the module's name off the frames in 'folded', and all that lies beyond main() if it is whole.
shorten() {
	sed -i -E 's/calls(\.fp)?`//g; s/;main;([^;]+;)?[^;]+`__libc_start_main[^;]*;_start;$/;main/' folded
	sort -o folded folded
}

test_stacks_of_hits_are_whole_under_return_probes() {
	start_stepping calls
	attach 'pid$target:a.out:nest_inner:entry { @entry[ustack()] = sum(1); }
		calls$target:a.out::inside { @static[ustack()] = sum(2); }
		pid$target:a.out:nest_*:return { @return[ustack()] = sum(3); }'
	step nested 7
	detach
	fold
	shorten
	# The sum tells the kinds apart. A return fires in the caller.
	assert_lines folded \
		{1,2}' nest_inner;'{nest_middle\;,}'nest_outer;nested;main' \
		'3 nest_middle;nest_outer;nested;main' '3 nest_outer;nested;main'{,} '3 nested;main'
	assert_no_complaint
}

# The first samples are passed over, since a slow guest can lose their layouts.
sampling='profile-499 /pid == $target && execname == "burning" && seen++ > 150/ {
		@[ustack()] = count();
		in_kernel += arg0 != 0;
		in_user += arg0 == 0;
	}
	tick-20 /in_kernel >= 20 && in_user >= 20/ { exit(0); }'

assert_samples_are_whole() {
	fold
	assert_share 100 'calls.fp`busy_inner;calls.fp`busy_outer;calls.fp`busy;calls.fp`main;libc'
	assert_match ' calls.fp`burn;' folded
	assert_match ' libc.so.6`[_a-zA-Z]*read;' folded
}

test_samples_are_whole_under_return_probes() {
	local mode
	for mode in cfi fp; do
		run 0 profctl -q -c 'calls.fp busy' -n "$sampling" -x "ustackmode=$mode" \
			-n 'pid$target:a.out:busy*:return, pid$target:a.out:nest*:return {}'
		assert_samples_are_whole
	done
}

test_samples_are_whole_under_the_return_probes_of_another_profctl() {
	local mode
	start_stepping calls.fp
	attach 'pid$target:a.out:busy*:return, pid$target:a.out:nest*:return {}'
	echo busy >&"$steps"
	for mode in cfi fp; do
		run 0 profctl -q -p "$target" -x "ustackmode=$mode" -n "$sampling"
		assert_samples_are_whole
	done
}

run_tests
