#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# PHP's frames. PHP and PHP_FPM name other builds than Debian's.
# shellcheck source=tests/runtimes/lib.sh
. "$(dirname "$0")/lib.sh"

php=${PHP-/usr/bin/php}
fpm=${PHP_FPM-$(echo /usr/sbin/php-fpm*)}
start='^[^;]+;[{]main[}];main'

# play CASE [SECONDS [FLAG...]]
play() {
	record "$php" -n "${@:3}" "$programs/cases.php" "$1" "${2-0.3}" "$native"
}

# with_extension NAME [zend_]: sets 'flags' to what loads it, unless it is built in.
with_extension() {
	flags=()
	"$php" -n -m | grep -qi "$1" || flags=(-d "${2-}extension=$1")
	"$php" -n "${flags[@]}" -m | grep -qiE "^(Zend )?$1\$" || skip "this build has no $1"
}

test_php_split() {
	play split 2
	assert_split ';seventy;' ';twenty;' ';ten;'
	assert_nearly_all 99 ';spin;' "$start;split;(seventy|twenty|ten);spin;"
	assert_hottest_line "$programs/spin.php" 'hot line' spin
	refold --internals
	assert_nearly_all 99 ';spin;' '^[^;]+;_start;.*;execute_ex[^;]*;[{]main[}];main;split;'
}

test_php_methods_and_closures() {
	play methods
	assert_nearly_all 99 ';spin;' "$start;methods;Shape::make;Shape::area;Shape::[{]closure[}];spin;"
}

test_php_generators() {
	play generator
	assert_nearly_all 99 ';spin;' "$start;generator;numbers;spin;"
	play delegation
	assert_nearly_all 99 ';spin;' "$start;delegation;iterator_to_array;.unknown.;numbers;spin;"
}

test_php_fibers() {
	play fiber
	assert_nearly_all 99 ';spin;' ';[{]main[}];main;fiber;Fiber::resume;in_fiber;spin;'
}

test_php_internal_functions() {
	play internal
	assert_nearly_all 80 ';internal;' "$start;internal;array_map;md5;"
	play sorting
	assert_nearly_all 99 ';spin;' "$start;sorting;usort;compare;spin;"
	refold --internals
	assert_nearly_all 99 ';spin;' ';usort;.*;zend_call_function;execute_ex[^;]*;compare;spin;'
}

test_php_included_files_and_eval() {
	play included
	keep_files
	assert_nearly_all 99 ';spin ' ';included .cases.php.;[{]main[}] .included.php.;[{]eval[}] .included.php.4. : eval[^;]*;spin .spin.php.;'
}

test_php_calls_a_library_and_is_called_back() {
	with_extension ffi
	play extension 0.3 "${flags[@]}"
	assert_nearly_all 99 ';native_spin;.*native_spin;' "$start;extension;.*ffi_call;.*native_spin;"
	play callback 0.3 "${flags[@]}"
	assert_nearly_all 99 ';spin;' "$start;callback;.*ffi_call;.*native_call_back;.*;called_back;spin;"
}

test_php_names_beyond_ascii() {
	play été
	assert_nearly_all 99 ';spin;' "$start;été;函数;spin;"
}

test_php_code_at_a_reused_address_keeps_its_own_file() {
	local letter line
	play reused 0.5
	keep_files
	for letter in a b; do
		line=$(grep -n "eval.*from_$letter" "$programs/cases.php" | cut -d: -f1)
		assert_nearly_all 99 ";from_$letter " ";[{]closure[}] .cases.php.$line. [^;]*;from_$letter "
	done
}

test_php_under_the_jit() {
	with_extension opcache zend_
	play split 0.5 "${flags[@]}" -d opcache.enable_cli=1 -d opcache.file_update_protection=0 \
		-d opcache.jit=tracing -d opcache.jit_buffer_size=8M
	assert_nearly_all 99 ';spin;' ';[{]main[}];main;split;(seventy|twenty|ten);spin;'
	run 0 "$build/profctl" report --by line --top 2
	assert_no_match " spin.php:$(grep -n 'stores its place' "$programs/spin.php" | cut -d: -f1) " out
}

# One worker with no opcache compiles two scripts in turn, which differ only in their names.
test_php_fpm() {
	local letter
	only_in_a_guest
	for letter in a b; do
		cat >$letter.php <<-END
			<?php require '$programs/spin.php';
			class Page_$letter { function show_$letter() { return spin(20000); } }
			(new Page_$letter)->show_$letter(); echo "served\n";
		END
	done
	printf '%s\n' '[global]' "error_log = $PWD/log" '[test]' "listen = $PWD/socket" 'pm = static' \
		'pm.max_children = 1' >pool
	# shellcheck disable=SC2016
	record bash -c '"$1" -n -F -R -y pool & until [ -S socket ]; do kill -0 $! || exit; sleep 0.1; done
		"$2" -n "$3" socket 50 "$PWD"/[ab].php; kill $!; wait' - "$fpm" "$php" "$programs/fastcgi.php"
	assert_equal 100 "$(grep -c ^served out)"
	keep_files
	for letter in a b; do
		assert_nearly_all 99 "[{]main[}] .$letter.php.*;spin " \
			"^[^;]+;[{]main[}] .$letter.php.;Page_$letter::show_$letter .$letter.php.;spin .spin.php.;"
	done
	assert_nearly_all 99 ';spin ' ';Page_(a::show_a|b::show_b) '
}

# assert_refused EDIT REASON: of a copy that sed has changed.
assert_refused() {
	sed "$1" "$php" >copy
	chmod +x copy
	LD_LIBRARY_PATH=$(dirname "$php")/../lib php=./copy play split 0.1
	assert_match "only native frames, and none of PHP's: $2" err
	assert_no_match ';spin;' folded
}

test_php_that_is_not_supported_says_why() {
	assert_refused 's/API20[0-9]*,NTS/API19990101,NTS/g' 'only release builds of 8'
	assert_refused 's/executor_globals\x00/executor_globalZ\x00/g' 'thread-safe'
}

test_php_that_lies() {
	survives_lies "$php" -n "$programs/cases.php" sorting 0.4
}

run_tests
