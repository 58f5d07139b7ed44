// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* profctl top's windows over the real spaces, while made-up processes come and go. */
#include "world.h"

#include <sys/param.h>

#include "cmd/top_window.h"
#include "output/top/view.h"

#define CYCLES 200000
#define WINDOW_CYCLES 2000
#define NEW_FILE_CYCLES 20
#define GENERATED_CYCLES 10

size_t __sanitizer_get_current_allocated_bytes(void); /* NOLINT: the sanitizer's name */

static struct top_window window;
static struct top_view view;
static int renewals;

static void take_sample(struct user_layout *layout, uint64_t address)
{
	struct sink sink = builder_sink(window.builder);
	struct event event = { .sample = { .arg1 = address,
					   .interval_ns = NS_PER_MS,
					   .pid = world.header.pid,
					   .tid = world.header.pid,
					   .comm = "short",
					   .layout = layout } };

	sink.event(sink.context, &event);
}

/* Another time makes it another file. */
static void rebuild_program(int cycle)
{
	const struct timespec times[] = { { .tv_sec = cycle }, { .tv_sec = cycle } };

	assert_int_equal(utimensat(AT_FDCWD, "program", times, 0), 0);
}

static void live_and_die(int cycle)
{
	const struct dtp_mapping generated = { .start = BASE,
					       .end = BASE + 4096,
					       .kind = DTP_MAPPING_ANONYMOUS };

	world.header.pid = DEAD_PID - cycle;
	if (cycle % NEW_FILE_CYCLES == 0)
		rebuild_program(cycle);
	if (cycle % GENERATED_CYCLES == 0)
		take_sample(add_layout(cycle, &generated, NULL, 1), BASE);
	take_sample(map_program(cycle, "program", BASE),
		    BASE + (uintptr_t)take_sample - world.bias);
	end_space(cycle);
}

static void renew_names(void)
{
	user_names_destroy(world.names);
	window.user = world.names = user_names_create(count_report, NULL);
	world.spaces = user_names_spaces(world.names);
	renewals++;
}

/* Returns the memory in use at its end. */
static size_t run_window(int first_cycle)
{
	size_t bytes;

	next_round();
	top_window_open(&window, 0);
	for (int i = 0; i < WINDOW_CYCLES; i++)
		live_and_die(first_cycle + i);
	top_view_show(&view, top_window_close(&window, 0));
	assert_string_equal(view.rows.items[0].label.name, "take_sample");
	assert_int_equal(view.rows.items[0].self.samples, WINDOW_CYCLES);
	assert_int_equal(held_descriptors(), 0);
	bytes = __sanitizer_get_current_allocated_bytes();
	if (top_window_is_cluttered(&window))
		renew_names();
	return bytes;
}

static void memory_and_descriptors_level_off(void **state)
{
	size_t peaks[2] = {};

	(void)state;
	copy_program("program");
	window.user = world.names;
	top_view_init(&view);
	for (int cycle = 0; cycle < CYCLES; cycle += WINDOW_CYCLES) {
		size_t bytes = run_window(cycle + 1), *peak = &peaks[cycle >= CYCLES / 2];

		*peak = MAX(*peak, bytes);
	}
	print_message("peaks of the halves: %zu and %zu KB; %d renewals\n", peaks[0] >> 10,
		      peaks[1] >> 10, renewals);
	assert_in_range(peaks[1], 0, peaks[0] + peaks[0] / 20);
	top_view_press(&view, 'p');
	assert_int_equal(view.shown, WINDOW_CYCLES);
	top_view_deinit(&view);
}

static void programs_that_still_run_are_no_clutter(void **state)
{
	(void)state;
	copy_program("program");
	window.user = world.names;
	for (int space = 1; space <= 1100; space++) {
		rebuild_program(space);
		key_of(map_program(space, "program", BASE), BASE + world.text.p_vaddr);
	}
	assert_false(top_window_is_cluttered(&window));
	spaces_end_all(world.spaces);
	assert_true(top_window_is_cluttered(&window));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		test_in_world(memory_and_descriptors_level_off),
		test_in_world(programs_that_still_run_are_no_clutter),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
