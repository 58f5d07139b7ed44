/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What this machine says of the threads that are being sampled on it now. */
#ifndef PROFCTL_SOURCE_DEVICE_THREADS_H
#define PROFCTL_SOURCE_DEVICE_THREADS_H

#include "source/source.h"

struct local_threads;

struct local_threads *local_threads_create(struct store *store);
void local_threads_destroy(struct local_threads *threads);

/* Adds its cgroup's path to a thread as the module gave it. Cheap if the thread has not changed. */
uint32_t local_threads_intern(struct local_threads *threads, const struct thread *thread);

/* Cheap when it is repeated. The answer lasts until the next question. */
const struct task_facts *local_threads_facts(struct local_threads *threads, uint32_t thread);

/* A sample of the calling thread, with its details but with no time, no PC and no stack. */
struct event local_threads_own_event(struct local_threads *threads);

#endif
