/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Samples as columns, each predicted from the samples before it. */
#ifndef PROFCTL_SOURCE_RECORDING_SAMPLES_H
#define PROFCTL_SOURCE_RECORDING_SAMPLES_H

#include "profile/profile.h"
#include "source/recording/bytes.h"

/* What the writer and the reader both remember. A zeroed one is for the start of a file. */
struct sample_history {
	uint64_t time, interval_ns;
	uint64_t weight; /* the sum of the intervals */
	uint32_t unseen_stack; /* one past the highest so far */
	uint64_t batch; /* counts the records */
	struct cpu_history *cpus;
	struct thread_history *threads;
	size_t cpu_capacity, thread_capacity;
};

void sample_history_deinit(struct sample_history *history);

void samples_pack(struct packer *out, struct sample_history *history, const struct profile *profile,
		  const struct profile_sample *samples, size_t count);

/* Adds them to the profile. */
void samples_unpack(struct unpacker *from, struct sample_history *history, struct profile *profile);

#endif
