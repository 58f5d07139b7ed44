/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The facts of this machine, for samples that are being taken on it now. */
#ifndef PROFCTL_SOURCE_DEVICE_LOCAL_FACTS_H
#define PROFCTL_SOURCE_DEVICE_LOCAL_FACTS_H

#include "source/facts.h"

struct local_facts;

struct local_facts *local_facts_create(void);
void local_facts_destroy(struct local_facts *local);

struct facts local_facts_interface(struct local_facts *local);

/* A sample of the calling thread, at present, with its details but with no PC and no stacks. */
struct event local_facts_own_sample(struct local_facts *local);

#endif
