// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "inject.h"

#include "../abi/client.h"

#include <glob.h>

/* On x86-64. A module that is yet to be loaded has no address of its own. */
#define MODULES_START 0xffffffffa0000000
#define MODULES_END 0xffffffffff000000

static const char *const kinds[] = { "failslab", "fail_page_alloc", "fail_usercopy" };

static void set(const char *kind, const char *name, uint64_t value)
{
	char path[96], text[32];

	snprintf(path, sizeof(path), "/sys/kernel/debug/%s/%s", kind, name);
	snprintf(text, sizeof(text), "%lu", value);
	assert_int_equal(try_write(path, text), 0);
}

static void find_function(const char *name, uint64_t *start, uint64_t *end)
{
	FILE *symbols = fopen("/proc/kallsyms", "r");
	char line[512];

	assert_non_null(symbols);
	for (*start = *end = 0; !*end && fgets(line, sizeof(line), symbols);) {
		line[strcspn(line, "\n")] = '\0';
		if (*start)
			*end = strtoull(line, NULL, 16);
		else if (!strcmp(strrchr(line, ' ') + 1, name))
			*start = strtoull(line, NULL, 16);
	}
	fclose(symbols);
	assert_true(*start && *end > *start);
}

static void confine(uint64_t start, uint64_t end, uint64_t spared_start, uint64_t spared_end)
{
	for (size_t i = 0; i < sizeof(kinds) / sizeof(*kinds); i++) {
		set(kinds[i], "verbose", 0);
		set(kinds[i], "require-start", start);
		set(kinds[i], "require-end", end);
		set(kinds[i], "reject-start", spared_start);
		set(kinds[i], "reject-end", spared_end);
	}
}

static void spare_usual_allocations(bool spare)
{
	set("failslab", "ignore-gfp-wait", spare);
	set("fail_page_alloc", "ignore-gfp-wait", spare);
	set("fail_page_alloc", "ignore-gfp-highmem", spare);
	set("fail_page_alloc", "min-order", spare);
}

/* kmemleak's own allocations are spared, since it gives up for good when it runs short. */
void inject_under(const char *function)
{
	uint64_t start = MODULES_START, end = MODULES_END;
	static uint64_t spared_start, spared_end;

	if (!spared_start)
		find_function("__create_object", &spared_start, &spared_end);
	if (function)
		find_function(function, &start, &end);
	confine(start, end, spared_start, spared_end);
}

/*
 * So are its scan areas, by their cache, as only one function can be spared. It reports the lack of
 * one under a lock, which lockdep may then find in a circle with the console's.
 */
static void spare_scan_areas(void)
{
	glob_t caches;

	assert_int_equal(glob("/sys/kernel/slab/*/failslab", 0, NULL, &caches), 0);
	for (char **path = caches.gl_pathv; *path; path++)
		if (!strstr(*path, "/kmemleak_scan_area/"))
			assert_int_equal(try_write(*path, "1"), 0);
	globfree(&caches);
	set("failslab", "cache-filter", true);
}

int inject_begin(void **state)
{
	(void)state;
	inject_under(NULL);
	spare_scan_areas();
	spare_usual_allocations(false);
	return 0;
}

int inject_end(void **state)
{
	(void)state;
	confine(0, UINT64_MAX, 0, 0);
	spare_usual_allocations(true);
	set("failslab", "cache-filter", false);
	return 0;
}

int inject_fault(pid_t thread, unsigned int nth)
{
	char text[64];
	int handle;

	snprintf(text, sizeof(text), "/proc/%d/fail-nth", thread);
	handle = open(text, O_RDWR | O_CLOEXEC);
	if (handle < 0 || write(handle, text, sprintf(text, "%u", nth)) > 0)
		return handle;
	close(handle);
	return -1;
}

bool inject_was_reached(int handle)
{
	char left = 0;
	bool reached = pread(handle, &left, 1, 0) == 1 && left == '0';

	if (left && !reached)
		assert_true(write(handle, "0", 1) == 1 || errno == ESRCH);
	close(handle);
	return reached;
}
