#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Interpreted frames in each command, and in processes that profctl did not start.
# shellcheck disable=SC2016,SC2119 source=tests/runtimes/lib.sh
. "$(dirname "$0")/lib.sh"

python=(/usr/bin/python3 -IS)
chain='^[^;]+;<module>;main;split;(seventy|twenty|ten);spin;'

# start_target COMMAND...: returns once it has said that it is ready.
start_target() {
	"$@" >said &
	target=$!
	wait_for grep -qs ready said
}

start_python() {
	start_target "${python[@]}" "$programs/cases.py" split 600
}

has_spun() {
	refold
	(($(samples ';spin;') >= 200))
}

# record_spinning FLAG...: for as long as it takes, since the host may stall the guest.
record_spinning() {
	profctl record -q "$@" 2>err &
	wait_for has_spun
	kill -INT $!
	wait $!
	refold
}

example() {
	run 0 "$top/Documentation/examples/$1" "${@:2}"
}

test_a_process_from_before_the_module_was_loaded() {
	rmmod dtrace_profile
	start_python
	load_module
	record_spinning -p "$target"
	assert_nearly_all 99 ';spin;' "$chain"
}

test_a_process_in_a_container() {
	mkdir place
	start_target unshare -pfm --kill-child sh -c "mount -t tmpfs none place && cp $programs/cases.py place &&
		cp ${python[0]} place/job && PYTHONHOME=/usr exec place/job -S place/cases.py split 600"
	record_spinning
	assert_nearly_all 99 '^job;.*;spin;' "$chain"
}

test_forked_workers() {
	record "${python[@]}" "$programs/cases.py" forked 1
	assert_nearly_all 99 ';spin;' '^[^;]+;<module>;main;forked;worker;spin;'
}

# RUNS=200 is the full check. Nothing else in the script calls the kernel by getrandom().
test_short_scripts_are_named_after_they_have_gone() {
	local i
	cat >short.py <<-'END'
		import os, time
		def work():
		    end = time.process_time() + 0.05
		    while time.process_time() < end:
		        os.getrandom(65536)
		work()
	END
	profctl record -q -o profctl.rec 2>err &
	wait_for test -s profctl.rec
	for ((i = 0; i < ${RUNS-10}; i++)); do
		"${python[@]}" short.py
	done
	kill -INT $!
	wait $!
	refold
	echo "$(samples ';work;.*getrandom') of $(samples 'sys_getrandom') are named" >&2
	assert_nearly_all 90 'sys_getrandom' '^python3;<module>;work;.*sys_getrandom'
}

test_d_top_and_read_have_the_frames() {
	local once='profile-97 /pid == $target && arg1 && ++seen > 20/ { stacks(); exit(0); }'
	start_python
	run 0 profctl -qp "$target" -n "${once/stacks()/ustack(); printf(\"%A\", uaddr(ucaller))}"
	assert_match '^ +cases.py`main:[0-9]+$' out
	assert_match '^ +python3.11`_PyEval_EvalFrameDefault\+' out
	assert_match '^(python3.11|libc.so.6)`' out
	run 0 profctl -qp "$target" -n "${once/stacks/jstack}"
	assert_match '^ +cases.py`<module>:[0-9]+$' out
	assert_no_match 'python3.11`' out
	run 0 profctl -qp "$target" -x nativeonly -n "${once/stacks/ustack}"
	assert_no_match 'cases.py' out
	profctl top -p "$target" -i 0.5 --top 1 >tables &
	wait_for grep -qE ' cases.py +spin$' tables
	kill $!
	run 0 profctl read -p "$target" -u --names --json -n 50 profile-97
	assert_match '"cases.py`spin:[0-9]+"' out
}

test_a_probe_in_the_c_library_has_them() {
	printf 'import os, time\ndef ask():\n    time.sleep(0.2)\n    os.getppid()\nask()\n' >ask.py
	run 0 profctl -qc "${python[*]} ask.py" -n 'pid$target:libc:malloc:entry /!once++/ { @[ustack()] = count(); }
		pid$target:libc:getppid:entry { jstack(); } END { trunc(@); }'
	assert_equal 'ask.py`ask:4 ask.py`<module>:5' "$(xargs <out)"
}

test_the_examples() {
	start_python
	example python-functions.d -p "$target" 1
	assert_match '^ +cases.py`spin:[0-9]+$' out
	kill "$target"
	printf 'def spin = loop { 2**100 }\nputs "ready"\n$stdout.flush\nspin\n' >spin.rb
	rm said
	start_target /usr/bin/ruby --disable-gems spin.rb
	example ruby-methods.d -p "$target" 1
	assert_match '^ +spin.rb`.*spin:1$' out
}

run_tests
