// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Many rings, read in one time order and up to a watermark. */
#include "unit.h"

#include <stdio.h>

#include "source/device/merge.h"

#define RINGS 7
#define RING_BYTES 256
#define RECORD sizeof(struct dtp_record)

static struct {
	uint64_t words[2 * RING_BYTES / 8], head, tail;
} memory[RINGS + 1];
static struct ring rings[RINGS + 1]; /* the last is never mapped */
static struct merge merge;

/* Positions start just short of 2^64, so both they and the rings wrap. */
static int set_up(void **state)
{
	(void)state;
	for (int i = 0; i <= RINGS; i++) {
		memory[i].head = memory[i].tail = -UINT64_C(16);
		rings[i] = (struct ring){ memory[i].words, RING_BYTES, &memory[i].head,
					  &memory[i].tail };
	}
	rings[RINGS].data = NULL;
	merge_init(&merge, rings, ARRAY_SIZE(rings));
	return 0;
}

static int tear_down(void **state)
{
	(void)state;
	merge_deinit(&merge);
	return 0;
}

#define test_with_rings(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

static void put(uint32_t cpu, uint64_t time, uint32_t size)
{
	struct dtp_record record = { .size = size, .cpu = cpu, .time = time };
	char *bytes = (char *)memory[cpu].words;

	for (size_t i = 0; i < RECORD; i += 8, memory[cpu].head += 8) {
		char *at = bytes + memory[cpu].head % RING_BYTES;

		memcpy(at, (const char *)&record + i, 8);
		memcpy(at + RING_BYTES, at, 8);
	}
}

/* Each record reads as TIME@CPU. */
static void assert_round(uint64_t watermark, const char *expected)
{
	const struct dtp_record *record = merge_first(&merge, watermark);
	char text[128] = "";

	for (size_t at = 0; record; record = merge_next(&merge))
		at += snprintf(text + at, sizeof(text) - at, "%llu@%u ", record->time, record->cpu);
	assert_string_equal(text, expected);
}

static void the_watermark_holds_back_its_own_time(void **state)
{
	(void)state;
	assert_round(100, "");
	put(2, 5, RECORD);
	put(2, 5, RECORD);
	put(2, 9, RECORD);
	put(0, 5, RECORD);
	put(1, 4, RECORD);
	assert_round(4, "");
	assert_round(9, "4@1 5@0 5@2 5@2 ");
	assert_int_equal(memory[2].head - memory[2].tail, RECORD);
	put(0, 9, RECORD);
	assert_round(10, "9@0 9@2 ");
	assert_false(merge.corrupt);
}

static void random_rounds_come_out_whole_and_in_order(void **state)
{
	uint64_t last = 0, pending = 0;
	unsigned int seed = 1;

	(void)state;
	for (uint64_t start = 0; start < 10000; start += 10) {
		const struct dtp_record *record;

		for (int n = 0; n < 10 * RINGS; n++)
			if (rand_r(&seed) % 4 == 0) {
				put(n % RINGS, start + n / RINGS, RECORD);
				pending++;
			}
		for (record = merge_first(&merge, start + 10); record;
		     record = merge_next(&merge)) {
			assert_true(record->time * RINGS + record->cpu >= last);
			last = record->time * RINGS + record->cpu + 1;
			pending--;
		}
		assert_int_equal(pending, 0);
	}
}

static void a_bad_size_stops_only_its_ring(void **state)
{
	static const uint32_t sizes[] = { 0, RECORD - 8, RECORD + 4, RECORD + 8, -8U };

	(void)state;
	for (each_row(size, sizes)) {
		merge.corrupt = false;
		memory[0].tail = memory[0].head;
		put(0, 1, RECORD);
		put(0, 2, *size);
		put(1, 3, RECORD);
		assert_round(9, "1@0 3@1 ");
		assert_true(merge.corrupt);
	}
}

static void a_head_beyond_the_ring_is_corrupt(void **state)
{
	(void)state;
	put(0, 1, RECORD);
	memory[0].head += RING_BYTES;
	assert_round(9, "");
	assert_true(merge.corrupt);
}

static bool has_time(const struct dtp_record *record, const void *time)
{
	return record->time == *(const uint64_t *)time;
}

static void looking_ahead_takes_nothing(void **state)
{
	(void)state;
	put(3, 1, RECORD);
	put(3, 7, RECORD);
	put(3, 8, RECORD);
	assert_round(2, "1@3 ");
	assert_true(rings_hold(merge.rings, merge.ring_count, has_time, &(uint64_t){ 8 }));
	assert_false(rings_hold(merge.rings, merge.ring_count, has_time, &(uint64_t){ 1 }));
	assert_round(9, "7@3 8@3 ");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		test_with_rings(the_watermark_holds_back_its_own_time),
		test_with_rings(random_rounds_come_out_whole_and_in_order),
		test_with_rings(a_bad_size_stops_only_its_ring),
		test_with_rings(a_head_beyond_the_ring_is_corrupt),
		test_with_rings(looking_ahead_takes_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
