// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "objects.h"

#include <errno.h>

#include "base/paths.h"

#define BY_ID "root/usr/lib/debug/.build-id/ab/cdef01.debug"

/* Makes "stripped", its debug file "right", and another build's, "wrong". */
static void build(const char *id, const char *wrong_id, const char *link)
{
	write_file("program.c", PROGRAM_SOURCE);
	shell("gcc -o program program.c -Wl,--build-id=%s", id);
	shell("gcc -o other program.c -g -Wl,--build-id=%s", wrong_id);
	shell("objcopy --only-keep-debug program right && objcopy --only-keep-debug other wrong");
	shell("cp right %s && objcopy -S --add-gnu-debuglink=%s program stripped && rm %s", link,
	      link, link);
}

static void put(const char *file, const char *place)
{
	shell("rm -rf root && install -D %s %s", file, place);
}

static bool finds(const char *path)
{
	int before = count_descriptors(), root = open("root", O_PATH | O_CLOEXEC);
	struct binaries *binaries = quiet_binaries(BINARIES_CLOSE_FILES);
	int fd = open("stripped", O_RDONLY | O_CLOEXEC);
	struct binary *binary = binaries_open(binaries, fd, path, root);
	bool is_found = binary_debug_file(binary);

	close(root);
	close(fd);
	assert_int_equal(count_descriptors(), before);
	assert_string_equal(function_at(binary, address_of("program", "hidden")),
			    is_found ? "hidden" : "");
	binary_release(binary);
	binaries_destroy(binaries);
	return is_found;
}

static void check_place(const char *place)
{
	put("right", place);
	assert_true(finds("/opt/app"));
	assert_true(finds("/opt/app (deleted)"));
	put("wrong", place);
	assert_false(finds("/opt/app"));
}

static void check_link_places(void)
{
	check_place("root/opt/app.debug");
	check_place("root/opt/.debug/app.debug");
	check_place("root/usr/lib/debug/opt/app.debug");
}

static void build_ids_must_match(void **state)
{
	(void)state;
	build("0xabcdef01", "0xabcdef02", "app.debug");
	check_place(BY_ID);
	check_link_places();
	shell("echo the CRC is not read >>right");
	put("right", "root/opt/app.debug");
	assert_true(finds("/opt/app"));
	assert_false(finds("[vdso]"));
	assert_false(finds(NULL));
}

static void without_build_ids_the_crc_must_match(void **state)
{
	(void)state;
	build("none", "none", "app.debug");
	check_link_places();
}

static void our_own_root_is_tried_too(void **state)
{
	char *path = xasprintf("%s/stripped", (char *)*state);

	build("0xabcdef01", "none", "app.debug");
	shell("cp right app.debug");
	assert_true(finds(path));
	shell("mkdir root");
	assert_true(finds(path));
	free(path);
}

static void a_link_to_the_object_itself_is_passed_over(void **state)
{
	(void)state;
	build("0xabcdef01", "none", "app");
	put("right", "root/usr/lib/debug/opt/app");
	shell("install -D stripped root/opt/app");
	assert_true(finds("/opt/app"));
}

static void a_link_with_a_slash_is_refused(void **state)
{
	(void)state;
	build("0xabcdef01", "none", "a_b");
	shell("sed -i s,a_b,a/b, stripped");
	put("right", "root/opt/a/b");
	assert_false(finds("/opt/app"));
}

static void a_whole_object_needs_no_search(void **state)
{
	struct binaries *binaries = quiet_binaries(BINARIES_CLOSE_FILES);
	struct binary *binary;
	int fd, root;

	(void)state;
	build_program("program", "-g -fno-asynchronous-unwind-tables -Wl,--build-id=0xabcdef01");
	put("program", BY_ID);
	shell("strip -g program");
	fd = open("program", O_RDONLY | O_CLOEXEC);
	root = open("root", O_PATH | O_CLOEXEC);
	binary = binaries_open(binaries, fd, "/opt/app", root);
	assert_null(binary_debug_file(binary));
	binary_release(binary);
	binaries_destroy(binaries);
	close(fd);
	close(root);
}

static int try_open(const char *path, int flags)
{
	struct stat status;
	int root = open("root", O_PATH | O_CLOEXEC), fd = safe_open(root, path, flags, &status);

	close(root);
	return fd < 0 ? fd : close(fd);
}

static void paths_stay_inside_the_root(void **state)
{
	(void)state;
	write_file("root/inside", "");
	write_file("outside", "");
	shell("ln -s /inside root/in && ln -s $PWD/outside root/out && ln -s ../outside root/up");
	assert_int_equal(try_open("/in", 0), 0);
	assert_int_equal(try_open("/../inside", 0), 0);
	assert_int_equal(try_open("/in", O_NOFOLLOW), -ENXIO);
	assert_int_equal(try_open("/out", 0), -ENOENT);
	assert_int_equal(try_open("/up", 0), -ENOENT);
	assert_int_equal(try_open("../outside", 0), -ENOENT);
}

static void only_regular_files_are_opened(void **state)
{
	struct stat status;

	(void)state;
	shell("mkdir root && mkfifo root/fifo");
	assert_int_equal(try_open("/fifo", 0), -ENXIO);
	assert_int_equal(try_open("/", 0), -ENXIO);
	assert_int_equal(safe_open(OWN_ROOT, "/dev/null", 0, &status), -ENXIO);
	assert_int_equal(safe_open(OWN_ROOT, "/proc/self/stat", 0, &status), -ENXIO);
	assert_int_equal(safe_open(OWN_ROOT, "/proc/self/exe", 0, &status), -ELOOP);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		test_in_folder(build_ids_must_match),
		test_in_folder(without_build_ids_the_crc_must_match),
		test_in_folder(our_own_root_is_tried_too),
		test_in_folder(a_link_to_the_object_itself_is_passed_over),
		test_in_folder(a_link_with_a_slash_is_refused),
		test_in_folder(a_whole_object_needs_no_search),
		test_in_folder(paths_stay_inside_the_root),
		test_in_folder(only_regular_files_are_opened),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
