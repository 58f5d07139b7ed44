// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Samples on their way into a profile. */
#include "world.h"

#include "profile/builder.h"

#define test_with_builder(test) cmocka_unit_test_setup_teardown(test, enter_builder, leave_builder)

static struct profile profile;
static struct kernel_symbols *kernel;
static struct builder *builder;

static int enter_builder(void **state)
{
	int result = enter_world(state);

	write_file("modules", "");
	write_file("kallsyms", "ffffffff81000000 T _stext\n"
			       "ffffffff81000010 T caller\n"
			       "ffffffff81000020 T next\n"
			       "ffffffff81000028 T asm_sysvec_apic_timer_interrupt\n"
			       "ffffffff8100002c T el1h_64_irq\n"
			       "ffffffff8100002e T el1h_64_irq_handler\n"
			       "ffffffff81000030 T _etext\n");
	kernel = kernel_symbols_create(".");
	assert_error(kernel_symbols_load(kernel), "");
	profile_init(&profile);
	builder = builder_create(&profile, kernel, world.names, (struct facts){});
	return result;
}

static int leave_builder(void **state)
{
	builder_destroy(builder);
	profile_deinit(&profile);
	kernel_symbols_destroy(kernel);
	return leave_world(state);
}

static void add_sample(struct sample sample)
{
	struct sink sink = builder_sink(builder);

	sink.event(sink.context, &(struct event){ .type = EVENT_SAMPLE, .sample = sample });
}

static const struct profile_function *function_at(size_t place)
{
	return &profile.functions[profile.places[place].function];
}

static void a_kernel_return_is_named_by_its_call(void **state)
{
	static const uint64_t frames[] = { 0xffffffff81000020, 0xffffffff81000020 };

	(void)state;
	add_sample((struct sample){ .kernel_stack = { frames, 2 } });
	add_sample((struct sample){ .kernel_stack = { frames, 2 } });
	assert_string_equal(function_at(0)->name, "next");
	assert_string_equal(function_at(1)->name, "caller");
	assert_int_equal(function_at(1)->start, 0xffffffff81000010);
	assert_int_equal(profile.places[1].address, frames[1]);
	assert_int_equal(profile.stack_count, 1);
	assert_int_equal(profile.thread_count, 1);
	assert_int_equal(profile.sample_count, 2);
}

static void an_interrupted_kernel_frame_is_named_by_its_own_address(void **state)
{
	static const uint64_t frames[] = { 0xffffffff8100002a, 0xffffffff81000020 };

	(void)state;
	add_sample((struct sample){ .kernel_stack = { frames, 2 } });
	assert_string_equal(function_at(1)->name, "next");
	assert_false(profile.places[1].is_return);
}

static void only_the_stub_of_arm64_marks_an_interrupted_frame(void **state)
{
	static const uint64_t frames[] = { 0xffffffff8100002f, 0xffffffff8100002e,
					   0xffffffff81000020 };

	(void)state;
	add_sample((struct sample){ .kernel_stack = { frames, 3 } });
	assert_string_equal(function_at(1)->name, "el1h_64_irq");
	assert_string_equal(function_at(2)->name, "next");
}

static void unnamed_code_is_grouped_by_function_and_keeps_its_origin(void **state)
{
	uint64_t start = (uintptr_t)add_sample - world.bias;
	struct user_layout *layout;

	(void)state;
	binaries_skip_names(world.spaces->files.binaries, true);
	copy_program("program");
	layout = map_program(1, "program", BASE);
	add_sample((struct sample){ .arg1 = BASE + start + 1, .layout = layout });
	add_sample((struct sample){ .arg1 = BASE + start + 9, .layout = layout });
	assert_int_equal(profile.function_count, 1);
	assert_string_equal(function_at(1)->name, "");
	assert_int_equal(function_at(1)->start, start);
	assert_int_equal(profile.places[1].file_offset,
			 start + 9 - world.text.p_vaddr + world.text.p_offset);
	assert_string_equal(profile.modules->path, "program");
	assert_int_not_equal(profile.modules->build_id.size, 0);
}

static void sample_generated_code(uint32_t pid)
{
	const struct dtp_mapping code = { 0x1000, 0x9000, .kind = DTP_MAPPING_ANONYMOUS };

	world.header.pid = world.header.own_pid = pid;
	world.header.start_time = monotonic_ns() - 2 * NS_PER_SECOND;
	add_sample((struct sample){ .arg1 = 0x2008, .layout = add_layout(pid, &code, NULL, 1) });
}

static void a_late_name_reaches_only_its_own_process(void **state)
{
	uint32_t pid = DEAD_PID - getpid();
	char *map = xasprintf("/tmp/perf-%u.map", pid);

	(void)state;
	sample_generated_code(pid);
	sample_generated_code(DEAD_PID);
	write_file(map, "2000 10 late\n");
	next_round();
	builder_rename(builder);
	unlink(map);
	free(map);
	assert_string_equal(function_at(0)->name, "late");
	assert_string_equal(function_at(1)->name, "");
	assert_int_equal(profile.modules->kind, CODE_JIT);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		test_with_builder(a_kernel_return_is_named_by_its_call),
		test_with_builder(an_interrupted_kernel_frame_is_named_by_its_own_address),
		test_with_builder(only_the_stub_of_arm64_marks_an_interrupted_frame),
		test_with_builder(unnamed_code_is_grouped_by_function_and_keeps_its_origin),
		test_with_builder(a_late_name_reaches_only_its_own_process),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
