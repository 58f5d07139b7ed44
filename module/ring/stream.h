/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A stream is a consumer's rings, one for each CPU, and the wait queue of their readers. */
#ifndef DTP_RING_STREAM_H
#define DTP_RING_STREAM_H

#include <linux/mutex.h>
#include <linux/wait.h>

#include "base/work.h"
#include "ring/ring.h"

struct dtp_stream {
	struct dtp_ring **rings; /* by CPU; NULL until set up. A ring, once there, stays. */
	struct dtp_pages heads, tails;
	u64 ring_bytes, wakeup_bytes;
	unsigned long wakeup_jiffies;
	bool running;

	wait_queue_head_t readers;
	struct dtp_deferred_work wake; /* too long a job for an interrupt */
	struct delayed_work age; /* wakes readers for records that have waited long enough */
	struct mutex read_lock;
};

#define DTP_DEFAULT_RING_BYTES (512U << 10)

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

/*
 * Whether there are unread records that the reader was woken for. Once the stream has stopped, any
 * unread record counts.
 */
bool dtp_stream_is_due(const struct dtp_stream *stream);

#endif
