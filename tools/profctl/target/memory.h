/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Reads the memory of a running process, which is neither stopped nor written to. Each process has
 * an allowance of reads, so that one which leads us on for ever costs only its own frames.
 */
#ifndef PROFCTL_TARGET_MEMORY_H
#define PROFCTL_TARGET_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "target/process.h"

struct process_memory {
	const struct process *process;
	uint64_t space;
	uint64_t paid_until; /* on the clock of events: when the allowance will be whole again */
};

/*
 * False unless all the bytes can be read. Another program may have taken the process over by now.
 */
bool process_memory_read(struct process_memory *memory, uint64_t address, void *bytes, size_t size);

#endif
