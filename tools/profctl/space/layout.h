/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The executable mappings of an address space at one time. Every user frame passes through here. */
#ifndef PROFCTL_SPACE_LAYOUT_H
#define PROFCTL_SPACE_LAYOUT_H

#include "space/file.h"
#include "space/keys.h"
#include "unwind/unwind.h"

struct region {
	struct code_region code;
	struct mapped_file *file; /* NULL for anonymous memory */
	uint64_t offset;
	enum place_kind kind; /* PLACE_UNKNOWN until a frame lands here */
	uint32_t key_high; /* the high half of the address that key was made for */
	uint64_t key; /* 0 if there is none yet */
};

struct user_layout {
	uint64_t id, space;
	uint64_t until; /* once it is retired: only older samples name it */
	struct user_layout *next_retired;
	struct process *process;
	struct region *last_found;
	uint32_t count;
	struct region regions[]; /* by address */
};

/* Takes over one hold on the process. */
struct user_layout *user_layout_create(struct files *files, struct process *process,
				       const struct dtp_layout *header,
				       const struct dtp_mapping *mappings,
				       const struct file_source *source);
void user_layout_destroy(struct user_layout *layout);

/* Finding a region reads its file, the first time. */
struct code_finder user_layout_finder(struct user_layout *layout);

/* The frame's region is one that the layout's finder gave, or NULL. */
uint64_t user_layout_key(struct user_layout *layout, struct keys *keys, const struct frame *frame);

#endif
