// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <kunit/test.h>

#include "ring/ring.h"

#define SIZE DTP_MIN_RING_BYTES

static u64 head, tail;

static int ring_init(struct kunit *test)
{
	head = tail = 0;
	test->priv = dtp_ring_create(SIZE, &head, &tail, NUMA_NO_NODE);
	return test->priv ? 0 : -ENOMEM;
}

static void ring_exit(struct kunit *test)
{
	if (test->priv)
		dtp_ring_destroy(test->priv);
}

static bool put(struct dtp_ring *ring, u32 size, enum dtp_room room)
{
	struct dtp_record *record = dtp_ring_reserve(ring, size, room);

	if (!record)
		return false;
	memset(record, 0xab, size);
	record->size = size;
	dtp_ring_commit(ring, size);
	return true;
}

static void each_kind_of_record_leaves_room_for_the_next(struct kunit *test)
{
	for (int room = DTP_ROOM_SAMPLE; room >= DTP_ROOM_LAST; room--) {
		while (put(test->priv, 32, room))
			;
		KUNIT_EXPECT_EQ(test, head, SIZE / 16 * (16 - room));
	}
}

static void a_record_over_the_end_is_whole(struct kunit *test)
{
	struct dtp_record record;
	u64 position;

	head = tail = 5 * SIZE - 8;
	KUNIT_ASSERT_TRUE(test, put(test->priv, 256, DTP_ROOM_SAMPLE));
	KUNIT_ASSERT_EQ(test, dtp_ring_peek(test->priv, &record, &position), 1);
	KUNIT_EXPECT_EQ(test, record.size, 256);
	KUNIT_EXPECT_NULL(test, memchr_inv(dtp_ring_at(test->priv, 0), 0xab, 248));
	KUNIT_EXPECT_EQ(test, *(u8 *)dtp_ring_at(test->priv, 248), 0);

	dtp_ring_consume(test->priv, position + record.size);
	KUNIT_EXPECT_EQ(test, dtp_ring_peek(test->priv, &record, &position), 0);
}

static void an_impossible_tail_means_full(struct kunit *test)
{
	const u64 tails[] = { 4 * SIZE + 8, 3 * SIZE - 8, U64_MAX, 1ULL << 63 };
	struct dtp_record record;
	u64 position;

	head = 4 * SIZE;
	for (int i = 0; i < ARRAY_SIZE(tails); i++) {
		tail = tails[i];
		KUNIT_EXPECT_NULL(test, dtp_ring_reserve(test->priv, 24, DTP_ROOM_LAST));
		KUNIT_EXPECT_EQ(test, dtp_ring_peek(test->priv, &record, &position), -EIO);
	}
}

static void a_tail_inside_a_record_is_caught(struct kunit *test)
{
	struct dtp_record record;
	u64 position;

	put(test->priv, 256, DTP_ROOM_SAMPLE);
	for (tail = 1; tail < head; tail++)
		KUNIT_ASSERT_EQ(test, dtp_ring_peek(test->priv, &record, &position), -EIO);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(each_kind_of_record_leaves_room_for_the_next),
	KUNIT_CASE(a_record_over_the_end_is_whole),
	KUNIT_CASE(an_impossible_tail_means_full),
	KUNIT_CASE(a_tail_inside_a_record_is_caught),
	{},
};

static struct kunit_suite ring_suite = {
	.name = "dtp_ring", .init = ring_init, .exit = ring_exit, .test_cases = cases
};
kunit_test_suite(ring_suite);
