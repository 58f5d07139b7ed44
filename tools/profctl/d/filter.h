/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The part of a probe's predicates that the module's filter can take. It rejects a sample only
 * if every predicate would be false for it, and would neither fault nor have an effect.
 */
#ifndef PROFCTL_D_FILTER_H
#define PROFCTL_D_FILTER_H

#include "d/program.h"

struct probe_filter filter_derive(const struct probe *probe, uint32_t cpu_count,
				  struct arena *arena);

#endif
