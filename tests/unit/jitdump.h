/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Writes the records of a jitdump, as a runtime would. */
#ifndef TESTS_UNIT_JITDUMP_H
#define TESTS_UNIT_JITDUMP_H

#include <stdint.h>
#include <stdio.h>
#include <string.h>

static inline void dump_header(FILE *out, uint64_t flags)
{
	fwrite((uint32_t[]){ 0x4A695444, 1, 40, 62, 0, 7 }, 4, 6, out);
	fwrite((uint64_t[]){ 0, flags }, 8, 2, out);
}

static inline void dump_load(FILE *out, uint64_t time, uint64_t start, uint64_t size,
			     const char *name)
{
	fwrite((uint32_t[]){ 0, 56 + strlen(name) + 1 + size }, 4, 2, out);
	fwrite((uint64_t[]){ time, 0, start, start, size, 0 }, 8, 6, out);
	fwrite(name, 1, strlen(name) + 1, out);
	while (size--)
		fputc(0xcc, out);
}

static inline void dump_move(FILE *out, uint64_t time, uint64_t from, uint64_t to, uint64_t size)
{
	fwrite((uint32_t[]){ 1, 64 }, 4, 2, out);
	fwrite((uint64_t[]){ time, 0, to, from, to, size, 0 }, 8, 7, out);
}

#endif
