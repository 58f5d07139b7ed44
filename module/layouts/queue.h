/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The queue of finished layouts that wait for the reader. It also keeps the memory budget, which
 * everything in this folder allocates from.
 *
 * A layout has a reference to the path of each mapped file, and to nothing else. A reference to the
 * open file would keep its locks alive, and one to the mm's memory would keep its program from
 * being overwritten.
 */
#ifndef DTP_LAYOUTS_QUEUE_H
#define DTP_LAYOUTS_QUEUE_H

#include <linux/path.h>

#include "ring/stream.h"

struct dtp_queued_mapping {
	struct dtp_mapping mapping;
	struct path path; /* zero unless it is a file */
};

struct dtp_queued_layout {
	struct list_head link;
	struct dtp_layout header;
	u32 capacity;
	struct dtp_queued_mapping items[]; /* header.mapping_count of them */
};

struct dtp_layout_queue {
	struct mutex read_lock; /* keeps the oldest in the queue */
	spinlock_t lock;
	struct list_head list;
	u64 count;

	s64 budget;
	atomic64_t used;
	atomic64_t lost; /* layouts that samples name, but that are missing or lack code */
	struct dtp_stream *stream;
	struct delayed_work wake;
	bool is_urgent; /* the reader wants each layout at once, to set a walk for a new file */
};

int dtp_layout_queue_init(struct dtp_layout_queue *queue, u64 budget, struct dtp_stream *stream);
void dtp_layout_queue_deinit(struct dtp_layout_queue *queue);

/* Zeroed memory within the budget, or NULL. Whoever frees it uncharges the bytes. */
void *dtp_layout_queue_alloc(struct dtp_layout_queue *queue, size_t bytes);

static inline void dtp_layout_queue_uncharge(struct dtp_layout_queue *queue, size_t bytes)
{
	atomic64_sub(bytes, &queue->used);
}

static inline bool dtp_layout_queue_is_half_full(const struct dtp_layout_queue *queue)
{
	return atomic64_read(&queue->used) > queue->budget / 2;
}

/* Makes an empty layout if *layout is NULL. On failure, *layout is as it was. */
int dtp_layout_grow(struct dtp_layout_queue *queue, struct dtp_queued_layout **layout,
		    u32 capacity);
void dtp_layout_destroy(struct dtp_layout_queue *queue, struct dtp_queued_layout *layout);

/* Sets the layout's time. No sample may name an earlier layout of its mm from here on. */
void dtp_layout_queue_push(struct dtp_layout_queue *queue, struct dtp_queued_layout *layout);

static inline u64 dtp_layout_queue_count(const struct dtp_layout_queue *queue)
{
	return READ_ONCE(queue->count);
}

/* The ioctls. */
int dtp_layout_queue_peek(struct dtp_layout_queue *queue, struct dtp_layout *request);
int dtp_layout_queue_file(struct dtp_layout_queue *queue, struct dtp_mapped_file *request);
int dtp_layout_queue_drop(struct dtp_layout_queue *queue, u64 id);

#endif
