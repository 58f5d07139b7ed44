// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Usage: jit. Makes a new function at one address each time it gets SIGUSR1, and names it. */
#include "workload.h"

#include <err.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static volatile sig_atomic_t generation;

static void advance(int number)
{
	(void)number;
	generation++;
}

static void announce(const void *code, size_t size, int number)
{
	char path[64];
	FILE *map;

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	map = fopen(path, "a");
	if (!map)
		err(1, "%s", path);
	fprintf(map, "%lx %zx made up %d\n", (unsigned long)code, size, number);
	fclose(map);
}

int main(void)
{
	/* Sets up a frame, counts its argument down, and returns. */
#ifdef __x86_64__
	static const unsigned char function[] = { 0x55, 0x48, 0x89, 0xe5, 0x48, 0xff,
						  0xcf, 0x75, 0xfb, 0x5d, 0xc3 };
#else
	static const unsigned int function[] = { 0xa9be7bfd, 0x910003fd, 0xf1000400,
						 0x54ffffe1, 0xa8c27bfd, 0xd65f03c0 };
#endif
	void *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	signal(SIGUSR1, advance);
	memcpy(code, function, sizeof(function));
	__builtin___clear_cache(code, (char *)code + sizeof(function));
	say_ready();
	for (;;) {
		int current = generation;

		announce(code, sizeof(function), current);
		while (generation == current)
			((void (*)(long))code)(1000000);
	}
}
