/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * A ring buffer of one CPU's records. Only that CPU writes to it, one record at a time (writer.h),
 * so there is no lock. The head and the tail count bytes and never wrap. The data is mapped twice
 * in a row, so a record that crosses the end is still contiguous.
 *
 * The reader can write anything to its tail. That can cost it records, but the tail never decides
 * where the kernel writes.
 */
#ifndef DTP_RING_RING_H
#define DTP_RING_RING_H

#include <linux/dtrace_profile.h>

#include "ring/pages.h"

/* How many sixteenths of the ring a record must leave free for more important ones. */
enum dtp_room {
	DTP_ROOM_DEEP_STACK = 6,
	DTP_ROOM_STRIPPABLE = 4, /* a whole sample that could be written without its stacks */
	DTP_ROOM_SAMPLE = 3,
	DTP_ROOM_TICK = 2,
	DTP_ROOM_NOTICE = 1,
	DTP_ROOM_LAST = 0, /* for one unread record of each tick probe */
};

#define DTP_ROOM_PARTS 16

struct dtp_ring {
	struct dtp_pages data;
	u64 size;
	u64 *head; /* read-only to the reader */
	u64 *tail;
	u64 urgent; /* the reader has been woken for everything before this position */
	u64 aged; /* everything before this position has waited for long enough */
};

struct dtp_ring *dtp_ring_create(u64 size, u64 *head, u64 *tail, int node);
void dtp_ring_destroy(struct dtp_ring *ring);

static inline void *dtp_ring_at(const struct dtp_ring *ring, u64 position)
{
	return ring->data.address + (position & (ring->size - 1));
}

static inline u64 dtp_ring_head(const struct dtp_ring *ring)
{
	return smp_load_acquire(ring->head); /* Pairs with dtp_ring_commit(). */
}

static inline u64 dtp_ring_tail(const struct dtp_ring *ring)
{
	return smp_load_acquire(ring->tail); /* Pairs with dtp_ring_consume(), or the reader's. */
}

/* Returns where up to bytes may be written, or NULL. Nothing changes until the commit. */
static inline void *dtp_ring_reserve(struct dtp_ring *ring, u32 bytes, enum dtp_room room)
{
	u64 limit = ring->size - ring->size / DTP_ROOM_PARTS * room;
	u64 head = *ring->head;
	u64 used = head - dtp_ring_tail(ring);

	if (used > limit || bytes > limit - used)
		return NULL;
	return dtp_ring_at(ring, head);
}

/* How many bytes more than these could be reserved. */
static inline u64 dtp_ring_room_beyond(const struct dtp_ring *ring, u32 bytes, enum dtp_room room)
{
	u64 limit = ring->size - ring->size / DTP_ROOM_PARTS * room;
	u64 used = *ring->head - dtp_ring_tail(ring);

	return used > limit || bytes > limit - used ? 0 : limit - used - bytes;
}

/* Returns the new head. */
static inline u64 dtp_ring_commit(struct dtp_ring *ring, u32 bytes)
{
	u64 head = *ring->head + bytes;

	smp_store_release(ring->head, head); /* Pairs with dtp_ring_head(), or the reader's. */
	return head;
}

/* Returns 1 and the header of the record at *position, 0 if empty, or -EIO for a bad tail. */
int dtp_ring_peek(const struct dtp_ring *ring, struct dtp_record *record, u64 *position);

static inline void dtp_ring_consume(struct dtp_ring *ring, u64 position)
{
	smp_store_release(ring->tail, position); /* Pairs with dtp_ring_tail(). */
}

#endif
