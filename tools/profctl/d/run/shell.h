/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The commands of system(): making them, and running them. */
#ifndef PROFCTL_D_RUN_SHELL_H
#define PROFCTL_D_RUN_SHELL_H

#include "base/buffer.h"
#include "d/run/notice.h"

struct shell {
	struct buffer text; /* of the command being made */
};

void shell_init(struct shell *shell);
void shell_deinit(struct shell *shell);

/* Empties the text into a command, which the caller frees. NULL if it is too long. */
char *shell_take_command(struct shell *shell);

/* Waits for the command, which gets the same output. */
void shell_run(char *command, FILE *out, const struct notifier *notifier);

#endif
