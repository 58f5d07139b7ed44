// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "output/top/view.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"
#include "base/text.h"

void top_window_close(struct top_window *window, struct store *store, const struct run *run,
		      const struct selection *selection)
{
	profile_init_from_events(&window->profile, store, run, window->events, window->event_count,
				 selection);
}

void top_window_keep(const struct top_window *window, struct store *store)
{
	for (size_t i = 0; window && i < window->profile.stack_count; i++)
		if (window->profile.by_stack[i].samples)
			store_keep_stack(store, i);
	for (size_t i = 0; window && i < window->event_count; i++) {
		if (event_is_loss(&window->events[i]))
			continue;
		store_keep_stack(store, window->events[i].stack);
		store_keep_thread(store, window->events[i].thread);
	}
}

void top_window_destroy(struct top_window *window)
{
	if (!window)
		return;
	profile_deinit(&window->profile);
	free(window->events);
	free(window);
}

/* The functions that have been drilled into, the callee first. */
struct chain {
	const struct top_label *steps;
	size_t length;
	const uint32_t *frame_rows;
	struct top_row *rows;
	const struct stack **last_seen; /* by row, so that recursion counts once */
};

void top_label_init(struct top_label *label, const struct top_label *original)
{
	*label = (struct top_label){ original->grouping, xstrdup(original->name),
				     xstrdup(original->owner) };
}

void top_label_deinit(struct top_label *label)
{
	free(label->name);
	free(label->owner);
	*label = (struct top_label){};
}

bool top_label_equal(const struct top_label *a, const struct top_label *b)
{
	return a->grouping == b->grouping && !strcmp(a->name, b->name) &&
	       !strcmp(a->owner, b->owner);
}

/* A process's total is named "COMMAND (PID)". */
static struct top_label label_of(const struct total *total, enum top_grouping grouping)
{
	char *name = text_escaped(total->name);
	char *pid = grouping == TOP_PROCESSES ? strrchr(name, '(') : NULL;

	if (!pid || pid == name)
		return (struct top_label){ grouping, name, text_escaped(total->module) };
	pid[-1] = '\0';
	return (struct top_label){ grouping, name, xasprintf("%lu", strtoul(pid + 1, NULL, 10)) };
}

static void copy_totals(struct top_rows *rows, const struct totals *totals,
			enum top_grouping grouping)
{
	*rows = (struct top_rows){ xcalloc(totals->count + 1, sizeof(*rows->items)),
				   totals->count };
	for (size_t i = 0; i < totals->count; i++) {
		const struct total *total = &totals->rows[i];

		rows->items[i] = (struct top_row){ label_of(total, grouping), total->kind,
						   total->self, total->total };
	}
}

static bool chain_starts_at(const struct chain *chain, const uint32_t *frames)
{
	for (size_t i = 0; i < chain->length; i++)
		if (!top_label_equal(&chain->rows[chain->frame_rows[frames[i]]].label,
				     &chain->steps[i]))
			return false;
	return true;
}

static void count_stack(struct chain *chain, const struct stack *stack, struct tally tally)
{
	for (size_t frame = 0; frame + chain->length < stack_depth(stack); frame++) {
		uint32_t caller = chain->frame_rows[stack->frames[frame + chain->length]];

		if (chain->last_seen[caller] == stack ||
		    !chain_starts_at(chain, stack->frames + frame))
			continue;
		chain->last_seen[caller] = stack;
		tally_add(&chain->rows[caller].total, tally);
		if (!frame)
			tally_add(&chain->rows[caller].self, tally);
	}
}

static void count_callers(struct chain *chain, size_t row_count, const struct profile *profile)
{
	chain->last_seen = xcalloc(row_count + 1, sizeof(const struct stack *));
	for (size_t i = 0; i < row_count; i++)
		chain->rows[i].self = chain->rows[i].total = (struct tally){};
	for (size_t i = 0; i < profile->stack_count; i++)
		if (profile->by_stack[i].samples)
			count_stack(chain, &profile->store->stacks[i], profile->by_stack[i]);
	free(chain->last_seen);
}

/* A profile of the same events, or of one process's. */
static void init_part(struct profile *part, const struct profile *whole,
		      const struct top_label *process)
{
	uint32_t pid = process ? strtoul(process->owner, NULL, 10) : 0;
	struct selection selection = whole->view;

	selection.pids = (struct number_list){ .items = &pid, .count = !!process };
	profile_init_from_events(part, whole->store, &whole->run, whole->events, whole->event_count,
				 &selection);
}

static void drop_unwanted(struct top_rows *rows, const struct top_label *module)
{
	size_t kept = 0;

	for (size_t i = 0; i < rows->count; i++) {
		struct top_row *row = &rows->items[i];

		if (row->total.samples && (!module || !strcmp(row->label.owner, module->name)))
			rows->items[kept++] = *row;
		else
			top_label_deinit(&row->label);
	}
	rows->count = kept;
}

static const struct top_label *first_step(const struct top_trail *trail, enum top_grouping grouping)
{
	return trail->count && trail->steps->grouping == grouping ? trail->steps : NULL;
}

void top_rows_init(struct top_rows *rows, const struct profile *profile, enum top_grouping grouping,
		   const struct top_trail *trail)
{
	static const enum grouping groupings[] = {
		[TOP_FUNCTIONS] = BY_FUNCTION,
		[TOP_MODULES] = BY_MODULE,
		[TOP_PROCESSES] = BY_PROCESS,
	};
	size_t skipped = trail->count && !first_step(trail, TOP_FUNCTIONS);
	size_t length = trail->count - skipped;
	struct totals totals;
	struct profile part;

	init_part(&part, profile, first_step(trail, TOP_PROCESSES));
	totals_init_by(&totals, &part, groupings[grouping]);
	copy_totals(rows, &totals, grouping);
	if (length)
		count_callers(&(struct chain){ trail->steps + skipped, length, totals.frame_rows,
					       rows->items, NULL },
			      rows->count, &part);
	drop_unwanted(rows, length ? NULL : first_step(trail, TOP_MODULES));
	totals_deinit(&totals);
	profile_deinit(&part);
}

void top_rows_deinit(struct top_rows *rows)
{
	for (size_t i = 0; i < rows->count; i++)
		top_label_deinit(&rows->items[i].label);
	free(rows->items);
}

#define CONTROL(letter) ((letter)&037)

void top_view_init(struct top_view *view)
{
	*view = (struct top_view){ .page = 1, .callers_order = TOP_BY_TOTAL };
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
	top_window_destroy(view->window);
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
	if (!view->window)
		return;
	top_rows_deinit(&view->rows);
	top_rows_init(&view->rows, &view->window->profile, top_view_grouping(view), &view->trail);
	arrange(view);
}

void top_view_show(struct top_view *view, struct top_window *window)
{
	if (view->paused) {
		top_window_destroy(window);
		return;
	}
	top_window_destroy(view->window);
	view->window = window;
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
