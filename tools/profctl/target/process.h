/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The processes that layouts belong to, and the names of the code that they generate. */
#ifndef PROFCTL_TARGET_PROCESS_H
#define PROFCTL_TARGET_PROCESS_H

#include <linux/dtrace_profile.h>

#include "target/host.h"
#include "target/jit/perf_map.h"
#include "target/tree.h"

struct process_identity {
	uint64_t start_time;
	uint32_t pid, own_pid;
};

struct process {
	struct process_identity identity;
	struct processes *set;
	uint32_t uid;
	size_t layouts;
	bool is_kept; /* it had a frame in generated code, so keys refer to it */
	struct perf_map *map; /* NULL before that, and after its end if there was no file */
	uint64_t map_round; /* when the map was last read */
	bool map_found;
	bool map_refused; /* and the user has been told */
};

struct processes {
	struct host *host;
	struct tree tree;
};

void processes_init(struct processes *processes, struct host *host);
void processes_deinit(struct processes *processes);

/* One hold for each layout. */
struct process *process_hold(struct processes *processes, const struct dtp_layout *layout);
void process_release(struct process *process);

/* Opens /proc/PID/NAME. Another process may have the pid by now, so check what comes of it. */
int process_open(const struct process *process, const char *name, int flags);
int process_open_root(const struct process *process);

/* The line of its perf map that covers the address at present, or 0. */
uint32_t process_find_line(struct process *process, uint64_t address);

#endif
