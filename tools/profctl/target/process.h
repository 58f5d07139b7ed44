/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The processes that layouts belong to, and the names of the code that they generate. */
#ifndef PROFCTL_TARGET_PROCESS_H
#define PROFCTL_TARGET_PROCESS_H

#include <linux/dtrace_profile.h>

#include "target/host.h"
#include "target/jit/file.h"
#include "target/tree.h"

struct process_identity {
	uint64_t start_time;
	uint32_t pid, own_pid;
};

/* A perf map or a jitdump. */
struct jit_source {
	char *path; /* under the process's root; NULL while none is known */
	struct jit_file *file; /* NULL until it has been opened */
	int fd;
	bool is_open;
	bool is_refused; /* and the user has been told */
};

struct process {
	struct process_identity identity;
	struct processes *set;
	uint32_t uid;
	size_t layouts;
	size_t holds; /* one for each layout, and those of process_hold() */
	uint64_t serial; /* no other process or file of the run has it */
	struct jit_source jit_sources[JIT_FORMATS];
	uint64_t jit_round; /* when they were last read; 0 until a frame lands in generated code */
};

struct processes {
	struct host *host;
	struct tree tree;
};

void processes_init(struct processes *processes, struct host *host);

/* Once its last layout has gone, its generated code gets no more names. */
struct process *process_add_layout(struct processes *processes, const struct dtp_layout *layout);
void process_remove_layout(struct process *process);

/* A JIT compiler maps its jitdump, to say where that is. Any other path is ignored. */
void process_note_mapped_path(struct process *process, const char *path);

/* These keep the names that it has, past its end. */
void process_hold(struct process *process);
void process_release(struct process *process);

/* Opens /proc/PID/NAME. Another process may have the pid by now, so check what comes of it. */
int process_open(const struct process *process, const char *name, int flags);
int process_open_root(const struct process *process);

/*
 * The generated function that was at the address at that time. Its name lasts until the next call.
 */
bool process_find_function(struct process *process, uint64_t address, uint64_t time,
			   struct jit_function *found);

#endif
