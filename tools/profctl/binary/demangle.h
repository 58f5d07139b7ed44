/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* C++ and Rust names as their authors wrote them, in bounded time and space. */
#ifndef PROFCTL_BINARY_DEMANGLE_H
#define PROFCTL_BINARY_DEMANGLE_H

#include <stdbool.h>

#define MAX_DEMANGLED_LENGTH 4096

/* One for each file, so that a hostile one costs only its own names. A zeroed one is ready. */
struct demangler {
	unsigned int timeouts;
};

/*
 * Link-time optimisation renames static functions, with numbers that differ from build to build,
 * as in crunch.llvm.123. Cuts those out, and returns whether there were any.
 */
bool strip_build_suffixes(char *name);

/*
 * Strips those too. Returns text for the caller to free, or NULL to leave the name as it is. What
 * is too long ends in "...". Only one thread may call it, and it borrows SIGVTALRM meanwhile.
 */
char *demangle(struct demangler *demangler, const char *name);

#endif
