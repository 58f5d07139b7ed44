#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Scripts that go through the C preprocessor, and scripts that are run by their #! line.
# shellcheck disable=SC2016 # D has dollar signs and backticks of its own.

# shellcheck source=tests/lang/lib.sh
. "$(dirname "$0")/lib.sh"

test_macros_come_from_the_script_its_headers_and_the_flags() {
	mkdir scripts headers
	echo '#define BESIDE 1' >scripts/beside.h
	echo '#define FAR 2' >headers/far.h
	cat >scripts/all.d <<-'END'
		#include "beside.h"
		#include <far.h>
		#include <limits.h>
		#if defined(GONE) || !__SUNW_D || !__SUNW_D_64 || !__SUNW_D_VERSION || !__linux
		#error wrong macros
		#endif
		#define SHOW(x) printf("%s=%d ", #x, x)
		BEGIN { SHOW(BESIDE); SHOW(FAR); SHOW(N); SHOW(ON); SHOW(INT_MAX / INT_MAX); exit(0); }
	END
	run 0 profctl -qs scripts/all.d -C -I headers -DN=3 -x define=ON -D GONE -U GONE
	assert_file out 'BESIDE=1 FAR=2 N=3 ON=1 INT_MAX / INT_MAX=1 \n'
}

test_ds_own_words_survive() {
	cat >words.d <<-'END'
		#!/usr/sbin/dtrace -Cs
		#pragma D option quiet
		#define RATE 123
		#define target wrong
		profile:::profile-RATE, tick-$1s /pid == $target/ { @linux[arg0] = count(); }
		linux, unix {}
	END
	run 0 profctl -lCs words.d -p $$ 7
	assert_equal 'NAME profile-123 tick-7s' "$(awk '{ print $NF }' out | xargs)"
	assert_file err 'profctl: failed to match :::%s: No probe matches description\n' linux unix
}

test_text_on_the_command_line_is_not_preprocessed() {
	refuses 'with the program in a file' $'#define N 1\nBEGIN' -C
}

test_an_error_points_into_the_script_as_it_was_written() {
	printf '#!/bin/x\n#include <limits.h>\nBEGIN {\n\t1  +  /* c */ );\n}\n' >'a "b".d'
	run 1 profctl -s 'a "b".d' -C
	tail -n +2 err >place
	assert_file place '%s\n' '  at line 4, column 16:' $'  \t1  +  /* c */ );' $'  \t              ^'
}

test_an_error_after_a_macro_shows_the_expansion_and_one_in_a_header_names_it() {
	printf '#define BAD 1 + )\nBEGIN { BAD; }\n' >macro.d
	run 1 profctl -Cs macro.d
	assert_match 'at line 2, column 13:' err
	assert_match 'BEGIN \{ 1 \+ \); \}' err
	echo '#include "macro.d"' >outer.d
	run 1 profctl -Cs outer.d
	assert_match 'at line 2, column 13 of (./)?macro.d:' err
}

test_a_failure_of_cpp_fails_the_script() {
	printf '\n#include "absent.h"\n' >bad.d
	run 1 profctl -Cs bad.d
	assert_match '^bad.d:2:.*absent.h' err
	assert_match '^profctl: failed to compile script bad.d: the C preprocessor failed$' err
	run 1 profctl -x cpp -x cpppath=absent-cpp -s bad.d
	assert_match 'install cpp.*failed to execute absent-cpp: No such file' err
}

test_too_much_output_is_refused() {
	echo '#define M0 BEGIN {} BEGIN {}' >bomb.d
	for i in {1..40}; do
		echo "#define M$i M$((i - 1)) M$((i - 1))"
	done >>bomb.d
	echo M40 >>bomb.d
	run 1 profctl -Cs bomb.d
	assert_match 'larger than the limit' err
}

test_saved_forms_give_one_result_with_and_without_cpp() {
	printf '#!/bin/x -s\n#pragma D option quiet\n// é\nBEGIN { printf("é\\\n!"); exit(0); }\n' >lf.d
	sed 's/$/\r/' lf.d >crlf.d
	tr '\n' '\r' <lf.d >cr.d
	printf '\xef\xbb\xbf%s' "$(<crlf.d)" >mark.d
	printf '%s\n#pragma D option quiet' "$(<lf.d)" >unfinished.d
	for script in *.d; do
		for flags in -s -Cs; do
			run 0 profctl "$flags" "$script"
			assert_file out 'é!\n'
			assert_file err ''
		done
	done
	iconv -f UTF-8 -t UTF-16 lf.d >wide
	run 1 profctl -Cs wide
	assert_match 'must be ASCII or UTF-8' err
}

test_a_script_runs_by_its_first_line() {
	ln -s "$(command -v profctl)" dtrace
	for line in 'dtrace -qs' 'dtrace -CZqs' 'dtrace -q -s' 'dtrace -x quiet  -Cs' $'dtrace -qs\r' \
		'/usr/bin/env -S profctl -q -s'; do
		printf '#!%s\nBEGIN { printf("%%s %%s %%d", $$0, $$1, $2); exit(0); }\n' "$line" >script.d
		chmod +x script.d
		run 0 ./script.d read -5
		assert_file out './script.d read -5\n'
	done
}

run_tests
