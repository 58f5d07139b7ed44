/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A consumer's rings, and the waking of their reader. */
#ifndef DTP_STREAM_H
#define DTP_STREAM_H

#include <linux/irq_work.h>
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
	struct irq_work wake; /* A timer may have interrupted the scheduler or the wait queue. */
	struct delayed_work age;
	struct mutex read_lock;
};

void dtp_stream_init(struct dtp_stream *stream);
void dtp_stream_deinit(struct dtp_stream *stream);

/* These three are serialized by the consumer's lock. */
int dtp_stream_setup(struct dtp_stream *stream, struct dtp_setup *setup,
		     const struct cpumask *cpus);
void dtp_stream_add_cpu(struct dtp_stream *stream, unsigned int cpu);
void dtp_stream_set_running(struct dtp_stream *stream, bool running);

int dtp_stream_mmap(struct dtp_stream *stream, struct vm_area_struct *vma);

static inline bool dtp_stream_is_running(const struct dtp_stream *stream)
{
	return smp_load_acquire(&stream->running); /* Pairs with dtp_stream_set_running(). */
}

/* NULL if the CPU has none: before setup, never online, or no memory when it came online. */
static inline struct dtp_ring *dtp_stream_ring(const struct dtp_stream *stream, unsigned int cpu)
{
	struct dtp_ring **rings = smp_load_acquire(&stream->rings); /* Pairs with setup. */

	return rings ? smp_load_acquire(&rings[cpu]) : NULL; /* Pairs with dtp_stream_add_cpu(). */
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

static inline void dtp_stream_commit(struct dtp_stream *stream, struct dtp_ring *ring, u32 bytes,
				     bool urgent)
{
	u64 head = dtp_ring_commit(ring, bytes);

	if (urgent || head - ring->urgent >= stream->wakeup_bytes) {
		WRITE_ONCE(ring->urgent, head);
		irq_work_queue(&stream->wake);
	}
}

/* Copies a finished record into this CPU's ring and wakes the reader. False if there's no room. */
bool dtp_stream_notice(struct dtp_stream *stream, const struct dtp_record *record);

#endif
