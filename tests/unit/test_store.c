// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The store: what has one id, what outlasts forgetting, and what a late name does. */
#include "unit.h"

#include <stdio.h>
#include <sys/param.h>

#include "frames/store.h"

#define test_with_store(test) cmocka_unit_test_setup_teardown(test, open_store, close_store)

#define STACKS 1000000

static struct store store;

static int open_store(void **state)
{
	(void)state;
	store_init(&store);
	return 0;
}

static int close_store(void **state)
{
	(void)state;
	store_deinit(&store);
	return 0;
}

/* Adds each row twice. Each must get an id of its own, and the same one again. */
#define assert_one_id_each(kind, rows) \
	do { \
		size_t first = store.kind##_ids.count; \
\
		for (size_t i = 0; i < 2 * ARRAY_SIZE(rows); i++) \
			assert_int_equal(store_add_##kind(&store, &(rows)[i % ARRAY_SIZE(rows)]), \
					 first + i % ARRAY_SIZE(rows)); \
	} while (0)

static void only_equal_code_has_one_id(void **state)
{
	static const struct code_module modules[] = {
		{ "a", "" },
		{ "", "a" },
		{ "a", "", .kind = CODE_USER },
		{ "a", "", { { 0 }, 1 } },
		{ "a", "", { { 1 }, 1 } },
		{ "a", "", { { 1 }, 1, .is_derived = true } },
	};
	static const struct code_function functions[] = {
		{ "f" }, { "f", 1 }, { "f", 0, 1 }, { "12345678" }, { "123456789" },
	};
	const struct frame frames[] = {
		{ 1 },
		{ 2 },
		{ 1, .file_offset = 1 },
		{ 1, .source_file = store_add_text(&store, "a.c") },
		{ 1, .line = 1 },
		{ 1, .function = 1 },
		{ 1, .is_return = true },
	};

	(void)state;
	assert_one_id_each(module, modules);
	assert_one_id_each(function, functions);
	assert_one_id_each(frame, frames);
	assert_ptr_equal(store_add_text(&store, "a.c"), frames[3].source_file);
}

static void only_equal_stacks_and_threads_have_one_id(void **state)
{
	static const uint32_t frames[] = { 1, 0, 2 };
	static const struct stack stacks[] = {
		{ frames, { 1 } },
		{ frames, { 2 } },
		{ frames + 1, { 2 } },
		{ frames, { 1 }, { 1 } },
		{ frames, {}, { 2 } },
		{ frames, { 1, true } },
		{ frames, { 1, 0, true } },
		{ frames, {}, { 2, true } },
		{ frames, {}, { 2, 0, true } },
	};
	static const struct thread threads[] = {
		{ .cgroup = "" },
		{ .cgroup = "/" },
		{ .cgroup = "", .pid = 1 },
		{ .cgroup = "", .tid = 1 },
		{ .cgroup = "", .comm = "a" },
		{ .cgroup = "", .foreign = true },
		{ .cgroup = "", .process_name = "a" },
		{ .cgroup = "", .start_time = 1 },
		{ .cgroup = "", .cgroup_id = 1 },
		{ .cgroup = "", .ppid = 1 },
		{ .cgroup = "", .uid = 1 },
		{ .cgroup = "", .gid = 1 },
		{ .cgroup = "", .priority = -1 },
		{ .cgroup = "", .priority = -1, .policy = 1 },
	};

	(void)state;
	assert_one_id_each(stack, stacks);
	assert_one_id_each(thread, threads);
	assert_int_equal(store_add_stack(&store, &(struct stack){ frames }), EMPTY_STACK);
}

/* Its function and its module are its own, and are named after the number. */
static uint32_t add_frame(uint32_t number)
{
	char name[16];
	struct code_function function = { name, number };

	snprintf(name, sizeof(name), "%u", number);
	function.module = store_add_module(&store, &(struct code_module){ name, name });
	return store_add_frame(
		&store, &(struct frame){ .address = number,
					 .function = store_add_function(&store, &function) });
}

static uint32_t add_stack(uint32_t number)
{
	const uint32_t frames[] = { add_frame(2 * number), add_frame(2 * number + 1) };

	return store_add_stack(&store, &(struct stack){ frames, { 1 }, { 1, true } });
}

static uint32_t add_thread(uint32_t number)
{
	char cgroup[16];

	snprintf(cgroup, sizeof(cgroup), "%u", number);
	return store_add_thread(&store, &(struct thread){ .tid = number, .cgroup = cgroup });
}

static void assert_frame_is(uint32_t frame, uint32_t number)
{
	assert_int_equal(store.frames[frame].address, number);
	assert_int_equal(strtoul(frame_function(&store, frame)->name, NULL, 10), number);
	assert_int_equal(strtoul(frame_module(&store, frame)->path, NULL, 10), number);
	assert_int_equal(add_frame(number), frame);
}

static void add_others(uint32_t round)
{
	for (uint32_t number = 1000 * round; number < 1000 * round + 100; number++) {
		add_stack(number);
		add_thread(number);
	}
}

static size_t id_count(void)
{
	return store.module_ids.count + store.function_ids.count + store.frame_ids.count +
	       store.stack_ids.count + store.thread_ids.count;
}

static void what_is_kept_reads_the_same_and_other_ids_are_reused(void **state)
{
	uint32_t stack, frame, thread;
	size_t ids;

	(void)state;
	add_others(1);
	stack = add_stack(5);
	frame = add_frame(7);
	thread = add_thread(9);
	ids = id_count();
	for (uint32_t round = 2; round < 6; round++) {
		store_begin_forgetting(&store);
		store_keep_stack(&store, stack);
		store_keep_frame(&store, frame);
		store_keep_thread(&store, thread);
		store_forget(&store);
		assert_int_equal(stack_depth(&store.stacks[FIXED_STACKS]), 0);
		add_others(round);
		assert_frame_is(store.stacks[stack].frames[0], 10);
		assert_frame_is(store.stacks[stack].frames[1], 11);
		assert_frame_is(frame, 7);
		assert_string_equal(store.threads[thread].cgroup, "9");
		assert_true(add_stack(5) == stack && add_thread(9) == thread);
		assert_int_equal(id_count(), ids);
	}
	assert_string_equal(frame_function(&store, store.stacks[STACKS_DROPPED].frames[0])->name,
			    LOST_NAME);
}

static void bytes_level_off(void **state)
{
	size_t peaks[2] = {};
	uint32_t frames[1000];

	(void)state;
	for (uint32_t i = 0; i < ARRAY_SIZE(frames); i++)
		frames[i] = add_frame(i);
	for (uint32_t n = 0; n < STACKS; n++) {
		const uint32_t own[16] = { frames[n % 1000], frames[n / 1000] };
		size_t *peak = &peaks[n >= STACKS / 2];

		store_add_stack(&store, &(struct stack){ own, .user.depth = ARRAY_SIZE(own) });
		*peak = MAX(*peak, store.bytes);
		if (!store_should_forget(&store))
			continue;
		store_begin_forgetting(&store);
		for (uint32_t i = 0; i < ARRAY_SIZE(frames); i++)
			store_keep_frame(&store, frames[i]);
		store_forget(&store);
	}
	assert_in_range(store.generation, 3, 20);
	assert_in_range(peaks[1], 1, peaks[0] + peaks[0] / 100);
	assert_in_range(store.stack_ids.count, 1, STACKS / 3);
}

static uint32_t current_id(uint32_t frame)
{
	return store_add_frame(&store, &store.frames[frame]);
}

static void a_renamed_frame_and_its_twin_go_by_one_id(void **state)
{
	uint32_t first = store_add_bare_frame(&store, 0x18), second;

	(void)state;
	store_name_frame(&store, first, "late", 0x10);
	assert_int_equal(current_id(first), first);
	second = store_add_bare_frame(&store, 0x18);
	assert_int_not_equal(second, first);
	store_name_frame(&store, second, "late", 0x10);
	assert_int_equal(current_id(second), current_id(first));

	store_begin_forgetting(&store);
	store_keep_frame(&store, second);
	store_forget(&store);
	assert_string_equal(frame_function(&store, current_id(second))->name, "late");
	assert_int_equal(current_id(current_id(second)), current_id(second));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		test_with_store(only_equal_code_has_one_id),
		test_with_store(only_equal_stacks_and_threads_have_one_id),
		test_with_store(what_is_kept_reads_the_same_and_other_ids_are_reused),
		test_with_store(bytes_level_off),
		test_with_store(a_renamed_frame_and_its_twin_go_by_one_id),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
