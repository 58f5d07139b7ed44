/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* One reading of /proc/kallsyms and /proc/modules, sorted by who owns the code. */
#ifndef PROFCTL_TARGET_KERNEL_LISTING_H
#define PROFCTL_TARGET_KERNEL_LISTING_H

#include "base/error.h"
#include "binary/symtab.h"

struct owner {
	char *name;
	bool generated; /* "bpf" or the like, and no module */
	uint64_t address, bytes; /* a module's, as /proc/modules has them */
	bool loading, unloading;
	bool skipped; /* its symbols were not wanted */
	struct symtab symtab;
};

/* A zeroed one is empty. */
struct listing {
	struct owner *owners;
	size_t count, capacity;
};

struct core {
	uint64_t start, end; /* of its text */
	struct symtab symtab;
};

struct listing_request {
	const char *proc;
	struct core *core; /* to fill in, or NULL */
	bool (*is_known)(const void *context, const struct owner *module); /* so skip its symbols */
	const void *context;
};

/* Replaces what the listing held. Hidden addresses leave every table empty. */
must_check struct error *listing_read(struct listing *listing,
				      const struct listing_request *request);
void listing_deinit(struct listing *listing);

struct owner *listing_find(const struct listing *listing, const char *name);

/* Where a module's text ends, as nearly as can be told without ever taking in other code. */
uint64_t listing_text_end(const struct listing *listing, const struct owner *module);

#endif
