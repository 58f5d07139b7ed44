/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The writer's side of the rings, for tests that stand in for the module. */
#ifndef TESTS_FEED_RECORDS_H
#define TESTS_FEED_RECORDS_H

#include "source/device/rings.h"

/* A cache line each, as in the module. */
struct fed_positions {
	_Alignas(64) uint64_t head;
	_Alignas(64) uint64_t tail;
};

/*
 * A ring holds its bytes twice over, so that no record splits. It is on the heap, where the
 * sanitizer sees a read past its end.
 */
struct fed_rings {
	struct ring *per_cpu;
	struct fed_positions *positions;
	uint32_t count;
	bool is_shared;
};

/* Heads and tails begin at start. */
void fed_rings_init(struct fed_rings *rings, uint32_t count, uint64_t bytes, uint64_t start);
void fed_rings_deinit(struct fed_rings *rings);

/* Moves empty rings off the heap. A reader can then have mappings of its own, and unmap them. */
void fed_rings_share(struct fed_rings *rings);
void *fed_map_ring(const struct fed_rings *rings, uint32_t cpu);

uint64_t fed_unread_bytes(const struct fed_rings *rings, uint32_t cpu);

/* Any bytes, sound or not. Here and below, the caller sees to it that there is room. */
void fed_put(struct fed_rings *rings, uint32_t cpu, const void *bytes, size_t size);

/* Copies the sample to its CPU's ring, and sets its type and sizes. Sections may follow. */
struct dtp_record *fed_begin_sample(struct fed_rings *rings, const struct dtp_sample *sample);

/* Returns the section's words, which are a copy of those given unless that is NULL. */
uint64_t *fed_add_section(struct dtp_record *record, uint16_t type, uint16_t flags,
			  const void *words, size_t count);
void fed_commit(struct fed_rings *rings, const struct dtp_record *record);

/* Sets the type and sizes itself. */
void fed_put_loss(struct fed_rings *rings, struct dtp_loss loss);

#endif
