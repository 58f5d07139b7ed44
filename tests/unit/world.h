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
#include "target/spaces.h"
#include "frames/print.h"

#define test_in_world(test) cmocka_unit_test_setup_teardown(test, enter_world, leave_world)

#define BASE UINT64_C(0x7f0000000000)
#define DEAD_PID 0x7fffff00 /* over any pid_max */

static struct {
	struct user_names *names;
	struct spaces *spaces;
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
	spaces_begin(world.spaces, monotonic_ns());
}

static inline int enter_world(void **state)
{
	unsetenv("DEBUGINFOD_URLS");
	memset(&world, 0, sizeof(world));
	world.names = user_names_create(count_report, NULL);
	world.spaces = user_names_spaces(world.names);
	world.header = (struct dtp_layout){ .pid = DEAD_PID, .own_pid = 1, .uid = geteuid() };
	world.first_descriptors = count_descriptors();
	dl_iterate_phdr(find_text, NULL);
	next_round();
	return enter_folder(state);
}

static inline int leave_world(void **state)
{
	user_names_destroy(world.names);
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
static inline struct user_layout *add_layout(uint64_t space, const struct dtp_mapping *mappings,
					     const char **paths, uint32_t count)
{
	world.header.space = space;
	world.header.time = 10 * ++world.header.id;
	world.header.mapping_count = count;
	spaces_add(world.spaces, &world.header, mappings,
		   &(struct file_source){ offer_file, paths });
	return spaces_find(world.spaces, world.header.id);
}

static inline void end_space(uint64_t space)
{
	const struct dtp_layout end = { .space = space, .state = DTP_LAYOUT_END };

	spaces_add(world.spaces, &end, NULL, NULL);
	spaces_pass(world.spaces, UINT64_MAX);
}

/* Maps the file as the test program's text would be, if that were loaded with this bias. */
static inline struct user_layout *map_program(uint64_t space, const char *path, uint64_t bias)
{
	const struct dtp_mapping mapping = fed_mapping(path, &world.text, bias);

	return add_layout(space, &mapping, &path, 1);
}

static inline uint64_t key_of(struct user_layout *layout, uint64_t address)
{
	return user_names_key(world.names, layout, address);
}

static inline uint64_t return_key_of(struct user_layout *layout, uint64_t address)
{
	const struct code_finder code = user_layout_finder(layout);

	return user_layout_key(layout, code.find(layout, address - 1), address, true);
}

static inline void print_raw(FILE *out, const char *bytes, size_t length)
{
	fwrite(bytes, 1, length, out);
}

/* Lasts until the next call. */
static inline const char *name_of(uint64_t key)
{
	static char text[512];
	FILE *out = fmemopen(text, sizeof(text), "w");

	symbol_print(out, user_names_name(world.names, key), print_raw);
	fclose(out);
	return text;
}

#endif
