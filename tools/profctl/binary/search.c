// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "binary/search.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fts.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>
#include <zlib.h>

#include "base/memory.h"
#include "base/paths.h"
#include "base/text.h"
#include "binary/sections.h"

#define DEBUG_FOLDER "/usr/lib/debug"
#define MAX_CHECKSUMMED_BYTES (1024 * MIB)

struct offered_file {
	char *path;
	struct build_id id;
	bool is_identified; /* deriving an id is left until a search needs it */
};

/* What .gnu_debuglink says of the debug file. */
struct debug_link {
	const char *name; /* or NULL */
	GElf_Word crc;
};

static const struct debug_link no_link;

static void add_offered_file(struct offered_files *files, const char *path)
{
	struct object *file = object_open_path(OWN_ROOT, path);
	struct offered_file offered = {};

	if (!file)
		return;
	offered.path = xstrdup(path);
	offered.is_identified = object_has_gnu_id(file);
	if (offered.is_identified)
		offered.id = *object_id(file);
	files->items = xgrow(files->items, &files->capacity, files->count + 1, sizeof(offered));
	files->items[files->count++] = offered;
	object_release(file);
}

struct error *offered_files_add(struct offered_files *files, const char *path)
{
	char *roots[] = { (char *)path, NULL };
	int flags = FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR;
	FTS *walk = access(path, R_OK) ? NULL : fts_open(roots, flags, NULL);

	if (!walk)
		return text_wrap_error(error_from_errno(errno, "cannot look for binaries"), path);
	for (FTSENT *entry; (entry = fts_read(walk));)
		if (entry->fts_info == FTS_F || entry->fts_info == FTS_SL)
			add_offered_file(files, entry->fts_path);
	fts_close(walk);
	return NULL;
}

void offered_files_deinit(struct offered_files *files)
{
	for (size_t i = 0; i < files->count; i++)
		free(files->items[i].path);
	free(files->items);
}

static bool has_crc(const struct object *file, GElf_Word crc)
{
	uint64_t size = object_status(file)->st_size;
	unsigned char bytes[65536];
	uLong sum = 0;

	if (size > MAX_CHECKSUMMED_BYTES || size > plausible_bytes(object_status(file)))
		return false;
	for (uint64_t at = 0, part; at < size; at += part) {
		part = MIN(size - at, sizeof(bytes));
		if (!object_read(file, at, bytes, part))
			return false;
		sum = crc32(sum, bytes, part);
	}
	return sum == crc;
}

static bool matches(const struct search *search, const struct debug_link *link, struct object *file)
{
	if (object_has_id(file, search->id))
		return true;
	if (!search->id->is_derived && object_has_gnu_id(file))
		return false;
	return link->name && has_crc(file, link->crc);
}

static bool is_trusted(const struct search *search, const struct object *file)
{
	const struct stat *status = object_status(file);
	const struct stat *subject = search->subject ? object_status(search->subject) : NULL;

	if (status->st_mode & S_IWOTH && !(subject && subject->st_mode & S_IWOTH))
		return false;
	return owner_is_ours(status) || (subject && status->st_uid == subject->st_uid);
}

/* Frees the path. */
static bool try_path(struct search *search, const struct debug_link *link, int root_fd, char *path)
{
	struct object *file = object_open_path(root_fd, path);
	bool is_over = file && is_trusted(search, file) && matches(search, link, file) &&
		       search->take(search->context, file, path);

	object_release(file);
	free(path);
	return is_over;
}

static void note_other_build(struct search *search, const char *path)
{
	if (!search->other_build && search->path && !strcmp(basename(path), basename(search->path)))
		search->other_build = text_escaped(path);
}

/* The user has named the path, or the recording has, so the file may be anyone's. */
static bool try_named_path(struct search *search, const struct debug_link *link, const char *path)
{
	struct object *file = object_open_path(OWN_ROOT, path);
	bool is_match = file && matches(search, link, file);
	bool is_over = is_match && search->take(search->context, file, path);

	if (file && !is_match)
		note_other_build(search, path);
	object_release(file);
	return is_over;
}

static const struct build_id *offered_id(const struct search *search, struct offered_file *offered)
{
	if (!offered->is_identified && search->id->is_derived) {
		struct object *file = object_open_path(OWN_ROOT, offered->path);

		if (file)
			offered->id = *object_id(file);
		offered->is_identified = true;
		object_release(file);
	}
	return &offered->id;
}

/* A debug file without a build-id has no id at all, and only a link can vouch for it. */
static bool try_offered(struct search *search, const struct debug_link *link)
{
	for (size_t i = 0; i < search->offered->count; i++) {
		struct offered_file *offered = &search->offered->items[i];
		const struct build_id *id = offered_id(search, offered);
		bool may_be_linked = link->name && search->id->is_derived && !id->size;

		if (!build_id_equals(id, search->id) && !may_be_linked)
			note_other_build(search, offered->path);
		else if (try_named_path(search, link, offered->path))
			return true;
	}
	return false;
}

static bool try_build_id_folder(struct search *search, int root_fd)
{
	struct build_id_text hex = build_id_hex(search->id);

	return search->id->size >= 2 && !search->id->is_derived &&
	       try_path(search, &no_link, root_fd,
			xasprintf(DEBUG_FOLDER "/.build-id/%.2s/%s.debug", hex.text, hex.text + 2));
}

/* Without a link, the file is looked for under the usual name. */
static bool try_beside(struct search *search, const struct debug_link *link, int root_fd)
{
	const char *path = search->path, *name, *ending = link->name ? "" : ".debug";
	int length;

	if (!path || *path != '/')
		return false;
	name = link->name ?: basename(path);
	length = strrchr(path, '/') - path;
	return try_path(search, link, root_fd,
			xasprintf("%.*s/%s%s", length, path, name, ending)) ||
	       try_path(search, link, root_fd,
			xasprintf("%.*s/.debug/%s%s", length, path, name, ending)) ||
	       try_path(search, link, root_fd,
			xasprintf(DEBUG_FOLDER "%.*s/%s%s", length, path, name, ending));
}

static bool try_root(struct search *search, const struct debug_link *link, int root_fd)
{
	return try_build_id_folder(search, root_fd) || try_beside(search, link, root_fd);
}

static bool try_kernel_images(struct search *search)
{
	const char *release = search->kernel_release;

	return release && (try_path(search, &no_link, OWN_ROOT,
				    xasprintf(DEBUG_FOLDER "/boot/vmlinux-%s", release)) ||
			   try_path(search, &no_link, OWN_ROOT,
				    xasprintf(DEBUG_FOLDER "/lib/modules/%s/vmlinux", release)));
}

/* What debuginfod's clients have fetched before is there without a server. */
static bool try_caches(struct search *search, const char *kind)
{
	static const char *const caches[][2] = {
		{ "DEBUGINFOD_CACHE_PATH", "" },
		{ "XDG_CACHE_HOME", "/debuginfod_client" },
		{ "HOME", "/.cache/debuginfod_client" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(caches) && !search->id->is_derived; i++) {
		const char *folder = getenv(caches[i][0]);

		if (folder && *folder &&
		    try_path(search, &no_link, OWN_ROOT,
			     xasprintf("%s%s/%s/%s", folder, caches[i][1],
				       build_id_hex(search->id).text, kind)))
			return true;
	}
	return false;
}

static bool try_own_path(struct search *search)
{
	return search->path && *search->path == '/' &&
	       try_named_path(search, &no_link, search->path);
}

/* A file in a place for debug files may be the whole, unstripped program. */
bool search_program(struct search *search)
{
	return try_offered(search, &no_link) || try_own_path(search) ||
	       try_caches(search, "executable") || search_debug_file(search);
}

/* libdw would read any section of that name, however large. */
static struct debug_link read_debug_link(Elf *elf)
{
	struct debug_link link = {};

	if (section_read(section_by_name(elf, ".gnu_debuglink"), NAME_MAX + 8))
		link.name = dwelf_elf_gnu_debuglink(elf, &link.crc);
	return link.name && *link.name && !strchr(link.name, '/') ? link : no_link;
}

bool search_debug_file(struct search *search)
{
	struct debug_link link = read_debug_link(object_elf(search->subject));

	return try_offered(search, &link) ||
	       (search->root_fd >= 0 && try_root(search, &link, search->root_fd)) ||
	       try_root(search, &link, OWN_ROOT) || try_kernel_images(search) ||
	       try_caches(search, "debuginfo") ||
	       (search->path && *search->path == '/' &&
		try_path(search, &no_link, OWN_ROOT, xstrdup(search->path)));
}

/* The section is a path, a NUL and a build-id. Returns the path, or NULL. */
static const char *read_shared_link(Elf *elf, struct build_id *id)
{
	Elf_Data *data = section_read(section_by_name(elf, ".gnu_debugaltlink"),
				      PATH_MAX + MAX_BUILD_ID_BYTES);
	size_t used = data ? strnlen(data->d_buf, data->d_size) + 1 : 0;

	*id = (struct build_id){};
	if (!data || used >= data->d_size || data->d_size - used > MAX_BUILD_ID_BYTES)
		return NULL;
	id->size = data->d_size - used;
	memcpy(id->bytes, (const char *)data->d_buf + used, id->size);
	return data->d_buf;
}

static char *path_from(const struct object *file, const char *link)
{
	char own[PATH_MAX];

	if (*link == '/' || !realpath(fd_path(object_fd(file)).text, own))
		return xstrdup(link);
	return xasprintf("%.*s/%s", (int)(strrchr(own, '/') - own), own, link);
}

/* libdw's own search would wait on a FIFO, and take a file of any build. */
bool search_shared_file(struct search *search, struct build_id *id)
{
	const char *link = read_shared_link(object_elf(search->subject), id);

	search->id = id;
	return link && (try_offered(search, &no_link) || try_build_id_folder(search, OWN_ROOT) ||
			try_path(search, &no_link, OWN_ROOT, path_from(search->subject, link)) ||
			try_caches(search, "debuginfo"));
}
