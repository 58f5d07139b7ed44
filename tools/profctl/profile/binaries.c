// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "profile/binaries.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/safe_open.h"
#include "base/text.h"
#include "binary/sections.h"
#include "profile/totals.h"

#define DEBUG_FOLDER "/usr/lib/debug"

struct offer {
	char *path;
	struct build_id id;
};

struct search {
	struct binary binary;
	struct build_id id;
	char hex[2 * MAX_BUILD_ID_BYTES + 1];
	char *other_build; /* where a file of the right name was the wrong one */
	bool is_reported;
	struct search *next;
};

struct binaries {
	struct fetch_reporter reporter;
	struct offer *offers;
	size_t offer_count, offer_capacity;
	struct search *searches;
	struct names known;
	struct fetcher *fetcher;
	bool has_tried_fetcher;
	bool has_reported_module;
};

struct binaries *binaries_create(struct fetch_reporter reporter)
{
	struct binaries *binaries = xcalloc(1, sizeof(*binaries));

	binaries->reporter = reporter;
	names_init(&binaries->known);
	return binaries;
}

static void destroy_search(struct search *search)
{
	struct binary *binary = &search->binary;

	source_map_destroy(binary->sources);
	if (binary->debug != binary->code)
		object_destroy(binary->debug);
	object_destroy(binary->code);
	free(binary->code_path);
	free(binary->why_no_code);
	free(binary->why_no_sources);
	free(search->other_build);
	free(search);
}

void binaries_destroy(struct binaries *binaries)
{
	for (struct search *search = binaries->searches, *next; search; search = next) {
		next = search->next;
		destroy_search(search);
	}
	for (size_t i = 0; i < binaries->offer_count; i++)
		free(binaries->offers[i].path);
	free(binaries->offers);
	fetcher_destroy(binaries->fetcher);
	names_deinit(&binaries->known);
	free(binaries);
}

static struct object *open_object(const char *path, int *fd)
{
	struct stat status;

	*fd = safe_open(OWN_ROOT, path, 0, &status);
	return *fd < 0 ? NULL : object_open(*fd);
}

static void add_offer(struct binaries *binaries, const char *path)
{
	int fd;
	struct object *file = open_object(path, &fd);

	if (!file)
		return;
	binaries->offers = xgrow(binaries->offers, &binaries->offer_capacity,
				 binaries->offer_count + 1, sizeof(struct offer));
	binaries->offers[binaries->offer_count++] =
		(struct offer){ xstrdup(path), *object_build_id(file) };
	object_destroy(file);
}

struct error *binaries_offer(struct binaries *binaries, const char *path)
{
	char *roots[] = { (char *)path, NULL };
	int flags = FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR;
	FTS *walk = access(path, R_OK) ? NULL : fts_open(roots, flags, NULL);

	if (!walk)
		return text_wrap_error(error_from_errno(errno, "cannot look for binaries"), path);
	for (FTSENT *entry; (entry = fts_read(walk));)
		if (entry->fts_info == FTS_F || entry->fts_info == FTS_SL)
			add_offer(binaries, entry->fts_path);
	fts_close(walk);
	return NULL;
}

static bool is_same_build(const struct build_id *a, const struct build_id *b)
{
	return a->size == b->size && !memcmp(a->bytes, b->bytes, a->size);
}

/* A kernel module's addresses would need relocating. */
static bool is_linked(const struct object *file)
{
	GElf_Ehdr header;

	return gelf_getehdr(object_elf(file), &header) && header.e_type != ET_REL;
}

/* Keeps the file if it has something that is still missing. */
static void take(struct binary *binary, struct object *file, int fd, const char *path)
{
	if (path && !binary->code && is_linked(file) &&
	    section_by_name(object_elf(file), ".text")) {
		binary->code = file;
		binary->code_fd = fd;
		binary->code_path = xstrdup(path);
	}
	if (!binary->sources && is_linked(file)) {
		binary->sources = source_map_create(file);
		binary->debug = binary->sources ? file : NULL;
	}
	if (file != binary->code && file != binary->debug)
		object_destroy(file);
}

/* Frees the path. Returns whether another build is there. */
static bool try_path(struct search *search, char *path)
{
	int fd;
	bool is_whole = search->binary.code && search->binary.sources;
	struct object *file = is_whole ? NULL : open_object(path, &fd);
	bool is_other = file && !is_same_build(object_build_id(file), &search->id);

	if (is_other)
		object_destroy(file);
	else if (file)
		take(&search->binary, file, fd, path);
	free(path);
	return is_other;
}

static void try_offers(const struct binaries *binaries, struct search *search, const char *name)
{
	for (size_t i = 0; i < binaries->offer_count; i++) {
		const struct offer *offer = &binaries->offers[i];

		if (is_same_build(&offer->id, &search->id))
			try_path(search, xstrdup(offer->path));
		else if (!search->other_build && !strcmp(basename(offer->path), name))
			search->other_build = text_escaped(offer->path);
	}
}

static void try_recorded_path(struct search *search, const char *path)
{
	const char *name = basename(path);

	if (*path != '/')
		return;
	if (try_path(search, xstrdup(path)) && !search->other_build)
		search->other_build = text_escaped(path);
	try_path(search, xasprintf("%s.debug", path));
	try_path(search, xasprintf("%.*s.debug/%s.debug", (int)(name - path), path, name));
	try_path(search, xasprintf(DEBUG_FOLDER "%s.debug", path));
}

static void try_cache(struct search *search, const char *variable, const char *below)
{
	const char *folder = getenv(variable);

	if (!folder || !*folder)
		return;
	try_path(search, xasprintf("%s%s/%s/executable", folder, below, search->hex));
	try_path(search, xasprintf("%s%s/%s/debuginfo", folder, below, search->hex));
}

static void try_servers(struct binaries *binaries, struct search *search, const char *name)
{
	struct object *file;
	struct fetch *fetch;

	if (!binaries->has_tried_fetcher)
		binaries->fetcher = fetcher_create(binaries->reporter);
	binaries->has_tried_fetcher = true;
	if (!binaries->fetcher)
		return;
	fetch = fetcher_add(binaries->fetcher, &search->id, name);
	fetcher_wait(binaries->fetcher);
	file = fetch_take(fetch);
	if (file)
		take(&search->binary, file, -1, NULL);
}

static void try_everywhere(struct binaries *binaries, struct search *search,
			   const struct profile_module *module, const char *release)
{
	const char *hex = search->hex;

	try_offers(binaries, search, module->name);
	try_recorded_path(search, module->path);
	try_path(search, xasprintf(DEBUG_FOLDER "/.build-id/%.2s/%s.debug", hex, hex + 2));
	if (module->kind == CODE_KERNEL) {
		try_path(search, xasprintf(DEBUG_FOLDER "/boot/vmlinux-%s", release));
		try_path(search, xasprintf(DEBUG_FOLDER "/lib/modules/%s/vmlinux", release));
	}
	try_cache(search, "DEBUGINFOD_CACHE_PATH", "");
	try_cache(search, "XDG_CACHE_HOME", "/debuginfod_client");
	try_cache(search, "HOME", "/.cache/debuginfod_client");
	if (!search->binary.sources)
		try_servers(binaries, search, module->name);
}

static char *explain_absence(const struct search *search, const struct profile_module *module)
{
	if (module->kind == CODE_JIT)
		return xstrdup("JIT code has no file, and a recording holds no code");
	if (module->kind == CODE_KERNEL && !search->id.size)
		return xstrdup(
			"this kernel code was recorded without a build-id to find its image by");
	if (module->kind == CODE_KERNEL)
		return xasprintf("no kernel image with build-id %s; name a vmlinux with --binaries "
				 "(loadable modules are not read)",
				 search->hex);
	if (!search->id.size)
		return xstrdup("it has no build-id to find its file by; link with -Wl,--build-id");
	if (search->other_build)
		return xasprintf(
			"%s is another build; name the one with build-id %s with --binaries",
			search->other_build, search->hex);
	return xasprintf("no file with build-id %s; name it or its folder with --binaries",
			 search->hex);
}

static void explain(struct search *search, const struct profile_module *module)
{
	struct binary *binary = &search->binary;

	binary->why_no_code = explain_absence(search, module);
	if (!binary->code)
		binary->why_no_sources = xstrdup(binary->why_no_code);
	else if (section_by_name(object_elf(binary->code), ".debug_info"))
		binary->why_no_sources =
			xstrdup("its debug info is damaged, too large, or covers no code");
	else
		binary->why_no_sources =
			xasprintf("no debug info for build-id %s; build with -g, or name its "
				  "debug file with --binaries",
				  search->hex);
}

static struct search *find(struct binaries *binaries, const struct profile *profile, uint32_t index)
{
	const struct profile_module *module = &profile->modules[index];
	struct search fresh = { .id = module->build_id, .next = binaries->searches }, *search;
	char *key;

	for (size_t i = 0; i < fresh.id.size; i++)
		sprintf(fresh.hex + 2 * i, "%02x", fresh.id.bytes[i]);
	key = xasprintf("%d %s %s", module->kind, fresh.hex, module->path);
	search = names_find(&binaries->known, key);
	if (!search) {
		search = memcpy(xcalloc(1, sizeof(fresh)), &fresh, sizeof(fresh));
		binaries->searches = search;
		names_add(&binaries->known, key, search);
		if (fresh.id.size)
			try_everywhere(binaries, search, module, profile->header.kernel_release);
		explain(search, module);
	}
	free(key);
	return search;
}

const struct binary *binaries_find(struct binaries *binaries, const struct profile *profile,
				   uint32_t module)
{
	return &find(binaries, profile, module)->binary;
}

static bool is_loadable(const struct profile_module *module)
{
	return module->kind == CODE_KERNEL && *module->name && strcmp(module->name, "vmlinux") != 0;
}

static void report_no_sources(struct binaries *binaries, const char *subject, const char *reason)
{
	char *name = text_escaped(subject);
	char *line = xasprintf("%s: no source lines: %s", name, reason);

	binaries->reporter.report(binaries->reporter.context, line);
	free(line);
	free(name);
}

const struct binary *binaries_find_sources(struct binaries *binaries, const struct profile *profile,
					   uint32_t index)
{
	const struct profile_module *module = &profile->modules[index];
	struct search *search = find(binaries, profile, index);
	bool *is_reported =
		is_loadable(module) ? &binaries->has_reported_module : &search->is_reported;

	if (search->binary.sources || *is_reported)
		return &search->binary;
	*is_reported = true;
	if (is_loadable(module))
		report_no_sources(binaries, "loadable kernel modules", "their files are not read");
	else
		report_no_sources(binaries, module_display_name(module),
				  search->binary.why_no_sources);
	return &search->binary;
}
