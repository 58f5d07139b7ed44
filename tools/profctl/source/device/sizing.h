/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* How much memory a set of probes needs. The size of a ring is a power of two. */
#ifndef PROFCTL_SOURCE_DEVICE_SIZING_H
#define PROFCTL_SOURCE_DEVICE_SIZING_H

#include <stdint.h>

#include "providers/probe.h"

/* The least that the module accepts. */
uint64_t sizing_least(const struct probe_request *probes, size_t count);

/* Room for about a second of samples, within reason. */
uint64_t sizing_default(const struct probe_request *probes, size_t count, uint32_t cpus);

/* For the layouts of the whole machine. */
uint64_t sizing_layouts(uint32_t cpus);

/* The most that may wait for the sink. Who asks for small rings gets no more than as much again. */
uint64_t sizing_backlog(uint64_t ring_bytes, uint64_t default_ring_bytes, uint32_t cpus,
			uint64_t spare_memory);

/*
 * How much memory this process could take before anything is killed for it: what the machine has
 * available, or the lowest limit of our cgroups. UINT64_MAX if unknown.
 */
uint64_t spare_memory_bytes(void);

#endif
