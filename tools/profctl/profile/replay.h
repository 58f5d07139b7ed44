/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A profile as a source of events, with ticks in recorded time. */
#ifndef PROFCTL_PROFILE_REPLAY_H
#define PROFCTL_PROFILE_REPLAY_H

#include "profile/profile.h"
#include "providers/probe.h"
#include "source/facts.h"

struct replay;

/* Every profile probe gets every sample. A tick has only its time and its CPU. */
struct replay *replay_create(const struct profile *profile, const struct probe_request *probes,
			     size_t probe_count);
void replay_destroy(struct replay *replay);

struct facts replay_facts(struct replay *replay);

/* Feeds the sink until it ends the stream, or the profile does. Returns the time of that. */
uint64_t replay_run(struct replay *replay, const struct sink *sink);

#endif
