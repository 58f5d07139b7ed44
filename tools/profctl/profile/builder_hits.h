/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Adds the probes in user programs, and their hits, to a profile. */
#ifndef PROFCTL_PROFILE_BUILDER_HITS_H
#define PROFCTL_PROFILE_BUILDER_HITS_H

#include "profile/builder.h"
#include "providers/pattern.h"

/* Before the probe's first hit. It takes the probe's owner field, and may be repeated. */
void builder_add_probe(struct profile *profile, struct user_probe *probe);

/* For a hit or a loss of the DTP_UPROBE request. The profile is the builder's. */
void builder_add_hit_event(struct builder *builder, struct profile *profile,
			   const struct event *event);

#endif
