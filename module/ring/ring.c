// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "ring/ring.h"

#include <linux/slab.h>

struct dtp_ring *dtp_ring_create(u64 size, u64 *head, u64 *tail, int node)
{
	struct dtp_ring *ring = kzalloc_node(sizeof(*ring), GFP_KERNEL_ACCOUNT, node);

	if (!ring)
		return NULL;
	if (dtp_pages_init(&ring->data, size, 2, node)) {
		kfree(ring);
		return NULL;
	}
	ring->size = size;
	ring->head = head;
	ring->tail = tail;
	return ring;
}

void dtp_ring_destroy(struct dtp_ring *ring)
{
	dtp_pages_deinit(&ring->data);
	kfree(ring);
}

int dtp_ring_peek(const struct dtp_ring *ring, struct dtp_record *record, u64 *position)
{
	u64 tail = dtp_ring_tail(ring);
	u64 used = dtp_ring_head(ring) - tail;

	if (!used)
		return 0;
	if (used > ring->size || !IS_ALIGNED(tail, 8))
		return -EIO;

	/*
	 * If the reader has set a bad tail, this is no header and a writer may be changing it. So
	 * make a copy, and check and use only that.
	 */
	memcpy(record, dtp_ring_at(ring, tail), sizeof(*record));
	barrier();
	if (record->size < sizeof(*record) || record->size > used)
		return -EIO;
	*position = tail;
	return 1;
}
