// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "target/process.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/units.h"

#define FIELDS_FROM_NAME_TO_START 20
#define FOLDER_FLAGS (O_PATH | O_DIRECTORY | O_CLOEXEC)

static int compare_processes(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(struct process_identity));
}

void processes_init(struct processes *processes, struct host *host)
{
	*processes = (struct processes){ .host = host, .tree.compare = compare_processes };
}

void process_hold(struct process *process)
{
	process->holds++;
}

void process_release(struct process *process)
{
	if (--process->holds)
		return;
	tree_remove(&process->set->tree, process);
	for (size_t i = 0; i < JIT_FORMATS; i++) {
		jit_file_destroy(process->jit_sources[i].file);
		free(process->jit_sources[i].path);
	}
	free(process);
}

struct process *process_add_layout(struct processes *processes, const struct dtp_layout *layout)
{
	const struct process_identity identity = { layout->start_time, layout->pid,
						   layout->own_pid };
	struct process *process = tree_find(&processes->tree, &identity);

	if (!process) {
		process = xcalloc(1, sizeof(*process));
		*process = (struct process){ .identity = identity,
					     .set = processes,
					     .serial = ++processes->host->last_serial };
		tree_add(&processes->tree, process);
	}
	process->uid = layout->uid;
	process->layouts++;
	process_hold(process);
	return process;
}

int process_open(const struct process *process, const char *name, int flags)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%u/%s", process->identity.pid, name);
	return open(path, flags | O_CLOEXEC);
}

/* The name may hold blanks and parentheses, so fields count from the last of those. */
static bool parse_start_ticks(const char *stat, uint64_t *ticks)
{
	const char *field = strrchr(stat, ')');

	for (int i = 0; field && i < FIELDS_FROM_NAME_TO_START; i++) {
		field = strchr(field, ' ');
		field = field ? field + 1 : NULL;
	}
	return field && units_take_decimal(&field, ticks);
}

static bool read_start_ticks(const struct process *process, uint64_t *ticks)
{
	int fd = process_open(process, "stat", O_RDONLY);
	char stat[1024] = {};
	ssize_t length;

	if (fd < 0)
		return false;
	length = read(fd, stat, sizeof(stat) - 1);
	close(fd);
	return length > 0 && parse_start_ticks(stat, ticks);
}

/* /proc counts time in suspend too, and there is no telling how much came before the start. */
static bool still_has_its_pid(const struct process *process)
{
	int64_t tick = NS_PER_SECOND / sysconf(_SC_CLK_TCK);
	int64_t offset = process->set->host->boot_offset, difference;
	uint64_t ticks;

	if (!read_start_ticks(process, &ticks))
		return false;
	difference = ticks * tick - process->identity.start_time;
	return difference <= offset + tick && difference >= MIN(offset, 0) - 2 * tick;
}

int process_open_root(const struct process *process)
{
	return process_open(process, "root", FOLDER_FLAGS);
}

static int open_jit_root(const struct process *process)
{
	int root = process_open_root(process);

	if (root < 0 && process->identity.pid == process->identity.own_pid)
		return open("/", FOLDER_FLAGS);
	return root;
}

/*
 * Every container can have a perf-1.map. Ask only then: reading stat holds the process's memory for
 * a moment, and if it exits just then, overwriting its program gives ETXTBSY.
 */
static bool is_a_namesakes_file(const struct process *process)
{
	return process->identity.pid != process->identity.own_pid && !still_has_its_pid(process);
}

static void open_source(struct process *process, enum jit_format format)
{
	struct jit_source *source = &process->jit_sources[format];
	struct host *host = process->set->host;
	const struct jit_owner owner = { process->uid, process->identity.start_time,
					 host->wall_offset };
	int root = open_jit_root(process);
	struct error *error;

	if (root < 0)
		return;
	error = jit_file_open(root, source->path, &owner, &source->fd);
	close(root);
	if (error && !source->is_refused)
		notice(&host->notifier, "%s", error->message);
	source->is_refused |= !!error;
	error_destroy(error);
	if (source->fd < 0)
		return;
	if (is_a_namesakes_file(process)) {
		close(source->fd);
		return;
	}
	source->file = source->file ?: jit_file_create(format, owner.start_time);
	source->is_open = true;
	host->spare_fds--;
}

static void read_source(struct process *process, enum jit_format format)
{
	struct jit_source *source = &process->jit_sources[format];
	struct host *host = process->set->host;

	if (source->path && !source->is_open)
		open_source(process, format);
	if (!source->is_open || (jit_file_update(source->file, source->fd, &host->clocks) &&
				 process->layouts && host->spare_fds >= 0))
		return;
	close(source->fd);
	source->is_open = false;
	host->spare_fds++;
}

static void read_sources(struct process *process)
{
	char **map_path = &process->jit_sources[JIT_PERF_MAP].path;

	*map_path = *map_path ?: xasprintf(PERF_MAP_PATH, process->identity.own_pid);
	process->jit_round = process->set->host->round;
	for (size_t i = 0; i < JIT_FORMATS; i++)
		read_source(process, i);
}

void process_remove_layout(struct process *process)
{
	if (!--process->layouts && process->jit_round)
		read_sources(process);
	process_release(process);
}

void process_note_mapped_path(struct process *process, const char *path)
{
	struct jit_source *dump = &process->jit_sources[JIT_DUMP];
	char name[sizeof(JITDUMP_NAME "4294967295")];

	if (dump->path || *basename(path) != *JITDUMP_NAME)
		return;
	snprintf(name, sizeof(name), JITDUMP_NAME, process->identity.own_pid);
	if (!strcmp(basename(path), name))
		dump->path = xstrdup(path);
}

bool process_find_function(struct process *process, uint64_t address, uint64_t time,
			   struct jit_function *found)
{
	if (process->layouts && process->jit_round != process->set->host->round)
		read_sources(process);
	for (size_t i = 0; i < JIT_FORMATS; i++) {
		const struct jit_file *file = process->jit_sources[i].file;

		if (file && jit_code_find(jit_file_code(file), address,
					  (struct jit_period){ time, time }, found))
			return true;
	}
	return false;
}
