// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Layouts and their files: names, lifetimes and descriptors. */
#include "world.h"

#include <inttypes.h>
#include <sys/auxv.h>

#define OTHER_BASE UINT64_C(0x550000000000)

static __attribute__((noinline)) int landmark(int number)
{
	return number * number + world.offers;
}

static uint64_t linked(void)
{
	return (uintptr_t)landmark - world.bias;
}

static void assert_bare(uint32_t frame, const char *module)
{
	char *expected = xasprintf("%s`0x%" PRIx64, module,
				   linked() - world.text.p_vaddr + world.text.p_offset);

	assert_string_equal(name_of(frame), expected);
	free(expected);
}

static void one_file_has_the_same_frames_wherever_it_is_loaded(void **state)
{
	struct layout *first, *second;
	uint32_t frame;

	(void)state;
	copy_program("a");
	first = map_program(1, "a", BASE);
	second = map_program(2, "a", OTHER_BASE);
	frame = frame_of(first, BASE + linked() + 2);
	assert_int_equal(frame, frame_of(second, OTHER_BASE + linked() + 2));
	assert_int_equal(world.offers, 1);
	assert_string_equal(name_of(frame), "a`landmark+0x2");
	assert_int_equal(world.store.frames[frame].address, linked() + 2);
	assert_int_equal(store_function_frame(&world.store, frame),
			 frame_of(first, BASE + linked()));
	assert_ptr_equal(frame_module(&world.store, frame),
			 frame_module(&world.store, frame_of(first, BASE + linked())));
}

static void a_return_address_is_named_by_the_call_before_it(void **state)
{
	struct layout *layout = map_program(1, "/proc/self/exe", BASE);

	(void)state;
	assert_string_equal(name_of(return_frame_of(layout, BASE + linked() + 1)),
			    "exe`landmark+0x1");
	assert_null(strstr(name_of(return_frame_of(layout, BASE + linked())), "landmark"));
	assert_string_equal(name_of(frame_of(layout, BASE + linked())), "exe`landmark");
}

static void an_address_outside_every_mapping_stays_itself(void **state)
{
	static const uint64_t rows[] = { 0, 0x1234, 0xffffffffff600000, UINT64_MAX };
	struct layout *layout = map_program(1, "/proc/self/exe", BASE);

	(void)state;
	for (each_row(row, rows)) {
		uint32_t frame = frame_of(layout, *row);

		assert_int_equal(frame, store_add_bare_frame(&world.store, *row));
		assert_int_equal(world.store.frames[frame].address, *row);
		assert_true(!*frame_module(&world.store, frame)->name &&
			    !*frame_function(&world.store, frame)->name);
		assert_int_equal(store_function_frame(&world.store, frame), frame);
	}
}

static void a_reused_address_has_the_names_of_each_layout(void **state)
{
	struct layout *before, *after;
	uint32_t frame;

	(void)state;
	copy_program("a");
	copy_program("b");
	before = map_program(1, "a", BASE);
	after = map_program(1, "b", BASE);
	layouts_pass(world.layouts, 19);
	assert_ptr_equal(layouts_find(world.layouts, 1), before);
	frame = frame_of(before, BASE + linked());
	layouts_pass(world.layouts, 20);
	assert_null(layouts_find(world.layouts, 1));
	assert_string_equal(name_of(frame_of(after, BASE + linked())), "b`landmark");
	assert_string_equal(name_of(frame), "a`landmark");
}

static void a_deleted_file_keeps_its_names(void **state)
{
	struct layout *layout;

	(void)state;
	copy_program("a");
	world.shown_path = "/gone/a (deleted)";
	layout = map_program(1, "a", BASE);
	unlink("a");
	assert_string_equal(name_of(frame_of(layout, BASE + linked())), "a`landmark");
}

static void an_overwritten_file_gets_no_names(void **state)
{
	struct layout *program, *emptied;

	(void)state;
	copy_program("a");
	copy_program("b");
	utimensat(AT_FDCWD, "a", (struct timespec[2]){}, 0);
	program = map_program(1, "a", BASE);
	emptied = map_program(2, "b", BASE);
	copy_program("a");
	write_file("b", "");
	assert_bare(frame_of(program, BASE + linked()), "a");
	assert_bare(frame_of(emptied, BASE + linked()), "b");
	assert_string_equal(name_of(frame_of(map_program(3, "a", BASE), BASE + linked())),
			    "a`landmark");
}

static void a_damaged_file_keeps_its_module(void **state)
{
	(void)state;
	write_file("a", ELFMAG "and no more");
	assert_bare(frame_of(map_program(1, "a", BASE), BASE + linked()), "a");
}

static void a_descriptor_lasts_only_while_its_file_is_mapped_and_unread(void **state)
{
	struct layout *layout;

	(void)state;
	copy_program("a");
	map_program(1, "a", BASE);
	map_program(2, "a", BASE);
	end_space(1);
	assert_int_equal(held_descriptors(), 1);
	end_space(2);
	assert_int_equal(held_descriptors(), 0);
	layout = map_program(3, "a", BASE);
	assert_int_equal(held_descriptors(), 1);
	frame_of(layout, BASE + linked());
	assert_int_equal(held_descriptors(), 0);
	end_space(3);
	map_program(4, "a", BASE);
	assert_int_equal(held_descriptors(), 1);
	assert_int_equal(world.offers, 3);
}

static void short_lives_leave_nothing_behind(void **state)
{
	int64_t spare = world.layouts->host.spare_fds;

	(void)state;
	write_file("a", ELFMAG);
	for (int i = 1; i <= 1000; i++) {
		utimensat(AT_FDCWD, "a", (struct timespec[2]){ [1].tv_sec = i }, 0);
		world.header.start_time = i;
		map_program(i, "a", BASE);
		end_space(i);
	}
	assert_int_equal(world.offers, 1000);
	assert_null(tree_any(&world.layouts->files.tree));
	assert_null(tree_any(&world.layouts->processes.tree));
	assert_int_equal(world.layouts->by_id.row_count, 0);
	assert_int_equal(world.layouts->host.spare_fds, spare);
}

static void at_the_cap_a_file_is_read_at_once(void **state)
{
	struct layout *layout;

	(void)state;
	world.layouts->host.spare_fds = 1;
	copy_program("a");
	copy_program("b");
	map_program(1, "a", BASE);
	layout = map_program(2, "b", BASE);
	assert_int_equal(held_descriptors(), 1);
	write_file("b", "");
	assert_string_equal(name_of(frame_of(layout, BASE + linked())), "b`landmark");
}

static void a_path_must_lead_to_the_very_file(void **state)
{
	(void)state;
	copy_program("a");
	mkdir("decoy", 0700);
	copy_program("decoy/a");
	mkdir("pipe", 0700);
	mkfifo("pipe/a", 0600);
	world.withholds = true;
	world.shown_path = "decoy/a";
	assert_bare(frame_of(map_program(1, "a", BASE), BASE + linked()), "a");
	map_program(1, "a", BASE);
	assert_int_equal(world.offers, 1);
	world.shown_path = "pipe/a";
	assert_bare(frame_of(map_program(2, "a", BASE), BASE + linked()), "a");
	world.shown_path = NULL;
	assert_string_equal(name_of(frame_of(map_program(3, "a", BASE), BASE + linked())),
			    "a`landmark");
}

static void the_program_of_a_pids_next_owner_is_refused(void **state)
{
	(void)state;
	world.withholds = true;
	world.shown_path = "/gone/a (deleted)";
	world.header.pid = getppid();
	assert_bare(frame_of(map_program(1, "/proc/self/exe", BASE), BASE + linked()), "a");
	world.header.pid = getpid();
	assert_string_equal(
		name_of(frame_of(map_program(2, "/proc/self/exe", BASE), BASE + linked())),
		"a`landmark");
}

static uint32_t frame_in_vdso(uint64_t start, uint64_t offset)
{
	const struct dtp_mapping vdso = { start, start + 0x2000, .kind = DTP_MAPPING_VDSO };

	return frame_of(add_layout(1, &vdso, NULL, 1), start + offset);
}

static void only_a_64_bit_vdso_has_our_names(void **state)
{
	uint64_t offset = 0;

	(void)state;
	if (!getauxval(AT_SYSINFO_EHDR))
		skip();
	while (offset < 0x2000 && !*frame_function(&world.store, frame_in_vdso(BASE, offset))->name)
		offset += 16;
	assert_in_range(offset, 16, 0x1fff);
	assert_string_equal(frame_module(&world.store, frame_in_vdso(BASE, offset))->name,
			    "[vdso]");
	assert_string_equal(frame_module(&world.store, frame_in_vdso(0xf7f00000, offset))->name,
			    "[vdso]");
	assert_string_equal(frame_function(&world.store, frame_in_vdso(0xf7f00000, offset))->name,
			    "");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		test_in_world(one_file_has_the_same_frames_wherever_it_is_loaded),
		test_in_world(a_return_address_is_named_by_the_call_before_it),
		test_in_world(an_address_outside_every_mapping_stays_itself),
		test_in_world(a_reused_address_has_the_names_of_each_layout),
		test_in_world(a_deleted_file_keeps_its_names),
		test_in_world(an_overwritten_file_gets_no_names),
		test_in_world(a_damaged_file_keeps_its_module),
		test_in_world(a_descriptor_lasts_only_while_its_file_is_mapped_and_unread),
		test_in_world(short_lives_leave_nothing_behind),
		test_in_world(at_the_cap_a_file_is_read_at_once),
		test_in_world(a_path_must_lead_to_the_very_file),
		test_in_world(the_program_of_a_pids_next_owner_is_refused),
		test_in_world(only_a_64_bit_vdso_has_our_names),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
