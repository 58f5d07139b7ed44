// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Actors that change the machine under the others. Each puts back what it changed. */
#include "module.h"
#include "session.h"

#include <sched.h>
#include <sys/stat.h>

#define CGROUPS "/sys/fs/cgroup/"
#define CPUSET CGROUPS "real-time/"

static struct sysctl {
	const char *name;
	long least, most; /* 0 for most is the usual value */
	long usual;
} sysctls[] = {
	{ "aframes", -1, 64 }, { "min_interval_ns", 10 * US, 10 * MS }, { "max_probes", 1, 16 },
	{ "max_rate_hz", 1 },  { "max_buffer_kb", 64, 8192 },		{ "max_consumers", 1, 16 },
	{ "max_sites", 0, 8 },
};

void remember_sysctls(void)
{
	for (size_t i = 0; i < COUNT_OF(sysctls); i++) {
		sysctls[i].usual = get_sysctl(sysctls[i].name);
		sysctls[i].most = sysctls[i].most ?: sysctls[i].usual;
	}
}

/* The module may be unloaded just then. */
static void write_sysctl(const struct sysctl *sysctl, long value, int expected)
{
	char path[96], text[32];
	int code;

	snprintf(path, sizeof(path), "/proc/sys/kern/dtrace/profile/%s", sysctl->name);
	snprintf(text, sizeof(text), "%ld", value);
	code = try_write(path, text);
	if (code != ENOENT)
		assert_int_equal(code, expected);
}

/* Caps fall below what is in use. */
void act_sysctls(void)
{
	for (size_t turn = 0; carry_on(); turn++) {
		const struct sysctl *sysctl = &sysctls[turn % COUNT_OF(sysctls)];

		write_sysctl(sysctl, sysctl->least - 1, EINVAL);
		write_sysctl(sysctl, sysctl->least + below(sysctl->most - sysctl->least + 1), 0);
		sleep_up_to(100 * MS);
		write_sysctl(sysctl, sysctl->usual, 0);
		sleep_up_to(400 * MS);
	}
}

/* Opens and closes wait for hotplug, hence the pauses. */
void act_hotplug(void)
{
	unsigned int cpus = online_cpus();

	assert_in_range(cpus, 2, MAX_CPUS);
	while (carry_on()) {
		unsigned int cpu = 1 + below(cpus - 1);

		sleep_up_to(6 * SECOND);
		pthread_mutex_lock(&tally->hotplug_lock);
		set_online(cpu, false);
		sleep_up_to(SECOND);
		set_online(cpu, true);
		pthread_mutex_unlock(&tally->hotplug_lock);
	}
}

static void write_text(const char *path, const char *text)
{
	assert_int_equal(try_write(path, text), 0);
}

static void enter_cpuset(void)
{
	char last_cpu[16];

	pthread_mutex_lock(&tally->hotplug_lock);
	snprintf(last_cpu, sizeof(last_cpu), "%u", online_cpus() - 1);
	write_text(CGROUPS "cgroup.subtree_control", "+cpuset");
	assert_return_code(mkdir(CPUSET, 0755), errno);
	write_text(CPUSET "cpuset.cpus", last_cpu);
	write_text(CPUSET "cgroup.procs", "0");
	pthread_mutex_unlock(&tally->hotplug_lock);
}

static void leave_cpuset(void)
{
	pthread_mutex_lock(&tally->hotplug_lock);
	write_text(CGROUPS "cgroup.procs", "0");
	wait_until(!rmdir(CPUSET));
	write_text(CGROUPS "cgroup.subtree_control", "-cpuset");
	pthread_mutex_unlock(&tally->hotplug_lock);
}

/* It outranks the thread that takes layouts, and keeps needing new ones. */
static void take_over_cpu(void)
{
	const struct sched_param priority = { .sched_priority = 50 };
	pid_t child = fork_child();

	if (child) {
		assert_int_equal(status_of(child), 0);
		return;
	}
	assert_return_code(sched_setscheduler(0, SCHED_FIFO, &priority), errno);
	for (uint64_t end = now() + below(300 * MS); now() < end;)
		munmap(mmap(NULL, 4096, PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 4096);
	_exit(0);
}

/* No other task can run in a partition, and the scheduler moves none out of it. */
static void take_over_partition(void)
{
	pthread_mutex_lock(&tally->hotplug_lock);
	write_text(CPUSET "cpuset.cpus.partition", "root");
	take_over_cpu();
	write_text(CPUSET "cpuset.cpus.partition", "member");
	pthread_mutex_unlock(&tally->hotplug_lock);
}

void act_real_time(void)
{
	enter_cpuset();
	for (unsigned int turn = 0; carry_on(); turn++) {
		if (turn % 4 == 1)
			take_over_partition();
		else
			take_over_cpu();
		sleep_up_to(3 * SECOND);
	}
	leave_cpuset();
}

/* Another module makes module records. Ours must stay. */
void act_modules(void)
{
	struct session session = session_open();

	while (carry_on()) {
		assert_int_equal(try_load(SPINNER), 0);
		assert_int_equal(try_unload(MODULE), EWOULDBLOCK);
		assert_int_equal(try_unload(SPINNER), 0);
		sleep_up_to(3 * SECOND);
	}
	session_end(&session, true);
}

void act_reloads(void)
{
	while (carry_on()) {
		for (int code; (code = try_unload(MODULE)); sleep_ns(5 * MS))
			assert_int_equal(code, EWOULDBLOCK);
		assert_int_equal(try_load(MODULE), 0);
		sleep_up_to(SECOND);
	}
}
