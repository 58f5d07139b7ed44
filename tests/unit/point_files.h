/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* For tests of the points in ELF files. */
#ifndef TESTS_UNIT_POINT_FILES_H
#define TESTS_UNIT_POINT_FILES_H

#include "objects.h"

#include "providers/pid/functions.h"
#include "providers/usdt/notes.h"

#define CLANG_ARM64 "clang --target=aarch64-linux-gnu -fuse-ld=lld -nostdlib"

struct point_file {
	struct binaries *binaries;
	struct binary *binary;
	const struct object *object;
	struct probe_index *points;
};

static inline struct point_file open_points(const char *path)
{
	struct binaries *binaries = quiet_binaries(BINARIES_KEEP_FILES);
	struct binary *binary = open_binary(binaries, path);

	return (struct point_file){ binaries, binary, binary_code(binary),
				    probe_index_create(binary) };
}

static inline void close_points(struct point_file file)
{
	probe_index_destroy(file.points);
	binary_release(file.binary);
	binaries_destroy(file.binaries);
}

/* The first that matches, or NULL. A NULL function matches any. */
static inline const struct probe_spec *find_point(struct spec_list list, const char *function,
						  const char *name)
{
	for (const struct probe_spec *point = list.items; point < list.items + list.count; point++)
		if (!strcmp(point->name, name) && (!function || !strcmp(point->function, function)))
			return point;
	return NULL;
}

static inline const struct probe_spec *need_point(struct spec_list list, const char *function,
						  const char *name)
{
	const struct probe_spec *point = find_point(list, function, name);

	if (!point)
		fail_msg("no %s:%s", function ?: "", name);
	return point;
}

#endif
