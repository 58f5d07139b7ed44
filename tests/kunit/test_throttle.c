// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <kunit/test.h>

#include "base/throttle.h"

#define INTERVAL 200000ULL
#define FIRINGS 50000

static unsigned int samples_taken(u64 cost)
{
	struct dtp_throttle throttle = {};
	unsigned int taken = 0;

	for (u64 now = INTERVAL; now <= FIRINGS * INTERVAL; now += INTERVAL) {
		if (dtp_throttle_active(&throttle, now))
			continue;
		dtp_throttle_charge(&throttle, now, now + cost);
		taken++;
	}
	return taken;
}

static void a_quarter_of_the_cpu_is_never_throttled(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, samples_taken(INTERVAL / 4), FIRINGS);
}

static void more_is_held_to_a_quarter_plus_the_credit(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, samples_taken(INTERVAL),
			DIV_ROUND_UP(FIRINGS + DTP_THROTTLE_CREDIT_NS / INTERVAL, 4));
}

static void one_long_pause_throttles_nothing(struct kunit *test)
{
	struct dtp_throttle throttle = {};

	dtp_throttle_charge(&throttle, NSEC_PER_SEC, 10ULL * NSEC_PER_SEC);
	KUNIT_EXPECT_FALSE(test, dtp_throttle_active(&throttle, 10ULL * NSEC_PER_SEC));
}

static struct kunit_case cases[] = {
	KUNIT_CASE(a_quarter_of_the_cpu_is_never_throttled),
	KUNIT_CASE(more_is_held_to_a_quarter_plus_the_credit),
	KUNIT_CASE(one_long_pause_throttles_nothing),
	{},
};

static struct kunit_suite throttle_suite = { .name = "dtp_throttle", .test_cases = cases };
kunit_test_suite(throttle_suite);
