// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "events/sizing.h"

#include <sys/param.h>

#include "base/units.h"

#define TYPICAL_FRAMES 32
#define SMALLEST_DEFAULT (128U << 10)
#define LARGEST_DEFAULT (4U << 20)

/* The module walks the timer's own frames into the record before it drops them. */
#define SPARE_BYTES 1024

static uint64_t record_bytes(const struct probe_request *probe, uint64_t most_frames)
{
	uint64_t frames =
		MIN(probe->kernel_frames, most_frames) + MIN(probe->user_frames, most_frames);

	return sizeof(struct dtp_sample) + sizeof(struct dtp_task) + 2 * sizeof(struct dtp_stack) +
	       frames * sizeof(uint64_t);
}

static uint64_t round_up(uint64_t bytes)
{
	uint64_t power = DTP_MIN_RING_BYTES;

	while (power < bytes)
		power *= 2;
	return power;
}

uint64_t sizing_least(const struct probe_request *probes, size_t count)
{
	uint64_t largest = 0, ticks = 0;

	for (size_t i = 0; i < count; i++) {
		largest = MAX(largest, record_bytes(&probes[i], DTP_MAX_FRAMES) + SPARE_BYTES);
		ticks += probes[i].kind == DTP_TICK;
	}
	return round_up(MAX(2 * largest, ticks * DTP_RING_BYTES_PER_TICK));
}

uint64_t sizing_default(const struct probe_request *probes, size_t count)
{
	uint64_t least = sizing_least(probes, count), per_second = 0;

	for (size_t i = 0; i < count; i++)
		per_second += record_bytes(&probes[i], TYPICAL_FRAMES) * NS_PER_SECOND /
			      MAX(probes[i].interval_ns, 1);
	return round_up(MAX(MIN(per_second, LARGEST_DEFAULT), MAX(least, SMALLEST_DEFAULT)));
}
