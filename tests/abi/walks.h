/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Walks through the test's own memory. */
#ifndef TESTS_ABI_WALKS_H
#define TESTS_ABI_WALKS_H

#include <stddef.h>

#include "client.h"

#define ID 0x1234567890ULL
#define FROM_MAPPING \
	{ \
		0, 8, offsetof(struct dtp_origins, mapping) \
	}

struct node {
	const struct node *next;
	uint64_t value;
	const char *name;
};

/* What the walks start from. It is in this program, so it has a fixed distance from the code. */
static struct {
	const void *first, *end;
	int64_t index;
} root;

static struct dtp_mapping program;

#define try_walk(client, ...) try_ioctl(client, DTP_IOC_SET_WALK, dtp_set_walk, __VA_ARGS__)
#define set_steps(client, ...) \
	set_walk(client, (struct dtp_step[]){ __VA_ARGS__ }, \
		 sizeof((struct dtp_step[]){ __VA_ARGS__ }) / sizeof(struct dtp_step))
#define ROOT \
	{ \
		(int64_t)((uintptr_t)&root - program.start), FROM_MAPPING, .bytes = sizeof(root) \
	}
#define NODES \
	{ \
		.base = { 1, 8, 0 }, .bytes = sizeof(struct node), .flags = DTP_STEP_LIST \
	}

static inline int set_walk(struct client *client, const struct dtp_step *steps, uint32_t count)
{
	return try_walk(client, .slot = DTP_MAX_WALKS - 1, .step_count = count,
			.steps = (uintptr_t)steps, .id = ID, .file = program.file,
			.offset = program.offset);
}

static inline bool find_program(struct client *client)
{
	static struct dtp_mapping mappings[64];
	struct dtp_layout layout = { .size = sizeof(layout),
				     .mappings = (uintptr_t)mappings,
				     .mapping_size = sizeof(*mappings),
				     .mapping_count = 64 };

	if (client_ioctl(client, DTP_IOC_LAYOUT, &layout))
		return false;
	for (uint32_t i = 0; i < layout.mapping_count; i++)
		if ((uintptr_t)find_program - mappings[i].start <
		    mappings[i].end - mappings[i].start)
			program = mappings[i];
	return true;
}

/* Samples this process until it has a layout, and leaves the client stopped and drained. */
static inline void prepare_at(struct client *client, uint64_t interval, uint32_t flags)
{
	uint32_t pid = getpid();

	set_up(client, .flags = DTP_SETUP_WALKS, .ring_bytes = 4 << 20, .layout_bytes = 1 << 20);
	add_profile(client, interval, .flags = flags,
		    .captures = DTP_CAPTURE_LAYOUT | DTP_CAPTURE_WALKS |
				(flags ? DTP_CAPTURE_USER_BYTES : 0),
		    .pids = (uintptr_t)&pid, .pid_count = 1);
	start(client);
	while (!find_program(client))
		;
	stop(client);
	while (next_sample(client))
		;
}

#endif
