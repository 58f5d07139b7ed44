// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "output/formats/writers.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "frames/print.h"
#include "output/embed.h"
#include "output/paths.h"

EMBED(flamegraph_page, "page/flamegraph.html");
EMBED(flamegraph_style, "page/flamegraph.css");
EMBED(flamegraph_tree, "page/flamegraph_tree.js");
EMBED(flamegraph_view, "page/flamegraph_view.js");
EMBED(flamegraph_script, "page/flamegraph.js");

/* A label is "NAME\tKIND\tMODULE". Escaped text has no tabs. */
static char *make_label(const char *name, const char *kind, const char *module)
{
	char *safe_name = text_escaped(name), *safe_module = text_escaped(module);
	char *label = xasprintf("%s\t%s\t%s", safe_name, kind, safe_module);

	free(safe_name);
	free(safe_module);
	return label;
}

static char *task_label(const char *name)
{
	return make_label(name, "task", "");
}

static char *frame_label(const struct store *store, uint32_t frame)
{
	static const char *const kinds[] = {
		[CODE_UNKNOWN] = "user", [CODE_KERNEL] = "kernel", [CODE_USER] = "user",
		[CODE_JIT] = "jit",	 [CODE_SCRIPT] = "script",
	};
	const struct code_module *module = frame_module(store, frame);
	char *name = function_display_name(frame_function(store, frame));
	char *label = frame_is_mark(frame) ?
			      make_label(name, "mark", "") :
			      make_label(name, kinds[module->kind], module_display_name(module));

	free(name);
	return label;
}

/* With no "<" in it, nothing can end the script element or start a comment. */
static void print_string(FILE *out, const char *text)
{
	putc('"', out);
	while (*text) {
		size_t plain = strcspn(text, "<");

		text_print_json(out, text, plain);
		text += plain;
		if (*text) {
			fputs("\\u003c", out);
			text++;
		}
	}
	putc('"', out);
}

static void print_text(FILE *out, const char *key, const char *text)
{
	char *safe = text_escaped(text);

	fprintf(out, "\"%s\":", key);
	print_string(out, safe);
	putc(',', out);
	free(safe);
}

static void print_facts(FILE *out, const struct profile *profile)
{
	const struct profile_counts loss = profile->counts;

	print_text(out, "target", profile->run.target);
	print_text(out, "host", profile->run.host);
	fprintf(out, "\"interval\":%" PRIu64 ",\"duration\":%" PRIu64 ",", profile->run.interval_ns,
		run_duration(&profile->run));
	fprintf(out, "\"damaged\":%" PRIu64 ",", loss.damaged);
	fprintf(out, "\"dropped\":%" PRIu64 ",\"missed\":%" PRIu64 ",\"throttled\":%" PRIu64 ",",
		loss.dropped, loss.missed, loss.throttled);
}

/* There are millions of these, and fprintf() would take most of the time. */
static void print_number(FILE *out, uint64_t number)
{
	char text[sizeof(",18446744073709551615")], *end = text + sizeof(text), *at = end;

	do
		*--at = '0' + number % 10;
	while (number /= 10);
	*--at = ',';
	fwrite_unlocked(at, 1, end - at, out);
}

/* Task, samples, weight, depth, how many frames the path before shares, and the other frames. */
static void print_path(FILE *out, const struct path *path, const struct path *previous)
{
	size_t shared = 0;

	while (shared < path->depth && shared < previous->depth &&
	       path->frames[shared] == previous->frames[shared])
		shared++;
	print_number(out, path->task);
	print_number(out, path->tally.samples);
	print_number(out, path->tally.weight);
	print_number(out, path->depth);
	print_number(out, shared);
	for (size_t i = shared; i < path->depth; i++)
		print_number(out, path->frames[i]);
}

static void print_profile(FILE *out, const struct profile *profile)
{
	static const struct path none;
	struct paths paths;

	paths_init(&paths, profile, &(struct path_labeller){ task_label, frame_label });
	putc('{', out);
	print_facts(out, profile);
	fputs("\"labels\":[", out);
	for (size_t i = 0; i < paths.label_count; i++) {
		fputs(i ? ",\n" : "", out);
		print_string(out, paths.labels[i]);
	}
	fprintf(out, "],\n\"paths\":[%zu", paths.count);
	for (size_t i = 0; i < paths.count && !ferror(out); i++)
		print_path(out, &paths.items[i], i ? &paths.items[i - 1] : &none);
	fputs("]}", out);
	paths_deinit(&paths);
}

static void print_page(FILE *out, const struct profile *const *profiles, size_t count)
{
	fprintf(out, "%s<style>\n%s</style>\n", flamegraph_page, flamegraph_style);
	fputs("<script id=\"profiles\" type=\"application/json\">[", out);
	for (size_t i = 0; i < count; i++) {
		fputs(i ? ",\n" : "", out);
		print_profile(out, profiles[i]);
	}
	fprintf(out, "]</script>\n<script>\n%s%s%s</script>\n", flamegraph_tree, flamegraph_view,
		flamegraph_script);
}

void flamegraph_write(FILE *out, const struct profile *profile)
{
	print_page(out, &profile, 1);
}

void flamegraph_write_diff(FILE *out, const struct profile *before, const struct profile *after)
{
	print_page(out, (const struct profile *[]){ before, after }, 2);
}
