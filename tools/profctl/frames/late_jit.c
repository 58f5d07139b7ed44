// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "frames/late_jit.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/paths.h"
#include "base/text.h"

/* Its threads give the process's owner and start. The first thread to start is the process. */
static bool find_owner(const struct store *store, uint32_t pid, struct jit_owner *owner)
{
	bool is_known = false;

	for (size_t i = 0; i < store->thread_ids.count; i++) {
		const struct thread *thread = &store->threads[i];

		if (thread->pid != pid)
			continue;
		is_known = true;
		owner->uid = thread->uid;
		if (thread->tid == pid)
			owner->start_time = thread->start_time;
	}
	return is_known;
}

static struct error *load(int fd, const char *path, const struct jit_owner *owner,
			  struct jit_code **code)
{
	struct error *error = text_wrap_error(jit_file_load(fd, owner, code), path);

	close(fd);
	return error;
}

/* The offer is the file itself, or a folder that may have it. */
static struct error *load_offered(const char *offer, const char *name,
				  const struct jit_owner *owner, struct jit_code **code)
{
	bool is_file = !strcmp(basename(offer), name);
	char *path = is_file ? xstrdup(offer) : xasprintf("%s/%s", offer, name);
	struct error *error = NULL;
	struct stat status;
	int fd = safe_open(OWN_ROOT, path, 0, &status);

	if (fd >= 0)
		error = load(fd, path, owner, code);
	else if (is_file)
		error = text_wrap_error(error_from_errno(-fd, "cannot open it"), path);
	free(path);
	return error;
}

static struct error *find_code(const struct store *store, const struct late_jit_files *files,
			       const struct code_module *module, const struct notifier *notifier,
			       struct jit_code **code)
{
	struct jit_owner owner = { .wall_offset = files->wall_offset };
	uint32_t pid = strtoul(module->path + strcspn(module->path, "0123456789"), NULL, 10);
	char dump[sizeof(JITDUMP_NAME "4294967295")];
	struct error *error = NULL;
	int fd;

	if (!find_owner(store, pid, &owner))
		return NULL;
	snprintf(dump, sizeof(dump), JITDUMP_NAME, pid);
	for (size_t i = 0; !error && !*code && i < 2 * files->offered_count; i++)
		error = load_offered(files->offered[i / 2], i % 2 ? basename(module->path) : dump,
				     &owner, code);
	if (error || *code || !files->searches_tmp)
		return error;

	/* The recording's own path is not to be trusted. */
	char *path = xasprintf(PERF_MAP_PATH, pid);

	error = jit_file_open(OWN_ROOT, path, &owner, &fd);
	if (fd >= 0)
		error = load(fd, path, &owner, code);
	if (error)
		notice(notifier, "%s", error->message);
	error_destroy(error);
	free(path);
	return NULL;
}

struct error *late_jit_name_frames(struct store *store, const struct late_jit_files *files,
				   const struct notifier *notifier)
{
	struct {
		bool is_sought;
		struct jit_code *code;
	} *found = xcalloc(store->module_ids.count, sizeof(*found));
	struct error *error = NULL;

	for (uint32_t frame = 0; !error && frame < store->frame_ids.count; frame++) {
		uint32_t module = frame_function(store, frame)->module;
		struct jit_function function;

		if (store->modules[module].kind != CODE_JIT || *frame_function(store, frame)->name)
			continue;
		if (!found[module].is_sought)
			error = find_code(store, files, &store->modules[module], notifier,
					  &found[module].code);
		found[module].is_sought = true;
		if (found[module].code &&
		    jit_code_find(found[module].code, frame_lookup_address(&store->frames[frame]),
				  files->run, &function))
			store_name_frame(store, frame, function.name, function.start);
	}
	for (size_t i = 0; i < store->module_ids.count; i++)
		jit_code_destroy(found[i].code);
	free(found);
	return error;
}
