// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "source/device/tasks.h"

#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "target/clocks.h"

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

void tasks_read_facts(const struct sample *sample, struct task_facts *facts)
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

void tasks_describe_self(struct event *event)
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
