/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * A place in code, packed into 64 bits. An address of unknown meaning is its own key. Any other
 * key holds the low half of the address, and the number of an origin that stands for the rest.
 */
#ifndef PROFCTL_TARGET_KEYS_H
#define PROFCTL_TARGET_KEYS_H

#include <stdbool.h>

#include "base/table.h"

enum place_kind {
	PLACE_UNKNOWN,
	PLACE_LINKED, /* the address is the linker's */
	PLACE_OFFSET, /* the address is an offset, in a file that gives no names */
	PLACE_GENERATED, /* the address is the process's */
};

struct place {
	enum place_kind kind;
	struct mapped_file *file;
	struct process *process;
	uint32_t line; /* of the process's perf map, or 0 */
	uint64_t address;
	bool is_return;
};

struct keys {
	struct table numbers;
	struct place *origins;
	size_t count, capacity;
};

void keys_init(struct keys *keys);
void keys_deinit(struct keys *keys);

/* Allocates only for a new origin. */
uint64_t keys_pack(struct keys *keys, const struct place *place);

/* Takes any number: one that is no key is an unknown address. */
struct place keys_unpack(const struct keys *keys, uint64_t key);

#define KEY_PACKED (UINT64_C(1) << 63)
#define KEY_RETURN (UINT64_C(1) << 62)

#endif
