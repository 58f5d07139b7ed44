/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What this machine says of its tasks. */
#ifndef PROFCTL_SOURCE_DEVICE_TASKS_H
#define PROFCTL_SOURCE_DEVICE_TASKS_H

#include "source/facts.h"

/* Leaves the facts as they are if the sample's thread has ended or changed its name. */
void tasks_read_facts(const struct sample *sample, struct task_facts *facts);

/* Fills in the CPU, the calling thread's identity, and its details but for start and cgroup. */
void tasks_describe_self(struct event *event);

#endif
