/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Numbers, their units, and lists of them. */
#ifndef PROFCTL_BASE_UNITS_H
#define PROFCTL_BASE_UNITS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define NS_PER_US UINT64_C(1000)
#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_SECOND UINT64_C(1000000000)

/* Reads digits and moves *text past them. False if there are none, or on overflow. */
bool units_take_decimal(const char **text, uint64_t *number);

/* Reads a point and its digits, if they are there. Returns them in billionths. */
uint64_t units_take_fraction(const char **text);

/* The same for a time such as 30, 1.5s, 1h30m or "10 minutes". False if it is over 31 years. */
bool units_take_duration(const char **text, uint64_t *ns);

/* All of text is a number of bytes, with an optional k, m, g or t in either case. */
bool units_parse_size(const char *text, uint64_t *bytes);

/* A list such as 0,4-7. A zeroed one is empty. */
struct number_list {
	uint32_t *items;
	size_t count, capacity;
};

void number_list_deinit(struct number_list *list);

/* Appends. False if the text is no list, or the list would grow past max_count. */
bool number_list_parse(struct number_list *list, const char *text, size_t max_count);

#endif
