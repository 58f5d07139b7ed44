#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# The aggregating functions that give one number, the actions on aggregations, and their order.
# shellcheck source=tests/lang/lib.sh
. "$(dirname "$0")/lib.sh"

# aggregates RESULT FUNCTION VALUE...
aggregates() {
	prints "$1" "$(printf "@ = $2(%s); " "${@:3}") printa(\"%@d\", @)"
}

three='@["b"] = sum(1); @["c"] = sum(2); @["a"] = sum(3)'
show='printa("%s%@d ", @)'

test_values_are_signed() {
	aggregates -3 sum 2 -5
	aggregates -5 min 2 -5 7
	aggregates 2 min 7 2
	aggregates -2 max -5 -2
	aggregates -3 avg -2 -5
	aggregates 2 stddev -2 -4 -4 -4 -5 -5 -7 -9
}

test_sums_for_avg_and_stddev_do_not_overflow() {
	aggregates 9223372036854775806 avg 9223372036854775807 9223372036854775805
	aggregates 81 stddev 5000000000 5000000100 5000000200
	aggregates 9223372036854775807 stddev 9223372036854775807 -9223372036854775807
}

test_wrong_calls_are_refused() {
	refuses 'count() takes 0 arguments' 'BEGIN { @ = count(1); exit(0); }'
	refuses 'sum() takes 1 argument' 'BEGIN { @ = sum(); exit(0); }'
	refuses 'needs an integer, not a string' 'BEGIN { @ = avg("a"); exit(0); }'
	refuses '@ is given max() here, but was given min()' 'BEGIN { @ = min(1); @ = max(1); exit(0); }'
	refuses 'needs an aggregation' 'BEGIN { clear(1); exit(0); }'
	refuses 'with no keys' 'BEGIN { @[1] = count(); trunc(@[1]); exit(0); }'
	refuses 'needs an integer' 'BEGIN { @ = count(); trunc(@, "a"); exit(0); }'
	refuses 'normalize() takes 2' 'BEGIN { @ = count(); normalize(@); exit(0); }'
	refuses 'nothing is ever assigned to @b' 'BEGIN { denormalize(@b); exit(0); }'
}

test_trunc_keeps_the_largest_or_the_smallest() {
	prints 'c2 a3 ' "$three; trunc(@, 2); $show"
	prints 'b1 ' "$three; trunc(@, arg0 - 1); $show"
	prints 'a3 ' "$three; trunc(@, 1); $show" -x aggsortkey -x aggsortrev
	prints 'b1 c2 a3 ' "$three; trunc(@, 1L << 63); $show"
	prints '' "$three; trunc(@); $show"
}

test_trunc_makes_room() {
	run 0 profctl -x agglimit=100 -qn 'BEGIN { @[1] = count(); trunc(@); }
		BEGIN { @[2] = count(); printa("%d", @); exit(0); }'
	assert_file out '2\n'
	assert_file err ''
}

test_clear_keeps_the_keys_and_starts_afresh() {
	prints 'a0 b0 c0 ' "$three; clear(@); $show"
	run 0 profctl -qn 'BEGIN { @a = min(1); @b = avg(1); @c = stddev(1); clear(@a); clear(@b);
		clear(@c); printa("%@d %@d %@d,", @a, @b, @c); }
		BEGIN { @a = min(5); @b = avg(5); printa("%@d %@d", @a, @b); exit(0); }'
	assert_file out '0 0 0,5 5\n'
}

test_normalize_divides_only_what_is_printed() {
	prints 'b0 c1 a1 b1 c2 a3 ' "$three; normalize(@, arg0 + 2); $show; denormalize(@); $show"
	prints -9223372036854775808 '@ = sum(1L << 63); normalize(@, -1); printa("%@d", @)'
}

test_a_fault_discards_printing_and_the_actions() {
	run 0 profctl -qn 'BEGIN { @ = sum(6); } BEGIN { printa("x", @); trunc(@); normalize(@, arg0); }
		BEGIN { exit(0); }'
	assert_file out '\n %16d\n' 6
	assert_match 'divide-by-zero in action #3' err
}

test_actions_see_all_of_their_clauses_updates() {
	prints '[2]' '@ = count(); printf("["); printa("%@d", @); printf("]"); @ = count()'
}

test_printa_and_system_keep_their_order() {
	prints abc '@ = count(); system("printf a"); printa("b", @); system("printf c")' -w
}

test_a_missing_value_prints_as_zero() {
	local both='@a["x"] = sum(2); @a["y"] = sum(1); @b["y"] = max(5); @b["z"] = max(7)'

	prints 'z 0 7 7,y 1 5 5,x 2 0 0,' "$both; printa(\"%s %@d %@d %@d,\", @a, @b)"
	prints 'xyz' "$both; printa(\"%s\", @a, @b)" -x aggsortpos=1
	prints 'zyx' "$both; printa(\"%s\", @a, @b)" -x aggsortpos=2
	run 0 profctl -qn "BEGIN { $both; printa(@a, @b); exit(0); }"
	assert_file out '\n  %-50s %16d %16d\n  %-50s %16d %16d\n  %-50s %16d %16d\n\n' z 0 7 y 1 5 x 2 0
}

test_joined_keys_must_match() {
	refuses '@b has 0 keys, but @a has 1' 'BEGIN { @a[1] = count(); @b = count(); printa(@a, @b); exit(0); }'
	refuses 'key 1 of @b is a string' 'BEGIN { @a[1] = count(); @b[""] = count(); printa(@a, @b); exit(0); }'
	refuses 'at most 64' "BEGIN { @ = count(); printa(@$(printf ', @%.0s' {1..64})); exit(0); }"
	prints '1=11 4294967296=01 ' '@a[1] = count(); @b[1L] = count(); @b[1L << 32] = count();
		printa("%d=%@d%@d ", @a, @b)' -x aggsortkey
}

test_sorting_options_choose_the_order() {
	local pairs='@[1, "b"] = count(); @[2, "a"] = count(); printa("%d", @)'

	prints 'a3 b1 c2 ' "$three; $show" -x aggsortkey
	prints 'a3 c2 b1 ' "$three; $show" -x aggsortrev
	prints 'c2 b1 a3 ' "$three; $show" -x aggsortkey -x aggsortrev
	prints 21 "$pairs" -x aggsortkey -x aggsortkeypos=1
	prints 12 "$pairs" -x aggsortkey -x aggsortkeypos=2
}

test_an_empty_aggregation_has_no_rows() {
	run 0 profctl -qn 'BEGIN /0/ { @ = count(); } BEGIN { printa("x%@d", @); printa(@); exit(0); }'
	assert_file out '\n\n'
}

test_the_anonymous_aggregation_is_also_named_underscore() {
	prints 2 '@ = count(); @_ = count(); printa("%@d", @_)'
}

test_setopt_changes_the_order_from_there_on() {
	prints 'b1 c2 a3 a3 b1 c2 c2 b1 a3 a3 c2 b1 ' "$three; $show; setopt(\"aggsortkey\"); $show;
		setopt(\"aggsortrev\", \"true\"); $show; setopt(\"aggsortkey\", \"false\"); $show"
	prints 'b1 c2 a3 ' "$three; setopt(\"aggsortkey\", \"no\"); $show" -x aggsortkey
}

run_tests
