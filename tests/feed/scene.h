/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * A scene says what runs on a made-up machine of two CPUs. It is the file 'scene' in the folder
 * that $STAGE names, beside that machine's 'kallsyms' and 'modules'. Each line is one of:
 *
 *   task KEY=VALUE...   a task that runs. Those of one CPU take turns
 *   idle KEY=VALUE...   the same for the idle loop. A CPU with neither gives no samples
 *   speed N             the clock runs N times as fast; only the first scene's counts
 *   drop N              the first probe loses N samples on CPU 0, once
 *   cue MS              the file 'cue' appears once profctl has read that much of this scene
 *
 * The keys, all optional:
 *
 *   name                any bytes; a blank or a backslash follows a backslash
 *   cmdline             written as a name is; each blank ends an argument
 *   cpu, ppid, uid, gid, nice, cgroup (an id), late (in ns)
 *   pid                 by default one that no real process has. 'target' is the first process
 *                       that a probe filters by
 *   turn                how many periods it runs for at a time; by default 1
 *   kernel=F,F...       its kernel stack, the leaf first. Without one, it is in user mode
 *   user=FILE:F,F...    its user stack. FILE is in the folder, was built with frame pointers, and
 *                       holds until a frame names another. A whole stack ends in _start. An F may
 * be a link address
 */
#ifndef TESTS_FEED_SCENE_H
#define TESTS_FEED_SCENE_H

#include "files.h"

#define SCENE_CPUS 2
#define SCENE_TARGET UINT32_MAX
#define SCENE_MAX_TASKS 32
#define SCENE_MAX_FRAMES 16
#define SCENE_MAX_FILES 4

/* Not one of profctl's own statuses, so a bad scene cannot pass for a refusal. */
#define EXIT_BAD_SCENE 98

struct scene_stack {
	uint64_t frames[SCENE_MAX_FRAMES];
	uint32_t depth;
};

struct scene_files {
	struct dtp_mapping mappings[SCENE_MAX_FILES];
	char paths[SCENE_MAX_FILES][PATH_MAX];
	uint32_t count;
};

struct scene_task {
	struct dtp_sample sample;
	struct dtp_task details;
	char cmdline[64];
	struct scene_stack kernel, user;
	struct scene_files files;
	uint32_t turn;
	uint64_t layout; /* for the player: 0 until it has queued one */
};

struct scene {
	struct scene_task tasks[SCENE_MAX_TASKS];
	uint32_t task_count;
	uint64_t speed, drops, cue_ns;
	struct dtp_file_identity source;
};

/* The stage's folder, and the path of a file in it, which lasts until the next call. */
const char *stage_folder(void);
const char *stage_path(const char *name);

/* Returns false if the file is the one that it read last. A zeroed scene has read none. */
bool scene_refresh(struct scene *scene);

/* Whose turn it is in that period, or NULL. */
struct scene_task *scene_task_at(struct scene *scene, uint32_t cpu, uint64_t period);

#endif
