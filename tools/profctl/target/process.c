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

static void forget(struct process *process)
{
	tree_remove(&process->set->tree, process);
	perf_map_destroy(process->map);
	free(process);
}

void processes_deinit(struct processes *processes)
{
	for (struct process *process; (process = tree_any(&processes->tree));)
		forget(process);
}

struct process *process_hold(struct processes *processes, const struct dtp_layout *layout)
{
	const struct process_identity identity = { layout->start_time, layout->pid,
						   layout->own_pid };
	struct process *process = tree_find(&processes->tree, &identity);

	if (!process) {
		process = xcalloc(1, sizeof(*process));
		*process = (struct process){ .identity = identity, .set = processes };
		tree_add(&processes->tree, process);
	}
	process->uid = layout->uid;
	process->layouts++;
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

static int open_map_root(const struct process *process)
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
static bool is_a_namesakes_map(const struct process *process)
{
	return process->identity.pid != process->identity.own_pid && !still_has_its_pid(process);
}

static void open_map(struct process *process)
{
	int root = open_map_root(process);
	struct error *error;

	if (root < 0)
		return;
	error = perf_map_open(process->map, root);
	close(root);
	if (perf_map_is_open(process->map) && is_a_namesakes_map(process))
		perf_map_close(process->map);
	if (error && !process->map_refused)
		host_report(process->set->host, error->message);
	process->map_refused |= !!error;
	error_destroy(error);
	process->set->host->spare_fds -= perf_map_is_open(process->map);
}

static void read_map(struct process *process)
{
	struct host *host = process->set->host;

	process->map_round = host->round;
	if (!perf_map_is_open(process->map))
		open_map(process);
	if (!perf_map_is_open(process->map))
		return;
	process->map_found = true;
	perf_map_update(process->map);
	if (!process->layouts || host->spare_fds < 0)
		perf_map_close(process->map);
	host->spare_fds += !perf_map_is_open(process->map);
}

static void finish_map(struct process *process)
{
	read_map(process);
	if (process->map_found)
		return;
	perf_map_destroy(process->map);
	process->map = NULL;
}

void process_release(struct process *process)
{
	if (--process->layouts)
		return;
	if (process->map)
		finish_map(process);
	else if (!process->is_kept)
		forget(process);
}

static void create_map(struct process *process)
{
	int64_t started = process->identity.start_time + process->set->host->wall_offset;

	process->is_kept = true;
	process->map = perf_map_create(&(struct perf_map_owner){
		.own_pid = process->identity.own_pid,
		.uid = process->uid,
		.started = started / (int64_t)NS_PER_SECOND,
	});
}

uint32_t process_find_line(struct process *process, uint64_t address)
{
	process->set->host->generated_keys++;
	if (process->layouts && !process->map)
		create_map(process);
	if (process->layouts && process->map_round != process->set->host->round)
		read_map(process);
	return process->map ? perf_map_find(process->map, address) : 0;
}
