/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The module's rings, one for each CPU, mapped into this process. */
#ifndef PROFCTL_SOURCE_DEVICE_RINGS_H
#define PROFCTL_SOURCE_DEVICE_RINGS_H

#include <linux/dtrace_profile.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

struct ring {
	const void *data; /* the ring twice over, so no record splits; NULL until mapped */
	uint64_t size; /* a power of two */
	const uint64_t *head;
	uint64_t *tail;
};

/* Pairs with the module's release of the head: the records before it are whole. */
static inline uint64_t ring_head(const struct ring *ring)
{
	return __atomic_load_n(ring->head, __ATOMIC_ACQUIRE);
}

/* Pairs with the module's acquire of the tail: we have done with the bytes before it. */
static inline void ring_release(struct ring *ring, uint64_t position)
{
	__atomic_store_n(ring->tail, position, __ATOMIC_RELEASE);
}

/* NULL unless a whole record lies between position and head. */
static inline const struct dtp_record *ring_record(const struct ring *ring, uint64_t position,
						   uint64_t head)
{
	const struct dtp_record *record = ring->data + (position & (ring->size - 1));
	uint64_t used = head - position;

	if (used < sizeof(*record) || used > ring->size)
		return NULL;
	if (record->size < sizeof(*record) || record->size > used || record->size % 8)
		return NULL;
	return record;
}

typedef bool record_test(const struct dtp_record *record, const void *context);

/* Whether any unread record matches. Takes nothing. */
static inline bool rings_hold(const struct ring *rings, uint32_t count, record_test *matches,
			      const void *context)
{
	for (const struct ring *ring = rings; ring < rings + count; ring++) {
		uint64_t at = *ring->tail, head = ring_head(ring);
		const struct dtp_record *record;

		for (; ring->data && (record = ring_record(ring, at, head)); at += record->size)
			if (matches(record, context))
				return true;
	}
	return false;
}

struct rings {
	struct ring *per_cpu;
	uint32_t count;
	int fd;
	struct dtp_setup layout;
	void *heads, *tails;
};

/* rings_deinit() is safe after a failure, and on a struct that is all zero. */
must_check struct error *rings_init(struct rings *rings, int fd, const struct dtp_setup *layout,
				    uint32_t cpu_count);
void rings_deinit(struct rings *rings);

/* A CPU has a ring only once it has been online, so each is mapped when it has a record. */
must_check struct error *rings_map_new(struct rings *rings);

#endif
