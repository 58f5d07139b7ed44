// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Perf maps and jitdumps: what they say, at which times, and which files are trusted. */
#include "jitdump.h"
#include "objects.h"

#include "base/units.h"
#include "target/jit/file.h"

#define MAP "tmp/perf-7.map"
#define DUMP "jit-7.dump"
#define LATEST UINT64_MAX

static const char *name_in(const struct jit_code *code, uint64_t address, uint64_t from,
			   uint64_t until)
{
	struct jit_function found;

	return jit_code_find(code, address, (struct jit_period){ from, until }, &found) ?
		       found.name :
		       "";
}

static const char *name_when(const struct jit_code *code, uint64_t address, uint64_t time)
{
	return name_in(code, address, time, time);
}

static void take(struct jit_code *code, const char *text, uint64_t from, uint64_t until)
{
	jit_code_take(code, text, strlen(text), (struct jit_period){ from, until });
}

static struct jit_code *perf_map(const char *text)
{
	struct jit_code *code = jit_code_create(JIT_PERF_MAP, 0, JIT_MAX_BYTES);

	take(code, text, 0, 10);
	return code;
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
		struct jit_code *code = perf_map((*row)[0]);

		assert_string_equal(name_when(code, 0xa0, LATEST), (*row)[1]);
		assert_string_equal(name_when(code, 0xaf, LATEST), (*row)[1]);
		assert_string_equal(name_when(code, 0x9f, LATEST), "");
		assert_string_equal(name_when(code, 0xb0, LATEST), "");
		jit_code_destroy(code);
	}
}

static void a_line_waits_for_its_end_and_a_long_one_is_cut(void **state)
{
	struct jit_code *code = perf_map("10 10 fir");
	char *line = xasprintf("st\n20 10 %0100000d\n30 10 third\n", 0);

	(void)state;
	assert_string_equal(name_when(code, 0x10, LATEST), "");
	take(code, line, 10, 20);
	assert_string_equal(name_when(code, 0x10, LATEST), "first");
	assert_int_equal(strlen(name_when(code, 0x20, LATEST)),
			 JIT_MAX_RECORD_BYTES - strlen("20 10 "));
	assert_string_equal(name_when(code, 0x30, LATEST), "third");
	free(line);
	jit_code_destroy(code);
}

static void a_reused_address_has_no_name_while_that_is_in_doubt(void **state)
{
	static const struct {
		uint64_t address, time;
		const char *name;
	} rows[] = {
		{ 0x18, 5, "" },	{ 0x18, 15, "old" },   { 0x18, 25, "" },
		{ 0x18, 30, "new" },	{ 0x10, 25, "old" },   { 0x20, 25, "new" },
		{ 0x20, 5, "new" },	{ 0x40, 25, "again" }, { 0x50, 5, "" },
		{ 0x50, 10, "second" },
	};
	struct jit_code *code = perf_map("10 10 old\n40 8 again\n50 8 first\n50 8 second\n");

	(void)state;
	take(code, "18 10 new\n40 8 again\n", 20, 30);
	for (each_row(row, rows))
		assert_string_equal(name_when(code, row->address, row->time), row->name);
	jit_code_destroy(code);
}

static void each_time_has_the_latest_line_at_every_address(void **state)
{
	enum {
		LINES = 300,
		ADDRESSES = 40000
	};
	uint32_t starts[LINES], sizes[LINES], seed = 1;
	struct jit_code *code = perf_map("0 10000 -1\n");
	char text[64];

	(void)state;
	for (int line = 0; line < LINES; line++) {
		starts[line] = rand_r(&seed) % ADDRESSES;
		sizes[line] = 1 + rand_r(&seed) % (line % 8 ? 600 : 9000);
		snprintf(text, sizeof(text), "%x %x %d\n", starts[line], sizes[line], line);
		take(code, text, 100 + line, 100 + line);
	}
	for (int i = 0; i < 20000; i++) {
		const int time = rand_r(&seed) % LINES;
		const uint32_t address = rand_r(&seed) % ADDRESSES;
		int line = time;

		while (line >= 0 && address - starts[line] >= sizes[line])
			line--;
		snprintf(text, sizeof(text), "%d", line);
		assert_string_equal(name_when(code, address, 100 + time), text);
	}
	jit_code_destroy(code);
}

static void past_the_memory_cap_new_code_is_named_and_no_name_goes_stale(void **state)
{
	struct jit_code *code = jit_code_create(JIT_PERF_MAP, 0, 1);

	(void)state;
	take(code, "10 8 a\n20 8 b\n", 0, 10);
	take(code, "10 8 c\n", 20, 30);
	assert_string_equal(name_when(code, 0x10, 15), "");
	assert_string_equal(name_when(code, 0x10, 30), "c");
	assert_string_equal(name_when(code, 0x20, 30), "");
	jit_code_destroy(code);
}

/* Sorting at each of these steps would outlast the alarm by far. */
static void many_lines_come_in_small_steps(void **state)
{
	struct jit_code *code = perf_map("");
	char text[64];

	(void)state;
	for (uint32_t line = 1; line <= 300000; line++) {
		uint32_t address = line % 2 ? line * 16 : -line * 16;

		snprintf(text, sizeof(text), "%x 10 function\n", address);
		take(code, text, line, line);
		assert_string_equal(name_when(code, address, line), "function");
	}
	jit_code_destroy(code);
}

static struct jit_code *load(const char *path, struct jit_owner owner, const char *message)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct jit_code *code;

	assert_error(jit_file_load(fd, &owner, &code), message);
	close(fd);
	return code;
}

static void write_dump(uint64_t flags)
{
	FILE *out = fopen(DUMP, "we");

	dump_header(out, flags);
	dump_load(out, 100, 0x1000, 0x2000, "old");
	/* Debug information, with no time. */
	fwrite((uint32_t[]){ 2, 24, 0, 0, 0, 0 }, 4, 6, out);
	dump_load(out, 110, 0x8000, 0x10, "mover");
	dump_load(out, 200, 0x1000, 0x10, "new");
	dump_move(out, 300, 0x8000, 0x8008, 0x10);
	dump_load(out, 400, 0x9000, 0x10, "last");
	fclose(out);
}

static void a_jitdump_names_code_by_its_times(void **state)
{
	static const struct {
		uint64_t address, from, until;
		const char *name;
	} rows[] = {
		{ 0x1000, 99, 99, "" },		{ 0x1000, 100, 199, "old" },
		{ 0x1000, 200, LATEST, "new" }, { 0x1000, 199, 200, "" },
		{ 0x2fff, 0, LATEST, "old" },	{ 0x8000, 299, 299, "mover" },
		{ 0x8000, 300, 300, "" },	{ 0x8017, 300, 300, "mover" },
		{ 0x8017, 299, 299, "" },	{ 0x9000, 400, 400, "last" },
	};
	struct jit_code *code;

	(void)state;
	write_dump(0);
	code = load(DUMP, (struct jit_owner){ .start_time = 50 }, "");
	for (each_row(row, rows))
		assert_string_equal(name_in(code, row->address, row->from, row->until), row->name);
	jit_code_destroy(code);
}

static void a_jitdump_that_breaks_off_says_nothing_of_later_times(void **state)
{
	struct jit_code *code;

	(void)state;
	write_dump(0);
	shell("truncate -s -1 " DUMP);
	code = load(DUMP, (struct jit_owner){}, "");
	assert_string_equal(name_when(code, 0x1000, 300), "new");
	assert_string_equal(name_when(code, 0x1000, 301), "");
	jit_code_destroy(code);
}

static void a_jitdump_on_another_clock_names_only_what_was_never_reused(void **state)
{
	struct jit_code *code;

	(void)state;
	write_dump(1);
	code = load(DUMP, (struct jit_owner){ .start_time = 1000 }, "");
	assert_string_equal(name_when(code, 0x1000, 2000), "");
	assert_string_equal(name_when(code, 0x9000, 2000), "last");
	jit_code_destroy(code);
}

static void a_late_perf_map_is_dated_by_its_mtime(void **state)
{
	const struct jit_owner owner = { 0, NS_PER_SECOND, 1000 * NS_PER_SECOND };
	struct jit_code *code;

	(void)state;
	write_file(MAP, "10 8 old\n10 8 new\n20 8 only\n");
	shell("touch -d @1005.5 " MAP);
	code = load(MAP, owner, "");
	assert_string_equal(name_when(code, 0x10, 5 * NS_PER_SECOND), "");
	assert_string_equal(name_when(code, 0x10, 6 * NS_PER_SECOND), "new");
	assert_string_equal(name_in(code, 0x20, 0, LATEST), "only");
	jit_code_destroy(code);
	shell("touch -d @1000.5 " MAP);
	assert_null(load(MAP, owner, "it was last written before the process started"));
	write_dump(0);
	assert_null(load(DUMP, owner, "it has records from before the process started"));
}

static bool update(struct jit_file *file)
{
	int fd = open(MAP, O_RDONLY | O_CLOEXEC);
	bool is_linked = jit_file_update(file, fd, &(struct clocks){});

	close(fd);
	return is_linked;
}

static struct jit_file *follow(const char *text)
{
	struct jit_file *file = jit_file_create(JIT_PERF_MAP, 0);

	write_file(MAP, text);
	assert_true(update(file));
	return file;
}

static void a_followed_line_is_dated_between_two_readings(void **state)
{
	struct jit_file *file = follow("10 8 old\n");
	uint64_t before = clocks_read(CLOCK_MONOTONIC), between;

	(void)state;
	update(file);
	between = clocks_read(CLOCK_MONOTONIC);
	shell("echo 10 8 new >>" MAP);
	update(file);
	assert_string_equal(name_when(jit_file_code(file), 0x10, before), "old");
	assert_string_equal(name_when(jit_file_code(file), 0x10, between), "");
	assert_string_equal(name_when(jit_file_code(file), 0x10, clocks_read(CLOCK_MONOTONIC)),
			    "new");
	jit_file_destroy(file);
}

static void a_rewritten_or_replaced_file_starts_afresh(void **state)
{
	static const char *const rows[] = {
		"echo 20 8 b >" MAP,
		"echo 20 0008 b >" MAP,
		"printf '20 8 b\\n30 8 longer\\n' >" MAP,
		"echo 20 8 b >next && mv next " MAP,
	};

	(void)state;
	for (each_row(command, rows)) {
		struct jit_file *file = follow("10 8 old\n1");

		shell("%s && touch -d tomorrow " MAP, *command);
		update(file);
		assert_string_equal(name_when(jit_file_code(file), 0x10, LATEST), "");
		assert_string_equal(name_when(jit_file_code(file), 0x20, LATEST), "b");
		jit_file_destroy(file);
	}
}

static void holes_are_skipped_and_an_endless_file_names_nothing(void **state)
{
	struct jit_file *file = follow("");

	(void)state;
	shell("truncate -s 100000 " MAP " && echo 10 8 f >>" MAP);
	update(file);
	assert_string_equal(name_when(jit_file_code(file), 0x10, LATEST), "f");
	assert_int_equal(truncate(MAP, 1L << 29), 0);
	update(file);
	assert_string_equal(name_when(jit_file_code(file), 0x10, LATEST), "");
	assert_null(load(MAP, (struct jit_owner){}, "it is over 1 GB, or mostly holes"));
	jit_file_destroy(file);
}

static void check_unopened(const char *setup, uint32_t uid, const char *message)
{
	const struct jit_owner owner = { uid, 1, clocks_read(CLOCK_REALTIME) - 60 * NS_PER_SECOND };
	int root = open(".", O_PATH | O_CLOEXEC), before = count_descriptors(), fd;

	shell("rm -rf tmp && mkdir tmp && echo 10 8 f >tmp/real && %s", setup);
	assert_error(jit_file_open(root, "/" MAP, &owner, &fd), message);
	assert_int_equal(fd, -1);
	assert_int_equal(count_descriptors(), before);
	close(root);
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
		test_in_folder(a_reused_address_has_no_name_while_that_is_in_doubt),
		test_in_folder(each_time_has_the_latest_line_at_every_address),
		test_in_folder(past_the_memory_cap_new_code_is_named_and_no_name_goes_stale),
		test_in_folder(many_lines_come_in_small_steps),
		test_in_folder(a_jitdump_names_code_by_its_times),
		test_in_folder(a_jitdump_that_breaks_off_says_nothing_of_later_times),
		test_in_folder(a_jitdump_on_another_clock_names_only_what_was_never_reused),
		test_in_folder(a_late_perf_map_is_dated_by_its_mtime),
		test_in_folder(a_followed_line_is_dated_between_two_readings),
		test_in_folder(a_rewritten_or_replaced_file_starts_afresh),
		test_in_folder(holes_are_skipped_and_an_endless_file_names_nothing),
		test_in_folder(odd_files_are_refused_and_old_ones_ignored),
		test_in_folder(another_users_file_is_refused),
	};

	alarm(120);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
