/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Address spaces to test with, whose files are real: copies of the test program among them. */
#ifndef TESTS_UNIT_WORLD_H
#define TESTS_UNIT_WORLD_H

#include "folder.h"

#include <dirent.h>
#include <fcntl.h>
#include <link.h>
#include <sys/sendfile.h>
#include <time.h>

#include "../feed/files.h"
#include "base/units.h"
#include "frames/print.h"
#include "source/device/resolver.h"

#define test_in_world(test) cmocka_unit_test_setup_teardown(test, enter_world, leave_world)

#define BASE UINT64_C(0x7f0000000000)
#define DEAD_PID 0x7fffff00 /* over any pid_max */

static struct {
	struct store store;
	struct resolver *resolver;
	struct layouts *layouts;
	uint64_t time; /* of this round's samples */
	struct dtp_layout header; /* the next layout starts as this */
	const char *shown_path; /* if not the real one */
	bool withholds; /* as without CAP_SYS_ADMIN */
	int offers, reports, first_descriptors;
	ElfW(Phdr) text; /* the test program's */
	uint64_t bias;
} world;

static inline int count_descriptors(void)
{
	DIR *folder = opendir("/proc/self/fd");
	int count = 0;

	while (folder && readdir(folder))
		count++;
	if (folder)
		closedir(folder);
	return count;
}

static inline int held_descriptors(void)
{
	return count_descriptors() - world.first_descriptors;
}

static inline void count_report(void *context, const char *message)
{
	(void)context;
	(void)message;
	world.reports++;
}

static inline int find_text(struct dl_phdr_info *info, size_t size, void *context)
{
	(void)size;
	(void)context;
	world.bias = info->dlpi_addr;
	for (int i = 0; i < info->dlpi_phnum; i++)
		if (fed_is_text(&info->dlpi_phdr[i]))
			world.text = info->dlpi_phdr[i];
	return 1;
}

static inline uint64_t monotonic_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

static inline void next_round(void)
{
	world.time = monotonic_ns();
	layouts_begin(world.layouts, world.time);
}

static inline int enter_world(void **state)
{
	const struct probe_request request = { .kernel_frames = 9,
					       .user_frames = 9,
					       .user_names = true };

	unsetenv("DEBUGINFOD_URLS");
	memset(&world, 0, sizeof(world));
	store_init(&world.store);
	world.resolver =
		resolver_create(&world.store, &request, 1, (struct notifier){ count_report });
	world.layouts = &world.resolver->layouts;
	world.header = (struct dtp_layout){ .pid = DEAD_PID, .own_pid = 1, .uid = geteuid() };
	world.first_descriptors = count_descriptors();
	dl_iterate_phdr(find_text, NULL);
	next_round();
	return enter_folder(state);
}

static inline int leave_world(void **state)
{
	resolver_destroy(world.resolver);
	store_deinit(&world.store);
	return remove_folder(state) ?: held_descriptors();
}

static inline void copy_program(const char *path)
{
	int from = open("/proc/self/exe", O_RDONLY);
	int to = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0700);

	while (sendfile(to, from, NULL, INT_MAX) > 0)
		;
	close(from);
	assert_int_equal(close(to), 0);
}

/* The context is an array of paths. */
static inline void offer_file(void *context, uint32_t mapping, struct file_offer *offer)
{
	fed_offer(((const char **)context)[mapping], !world.withholds, offer);
	if (world.shown_path)
		snprintf(offer->path, sizeof(offer->path), "%s", world.shown_path);
	world.offers++;
}

/* Layouts are numbered from 1, and a layout's time is ten times its number. */
static inline struct layout *add_layout(uint64_t space, const struct dtp_mapping *mappings,
					const char **paths, uint32_t count)
{
	world.header.space = space;
	world.header.time = 10 * ++world.header.id;
	world.header.mapping_count = count;
	layouts_add(world.layouts, &world.header, mappings,
		    &(struct file_source){ offer_file, paths });
	return layouts_find(world.layouts, world.header.id);
}

static inline void end_space(uint64_t space)
{
	const struct dtp_layout end = { .space = space, .state = DTP_LAYOUT_END };

	layouts_add(world.layouts, &end, NULL, NULL);
	layouts_pass(world.layouts, UINT64_MAX);
}

/* Maps the file as the test program's text would be, if that were loaded with this bias. */
static inline struct layout *map_program(uint64_t space, const char *path, uint64_t bias)
{
	const struct dtp_mapping mapping = fed_mapping(path, &world.text, bias);

	return add_layout(space, &mapping, &path, 1);
}

static inline uint32_t name_frame(struct layout *layout, uint64_t address, bool is_return)
{
	const struct code_region *region = layout_finder(layout).find(layout, address - is_return);

	return namer_user_frame(world.resolver->namer, layout, region, address, is_return,
				world.time);
}

static inline uint32_t frame_of(struct layout *layout, uint64_t address)
{
	return name_frame(layout, address, false);
}

static inline uint32_t return_frame_of(struct layout *layout, uint64_t address)
{
	return name_frame(layout, address, true);
}

static inline void print_raw(FILE *out, const char *bytes, size_t length)
{
	fwrite(bytes, 1, length, out);
}

/* Lasts until the next call. */
static inline const char *name_of(uint32_t frame)
{
	static char text[512];
	FILE *out = fmemopen(text, sizeof(text), "w");

	frame_print(out, &world.store, frame, print_raw);
	fclose(out);
	return text;
}

#endif
