// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* When and where probes fire, and that every period is accounted for. */
#include "client.h"

static void read_samples(struct client *client, int count)
{
	while (count--)
		assert_non_null(next_sample(client));
}

static void assert_on_schedule(const struct dtp_sample *sample, uint64_t origin, uint64_t interval)
{
	assert_int_equal(sample->interval_ns, interval);
	assert_in_range(deadline_of(sample), origin + interval, sample->record.time);
	assert_int_equal((deadline_of(sample) - origin) % interval, 0);
}

static void all_cpus_share_exact_deadlines(void **state)
{
	struct client *client = *state;
	uint32_t probe = add_profile(client, HZ(997));
	unsigned int silent = online_cpus();
	uint64_t last[MAX_CPUS] = {};

	start(client);
	for (int i = 0; i < 1000 || silent; i++) {
		const struct dtp_sample *sample = next_sample(client);

		silent -= !last[sample->record.cpu];
		assert_on_schedule(sample, client->started, HZ(997));
		/* A late timer never replays: its next deadline is after it fired. */
		assert_true(deadline_of(sample) > last[sample->record.cpu]);
		last[sample->record.cpu] = sample->record.time;
	}
	stop(client);
	assert_profile_accounted(client, probe, periods_run(client, HZ(997)));
	for (unsigned int cpu = 0; cpu < client->cpus; cpu++)
		assert_int_equal(last[cpu] != 0, cpu < online_cpus());
}

static void jitter_fires_once_somewhere_in_each_period(void **state)
{
	struct client *client = *state;
	uint32_t probe = add_profile(client, MS, .flags = DTP_PROBE_JITTER);
	uint64_t last[MAX_CPUS] = {};
	unsigned int tenths = 0;

	start(client);
	for (int i = 0; i < 1000; i++) {
		const struct dtp_sample *sample = next_sample(client);
		uint64_t since = deadline_of(sample) - client->started;

		assert_true(since / MS > last[sample->record.cpu]);
		last[sample->record.cpu] = since / MS;
		tenths |= 1U << (since % MS * 10 / MS);
	}
	stop(client);
	assert_int_equal(tenths, 0x3ff);
	assert_profile_accounted(client, probe, periods_run(client, MS));
}

/*
 * The second probe has a timer only on the first CPU, and is counted by arithmetic on the others.
 */
static void random_deadlines_are_counted_alike_on_every_cpu(void **state)
{
	struct client *client = *state;
	uint8_t first_cpu = 1;
	uint64_t short_gaps = 0, last[MAX_CPUS] = {};

	add_profile(client, MS, .flags = DTP_PROBE_RANDOM);
	add_profile(client, MS, .flags = DTP_PROBE_RANDOM, .cpus = (uintptr_t)&first_cpu,
		    .cpu_bytes = 1);
	start(client);
	for (int i = 0; i < 1500; i++) {
		const struct dtp_sample *sample = next_sample(client);

		if (i == 500 && online_cpus() > 1) {
			set_online(1, false);
			set_online(1, true);
		}
		if (sample->record.probe != 1)
			continue;
		assert_true(deadline_of(sample) >= last[sample->record.cpu]);
		short_gaps += deadline_of(sample) - last[sample->record.cpu] < MS / 2;
		last[sample->record.cpu] = deadline_of(sample);
	}
	stop(client);
	assert_true(short_gaps);
	for (uint32_t probe = 1; probe <= 2; probe++) {
		struct dtp_counts counts = counters(client, probe, 0).counts;
		uint64_t periods = counts.delivered + counts.filtered + counts.dropped +
				   counts.missed + counts.throttled;

		assert_true(llabs((int64_t)(periods - periods_run(client, MS))) < DTP_RANDOM_BLOCK);
		assert_profile_accounted(client, probe, periods);
	}
}

static void tick_takes_the_cpus_in_turn(void **state)
{
	struct client *client = *state;
	unsigned int cpus = online_cpus();
	uint32_t probe;

	/* Room for them all, since a drop would look like a turn left out. */
	set_up(client, .ring_bytes = 1 << 20);
	probe = add_tick(client, 200 * US);
	start(client);
	for (unsigned int i = 0; i < 4000; i++) {
		const struct dtp_sample *sample = next_sample(client);

		assert_int_equal(sample->record.cpu, i % cpus);
		assert_on_schedule(sample, client->started, 200 * US);
	}
	stop(client);
	assert_tick_accounted(client, probe, periods_run(client, 200 * US));
}

/* Reads through a change: the old schedule up to its record, and the new one after it. */
static void follow_change(struct client *client, uint64_t old, uint64_t changed, uint64_t interval)
{
	const struct dtp_record *record;

	while ((record = next_record(client))->type != DTP_RECORD_RATE)
		if (record->type == DTP_RECORD_SAMPLE)
			assert_on_schedule((const void *)record, client->started, old);
	assert_int_equal(record->time, changed);
	assert_int_equal(record->probe, 1);
	assert_int_equal(((const struct dtp_rate *)record)->interval_ns, interval);
	for (int i = 0; i < 50; i++)
		assert_on_schedule(next_sample(client), changed, interval);
}

static void a_running_profile_goes_from_97_to_997_hz(void **state)
{
	struct client *client = *state;
	uint32_t probe = add_profile(client, HZ(97));
	uint64_t changed;

	start(client);
	read_samples(client, 20);
	changed = set_rate(client, probe, HZ(997));
	follow_change(client, HZ(97), changed, HZ(997));
	stop(client);
	assert_int_equal(counters(client, probe, 0).interval_ns, HZ(997));
	assert_profile_accounted(client, probe,
				 (changed - client->started) / HZ(97) +
					 (client->stopped - changed) / HZ(997));
}

static void a_running_tick_goes_from_an_hour_to_10_ms(void **state)
{
	struct client *client = *state;
	uint32_t probe = add_tick(client, 3600 * SECOND);
	uint64_t changed;

	start(client);
	changed = set_rate(client, probe, 10 * MS);
	follow_change(client, 3600 * SECOND, changed, 10 * MS);
	stop(client);
	assert_tick_accounted(client, probe, (client->stopped - changed) / (10 * MS));
}

static void a_refused_change_leaves_the_old_rate(void **state)
{
	struct client *client = *state;
	uint32_t probe = add_profile(client, HZ(97));
	const struct dtp_sample *sample;
	uint64_t refused;

	start(client);
	set_sysctl("max_rate_hz", 500);
	assert_int_equal(try_ioctl(client, DTP_IOC_SET_RATE, dtp_set_rate, .probe = probe,
				   .interval_ns = HZ(997)),
			 EDQUOT);
	assert_int_equal(try_ioctl(client, DTP_IOC_SET_RATE, dtp_set_rate, .probe = probe,
				   .interval_ns = HZ(5001)),
			 ERANGE);
	refused = now();
	do {
		sample = next_sample(client);
		assert_on_schedule(sample, client->started, HZ(97));
	} while (sample->record.time < refused + 100 * MS);
	stop(client);
	assert_profile_accounted(client, probe, periods_run(client, HZ(97)));
}

/* The changes land at every point of the timers' cycle, the tick's move included. */
static void many_changes_keep_the_count_exact(void **state)
{
	struct client *client = *state;
	uint64_t since[3], interval[3] = { 0, 200 * US, 200 * US }, periods[3] = {};

	set_up(client, .ring_bytes = 4 << 20);
	add_profile(client, interval[1]);
	add_tick(client, interval[2]);
	start(client);
	since[1] = since[2] = client->started;
	for (unsigned int i = 0; i < 600; i++) {
		uint32_t probe = 1 + i % 2;
		uint64_t next = 200 * US + i % 7 * 50 * US, changed = set_rate(client, probe, next);

		periods[probe] += (changed - since[probe]) / interval[probe];
		since[probe] = changed;
		interval[probe] = next;
		sleep_ns(i % 11 * 40 * US);
	}
	stop(client);
	assert_profile_accounted(client, 1,
				 periods[1] + (client->stopped - since[1]) / interval[1]);
	assert_tick_accounted(client, 2, periods[2] + (client->stopped - since[2]) / interval[2]);
}

static void a_probe_added_while_running_starts_at_once(void **state)
{
	struct client *client = *state;
	struct dtp_add_probe late = { .size = sizeof(late),
				      .kind = DTP_PROFILE,
				      .interval_ns = MS };

	set_up(client);
	start(client);
	assert_int_equal(client_ioctl(client, DTP_IOC_ADD_PROBE, &late), 0);
	assert_on_schedule(next_sample(client), late.time, MS);
	stop(client);
	assert_profile_accounted(client, late.probe, (client->stopped - late.time) / MS);
}

static void counters_carry_over_a_restart(void **state)
{
	struct client *client = *state;
	uint32_t probe = add_profile(client, MS);
	uint64_t periods = 0;

	for (uint64_t interval = MS; interval <= 3 * MS; interval += MS) {
		set_rate(client, probe, interval);
		start(client);
		assert_on_schedule(next_sample(client), client->started, interval);
		stop(client);
		periods += periods_run(client, interval);
		assert_profile_accounted(client, probe, periods);
		sleep_ns(10 * MS);
	}
}

/* The first CPU cannot go offline on x86. */
static void probes_follow_hotplug(void **state)
{
	struct client *client = *state;
	unsigned int cpus = online_cpus();
	const struct dtp_sample *sample;
	uint64_t gone[MAX_CPUS] = {}, coming[MAX_CPUS] = {}, back;
	unsigned int resumed[3] = {}, all = (1U << cpus) - 1;

	need_two_cpus();
	set_up(client, .ring_bytes = 8 << 20);
	add_profile(client, 2 * MS);
	add_tick(client, MS);
	start(client);
	for (unsigned int cpu = 1; cpu < cpus; cpu++) {
		set_online(cpu, false);
		gone[cpu] = now();
		sleep_ns(100 * MS);
		coming[cpu] = now();
		set_online(cpu, true);
	}
	back = now();

	while (resumed[1] != all || resumed[2] != all) {
		sample = next_sample(client);
		assert_on_schedule(sample, client->started,
				   sample->record.probe == 1 ? 2 * MS : MS);
		assert_false(sample->record.time > gone[sample->record.cpu] &&
			     sample->record.time < coming[sample->record.cpu]);
		if (sample->record.time > back)
			resumed[sample->record.probe] |= 1U << sample->record.cpu;
	}
	stop(client);
	assert_profile_accounted(client, 1, periods_run(client, 2 * MS));
	assert_tick_accounted(client, 2, periods_run(client, MS));
	assert_int_equal(counters(client, 1, 0).counts.offline, 0);
	for (unsigned int cpu = 1; cpu < cpus; cpu++)
		assert_in_range(counters(client, 1, cpu).counts.offline,
				(coming[cpu] - gone[cpu]) / (2 * MS), UINT64_MAX);
	assert_int_equal(totals(client, 2).offline, 0);
}

static void a_tick_waiting_on_a_dying_cpu_moves_on(void **state)
{
	struct client *client = *state;
	uint32_t probe = add_tick(client, SECOND);
	const struct dtp_sample *sample;
	uint64_t gone;

	need_two_cpus();
	start(client);
	assert_int_equal(next_sample(client)->record.cpu, 0);
	set_online(1, false);
	gone = now();
	do {
		sample = next_sample(client);
		assert_on_schedule(sample, client->started, SECOND);
	} while (sample->record.time < gone);
	assert_int_not_equal(sample->record.cpu, 1);
	stop(client);
	assert_tick_accounted(client, probe, periods_run(client, SECOND));
}

static void a_cpu_that_was_offline_at_the_start_joins_in(void **state)
{
	struct client *client = *state;

	need_two_cpus();
	set_online(1, false);
	add_profile(client, 5 * MS);
	start(client);
	wait_until(counters(client, 1, 1).counts.offline);
	set_online(1, true);
	while (next_sample(client)->record.cpu != 1)
		;
	stop(client);
	assert_profile_accounted(client, 1, periods_run(client, 5 * MS));
}

static void a_cpu_with_no_room_for_a_ring_drops_and_ticks_avoid_it(void **state)
{
	struct client *client = *state;

	need_two_cpus();
	set_online(1, false);
	set_up(client, .ring_bytes = 4 << 20); /* Nobody reads while the CPU comes back. */
	add_profile(client, 5 * MS);
	add_tick(client, 5 * MS);
	start(client);
	set_sysctl("max_buffer_kb", 64);
	set_online(1, true);
	wait_until(counters(client, 1, 1).counts.dropped > 20);
	stop(client);
	assert_int_equal(totals(client, 2).dropped, 0);
	assert_profile_accounted(client, 1, periods_run(client, 5 * MS));
	assert_tick_accounted(client, 2, periods_run(client, 5 * MS));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(all_cpus_share_exact_deadlines),
		TEST(jitter_fires_once_somewhere_in_each_period),
		TEST(random_deadlines_are_counted_alike_on_every_cpu),
		TEST(tick_takes_the_cpus_in_turn),
		TEST(a_running_profile_goes_from_97_to_997_hz),
		TEST(a_running_tick_goes_from_an_hour_to_10_ms),
		TEST(a_refused_change_leaves_the_old_rate),
		TEST(many_changes_keep_the_count_exact),
		TEST(a_probe_added_while_running_starts_at_once),
		TEST(counters_carry_over_a_restart),
		TEST(probes_follow_hotplug),
		TEST(a_tick_waiting_on_a_dying_cpu_moves_on),
		TEST(a_cpu_that_was_offline_at_the_start_joins_in),
		TEST(a_cpu_with_no_room_for_a_ring_drops_and_ticks_avoid_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
