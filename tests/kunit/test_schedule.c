// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <kunit/test.h>

#include <linux/dtrace_profile.h>
#include <linux/prandom.h>

#include "module/schedule.h"

static const struct dtp_schedule plain = { .start = 1000, .interval = 100 };

static void the_first_firing_is_one_interval_in(struct kunit *test)
{
	struct dtp_cursor cursor;

	dtp_cursor_seek(&cursor, &plain, 1);
	KUNIT_EXPECT_EQ(test, cursor.deadline, 1100);
	KUNIT_EXPECT_EQ(test, dtp_cursor_skip(&cursor, &plain, 1099), 0);
	KUNIT_EXPECT_EQ(test, dtp_cursor_skip(&cursor, &plain, 1100), 1);
	KUNIT_EXPECT_EQ(test, dtp_cursor_skip(&cursor, &plain, 1100), 0);
}

static void lateness_does_not_move_the_next_deadline(struct kunit *test)
{
	struct dtp_cursor cursor;

	dtp_cursor_seek(&cursor, &plain, 1);
	KUNIT_EXPECT_EQ(test, dtp_cursor_advance(&cursor, &plain, 1199), 0);
	KUNIT_EXPECT_EQ(test, cursor.deadline, 1200);
}

static void missed_periods_are_skipped_and_counted(struct kunit *test)
{
	struct dtp_cursor cursor;

	dtp_cursor_seek(&cursor, &plain, 1);
	KUNIT_EXPECT_EQ(test, dtp_cursor_advance(&cursor, &plain, 1200), 1);
	KUNIT_EXPECT_EQ(test, cursor.deadline, 1300);
	KUNIT_EXPECT_EQ(test, dtp_cursor_advance(&cursor, &plain, 2350), 10);
	KUNIT_EXPECT_EQ(test, cursor.deadline, 2400);
}

static void every_period_is_counted_once_however_late(struct kunit *test)
{
	struct dtp_schedule schedule = { .start = 12345, .interval = 1003 };
	struct rnd_state random;

	prandom_seed_state(&random, 1);
	for (; schedule.jitter_seed < 20; schedule.jitter_seed++) {
		struct dtp_cursor cursor;
		u64 counted = 0, now;

		dtp_cursor_seek(&cursor, &schedule, 1);
		for (int i = 0; i < 500; i++) {
			now = cursor.deadline + prandom_u32_state(&random) % (i % 2 ? 50 : 5000);
			counted += 1 + dtp_cursor_advance(&cursor, &schedule, now);
			KUNIT_ASSERT_GT(test, cursor.deadline, now);
		}
		now += prandom_u32_state(&random) % 3000;
		counted += dtp_cursor_skip(&cursor, &schedule, now);
		KUNIT_EXPECT_EQ(test, counted, (now - schedule.start) / schedule.interval);
	}
}

static void jitter_is_uniform_within_the_period(struct kunit *test)
{
	const struct dtp_schedule schedule = { .interval = 1000000, .jitter_seed = 7 };
	unsigned int tenths[10] = {};
	struct dtp_cursor cursor;

	for (u64 period = 1; period <= 100000; period++) {
		dtp_cursor_seek(&cursor, &schedule, period);
		KUNIT_ASSERT_EQ(test, cursor.deadline / schedule.interval, period);
		tenths[cursor.deadline % schedule.interval / 100000]++;
	}
	for (int i = 0; i < 10; i++)
		KUNIT_EXPECT_LT(test, abs((int)tenths[i] - 10000), 400);
}

static void the_longest_interval_does_not_overflow(struct kunit *test)
{
	const struct dtp_schedule schedule = { .start = 1ULL << 60,
					       .interval = DTP_MAX_INTERVAL_NS,
					       .jitter_seed = 3 };
	struct dtp_cursor cursor;

	dtp_cursor_seek(&cursor, &schedule, 1);
	KUNIT_EXPECT_GE(test, cursor.deadline, schedule.start + schedule.interval);
	KUNIT_EXPECT_LT(test, cursor.deadline, (u64)KTIME_MAX);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(the_first_firing_is_one_interval_in),
	KUNIT_CASE(lateness_does_not_move_the_next_deadline),
	KUNIT_CASE(missed_periods_are_skipped_and_counted),
	KUNIT_CASE(every_period_is_counted_once_however_late),
	KUNIT_CASE(jitter_is_uniform_within_the_period),
	KUNIT_CASE(the_longest_interval_does_not_overflow),
	{},
};

static struct kunit_suite schedule_suite = { .name = "dtp_schedule", .test_cases = cases };
kunit_test_suite(schedule_suite);
