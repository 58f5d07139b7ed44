/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Allocation that ends the program on failure. What input can grow has a cap of its own. */
#ifndef PROFCTL_BASE_MEMORY_H
#define PROFCTL_BASE_MEMORY_H

#include <stdarg.h>
#include <stddef.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

void *xcalloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *xreallocarray(void *items, size_t count, size_t size) __attribute__((returns_nonnull));
char *xstrdup(const char *text) __attribute__((returns_nonnull));
char *xvasprintf(const char *format, va_list args) __attribute__((returns_nonnull));
char *xasprintf(const char *format, ...) __attribute__((returns_nonnull, format(printf, 1, 2)));

/* Returns items with room for at least needed of them, doubling *capacity as it must. */
void *xgrow(void *items, size_t *capacity, size_t needed, size_t size) __attribute__((noinline));

#endif
