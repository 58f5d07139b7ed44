// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* From a record's user side to what a sink sees of it, and the room that it takes. */
#include "world.h"

#include "../feed/records.h"
#include "source/device/record.h"
#include "source/device/resolver.h"
#include "source/device/sizing.h"
#include "source/stack_tally.h"

#define SAMPLE sizeof(struct dtp_sample)
#define STACK 0x7ffc0000
#define X86_SP 7
#define KB(count) ((uint64_t)(count) << 10)

static union {
	struct dtp_record record;
	uint64_t words[128];
} raw;
static struct resolver *resolver;
static struct event event;
static struct user_side side;

static __attribute__((noinline)) int leaf(int number)
{
	return number + world.offers;
}

static __attribute__((noinline)) uint64_t return_address(void)
{
	return (uintptr_t)__builtin_return_address(0);
}

static __attribute__((noinline)) uint64_t caller(void)
{
	volatile uint64_t address = return_address();

	return address;
}

static void begin_record(void)
{
	memset(&raw, 0, sizeof(raw));
	raw.record = (struct dtp_record){ SAMPLE, DTP_RECORD_SAMPLE, SAMPLE, .probe = 1 };
}

static const struct sample *resolve(uint64_t layout, struct probe_request probe)
{
	resolver_destroy(resolver);
	resolver = resolver_create(world.spaces, &probe, 1);
	if (layout)
		fed_add_section(&raw.record, DTP_SECTION_LAYOUT, 0, &layout, 1);
	assert_int_equal(record_decode(&raw.record, &event, &side), RECORD_EVENT);
	resolver_complete(resolver, &side, &event);
	return &event.sample;
}

static void a_copy_is_unwound_and_keyed(void **state)
{
	uint64_t regs[1 + 16] = { (uintptr_t)leaf, [1 + X86_SP] = STACK };
	const struct sample *sample;

	(void)state;
#ifndef __x86_64__
	skip();
#endif
	map_program(1, "/proc/self/exe", world.bias);
	begin_record();
	fed_add_section(&raw.record, DTP_SECTION_USER_REGS, 0, regs, ARRAY_SIZE(regs));
	fed_add_section(&raw.record, DTP_SECTION_USER_BYTES, 0, (uint64_t[]){ 0x1000, 0 }, 2);
	fed_add_section(&raw.record, DTP_SECTION_USER_BYTES, 0, (uint64_t[]){ STACK, caller() }, 2);
	sample = resolve(1, (struct probe_request){ .user_frames = 9, .user_names = true });
	assert_int_equal(sample->user_stack.depth, 2);
	assert_int_equal(sample->user_stack.frames[1], caller());
	assert_true(sample->user_stack.incomplete && !sample->user_stack.truncated);
	assert_string_equal(name_of(sample->user_keys[0]), "exe`leaf");
	assert_string_equal(user_names_name(world.names, sample->user_keys[1]).name, "caller");
}

static void a_chain_ends_where_it_leaves_the_code(void **state)
{
	const struct dtp_mapping code = { 0x1000, 0x9000, .kind = DTP_MAPPING_ANONYMOUS };
	struct user_layout *layout = add_layout(1, &code, NULL, 1);
	const struct sample *sample;

	(void)state;
	begin_record();
	fed_add_section(&raw.record, DTP_SECTION_USER_STACK, 0,
			(uint64_t[]){ 0x1010, 0x2020, 0xdead0 }, 3);
	sample = resolve(1, (struct probe_request){ .user_frames = 9 });
	assert_ptr_equal(sample->layout, layout);
	assert_int_equal(sample->user_stack.depth, 2);
	assert_true(sample->user_stack.incomplete);
	assert_null(sample->user_keys);
}

static void a_lost_layout_leaves_the_pc_alone(void **state)
{
	const struct sample *sample;

	(void)state;
	begin_record();
	fed_add_section(&raw.record, DTP_SECTION_USER_STACK, DTP_SECTION_TRUNCATED,
			(uint64_t[]){ 0x10, 0x20 }, 2);
	sample = resolve(7, (struct probe_request){ .user_frames = 2, .user_names = true });
	assert_null(sample->layout);
	assert_int_equal(sample->user_stack.depth, 1);
	assert_true(sample->user_stack.incomplete && !sample->user_stack.truncated);
	assert_string_equal(name_of(sample->user_keys[0]), "0x10");
}

static void a_kernel_thread_has_no_user_stack(void **state)
{
	const struct sample *sample;

	(void)state;
	begin_record();
	sample = resolve(0, (struct probe_request){ .user_frames = 2, .user_names = true });
	assert_true(!sample->layout && !sample->user_stack.depth && !sample->user_stack.incomplete);
}

static void empty_user_sections_are_corrupt(void **state)
{
	(void)state;
	for (int type = DTP_SECTION_USER_REGS; type <= DTP_SECTION_LAYOUT; type++) {
		begin_record();
		fed_add_section(&raw.record, type, 0, (uint64_t[]){ 0 }, 0);
		assert_int_equal(record_decode(&raw.record, &event, &side), RECORD_CORRUPT);
	}
}

static void rings_allow_for_copies(void **state)
{
	static const struct {
		uint32_t hz, user_bytes, cpus;
		uint64_t least, usual;
	} rows[] = {
		{ 1, 64 << 10, 4, KB(256), KB(256) },
		{ 97, 64 << 10, 4, KB(256), KB(2048) },
		{ 97, 0, 4, KB(256), KB(8192) },
		{ 997, 0, 4, KB(256), KB(16384) },
		{ 4999, 0, 4, KB(256), KB(16384) },
		{ 4999, 0, 96, KB(256), KB(2048) },
		{ 97, DTP_MAX_USER_BYTES, 256, KB(4096), KB(4096) },
	};

	(void)state;
	for (each_row(row, rows)) {
		const struct probe_request probe = { .interval_ns = NS_PER_SECOND / row->hz,
						     .user_frames = DTP_MAX_FRAMES,
						     .user_bytes = row->user_bytes };

		assert_int_equal(sizing_least(&probe, 1), row->least);
		assert_int_equal(sizing_default(&probe, 1, row->cpus), row->usual);
	}
	assert_int_equal(sizing_layouts(2), KB(8192));
	assert_int_equal(sizing_layouts(64), KB(16384));
}

static void the_tally_tells_of_flawed_stacks_only(void **state)
{
	struct stack_tally tally = {};
	char *message;

	(void)state;
	stack_tally_add(&tally, &(struct stack){}, false);
	stack_tally_add(&tally, &(struct stack){ .depth = 1 }, true);
	assert_null(stack_tally_message(&tally));
	stack_tally_add(&tally, &(struct stack){ .depth = 1, .incomplete = true }, false);
	message = stack_tally_message(&tally);
	assert_string_equal(message, "2 user stacks: 1 incomplete, 1 unnamed (mappings lost)");
	free(message);
}

/* Leaves the resolver with all that it has learnt. */
static const char *second_frame_in(uint64_t layout)
{
	uint64_t call = BASE + caller() - world.bias;

	begin_record();
	fed_add_section(&raw.record, DTP_SECTION_USER_STACK, 0,
			(uint64_t[]){ call, call, call, call }, 4);
	fed_add_section(&raw.record, DTP_SECTION_LAYOUT, 0, &layout, 1);
	assert_int_equal(record_decode(&raw.record, &event, &side), RECORD_EVENT);
	resolver_complete(resolver, &side, &event);
	if (event.sample.user_stack.depth < 2)
		return "";
	return user_names_name(world.names, event.sample.user_keys[1]).module;
}

static void one_address_follows_layouts_that_come_late_and_are_replaced(void **state)
{
	(void)state;
	copy_program("first");
	copy_program("second");
	begin_record();
	resolve(0, (struct probe_request){ .user_frames = 9, .user_names = true });
	assert_string_equal(second_frame_in(1), "");
	map_program(1, "first", BASE);
	assert_string_equal(second_frame_in(1), "first");
	map_program(1, "second", BASE);
	assert_string_equal(second_frame_in(2), "second");
	assert_string_equal(second_frame_in(1), "first");
	end_space(1);
	assert_string_equal(second_frame_in(1), "");
	assert_string_equal(second_frame_in(2), "");
}

static void keys_cross_a_multiple_of_4_gb_in_a_file(void **state)
{
	const uint64_t edge = UINT64_C(1) << 32;
	const char *path = "/proc/self/exe";
	const struct dtp_mapping code = { BASE, BASE + 0x2000, edge - 0x1000, DTP_MAPPING_FILE,
					  .file = fed_identity(path) };
	struct user_layout *layout = add_layout(1, &code, &path, 1);

	(void)state;
	assert_int_equal(user_names_address(world.names, key_of(layout, BASE + 0xfff)), edge - 1);
	assert_int_equal(user_names_address(world.names, key_of(layout, BASE + 0x1000)), edge);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		test_in_world(a_copy_is_unwound_and_keyed),
		test_in_world(a_chain_ends_where_it_leaves_the_code),
		test_in_world(a_lost_layout_leaves_the_pc_alone),
		test_in_world(a_kernel_thread_has_no_user_stack),
		cmocka_unit_test(empty_user_sections_are_corrupt),
		cmocka_unit_test(rings_allow_for_copies),
		cmocka_unit_test(the_tally_tells_of_flawed_stacks_only),
		test_in_world(one_address_follows_layouts_that_come_late_and_are_replaced),
		test_in_world(keys_cross_a_multiple_of_4_gb_in_a_file),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
