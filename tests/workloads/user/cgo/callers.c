// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <stdlib.h>

void inGo(void);

void in_c(void)
{
	for (volatile int i = 0; i < 200000; i++)
		;
}

static int compare(const void *left, const void *right)
{
	inGo();
	return left < right;
}

/* qsort() keeps no frame pointer. */
void call_back(void)
{
	int numbers[2] = {};

	qsort(numbers, 2, sizeof(*numbers), compare);
}
