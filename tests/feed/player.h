/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Plays a scene to the probes of one open of the device. Nothing is late and nothing is lost,
 * unless the scene says so: when a ring is full, the watermark waits for the reader.
 */
#ifndef TESTS_FEED_PLAYER_H
#define TESTS_FEED_PLAYER_H

#include "records.h"
#include "scene.h"

#define PLAYER_MAX_PROBES 16

struct played_probe {
	struct dtp_add_probe request;
	uint32_t pids[DTP_MAX_PIDS];
	uint64_t period; /* the first that has not been played */
	struct dtp_counts counts[SCENE_CPUS];
};

struct played_layout {
	struct dtp_layout header;
	struct scene_files files;
};

struct player {
	struct scene scene;
	struct fed_rings rings;
	struct played_probe probes[PLAYER_MAX_PROBES];
	uint32_t probe_count;
	uint32_t target; /* the first process that a probe filters by */
	struct played_layout *layouts; /* by id, from the one after forgotten_layouts */
	size_t layout_count, layout_capacity, dropped_layouts, forgotten_layouts;
	uint64_t ended_spaces; /* none up to this one is left */
	uint64_t speed;
	uint64_t start_time, stop_time; /* 0 until then */
	uint64_t watermark, scene_time;
};

struct player *player_create(void);
void player_destroy(struct player *player);

/* The real clock, but for the scene's speed from the start on. */
uint64_t player_now(const struct player *player);

/* Writes the records that are due, and moves the watermark past them. */
void player_advance(struct player *player);

#endif
