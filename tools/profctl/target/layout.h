/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The executable mappings of an address space at one time. Every user frame passes through here. */
#ifndef PROFCTL_TARGET_LAYOUT_H
#define PROFCTL_TARGET_LAYOUT_H

#include "target/file.h"
#include "target/keys.h"
#include "target/region.h"

struct region {
	struct code_region code;
	struct mapped_file *file; /* NULL for anonymous memory */
	uint64_t offset;
	enum place_kind kind; /* PLACE_UNKNOWN until a frame lands here */
};

struct user_layout {
	uint64_t id, space;
	uint64_t until; /* once it is retired: only older samples name it */
	struct user_layout *next_retired;
	struct process *process;
	struct keys *keys;
	const struct code_region *recent[2]; /* most stacks lie in a program and its C library */
	uint32_t count;
	struct region regions[]; /* by address */
};

/* Takes over one hold on the process. */
struct user_layout *user_layout_create(struct files *files, struct keys *keys,
				       struct process *process, const struct dtp_layout *header,
				       const struct dtp_mapping *mappings,
				       const struct file_source *source);
void user_layout_destroy(struct user_layout *layout);

/* Finding a region reads its file, the first time. */
struct code_finder user_layout_finder(struct user_layout *layout);

/* The region is one that the layout's finder gave, or NULL. */
uint64_t user_layout_key(struct user_layout *layout, const struct code_region *code,
			 uint64_t address, bool is_return);

#endif
