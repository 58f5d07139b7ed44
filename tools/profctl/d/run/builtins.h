/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What the built-in variables and subroutines keep between uses. */
#ifndef PROFCTL_D_RUN_BUILTINS_H
#define PROFCTL_D_RUN_BUILTINS_H

#include "d/run/shell.h"
#include "source/facts.h"

struct builtins {
	struct facts facts;
	bool read_outside_text; /* from then on, any string may hold some */
	unsigned short random_state[3];
	char *tokens; /* strtok()'s copy of its string */
	const char *next_token; /* NULL until strtok() has had a string in this firing */
	struct shell shell;
};

/* Until it is given facts, it knows none. */
void builtins_init(struct builtins *builtins, size_t strsize);
void builtins_deinit(struct builtins *builtins);

static inline void builtins_start_firing(struct builtins *builtins)
{
	builtins->next_token = NULL;
}

#endif
