/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Cuts a stream into profiles that share nothing, so that profctl top can run for ever. */
#ifndef PROFCTL_CMD_TOP_WINDOW_H
#define PROFCTL_CMD_TOP_WINDOW_H

#include "profile/builder.h"

/* The first four are the caller's to set. */
struct top_window {
	struct kernel_symbols *kernel;
	struct user_names *user;
	struct facts facts;
	struct profile_header header;
	struct profile *profile; /* NULL unless it is open */
	struct builder *builder;
};

void top_window_open(struct top_window *window, uint64_t now);

/* Gives the caller the profile and its allocation, or NULL if the window was not open. */
struct profile *top_window_close(struct top_window *window, uint64_t now);

/* Whether the user names hold so much of programs that have gone that they should be replaced. */
bool top_window_is_cluttered(const struct top_window *window);

#endif
