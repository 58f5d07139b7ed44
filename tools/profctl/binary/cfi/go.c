// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "binary/cfi/go.h"

#include <string.h>

#include "binary/cfi/arm64/stubs.h"

#define FLAG_TOP_FRAME 1
#define FLAG_WRITES_SP 2
#define MAX_FRAME_BYTES (1 << 30)

/* These borrow the thread's own stack and leave the frame pointer on the goroutine's. */
static bool borrows_stack(const char *name)
{
	return !strcmp(name, "runtime.systemstack") || !strcmp(name, "runtime.asmcgocall") ||
	       !strcmp(name, "runtime.nanotime1") || !strcmp(name, "time.now") ||
	       !strncmp(name, "runtime.callCgo", strlen("runtime.callCgo"));
}

static struct rule switching_rule(const char *name)
{
	/* The scheduler starts afresh here: the goroutine may already be running elsewhere. */
	if (!strcmp(name, "runtime.mcall") || !strcmp(name, "runtime.morestack"))
		return (struct rule){ .kind = RULE_OUTERMOST };
	if (borrows_stack(name))
		return (struct rule){ .kind = RULE_NONE, .flags = RULE_SWITCHES };
	return (struct rule){ .kind = RULE_DEAD_END };
}

struct rule go_complete_rule(struct rule rule)
{
	/* On both architectures the frame pointer is saved just below the return address. */
	if (rule.kind == RULE_OFFSETS && rule.cfa_offset > WORD && !rule.fp_offset &&
	    rule.return_offset >= -MAX_FRAME_BYTES) {
		rule.fp_offset = rule.return_offset - WORD;
		rule.flags |= RULE_KEEPS_FP;
	}
	rule.flags |= RULE_GO;
	return rule;
}

/* The link register is saved at sp. A preemption first pushes the interrupted one. */
static struct rule arm64_rule(int32_t size, bool preempts)
{
	int32_t above = size + (preempts ? 2 * WORD : 0);

	if (!size)
		return preempts ? (struct rule){ .kind = RULE_DEAD_END } : arm64_frameless_rule();
	return (struct rule){ .kind = RULE_OFFSETS, .cfa_offset = above, .return_offset = -above };
}

static struct rule ordinary_rule(const char *name, int64_t size)
{
	bool preempts = !strcmp(name, "runtime.asyncPreempt");
	struct rule rule;

	if (size < 0 || size > MAX_FRAME_BYTES)
		return (struct rule){ .kind = RULE_NONE };
	rule = go_complete_rule(ARCH_IS_X86 ? rule_after_pushing(size) :
					      arm64_rule(size, preempts));
	if (preempts)
		rule.flags |= RULE_INTERRUPTS;
	return rule;
}

/* On x86-64 these leave enough behind to find their frames on the stack that they came from. */
static int switch_flags(const struct go_function *function)
{
	/* It never runs. Its address marks where a goroutine's stack was left. */
	if (!strcmp(function->name, "runtime.systemstack_switch"))
		return RULE_SWITCHES;
	if (!(function->flags & FLAG_WRITES_SP))
		return 0;
	if (!strcmp(function->name, "runtime.cgocallback"))
		return RULE_SWITCHES | RULE_CALLS_BACK;
	return borrows_stack(function->name) ? RULE_SWITCHES : 0;
}

struct rule go_table_rule(const struct go_table *go, uint64_t address)
{
	struct go_function function;
	struct rule rule;
	int flags;

	if (!go_table_find(go, address, &function))
		return (struct rule){ .kind = RULE_NONE };
	if (function.flags & FLAG_TOP_FRAME)
		return (struct rule){ .kind = RULE_OUTERMOST };
	flags = ARCH_IS_X86 ? switch_flags(&function) : 0;
	if (function.flags & FLAG_WRITES_SP && !flags)
		return switching_rule(function.name);
	/* The list of sizes counts in the architecture's shortest instructions. */
	address = function.start + (address - function.start) / ARCH_CODE_UNIT;
	rule = ordinary_rule(function.name, go_frame_size(go, &function, address));
	rule.flags |= flags;
	return rule;
}
