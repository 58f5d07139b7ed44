/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The commands of a clause. They wait for its record to be printed, since a fault discards both. */
#ifndef PROFCTL_RUN_SHELL_H
#define PROFCTL_RUN_SHELL_H

#include <stdbool.h>

#include "base/buffer.h"
#include "run/notice.h"

struct shell {
	struct buffer text; /* of the command being made */
	struct queued_command *commands;
	size_t count, capacity;
	size_t bytes;
};

void shell_init(struct shell *shell);
void shell_deinit(struct shell *shell);

/* Takes the text as a command, to follow what the record holds so far. False if it is too long. */
bool shell_queue(struct shell *shell, struct buffer *record);

void shell_discard(struct shell *shell);

/* Writes the record, and runs each command in its place with the same output. */
void shell_write_record(struct shell *shell, struct buffer *record, FILE *out,
			const struct notifier *notifier);

#endif
