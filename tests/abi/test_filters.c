// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Each filter keeps what it should, and counts the rest. */
#include "client.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <net/if.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <sys/wait.h>

#define INTERVAL (2 * MS)
#define CGROUP "/sys/fs/cgroup/filter-test"
#define STEERING "/sys/class/net/lo/queues/rx-0/rps_cpus"

static void finish(struct client *client)
{
	wait_until(totals(client, 1).filtered);
	stop(client);
	assert_profile_accounted(client, 1, periods_run(client, INTERVAL));
}

static void call_the_kernel(void)
{
	for (;;)
		getppid();
}

static void user_or_kernel(void **state)
{
	struct client *client = *state;
	unsigned int seen[3] = {};

	spawn(call_the_kernel);
	add_profile(client, INTERVAL, .contexts = 1 << DTP_CONTEXT_USER);
	add_profile(client, INTERVAL, .contexts = 1 << DTP_CONTEXT_KERNEL);
	start(client);
	while (seen[1] < 20 || seen[2] < 20) {
		const struct dtp_sample *sample = next_sample(client);

		assert_int_equal(sample->context,
				 sample->record.probe == 1 ? DTP_CONTEXT_USER : DTP_CONTEXT_KERNEL);
		seen[sample->record.probe]++;
	}
	finish(client);
}

static void only_the_idle_task_is_idle(void **state)
{
	add_profile(*state, INTERVAL, .contexts = 1 << DTP_CONTEXT_IDLE);
	start(*state);
	for (int i = 0; i < 50; i++) {
		const struct dtp_sample *sample = next_sample(*state);

		assert_int_equal(sample->tid, 0);
		assert_int_equal(sample->flags, 0);
		assert_memory_equal(sample->comm, "swapper/", 8);
	}
}

/* Sends to a socket of its own that it never reads. */
static void send_packets(void)
{
	struct sockaddr_in address = { AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	socklen_t length = sizeof(address);
	int fd = socket(AF_INET, SOCK_DGRAM, 0);

	pin_to(0);
	if (bind(fd, (void *)&address, length) || getsockname(fd, (void *)&address, &length))
		abort();
	for (int i = 0; i < 10000000; i++)
		sendto(fd, "x", 1, 0, (void *)&address, length);
}

/* No packet can be steered to such a CPU. An empty list may read "(null)". */
static bool some_cpu_is_isolated(void)
{
	int fd = open("/sys/devices/system/cpu/nohz_full", O_RDONLY);
	char first = 0;

	if (fd < 0)
		return false;
	assert_return_code(read(fd, &first, 1), errno);
	close(fd);
	return isdigit(first);
}

static void softirq_work_on_an_idle_cpu_is_not_idle(void **state)
{
	struct client *client = *state;
	struct utsname kernel;

	need_two_cpus();
	assert_return_code(uname(&kernel), errno);
	need(!strstr(kernel.version, "PREEMPT_RT"), "softirqs that run outside threads");
	need(!some_cpu_is_isolated(), "a second CPU that is not isolated");
	pin_to(0);
	assert_int_equal(try_write(STEERING, "2"), 0);
	spawn(send_packets);
	add_profile(client, INTERVAL, .contexts = 0xf & ~(1 << DTP_CONTEXT_IDLE));
	start(client);
	for (int found = 0; found < 5;) {
		const struct dtp_sample *sample = next_sample(client);

		if (sample->tid)
			continue;
		assert_int_equal(sample->context, DTP_CONTEXT_INTERRUPT);
		found += sample->record.cpu == 1;
	}
	finish(client);
	assert_int_equal(try_write(STEERING, "0"), 0);
}

static void *spin_in_thread(void *unused)
{
	(void)unused;
	spin();
	return NULL;
}

static void spin_with_a_thread_and_a_child(void)
{
	pthread_t thread;

	if (!fork())
		prctl(PR_SET_PDEATHSIG, SIGKILL);
	else
		pthread_create(&thread, NULL, spin_in_thread, NULL);
	spin();
}

static void pids_bring_their_threads_but_not_their_children(void **state)
{
	struct client *client = *state;
	uint32_t pids[] = { 4000000, spawn(spin_with_a_thread_and_a_child) };
	unsigned int leader = 0, thread = 0;

	add_profile(client, INTERVAL, .pids = (uintptr_t)pids, .pid_count = 2);
	start(client);
	while (leader < 30 || thread < 30) {
		const struct dtp_sample *sample = next_sample(client);

		assert_int_equal(sample->pid, pids[1]);
		leader += sample->tid == sample->pid;
		thread += sample->tid != sample->pid;
	}
	finish(client);
}

static volatile struct family {
	bool go, done;
	pid_t early, orphan;
} * family;

static void spin_until_done(volatile pid_t *pid)
{
	*pid = getpid();
	while (!family->done)
		;
	_exit(0);
}

/* Has one child before the probe exists. Then it leaves an orphan, and exits. */
static void raise_family(void)
{
	if (!fork())
		spin_until_done(&family->early);
	wait_until(family->go);
	if (fork())
		return;
	if (!fork())
		spin_until_done(&family->orphan);
}

static void descendants_include_early_children_and_orphans(void **state)
{
	struct client *client = *state;
	unsigned int early = 0, orphan = 0;
	uint32_t root, stranger;

	family = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	root = spawn(raise_family);
	wait_until(family->early);
	add_profile(client, INTERVAL, .flags = DTP_PROBE_DESCENDANTS, .pids = (uintptr_t)&root,
		    .pid_count = 1);
	family->go = true;
	wait_until(family->orphan);
	stranger = spawn(spin);

	start(client);
	while (early < 30 || orphan < 30) {
		const struct dtp_sample *sample = next_sample(client);

		assert_int_not_equal(sample->pid, stranger);
		assert_int_not_equal(sample->pid, getpid());
		early += sample->pid == (uint32_t)family->early;
		orphan += sample->pid == (uint32_t)family->orphan;
	}
	family->done = true;
	finish(client);
}

static void spin_in_cgroup(void)
{
	if (!try_write(CGROUP "/inner/cgroup.procs", "0"))
		spin();
}

static void a_cgroup_brings_those_below_it(void **state)
{
	struct client *client = *state;
	struct stat inner;
	uint32_t inside;
	int fd;

	mkdir(CGROUP, 0755);
	mkdir(CGROUP "/inner", 0755);
	assert_return_code(stat(CGROUP "/inner", &inner), errno);
	inside = spawn(spin_in_cgroup);
	spawn(spin);
	fd = open(CGROUP, O_RDONLY | O_DIRECTORY);
	add_profile(client, INTERVAL, .flags = DTP_PROBE_CGROUP, .cgroup_fd = fd,
		    .captures = DTP_CAPTURE_TASK);
	close(fd);

	start(client);
	for (int i = 0; i < 50; i++) {
		const struct dtp_sample *sample = next_sample(client);
		const struct dtp_task *task = find_section(sample, DTP_SECTION_TASK);

		assert_int_equal(sample->pid, inside);
		assert_int_equal(task->cgroup_id, inner.st_ino);
	}
	finish(client);
}

static void cpus(void **state)
{
	struct client *client = *state;
	const uint8_t cpu1 = 2;

	need_two_cpus();
	add_profile(client, INTERVAL, .cpus = (uintptr_t)&cpu1, .cpu_bytes = 1);
	add_tick(client, INTERVAL, .cpus = (uintptr_t)&cpu1, .cpu_bytes = 1);
	start(client);
	while (client->seen[1][1].delivered < 20 || client->seen[2][1].delivered < 20)
		assert_int_equal(next_sample(client)->record.cpu, 1);
	finish(client);
	assert_int_equal(counters(client, 1, 0).counts.filtered, periods_run(client, INTERVAL));
	assert_int_equal(totals(client, 2).filtered, 0);
	assert_tick_accounted(client, 2, periods_run(client, INTERVAL));
}

static void a_tick_waits_elsewhere_while_its_cpus_are_offline(void **state)
{
	const uint8_t cpu1 = 2;

	need_two_cpus();
	add_tick(*state, INTERVAL, .cpus = (uintptr_t)&cpu1, .cpu_bytes = 1);
	start(*state);
	set_online(1, false);
	wait_until(totals(*state, 1).filtered);
	set_online(1, true);
	for (uint64_t back = now(); next_sample(*state)->record.time < back;)
		;
	stop(*state);
	assert_tick_accounted(*state, 1, periods_run(*state, INTERVAL));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(user_or_kernel),
		TEST(only_the_idle_task_is_idle),
		TEST(softirq_work_on_an_idle_cpu_is_not_idle),
		TEST(pids_bring_their_threads_but_not_their_children),
		TEST(descendants_include_early_children_and_orphans),
		TEST(a_cgroup_brings_those_below_it),
		TEST(cpus),
		TEST(a_tick_waits_elsewhere_while_its_cpus_are_offline),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
