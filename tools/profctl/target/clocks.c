// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "target/clocks.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/units.h"

#define READINGS 3
#define LEAST_JUMP_NS ((int64_t)NS_PER_MS)

static int64_t read_namespace_offset(void)
{
	FILE *file = fopen("/proc/self/timens_offsets", "re");
	static const char label[] = "monotonic";
	int64_t offset = 0;
	char line[80], *end;

	if (!file)
		return 0;
	if (fgets(line, sizeof(line), file) && strncmp(line, label, strlen(label)) == 0) {
		offset = strtoll(line + strlen(label), &end, 10) * (int64_t)NS_PER_SECOND;
		offset += strtoll(end, NULL, 10);
	}
	fclose(file);
	return offset;
}

void clocks_init(struct clocks *clocks)
{
	*clocks = (struct clocks){ .namespace_offset = read_namespace_offset() };
}

uint64_t clocks_read(clockid_t clock)
{
	struct timespec time = {};

	clock_gettime(clock, &time);
	return time.tv_sec * NS_PER_SECOND + time.tv_nsec;
}

uint64_t clocks_now(const struct clocks *clocks)
{
	return clocks_read(CLOCK_MONOTONIC) - clocks->namespace_offset;
}

/* A delay between the two readings can only make the difference smaller. */
static int64_t measure_wall_offset(const struct clocks *clocks)
{
	int64_t best = INT64_MIN;

	for (int i = 0; i < READINGS; i++) {
		uint64_t wall = clocks_read(CLOCK_REALTIME);
		int64_t offset = wall - clocks_now(clocks);

		if (offset > best)
			best = offset;
	}
	return best;
}

/* Following the noise of each measurement would let the wall clock run backwards. */
int64_t clocks_wall_offset(struct clocks *clocks)
{
	int64_t offset = measure_wall_offset(clocks);

	if (llabs(offset - clocks->wall_offset) >= LEAST_JUMP_NS)
		clocks->wall_offset = offset;
	return clocks->wall_offset;
}

/* The coarse clocks advance once a tick. */
uint32_t clocks_hz(void)
{
	struct timespec tick;

	if (clock_getres(CLOCK_MONOTONIC_COARSE, &tick) != 0 || !tick.tv_nsec)
		return 0;
	return (NS_PER_SECOND + tick.tv_nsec / 2) / tick.tv_nsec;
}
