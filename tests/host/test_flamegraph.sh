#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# The page, in Chromium.
# shellcheck source=tests/host/formats/lib.sh
. "$(dirname "$0")/formats/lib.sh"

# browse <STEPS: on the file page.html. What they print is left in 'seen'.
browse() {
	needs chromium
	needs node
	timeout 300 node "$top/tests/host/formats/browser.js" page.html >seen
}

test_mouse_search_and_keys() {
	record_plain
	TZ=IST-5:30 convert flamegraph page.html
	browse <<-'END'
		text title
		text facts
		rows
		colour work
		colour do_read
		colour hot
		hover work
		text tooltip
		click read
		rows
		click #reset
		rows
		click #search
		type READ
		text matched
		key Escape
		key /
		type /^(hot|work)$/
		text matched
		key Escape
		click #invert
		rows
		key i
		key ArrowUp
		key ArrowRight
		text status
		key Enter
		rows
		key Escape
		resize 400
		click #threads
		print document.body.scrollWidth <= 400 && canvas.width > 300 && view.rows[0][0].width === canvas.width
	END
	holds seen <<-'END'
		Flame graph: ./app --fast
		2023-11-15 03:43:21 IST (+0530) · 10 ms · 10 samples at 1,000 Hz · box · 3 missed
		all | app node | main [truncated] | read work hot | do_read
		red
		blue
		green
		work
		app (native)
		Total: 6 ms, 6 samples, 60.00%
		Self: 6 ms, 6 samples, 60.00%
		all | app | main | read | do_read
		all | app node | main [truncated] | read work hot | do_read
		Matched: 2 ms, 2 samples, 20.00%
		Matched: 8 ms, 8 samples, 80.00%
		all | work do_read hot | main read [truncated] | app main node | app
		node · Total: 2 ms, 2 samples, 20.00%
		all | node | [truncated] | hot
		true
	END
}

test_awkward_names_stay_text() {
	record_awkward
	convert flamegraph page.html
	iconv -f utf-8 -t utf-8 page.html >/dev/null
	browse <<-'END'
		print document.title
		print document.scripts.length
		text status
		hover </script>
		text tooltip
		print view.rows.map(row => row.length).join()
		key /
		type f<void (*)()>
		text matched
		key Escape
		key f
		click #functions tr: <!--
		text function
		click #tasks button: #x
		reopen
		each #functions td:nth-child(3)
		print document.scripts.length
	END
	holds seen <<-'END'
		Flame graph: </title></script><script>document.title="run"</script>\xff"\\x0a
		2
		all · Total: 28 ms, 28 samples, 100.00%
		</script>
		app (native)
		Total: 2 ms, 2 samples, 7.14%
		Self: 2 ms, 2 samples, 7.14%
		1,7,7,7
		Matched: 1 ms, 1 sample, 3.57%
		<!--<script> (app)
		</script>
		main
		2
	END
}

test_100000_stacks() {
	record_wide
	convert flamegraph page.html
	printf '%s\n' 'click g42' 'print view.rows[3].length' 'key /' 'type f999' 'text matched' | browse
	assert_file seen '1000\nMatched: 100 ms, 100 samples, 0.10%%\n'
}

test_a_stack_4000_deep() {
	record_deep
	convert flamegraph page.html
	printf '%s\n' 'print view.rows.length' 'colour u2000' 'print scroller.scrollTop = 0' 'click k1' \
		'text status' 'colour k1' | browse
	holds seen <<-'END'
		4002
		red
		0
		k1 · vmlinux (kernel) · Total: 1 ms, 1 sample, 100.00% · Self: 1 ms, 1 sample, 100.00%
		blue
	END
}

test_changes() {
	printf 'sample count=%s main\n' '20 grew' '60 shrank' '20 gone' '100 same' | record
	mv rec before
	printf 'sample pid=7 count=%s main\n' '290 grew' '5 shrank' '105 same' | record
	run 0 profctl diff before rec --format flamegraph -o page.html
	printf '%s\n' rows 'colour grew' 'colour shrank' 'colour same' 'hover grew' 'text tooltip' 'text before' \
		'click #before' rows 'key m' 'key m' 'colour same' 'key m' 'key n' 'colour same' 'key n' \
		'key f' 'each #functions tbody tr' | browse
	holds seen <<-'END'
		all | app | main | grew same shrank
		red
		blue
		grey
		grew
		app (native)
		Before: 20 ms, 20 samples, 10.00%
		After: 290 ms, 290 samples, 72.50%
		Change: +270 ms
		Widths from before (10.00% vanished)
		all | app | main | gone grew same shrank
		blue
		red
		+270 ms +270 ms grew app
		-55 ms -55 ms shrank app
		-20 ms -20 ms gone app
		noise noise same app
		+200 ms main app
	END
	run 0 profctl diff before rec --shares --noise --format flamegraph -o page.html
	assert_match '"comparesShares":1,"showsNoise":1' page.html
}

test_ranges_and_the_address() {
	record <<-'END'
		sample count=300 time=1000000000 early main
		sample count=200 steady main
		sample count=100 late main
		sample count=400 steady main
		end time=2000000000
	END
	TZ=UTC convert flamegraph page.html
	browse <<-'END'
		drag 0.25 0.55
		text range
		hover early
		text tooltip
		click #pin
		drag 0.9 0.6
		text range
		colour steady
		click steady
		reopen
		text status
		back
		click #whole
		key t
		key ArrowRight
		key ArrowRight
		shift key ArrowLeft
		key z
		drag 0.5 1
		print location.hash
		reopen range=x-9&zoom=99999.-1&function=1e9&tasks=&sort=7&span=5-1&search=/(/
		text status
		text matched
		prefer dark
		print getComputedStyle(document.body).colorScheme
		key d
		reopen
		print getComputedStyle(document.body).colorScheme
	END
	holds seen <<-'END'
		22:13:21.250 to 22:13:21.550 (300 ms)
		early
		app (native)
		Total: 50 ms, 50 samples, 16.67%
		Self: 50 ms, 50 samples, 16.67%
		Before: 22:13:21.250 to 22:13:21.550 (300 ms) · After: 22:13:21.600 to 22:13:21.900 (300 ms)
		red
		steady · app (native) · Before: 200 ms, 200 samples, 66.67% · After: 300 ms, 300 samples, 100.00% · Change: +100 ms
		#range=0.06-0.1&span=0.02-0.1
		all · Total: 1 s, 1,000 samples, 100.00%
		Not a regular expression
		dark
		light
	END
}

test_threads_and_waits() {
	record <<-'END'
		header waits=1
		sample count=100 time=1000000000 pid=1 comm=idler tick main
		sample count=200 pid=2 comm=server process=server accept main
		sample count=300 pid=2 tid=3 comm=worker process=server work main
		sample time=2000000000 wait=3 periods=800 pid=1 comm=idler k:futex_wait libc.so.6`lock take main
	END
	convert flamegraph page.html
	browse <<-'END'
		each #tasks button
		click #tasks button: worker
		rows
		key p
		type idl
		key Enter
		key Escape
		key w
		rows
		click #waiting
		drag 0.1 0.5
		text status
		key f
		each #functions tbody tr:first-child
		reopen time=cpu
		click #tasks button: idler
		key ArrowUp
		key ArrowUp
		shift key Enter
		rows
	END
	holds seen <<-'END'
		All 1.4 s
		server 2 500 ms
		worker 3 300 ms
		server 2 200 ms
		idler 1 900 ms
		all | worker | main | work
		all | idler | main | tick
		all · Total: 300 ms, 300 samples, 100.00%
		300 ms 100.0% 300 ms 100.0% take app
		all | idler worker | main main | tick work
	END
}

test_functions_runtimes_and_recursion() {
	record <<-'END'
		module python runtime=1
		module app.py path=/src/app.py
		sample count=5 python`add s:leaf@20+1 python`eval s:walk@10+2 python`eval s:run@1+1 python`main
		sample count=3 s:walk@10+1 python`eval s:visit@30+1 s:walk@10+3 python`eval s:run@1+1 python`main
		sample count=2 k:read libz.so`inflate python`call s:walk@10+2 python`eval s:run@1+1 python`main
	END
	convert flamegraph page.html
	browse <<-'END'
		rows
		colour walk
		click #fold
		rows
		click walk
		text status
		key f
		each #details tbody tr
		click #callees tr: visit
		text function
		click #by-total
		each #functions tbody tr:first-child
		click #by-name
		click #by-name
		key ArrowDown
		key ArrowDown
		text function
		reopen runtime=1
		rows
	END
	holds seen <<-'END'
		all | app | run | walk | inflate leaf visit | read walk
		green
		all | app | run | walk | inflate leaf | read
		walk · app.py (interpreted) · Total: 10 ms, 10 samples, 100.00% · Self: 3 ms, 3 samples, 30.00%
		10 ms 100.0% run
		3 ms 30.0% visit
		5 ms 50.0% leaf
		3 ms 30.0% visit
		2 ms 20.0% inflate
		7 ms 70.0% app.py:12
		3 ms 30.0% 3 ms 30.0% app.py:11
		3 ms 30.0% app.py:13
		visit (app.py)
		3 ms 30.0% 10 ms 100.0% walk app.py
		visit (app.py)
		all | app | main | run | eval | walk | call eval visit | inflate leaf eval | read add walk
	END
}

test_inlined_frames_long_names_and_commands() {
	local main long='std::vector<std::pair<int,std::basic_string<char,std::char_traits<char>>>>::push_back(Needle)'
	cat >app.c <<-'END'
		static inline __attribute__((always_inline)) void inner(void) { __asm__("spot: nop"); }
		int main(void) { inner(); }
	END
	gcc -g -Wl,--build-id=0x0123456789abcdef -o app app.c
	main=0x$(nm app | sed -n 's/ . main$//p')
	record <<-END
		module app path=$PWD/app build_id=0123456789abcdef
		sample count=3 cmdline=app\x20one.c main@$main+$((0x$(nm app | sed -n 's/ . spot$//p') - main))
		sample pid=7 cmdline=app\x20two.c lib.so\`$long
	END
	convert flamegraph page.html
	printf '%s\n' 'hover inner' 'text tooltip' 'print /inlined/.test(element("legend").innerText)' 'click inner' \
		'key f' 'each #lines tbody tr' 'key p' 'type two.c' 'key Enter' 'click #search' 'type needle' \
		'text matched' 'click #functions td' 'text function' | browse
	holds seen <<-END
		inner
		app (native, inlined)
		Total: 3 ms, 3 samples, 75.00%
		Self: 3 ms, 3 samples, 75.00%
		true
		3 ms 75.0% 3 ms 75.0% app.c:1
		Matched: 1 ms, 1 sample, 100.00%
		$long (lib.so)
	END
}

# A day in which 20 threads wait all the time is 1.7 million sums, one for each thread and second.
test_a_day_is_thinned() {
	{
		echo 'header waits=1'
		echo 'sample count=7 rare main'
		seq -f 'sample time=86401000000000 wait=4 periods=86400000 pid=%g nap main' 20
	} | record
	run 0 profctl report rec --all-threads --format flamegraph -o page.html
	printf '%s\n' 'print latest.rowCount <= 2 ** 20' 'print factsOf(latest).split(" · ").pop()' 'drag 0.25 0.5' \
		'print Math.round(sides()[0].total[1] / 3600e9)' 'key a' 'click #cpu' 'text status' | browse
	holds seen <<-'END'
		true
		estimated from 1 in 3,296 waiting samples; use --time for exact figures
		120
		all · Total: 7 ms, 7 samples, 100.00%
	END
}

run_tests
