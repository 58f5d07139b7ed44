// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "source/device/rings.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "base/memory.h"

static void *map(const struct rings *rings, uint64_t offset, uint64_t bytes, int protection)
{
	void *address = mmap(NULL, bytes, protection, MAP_SHARED, rings->fd, offset);

	return address == MAP_FAILED ? NULL : address;
}

static void unmap(const void *address, uint64_t bytes)
{
	if (address)
		munmap((void *)address, bytes);
}

struct error *rings_init(struct rings *rings, int fd, const struct dtp_setup *layout,
			 uint32_t cpu_count)
{
	*rings = (struct rings){ .fd = fd, .layout = *layout };
	rings->heads = map(rings, layout->heads_offset, layout->heads_bytes, PROT_READ);
	rings->tails =
		map(rings, layout->tails_offset, layout->tails_bytes, PROT_READ | PROT_WRITE);
	if (!rings->heads || !rings->tails)
		return error_from_errno(errno, "cannot map the buffers");
	rings->per_cpu = xcalloc(cpu_count, sizeof(*rings->per_cpu));
	rings->count = cpu_count;
	for (size_t cpu = 0; cpu < cpu_count; cpu++)
		rings->per_cpu[cpu] = (struct ring){
			.size = layout->ring_bytes,
			.head = rings->heads + cpu * layout->head_stride,
			.tail = rings->tails + cpu * layout->tail_stride,
		};
	return NULL;
}

void rings_deinit(struct rings *rings)
{
	for (uint32_t cpu = 0; cpu < rings->count; cpu++)
		unmap(rings->per_cpu[cpu].data, 2 * rings->layout.ring_bytes);
	unmap(rings->heads, rings->layout.heads_bytes);
	unmap(rings->tails, rings->layout.tails_bytes);
	free(rings->per_cpu);
}

struct error *rings_map_new(struct rings *rings)
{
	uint64_t span = 2 * rings->layout.ring_bytes;

	for (uint32_t cpu = 0; cpu < rings->count; cpu++) {
		struct ring *ring = &rings->per_cpu[cpu];

		if (ring->data || ring_head(ring) == *ring->tail)
			continue;
		ring->data = map(rings, rings->layout.rings_offset + cpu * span, span, PROT_READ);
		if (!ring->data)
			return error_from_errno(errno, "cannot map the buffer of CPU %u", cpu);
	}
	return NULL;
}
