#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# A program's own variables: global, thread-local, clause-local, and arrays.

# shellcheck source=tests/lang/lib.sh
. "$(dirname "$0")/lib.sh"

test_the_first_assignment_gives_the_type() {
	prints '4 8 -128 b' 'i = 1; l = timestamp; c = (char)127; c++; s = "a"; s = "b";
		printf("%d %d %d %s", sizeof i, sizeof l, c, s)'
	refuses 'x is an integer, and cannot be assigned a string' 'BEGIN { x = 1; x = "a"; }'
	refuses 'x is a string, and cannot be assigned an integer' 'BEGIN { x = "a"; x = 1; }'
	refuses 'p is a pointer, and cannot be assigned an integer' 'int *p; BEGIN { p = 1; }'
	refuses 'cannot hold a stack' 'BEGIN { x = stack(); }'
	refuses 'needs a value' 'BEGIN { x = exit(0); }'
}

test_a_counter_starts_as_a_64_bit_zero() {
	prints '1 -1 5 1 8' 'a++; --self->b; c[1] += 5; this->d = this->d + 1;
		printf("%d %d %d %d %d", a, self->b, c[1], this->d, sizeof a)'
}

test_use_before_any_assignment_is_refused() {
	refuses "unknown variable 'x'" 'BEGIN { trace(x); x = 1; }'
	refuses "unknown variable 'x'" 'BEGIN { x = x + 1; }'
	refuses "unknown variable 'self->x'" 'END /self->x/ {} BEGIN { self->x = 1; }'
	refuses "unknown variable 'this->x'" 'BEGIN { trace(this->x); }'
	refuses "unknown variable 'a'" 'BEGIN { trace(a[1]); }'
}

test_a_predicate_may_read_what_its_own_clause_assigns() {
	program_prints a 'BEGIN /!self->seen/ { self->seen = 1; trace("a"); } BEGIN /!self->seen/ { trace("b"); }'
}

test_a_predicate_may_assign() {
	program_prints 12 'BEGIN /n++ == 0/ { trace(n); } BEGIN /n++ == 0/ { trace("no"); } BEGIN { trace(n) }'
}

test_each_scope_has_its_own_names() {
	prints '1 b 3 4' 'x = 1; self->x = "b"; this->x = 3; self->pid = 4;
		printf("%d %s %d %d", x, self->x, this->x, self->pid)'
}

test_locals_carry_to_later_clauses() {
	program_prints '1 2 0' 'BEGIN { this->a = 1; self->b = 2; } BEGIN { trace(this->a); }
		END { printf(" %d %d", self->b, this->a); }'
}

test_strings_are_assigned_by_value() {
	prints 'one two' 'a = "one"; b = a; a = "two"; printf("%s %s", b, a)'
	prints 0 'self->s = "a"; trace(self->s == (self->s = "b"))'
	prints abcdefg 'a = "abcd"; a = strjoin(a, "efghij"); trace(a)' -x strsize=8
}

test_an_unset_or_cleared_string_is_null() {
	program_prints 11 'self string s; BEGIN { trace(self->s == NULL); self->s = "a"; self->s = 0;
		trace(self->s == ""); }'
}

test_tuples_tell_elements_apart() {
	prints '1 2 0 x' 'a["ab", "c", 1] = 1; a["a", "bc", 1] = 2; self->b[stack(), 1] = "x";
		printf("%d %d %d %s", a["ab", "c", 1L], a["a", "bc", 1], a["a", "bc", 2], self->b[stack(), 1])'
	prints 7 'a[1] = 2; a[2] = 7; trace(a[a[1]])'
}

test_only_a_declared_key_is_narrowed() {
	program_prints 50 'int a[char]; BEGIN { a[1] = b[1] = 5; trace(a[257]); trace(b[1 + (1L << 32)]); }'
}

test_wrong_keys_are_refused() {
	refuses 'a takes 1 key, not 2' 'BEGIN { a[1] = 1; a[1, 2] = 1; }'
	refuses 'a takes 1 key, not 0' 'BEGIN { a[1] = 1; trace(a); }'
	refuses 'key 1 of a must be an integer, not a string' 'BEGIN { a[1] = 1; a["b"]; }'
	refuses 'x is not an array' 'BEGIN { x = 1; x[1] = 1; }'
	refuses 'cannot be an associative array' 'BEGIN { this->a[1] = 1; }'
	refuses 'at most 64 keys' "BEGIN { a[$(seq -s, 65)] = 1; }"
}

test_only_variables_can_be_assigned_to() {
	refuses "operand of '++' cannot be assigned to" 'BEGIN { 1++; }'
	refuses 'cannot be assigned to' 'BEGIN { x = 1; x + 1 = 2; }'
	refuses 'cannot be assigned to' 'BEGIN { EINTR = 2; }'
	refuses 'cannot be assigned to' 'inline int i = 1; BEGIN { i = 2; }'
	refuses "'+=' needs an integer, not a string" 'BEGIN { s = "a"; s += "b"; }'
	refuses "expected '->'" 'BEGIN { self = 1; }'
}

test_fixed_arrays_have_bounds() {
	program_prints '0 7 20 b 3' 'int a[5]; this string s[2]; self int t[2];
		BEGIN { a[4] = 7; this->s[1] = "b"; self->t[1] = 3;
		printf("%d %d %d %s %d", a[0], a[4], sizeof(a), this->s[1], self->t[1]); }'
	refuses 'index must be from 0 to 4' 'int a[5]; BEGIN { a[5] = 1; }'
	run 0 profctl -qn 'int a[5]; BEGIN { a[arg0 - 1] = 1; } BEGIN { trace(a[0]); exit(0); }'
	assert_file out '0\n'
	assert_match 'index out of bounds in action #1' err
}

test_elements_past_the_limit_are_dropped_until_one_is_freed() {
	run 0 profctl -x dynvarlimit=120 -qn 'BEGIN { a[1] = 1; a[2] = 2; a[3] = 3; a[4] = 4; a[5] = 0;
		a[1] = 0; a[6] = 6; printf("%d %d %d", a[2], a[3], a[6]); exit(0); }'
	assert_file out '2 0 6\n'
	assert_file err 'profctl: 2 dynamic variable drops\n'
}

run_tests
