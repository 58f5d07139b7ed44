// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "target/spaces.h"

static int compare_spaces(const void *a, const void *b)
{
	const struct user_layout *first = a, *second = b;

	return (first->space > second->space) - (first->space < second->space);
}

void spaces_init(struct spaces *spaces, void (*report)(void *context, const char *message),
		 void *context)
{
	*spaces = (struct spaces){ .by_space.compare = compare_spaces };
	table_init(&spaces->by_id, 1);
	host_init(&spaces->host, report, context);
	files_init(&spaces->files, &spaces->host);
	processes_init(&spaces->processes, &spaces->host);
	keys_init(&spaces->keys);
}

void spaces_deinit(struct spaces *spaces)
{
	spaces_end_all(spaces);
	table_deinit(&spaces->by_id);
	keys_deinit(&spaces->keys);
	processes_deinit(&spaces->processes);
	files_deinit(&spaces->files);
}

void spaces_begin(struct spaces *spaces, uint64_t now)
{
	host_begin_round(&spaces->host, now);
}

static void retire(struct spaces *spaces, struct user_layout *layout, uint64_t time)
{
	tree_remove(&spaces->by_space, layout);
	layout->until = time;
	layout->next_retired = spaces->retired;
	spaces->retired = layout;
}

void spaces_add(struct spaces *spaces, const struct dtp_layout *header,
		const struct dtp_mapping *mappings, const struct file_source *source)
{
	struct user_layout *layout =
		tree_find(&spaces->by_space, &(struct user_layout){ .space = header->space });
	struct table_key key;

	if (layout)
		retire(spaces, layout, header->time);
	if (header->state & DTP_LAYOUT_END)
		return;
	layout = user_layout_create(&spaces->files, &spaces->keys,
				    process_hold(&spaces->processes, header), header, mappings,
				    source);
	key = table_key(&layout->id, 1);
	*(struct user_layout **)table_add(&spaces->by_id, &key) = layout;
	tree_add(&spaces->by_space, layout);
}

static struct user_layout *look_up(const struct spaces *spaces, uint64_t id)
{
	struct table_key key = table_key(&id, 1);
	struct user_layout **layout = (struct user_layout **)table_find(&spaces->by_id, &key);

	return layout ? *layout : NULL;
}

struct user_layout *spaces_find(struct spaces *spaces, uint64_t id)
{
	if (!spaces->last_found || spaces->last_found->id != id)
		spaces->last_found = look_up(spaces, id);
	return spaces->last_found;
}

static void forget(struct spaces *spaces, struct user_layout *layout)
{
	struct table_key key = table_key(&layout->id, 1);

	table_remove(&spaces->by_id, &key);
	user_layout_destroy(layout);
}

void spaces_pass(struct spaces *spaces, uint64_t time)
{
	spaces->last_found = NULL;
	for (struct user_layout **link = &spaces->retired, *layout; (layout = *link);) {
		if (layout->until > time) {
			link = &layout->next_retired;
			continue;
		}
		*link = layout->next_retired;
		forget(spaces, layout);
	}
}

void spaces_end_all(struct spaces *spaces)
{
	for (struct user_layout *layout; (layout = tree_any(&spaces->by_space));)
		retire(spaces, layout, 0);
	spaces_pass(spaces, UINT64_MAX);
}
