/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* For tests of the points in ELF files. */
#ifndef TESTS_UNIT_POINT_FILES_H
#define TESTS_UNIT_POINT_FILES_H

#include "objects.h"

#include "providers/points.h"

#define CLANG_ARM64 "clang --target=aarch64-linux-gnu -fuse-ld=lld -nostdlib"

struct point_file {
	struct object *object;
	struct points *points;
};

static inline struct point_file open_points(const char *path)
{
	struct object *object = open_object(path);
	char *whole_path = realpath(path, NULL);

	object_find_debug_file(object, whole_path, -1);
	free(whole_path);
	return (struct point_file){ object, points_create(object) };
}

static inline void close_points(struct point_file file)
{
	points_destroy(file.points);
	object_destroy(file.object);
}

/* The first that matches, or NULL. A NULL function matches any. */
static inline const struct point *find_point(struct point_list list, const char *function,
					     const char *name)
{
	for (const struct point *point = list.items; point < list.items + list.count; point++)
		if (!strcmp(point->name, name) && (!function || !strcmp(point->function, function)))
			return point;
	return NULL;
}

static inline const struct point *need_point(struct point_list list, const char *function,
					     const char *name)
{
	const struct point *point = find_point(list, function, name);

	if (!point)
		fail_msg("no %s:%s", function ?: "", name);
	return point;
}

#endif
