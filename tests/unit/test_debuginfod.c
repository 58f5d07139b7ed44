// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "objects.h"

#include <dlfcn.h>
#include <time.h>

#include "binary/debuginfod.h"

static const struct build_id right = { { 0xab, 0xcd, 0xef, 0x01 }, 4 };
static const struct build_id wrong = { { 0xab, 0xcd, 0xef, 0x02 }, 4 };
static const struct build_id absent = { { 0xab, 0xcd, 0xef, 0x03 }, 4 };
static char failures[1024], progress[256];

/* A busy machine can cause progress lines in any test, so they are kept apart. */
static void note(void *context, const char *message)
{
	size_t length = strlen(failures);

	if (strncmp(message, "fetching", strlen("fetching")) != 0) {
		snprintf(failures + length, sizeof(failures) - length, "%s\n", message);
		return;
	}
	snprintf(progress, sizeof(progress), "%s", message);
	if (context)
		shell("%s", (const char *)context);
}

static void set_path(const char *variable, const char *prefix, const char *folder, const char *name)
{
	char *value = xasprintf("%s%s/%s", prefix, folder, name);

	setenv(variable, value, 1);
	free(value);
}

static struct fetcher *start(const char *folder, const char *at_progress)
{
	struct fetcher *fetcher;

	*failures = *progress = '\0';
	set_path("DEBUGINFOD_URLS", "file://", folder, "server");
	set_path("DEBUGINFOD_CACHE_PATH", "", folder, "cache");
	fetcher = fetcher_create((struct notifier){ note, (void *)at_progress });
	assert_non_null(fetcher);
	return fetcher;
}

static void with_no_servers_the_library_is_not_loaded(void **state)
{
	(void)state;
	unsetenv("DEBUGINFOD_URLS");
	assert_null(fetcher_create((struct notifier){ note, NULL }));
	setenv("DEBUGINFOD_URLS", " ", 1);
	assert_null(fetcher_create((struct notifier){ note, NULL }));
	assert_null(dlopen("libdebuginfod.so.1", RTLD_NOW | RTLD_NOLOAD));
	fetcher_destroy(NULL);
}

static void only_the_right_file_is_handed_over(void **state)
{
	struct fetcher *fetcher = start(*state, NULL);
	struct fetch *good, *bad, *missing, *nameless;
	struct elf_symbols *symbols;

	build_program("program", "-Wl,--build-id=0xabcdef01");
	shell("for id in 1 2; do install -D program server/buildid/abcdef0$id/debuginfo; done");
	missing = fetcher_add(fetcher, &absent, "missing");
	nameless = fetcher_add(fetcher, &(struct build_id){}, "nameless");
	fetcher_wait(fetcher);
	good = fetcher_add(fetcher, &right, "good");
	bad = fetcher_add(fetcher, &wrong, "bad\033");
	fetcher_wait(fetcher);
	assert_string_equal(failures, "cannot fetch the debug file of bad\\x1b: "
				      "the file that came does not have its build-id\n");
	symbols = symbols_from(fetch_open(good));
	assert_string_equal(name_at(symbols, address_of("program", "hidden")), "hidden");
	assert_ptr_equal(fetcher_add(fetcher, &right, "again"), good);
	assert_null(fetcher_add(fetcher, &(struct build_id){ { 1, 2 }, 2, true }, "derived"));
	assert_false(fetch_open(bad) || fetch_open(missing) || fetch_open(nameless));
	elf_symbols_destroy(symbols);
	fetcher_destroy(fetcher);
}

static void a_failure_that_repeats_is_told_once(void **state)
{
	struct fetcher *fetcher = start(*state, NULL);

	write_file("cache", "not a folder");
	fetcher_add(fetcher, &right, "first");
	fetcher_add(fetcher, &wrong, "second");
	fetcher_wait(fetcher);
	assert_string_equal(failures, "cannot fetch the debug file of first: Not a directory\n");
	fetcher_destroy(fetcher);
}

#define STALLED "server/buildid/abcdef01/debuginfo"

/* A FIFO stalls the library until it has a writer. */
static void make_stall(void)
{
	shell("mkdir -p server/buildid/abcdef01 && mkfifo " STALLED);
}

static void a_slow_fetch_shows_progress(void **state)
{
	struct fetcher *fetcher = start(*state, ": <>" STALLED);

	make_stall();
	assert_null(fetch_open(fetcher_add(fetcher, &right, "slow")));
	fetcher_add(fetcher, &absent, "next");
	fetcher_wait(fetcher);
	assert_string_equal(progress, "fetching the debug file of slow (1 of 2): 0 KB");
	fetcher_destroy(fetcher);
}

static void repeat_until(const char *command)
{
	shell("for try in $(seq 100); do %s && exit; sleep 0.1; done; false", command);
}

static void a_stalled_fetch_is_abandoned(void **state)
{
	struct fetcher *fetcher = start(*state, NULL);
	time_t before;

	make_stall();
	fetcher_add(fetcher, &right, "stalled");
	repeat_until("sleep 0.2; ls cache/abcdef01/debuginfo.* >/dev/null 2>&1");
	before = time(NULL);
	fetcher_destroy(fetcher);
	assert_in_range(time(NULL) - before, 0, 10);
	/* The thread can now end, and must free what is left. */
	repeat_until(": <>" STALLED "; [ $(ls /proc/$PPID/task | wc -l) = 1 ]");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(with_no_servers_the_library_is_not_loaded),
		test_in_folder(only_the_right_file_is_handed_over),
		test_in_folder(a_failure_that_repeats_is_told_once),
		test_in_folder(a_slow_fetch_shows_progress),
		test_in_folder(a_stalled_fetch_is_abandoned),
	};

	alarm(120);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
