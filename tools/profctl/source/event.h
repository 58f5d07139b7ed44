/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The one event stream: what every source gives, in time order, and every sink takes. */
#ifndef PROFCTL_SOURCE_EVENT_H
#define PROFCTL_SOURCE_EVENT_H

#include <stdbool.h>
#include <stdint.h>

#include <linux/dtrace_profile.h>

#include "providers/hit.h"
#include "target/kernel/kernel.h"

struct repeats;
struct user_layout;

/* No code has these addresses, so they serve as frames, and as their own keys. */
#define GUEST_ADDRESS (UINT64_MAX - 2)
#define LOST_ADDRESS (UINT64_MAX - 3)
#define GUEST_NAME "[guest]"
#define LOST_NAME "[lost]"

static inline bool is_mark_address(uint64_t address)
{
	return address == GUEST_ADDRESS || address == LOST_ADDRESS;
}

/* Why a sample has no stacks. */
enum stack_loss {
	STACKS_KEPT,
	STACKS_DROPPED, /* the ring had no room for them */
	STACKS_THROTTLED,
	STACKS_DAMAGED, /* they were in a damaged part of a recording */
	STACKS_UNSAMPLED, /* there was no sample: see profile/lost_time.h */
};

struct stack {
	const uint64_t *frames; /* addresses, the leaf first */
	uint32_t depth;
	bool truncated; /* there was more than was asked for */
	bool incomplete; /* the rest could not be followed */
};

struct task_details {
	uint64_t start_time;
	uint64_t cpu_time_ns;
	uint64_t cgroup_id;
	uint32_t ppid, uid, gid, policy;
	int32_t priority;
};

/* What the probe was not asked to capture is zero. */
struct sample {
	uint64_t arg0, arg1;
	uint64_t lateness_ns;
	uint64_t interval_ns;
	uint32_t pid, tid;
	enum dtp_context context;
	bool foreign; /* outside our pid namespace: pid and tid are 0 */
	bool guest; /* of a virtual machine: arg0 and the kernel's leaf are GUEST_ADDRESS */
	enum stack_loss stack_loss;
	char comm[16]; /* any bytes, padded with NULs */
	struct stack kernel_stack, user_stack;
	const uint64_t *kernel_keys; /* one for each kernel frame, if the source knows them */
	const uint64_t *user_keys; /* one for each user frame; see target/user_names.h */
	struct user_layout *layout; /* what user addresses meant; NULL if unknown */
	struct task_details task;
	const struct hit *hit; /* NULL for a timer's sample */
};

struct loss {
	uint64_t dropped, missed, throttled; /* a DTP_UPROBE misses the returns of deep calls */
	uint64_t periods; /* at the end, once for each probe: all that its filter kept, lost or not
			   */
};

enum event_type {
	EVENT_SAMPLE,
	EVENT_LOSS,
	EVENT_RATE,
	EVENT_MODULE,
};

/* Its pointers last only until the sink returns. */
struct event {
	enum event_type type;
	uint32_t probe; /* counts from 0 in the order of adding; not for EVENT_MODULE */
	uint32_t cpu;
	uint64_t time;
	union {
		struct sample sample;
		struct loss loss;
		uint64_t interval_ns;
		struct module_change module;
	};
};

struct sink {
	/* Returns false to end the stream at this event; only EVENT_LOSS can follow. */
	bool (*event)(void *context, const struct event *event);
	/* The source has nothing more for now: the time to flush output. May be NULL. */
	void (*pause)(void *context);
	void *context;
	struct repeats *repeats; /* NULL if it must see every sample */
};

#endif
