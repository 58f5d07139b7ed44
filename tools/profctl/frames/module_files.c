// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "frames/module_files.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "binary/sections.h"
#include "frames/print.h"

struct binary *module_find_binary(const struct module_files *files, uint32_t id)
{
	const struct code_module *module = &files->store->modules[id];

	return binaries_find(files->binaries, &module->build_id, module->path,
			     module->kind == CODE_KERNEL ? files->kernel_release : NULL);
}

bool module_bias(const struct module_files *files, uint32_t module, struct binary *binary,
		 uint64_t *bias)
{
	struct store *store = files->store;
	struct names starts;
	bool is_known;

	*bias = 0;
	if (store->modules[module].kind != CODE_KERNEL)
		return true;
	names_init(&starts);
	for (size_t i = 0; i < store->function_ids.count; i++) {
		struct code_function *function = &store->functions[i];

		if (function->module == module && *function->name &&
		    !names_find(&starts, function->name))
			names_add(&starts, function->name, &function->start);
	}
	is_known = binary_bias(binary, &starts, bias);
	names_deinit(&starts);
	return is_known;
}

/* Where the names of one module may come from. */
struct name_file {
	bool is_sought;
	struct binary *binary;
	uint64_t bias;
};

static bool is_unnamed(const struct store *store, uint32_t frame)
{
	return !*frame_function(store, frame)->name;
}

static void seek_names(const struct module_files *files, uint32_t module, struct name_file *file)
{
	file->is_sought = true;
	if (!files->store->modules[module].build_id.size)
		return;
	file->binary = module_find_binary(files, module);
	binary_fetch_names(file->binary);
}

static void name_from_file(struct store *store, uint32_t frame, const struct name_file *file)
{
	uint64_t address = frame_lookup_address(&store->frames[frame]) - file->bias;
	struct function_symbol symbol;

	if (file->binary && binary_find_function(file->binary, address, &symbol))
		store_name_frame(store, frame, symbol.name, symbol.start + file->bias);
}

/* All the fetches are begun before any is waited for. */
void module_files_name_frames(const struct module_files *files)
{
	struct store *store = files->store;
	size_t module_count = store->module_ids.count;
	struct name_file *found = xcalloc(module_count, sizeof(*found));

	for (uint32_t frame = 0; frame < store->frame_ids.count; frame++) {
		uint32_t module = frame_function(store, frame)->module;

		if (is_unnamed(store, frame) && !found[module].is_sought)
			seek_names(files, module, &found[module]);
	}
	binaries_wait(files->binaries);
	for (size_t i = 0; i < module_count; i++) {
		if (found[i].binary && !module_bias(files, i, found[i].binary, &found[i].bias)) {
			binary_release(found[i].binary);
			found[i].binary = NULL;
		}
	}
	for (uint32_t frame = 0; frame < store->frame_ids.count; frame++)
		if (is_unnamed(store, frame))
			name_from_file(store, frame, &found[frame_function(store, frame)->module]);
	for (size_t i = 0; i < module_count; i++)
		binary_release(found[i].binary);
	free(found);
}

char *module_why_no_code(const struct code_module *module, const struct binary *binary)
{
	const struct build_id *id = &module->build_id;
	const char *other = binary_other_build(binary);

	if (module->kind == CODE_SCRIPT)
		return xstrdup("a script has no instructions; report --by line shows its lines");
	if (module->kind == CODE_JIT)
		return xstrdup("JIT code has no file, and a recording holds no code");
	if (module->kind == CODE_KERNEL && !id->size)
		return xstrdup(
			"this kernel code was recorded without a build-id to find its image by");
	if (module->kind == CODE_KERNEL)
		return xasprintf("no kernel image with build-id %s; name a vmlinux with --binaries "
				 "(loadable modules are not read)",
				 build_id_hex(id).text);
	if (!id->size)
		return xstrdup("it has no build-id in this recording to find its file by");
	if (id->is_derived && other)
		return xasprintf("%s is another build; name the one that ran with --binaries",
				 other);
	if (id->is_derived)
		return xstrdup(
			"no file has the code that ran; name it or its folder with --binaries");
	if (other)
		return xasprintf(
			"%s is another build; name the one with build-id %s with --binaries", other,
			build_id_hex(id).text);
	return xasprintf("no file with build-id %s; name it or its folder with --binaries",
			 build_id_hex(id).text);
}

char *module_why_no_sources(const struct code_module *module, const struct binary *binary)
{
	if (section_by_name(object_elf(binary_code(binary)), ".debug_info") ||
	    section_by_name(object_elf(binary_debug_file(binary)), ".debug_info"))
		return xstrdup("its debug info is damaged, too large, or covers no code");
	if (!binary_code(binary))
		return module_why_no_code(module, binary);
	if (module->build_id.is_derived)
		return xstrdup("no debug info; build with -g, or name the unstripped program or "
			       "the file in its debug link with --binaries");
	return xasprintf("no debug info for build-id %s; build with -g, or name its debug file "
			 "with --binaries",
			 build_id_hex(&module->build_id).text);
}

/* Nobody expects these to have debug info. */
static bool is_of_the_system(const struct code_module *module)
{
	static const char *const prefixes[] = { "/lib/",	 "/lib32/",	"/lib64/",
						"/usr/lib/",	 "/usr/lib32/", "/usr/lib64/",
						"/usr/libexec/", "/bin/",	"/sbin/",
						"/usr/bin/",	 "/usr/sbin/",	"[" };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (!strncmp(module->path, prefixes[i], strlen(prefixes[i])))
			return true;
	return module->kind != CODE_USER || module_is_c_library(module);
}

static void report_no_sources(struct binaries *binaries, const struct code_module *module,
			      const struct binary *binary)
{
	char *name = text_escaped(module_display_name(module));
	char *reason = module_why_no_sources(module, binary);
	char *line = xasprintf("%s: no source lines: %s", name, reason);

	binaries_report_once(binaries, line);
	free(line);
	free(reason);
	free(name);
}

struct source_file {
	bool has_places; /* from the recording */
	struct binary *binary; /* NULL until it has been sought */
	struct source_map *map;
	uint64_t bias;
};

static void seek_sources(const struct module_files *files, uint32_t id, struct source_file *file,
			 bool is_asked_for)
{
	const struct code_module *module = &files->store->modules[id];

	file->binary = module_find_binary(files, id);
	file->map = (is_asked_for ? binary_source_map : binary_local_source_map)(file->binary);
	if (!file->map && is_asked_for && !file->has_places && !is_of_the_system(module))
		report_no_sources(files->binaries, module, file->binary);
	if (file->map && !module_bias(files, id, file->binary, &file->bias))
		file->map = NULL;
}

static void find_places(struct store *store, uint32_t frame, const struct source_file *file)
{
	uint64_t address = frame_lookup_address(&store->frames[frame]) - file->bias;
	struct source_frame places[MAX_SOURCE_FRAMES];
	size_t count = source_map_find(file->map, address, places);

	if (count > 1 || places->file)
		store_set_places(store, frame, places, count);
}

void module_files_find_places(const struct module_files *files, bool is_asked_for)
{
	struct store *store = files->store;
	struct source_file *found = xcalloc(store->module_ids.count, sizeof(*found));

	for (uint32_t frame = FIXED_FRAMES; frame < store->frame_ids.count; frame++)
		found[frame_function(store, frame)->module].has_places |=
			!!frame_places(store, frame);
	for (uint32_t frame = FIXED_FRAMES; frame < store->frame_ids.count; frame++) {
		uint32_t module = frame_function(store, frame)->module;
		enum code_kind kind = store->modules[module].kind;

		if (frame_places(store, frame) || (kind != CODE_USER && kind != CODE_KERNEL))
			continue;
		if (!found[module].binary)
			seek_sources(files, module, &found[module], is_asked_for);
		find_places(store, frame, &found[module]);
	}
	for (size_t i = 0; i < store->module_ids.count; i++)
		binary_release(found[i].binary);
	free(found);
}
