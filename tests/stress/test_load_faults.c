// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Fails each allocation in turn while the module loads, and while a CPU comes that needs a ring. */
#include "inject.h"
#include "../abi/client.h"
#include "module.h"

static void assert_nothing_is_left(void)
{
	assert_int_equal(access("/sys/module/" MODULE, F_OK), -1);
	assert_int_equal(access("/sys/class/misc/" MODULE, F_OK), -1);
	assert_int_equal(access("/proc/sys/kern", F_OK), -1);
	assert_int_equal(access(DTP_DEVICE, F_OK), -1);
}

static void loading(void **state)
{
	unsigned int nth = 0, refusals = 0;
	bool reached;

	client_close(*state);
	assert_int_equal(try_unload(MODULE), 0);
	do {
		int handle = inject_fault(gettid(), ++nth), code = try_load(MODULE);

		reached = inject_was_reached(handle);
		alarm(PATIENCE_SECONDS);
		refusals += !!code;
		assert_true(reached || !code);
		if (!code)
			assert_int_equal(try_unload(MODULE), 0);
		/* The kernel's name for a node, when it has failed to copy the one we asked for. */
		unlink("/dev/" MODULE);
		assert_nothing_is_left();
	} while (reached);
	printf("# loading: %u faults, %u refused\n", nth - 1, refusals);
	assert_int_not_equal(refusals, 0);
	assert_int_equal(try_load(MODULE), 0);
	assert_caps_unused();
}

static pid_t hotplug_thread(void)
{
	char path[32], name[16];

	for (pid_t pid = 1; pid < 1000; pid++) {
		int fd, length;

		snprintf(path, sizeof(path), "/proc/%d/comm", pid);
		fd = open(path, O_RDONLY);
		length = read(fd, name, sizeof(name));
		close(fd);
		if (length == 8 && !memcmp(name, "cpuhp/1\n", length))
			return pid;
	}
	fail_msg("CPU 1 has no hotplug thread");
	return 0;
}

/* The CPU must come all the same. With no ring, it drops its samples. */
static bool fail_nth_as_a_cpu_comes(unsigned int nth, unsigned int *ringless)
{
	struct client *client = client_open();
	struct dtp_counts counts;
	bool reached;
	int handle;

	set_online(1, false);
	set_up(client, .ring_bytes = DTP_MIN_RING_BYTES);
	add_profile(client, 10 * MS);
	start(client);
	handle = inject_fault(hotplug_thread(), nth);
	set_online(1, true);
	reached = inject_was_reached(handle);
	wait_until((counts = counters(client, 1, 1).counts, counts.delivered + counts.dropped));
	stop(client);
	assert_profile_accounted(client, 1, periods_run(client, 10 * MS));
	assert_true(reached || counts.delivered);
	*ringless += !counts.delivered;
	client_close(client);
	return reached;
}

static void a_cpu_coming_online(void **state)
{
	unsigned int nth = 1, ringless = 0;

	client_close(*state);
	for (; fail_nth_as_a_cpu_comes(nth, &ringless); nth++)
		alarm(PATIENCE_SECONDS);
	printf("# a CPU coming: %u faults, %u left it with no ring\n", nth - 1, ringless);
	assert_int_not_equal(ringless, 0);
	assert_caps_unused();
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_cpu_coming_online),
		TEST(loading),
	};

	require_guest();
	return cmocka_run_group_tests(tests, inject_begin, inject_end);
}
