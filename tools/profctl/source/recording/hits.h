/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Hits as columns, each predicted from the hits before it. */
#ifndef PROFCTL_SOURCE_RECORDING_HITS_H
#define PROFCTL_SOURCE_RECORDING_HITS_H

#include "profile/profile.h"
#include "source/recording/bytes.h"

/* What the writer and the reader both remember. A zeroed one is for the start of a file. */
struct hit_history {
	uint64_t time;
	uint64_t batch; /* counts the records */
	struct probe_history *probes;
	size_t probe_count, probe_capacity;
};

void hit_history_deinit(struct hit_history *history);

void hits_pack(struct packer *out, struct hit_history *history, const struct profile *profile,
	       const struct profile_hit *hits, size_t count);

/* Adds them to the profile. */
void hits_unpack(struct unpacker *from, struct hit_history *history, struct profile *profile);

#endif
