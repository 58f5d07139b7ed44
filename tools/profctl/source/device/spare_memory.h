/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* How much memory this process could take before anything is killed for it. */
#ifndef PROFCTL_SOURCE_DEVICE_SPARE_MEMORY_H
#define PROFCTL_SOURCE_DEVICE_SPARE_MEMORY_H

#include <stdint.h>

/* What the machine has available, or the lowest limit of our cgroups. UINT64_MAX if unknown. */
uint64_t spare_memory_bytes(void);

#endif
