#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Linters on everything, and type checks on the source.
# shellcheck source=tests/tap.sh
. "$(dirname "$0")/../tap.sh"

# files FIND-TEST...: the project's files that match, by their full paths.
files() {
	find "$top"/{.ci,Documentation,include,module,tests,tools} -type f "$@" -print0
}

test_clang_format() {
	files -name '*.[ch]' | xargs -0 clang-format --dry-run -Werror
}

test_clang_tidy() {
	files -name '*.c' -not -path "$top/module/*" -not -path "$top/tests/kunit/*" \
		-not -path "$top/tests/modules/*" |
		xargs -0 -P"$(nproc)" -I{} clang-tidy --quiet {} -- -std=gnu11 -D_GNU_SOURCE \
			-I"$top/include/uapi" -I"$top/tools/profctl" -DPROFCTL_VERSION='"0"' \
			2> >(grep -v 'warnings\? generated' >&2)
}

test_shellcheck() {
	cd "$top"
	files | xargs -0 grep -lZE '^(#!/bin/(ba|busybox )?sh|# shellcheck shell=)' | xargs -0 shellcheck -x
}

test_manual_pages() {
	mandoc -T lint -W warning "$top"/Documentation/*.[14]
}

test_the_tools_compile_without_warnings() {
	make -s -C "$top" -j"$(nproc)" tools "BUILD=$PWD" CFLAGS='-O2 -Werror'
}

test_the_uapi_header_stands_alone() {
	for standard in c99 c11; do
		gcc -std=$standard -pedantic -Wall -Wextra -Wpadded -Werror -fsyntax-only \
			-x c "$top/include/uapi/linux/dtrace_profile.h"
	done
}

# check_module KERNEL MAKE-ARGUMENT...: no diagnostic may be about a file of ours.
check_module() {
	run 0 make -s -C "$top" -j"$(nproc)" module-tree "MODULE_TREE=$PWD/tree" \
		"KDIR=$("$top/tools/vm/kernel" "$1")/build" W=1 KCFLAGS=-Werror "${@:2}"
	assert_no_match '(^|/tree/)(module|include/uapi)/[a-z_/]+\.[ch]:[0-9]+.*(warning|error)|WARNING' err
}

test_sparse_and_w1_on_6_1() {
	check_module 6.1 C=2
	assert_no_match 'too many (errors|warnings)' err
}

test_w1_on_6_12() {
	check_module 6.12
}

run_tests
