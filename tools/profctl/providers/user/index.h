/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The probes that one ELF file has. Whatever is in the file, nothing here fails. */
#ifndef PROFCTL_PROVIDERS_USER_INDEX_H
#define PROFCTL_PROVIDERS_USER_INDEX_H

#include "base/table.h"
#include "providers/code/code_map.h"
#include "providers/probe.h"

/*
 * How to read an argument. The module does the fetch; the value is then its bytes from the bit at
 * shift, extended.
 */
struct argument_spec {
	struct dtp_fetch fetch;
	uint8_t shift, bytes;
	bool is_signed;
	const char *unsupported; /* why it cannot be fetched, or NULL; any bytes */
};

/* A place in a file where a probe can go. Its texts are any bytes. */
struct probe_spec {
	enum probe_kind kind;
	const char *provider; /* "pid" for a function's; it has no process id yet */
	const char *function; /* as ustack() names it; empty if unknown */
	const char *symbol; /* the same, as the linker knows it */
	const char *name; /* a static one has "-" for each "__" */
	uint64_t address; /* the linker's */
	uint64_t offset; /* in the file. A return has that of its function's start. */
	uint64_t semaphore; /* in the file, or 0; the same for all the probes at one offset */
	/* How far on the semaphore is in memory, if it must not be raised during loading; or 0. */
	int64_t semaphore_distance;
	const struct argument_spec *arguments;
	size_t argument_count; /* at most DTP_MAX_FETCHES */
};

struct spec_list {
	const struct probe_spec *items; /* they last as long as their index */
	size_t count;
};

struct spec_array {
	struct probe_spec *items;
	size_t count, capacity;
	bool is_read;
};

void spec_array_add(struct spec_array *array, struct probe_spec spec);

/* Each provider fills in its own part, when it is first asked for its probes. */
struct probe_index {
	struct binary *binary;
	const struct object *object; /* its code */
	struct arena arena;
	struct linkage linkage; /* through probe_index_linkage() */
	struct names dynamic_names; /* read when first needed */
	bool has_dynamic_names;
	struct spec_array statics; /* USDT's */
	struct spec_array functions; /* this and the rest are the pid provider's */
	struct code_map code; /* comes with the functions */
	struct table flow_sites, traced_functions; /* by address */
};

/* The binary must outlast it, and keep its files open. */
struct probe_index *probe_index_create(struct binary *binary);
void probe_index_destroy(struct probe_index *index);

struct linkage *probe_index_linkage(struct probe_index *index);

/* Why the file can have no probes, as in "is a 32-bit program"; or NULL. */
const char *probe_index_obstacle(const struct probe_index *index);

/* Whether the symbol is a dynamic one. Its GOT slot is 0 if only the PLT uses it. */
bool probe_index_links_to(struct probe_index *index, const char *symbol, uint64_t *slot);

/* Where in the file the first code is that the loader calls after relocating it; 0 if unknown. */
uint64_t probe_index_initializer(struct probe_index *index);

/* Where a dynamic loader announces its changes, to debuggers. */
struct loader_hook {
	uint64_t offset; /* in the file, of the empty function that it calls */
	int64_t state_distance; /* in memory, from there to r_debug's r_state; 0 if unknown */
};

/* False unless the file can load libraries: a loader, or a static program with dlopen(). */
bool probe_index_loader_hook(struct probe_index *index, struct loader_hook *hook);

uint64_t argument_spec_value(const struct argument_spec *argument, uint64_t fetched);

#endif
