/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* For tests that feed code from files: each runs in an empty folder of its own. */
#ifndef TESTS_UNIT_FOLDER_H
#define TESTS_UNIT_FOLDER_H

#include "unit.h"

#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define test_in_folder(test) cmocka_unit_test_setup_teardown(test, enter_folder, remove_folder)

static inline int enter_folder(void **state)
{
	*state = xasprintf("%s/profctl-test-XXXXXX", getenv("TMPDIR") ?: "/tmp");
	return mkdtemp(*state) ? chdir(*state) : -1;
}

static inline int remove_entry(const char *path, const struct stat *status, int type,
			       struct FTW *walk)
{
	(void)status;
	(void)type;
	(void)walk;
	return remove(path);
}

static inline int remove_folder(void **state)
{
	int result = chdir("/") ?: nftw(*state, remove_entry, 8, FTW_DEPTH | FTW_PHYS);

	free(*state);
	return result;
}

/* Makes the folders on the way. */
static inline void write_file(const char *path, const char *text)
{
	FILE *file;

	for (const char *slash = path; (slash = strchr(slash, '/')); slash++) {
		char *folder = xasprintf("%.*s", (int)(slash - path), path);

		mkdir(folder, 0700);
		free(folder);
	}
	file = fopen(path, "we");
	assert_non_null(file);
	fputs(text, file);
	assert_int_equal(fclose(file), 0);
}

#endif
