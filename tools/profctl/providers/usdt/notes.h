/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The USDT provider: static probes, from the ELF notes that <sys/sdt.h> leaves. */
#ifndef PROFCTL_PROVIDERS_USDT_NOTES_H
#define PROFCTL_PROVIDERS_USDT_NOTES_H

#include "providers/user/sites.h"

/* In order of offset. */
struct spec_list usdt_probes(struct probe_index *index);

void usdt_enable(const struct probe_match *match);

/* For any instruction: a spec with no names or arguments, but the semaphore of a probe there. */
struct probe_spec usdt_spec_at(struct probe_index *index, uint64_t address);

#endif
