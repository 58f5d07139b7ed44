// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Probes run on through a suspend, and every period is accounted for. */
#include "../abi/client.h"

#include <time.h>

#define ALARM "/sys/class/rtc/rtc0/wakealarm"
#define PROFILE_INTERVAL (2 * MS)
#define TICK_INTERVAL (3 * MS)

static uint64_t time_asleep(void)
{
	struct timespec time;

	clock_gettime(CLOCK_BOOTTIME, &time);
	return time.tv_sec * SECOND + time.tv_nsec - now();
}

/* The clock's alarm wakes the guest. It is far enough off for the guest to fall asleep first. */
static void suspend(const char *kind)
{
	assert_int_equal(try_write("/sys/power/mem_sleep", kind), 0);
	assert_int_equal(try_write(ALARM, "0"), 0);
	assert_int_equal(try_write(ALARM, "+12"), 0);
	assert_int_equal(try_write("/sys/power/state", "mem"), 0);
}

static void await_both_probes_on_every_cpu(struct client *client)
{
	unsigned int resumed[3] = {}, all = (1U << online_cpus()) - 1;
	uint64_t back = now();

	while (resumed[1] != all || resumed[2] != all) {
		const struct dtp_sample *sample = next_sample(client);

		assert_int_equal((deadline_of(sample) - client->started) % sample->interval_ns, 0);
		if (sample->record.time > back)
			resumed[sample->record.probe] |= 1U << sample->record.cpu;
	}
}

static void sample_through(struct client *client, const char *kind)
{
	spawn(spin);
	set_up(client, .ring_bytes = 16 << 20, .layout_bytes = 4 << 20);
	add_profile(client, PROFILE_INTERVAL,
		    .captures = DTP_CAPTURE_KERNEL_STACK | DTP_CAPTURE_USER_STACK |
				DTP_CAPTURE_USER_REGS | DTP_CAPTURE_LAYOUT);
	add_tick(client, TICK_INTERVAL);
	start(client);
	await_both_probes_on_every_cpu(client);
	suspend(kind);
	await_both_probes_on_every_cpu(client);
	stop(client);
	assert_profile_accounted(client, 1, periods_run(client, PROFILE_INTERVAL));
	assert_tick_accounted(client, 2, periods_run(client, TICK_INTERVAL));
}

static void suspend_to_idle(void **state)
{
	sample_through(*state, "s2idle");
}

/* Every CPU but the first goes offline on the way. */
static void suspend_to_ram(void **state)
{
	uint64_t before = time_asleep();

	sample_through(*state, "deep");
	assert_in_range(time_asleep() - before, SECOND / 2, INT64_MAX);
	assert_int_not_equal(counters(*state, 1, 1).counts.offline, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(suspend_to_idle),
		TEST(suspend_to_ram),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
