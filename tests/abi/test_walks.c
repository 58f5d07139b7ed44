// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Walks: what each kind of step copies, how a walk ends, and each refusal. */
#include "walks.h"

#include <sys/wait.h>

#define PAGE 4096
#define MOST_BLOCKS 4096

static const struct dtp_walk_block *blocks[MOST_BLOCKS];
static size_t block_count;

static void prepare(struct client *client)
{
	prepare_at(client, 20 * MS, 0);
}

static void list_blocks(const struct dtp_walked *walked)
{
	const uint8_t *end = (const uint8_t *)walked + walked->section.size, *at = walked->blocks;

	for (block_count = 0; at < end; block_count++) {
		assert_in_range(block_count, 0, MOST_BLOCKS - 1);
		blocks[block_count] = (const void *)at;
		at += sizeof(**blocks) + (blocks[block_count]->size + 7) / 8 * 8;
	}
	assert_ptr_equal(at, end);
}

/* The walk of the next sample, or NULL if that has none. It lasts until the next call. */
static const struct dtp_walked *take(struct client *client)
{
	const struct dtp_sample *sample;
	const struct dtp_walked *walked;
	uint64_t before;

	while (next_sample(client))
		;
	before = totals(client, 1).delivered;
	start(client);
	while (totals(client, 1).delivered == before)
		;
	stop(client);
	sample = next_sample(client);
	assert_non_null(sample);
	walked = find_section(sample, DTP_SECTION_WALK);
	if (walked)
		list_blocks(walked);
	return walked;
}

static void assert_block(size_t position, uint32_t step, const void *address, uint32_t size)
{
	assert_in_range(position, 0, block_count - 1);
	assert_int_equal(blocks[position]->step, step);
	assert_int_equal(blocks[position]->address, (uintptr_t)address);
	assert_int_equal(blocks[position]->size, size);
	if (size)
		assert_memory_equal(blocks[position]->bytes, address, size);
}

static void a_list_is_copied_with_what_its_items_point_to(void **state)
{
	char name[] = "twelve bytes";
	struct node last = { NULL, 2, NULL }, first = { &last, 1, name };
	const struct dtp_origins *origins;
	const struct dtp_walked *walked;

	prepare(*state);
	assert_null(take(*state));
	root.first = &first;
	assert_int_equal(set_steps(*state, ROOT, NODES, { 1, { 2, 8, 16 }, .bytes = 5 }), 0);
	walked = take(*state);
	assert_non_null(walked);
	assert_true(walked->id == ID && !walked->section.flags);
	origins = (const void *)blocks[0]->bytes;
	assert_int_equal(origins->mapping, program.start);
	assert_int_equal(origins->thread_pointer, (uintptr_t)__builtin_thread_pointer());
	assert_int_equal(block_count, 5);
	assert_block(1, 1, &root, sizeof(root));
	assert_block(2, 2, &first, sizeof(first));
	assert_block(3, 3, name + 1, 5);
	assert_memory_equal(blocks[3]->bytes + 5, "\0\0", 3);
	assert_block(4, 2, &last, sizeof(last));

	assert_int_equal(set_walk(*state, NULL, 0), 0);
	assert_null(take(*state));
}

static void an_array_goes_up_to_its_bound_or_down_through_it(void **state)
{
	uint64_t items[] = { 10, 11, 12, 13 };

	prepare(*state);
	root.first = items;
	root.end = &items[3];
	root.index = -1;
	assert_int_equal(set_steps(*state, ROOT, { .base = { 1, 8, 8 } },
				   { .base = { 1, 8, 0 },
				     .bytes = 8,
				     .flags = DTP_STEP_ARRAY,
				     .stride = 8,
				     .bound = 2 }),
			 0);
	take(*state);
	assert_int_equal(block_count, 6);
	assert_block(5, 3, &items[2], 8);

	assert_int_equal(set_steps(*state, ROOT, { .base = { 1, 8, 0 } },
				   { .base = { 1, 8, 8 },
				     .index = { 1, 4, 16 },
				     .scale = 16,
				     .bytes = 8,
				     .flags = DTP_STEP_ARRAY,
				     .stride = -8,
				     .bound = 2 }),
			 0);
	take(*state);
	assert_int_equal(block_count, 5);
	assert_block(3, 3, &items[1], 8);
	assert_block(4, 3, &items[0], 8);
}

static void tags_choose_what_is_followed(void **state)
{
	uint64_t item = 7;

	prepare(*state);
	root.first = (char *)&item + 1;
	assert_int_equal(
		set_steps(*state, ROOT,
			  { .base = { 1, 8, 0 }, .bytes = 8, .flags = DTP_STEP_TAGGED, .tag = 2 },
			  { -1, { 1, 8, 0 }, .bytes = 8, .flags = DTP_STEP_TAGGED, .tag = 1 },
			  { .base = { 1, 8, 0 }, .bytes = 8, .ignored_bits = 3 },
			  { .base = { 2, 8, 0 }, .bytes = 8 }),
		0);
	take(*state);
	assert_int_equal(block_count, 4);
	assert_block(2, 3, &item, 8);
	assert_block(3, 4, &item, 8);
}

static void a_cycle_ends_with_the_room(void **state)
{
	struct node only = { &only };
	const struct dtp_walked *walked;

	prepare(*state);
	root.first = &only;
	assert_int_equal(set_steps(*state, ROOT, NODES), 0);
	walked = take(*state);
	assert_int_equal(walked->section.flags, DTP_SECTION_TRUNCATED);
	assert_in_range(walked->section.size, DTP_WALK_BYTES - 64, DTP_WALK_BYTES);
}

static void nothing_is_paged_in_and_faults_have_a_limit(void **state)
{
	size_t page = getpagesize();
	char *pages =
		mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct node only = { &only, .name = pages + page - 3 };
	unsigned char is_present[2];

	prepare(*state);
	pages[page - 1] = 1;
	root.first = &only;
	assert_int_equal(set_steps(*state, ROOT, NODES, { .base = { 2, 8, 16 }, .bytes = 64 }), 0);
	assert_int_equal(take(*state)->section.flags, DTP_SECTION_INCOMPLETE);
	assert_int_equal(block_count, 2 + 2 * 64);
	assert_block(3, 3, only.name, 3);
	assert_return_code(mincore(pages, 2 * page, is_present), errno);
	assert_int_equal(is_present[1] & 1, 0);
	munmap(pages, 2 * page);
}

static void the_kernels_memory_is_never_copied(void **state)
{
	prepare(*state);
	root.first = &root;
	/* The kernel's text on x86-64, and its own half of the address space on arm64. */
	assert_int_equal(set_steps(*state, ROOT,
				   { (int64_t)(0xffffffff81000000 - (uintptr_t)&root),
				     { 1, 8, 0 },
				     .bytes = PAGE }),
			 0);
	take(*state);
	assert_block(2, 2, (void *)(uintptr_t)0xffffffff81000000, 0);
}

/* What has been seen is forgotten every few seconds, but not twice in three samples. */
static void a_name_is_copied_at_first_sight(void **state)
{
	struct node only = { NULL, 1, "a name" };
	size_t repeats = 0;

	prepare(*state);
	root.first = &only;
	assert_int_equal(
		set_steps(*state, ROOT,
			  { .base = { 1, 8, 0 }, .bytes = sizeof(only), .flags = DTP_STEP_CHECK },
			  { .base = { 2, 8, 16 }, .bytes = 4, .flags = DTP_STEP_ONCE }),
		0);
	for (; only.value < 3; only.value++) {
		take(*state);
		assert_int_equal(block_count, 4);
		take(*state);
		repeats += block_count == 4;
	}
	assert_in_range(repeats, 0, 1);
}

static void bad_walks(void **state)
{
	const struct dtp_step good = { .base = FROM_MAPPING, .bytes = 16 }, bad[] = {
		{},
		{ .base = { 2, 8, 0 } },
		{ .base = { 1, 8, 16 } },
		{ .base = { 1, 8, 4 } },
		{ .base = { 1, 4, 0 } },
		{ .base = { 0, 8, 24 } },
		{ .base = FROM_MAPPING, .index = { 1, 2, 0 } },
		{ .base = FROM_MAPPING, .index = { 1, 0, 0 } },
		{ .base = FROM_MAPPING, .index = { 1, 4, 16 } },
		{ .base = FROM_MAPPING, .bytes = DTP_MAX_STEP_BYTES + 1 },
		{ .base = FROM_MAPPING, .flags = 1 << 5 },
		{ .base = FROM_MAPPING, .tag = 1 },
		{ .base = FROM_MAPPING, .flags = DTP_STEP_TAGGED, .tag = 8 },
		{ .base = FROM_MAPPING, .bytes = 16, .next_at = 8 },
		{ .base = FROM_MAPPING, .bytes = 15, .next_at = 8, .flags = DTP_STEP_LIST },
		{ .base = FROM_MAPPING, .bytes = 16, .next_at = 4, .flags = DTP_STEP_LIST },
		{ .base = FROM_MAPPING, .stride = 8 },
		{ .base = FROM_MAPPING, .flags = DTP_STEP_ARRAY, .bound = 1 },
		{ .base = FROM_MAPPING, .flags = DTP_STEP_ARRAY, .stride = 8 },
		{ .base = FROM_MAPPING, .flags = DTP_STEP_ARRAY, .stride = 8, .bound = 2 },
		{ .base = FROM_MAPPING,
		  .bytes = 8,
		  .flags = DTP_STEP_ARRAY | DTP_STEP_LIST,
		  .stride = 8,
		  .bound = 1 },
	};

	assert_int_equal(set_steps(*state, good), ENXIO);
	assert_int_equal(try_add(*state, .kind = DTP_PROFILE, .interval_ns = SECOND,
				 .captures = DTP_CAPTURE_WALKS),
			 EINVAL);
	assert_int_equal(try_add(*state, .kind = DTP_PROFILE, .interval_ns = SECOND,
				 .captures = DTP_CAPTURE_WALKS | DTP_CAPTURE_LAYOUT),
			 ENXIO);
	assert_int_equal(try_setup(*state, .flags = DTP_SETUP_WALKS), EINVAL);
	set_up(*state, .flags = DTP_SETUP_WALKS, .layout_bytes = DTP_MIN_LAYOUT_BYTES);
	for (size_t i = 0; i < sizeof(bad) / sizeof(*bad); i++)
		if (set_steps(*state, good, bad[i]) != EINVAL)
			fail_msg("step %zu was not refused", i);
	assert_int_equal(set_steps(*state, good, NODES, NODES), 0);
	assert_int_equal(set_steps(*state, good, NODES, NODES, NODES), EINVAL);
	assert_int_equal(try_walk(*state, .slot = DTP_MAX_WALKS), EINVAL);
	assert_int_equal(try_walk(*state, .step_count = DTP_MAX_STEPS + 1), EINVAL);
	assert_int_equal(try_walk(*state, .file.reserved = 1), EINVAL);
	assert_int_equal(try_walk(*state, .step_count = 1), EFAULT);
}

static void a_walk_needs_cap_sys_admin(void **state)
{
	int status;

	set_up(*state, .flags = DTP_SETUP_WALKS, .layout_bytes = DTP_MIN_LAYOUT_BYTES);
	if (!fork())
		_exit(setuid(65534) ?: try_walk(*state));
	wait(&status);
	assert_int_equal(WEXITSTATUS(status), EPERM);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_list_is_copied_with_what_its_items_point_to),
		TEST(an_array_goes_up_to_its_bound_or_down_through_it),
		TEST(tags_choose_what_is_followed),
		TEST(a_cycle_ends_with_the_room),
		TEST(nothing_is_paged_in_and_faults_have_a_limit),
		TEST(the_kernels_memory_is_never_copied),
		TEST(a_name_is_copied_at_first_sight),
		TEST(bad_walks),
		TEST(a_walk_needs_cap_sys_admin),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
