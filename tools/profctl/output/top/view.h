/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What profctl top shows, and how keys change that. It knows nothing of terminals. */
#ifndef PROFCTL_OUTPUT_TOP_VIEW_H
#define PROFCTL_OUTPUT_TOP_VIEW_H

#include "profile/totals.h"

/* The events of a second or so. */
struct top_window {
	ARRAY(struct event, event);
	struct profile profile; /* once it is closed */
};

/* Starts from a zeroed window from malloc(). */
void top_window_close(struct top_window *window, struct store *store, const struct run *run,
		      const struct selection *selection);

/* These take NULL. The first is for a store that is forgetting. */
void top_window_keep(const struct top_window *window, struct store *store);
void top_window_destroy(struct top_window *window);

enum top_grouping {
	TOP_FUNCTIONS,
	TOP_MODULES,
	TOP_PROCESSES,
};

/* Its texts are safe to show. */
struct top_label {
	enum top_grouping grouping;
	char *name;
	char *owner; /* a function's module, a process's pid, or empty */
};

struct top_row {
	struct top_label label;
	enum code_kind kind;
	struct tally self, total;
};

struct top_rows {
	struct top_row *items;
	size_t count;
};

/* What has been drilled into: perhaps a process or a module, then a function and its callers. */
struct top_trail {
	struct top_label *steps;
	size_t count, capacity;
};

void top_label_init(struct top_label *label, const struct top_label *original);
void top_label_deinit(struct top_label *label);
bool top_label_equal(const struct top_label *a, const struct top_label *b);

/*
 * With a trail, the grouping must be by function. If it ends in functions, the rows are the callers
 * of that chain, and a row's own time is that in which the first of the chain was running.
 */
void top_rows_init(struct top_rows *rows, const struct profile *profile, enum top_grouping grouping,
		   const struct top_trail *trail);
void top_rows_deinit(struct top_rows *rows);

/* Any other key is a byte of text. */
enum top_key {
	TOP_KEY_ENTER = '\n',
	TOP_KEY_ESCAPE = 033,
	TOP_KEY_ERASE = 0177,
	TOP_KEY_UP = 256,
	TOP_KEY_DOWN,
	TOP_KEY_LEFT,
	TOP_KEY_RIGHT,
	TOP_KEY_PAGE_UP,
	TOP_KEY_PAGE_DOWN,
	TOP_KEY_HOME,
	TOP_KEY_END,
};

enum top_order {
	TOP_BY_SELF,
	TOP_BY_TOTAL,
	TOP_BY_NAME,
	TOP_ORDERS,
};

#define TOP_FILTER_BYTES 128

struct top_view {
	struct top_window *window; /* NULL before the first */
	struct top_rows rows; /* in order; those that pass the filter come first */
	size_t shown; /* how many pass */
	size_t selected;
	struct top_label chosen; /* the row that the selection follows, if it has a name */
	size_t first, page; /* the rows in sight */
	enum top_grouping grouping; /* without the trail */
	enum top_order order, callers_order;
	struct top_trail trail;
	char filter[TOP_FILTER_BYTES];
	char root_filter[TOP_FILTER_BYTES]; /* put aside while there is a trail */
	bool typing, paused, helping, done;
};

void top_view_init(struct top_view *view);
void top_view_deinit(struct top_view *view);

/* Takes over the window, which must be closed. While paused, it drops it. */
void top_view_show(struct top_view *view, struct top_window *window);

void top_view_press(struct top_view *view, int key);

/* There is room for this many rows: brings the selected one into sight. */
void top_view_scroll(struct top_view *view, size_t page);

enum top_grouping top_view_grouping(const struct top_view *view);
enum top_order top_view_order(const struct top_view *view);
bool top_view_has_callers(const struct top_view *view);

#endif
