# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# For the scripts that make profctl's tables of offsets from a runtime's own headers.

# values TARGET COMPILER-FLAG... <SOURCE: prints ".NAME = NUMBER," for each VALUE(NAME, EXPRESSION).
# It only compiles, so it serves for any architecture. The TARGET gcc is for what clang cannot read.
values() {
	local compiler=(clang --target="$1-linux-gnu" -isystem "/usr/$1-linux-gnu/include")
	[ "$1" != gcc ] || compiler=(gcc)
	{
		echo '#include <stddef.h>'
		echo '#define VALUE(name, value) __asm__("#-> ." #name " = %c0," : : "i"((long)(value)))'
		cat
	} | "${compiler[@]}" -w -S -o - "${@:2}" -x c - | sed -n 's/.*-> \(.*\)/\1/p'
}

# print_row <VALUES: as one initializer, with several to a line.
print_row() {
	echo "{ $(sed 's/ = /=/' | xargs) }," | fold -sw 76 | sed 's/=/ = /g; s/ $//; s/^{/\t{/; s/^[.}]/\t  &/'
}

# begin_header NAME COMMENT
begin_header() {
	echo '/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */'
	echo "/* Made by tools/offsets/$1 from $2. */"
	echo "#ifndef PROFCTL_RUNTIMES_${1^^}_OFFSETS_H"
	echo "#define PROFCTL_RUNTIMES_${1^^}_OFFSETS_H"
	printf '\n#include <stdint.h>\n\n'
}

# write_header NAME <TEXT
write_header() {
	local path
	path=$(dirname "${BASH_SOURCE[0]}")/../profctl/runtimes/$1_offsets.h
	{ cat && printf '\n#endif\n'; } | clang-format --assume-filename="$path" >"$path.new"
	mv "$path.new" "$path"
}
