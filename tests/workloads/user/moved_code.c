// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Puts a copy of a page of its own code in that page's place, as programs do to get huge pages. */
#include <err.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "workload.h"

#define PAGE 65536 /* the largest that any architecture has */

static KEPT __attribute__((aligned(PAGE), section(".text.moved"))) void in_moved_page(void)
{
	for (volatile int forever = 1; forever;)
		;
}

/* It keeps the rest of the program out of that page, and makes the page whole. */
static __attribute__((used, aligned(PAGE), section(".text.moved"))) void next_page(void)
{
}

int main(void)
{
	void *copy = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (copy == MAP_FAILED)
		err(1, "mmap");
	memcpy(copy, in_moved_page, PAGE);
	__builtin___clear_cache(copy, copy + PAGE);
	if (mprotect(copy, PAGE, PROT_READ | PROT_EXEC) ||
	    mremap(copy, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, in_moved_page) == MAP_FAILED)
		err(1, "cannot move the code");
	puts("ready");
	fflush(stdout);
	in_moved_page();
	return 1;
}
