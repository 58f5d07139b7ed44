// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <stdlib.h>

int inGo(int number);

static int compare(const void *a, const void *b)
{
	return inGo(*(const int *)a) - *(const int *)b;
}

int twice(int number)
{
	return 2 * number;
}

/* qsort() keeps no frame pointer. */
void sort(void)
{
	int numbers[] = { 2, 1 };

	qsort(numbers, 2, sizeof(*numbers), compare);
}
