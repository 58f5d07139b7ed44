#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Timelines: how hits pair into calls, and what speedscope makes of them.
# shellcheck source=tests/host/formats/lib.sh
. "$(dirname "$0")/formats/lib.sh"

# draw [FILTER...]: makes the files json and chart.
draw() {
	needs python3
	run 0 profctl report rec --format trace-json -o json "$@" </dev/null
	python3 "$top/tests/host/formats/trace_json.py" json | sed 's/ module=app//' >chart
	[ -s chart ]
}

# hits WORD...: a microsecond apart, +F enters, -F returns, and {F and }F are the hooks.
hits() {
	local word hook=hit\ pid100:app:__cyg_profile_func
	for word; do
		case $word in
		+*) echo "hit pid100:app:${word:1}:entry" ;;
		-*) echo "hit pid100:app:${word:1}:return" ;;
		\{*) printf '%s_enter:entry %d 0 callee=%s call_site=main\n' "$hook" "'${word:1}" "${word:1}" ;;
		\}*) printf '%s_exit:entry %d 0 callee=%s call_site=main\n' "$hook" "'${word:1}" "${word:1}" ;;
		*) echo "$word" ;;
		esac
	done
}

repeat() {
	seq "$1" | sed "s/.*/$2/"
}

test_calls_markers_hooks_samples_and_losses() {
	record_hits
	draw
	holds chart <<-'END'
		app 100, app 100
		 serve 1-9 arg0=7 arg1=-1 value=42
		  request-start @2 provider=demo100 function=serve arg0=-5 arg1=unreadable arg2=0x123456789abcdef0
		app 100, worker 101
		 parse 3-5 call_site=main+0x24
		app 100, app (samples) 1000000100
		 main 6-10
		  serve 6-10
		 hits lost @9.5 cpu=1 dropped=3 missed_returns=2
	END
	speedscope json
	holds seen <<-'END'
		app (pid 100), app (tid 100) | serve | 8
		app (pid 100), worker (tid 101) | parse | 2
		app (pid 100), app (samples) (tid 1000000100) | main | serve | 4
	END
}

test_samples_alone() {
	record <<-'END'
		header idle=1
		sample count=2 work main
		sample work+0x20 main
		sample k:sys_read main
		sample time=1010000000 main
		sample pid=0 comm=swapper cpu=0 time=1010000000 k:idle
		sample pid=0 comm=swapper cpu=1 time=1010000000 k:idle
		end time=1020000000
	END
	draw
	holds chart <<-'END'
		[no process] 0, CPU 0 2000000000
		 idle 10000-11000
		[no process] 0, CPU 1 2000000001
		 idle 10000-11000
		app 100, app 100
		 main 1000-5000
		  work 1000-4000
		  sys_read 4000-5000
		 main 10000-11000
	END
}

test_a_longjmp_and_an_end_in_mid_call() {
	hits 'probe pid100:app:main:return' +f -f +main +g +f +f -g +g 'end time=1000020000' | record
	draw
	holds chart <<-'END'
		app 100, app 100
		 f 1-2
		 main 3-20 missing=return
		  g 4-7
		   f 5-7 missing=return
		    f 6-7 missing=return
		  g 8-20 missing=return
	END
}

test_one_end_alone_is_a_marker() {
	hits +f +f -g +h +f -h -h | record
	draw
	holds chart <<-'END'
		app 100, app 100
		 f:entry @1
		 f:entry @2
		 g:return @3
		 h 4-6
		  f:entry @5
		 h:return @7
	END
}

test_a_start_in_mid_call_but_not_a_drop() {
	hits '{a' '}a' '}b' '{a' '}a' '}c' 'lost_hits dropped=1 time=1000006500' '}d' | record
	draw
	sed -i 's/ call_site=[^ ]*//' chart
	holds chart <<-'END'
		app 100, app 100
		 c 0-6 missing=entry
		  b 0-3 missing=entry
		   a 1-2
		  a 4-5
		 d:return @7
		 hits lost @6.5 cpu=0 dropped=1 missed_returns=0
	END
}

test_recursion_deeper_than_the_kernel_follows() {
	# shellcheck disable=SC2046
	hits $(repeat 100 +f) $(repeat 64 -f) +f -f 'lost_hits missed=36' | record
	draw
	assert_match '^ f 1-164$' chart
	assert_match '^ {64}f 64-101$' chart
	assert_equal 36 "$(grep -cE '^ {65}f:entry' chart)"
	assert_match '^ f 165-166$' chart
}

test_many_longjmps_are_not_taken_for_deep_recursion() {
	# shellcheck disable=SC2046
	hits +main $(repeat 70 +f) +f -f -main | record
	draw
	assert_match '^ +f 72-73$' chart
	assert_equal 70 "$(grep -c missing=return chart)"
}

test_one_hook_alone_gives_markers() {
	hits '{a' '{a' | record
	draw
	assert_equal 2 "$(grep -c '^ a:entry' chart)"
}

test_a_hook_with_no_mappings_borrows_its_names() {
	hits '{a' '}a' '{b' '}b' | sed -E '2!s/(callee|call_site)=[a-z]*/\1=x:@0x7000/g' | record
	draw
	holds chart <<-'END'
		app 100, app 100
		 a 1-2 call_site=main+0x11
		 0x7000 3-4 module=[unknown] call_site=main+0x11
	END
}

test_calls_in_no_time_keep_their_order() {
	hits +f +g -g +g -g -f +f -f | awk '{ print $0, "time=" 1000001000 + (NR > 1) * 1000 }' | record
	draw
	assert_file chart 'app 100, app 100\n f 1-2.003\n  g 2-2.001\n  g 2.002-2.003\n f 2.004-2.005\n'
	speedscope json
	assert_match '[)] [|] f [|] 1.002$' seen
	assert_match '[)] [|] f [|] g [|] 0.002$' seen
}

test_filters_apply_to_whole_calls() {
	hits +main +f +g -g 'hit pid100:app:f:return cpu=1' +g -g -main \
		'hit demo200:app:h:tick pid=200 comm=other' | record
	draw --time 0.0000035-0.0000045
	assert_file chart 'app 100, app 100\n main 0-1\n  f 0-1\n   g 0-0.5\n'
	draw --cpus 1
	assert_file chart 'app 100, app 100\n f 2-5\n'
	draw --function f
	assert_file chart 'app 100, app 100\n f 2-5\n  g 3-4\n'
	assert_file err ''
	draw --pid 200
	assert_file chart 'other 200, other 200\n tick @9 provider=demo200 function=h\n'
	draw --comm app
	assert_no_match tick chart
}

test_awkward_names_stay_text() {
	record <<-'END'
		header target="\x5c\xff
		hit pid100:"\x0a:a"}\x5c\xff\x1b:entry comm="\xc3
		hit "\x5c:\xfe:\x0a:</script>\xc3\xa9" comm="\xc3
		hit pid100:"\x0a:a"}\x5c\xff\x1b:return comm="\xc3
	END
	draw
	assert_no_match $'\e' json
	assert_file chart '%s\n %s\e 1-3 module="\n\n  %s\n\n' '"\xc3 100, "\xc3 100' 'a"}\\xff' \
		'</script>é" @2 module=\xfe provider="\ function='
	record_awkward
	draw
	speedscope json
	assert_equal 7 "$(grep -c ' | main | ' seen)"
}

test_any_hits_at_all_nest() {
	awk 'BEGIN { srand(1); for (i = 0; i < 5000; i++) {
		time += int(rand() * 2); f = int(rand() * 4); is_entry = rand() < 0.5
		probe = f < 2 ? "f" f (is_entry ? ":entry" : ":return") \
			: "__cyg_profile_func_" (is_entry ? "enter" : "exit") ":entry " f " 0 callee=f" f
		print "hit pid100:app:" probe, "time=" 1000000000 + time, "tid=" 100 + int(rand() * 3), "cpu=" i % 2
	} }' | record
	draw
	assert_match missing=return chart
	draw --cpus 1 --time 0.0000005-0.000002
	draw --function f2
}

run_tests
