// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Spins with copies of $SECRET on its stack, where every sample copies them. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(void)
{
	const char *secret = getenv("SECRET") ?: "?";
	size_t length = strlen(secret);
	volatile char copies[2048];

	puts("ready");
	fflush(stdout);
	for (;;)
		for (size_t i = 0; i < sizeof(copies); i++)
			copies[i] = secret[i % length];
}
