// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "d/run/builtins.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "target/clocks.h"

static const struct system_facts *no_system(void *context, uint64_t time)
{
	static const struct system_facts unknown;

	(void)context;
	(void)time;
	return &unknown;
}

static const struct task_facts *no_task(void *context, const struct sample *sample)
{
	static const struct task_facts unknown;

	(void)context;
	(void)sample;
	return &unknown;
}

static const char *no_cgroup(void *context, uint64_t id)
{
	(void)context;
	(void)id;
	return NULL;
}

void builtins_init(struct builtins *builtins, size_t strsize)
{
	uint64_t seed = clocks_read(CLOCK_REALTIME);

	*builtins = (struct builtins){
		.facts = { no_system, no_task, no_cgroup, NULL },
		.tokens = xcalloc(strsize, 1),
	};
	memcpy(builtins->random_state, &seed, sizeof(builtins->random_state));
	shell_init(&builtins->shell);
}

void builtins_deinit(struct builtins *builtins)
{
	shell_deinit(&builtins->shell);
	free(builtins->tokens);
}
