/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Stacks share most of their frames, so each frame's text is made once. Names can change as
 * events come, so this lasts only while one aggregation is printed.
 */
#ifndef PROFCTL_D_RUN_FRAME_TEXTS_H
#define PROFCTL_D_RUN_FRAME_TEXTS_H

#include "d/run/tuple.h"

struct frame_texts {
	struct table table;
	size_t bytes;
};

void frame_texts_init(struct frame_texts *texts);
void frame_texts_deinit(struct frame_texts *texts);

/* The text of one of the stack's frames, or NULL if it is new and there is no more room. */
const char *frame_text(struct frame_texts *texts, const struct namers *namers, struct item stack,
		       size_t index);

#endif
