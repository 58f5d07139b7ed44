// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Which files share a binary, how long one stays, and what a later search adds. */
#include "objects.h"

#include "binary/sections.h"

#define WITH_ID "-Wl,--build-id=0xabcdef01"
#define WITHOUT_ID "-Wl,--build-id=none"
#define OTHER_USER 54321

/* AddressSanitizer's, for which gcc has no header. */
size_t __sanitizer_get_current_allocated_bytes(void); /* NOLINT */

static bool share_a_binary(const char *first, const char *second)
{
	struct binaries *binaries = quiet_binaries(BINARIES_CLOSE_FILES);
	struct binary *a = open_binary(binaries, first), *b = open_binary(binaries, second);

	binary_release(a);
	binary_release(b);
	binaries_destroy(binaries);
	return a == b;
}

static struct build_id id_of(const char *path)
{
	struct object *object = open_object(path);
	struct build_id id = *object_id(object);

	object_release(object);
	return id;
}

static bool have_one_id(const char *first, const char *second)
{
	struct build_id a = id_of(first), b = id_of(second);

	return build_id_equals(&a, &b);
}

static void only_copies_share_a_binary(void **state)
{
	static const char *const rows[] = { WITH_ID, WITHOUT_ID };

	(void)state;
	for (each_row(flag, rows)) {
		build_program("program", *flag);
		shell("cp program copy && strip -o stripped program");
		shell("sed s/hidden/hiddem/ program >renamed");
		shell("sed -i 's/x + 1/x + 2/' program.c && gcc -o other program.c %s", *flag);
		assert_true(share_a_binary("program", "copy"));
		assert_false(share_a_binary("program", "stripped"));
		assert_false(share_a_binary("program", "renamed"));
		assert_false(share_a_binary("program", "other"));
		shell("chmod o+w copy");
		assert_false(share_a_binary("program", "copy"));
		shell("rm copy");
	}
}

static void a_derived_id_follows_the_code(void **state)
{
	static const char *const linkers[] = { "bfd", "gold", "lld" };

	(void)state;
	write_file("program.c", PROGRAM_SOURCE);
	for (each_row(linker, linkers)) {
		shell("clang -g -fuse-ld=%s -o program program.c " WITHOUT_ID, *linker);
		shell("sed 's/x + 1/x + 2/' program.c | clang -fuse-ld=%s -xc -o other - " WITHOUT_ID,
		      *linker);
		shell("objcopy --only-keep-debug program debug");
		shell("objcopy -S --add-gnu-debuglink=debug program stripped");
		assert_true(id_of("program").is_derived);
		assert_true(have_one_id("program", "stripped"));
		assert_false(have_one_id("program", "other"));
		assert_int_equal(id_of("debug").size, 0);
	}
}

static void another_user_names_nobody_elses_frames(void **state)
{
	struct binaries *binaries;
	struct binary *binary;

	(void)state;
	if (geteuid())
		skip();
	binaries = quiet_binaries(BINARIES_CLOSE_FILES);
	build_program("program", WITH_ID);
	shell("cp program copy && cp program stripped.debug && strip -o stripped program");
	shell("chown %d copy stripped.debug", OTHER_USER);
	assert_false(share_a_binary("program", "copy"));
	binary = open_binary(binaries, "stripped");
	assert_string_equal(function_at(binary, address_of("program", "hidden")), "");
	binary_release(binary);
	binaries_destroy(binaries);
}

static void a_later_search_finds_new_files_and_no_impostor(void **state)
{
	struct binaries *binaries = quiet_binaries(BINARIES_CLOSE_FILES);
	char *path = xasprintf("%s/stripped", (char *)*state);
	struct binary *running, *impostor, *found;
	uint64_t hidden;

	build_program("program", WITH_ID);
	hidden = address_of("program", "hidden");
	shell("strip -o stripped program && sed s/hidden/forged/ program >impostor");
	running = open_binary(binaries, "stripped");
	impostor = open_binary(binaries, "impostor");
	found = binaries_find(binaries, binary_id(running), path, NULL);
	assert_ptr_equal(found, running);
	assert_string_equal(function_at(found, hidden), "");
	binary_release(found);

	shell("objcopy --only-keep-debug program stripped.debug");
	found = binaries_find(binaries, binary_id(running), path, NULL);
	assert_string_equal(function_at(running, hidden), "hidden");
	binary_release(found);

	shell("rm stripped");
	found = binaries_find(binaries, binary_id(running), path, NULL);
	assert_null(binary_code(found));
	assert_string_equal(function_at(found, hidden), "hidden");
	binary_release(found);
	binary_release(impostor);
	binary_release(running);
	binaries_destroy(binaries);
	free(path);
}

static void a_kernel_module_is_named_by_its_text(void **state)
{
	struct binaries *binaries = quiet_binaries(BINARIES_KEEP_FILES);
	uint64_t start = UINT64_C(0xffffffffc0123000), bias = 0;
	struct binary *binary;
	struct build_id id;
	struct names starts;

	(void)state;
	write_file("module.c", PROGRAM_SOURCE
		   "__attribute__((section(\".init.text\"))) int a(int x) { return x * x * x; }\n");
	shell("gcc -c module.c && ld -r --build-id -o module.ko module.o");
	shell("objcopy --only-keep-debug module.ko module.debug");
	id = id_of("module.ko");
	assert_null(binaries_offer(binaries, "module.debug"));
	binary = binaries_find(binaries, &id, "", "6.1");
	names_init(&starts);
	assert_false(binary_bias(binary, &starts, &bias));
	start += address_of("module.ko", "main");
	names_add(&starts, "main", &start);
	assert_true(binary_bias(binary, &starts, &bias));
	assert_int_equal(bias, UINT64_C(0xffffffffc0123000));
	assert_string_equal(function_at(binary, 0), "exported");
	assert_string_equal(function_at(binary, address_of("module.ko", "hidden")), "hidden");
	names_deinit(&starts);
	binary_release(binary);
	binaries_destroy(binaries);
}

/* Each build has 4 MB of names. Returns the memory in use afterwards. */
static size_t run_builds(struct binaries *binaries, int first, int end)
{
	for (int i = first; i < end; i++) {
		shell("rm -f copy && sed s/BUILD-0000/BUILD-%04d/ large >copy", i);
		binary_release(open_binary(binaries, "copy"));
	}
	return __sanitizer_get_current_allocated_bytes();
}

static void memory_levels_off(void **state)
{
	struct binaries *binaries = quiet_binaries(BINARIES_CLOSE_FILES);
	size_t before = __sanitizer_get_current_allocated_bytes(), one, full;

	(void)state;
	shell("seq -f 'f%%04000.0f: nop' 1000 >large.s && echo '.ascii \"BUILD-0000\"' >>large.s");
	shell("gcc -shared -nostdlib -o large large.s " WITHOUT_ID);
	one = run_builds(binaries, 0, 1);
	assert_in_range(one - before, 3 * MIB, 6 * MIB);
	assert_int_equal(run_builds(binaries, 0, 1), one);
	full = run_builds(binaries, 1, 18);
	assert_in_range(full - before, 48 * MIB, 80 * MIB);
	assert_int_equal(run_builds(binaries, 18, 22), full);
	binaries_destroy(binaries);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		test_in_folder(only_copies_share_a_binary),
		test_in_folder(a_derived_id_follows_the_code),
		test_in_folder(another_user_names_nobody_elses_frames),
		test_in_folder(a_later_search_finds_new_files_and_no_impostor),
		test_in_folder(a_kernel_module_is_named_by_its_text),
		test_in_folder(memory_levels_off),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
