/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The kernel's fault injection, confined to allocations and user copies made under a module's code.
 */
#ifndef TESTS_STRESS_INJECT_H
#define TESTS_STRESS_INJECT_H

#include <stdbool.h>
#include <sys/types.h>

/* For a group of tests. */
int inject_begin(void **state);
int inject_end(void **state);

/* Confines it to what happens under that kernel function instead, or with NULL to modules again. */
void inject_under(const char *function);

/* Makes the nth of them in that thread fail. Gives a handle, or -1 if the thread has gone. */
int inject_fault(pid_t thread, unsigned int nth);

/* Ends that, and says whether the thread got so far. */
bool inject_was_reached(int handle);

#endif
