/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* profile-N: a pinned timer on every online CPU that the filter allows. */
#ifndef DTP_PROVIDERS_PROFILE_H
#define DTP_PROVIDERS_PROFILE_H

#include "providers/probe.h"

extern const struct dtp_provider dtp_profile_provider;

/* For the wall provider, which has the same timers. */
void dtp_profile_rewind(struct dtp_probe *probe);
void dtp_profile_settle(struct dtp_probe *probe, u64 now);
void dtp_profile_cpu_changed(struct dtp_probe *probe, unsigned int cpu);
const struct cpumask *dtp_profile_cpus(const struct dtp_probe *probe);

#endif
