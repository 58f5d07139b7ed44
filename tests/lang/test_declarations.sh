#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Declarations, typedefs, enums and inlines.

# shellcheck source=tests/lang/lib.sh
. "$(dirname "$0")/lib.sh"

test_a_declaration_fixes_the_type_wherever_it_stands() {
	program_prints '1 255 -1 4' 'BEGIN { a = 257; self->b = -1; this->c = 65535; } const unsigned char a;
		self uchar_t z, b; this volatile short c; self d; unsigned char a; extern int e; int*p;
		BEGIN { printf("%d %d %d %d", a, self->b, this->c, sizeof(self->d)); }'
}

test_bad_declarations_are_refused() {
	refuses 'already declared with another type' 'int x; long x; BEGIN {}'
	refuses 'already declared with another type' 'int x[int]; int x[string]; BEGIN {}'
	refuses 'pid is built in' 'int pid; BEGIN {}'
	refuses 'x cannot be void' 'void x; BEGIN {}'
	refuses 'a key cannot be void' 'int x[void]; BEGIN {}'
	refuses "storage class 'static'" 'static int x; BEGIN {}'
	refuses 'cannot give a value' 'int x = 1; BEGIN {}'
	refuses 'declarations belong outside clauses' 'BEGIN { int x; }'
	refuses 'cannot be an associative array' 'this int a[int]; BEGIN {}'
	refuses 'constant from 1 to 1048576' 'int a[0]; BEGIN {}'
	refuses "expected the array's length" 'int a[]; BEGIN {}'
	refuses "unknown type 'vnode_t'" 'self vnode_t *v; BEGIN {}'
	refuses 'expected a name' 'int if; BEGIN {}'
	refuses 'need over 256 MB' 'string a[1048576], b[1048576]; BEGIN {}'
}

test_declarations_alone_are_no_program() {
	refuses 'no probes specified' 'int x;'
	refuses 'no probes specified' '#pragma D option quiet'
	run 0 profctl -qn 'inline int x = 3;' -n 'BEGIN { trace(x); exit(0); }'
	assert_file out '3\n'
}

test_a_typedef_names_a_scalar() {
	program_prints '255 a 8 2' 'typedef unsigned char byte, *bytes; typedef byte octet; typedef string text;
		typedef short uint_t; octet o; text t;
		BEGIN { o = -1; t = "a"; printf("%d %s %d %d", o, t, sizeof(bytes), sizeof(uint_t)); }'
	refuses 'already another type' 'typedef int t; typedef long t; BEGIN {}'
	refuses 'already a type' 'typedef int t; int t; BEGIN {}'
}

test_the_library_has_types_and_constants() {
	prints '8 4 4 2 0' 'printf("%d %d %d %d %d", sizeof(hrtime_t), sizeof(u_int), EINTR, SIGINT, NULL)'
	program_prints 99 'inline int EINTR = 99; BEGIN { trace(EINTR); }'
}

test_enumerators_count_on_from_the_last_value() {
	program_prints '0 7 8 -2 -1 4' 'enum color { RED, GREEN = RED + 7, BLUE, };
		typedef enum { LOW = -2, HIGH } level; enum color c; level l;
		BEGIN { c = BLUE; l = HIGH; printf("%d %d %d %d %d %d", RED, GREEN, c, LOW, l, sizeof(enum color)); }'
}

test_bad_enums_are_refused() {
	refuses 'A is already declared' 'enum { A, A }; BEGIN {}'
	refuses 'enum e is already defined' 'enum e { A }; enum e { B }; BEGIN {}'
	refuses 'enum e is not defined' 'enum e x; BEGIN {}'
	refuses 'A needs an integer constant' 'enum { A = pid }; BEGIN {}'
	refuses 'A needs an integer constant' 'enum { A = 2147483648 }; BEGIN {}'
	refuses 'B does not fit in an int' 'enum { A = 2147483647, B }; BEGIN {}'
	refuses 'B is used before it is defined' 'enum { A = B, B }; BEGIN {}'
}

test_an_inline_has_its_type_and_is_evaluated_at_each_use() {
	program_prints '1 profctl 2 4' 'inline char c = 257; inline string s = execname; inline int twice = 2 * n;
		BEGIN { n = 1; printf("%d %s %d ", c, s, twice); n++; trace(twice); }'
}

test_an_inline_is_a_constant_where_one_is_needed() {
	program_prints 12 'inline int N = 1 + 2; int a[N]; BEGIN { s[stack(N)] = 1; trace(sizeof a); }'
}

test_an_inline_takes_parameters() {
	program_prints '7 odd 1' 'inline int add[int x, int pid] = x + pid; inline int low[char c] = c;
		inline string parity[int x] = add[x, 0] % 2 ? "odd" : "even";
		BEGIN { x = 4; printf("%d %s %d", add[add[1, 2], x], parity[3], low[257]); }'
}

test_bad_inlines_are_refused_even_if_unused() {
	refuses "'i' needs an integer, not a string" 'inline int i = "a"; BEGIN {}'
	refuses "'s' needs a string, not an integer" 'inline string s = 1; BEGIN {}'
	refuses 'i is used before it is defined' 'inline int i = i + 1; BEGIN {}'
	refuses 'b is used before it is defined' 'inline int a = b; inline int b = a; BEGIN {}'
	refuses 'i is already declared' 'inline int i = 1; inline int i = 1; BEGIN {}'
	refuses "unknown variable 'y'" 'inline int f[int x] = y; BEGIN {}'
	refuses 'f takes 1 key, not 2' 'inline int f[int x] = 1; BEGIN { f[1, 2]; }'
	refuses "'f' needs an integer, not a string" 'inline int f[int x] = 1; BEGIN { f["a"]; }'
}

# chain COUNT VALUE: each inline has that value, in which @ is the one before.
chain() {
	echo 'inline int i0 = pid;'
	for ((i = 1; i <= $1; i++)); do
		echo "inline int i$i = ${2//@/i$((i - 1))};"
	done
	echo "BEGIN { i$1; }"
}

test_runaway_inlines_are_refused() {
	refuses 'inlines expand to over 64 MB' "$(chain 60 '@ + @')"
	refuses 'nested more than 1000 deep' "$(chain 2000 @)"
}

test_a_variable_hides_a_type_of_the_library() {
	prints '3 4' 'u8 = 2; printf("%d %d", (u8) + 1, (u8 * 2))'
	program_prints 4 'int s64; BEGIN { trace(sizeof(s64)); }'
	prints 1 'self->u8 = 257; trace((u8)self->u8)'
}

run_tests
