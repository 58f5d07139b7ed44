/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A consumer's rings, and the waking of their reader. */
#ifndef DTP_STREAM_H
#define DTP_STREAM_H

#include <linux/mutex.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

#include "ring.h"

struct dtp_stream {
	struct dtp_ring **rings; /* by CPU; NULL until set up. A ring, once there, stays. */
	struct dtp_pages heads, tails;
	u64 ring_bytes, wakeup_bytes;
	unsigned long wakeup_jiffies;
	bool running;

	wait_queue_head_t readers;
	struct work_struct wake; /* There can be any number of waiters: no job for a timer. */
	struct delayed_work age;
	struct mutex read_lock;
};

#define DTP_DEFAULT_RING_BYTES (512U << 10)

extern struct workqueue_struct *dtp_stream_workqueue;

void dtp_stream_init(struct dtp_stream *stream);
void dtp_stream_deinit(struct dtp_stream *stream);

/* Once, under the consumer's setup_lock. Makes rings for the CPUs that are online at its start. */
int dtp_stream_setup(struct dtp_stream *stream, struct dtp_setup *setup);

/* These two are under the consumer's lock. */
void dtp_stream_add_cpu(struct dtp_stream *stream, unsigned int cpu);
void dtp_stream_set_running(struct dtp_stream *stream, bool running);

int dtp_stream_mmap(struct dtp_stream *stream, struct vm_area_struct *vma);

static inline bool dtp_stream_is_running(const struct dtp_stream *stream)
{
	return smp_load_acquire(&stream->running); /* Pairs with dtp_stream_set_running(). */
}

static inline struct dtp_ring **dtp_stream_rings(const struct dtp_stream *stream)
{
	return smp_load_acquire(&stream->rings); /* Pairs with allocate_memory(). */
}

/* NULL if the CPU has none: before setup, never online, or no memory when it came online. */
static inline struct dtp_ring *dtp_stream_ring(const struct dtp_stream *stream, unsigned int cpu)
{
	struct dtp_ring **rings = dtp_stream_rings(stream);

	return rings ? smp_load_acquire(&rings[cpu]) : NULL; /* Pairs with create_ring(). */
}

/* Is a wake-up still unanswered, or has a stopped stream anything left? */
bool dtp_stream_is_due(const struct dtp_stream *stream);

/* The rest is for writers, between dtp_write_begin() and dtp_write_end(). */

static inline void dtp_record_init(struct dtp_record *record, enum dtp_record_type type, u16 size,
				   u32 probe, u64 now)
{
	*record = (struct dtp_record){ .size = size,
				       .type = type,
				       .fixed_size = size,
				       .probe = probe,
				       .cpu = smp_processor_id(),
				       .time = now };
}

/* Asks for all that the ring holds to be read. */
static inline void dtp_stream_wake(struct dtp_stream *stream, struct dtp_ring *ring)
{
	if (ring->urgent == *ring->head)
		return;
	WRITE_ONCE(ring->urgent, *ring->head);
	queue_work(dtp_stream_workqueue, &stream->wake);
}

static inline void dtp_stream_commit(struct dtp_stream *stream, struct dtp_ring *ring, u32 bytes,
				     bool urgent)
{
	if (dtp_ring_commit(ring, bytes) - ring->urgent >= stream->wakeup_bytes || urgent)
		dtp_stream_wake(stream, ring);
}

/* Copies a finished record into this CPU's ring and wakes the reader. False if there's no room. */
bool dtp_stream_notice(struct dtp_stream *stream, const struct dtp_record *record);

#endif
