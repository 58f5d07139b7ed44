// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "objects.h"

#include <time.h>

#include "target/jit/perf_lines.h"
#include "target/jit/perf_map.h"

#define MAP "tmp/perf-7.map"

static struct error *open_here(struct perf_map *map)
{
	int root = open(".", O_PATH | O_CLOEXEC);
	struct error *error = perf_map_open(map, root);

	close(root);
	return error;
}

static struct perf_map *start(const char *text)
{
	struct perf_map *map = perf_map_create(&(struct perf_map_owner){ 7, getuid(), 0 });

	write_file(MAP, text);
	assert_error(open_here(map), "");
	perf_map_update(map);
	return map;
}

static void append(struct perf_map *map, const char *text)
{
	int fd = open(MAP, O_WRONLY | O_APPEND | O_CLOEXEC);

	assert_int_equal(write(fd, text, strlen(text)), strlen(text));
	close(fd);
	perf_map_update(map);
}

static const char *name_in(struct perf_map *map, uint64_t address)
{
	return perf_map_line(map, perf_map_find(map, address)).name ?: "";
}

static void lines_are_read_or_skipped(void **state)
{
	static const char *const rows[][2] = {
		{ "a0 10 f\n", "f" },
		{ "0xA0 0X10 f\n", "f" },
		{ "00000000000000a0 10 f\r\n", "f" },
		{ " a0\t10  JS:*f a.js:1 \n", "JS:*f a.js:1" },
		{ "\xef\xbb\xbf"
		  "a0 10 f\n",
		  "f" },
		{ "junk\n\n# more\na0 10 f\n", "f" },
		{ "a0 10 f", "" },
		{ "a0 10\n", "" },
		{ "a0 10 \r\n", "" },
		{ "a0 0 f\n", "" },
		{ "a0 -1 f\n", "" },
		{ "a0 10g f\n", "" },
		{ "0x 100 f\n", "" },
		{ "a0 ffffffffffffffff f\n", "" },
		{ "0 10000000000000000 f\n", "" },
	};

	(void)state;
	for (each_row(row, rows)) {
		struct perf_map *map = start((*row)[0]);

		assert_string_equal(name_in(map, 0xa0), (*row)[1]);
		assert_string_equal(name_in(map, 0xaf), (*row)[1]);
		assert_int_equal(perf_map_find(map, 0x9f) + perf_map_find(map, 0xb0), 0);
		perf_map_destroy(map);
	}
}

static void a_line_waits_for_its_end_and_a_long_one_is_cut(void **state)
{
	struct perf_map *map = start("10 10 fir");
	char *line = xasprintf("20 10 %0100000d\n30 10 third\n", 0);

	(void)state;
	assert_int_equal(perf_map_find(map, 0x10), 0);
	append(map, "st\n");
	append(map, line);
	assert_string_equal(name_in(map, 0x10), "first");
	assert_int_equal(strlen(name_in(map, 0x20)), MAX_PERF_LINE_LENGTH - strlen("20 10 "));
	assert_int_equal(perf_map_find(map, 0x30), 3);
	free(line);
	perf_map_destroy(map);
}

static void the_latest_line_wins_at_every_address(void **state)
{
	struct perf_map *map = start("");
	uint32_t model[256] = {}, seed = 1;
	char text[64];

	(void)state;
	for (uint32_t line = 1; line <= 2000; line++) {
		unsigned int first = rand_r(&seed) % 200,
			     size = 1 + rand_r(&seed) % (line % 8 ? 6 : 50);

		snprintf(text, sizeof(text), "%x %x f\n", first, size);
		append(map, text);
		assert_int_equal(perf_map_line(map, line).start, first);
		while (size--)
			model[first + size] = line;
		for (size_t at = 0; at < ARRAY_SIZE(model); at++)
			assert_int_equal(perf_map_find(map, at), model[at]);
	}
	perf_map_destroy(map);
}

static void a_rewritten_file_starts_afresh(void **state)
{
	static const char *const rows[] = { "20 8 b\n", "20 0008 b\n", "20 8 b\n30 8 longer\n" };

	(void)state;
	for (each_row(text, rows)) {
		struct perf_map *map = start("10 8 old\n1");

		write_file(MAP, *text);
		shell("touch -d tomorrow " MAP);
		perf_map_update(map);
		assert_int_equal(perf_map_find(map, 0x10), 0);
		assert_int_equal(perf_map_find(map, 0x20), 2);
		assert_string_equal(perf_map_line(map, 1).name, "old");
		perf_map_destroy(map);
	}
}

static void a_replaced_file_is_opened_anew_and_the_same_one_read_on(void **state)
{
	struct perf_map *map = start("10 8 old\n");

	(void)state;
	shell("echo 20 8 new >next && mv next " MAP);
	perf_map_update(map);
	assert_false(perf_map_is_open(map));
	assert_string_equal(name_in(map, 0x10), "old");
	assert_error(open_here(map), "");
	perf_map_update(map);
	perf_map_close(map);
	assert_string_equal(name_in(map, 0x20), "new");
	assert_error(open_here(map), "");
	append(map, "30 8 more\n");
	assert_int_equal(perf_map_find(map, 0x30), 3);
	perf_map_destroy(map);
}

static void holes_are_skipped_and_an_endless_file_names_nothing(void **state)
{
	struct perf_map *map = start("");

	(void)state;
	assert_int_equal(truncate(MAP, 100000), 0);
	append(map, "10 8 f\n");
	assert_string_equal(name_in(map, 0x10), "f");
	assert_int_equal(truncate(MAP, 1L << 29), 0);
	perf_map_update(map);
	assert_string_equal(name_in(map, 0x10), "");
	perf_map_destroy(map);
}

static void past_the_memory_cap_no_name_goes_stale(void **state)
{
	struct perf_lines lines = {};

	(void)state;
	perf_lines_take(&lines, "10 8 a\n20 8 b\n", 14);
	lines.bytes = MAX_PERF_LINES_BYTES;
	perf_lines_take(&lines, "10 8 c\n", 7);
	assert_int_equal(lines.count, 2);
	assert_int_equal(spans_find(&lines.spans, 0x10), 0);
	assert_int_equal(spans_find(&lines.spans, 0x20), 2);
	perf_lines_deinit(&lines);
}

/* Sorting at each of these 20,000 updates would outlast the alarm by far. */
static void a_million_lines_come_in_small_steps(void **state)
{
	struct perf_map *map = start("");
	char text[2048], *end = text;

	(void)state;
	for (uint32_t line = 1; line <= 1000000; line++) {
		uint32_t address = line % 2 ? line * 16 : -line * 16;

		end += sprintf(end, "%x 10 function\n", address);
		if (line % 50)
			continue;
		append(map, end = text);
		assert_int_equal(perf_map_find(map, address), line);
	}
	perf_map_destroy(map);
}

static void check_unopened(const char *setup, uint32_t uid, const char *message)
{
	struct perf_map *map = perf_map_create(&(struct perf_map_owner){ 7, uid, time(NULL) - 60 });
	int before = count_descriptors();

	shell("rm -rf tmp && mkdir tmp && echo 10 8 f >tmp/real && %s", setup);
	assert_error(open_here(map), message);
	assert_false(perf_map_is_open(map));
	assert_int_equal(count_descriptors(), before);
	perf_map_update(map);
	assert_int_equal(perf_map_find(map, 0x10), 0);
	perf_map_destroy(map);
}

static void odd_files_are_refused_and_old_ones_ignored(void **state)
{
	static const char *const rows[][2] = {
		{ "true", "" },
		{ "rm -r tmp", "" },
		{ "touch -d yesterday " MAP, "" },
		{ "ln -s real " MAP, "/" MAP " is refused: it is a symbolic link" },
		{ "ln tmp/real " MAP, "/" MAP " is refused: it has other hard links" },
		{ "mkfifo " MAP, "/" MAP " is refused: it is not a regular file" },
		{ "mkdir " MAP, "/" MAP " is refused: it is not a regular file" },
	};

	(void)state;
	for (each_row(row, rows))
		check_unopened((*row)[0], getuid(), (*row)[1]);
}

static void another_users_file_is_refused(void **state)
{
	char *message =
		xasprintf("/" MAP " is refused: it belongs to uid %u, and the process to uid 54321",
			  getuid() ?: 1234);

	(void)state;
	check_unopened(getuid() ? "touch " MAP : "touch " MAP " && chown 1234 " MAP, 54321,
		       message);
	free(message);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		test_in_folder(lines_are_read_or_skipped),
		test_in_folder(a_line_waits_for_its_end_and_a_long_one_is_cut),
		test_in_folder(the_latest_line_wins_at_every_address),
		test_in_folder(a_rewritten_file_starts_afresh),
		test_in_folder(a_replaced_file_is_opened_anew_and_the_same_one_read_on),
		test_in_folder(holes_are_skipped_and_an_endless_file_names_nothing),
		cmocka_unit_test(past_the_memory_cap_no_name_goes_stale),
		test_in_folder(a_million_lines_come_in_small_steps),
		test_in_folder(odd_files_are_refused_and_old_ones_ignored),
		test_in_folder(another_users_file_is_refused),
	};

	alarm(120);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
