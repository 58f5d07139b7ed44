// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "output/top/view.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"

#define CONTROL(letter) ((letter)&037)

void top_view_init(struct top_view *view)
{
	*view = (struct top_view){ .page = 1, .callers_order = TOP_BY_TOTAL };
}

static void destroy_profile(struct profile *profile)
{
	if (profile)
		profile_deinit(profile);
	free(profile);
}

static void clear_trail(struct top_trail *trail)
{
	while (trail->count)
		top_label_deinit(&trail->steps[--trail->count]);
}

void top_view_deinit(struct top_view *view)
{
	clear_trail(&view->trail);
	free(view->trail.steps);
	top_label_deinit(&view->chosen);
	top_rows_deinit(&view->rows);
	destroy_profile(view->profile);
}

enum top_grouping top_view_grouping(const struct top_view *view)
{
	return view->trail.count ? TOP_FUNCTIONS : view->grouping;
}

bool top_view_has_callers(const struct top_view *view)
{
	return view->trail.count &&
	       view->trail.steps[view->trail.count - 1].grouping == TOP_FUNCTIONS;
}

enum top_order top_view_order(const struct top_view *view)
{
	return top_view_has_callers(view) ? view->callers_order : view->order;
}

static int larger_first(uint64_t a, uint64_t b)
{
	return (a < b) - (a > b);
}

static int compare_rows(const void *first, const void *second, void *context)
{
	const struct top_row *a = first, *b = second;
	enum top_order order = top_view_order(context);
	int self = larger_first(a->self.weight, b->self.weight);
	int total = larger_first(a->total.weight, b->total.weight);

	if (order != TOP_BY_NAME && (self || total))
		return order == TOP_BY_SELF ? self ?: total : total ?: self;
	return strcmp(a->label.name, b->label.name) ?: strcmp(a->label.owner, b->label.owner);
}

static void apply_filter(struct top_view *view)
{
	struct top_row *rows = view->rows.items;

	view->shown = 0;
	for (size_t i = 0; i < view->rows.count; i++) {
		struct top_row row = rows[i];

		if (!strcasestr(row.label.name, view->filter) &&
		    !strcasestr(row.label.owner, view->filter))
			continue;
		rows[i] = rows[view->shown];
		rows[view->shown++] = row;
	}
}

static void find_chosen(struct top_view *view)
{
	view->selected =
		view->chosen.name && view->shown ? MIN(view->selected, view->shown - 1) : 0;
	for (size_t i = 0; view->chosen.name && i < view->shown; i++)
		if (top_label_equal(&view->rows.items[i].label, &view->chosen))
			view->selected = i;
}

static void arrange(struct top_view *view)
{
	apply_filter(view);
	if (view->shown)
		qsort_r(view->rows.items, view->shown, sizeof(struct top_row), compare_rows, view);
	find_chosen(view);
}

static void arrange_from_top(struct top_view *view)
{
	top_label_deinit(&view->chosen);
	arrange(view);
}

static void recount(struct top_view *view)
{
	if (!view->profile)
		return;
	top_rows_deinit(&view->rows);
	top_rows_init(&view->rows, view->profile, top_view_grouping(view), &view->trail);
	arrange(view);
}

void top_view_show(struct top_view *view, struct profile *profile)
{
	destroy_profile(view->paused ? profile : view->profile);
	if (view->paused)
		return;
	view->profile = profile;
	recount(view);
}

void top_view_scroll(struct top_view *view, size_t page)
{
	view->page = MAX(page, 1);
	view->first = MIN(view->first, view->shown - MIN(view->shown, view->page));
	view->first = MIN(view->first, view->selected);
	if (view->selected >= view->first + view->page)
		view->first = view->selected - view->page + 1;
}

/* On the first row the selection follows no name, so that the hottest stay in sight. */
static void move_selection(struct top_view *view, int64_t distance)
{
	int64_t last = (int64_t)view->shown - 1;

	view->selected = MAX(MIN((int64_t)view->selected + distance, last), 0);
	top_label_deinit(&view->chosen);
	if (view->selected)
		top_label_init(&view->chosen, &view->rows.items[view->selected].label);
}

static void drill(struct top_view *view)
{
	struct top_trail *trail = &view->trail;

	if (!view->shown)
		return;
	if (!trail->count)
		memcpy(view->root_filter, view->filter, sizeof(view->filter));
	view->filter[0] = '\0';
	trail->steps =
		xgrow(trail->steps, &trail->capacity, trail->count + 1, sizeof(*trail->steps));
	top_label_init(&trail->steps[trail->count++], &view->rows.items[view->selected].label);
	top_label_deinit(&view->chosen);
	recount(view);
}

static void go_back(struct top_view *view)
{
	if (!view->trail.count)
		return;
	top_label_deinit(&view->chosen);
	view->chosen = view->trail.steps[--view->trail.count];
	view->filter[0] = '\0';
	if (!view->trail.count)
		memcpy(view->filter, view->root_filter, sizeof(view->filter));
	recount(view);
}

static void regroup(struct top_view *view, enum top_grouping grouping)
{
	clear_trail(&view->trail);
	top_label_deinit(&view->chosen);
	view->grouping = grouping;
	recount(view);
}

static void next_order(struct top_view *view)
{
	enum top_order *order = top_view_has_callers(view) ? &view->callers_order : &view->order;

	*order = (*order + 1) % TOP_ORDERS;
	arrange_from_top(view);
}

static void erase_character(char *text)
{
	size_t length = strlen(text);

	while (length && (text[--length] & 0xc0) == 0x80)
		;
	text[length] = '\0';
}

static void edit_filter(struct top_view *view, int key)
{
	size_t length = strlen(view->filter);

	view->typing = key != TOP_KEY_ENTER && key != TOP_KEY_ESCAPE;
	if (key == TOP_KEY_ENTER)
		return;
	if (key == TOP_KEY_ESCAPE || key == CONTROL('U'))
		view->filter[0] = '\0';
	else if (key == TOP_KEY_ERASE)
		erase_character(view->filter);
	else if (key >= ' ' && length + 1 < sizeof(view->filter))
		memcpy(view->filter + length, (char[]){ (char)key, '\0' }, 2);
	arrange_from_top(view);
}

/* Returns 0 for a key that does not move the selection. */
static int64_t distance_of(const struct top_view *view, int key)
{
	if (key == TOP_KEY_UP || key == TOP_KEY_DOWN || key == 'k' || key == 'j')
		return key == TOP_KEY_UP || key == 'k' ? -1 : 1;
	if (key == TOP_KEY_PAGE_UP || key == TOP_KEY_PAGE_DOWN)
		return key == TOP_KEY_PAGE_UP ? -(int64_t)view->page : (int64_t)view->page;
	if (key == TOP_KEY_HOME || key == TOP_KEY_END)
		return key == TOP_KEY_HOME ? -INT32_MAX : INT32_MAX;
	return 0;
}

static void obey(struct top_view *view, int key)
{
	if (distance_of(view, key))
		move_selection(view, distance_of(view, key));
	else if (key == TOP_KEY_ESCAPE && view->filter[0])
		edit_filter(view, key);
	else if (key == TOP_KEY_ENTER || key == TOP_KEY_RIGHT)
		drill(view);
	else if (key == TOP_KEY_ESCAPE || key == TOP_KEY_LEFT || key == TOP_KEY_ERASE)
		go_back(view);
	else if (key == 'f' || key == 'm' || key == 'p')
		regroup(view, key == 'f' ? TOP_FUNCTIONS :
			      key == 'm' ? TOP_MODULES :
					   TOP_PROCESSES);
	else if (key == 's')
		next_order(view);
	view->typing |= key == '/';
	view->paused ^= key == ' ';
	view->helping = key == '?' || key == 'h';
	view->done |= key == 'q';
}

void top_view_press(struct top_view *view, int key)
{
	if (view->helping)
		view->helping = false;
	else if (view->typing && key < TOP_KEY_UP)
		edit_filter(view, key);
	else
		obey(view, key);
}
