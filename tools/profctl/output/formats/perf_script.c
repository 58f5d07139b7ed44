// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "output/formats/writers.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "base/units.h"
#include "frames/print.h"

#define CHUNK_BYTES (1 << 18)

struct line {
	char *text;
	size_t length;
};

/* Each text is made once, when it is first needed. */
struct script {
	FILE *out;
	const struct store *store;
	struct shown_stack shown;
	struct line *lines; /* for each frame */
	char **tasks; /* for each thread */
	char *chunk; /* a million samples are gigabytes, too much for a call to stdio a line */
	size_t used, capacity;
};

/* Viewers know the kernel by the names that perf gives it, and end a module's name at a space. */
static char *module_text(const struct code_module *module)
{
	const char *specials = " ()";
	char *name, *text;

	if (module->kind != CODE_KERNEL)
		return text_escaped_for(*module->path ? module->path : module_display_name(module),
					specials);
	if (!*module->name || !strcmp(module->name, "vmlinux"))
		return xstrdup("[kernel.kallsyms]");
	name = text_escaped_for(module->name, specials);
	text = xasprintf("[%s]", name);
	free(name);
	return text;
}

static char *make_line(const struct store *store, uint32_t frame)
{
	const struct code_function *function = frame_function(store, frame);
	uint64_t address = store->frames[frame].address, offset = address - function->start;
	char *name, *safe_name, *module, *line;

	if (frame_is_mark(frame))
		return xasprintf("\t%16x %s ([unknown])\n", 0, function->name);
	name = function_whole_label(store, function);
	if (frame_is_script(store, frame))
		address = offset = 0;
	safe_name = text_escaped_for(name, "");
	module = module_text(frame_module(store, frame));
	line = xasprintf("\t%16" PRIx64 " %s+0x%" PRIx64 " (%s)\n", address, safe_name, offset,
			 module);
	free(name);
	free(safe_name);
	free(module);
	return line;
}

/* Parsers take the first number after a space for the pid, so "Worker 2" becomes "Worker_2". */
static char *make_task(const struct thread *thread)
{
	char *text;
	char *name = text_escaped_for_first(thread_display_name(thread), "");

	for (char *at = name; *at; at++)
		if (*at == ' ' && (!at[1] || isdigit((unsigned char)at[1])))
			*at = '_';
	text = xasprintf("%-2s %5" PRIu32 "/%-5" PRIu32, name, thread->pid, thread->tid);
	free(name);
	return text;
}

static void put(struct script *script, const char *text, size_t length)
{
	if (script->used + length > script->capacity)
		script->chunk = xgrow(script->chunk, &script->capacity, script->used + length, 1);
	memcpy(script->chunk + script->used, text, length);
	script->used += length;
}

static void put_heading(struct script *script, const struct event *sample)
{
	char **task = &script->tasks[sample->thread], rest[96];
	int length = snprintf(rest, sizeof(rest),
			      " [%03u] %5" PRIu64 ".%06" PRIu64 ": %10" PRIu64 " cpu-clock: \n",
			      sample->cpu, sample->time / NS_PER_SECOND,
			      sample->time % NS_PER_SECOND / NS_PER_US, sample->weight_ns);

	if (!*task)
		*task = make_task(&script->store->threads[sample->thread]);
	put(script, *task, strlen(*task));
	put(script, rest, length);
}

static void put_stack(struct script *script, uint32_t stack)
{
	stack_show(&script->shown, script->store, stack);
	for (size_t i = 0; i < script->shown.depth; i++) {
		struct line *line = &script->lines[script->shown.frames[i]];

		if (!line->text) {
			line->text = make_line(script->store, script->shown.frames[i]);
			line->length = strlen(line->text);
		}
		put(script, line->text, line->length);
	}
	put(script, "\n", 1);
}

static void flush(struct script *script)
{
	if (script->used)
		fwrite(script->chunk, 1, script->used, script->out);
	script->used = 0;
}

static bool put_event(void *context, const struct event *event)
{
	struct script *script = context;

	if (event->type != EVENT_SAMPLE)
		return true;
	put_heading(script, event);
	put_stack(script, event->stack);
	if (script->used >= CHUNK_BYTES)
		flush(script);
	return !ferror_unlocked(script->out);
}

void perf_script_write(FILE *out, const struct profile *profile)
{
	size_t frame_count = profile->store->frame_ids.count;
	struct script script = { .out = out,
				 .store = profile->store,
				 .lines = xcalloc(frame_count, sizeof(*script.lines)),
				 .tasks = xcalloc(profile->thread_count, sizeof(*script.tasks)) };

	profile_replay(profile, &(struct sink){ .event = put_event, .context = &script });
	flush(&script);
	for (size_t i = 0; i < frame_count; i++)
		free(script.lines[i].text);
	for (size_t i = 0; i < profile->thread_count; i++)
		free(script.tasks[i]);
	free(script.lines);
	free(script.tasks);
	free(script.chunk);
	free(script.shown.frames);
}
