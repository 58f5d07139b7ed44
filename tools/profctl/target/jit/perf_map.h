/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The names that a JIT compiler writes to /tmp/perf-PID.map. A later line overrides an earlier. */
#ifndef PROFCTL_TARGET_JIT_PERF_MAP_H
#define PROFCTL_TARGET_JIT_PERF_MAP_H

#include "base/error.h"
#include "binary/symbols.h"

struct perf_map;

struct perf_map_owner {
	uint32_t own_pid; /* as the process sees it */
	uint32_t uid;
	int64_t started; /* in seconds of the wall clock: an older file is a dead namesake's */
};

struct perf_map *perf_map_create(const struct perf_map_owner *owner);
void perf_map_destroy(struct perf_map *map);

/*
 * Opens the file under root_fd, the process's root folder, unless it is open already. A missing
 * file is no error. A link, a file that is not regular and one of another owner are refused.
 */
must_check struct error *perf_map_open(struct perf_map *map, int root_fd);
bool perf_map_is_open(const struct perf_map *map);

/*
 * Takes in the whole lines added since the last call. One system call if there are none. A file
 * that was rewritten is read afresh, and one that was deleted or replaced is then closed.
 */
void perf_map_update(struct perf_map *map);

/* Lets go of the file, and keeps the names. */
void perf_map_close(struct perf_map *map);

/* The number, from 1, of the latest line that covers the address, or 0. Numbers stay valid. */
uint32_t perf_map_find(struct perf_map *map, uint64_t address);
struct function_symbol perf_map_line(const struct perf_map *map, uint32_t line);

#endif
