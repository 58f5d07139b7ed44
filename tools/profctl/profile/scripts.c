// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "profile/scripts.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "frames/print.h"

/* Copies what is worth showing of the native frames between two of the program's, and counts it. */
static size_t keep_native(const struct store *store, const uint32_t *frames, size_t count,
			  bool leads_to_kernel, uint32_t *out)
{
	bool is_telling = leads_to_kernel;
	size_t kept = 0;

	for (size_t i = 0; i < count; i++) {
		const struct code_module *module = frame_module(store, frames[i]);

		if (module->is_runtime || module->kind == CODE_JIT)
			continue;
		is_telling |= !module_is_c_library(module);
		out[kept++] = frames[i];
	}
	return is_telling ? kept : 0;
}

uint32_t scripts_hide_internals(void *context, uint32_t id)
{
	struct store *store = context;
	struct stack stack = store->stacks[id];
	size_t depth = stack_depth(&stack), start = stack.kernel.depth, kept = start;
	uint32_t *frames = xcalloc(depth + 1, sizeof(*frames));

	memcpy(frames, stack.frames, start * sizeof(*frames));
	for (size_t i = start; i < depth; i++) {
		if (!frame_is_script(store, stack.frames[i]))
			continue;
		kept += keep_native(store, stack.frames + start, i - start,
				    start == stack.kernel.depth && start, frames + kept);
		frames[kept++] = stack.frames[i];
		start = i + 1;
	}
	if (start > stack.kernel.depth) {
		/* What lies above the outermost is how the runtime or the thread was started. */
		stack.user.depth = kept - stack.kernel.depth;
		stack.frames = frames;
		id = store_add_stack(store, &stack);
	}
	free(frames);
	return id;
}

/* Its last so many parts, or all of it. */
static const char *path_tail(const char *path, int parts)
{
	for (const char *at = path + strlen(path); at > path; at--)
		if (at[-1] == '/' && !--parts)
			return at;
	return path;
}

static bool is_source_file(const struct code_module *module)
{
	return module->kind == CODE_SCRIPT && *module->path;
}

/* Those that still share their names get so many parts. Returns whether that changed any. */
static bool lengthen_namesakes(struct store *store, int parts)
{
	struct code_module *modules = store->modules, *end = modules + store->module_ids.count;
	struct names first, shared;
	bool has_changed = false;

	names_init(&first);
	names_init(&shared);
	for (struct code_module *module = modules; module < end; module++) {
		const char *path = is_source_file(module) ? names_find(&first, module->name) : "";

		if (!path)
			names_add(&first, module->name, (void *)module->path);
		else if (*path && strcmp(path, module->path) != 0 &&
			 !names_find(&shared, module->name))
			names_add(&shared, module->name, module);
	}
	for (struct code_module *module = modules; module < end; module++) {
		const char *longer = path_tail(module->path, parts);

		if (!is_source_file(module) || !names_find(&shared, module->name))
			continue;
		has_changed |= longer != module->path || strlen(longer) > strlen(module->name);
		module->name = strlen(longer) > strlen(module->name) ? longer : module->name;
	}
	names_deinit(&first);
	names_deinit(&shared);
	return has_changed;
}

static void add_first_line(struct store *store, struct code_function *function)
{
	char *name = xasprintf("%s [line %" PRIu64 "]", function->name, function->start);

	function->name = store_add_text(store, name);
	free(name);
}

/* The store tells functions apart by their first lines too, and reports only by their names. */
static void number_namesakes(struct store *store)
{
	size_t count = store->function_ids.count;
	bool *is_shared = xcalloc(count, sizeof(bool));
	struct names first;

	names_init(&first);
	for (size_t id = 0; id < count; id++) {
		const struct code_function *function = &store->functions[id];
		size_t other;
		char *key;

		/* One whose first line is unknown may be any of its namesakes. */
		if (store->modules[function->module].kind != CODE_SCRIPT || !function->start)
			continue;
		key = xasprintf("%u %s", function->module, function->name);
		other = (size_t)names_find(&first, key);
		if (other)
			is_shared[id] = is_shared[other] = true;
		else
			names_add(&first, key, (void *)id);
		free(key);
	}
	for (size_t id = 0; id < count; id++)
		if (is_shared[id])
			add_first_line(store, &store->functions[id]);
	names_deinit(&first);
	free(is_shared);
}

bool scripts_tell_apart(struct store *store)
{
	const int most_parts = 32;
	bool has_any = false;

	for (size_t i = 0; i < store->module_ids.count; i++)
		has_any |= store->modules[i].kind == CODE_SCRIPT;
	for (int parts = 2; has_any && parts < most_parts && lengthen_namesakes(store, parts);
	     parts++)
		;
	if (has_any)
		number_namesakes(store);
	return has_any;
}
