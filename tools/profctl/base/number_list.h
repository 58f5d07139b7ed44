/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Lists such as 0,4-7. */
#ifndef PROFCTL_BASE_NUMBER_LIST_H
#define PROFCTL_BASE_NUMBER_LIST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A zeroed one is empty. */
struct number_list {
	uint32_t *items;
	size_t count, capacity;
};

void number_list_deinit(struct number_list *list);

/* Appends. False if the text is no list, or the list would grow past max_count. */
bool number_list_parse(struct number_list *list, const char *text, size_t max_count);

#endif
