// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Frames in code that no ELF file holds, and the perf maps that name them. */
#include "world.h"

#include <sys/mman.h>

#define test_with_map(test) cmocka_unit_test_setup_teardown(test, enter_jit, leave_jit)

static char map_path[64];

/* No real process has such a pid, so the map's path is this test's alone. */
static int enter_jit(void **state)
{
	int result = enter_world(state);

	world.header.pid = world.header.own_pid = DEAD_PID - getpid();
	world.header.start_time = monotonic_ns() - 2 * NS_PER_SECOND;
	snprintf(map_path, sizeof(map_path), "/tmp/perf-%u.map", world.header.pid);
	return result;
}

static int leave_jit(void **state)
{
	unlink(map_path);
	return leave_world(state);
}

static void append(const char *lines)
{
	FILE *file = fopen(map_path, "ae");

	assert_non_null(file);
	fputs(lines, file);
	fclose(file);
}

static struct layout *map_anonymous(uint64_t space)
{
	const struct dtp_mapping code = { 0x1000, 0x9000, .kind = DTP_MAPPING_ANONYMOUS };

	return add_layout(space, &code, NULL, 1);
}

static void a_frame_keeps_the_line_of_its_time(void **state)
{
	struct layout *layout = map_anonymous(1);
	uint32_t old;

	(void)state;
	append("1000 20 old\n1020 20 next\n");
	old = frame_of(layout, 0x1004);
	assert_string_equal(name_of(return_frame_of(layout, 0x1020)), "[jit]`old+0x20");
	append("1000 20 new\n");
	assert_int_equal(frame_of(layout, 0x1004), old);
	next_round();
	/* The line has no time, so this sample may have been in either function. */
	assert_string_equal(name_of(frame_of(layout, 0x1004)), "[jit]`0x1004");
	next_round();
	assert_string_equal(name_of(frame_of(layout, 0x1004)), "[jit]`new+0x4");
	assert_string_equal(name_of(old), "[jit]`old+0x4");
	assert_string_equal(name_of(store_function_frame(&world.store, old)), "[jit]`old");
	assert_ptr_equal(frame_module(&world.store, old),
			 frame_module(&world.store, frame_of(layout, 0x5000)));
}

static void a_map_written_at_exit_still_names(void **state)
{
	uint32_t frame = frame_of(map_anonymous(1), 0x2008);

	(void)state;
	assert_string_equal(name_of(frame), "[jit]`0x2008");
	assert_int_equal(store_function_frame(&world.store, frame), frame);
	append("2000 10 late\n");
	end_space(1);
	assert_int_equal(held_descriptors(), 0);
	namer_catch_up(world.resolver->namer);
	assert_string_equal(name_of(frame), "[jit]`late+0x8");
	assert_int_equal(world.reports, 0);
}

static void a_map_is_held_from_the_first_frame_to_the_end(void **state)
{
	struct layout *layout = map_anonymous(1);
	uint32_t frame;

	(void)state;
	append("1000 20 first\n");
	assert_int_equal(held_descriptors(), 0);
	frame = frame_of(layout, 0x1000);
	assert_int_equal(held_descriptors(), 1);
	end_space(1);
	assert_int_equal(held_descriptors(), 0);
	append("2000 20 second\n");
	next_round();
	layout = map_anonymous(2);
	assert_int_equal(frame_of(layout, 0x1000), frame);
	assert_string_equal(name_of(frame_of(layout, 0x2000)), "[jit]`second");
}

static void at_the_cap_a_map_is_not_held(void **state)
{
	(void)state;
	world.layouts->host.spare_fds = 0;
	append("1000 20 first\n");
	assert_string_equal(name_of(frame_of(map_anonymous(1), 0x1000)), "[jit]`first");
	assert_int_equal(held_descriptors(), 0);
}

static void a_pid_of_another_namespace_is_not_looked_for_here(void **state)
{
	(void)state;
	append("1000 20 decoy\n");
	world.header.pid = DEAD_PID;
	assert_string_equal(name_of(frame_of(map_anonymous(1), 0x1000)), "[jit]`0x1000");
}

static void a_refused_map_is_reported_once(void **state)
{
	struct layout *layout = map_anonymous(1);

	(void)state;
	assert_int_equal(symlink("nowhere", map_path), 0);
	frame_of(layout, 0x1000);
	next_round();
	assert_string_equal(name_of(frame_of(layout, 0x1000)), "[jit]`0x1000");
	end_space(1);
	assert_int_equal(world.reports, 1);
}

static void a_memfd_that_is_no_elf_file_is_generated_code(void **state)
{
	int fd = memfd_create("code", MFD_CLOEXEC);
	char *path = xasprintf("/proc/self/fd/%d", fd);
	const struct dtp_mapping code = { 0x1000, 0x2000, .kind = DTP_MAPPING_FILE,
					  .file = fed_identity(path) };
	struct layout *layout = add_layout(1, &code, (const char **)&path, 1);

	(void)state;
	assert_int_equal(write(fd, "written later", 13), 13);
	close(fd);
	free(path);
	append("1000 20 shared\n");
	assert_string_equal(name_of(frame_of(layout, 0x1000)), "[jit]`shared");
	end_space(1);
	assert_null(tree_any(&world.layouts->files.tree));
}

static void a_late_name_reaches_only_its_own_process(void **state)
{
	uint32_t own = frame_of(map_anonymous(1), 0x2008), other;

	(void)state;
	world.header.pid = world.header.own_pid = DEAD_PID;
	other = frame_of(map_anonymous(2), 0x2008);
	append("2000 10 late\n");
	next_round();
	namer_catch_up(world.resolver->namer);
	assert_string_equal(name_of(own), "[jit]`late+0x8");
	assert_string_equal(name_of(other), "[jit]`0x2008");
	assert_int_equal(frame_module(&world.store, own)->kind, CODE_JIT);
}

static void a_frame_that_waits_for_its_name_is_not_forgotten(void **state)
{
	uint32_t frame = frame_of(map_anonymous(1), 0x2008);

	(void)state;
	store_begin_forgetting(&world.store);
	namer_keep(world.resolver->namer);
	store_forget(&world.store);
	append("2000 10 late\n");
	next_round();
	namer_catch_up(world.resolver->namer);
	assert_string_equal(name_of(frame), "[jit]`late+0x8");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		test_with_map(a_frame_keeps_the_line_of_its_time),
		test_with_map(a_map_written_at_exit_still_names),
		test_with_map(a_map_is_held_from_the_first_frame_to_the_end),
		test_with_map(at_the_cap_a_map_is_not_held),
		test_with_map(a_pid_of_another_namespace_is_not_looked_for_here),
		test_with_map(a_refused_map_is_reported_once),
		test_with_map(a_memfd_that_is_no_elf_file_is_generated_code),
		test_with_map(a_late_name_reaches_only_its_own_process),
		test_with_map(a_frame_that_waits_for_its_name_is_not_forgotten),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
