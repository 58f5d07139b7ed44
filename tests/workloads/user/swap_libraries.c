// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Usage: swap_libraries TURNS A B. Runs each for 10 ms in turn; fails unless at one address. */
#include "workload.h"

#include <dlfcn.h>
#include <err.h>

int main(int argc, char **argv)
{
	void (*first)(long) = NULL;

	for (long turn = 0; argc > 3 && turn < strtol(argv[1], NULL, 10); turn++) {
		void *library = dlopen(argv[2 + turn % 2], RTLD_NOW);
		void (*run)(long) = library ? dlsym(library, "run") : NULL;

		if (!run || (first && run != first))
			errx(1, "%s is not at the first library's address", argv[2 + turn % 2]);
		first = run;
		run(10);
		dlclose(library);
	}
	return !first;
}
