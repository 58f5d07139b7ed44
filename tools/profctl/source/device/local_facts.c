// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "source/device/local_facts.h"

#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/memory.h"
#include "base/table.h"
#include "base/units.h"
#include "source/facts.h"
#include "target/cgroups.h"
#include "target/clocks.h"

/* What this machine says of its tasks. */

#define PF_KTHREAD 0x00200000
#define FIELDS_TO_FLAGS 7 /* in /proc/PID/stat, from the name */
#define DEFAULT_PRIORITY 20
#define DEADLINE_PRIORITY (-101)

/* Adds a NUL, and returns the length without it. */
static size_t read_start(int folder, const char *name, char *text, size_t size)
{
	int fd = openat(folder, name, O_RDONLY | O_CLOEXEC);
	ssize_t length = fd < 0 ? 0 : read(fd, text, size - 1);

	if (fd >= 0)
		close(fd);
	if (length < 0)
		length = 0;
	text[length] = '\0';
	return length;
}

static bool is_kernel_thread(const char *stat)
{
	const char *field = strrchr(stat, ')');

	for (int i = 0; field && i < FIELDS_TO_FLAGS; i++)
		field = strchr(field + 1, ' ');
	return field && strtoul(field, NULL, 10) & PF_KTHREAD;
}

static bool has_name(const char *stat, const char *name)
{
	const char *open = strchr(stat, '('), *close = strrchr(stat, ')');
	size_t length = strlen(name);

	return open && close == open + 1 + length && memcmp(open + 1, name, length) == 0;
}

static void read_arguments(int folder, char text[ARGUMENTS_BYTES])
{
	size_t length = read_start(folder, "cmdline", text, ARGUMENTS_BYTES);

	while (length && !text[length - 1])
		length--;
	for (size_t i = 0; i < length; i++)
		if (!text[i])
			text[i] = ' ';
}

/* Leaves the facts as they are if the sample's thread has ended or changed its name. */
static void tasks_read_facts(const struct sample *sample, struct task_facts *facts)
{
	char path[sizeof("/proc/4294967295/task/4294967295")], stat[256];
	int folder;

	snprintf(path, sizeof(path), "/proc/%u/task/%u", sample->pid, sample->tid);
	folder = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (folder < 0)
		return;
	read_start(folder, "stat", stat, sizeof(stat));
	facts->is_kernel_thread = is_kernel_thread(stat);
	if (has_name(stat, sample->comm))
		read_arguments(folder, facts->arguments);
	close(folder);
}

static int own_priority(uint32_t policy)
{
	struct sched_param parameters = {};

	if (policy == SCHED_DEADLINE)
		return DEADLINE_PRIORITY;
	sched_getparam(0, &parameters);
	if (parameters.sched_priority)
		return -1 - parameters.sched_priority;
	return DEFAULT_PRIORITY + getpriority(PRIO_PROCESS, 0);
}

/* Fills in the CPU, the calling thread's identity, and its details but for start and cgroup. */
static void tasks_describe_self(struct event *event)
{
	uint32_t policy = sched_getscheduler(0) & ~SCHED_RESET_ON_FORK;
	int cpu = sched_getcpu();

	event->cpu = cpu < 0 ? 0 : cpu;
	event->sample.pid = getpid();
	event->sample.tid = gettid();
	prctl(PR_GET_NAME, event->sample.comm);
	event->sample.task = (struct task_details){
		.cpu_time_ns = clocks_read(CLOCK_THREAD_CPUTIME_ID),
		.ppid = getppid(),
		.uid = getuid(),
		.gid = getgid(),
		.policy = policy,
		.priority = own_priority(policy),
	};
}

#define MAX_TASKS 16384
#define MAX_CGROUPS 4096
#define REFRESH_NS NS_PER_SECOND

/* Answers by key. A full one starts again, which costs only a second look at each. */
struct memo {
	struct table pointers;
	struct arena answers;
};

struct local_facts {
	struct clocks clocks;
	struct system_facts system;
	uint64_t refresh_time;
	char *cgroup_mount; /* may be NULL */
	struct memo tasks, cgroups;
};

static void memo_init(struct memo *memo)
{
	*memo = (struct memo){};
	table_init(&memo->pointers, 1);
}

static void memo_deinit(struct memo *memo)
{
	table_deinit(&memo->pointers);
	arena_deinit(&memo->answers);
}

static uint64_t *memo_add(struct memo *memo, const struct table_key *key, size_t most)
{
	if (memo->pointers.row_count == most) {
		memo_deinit(memo);
		memo_init(memo);
	}
	return table_add(&memo->pointers, key);
}

struct local_facts *local_facts_create(void)
{
	struct local_facts *local = xcalloc(1, sizeof(*local));

	clocks_init(&local->clocks);
	local->system.hz = clocks_hz();
	local->cgroup_mount = cgroups_find_mount();
	memo_init(&local->tasks);
	memo_init(&local->cgroups);
	return local;
}

void local_facts_destroy(struct local_facts *local)
{
	if (!local)
		return;
	memo_deinit(&local->cgroups);
	memo_deinit(&local->tasks);
	free(local->cgroup_mount);
	free(local);
}

static const struct system_facts *find_system(void *context, uint64_t time)
{
	struct local_facts *local = context;

	if (time >= local->refresh_time) {
		local->refresh_time = time + REFRESH_NS;
		local->system.wall_offset_ns = clocks_wall_offset(&local->clocks);
		local->system.online_cpus = sysconf(_SC_NPROCESSORS_ONLN);
	}
	return &local->system;
}

/* The name is part of the key, since it is the only sign of an exec that a sample has. */
static const struct task_facts *find_task(void *context, const struct sample *sample)
{
	struct memo *memo = &((struct local_facts *)context)->tasks;
	uint64_t words[4] = { sample->tid, sample->task.start_time }, *slot;
	struct task_facts *facts;
	struct table_key key;

	memcpy(words + 2, sample->comm, sizeof(sample->comm));
	key = table_key(words, ARRAY_SIZE(words));
	slot = table_find(&memo->pointers, &key);
	if (slot)
		return (const struct task_facts *)*slot;
	slot = memo_add(memo, &key, MAX_TASKS);
	facts = arena_alloc(&memo->answers, sizeof(*facts));
	tasks_read_facts(sample, facts);
	*slot = (uintptr_t)facts;
	return facts;
}

static const char *find_cgroup(void *context, uint64_t id)
{
	struct local_facts *local = context;
	struct table_key key = table_key(&id, 1);
	uint64_t *slot = table_find(&local->cgroups.pointers, &key);

	if (!slot) {
		char *path = cgroups_path(local->cgroup_mount, id);

		slot = memo_add(&local->cgroups, &key, MAX_CGROUPS);
		if (path)
			*slot = (uintptr_t)arena_text(&local->cgroups.answers, path, strlen(path));
		free(path);
	}
	return (const char *)*slot;
}

struct facts local_facts_interface(struct local_facts *local)
{
	return (struct facts){ find_system, find_task, find_cgroup, local };
}

struct event local_facts_own_sample(struct local_facts *local)
{
	struct event event = { .type = EVENT_SAMPLE, .time = clocks_now(&local->clocks) };

	tasks_describe_self(&event);
	event.sample.task.cgroup_id = cgroups_own_id(local->cgroup_mount);
	return event;
}
