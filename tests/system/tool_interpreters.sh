#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# The example scripts that use static probes, on Debian's own Ruby and Python among others.
# shellcheck disable=SC2016 source=tests/system/user_probes.sh
. "$(dirname "$0")/user_probes.sh"

sources=$top/tests/workloads/probed
examples=$top/Documentation/examples

# example NAME COMMAND: until the command ends.
example() {
	run 0 "$examples/$1" -c "$2"
	assert_no_complaint
}

# cell ROW COLUMN: the row is named by its last word.
cell() {
	awk -v row="$1" -v column="$2" '$NF == row { print $column }' out
}

# assert_calls PREFIX: methods.rb and functions.py do the same.
assert_calls() {
	sed "s/$1//g" out | awk '$2 == "order" || $2 == "fib" { print $1, $2, $3 }' >calls
	assert_lines calls '1 order fib' '2 order nap' '5 order refuse' '100 order price' '176 fib fib'
}

test_ruby_methods_with_the_hook_that_the_script_gives() {
	sed -n 's|^// *\(TracePoint\.new.*\)|\1|p' "$examples/ruby-calls.d" >hook.rb
	example ruby-calls.d "/usr/bin/ruby --disable-gems -r ./hook.rb $sources/methods.rb"
	assert_calls 'Shop#'
}

test_ruby_fires_no_method_without_a_tracepoint() {
	example ruby-calls.d "/usr/bin/ruby --disable-gems $sources/methods.rb"
	assert_match '^No method fired. Is a TracePoint enabled' out
}

test_python_functions() {
	example python-calls.d "/usr/bin/python3 -IS $sources/functions.py"
	assert_calls functions.py:
}

test_python_is_found_behind_a_wrapper_script() {
	printf '#!/bin/sh\nexec /usr/bin/python3 -IS "$@"\n' >wrapper
	chmod +x wrapper
	example python-calls.d "./wrapper $sources/functions.py"
	assert_calls functions.py:
}

test_cpu_per_request_tells_work_from_waiting() {
	local cpu=1 elapsed=2 requests=3
	example cpu-per-request.d shop
	assert_equal '20 20' "$(cell search $requests) $(cell wait $requests)"
	(($(cell wait $elapsed) >= 400))
	(($(cell search $cpu) > $(cell wait $cpu))) || fail "$(cat out)"
}

run_tests
