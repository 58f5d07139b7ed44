#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# profctl report and diff, on made-up recordings.
# shellcheck disable=SC2016
# shellcheck source=tests/host/report_lib.sh
. "$(dirname "$0")/report_lib.sh"

# Ten samples, a second apart, from second 1.
shop() {
	recording <<-'END'
		header interval=1000000000
		sample count=4 pid=7 comm=shop parse serve main
		sample count=3 pid=7 tid=8 comm=worker cpu=1 libc.so.6`malloc parse parse serve main
		sample count=2 pid=9 comm=cron k:do_read libc.so.6`read main user_incomplete=1
		sample pid=9 comm=cron @0x5000 libc.so.6`malloc user_truncated=1
		loss cpu=1 missed=6
	END
}

test_the_table_and_its_footer() {
	shop
	shows report <<'END'
 SAMPLES    SELF   TOTAL   CUMUL  MODULE     FUNCTION
       4  40.00%  70.00%  40.00%  app        parse
       3  30.00%  40.00%  70.00%  libc.so.6  malloc
       2  20.00%  20.00%  90.00%  vmlinux    do_read
       1  10.00%  10.00% 100.00%  app        0x5000
       0   0.00%  90.00% 100.00%  app        main
       0   0.00%  70.00% 100.00%  app        serve
       0   0.00%  20.00% 100.00%  libc.so.6  read

Run:     10.000 s at 1 Hz
Start:   2023-11-14 22:13:21 UTC
Samples: 10 taken, 0 dropped, 6 missed, 0 throttled
Stacks:  1 truncated, 2 incomplete, 1 unnamed
END
	assert_file err ''
}

test_sorting_and_top() {
	shop
	rows --sort total --top 2 profctl.rec <<-'END'
		0 0.00% 90.00% 0.00% app main
		4 40.00% 70.00% 40.00% app parse
		... and 5 more
	END
	rows --sort name --top 2 <<-'END'
		1 10.00% 10.00% 10.00% app 0x5000
		2 20.00% 20.00% 30.00% vmlinux do_read
		... and 5 more
	END
}

test_groupings() {
	shop
	rows --by module <<-'END'
		5 50.00% 100.00% 50.00% app
		3 30.00% 60.00% 80.00% libc.so.6
		2 20.00% 20.00% 100.00% vmlinux
	END
	rows --by process <<<$'7 70.00% 70.00% shop (7)\n3 30.00% 100.00% cron (9)'
	rows --by cpu <<<$'7 70.00% 70.00% 0\n3 30.00% 100.00% 1'
	rows --by thread <<-'END'
		4 40.00% 40.00% shop (7/7)
		3 30.00% 70.00% cron (9/9)
		3 30.00% 100.00% worker (7/8)
	END
}

# keeps COUNT FILTER...: in the table, and in a format.
keeps() {
	run 0 profctl report "${@:2}"
	assert_match "^Samples: $1 taken" out
	run 0 profctl report --format folded "${@:2}"
	assert_equal "$1" "$(awk '{ sum += $NF } END { print sum + 0 }' out)"
}

test_filters() {
	shop
	keeps 3 --time 2-5
	run 0 profctl report --time 2-5
	assert_match '^Run:     3.000 s at 1 Hz$' out
	keeps 4 --time 1.5-5.001s
	keeps 2 --time -3
	keeps 2 --time 9-
	keeps 7 --pid 7
	keeps 10 -p 7,9
	keeps 3 --comm worker
	keeps 3 --cpus 1-3
	keeps 4 --function malloc
	keeps 1 --function malloc --pid 9
	keeps 0 --pid 1
	assert_match 'no sample passes the filters' err
	run 0 profctl report --cpus 0
	assert_match ' 0 missed' out
}

test_tasks_are_grouped_and_filtered() {
	recording <<-'END'
		sample count=4 pid=7 comm=cc1 cgroup=/ci/job cmdline=cc1\x20big.c main
		sample count=3 pid=8 comm=cc1 cgroup=/ci cmdline=cc1\x20\x1b.c k:do_read main
		sample count=2 pid=9 tid=10 comm=worker process=db cgroup=/cities main
	END
	rows --by comm <<<$'7 77.78% 77.78% cc1\n2 22.22% 100.00% worker'
	rows --by cgroup <<<$'4 44.44% 44.44% /ci/job\n3 33.33% 77.78% /ci\n2 22.22% 100.00% /cities'
	rows --by mode <<<$'6 66.67% 66.67% user\n3 33.33% 100.00% kernel'
	rows --by host <<<'9 100.00% 100.00% testhost'
	rows --by cmdline <<-'END'
		4 44.44% 44.44% cc1 big.c
		3 33.33% 77.78% cc1 \x1b.c
		2 22.22% 100.00% [db]
	END
	keeps 7 --cgroup /ci
	keeps 4 --cgroup /sys/fs/cgroup/ci/job/
	keeps 9 --cgroup /
	keeps 6 --tid 7,10
	keeps 6 --user
	keeps 3 --kernel
	keeps 4 --cmdline big.c
	keeps 9 --host testhost
	keeps 0 --host test
	misused 'only one of --user' report --user --kernel
	shop
	run 1 profctl report --by cmdline
	assert_match 'record with --cmdline' err
}

test_the_pids_of_two_hosts_are_not_merged() {
	recording a <<<$'header host=one\nsample count=3 pid=7 comm=db main'
	recording b <<<$'header host=two\nsample pid=7 comm=web main'
	rows --by host a b <<<$'3 75.00% 75.00% one\n1 25.00% 100.00% two'
	rows --by process a b <<<$'3 75.00% 75.00% db (7) on one\n1 25.00% 100.00% web (7) on two'
	keeps 1 --host two a b
}

test_time_with_no_sample_has_no_mode() {
	recording <<<$'sample count=3 main\nloss dropped=1'
	rows --by mode <<<$'3 75.00% 75.00% user\n1 25.00% 100.00% [lost]'
	rows --user <<<'3 100.00% 100.00% 100.00% app main'
}

# shown NAME: as a report of that function alone has it.
shown() {
	recording <<<"sample ${1// /\\x20}"
	profctl report --format folded | sed 's/^app;//; s/ 1$//'
}

string='std::basic_string<char, std::char_traits<char>, std::allocator<char> >'

test_long_names_are_shortened() {
	assert_equal 'std::vector<int>::push_back(int const&)' "$(shown 'std::vector<int>::push_back(int const&)')"
	assert_equal 'Cache::find(std::basic_string<...> const&) const' "$(shown "Cache::find($string const&) const")"
	assert_equal 'std::operator<< <...>(...)' "$(shown "$string& std::operator<< <$string >($string&)")"
	assert_equal '(anonymous namespace)::Less<...>::operator()(...)' \
		"$(shown "(anonymous namespace)::Less<$string >::operator()($string&)")"
	assert_equal '<alloc::vec::Vec<...> as core::iter::FromIterator<...>>::from_iter' \
		"$(shown '<alloc::vec::Vec<fn(u8) -> u8> as core::iter::FromIterator<alloc::string::String>>::from_iter')"
}

test_short_names_never_merge() {
	local first="Cache::get($string, $string, $string, First)"
	local second=${first/First/Second}
	recording a <<<"sample count=50 ${first// /\\x20}"
	recording b <<<"sample count=50 ${second// /\\x20}"
	run 0 profctl diff a b
	assert_equal 2 "$(grep -o 'Cache::get(\.\.\.) #[0-9a-f]*$' out | sort -u | wc -l)"
	recording <<<"sample count=3 ${first// /\\x20}"$'\n'"sample ${second// /\\x20}"
	run 0 profctl report
	short=$(grep -om1 'Cache::get.*' out)
	keeps 3 --function "$short"
	keeps 3 --function "$first"
	keeps 1 --function Second
	run 0 profctl report --full-names
	grep -qF "$second" out || fail "the name is not whole"
	run 0 profctl report --format perf-script
	grep -qF "$second" out || fail "perf-script has a short name"
}

test_samples_weigh_their_interval() {
	recording <<<$'sample count=3 interval=1000 often\nsample interval=9000 seldom'
	rows <<<$'1 75.00% 75.00% 75.00% app seldom\n3 25.00% 25.00% 100.00% app often'
}

test_runs_at_other_addresses_merge_by_name() {
	recording <<-'END'
		sample pid=1 bias=0x550000000000 work
		sample pid=2 bias=0x560000000000 work
		sample pid=3 bias=0x570000000000 work@0x9000
		sample
	END
	rows <<<$'3 75.00% 75.00% 75.00% app work\n1 25.00% 25.00% 100.00% [no stack]'
}

test_callers_and_callees() {
	shop
	rows --callers malloc <<<$'3 75.00% 30.00% app parse\n1 25.00% 10.00% [no caller]'
	assert_match '^libc.so.6`malloc: on the stack in 4 samples, 40.00% of all$' out
	rows --callees parse <<-'END'
		4 57.14% 40.00% [self]
		3 42.86% 30.00% libc.so.6 malloc
		3 42.86% 30.00% app parse
	END
}

# means FUNCTION QUERY
means() {
	run 0 profctl report --callers "$2"
	assert_equal "$1" "$(sed 's/: on the stack.*//; q' out)"
}

test_ways_to_name_a_function() {
	recording <<-'END'
		sample count=3 Cache::find(int)
		sample count=2 Cache::find_all(int)
		sample init lib`init pthread_create a\x1bb
	END
	means 'app`Cache::find(int)' Cache::find
	means 'app`Cache::find(int)' find
	means 'app`Cache::find_all(int)' nd_al
	means 'lib`init' 'lib`init'
	means 'app`a\x1bb' 'a\x1bb'
	run 1 profctl report --function init
	assert_file err "profctl: 'init' could be any of these functions:\n  %s\n  %s\n" \
		'app`init' 'lib`init'
	run 1 profctl report --callees read
	assert_file err "profctl: no samples in a function named 'read'; similar names:\n  %s\n" \
		'app`pthread_create'
	run 1 profctl report --callees $'no\ething'
	assert_match "'no.x1bthing'; the hottest are:" err
}

test_odd_names_stay_text() {
	recording <<-'END'
		sample count=6 pid=1 comm=a;b\x2012 f<void\x20(*)()>
		sample count=5 pid=2 comm=#x </script>
		sample count=4 pid=3 comm= m\x1b`e\x1b[2J
		sample count=3 pid=4 comm=a\x0ab n\x0al
		sample count=2 pid=5 comm=\x1b[2J h\xc3
		sample count=1 pid=6 comm=h\xe6\x97 h\xc3
	END
	rows --by process <<-'END'
		6 28.57% 28.57% a;b 12 (1)
		5 23.81% 52.38% #x (2)
		4 19.05% 71.43% (3)
		3 14.29% 85.71% a\x0ab (4)
		2 9.52% 95.24% \x1b[2J (5)
		1 4.76% 100.00% h\xe6\x97 (6)
	END
	rows <<-'END'
		6 28.57% 28.57% 28.57% app f<void (*)()>
		5 23.81% 23.81% 52.38% app </script>
		4 19.05% 19.05% 71.43% m\x1b e\x1b[2J
		3 14.29% 14.29% 85.71% app h\xc3
		3 14.29% 14.29% 100.00% app n\x0al
	END
	recording other.rec <<<'sample main'
	run 0 profctl diff --noise other.rec profctl.rec
	assert_match 'm\\x1b +e\\x1b\[2J$' out
	assert_no_match $'\e' out
}

test_wide_and_long_names_keep_the_columns() {
	recording <<-END
		sample count=2 日本語.so\`short
		sample lib$(printf %040d 0).so\`begin_$(printf %0300d 0)_end
	END
	COLUMNS=90 run 0 profctl report
	diff - <(head -3 out) <<'END'
 SAMPLES    SELF   TOTAL   CUMUL  MODULE                    FUNCTION
       2  66.67%  66.67%  66.67%  日本語.so                 short
       1  33.33%  33.33% 100.00%  lib00000000000...0000.so  begin_000000000000...00000_end
END
	run 0 profctl report
	assert_match 'begin_0{300}_end$' out
}

test_recordings_that_are_cut_missing_or_empty() {
	run 1 profctl report
	assert_match 'profctl.rec' err
	recording <<<$'sample main\ncut'
	rows <<<'1 100.00% 100.00% 100.00% app main'
	assert_match 'cut short' err
	recording empty.rec </dev/null
	rows empty.rec </dev/null
	assert_match 'it has no samples' err
}

test_write_errors_and_closed_pipes() {
	recording <<<'random count=3000'
	run 1 sh -c 'profctl report >/dev/full'
	assert_match 'No space left' err
	profctl report 2>err | true
	assert_equal 0 "${PIPESTATUS[0]}"
	assert_file err ''
	run 1 profctl report --format folded -o profctl.rec
	assert_match 'is a recording' err
}

test_bad_usage() {
	misused 'takes a number' report --top 0
	misused 'self, total or name' report --sort size
	misused 'takes function, module' report --by file
	misused 'a range such as' report --time 5-2
	misused 'a range such as' report --time 5
	misused 'flamegraph, folded' report --format svg
	misused 'needs --format' report -o out.txt
	misused 'does not go with' report --format folded --top 3
	misused 'take no --by' report --callers f --by cpu
	misused 'needs a value' report --callers
	misused 'with -o' report --format ctf
	misused 'name one function' annotate
	misused '--by: unknown option' diff --by cpu a b
	misused 'two recordings' diff a
	misused '--format takes only flamegraph' diff --format pprof a b
	for command in report annotate diff; do
		run 0 profctl "$command" --help
		assert_match "^  profctl $command " out
	done
}

two_runs() {
	recording a <<<$'sample count=5 old main\nsample count=3 both main\nsample count=2 same main'
	recording b <<<$'sample count=4 same main\nsample count=14 both main\nsample count=2 new both main'
}

test_diff_ranks_shares() {
	two_runs
	shows diff --shares --noise a b <<'END'
    GREW SHARE A SHARE B     IN A     IN B  MODULE  FUNCTION
  +40.00  30.00%  70.00%        3       14  app     both
  +10.00   0.00%  10.00%        0        2  app     new

  SHRANK SHARE A SHARE B     IN A     IN B  MODULE  FUNCTION
  -50.00  50.00%   0.00%        5        0  app     old

A: 0.010 s of CPU time
Start:   2023-11-14 22:13:21 UTC
Samples: 10 taken, 0 dropped, 0 missed, 0 throttled
Stacks:  0 truncated, 0 incomplete, 0 unnamed
B: 0.020 s of CPU time
Start:   2023-11-14 22:13:21 UTC
Samples: 20 taken, 0 dropped, 0 missed, 0 throttled
Stacks:  0 truncated, 0 incomplete, 0 unnamed
END
	run 0 profctl diff --shares --noise --sort total --top 1 a b
	assert_match '^ +\+50.00  30.00%  80.00% .* both$' out
	assert_match '^ +\.\.\. and 1 more$' out
	run 0 profctl diff a a
	assert_match '^Nothing grew' out
}

# changes FLAG... <ROWS: what diff a b lists, with single blanks.
changes() {
	run 0 profctl diff "$@" a b </dev/null
	sed -n 's/^ *//; s/  */ /g; /^[-+][0-9]/p' out >table
	diff - table || fail "line ${BASH_LINENO[0]}: unexpected changes"
}

test_diff_compares_time() {
	recording a <<<$'sample count=471 same main\nsample count=529 slow main'
	recording b <<<$'sample count=471 same main\nsample count=229 slow main'
	changes <<<'-0.300 s 0.529 s 0.229 s -57% app slow'
	assert_match '^Nothing grew' out
	assert_match '^In all:  -0.300 s \(-30.0%\)$' out
	recording b <<<$'sample count=942 same main\nsample count=1058 slow main'
	changes <<<$'+0.529 s 0.529 s 1.058 s +100% app slow\n+0.471 s 0.471 s 0.942 s +100% app same'
	changes --shares </dev/null
	recording b <<<$'header interval=10000000\nsample count=47 same main\nsample count=53 slow main'
	changes </dev/null
	assert_match '^In all: .* within sampling noise$' out
}

# draw SEED: samples of one workload, which has 300 functions of very unlike weights.
draw() {
	python3 -c 'import random
random.seed('"$1"')
for _ in range(20000): print("sample f%d" % 300 ** random.random())'
}

test_diff_leaves_out_noise() {
	draw 1 | recording a
	{ draw 2 && echo 'sample count=40 added'; } | recording b
	changes <<<'+0.040 s 0.000 s 0.040 s new app added'
	hidden=$(sed -n 's/^Noise: *\([0-9]*\) more.*/\1/p' out)
	run 0 profctl diff --noise a b
	assert_equal $((hidden + 1)) "$(grep -c '^ *[-+][0-9]' out)"
	((hidden > 100)) || fail "only $hidden functions differ"
	recording a <<<$'header interval=100000000\nsample seldom\nsample count=9 main'
	recording b <<<'sample count=900 main'
	changes </dev/null
}

test_diff_filters_and_flame_graph() {
	two_runs
	run 0 profctl diff --shares --noise --function new a b
	assert_match '^ \+100.00 .* new$' out
	run 0 profctl diff --format flamegraph -o change.html a b
	assert_match '^"old"' change.html
	assert_match '^"new"' change.html
	run 1 profctl diff --format flamegraph -o a a b
	assert_match 'is a recording' err
}

run_tests
