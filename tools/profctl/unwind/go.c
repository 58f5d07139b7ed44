// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "unwind/go.h"

#include <string.h>

#define FLAG_TOP_FRAME 1
#define FLAG_WRITES_SP 2
#define MAX_FRAME_BYTES (1 << 30)

/* Some borrow the thread's own stack and leave the frame pointer on the goroutine's. */
static struct rule switching_rule(const char *name)
{
	/* The scheduler starts afresh here: the goroutine may already be running elsewhere. */
	if (!strcmp(name, "runtime.mcall") || !strcmp(name, "runtime.morestack"))
		return (struct rule){ .kind = RULE_OUTERMOST };
	if (!strcmp(name, "runtime.systemstack") || !strcmp(name, "runtime.asmcgocall") ||
	    !strcmp(name, "runtime.nanotime1") || !strcmp(name, "time.now"))
		return (struct rule){ .kind = RULE_NONE, .flags = RULE_SWITCHES };
	return (struct rule){ .kind = RULE_DEAD_END };
}

struct rule go_complete_rule(struct rule rule)
{
	if (rule.kind == RULE_OFFSETS && rule.cfa_offset > WORD && !rule.fp_offset) {
		rule.fp_offset = -FRAME_RECORD;
		rule.flags |= RULE_KEEPS_FP;
	}
	rule.flags |= RULE_GO;
	return rule;
}

static struct rule ordinary_rule(const char *name, int64_t size)
{
	struct rule rule;

	if (size < 0 || size > MAX_FRAME_BYTES)
		return (struct rule){ .kind = RULE_NONE };
	rule = go_complete_rule(rule_after_pushing(size));
	if (!strcmp(name, "runtime.asyncPreempt"))
		rule.flags |= RULE_INTERRUPTS;
	return rule;
}

struct rule go_table_rule(const struct go_table *go, uint64_t address)
{
	struct go_function function;

	if (!go_table_find(go, address, &function))
		return (struct rule){ .kind = RULE_NONE };
	if (function.flags & FLAG_TOP_FRAME)
		return (struct rule){ .kind = RULE_OUTERMOST };
	if (function.flags & FLAG_WRITES_SP)
		return switching_rule(function.name);
	return ordinary_rule(function.name, go_frame_size(go, &function, address));
}
