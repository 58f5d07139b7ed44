// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "binary/debug_info.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/fd_path.h"
#include "base/memory.h"
#include "base/owner.h"
#include "base/safe_open.h"
#include "binary/dwarf_sections.h"
#include "binary/internal.h"
#include "binary/sections.h"

#define MAX_DWARF_BYTES (4096 * MIB)

/* libdw hands out strings without looking for their ends. It has unpacked the section by now. */
static bool ends_its_strings(Elf *elf, const char *name, const char *gnu_name)
{
	Elf_Scn *section = section_by_name(elf, name) ?: section_by_name(elf, gnu_name);
	Elf_Data *data = section_read(section, MAX_DWARF_BYTES);

	return !data || !((const char *)data->d_buf)[data->d_size - 1];
}

static Dwarf *open_dwarf(const struct object *object)
{
	static const char *const names[] = { "info", "abbrev", "line",	   "line_str",	  "str",
					     "addr", "ranges", "rnglists", "str_offsets", NULL };
	uint64_t most = plausible_bytes(&object->status);
	Dwarf *dwarf = dwarf_sections_open(object->elf, names, MIN(most, MAX_DWARF_BYTES));

	if (dwarf && ends_its_strings(object->elf, ".debug_str", ".zdebug_str") &&
	    ends_its_strings(object->elf, ".debug_line_str", ".zdebug_line_str"))
		return dwarf;
	dwarf_end(dwarf);
	return NULL;
}

/* The section is a path, a NUL and a build-id. Returns the path, or NULL. */
static const char *read_link(Elf *elf, struct build_id *id)
{
	Elf_Data *data = section_read(section_by_name(elf, ".gnu_debugaltlink"),
				      PATH_MAX + MAX_BUILD_ID_BYTES);
	size_t used = data ? strnlen(data->d_buf, data->d_size) + 1 : 0;

	if (!data || used >= data->d_size || data->d_size - used > MAX_BUILD_ID_BYTES)
		return NULL;
	id->size = data->d_size - used;
	memcpy(id->bytes, (const char *)data->d_buf + used, id->size);
	return data->d_buf;
}

static char *path_from(const struct object *object, const char *link)
{
	char own[PATH_MAX];

	if (*link == '/' || !realpath(fd_path(object->fd).text, own))
		return xstrdup(link);
	return xasprintf("%.*s/%s", (int)(strrchr(own, '/') - own), own, link);
}

/* Frees the path. Its strings name source files, so a third user must have no say in them. */
static struct object *try_shared(const struct object *object, const struct build_id *id, char *path)
{
	struct stat status;
	int fd = safe_open(OWN_ROOT, path, 0, &status);
	struct object *file = fd < 0 ? NULL : object_open(fd);

	free(path);
	if (file && object_has_build_id(file, id) &&
	    (owner_is_ours(&status) || status.st_uid == object->status.st_uid))
		return file;
	object_destroy(file);
	return NULL;
}

/* libdw's own search would wait on a FIFO, and take a file of any build. */
static struct object *find_shared(const struct object *object)
{
	struct build_id id;
	const char *link = read_link(object->elf, &id);

	if (!link)
		return NULL;
	return try_shared(object, &id, debug_path_by_build_id(&id)) ?:
		       try_shared(object, &id, path_from(object, link));
}

void debug_info_init(struct debug_info *info, const struct object *object)
{
	*info = (struct debug_info){ .dwarf = open_dwarf(object) };
	info->shared = info->dwarf ? find_shared(object) : NULL;
	info->shared_dwarf = info->shared ? open_dwarf(info->shared) : NULL;
	if (info->shared_dwarf)
		dwarf_setalt(info->dwarf, info->shared_dwarf);
}

void debug_info_deinit(struct debug_info *info)
{
	dwarf_end(info->dwarf);
	dwarf_end(info->shared_dwarf);
	object_destroy(info->shared);
}
