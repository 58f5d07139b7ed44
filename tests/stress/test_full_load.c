// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* With all that the default caps allow, each CPU still runs programs, and the close still comes. */
#include "ledger.h"
#include "module.h"

#include <spawn.h>
#include <sys/wait.h>

#define PROGRAMS 3

static struct consumer {
	struct client client;
	struct ledger ledger;
} * consumers;
static long consumer_count;

#define command(consumer, number, type, ...) \
	ledger_ioctl(&(consumer)->ledger, &(consumer)->client, number, \
		     &(struct type){ .size = sizeof(struct type), __VA_ARGS__ })
#define for_each_consumer(each) \
	for (struct consumer * (each) = consumers; (each) < consumers + consumer_count; (each)++)

static void open_consumers(unsigned int cpus, long count, uint64_t ring_bytes)
{
	consumers = calloc(count, sizeof(*consumers));
	assert_non_null(consumers);
	consumer_count = count;
	for_each_consumer(consumer) {
		consumer->client.fd = open(DTP_DEVICE, O_RDWR | O_CLOEXEC | O_NONBLOCK);
		consumer->client.cpus = cpus;
		set_up(&consumer->client, .ring_bytes = ring_bytes, .layout_bytes = 128 << 10);
	}
}

static int add_next(long number, uint32_t kind, uint32_t flags, uint64_t interval, uint32_t bytes)
{
	return command(&consumers[number % consumer_count], DTP_IOC_ADD_PROBE, dtp_add_probe,
		       .kind = kind, .flags = flags, .interval_ns = interval,
		       .captures = EVERY_CAPTURE, .user_bytes = bytes);
}

static void run_programs_on_each_cpu(void)
{
	char name[] = "true", *arguments[] = { name, NULL };
	int status;
	pid_t pid;

	for (unsigned int i = 0; i < PROGRAMS * online_cpus(); i++) {
		pin_to(i % online_cpus());
		assert_int_equal(posix_spawn(&pid, "/bin/true", NULL, NULL, arguments, NULL), 0);
		assert_int_equal(waitpid(pid, &status, 0), pid);
		assert_int_equal(status, 0);
		alarm(PATIENCE_SECONDS);
	}
}

static void assert_progress(void)
{
	uint64_t began = now(), delivered = 0, throttled = 0, missed = 0;

	for_each_consumer(consumer)
		assert_int_equal(command(consumer, DTP_IOC_START, dtp_switch), 0);
	run_programs_on_each_cpu();
	for_each_consumer(consumer)
		assert_int_equal(command(consumer, DTP_IOC_STOP, dtp_switch), 0);
	printf("# %llu ms under load\n", (now() - began) / MS);
	for_each_consumer(consumer) {
		struct dtp_counts sum =
			assert_counters_add_up(&consumer->ledger, &consumer->client);

		delivered += sum.delivered;
		throttled += sum.throttled;
		missed += sum.missed;
	}
	printf("# %lu delivered, %lu throttled, %lu missed\n", delivered, throttled, missed);
	assert_int_not_equal(delivered, 0);
}

static unsigned int close_first(void **state)
{
	unsigned int cpus = ((struct client *)*state)->cpus;

	client_close(*state);
	return cpus;
}

static void fastest_probes(void **state, uint32_t kind)
{
	uint64_t interval = get_sysctl("min_interval_ns");
	long probes = get_sysctl("max_rate_hz") * interval / SECOND;

	open_consumers(close_first(state), 1, 4 << 20);
	for (long i = 0; i < probes; i++)
		assert_int_equal(add_next(i, kind, DTP_PROBE_JITTER, interval, DTP_MAX_USER_BYTES),
				 0);
	assert_int_equal(add_next(0, kind, 0, SECOND, 8), EDQUOT);
	assert_progress();
}

static void the_fastest_profile_probes(void **state)
{
	fastest_probes(state, DTP_PROFILE);
}

static void the_fastest_ticks(void **state)
{
	fastest_probes(state, DTP_TICK);
}

/* Jitter keeps them from sharing interrupts. Each consumer wants layouts of its own. */
static void the_most_consumers_and_probes(void **state)
{
	long probes = get_sysctl("max_probes");
	uint64_t interval = SECOND * probes / get_sysctl("max_rate_hz");

	open_consumers(close_first(state), get_sysctl("max_consumers"), DTP_MIN_RING_BYTES);
	assert_int_equal(open(DTP_DEVICE, O_RDONLY), -1);
	assert_int_equal(errno, EUSERS);
	for (long i = 0; i < probes; i++)
		assert_int_equal(add_next(i, DTP_PROFILE, DTP_PROBE_JITTER, interval, 4096), 0);
	assert_int_equal(add_next(0, DTP_PROFILE, 0, SECOND, 8), ENOSPC);
	assert_progress();
}

static int close_consumers(void **state)
{
	for_each_consumer(consumer)
		close(consumer->client.fd);
	free(consumers);
	consumers = NULL;
	consumer_count = 0;
	after_test(state);
	assert_caps_unused();
	return 0;
}

#undef TEST
#define TEST(name) cmocka_unit_test_setup_teardown(name, before_test, close_consumers)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(the_fastest_profile_probes),
		TEST(the_fastest_ticks),
		TEST(the_most_consumers_and_probes),
	};

	require_guest();
	setlinebuf(stdout);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
