// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "source/device/spare_memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"
#include "base/units.h"
#include "target/cgroups.h"

/* From the first line that has a number after the label. UINT64_MAX if there is none. */
static uint64_t read_bytes(const char *path, const char *label, uint64_t unit)
{
	FILE *file = fopen(path, "re");
	uint64_t bytes = UINT64_MAX, number;
	char line[128];

	if (!file)
		return bytes;
	while (bytes == UINT64_MAX && fgets(line, sizeof(line), file)) {
		const char *rest = line + strlen(label);

		if (strncmp(line, label, strlen(label)) != 0)
			continue;
		rest += strspn(rest, " ");
		if (units_take_decimal(&rest, &number))
			bytes = number * unit;
	}
	fclose(file);
	return bytes;
}

static uint64_t limit_of(const char *mount, const char *cgroup)
{
	char *path = xasprintf("%s%s/memory.max", mount, cgroup);
	uint64_t limit = read_bytes(path, "", 1);

	free(path);
	return limit;
}

uint64_t spare_memory_bytes(void)
{
	uint64_t least = read_bytes("/proc/meminfo", "MemAvailable:", 1024);
	char *mount = cgroups_find_mount();
	char *cgroup = cgroups_path(mount, cgroups_own_id(mount));

	for (char *end = cgroup ? strchr(cgroup, '\0') : NULL; end; end = strrchr(cgroup, '/')) {
		uint64_t limit;

		*end = '\0';
		limit = limit_of(mount, cgroup);
		least = MIN(least, limit);
	}
	free(cgroup);
	free(mount);
	return least;
}
