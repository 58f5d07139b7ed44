/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A hash table whose keys and values are runs of 64-bit words. Rows never move. */
#ifndef PROFCTL_BASE_TABLE_H
#define PROFCTL_BASE_TABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct table_key {
	const uint64_t *words;
	size_t length;
	uint64_t hash;
};

struct table_row {
	struct table_row *next;
	uint64_t hash;
	size_t key_length;
	uint64_t words[]; /* the key, then the value */
};

struct table {
	struct table_row **buckets;
	size_t bucket_count; /* a power of two */
	size_t row_count;
	size_t value_length;
};

void table_init(struct table *table, size_t value_length);
void table_deinit(struct table *table);

struct table_key table_key(const uint64_t *words, size_t length);

/* Returns the key's value, or NULL. Allocates nothing. */
uint64_t *table_find(const struct table *table, const struct table_key *key);

/* Adds a key that is not there yet, and returns its zeroed value. */
uint64_t *table_add(struct table *table, const struct table_key *key);

/* Frees the key's row, if it has one, and returns table_row_bytes() of it or 0. */
size_t table_remove(struct table *table, const struct table_key *key);

/* Frees each row for which keep() returns false. */
void table_retain(struct table *table, bool (*keep)(struct table_row *row, void *context),
		  void *context);

/* The memory that adding this key takes, for callers that keep to a budget. */
size_t table_row_bytes(const struct table *table, const struct table_key *key);

/* Returns row_count rows in no particular order. The caller frees the array. */
struct table_row **table_rows(const struct table *table);

static inline struct table_key table_row_key(const struct table_row *row)
{
	return (struct table_key){ row->words, row->key_length, row->hash };
}

static inline const uint64_t *table_row_value(const struct table_row *row)
{
	return row->words + row->key_length;
}

/* Pointers by name. */
struct names {
	struct table table;
};

void names_init(struct names *names);
void names_deinit(struct names *names);

/* Returns NULL for a name that was never added. */
void *names_find(const struct names *names, const char *name);
void names_add(struct names *names, const char *name, void *item);

#endif
