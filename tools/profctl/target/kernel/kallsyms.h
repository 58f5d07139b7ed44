/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* One reading of /proc/kallsyms and /proc/modules, with a table of symbols for each module. */
#ifndef PROFCTL_TARGET_KERNEL_KALLSYMS_H
#define PROFCTL_TARGET_KERNEL_KALLSYMS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

struct ksym {
	uint64_t address;
	uint32_t name : 30; /* where in the table's names; 0 if this only ends the symbol before */
	uint32_t binding : 2;
} __attribute__((packed, aligned(4)));

/* Sorted by address. kallsyms gives no sizes, so a symbol lasts until the next. */
struct ksyms {
	struct ksym *items;
	size_t count, capacity;
	char *names;
	size_t names_length, names_capacity;
};

void ksyms_deinit(struct ksyms *ksyms);

/* Adds the symbols of source that lie from start up to end. */
void ksyms_copy(struct ksyms *ksyms, const struct ksyms *source, uint64_t start, uint64_t end);

/* The last symbol at or before the address, or NULL. */
const struct ksym *ksyms_find(const struct ksyms *ksyms, uint64_t address);

static inline const char *ksyms_name(const struct ksyms *ksyms, const struct ksym *ksym)
{
	return ksym && ksym->name ? ksyms->names + ksym->name : NULL;
}

struct vmlinux {
	uint64_t start, end; /* of its text */
	struct ksyms ksyms;
};

/* Whatever kallsyms puts in brackets after a symbol. */
struct kallsyms_module {
	char *name;
	bool is_generated; /* "bpf" or the like, which is no real module and has only a name */
	uint64_t address; /* of its text */
	uint64_t bytes; /* of its text and data, which need not be side by side */
	bool is_loading;
	bool is_skipped; /* it is being unloaded, or its symbols were not wanted */
	struct ksyms ksyms;
};

/* A zeroed one is empty. */
struct kallsyms {
	struct kallsyms_module *modules;
	size_t count, capacity;
};

struct kallsyms_request {
	const char *proc;
	struct vmlinux *vmlinux; /* to fill in, or NULL */
	bool (*skips)(const void *context, const struct kallsyms_module *module);
	const void *context;
};

/* Replaces the last reading. If addresses are hidden from us, every table is empty. */
must_check struct error *kallsyms_read(struct kallsyms *kallsyms,
				       const struct kallsyms_request *request);
void kallsyms_deinit(struct kallsyms *kallsyms);

struct kallsyms_module *kallsyms_find(const struct kallsyms *kallsyms, const char *name);

/* Where a module's text ends, as nearly as can be told without taking in another module. */
uint64_t kallsyms_text_end(const struct kallsyms *kallsyms, const struct kallsyms_module *module);

#endif
