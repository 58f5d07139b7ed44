#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# User frames have the names of the very file that was mapped, or none.
# shellcheck disable=SC2016,SC2119 source=tests/system/user_stacks.sh
. "$(dirname "$0")/user_stacks.sh"

long=600000

test_500_programs_that_came_and_went_while_the_reader_was_stopped() {
	local copy copies
	mapfile -t copies < <(seq -f copy%g "$(scaled 500)")
	tee "${copies[@]}" <"$programs/alpha" >/dev/null
	chmod +x copy*
	start_watching 'profile-199 /execname > "copy" && execname < "copz"/ { @[ustack()] = count(); }' -x bufsize=16m
	kill -STOP "$watcher"
	for copy in "${copies[@]}"; do
		"./$copy" 5 >/dev/null
	done
	rm copy*
	stop_watching
	set_aside_unnamed
	assert_share 99 '^[^;]+`'
	assert_share 99 '[^]];$'
	# The first page fault of each is at the loader's first instruction.
	! on_arm64 || assert_no_match ' ld-linux[^;]+;.incomplete.;$' folded
	assert_no_match 'copy[0-9]+`0x[^;]*;copy[0-9]+`run' folded
	assert_match 'copy[0-9]+`in_alpha;' folded
}

test_each_process_has_its_own_rows_and_the_same_names() {
	randomize_addresses
	start_watching 'profile-499 /execname == "alpha" && arg1/ { @[ufunc(arg1)] = count(); }'
	alpha 100 && alpha 100 && alpha 100
	kill -INT "$watcher"
	wait "$watcher"
	assert_equal 3 "$(grep -cE '^  alpha`in_alpha +[0-9]+$' out)"
}

test_every_form_of_a_user_symbol() {
	start_target shapes chain
	run 0 profctl -q -p "$target" -n "$warm_up" -n 'profile-499 /pid == $target && arg1 && warm/ {
		printf("%A|%A|%A|%A|%A%k%k", ufunc(arg1), usym(arg1), umod(arg1), uaddr(arg1), uaddr(8), ustack(1), jstack(2, 512));
		exit(0); }'
	assert_equal 'shapes`leaf|shapes`leaf|shapes|shapes`leaf|0x8 shapes`leaf shapes`leaf shapes`inner ' \
		"$(sed -E 's/\+0x[0-9a-f]+//' out | tr -s ' \n' ' ')"
}

test_a_private_mount_with_a_decoy_outside() {
	mkdir place
	cp "$programs/omega" place/program
	watch_program program
	kill -STOP "$watcher"
	unshare -m sh -c "mount -t tmpfs none place && cp '$programs/alpha' place/program && place/program 300"
	stop_watching
	assert_match 'program`in_alpha;' folded
	assert_no_match omega folded
}

test_a_program_that_is_renamed_over_or_deleted() {
	cp "$programs/alpha" program
	start_target ./program $long
	cp "$programs/omega" new
	mv new program
	sample_target
	assert_share 100 'program`in_alpha;program`run;program`main;'
	rm program
	sample_target
	assert_share 100 'program`in_alpha;program`run;program`main;'
}

test_a_program_that_is_overwritten_in_place_before_it_is_read() {
	cp "$programs/alpha" program
	watch_program program
	kill -STOP "$watcher"
	./program 300
	cat "$programs/omega" >program
	stop_watching
	assert_match 'program`0x' folded
	assert_no_match omega folded
}

# An overlay at 'merged', whose 'program' shows another mtime than the inode with its data has.
mount_metacopy() {
	mkdir layers merged
	mount -t tmpfs layers layers
	at_exit 'umount layers'
	mkdir layers/{lower,upper,work}
	cp "$programs/alpha" layers/lower/program
	touch -d 2001-01-01 layers/lower/program
	mount -t overlay -o lowerdir=layers/lower,upperdir=layers/upper,workdir=layers/work,metacopy=on \
		none merged
	at_exit 'umount merged'
	touch -c merged/program
	assert_equal 0 "$(stat -c %b layers/upper/program)"
}

test_a_running_program_with_its_metadata_in_another_layer() {
	mount_metacopy
	start_target merged/program $long
	touch -c merged/program
	sample_target
	end_target
	assert_share 99 'program`in_alpha;'
}

test_such_a_program_after_its_exit_unless_it_was_rewritten() {
	mount_metacopy
	watch_program program
	kill -STOP "$watcher"
	merged/program 200
	stop_watching
	assert_match 'program`in_alpha;' folded

	watch_program program
	kill -STOP "$watcher"
	merged/program 200
	sed s/in_alpha/in_omega/ "$programs/alpha" >merged/program
	stop_watching
	assert_match 'program`0x' folded
	assert_no_match omega folded
}

test_a_program_in_a_memfd() {
	start_target sh -c "exec from_memfd $long <'$programs/alpha'"
	sample_target
	assert_share 100 'memfd:nowhere`in_alpha;'
}

test_inside_a_pid_namespace() {
	spin outsider &
	run 0 unshare -pf --mount-proc profctl -q -c 'alpha 500' -n '
		profile-499 /pid == $target/ { @[ustack()] = count(); }
		profile-499 /execname == "outsider"/ { @[ustack()] = count(); }'
	fold
	assert_match 'alpha`in_alpha;alpha`run;alpha`main;' folded
	assert_match 'spin`main;' folded
	assert_no_match 'cannot|error' err
}

test_libraries_that_take_turns_at_one_address() {
	run 0 profctl -q -c "swap_libraries 100 $programs/alpha.so $programs/omega.so" -n '
		profile-499 /pid == $target/ { @[ustack()] = count(); }'
	fold
	assert_no_match 'first library' err
	assert_no_match 'alpha.so`in_omega|omega.so`in_alpha|so`0x[^;]*;[a-z.]+`run' folded
	assert_match 'alpha.so`in_alpha;alpha.so`run;swap_libraries`main;' folded
	assert_match 'omega.so`in_omega;omega.so`run;swap_libraries`main;' folded
}

test_each_side_of_an_exec() {
	run 0 profctl -q -c "alpha 200 $programs/omega 200" -n '
		profile-499 /pid == $target/ { @[execname, ustack()] = count(); }'
	assert_equal 'alpha alpha`in_alpha,omega omega`in_omega,' "$(awk '/^  [a-z]/ { name = $1 }
		/`in_/ { sub(/\+.*/, ""); print name, $1 }' out | sort -u | tr '\n' ,)"
}

# strip_to PLACE [DEBUG-FROM]: 'program' loses its names, and PLACE gets the debug file.
strip_to() {
	mkdir -p "$(dirname "$1")"
	objcopy --only-keep-debug "$programs/${2-alpha}" "$1"
	[ -e program ] || strip -o program "$programs/alpha"
}

build_id() {
	readelf -n "$programs/alpha" | sed -n 's/.*Build ID: //p'
}

# assert_only_the_matching_file_names PLACE
assert_only_the_matching_file_names() {
	start_target ./program $long
	sample_target
	assert_share 100 'program`in_alpha;program`run;program`main;'
	strip_to "$1" omega
	rm -rf cache
	sample_target
	assert_share 100 '(program`0x[0-9a-f]+;)+libc.*[^]];$'
	# A stub has its name from the dynamic symbols, which stripping leaves.
	assert_no_match 'program`[a-z_][^;@]*;' folded
}

test_a_debug_file_by_build_id() {
	local id place
	id=$(build_id)
	place=/usr/lib/debug/.build-id/${id:0:2}/${id:2}.debug
	at_exit "rm $place"
	strip_to "$place"
	assert_only_the_matching_file_names "$place"
}

test_a_debug_file_by_debuglink() {
	strip_to .debug/program.debug
	objcopy --add-gnu-debuglink=.debug/program.debug program
	assert_only_the_matching_file_names .debug/program.debug
}

test_a_debug_file_from_debuginfod() {
	export DEBUGINFOD_URLS=file://$PWD/server DEBUGINFOD_CACHE_PATH=$PWD/cache
	strip_to "server/buildid/$(build_id)/debuginfo"
	assert_only_the_matching_file_names "server/buildid/$(build_id)/debuginfo"
}

test_a_truncated_library_costs_only_its_own_names() {
	head -c "$(readelf -SW "$programs/alpha.so" | sed -nE 's/.*\.comment +PROGBITS +0+ ([0-9a-f]+).*/0x\1/p' |
		xargs printf %d)" "$programs/alpha.so" >cut.so
	run 0 profctl -q -c "swap_libraries 40 $PWD/cut.so $programs/omega.so" -n '
		profile-499 /pid == $target/ { @[ustack()] = count(); }'
	fold
	assert_match ' cut.so`0x' folded
	assert_match 'omega.so`in_omega;omega.so`run;swap_libraries`main;' folded
}

jit_program='profile-199 /execname == "jit" && arg1/ { @[ustack(2)] = count(); } tick-5 { printa(@); }'

test_a_jit_in_its_own_namespaces_adds_to_its_map() {
	cp "$programs/jit" /dev/shm/
	at_exit 'rm /dev/shm/jit'
	start_target unshare -pfm --kill-child sh -c 'mount -t tmpfs none /tmp && exec /dev/shm/jit'
	start_watching "$jit_program"
	wait_for grep -qF '[jit]`made up 0+' out
	kill -USR1 "$(pgrep -P "$target")"
	wait_for grep -qF '[jit]`made up 1+' out
	stop_watching
	assert_match '\[jit\]`made up 1;jit`main;' folded
}

# assert_map_refused PATTERN
assert_map_refused() {
	sample_target
	assert_no_match 'made up' folded
	assert_equal 1 "$(grep -c "perf-$target.map.*$1" err)"
}

test_a_map_of_the_wrong_owner_or_a_link_is_refused() {
	start_target jit
	local map=/tmp/perf-$target.map
	wait_for test -s "$map"
	chown 1234 "$map"
	assert_map_refused 'own\|belong'
	chown 0 "$map"
	mv "$map" real
	ln -s "$PWD/real" "$map"
	assert_map_refused link
}

test_without_cap_sys_admin_paths_are_checked() {
	local wrapper='setpriv --bounding-set -sys_admin'
	cp "$programs/alpha.fp" program
	start_target ./program $long
	sample_target
	assert_match 'program`in_alpha;program`run;program`main;' folded
	assert_equal 1 "$(grep -c 'CAP_SYS_ADMIN.*frame pointers' err)"

	end_target
	watch_program program
	kill -STOP "$watcher"
	./program 300
	cp -p "$programs/omega.fp" 'program (deleted)'
	cp -p "$programs/omega.fp" new
	mv new program
	stop_watching
	assert_match 'program`0x' folded
	assert_no_match omega folded
}

run_tests
