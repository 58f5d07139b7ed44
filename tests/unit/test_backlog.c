// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Records leave the rings whole and in order, and wait within a cap. */
#include "unit.h"

#include <stdio.h>
#include <sys/mman.h>

#include "../feed/records.h"
#include "source/device/backlog.h"
#include "source/device/merge.h"
#include "source/device/sizing.h"

#define CPUS 3
#define RING_BYTES (64UL << 10)
#define CAP (1 << 20)
#define MB(count) ((uint64_t)(count) << 20)

static struct fed_rings rings;
static struct ring sources[CPUS];
static struct backlog backlog;
static struct merge merge;

/* Positions start just short of 2^64, so both they and the rings wrap. */
static int set_up(void **state)
{
	(void)state;
	fed_rings_init(&rings, CPUS, RING_BYTES, -UINT64_C(40));
	fed_rings_share(&rings);
	for (uint32_t cpu = 0; cpu < CPUS; cpu++) {
		sources[cpu] = rings.per_cpu[cpu];
		sources[cpu].data = fed_map_ring(&rings, cpu);
	}
	backlog_init(&backlog, sources, CPUS, CAP);
	merge_init(&merge, NULL, CPUS);
	return 0;
}

static int tear_down(void **state)
{
	(void)state;
	merge_deinit(&merge);
	backlog_deinit(&backlog);
	for (uint32_t cpu = 0; cpu < CPUS; cpu++)
		munmap((void *)sources[cpu].data, 2 * RING_BYTES);
	fed_rings_deinit(&rings);
	return 0;
}

#define test_with_rings(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

/* Every word of its one section is its time. */
static void put(uint32_t cpu, uint64_t time, size_t words)
{
	struct dtp_record *record = fed_begin_sample(
		&rings, &(struct dtp_sample){ .record = { .cpu = cpu, .time = time } });
	uint64_t *contents = fed_add_section(record, DTP_SECTION_USER_BYTES, 0, NULL, words);

	for (size_t i = 0; i < words; i++)
		contents[i] = time;
	fed_commit(&rings, record);
}

static void repay(void)
{
	assert_true(backlog_repay(&backlog));
	for (uint32_t cpu = 0; cpu < CPUS; cpu++)
		sources[cpu].data = sources[cpu].data ?: fed_map_ring(&rings, cpu);
}

static bool add(uint64_t watermark)
{
	repay();
	return backlog_copy(&backlog, &(struct dtp_sync){ .watermark = watermark });
}

static void borrow(uint64_t watermark)
{
	assert_true(backlog_borrow(&backlog, &(struct dtp_sync){ .watermark = watermark }));
}

/* The oldest batch must have exactly these times. Returns the one after its last. */
static uint64_t take(uint64_t time)
{
	const struct dtp_record *record;

	merge.rings = backlog.oldest->rings;
	merge.ring_count = backlog.oldest->ring_count;
	for (record = merge_first(&merge, UINT64_MAX); record; record = merge_next(&merge)) {
		const uint64_t *end = (const void *)record + record->size;
		const uint64_t *word = (const void *)record + record->fixed_size;

		assert_int_equal(record->time, time);
		while (++word < end)
			assert_int_equal(*word, time);
		time++;
	}
	assert_int_equal(time, backlog.oldest->sync.watermark);
	backlog_remove_oldest(&backlog);
	return time;
}

static void a_batch_ends_at_its_watermark(void **state)
{
	(void)state;
	for (uint64_t time = 0; time < 6; time++)
		put(time % 2 * 2, time, 1);
	assert_true(add(3));
	assert_true(add(3));
	assert_true(add(6));
	assert_int_equal(fed_unread_bytes(&rings, 0) + fed_unread_bytes(&rings, 2), 0);
	assert_int_equal(take(take(take(0))), 6);
	assert_null(backlog.oldest);
	assert_int_equal(backlog.bytes, 0);
}

static void a_sink_that_keeps_up_reads_in_place(void **state)
{
	(void)state;
	for (uint64_t time = 0; time < 100; time++) {
		put(1, time, 1000);
		borrow(time + 1);
		assert_ptr_equal(backlog.oldest->rings->data, sources[1].data);
		assert_true(fed_unread_bytes(&rings, 1) > 8000);
		take(time);
		assert_int_equal(fed_unread_bytes(&rings, 1), 0);
	}
}

static void a_repaid_batch_outlasts_its_place_in_the_ring(void **state)
{
	(void)state;
	put(1, 0, 1000);
	put(1, 1, 1000);
	borrow(2);
	repay();
	assert_int_equal(fed_unread_bytes(&rings, 1), 0);
	for (uint64_t time = 2; time < 20; time++) {
		put(1, time, 1000);
		assert_true(add(time + 1));
	}
	for (uint64_t time = 0; time < 20;)
		time = take(time);
	assert_int_equal(backlog.bytes, 0);
}

static void nothing_is_lost_however_far_the_sink_lags(void **state)
{
	uint64_t written = 0, read = 0;
	unsigned int seed = 1, refusals = 0;

	(void)state;
	for (int round = 0; round < 2000; round++) {
		for (int count = rand_r(&seed) % 8; count; count--)
			put(rand_r(&seed) % CPUS, written++, rand_r(&seed) % 1000);
		if (!backlog.oldest)
			borrow(written);
		for (; !add(written); refusals++)
			read = take(read);
		assert_in_range(backlog.bytes, 1, CAP);
		while (backlog.oldest && round / 200 % 2 && rand_r(&seed) % 3)
			read = take(read);
	}
	while (backlog.oldest)
		read = take(read);
	assert_int_equal(read, written);
	assert_true(refusals > 100);
	assert_false(merge.corrupt);
}

static void a_full_backlog_leaves_the_records_in_their_ring(void **state)
{
	uint64_t time = 0;

	(void)state;
	assert_true(add(0));
	do
		put(1, time++, 4000);
	while (add(time));
	assert_in_range(fed_unread_bytes(&rings, 1), 32000, 32200);
	take(0);
	assert_true(backlog_is_full(&backlog));
	take(0);
	assert_false(backlog_is_full(&backlog));
	assert_true(add(time));
	assert_int_equal(fed_unread_bytes(&rings, 1), 0);
}

static void a_first_batch_may_pass_the_cap(void **state)
{
	(void)state;
	backlog.most_bytes = 1;
	put(0, 0, 100);
	assert_true(add(1));
	assert_false(add(1));
	take(0);
	assert_true(add(1));
}

static void damage_reaches_the_merge(void **state)
{
	(void)state;
	put(0, 0, 1);
	fed_put(&rings, 0, &(struct dtp_record){ .size = 7 }, sizeof(struct dtp_record));
	assert_true(add(1));
	take(0);
	assert_true(merge.corrupt);
}

static bool has_time(const struct dtp_record *record, const void *time)
{
	return record->time == *(const uint64_t *)time;
}

static void unread_records_are_found_wherever_they_wait(void **state)
{
	(void)state;
	for (uint64_t time = 0; time < 4; time++)
		put(1, time, 1);
	for (uint64_t time = 1; time < 4; time++)
		assert_true(add(time));
	take(0);
	for (uint64_t time = 0; time < 5; time++)
		assert_int_equal(backlog_holds(&backlog, has_time, &time), time >= 1 && time <= 3);
	take(take(1));
	borrow(4);
	*backlog.oldest->rings->tail = *backlog.oldest->rings->head;
	assert_false(backlog_holds(&backlog, has_time, &(uint64_t){ 3 }));
}

/* The flags that /proc gives for the mapping with this address. */
static void read_mapping_flags(const void *address, char *line, int size)
{
	FILE *file = fopen("/proc/self/smaps", "re");
	bool is_inside = false;

	while (fgets(line, size, file) && !(is_inside && !strncmp(line, "VmFlags:", 8))) {
		char *end;
		uintptr_t start = strtoul(line, &end, 16);

		if (*end == '-')
			is_inside = start <= (uintptr_t)address &&
				    (uintptr_t)address < strtoul(end + 1, NULL, 16);
	}
	fclose(file);
}

static void records_reach_no_core_dump_and_no_child(void **state)
{
	char flags[512];

	(void)state;
	put(0, 0, 1);
	put(0, 1, 1);
	borrow(1);
	assert_true(add(2));
	for (const struct batch *batch = backlog.oldest; batch; batch = batch->next) {
		read_mapping_flags(batch->rings->data, flags, sizeof(flags));
		assert_non_null(strstr(flags, " dd "));
		assert_non_null(strstr(flags, " dc "));
	}
}

static void the_cap_follows_the_rings_and_the_memory(void **state)
{
	(void)state;
	assert_int_equal(sizing_backlog(MB(16), MB(16), 2, UINT64_MAX), MB(512));
	assert_int_equal(sizing_backlog(MB(64), MB(16), 2, UINT64_MAX), MB(512));
	assert_int_equal(sizing_backlog(MB(1), MB(16), 2, UINT64_MAX), MB(2));
	assert_int_equal(sizing_backlog(MB(16), MB(16), 16, UINT64_MAX), MB(1024));
	assert_int_equal(sizing_backlog(MB(16), MB(16), 2, MB(400)), MB(100));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		test_with_rings(a_batch_ends_at_its_watermark),
		test_with_rings(a_sink_that_keeps_up_reads_in_place),
		test_with_rings(a_repaid_batch_outlasts_its_place_in_the_ring),
		test_with_rings(nothing_is_lost_however_far_the_sink_lags),
		test_with_rings(a_full_backlog_leaves_the_records_in_their_ring),
		test_with_rings(a_first_batch_may_pass_the_cap),
		test_with_rings(damage_reaches_the_merge),
		test_with_rings(unread_records_are_found_wherever_they_wait),
		test_with_rings(records_reach_no_core_dump_and_no_child),
		cmocka_unit_test(the_cap_follows_the_rings_and_the_memory),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
