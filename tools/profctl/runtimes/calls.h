/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Native calls of an interpreter's loop. Each runs a group of the program's frames. Where nothing
 * on the C stack says which group, they are paired by counting.
 */
#ifndef PROFCTL_RUNTIMES_CALLS_H
#define PROFCTL_RUNTIMES_CALLS_H

#include "runtimes/sample.h"

/*
 * The link addresses of a function in the runtime's file, and of the cold part that gcc splits off.
 */
struct native_function {
	struct {
		uint64_t start, end;
	} parts[2];
};

/* Empty if the file has no such symbol. */
struct native_function native_function_find(struct runtime_file *file, const char *name);

/* This reads the file's CFI, since the cold part has no exported name. */
void native_function_add_cold_part(struct native_function *function, struct runtime_file *file);

/* Whether the native stack has a frame with that index, and it is this function's. */
bool native_function_is_at(const struct native_function *function,
			   const struct runtime_sample *sample, uint32_t index);

/*
 * Each frame comes with the number of its group, from 0 at the leaf, in the place of its host.
 * Those from the given count on belong to another native stack. Returns how many of the innermost
 * groups have no call at the moment; they share the next group's.
 */
uint32_t calls_pair(struct runtime_sample *sample, uint32_t groups,
		    bool (*is_call)(const struct runtime_sample *sample, uint32_t index));

#endif
