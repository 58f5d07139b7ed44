/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The places in one ELF file where a probe can go. Whatever is in the file, nothing here fails. */
#ifndef PROFCTL_PROVIDERS_POINTS_H
#define PROFCTL_PROVIDERS_POINTS_H

#include <linux/dtrace_profile.h>

#include "binary/binary.h"

enum point_kind {
	POINT_STATIC, /* a USDT note */
	POINT_ENTRY,
	POINT_RETURN,
};

/* The module does the fetch; the value is then its bytes from the bit at shift, extended. */
struct point_argument {
	struct dtp_fetch fetch;
	uint8_t shift, bytes;
	bool is_signed;
	const char *unsupported; /* why it cannot be fetched, or NULL; any bytes */
};

/* Its texts are any bytes. */
struct point {
	enum point_kind kind;
	const char *provider; /* "pid" for a function's; it has no process id yet */
	const char *function; /* as ustack() names it; empty if unknown */
	const char *symbol; /* the same, as the linker knows it */
	const char *name; /* a static one has "-" for each "__" */
	uint64_t address; /* the linker's */
	uint64_t offset; /* in the file. A return has that of its function's start. */
	uint64_t semaphore; /* in the file, or 0; the same for all the points at one offset */
	/* How far on the semaphore is in memory, if it must not be raised during loading; or 0. */
	int64_t semaphore_distance;
	const struct point_argument *arguments;
	size_t argument_count; /* at most DTP_MAX_FETCHES */
};

struct point_list {
	const struct point *items; /* they last as long as their file's points */
	size_t count;
};

struct points;

/* The binary must outlast it, and keep its files open. Each list is read when first asked for. */
struct points *points_create(struct binary *binary);
void points_destroy(struct points *points);

/* Why the file can have no probes, as in "is a 32-bit program"; or NULL. */
const char *points_obstacle(const struct points *points);

/* In order of offset. */
struct point_list points_static(struct points *points);

/* In order of offset, then kind. Each of a function's names has its own, the best name first. */
struct point_list points_of_functions(struct points *points);

/* For a name that none of those has: a reason, if there is such a symbol; else NULL. */
const char *points_why_no_function(struct points *points, const char *function);

struct code_map *points_code(struct points *points);

/* A point with no names or arguments, for any instruction. */
struct point points_bare(struct points *points, uint64_t address);

/* Whether the symbol is a dynamic one. Its GOT slot is 0 if only the PLT uses it. */
bool points_links_to(struct points *points, const char *symbol, uint64_t *slot);

/* Where in the file the first code is that the loader calls after relocating it; 0 if unknown. */
uint64_t points_initializer(struct points *points);

/* Where a dynamic loader announces its changes, to debuggers. */
struct loader_hook {
	uint64_t offset; /* in the file, of the empty function that it calls */
	int64_t state_distance; /* in memory, from there to r_debug's r_state; 0 if unknown */
};

/* False unless the file can load libraries: a loader, or a static program with dlopen(). */
bool points_loader_hook(struct points *points, struct loader_hook *hook);

uint64_t point_argument_value(const struct point_argument *argument, uint64_t fetched);

#endif
