// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <kunit/test.h>

#include "base/caps.h"

static void a_refused_rate_charges_no_cpu(struct kunit *test)
{
	const struct cpumask *last = cpumask_of(cpumask_last(cpu_possible_mask));
	u64 cap = dtp_caps.max_rate_hz * 1000ULL;

	KUNIT_ASSERT_EQ(test, dtp_caps_get_rate(last, cap), 0);
	KUNIT_EXPECT_EQ(test, dtp_caps_get_rate(cpu_possible_mask, 1), -EDQUOT);
	dtp_caps_put_rate(last, cap);
	KUNIT_ASSERT_EQ(test, dtp_caps_get_rate(cpu_possible_mask, cap), 0);
	dtp_caps_put_rate(cpu_possible_mask, cap);
}

static void memory_is_capped_to_the_byte(struct kunit *test)
{
	dtp_caps.max_buffer_kb = 64;
	KUNIT_ASSERT_EQ(test, dtp_caps_get_memory(65535), 0);
	KUNIT_EXPECT_EQ(test, dtp_caps_get_memory(2), -EDQUOT);
	KUNIT_EXPECT_EQ(test, dtp_caps_get_memory(1), 0);
	dtp_caps_put_memory(65536);
}

static void a_rate_costs_no_more_than_its_name_says(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, dtp_millihertz(NSEC_PER_SEC / 97), 97000);
	KUNIT_EXPECT_EQ(test, dtp_millihertz(NSEC_PER_SEC / 997), 997000);
	KUNIT_EXPECT_EQ(test, dtp_millihertz(NSEC_PER_SEC / 4999), 4999000);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(a_refused_rate_charges_no_cpu),
	KUNIT_CASE(memory_is_capped_to_the_byte),
	KUNIT_CASE(a_rate_costs_no_more_than_its_name_says),
	{},
};

static struct kunit_suite caps_suite = { .name = "dtp_caps", .test_cases = cases };
kunit_test_suite(caps_suite);
