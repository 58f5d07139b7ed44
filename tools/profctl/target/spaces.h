/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The layouts that samples can still name, for a source of events to keep up. Each round is:
 * spaces_begin(), spaces_add() for each new layout, the samples, and spaces_pass().
 */
#ifndef PROFCTL_TARGET_SPACES_H
#define PROFCTL_TARGET_SPACES_H

#include "target/layout.h"
#include "target/user_names.h"

struct spaces {
	struct host host;
	struct files files;
	struct processes processes;
	struct keys keys;
	struct table by_id;
	struct tree by_space; /* the latest layout of each */
	struct user_layout *retired;
	struct user_layout *last_found;
};

struct spaces *user_names_spaces(struct user_names *names);

void spaces_init(struct spaces *spaces, void (*report)(void *context, const char *message),
		 void *context);
void spaces_deinit(struct spaces *spaces);

void spaces_begin(struct spaces *spaces, uint64_t now);

/* Takes a space's end too. The source is asked only during this call. */
void spaces_add(struct spaces *spaces, const struct dtp_layout *header,
		const struct dtp_mapping *mappings, const struct file_source *source);

/* Returns NULL for a lost layout. */
struct user_layout *spaces_find(struct spaces *spaces, uint64_t id);

/* No sample older than this will come any more. */
void spaces_pass(struct spaces *spaces, uint64_t time);

/* No sample at all will: closes every descriptor. Keys keep their names. */
void spaces_end_all(struct spaces *spaces);

#endif
