/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A function's machine code, followed from its start to each instruction that leaves it. */
#ifndef PROFCTL_PROVIDERS_CODE_ROUTINE_H
#define PROFCTL_PROVIDERS_CODE_ROUTINE_H

#include <linux/dtrace_profile.h>

#include "providers/code/code_map.h"

enum exit_kind {
	EXIT_RETURN,
	EXIT_TAIL_CALL,
	EXIT_INDIRECT, /* a tail call, unless it turns out to stay in the function */
	EXIT_RESTART, /* a loop to the first instruction, as after Go has grown a stack */
};

/* Addresses here are the linker's. */
struct routine_exit {
	enum exit_kind kind;
	bool is_conditional;
	uint64_t address;
	uint64_t target; /* of a direct jump */
	uint64_t callee; /* the start of the function that the target is in; 0 if unknown */
	struct dtp_fetch destination; /* of a return or an indirect jump */
};

struct routine_call {
	uint64_t address, landing; /* the second is where it returns to */
};

struct routine_part {
	uint64_t start, end;
};

struct routine {
	uint64_t start;
	const char *obstacle; /* why its exits are unknown, as in "mixes data with its code" */
	struct routine_exit *exits;
	struct routine_call *calls; /* those whose landing is reached in no surprising way */
	struct routine_part *parts;
	size_t exit_count, call_count, part_count;
};

/* It lives in the map's arena. With an obstacle, it has no exits and no calls. */
const struct routine *routine_read(struct code_map *map, uint64_t start);

bool routine_holds(const struct routine *routine, uint64_t address);

#endif
