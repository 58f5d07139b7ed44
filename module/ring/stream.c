// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "ring/stream.h"

#include <linux/log2.h>
#include <linux/mm.h>
#include <linux/poll.h>
#include <linux/slab.h>

#include "base/caps.h"

#define DEFAULT_WAKEUP_NS (100 * NSEC_PER_MSEC)

/* Each head is written for every record, so it has a cache line to itself. */
#define HEAD_STRIDE SMP_CACHE_BYTES
#define TAIL_STRIDE sizeof(u64)
#define TAILS_BYTES PAGE_ALIGN((u64)nr_cpu_ids *TAIL_STRIDE)
#define HEADS_BYTES PAGE_ALIGN((u64)nr_cpu_ids *HEAD_STRIDE)

#define TAILS_OFFSET 0
#define HEADS_OFFSET (TAILS_OFFSET + TAILS_BYTES)
#define RINGS_OFFSET (HEADS_OFFSET + HEADS_BYTES)

static void wake_readers(struct work_struct *work)
{
	wake_up_interruptible_all(&container_of(work, struct dtp_stream, wake.work)->readers);
}

static void queue_age(struct dtp_stream *stream)
{
	queue_delayed_work(dtp_workqueue, &stream->age, stream->wakeup_jiffies);
}

/* Bounds how long a record waits in a ring that fills slowly. */
static void age_records(struct work_struct *work)
{
	struct dtp_stream *stream = container_of(work, struct dtp_stream, age.work);
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		struct dtp_ring *ring = dtp_stream_ring(stream, cpu);

		if (ring)
			WRITE_ONCE(ring->aged, dtp_ring_head(ring));
	}
	if (dtp_stream_is_due(stream))
		wake_up_interruptible_all(&stream->readers);
	queue_age(stream);
}

void dtp_stream_init(struct dtp_stream *stream)
{
	init_waitqueue_head(&stream->readers);
	dtp_deferred_work_init(&stream->wake, wake_readers);
	INIT_DELAYED_WORK(&stream->age, age_records);
	mutex_init(&stream->read_lock);
}

static int create_ring(struct dtp_stream *stream, struct dtp_ring **rings, unsigned int cpu)
{
	struct dtp_ring *ring =
		dtp_ring_create(stream->ring_bytes, stream->heads.address + cpu * HEAD_STRIDE,
				stream->tails.address + cpu * TAIL_STRIDE, cpu_to_node(cpu));

	smp_store_release(&rings[cpu], ring); /* Pairs with dtp_stream_ring(). */
	return ring ? 0 : -ENOMEM;
}

/* Returns how many rings there were. */
static unsigned int free_memory(struct dtp_stream *stream, struct dtp_ring **rings)
{
	unsigned int cpu, count = 0;

	for (cpu = 0; rings && cpu < nr_cpu_ids; cpu++) {
		if (!rings[cpu])
			continue;
		dtp_ring_destroy(rings[cpu]);
		count++;
	}
	kfree(rings);
	dtp_pages_deinit(&stream->heads);
	dtp_pages_deinit(&stream->tails);
	return count;
}

static int allocate_memory(struct dtp_stream *stream, const struct cpumask *cpus)
{
	struct dtp_ring **rings = kcalloc(nr_cpu_ids, sizeof(*rings), GFP_KERNEL_ACCOUNT);
	unsigned int cpu;

	if (!rings || dtp_pages_init(&stream->heads, HEADS_BYTES, 1, NUMA_NO_NODE) ||
	    dtp_pages_init(&stream->tails, TAILS_BYTES, 1, NUMA_NO_NODE))
		goto fail;
	for_each_cpu(cpu, cpus)
		if (create_ring(stream, rings, cpu))
			goto fail;
	smp_store_release(&stream->rings, rings); /* Pairs with dtp_stream_rings(). */
	return 0;
fail:
	free_memory(stream, rings);
	return -ENOMEM;
}

static u64 charge_for(const struct dtp_stream *stream, unsigned int rings)
{
	return HEADS_BYTES + TAILS_BYTES + rings * stream->ring_bytes;
}

void dtp_stream_deinit(struct dtp_stream *stream)
{
	dtp_deferred_work_cancel(&stream->wake);
	if (stream->rings)
		dtp_caps_put_memory(charge_for(stream, free_memory(stream, stream->rings)));
	mutex_destroy(&stream->read_lock);
}

static int apply_defaults(struct dtp_setup *setup)
{
	u64 bytes = setup->ring_bytes ?: DTP_DEFAULT_RING_BYTES;

	if (bytes < DTP_MIN_RING_BYTES || bytes > DTP_MAX_RING_BYTES)
		return -ERANGE;
	setup->ring_bytes = roundup_pow_of_two(PAGE_ALIGN(bytes));
	setup->wakeup_bytes = setup->wakeup_bytes ?: setup->ring_bytes / 4;
	setup->wakeup_ns = setup->wakeup_ns ?: DEFAULT_WAKEUP_NS;
	if (setup->wakeup_bytes > setup->ring_bytes / 2 || setup->wakeup_ns < DTP_MIN_WAKEUP_NS ||
	    setup->wakeup_ns > DTP_MAX_WAKEUP_NS)
		return -ERANGE;
	return 0;
}

static void report_offsets(struct dtp_setup *setup)
{
	setup->tails_offset = TAILS_OFFSET;
	setup->tails_bytes = TAILS_BYTES;
	setup->heads_offset = HEADS_OFFSET;
	setup->heads_bytes = HEADS_BYTES;
	setup->rings_offset = RINGS_OFFSET;
	setup->tail_stride = TAIL_STRIDE;
	setup->head_stride = HEAD_STRIDE;
}

static int charge_and_allocate(struct dtp_stream *stream, const struct cpumask *cpus)
{
	u64 charge = charge_for(stream, cpumask_weight(cpus));
	int err = dtp_caps_get_memory(charge);

	if (err)
		return err;
	err = allocate_memory(stream, cpus);
	if (err)
		dtp_caps_put_memory(charge);
	return err;
}

int dtp_stream_setup(struct dtp_stream *stream, struct dtp_setup *setup)
{
	cpumask_var_t cpus;
	int err = apply_defaults(setup);

	if (err)
		return err;
	stream->ring_bytes = setup->ring_bytes;
	stream->wakeup_bytes = setup->wakeup_bytes;
	stream->wakeup_jiffies = nsecs_to_jiffies(setup->wakeup_ns);
	report_offsets(setup);

	if (!alloc_cpumask_var(&cpus, GFP_KERNEL))
		return -ENOMEM;
	cpumask_copy(cpus, cpu_online_mask);
	err = charge_and_allocate(stream, cpus);
	free_cpumask_var(cpus);
	return err;
}

/* A CPU must come online whatever happens here. With no ring, its samples count as dropped. */
void dtp_stream_add_cpu(struct dtp_stream *stream, unsigned int cpu)
{
	struct dtp_ring **rings = dtp_stream_rings(stream);

	if (!rings || rings[cpu] || dtp_caps_get_memory(stream->ring_bytes))
		return;
	if (create_ring(stream, rings, cpu))
		dtp_caps_put_memory(stream->ring_bytes);
}

void dtp_stream_set_running(struct dtp_stream *stream, bool running)
{
	/* Whoever sees the stop sees every sample; pairs with dtp_stream_is_running(). */
	smp_store_release(&stream->running, running);
	if (running) {
		queue_age(stream);
	} else {
		cancel_delayed_work_sync(&stream->age);
		wake_up_interruptible_all(&stream->readers);
	}
}

bool dtp_stream_is_due(const struct dtp_stream *stream)
{
	bool running = dtp_stream_is_running(stream);
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		const struct dtp_ring *ring = dtp_stream_ring(stream, cpu);
		u64 due;

		if (!ring)
			continue;
		due = running ? max(READ_ONCE(ring->urgent), READ_ONCE(ring->aged)) :
				dtp_ring_head(ring);
		if (dtp_ring_tail(ring) < due)
			return true;
	}
	return false;
}

/*
 * Takes none of our locks: the caller holds the mmap lock, and read() takes that under read_lock
 * when it faults.
 */
int dtp_stream_mmap(struct dtp_stream *stream, struct vm_area_struct *vma)
{
	u64 offset = (u64)vma->vm_pgoff << PAGE_SHIFT;
	const struct dtp_ring *ring;
	u64 cpu, within;

	if (!dtp_stream_rings(stream))
		return -ENXIO;
	if (offset == TAILS_OFFSET)
		return dtp_pages_mmap(&stream->tails, vma, true);
	if (offset == HEADS_OFFSET)
		return dtp_pages_mmap(&stream->heads, vma, false);

	cpu = div64_u64_rem(offset - RINGS_OFFSET, 2 * stream->ring_bytes, &within);
	if (offset < RINGS_OFFSET || within || cpu >= nr_cpu_ids)
		return -EINVAL;
	ring = dtp_stream_ring(stream, cpu);
	return ring ? dtp_pages_mmap(&ring->data, vma, false) : -ENXIO;
}
