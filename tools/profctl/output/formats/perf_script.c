// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "output/formats/writers.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/units.h"
#include "output/frames.h"

#define CHUNK_BYTES (1 << 18)
#define LOOK_AHEAD 8

struct line {
	char *text;
	size_t length;
};

/* Each text is made once, when it is first needed. */
struct script {
	struct frames frames;
	struct line *lines; /* for each frame */
	char **tasks; /* for each thread */
	char *chunk; /* a million samples are gigabytes, too much for a call to stdio a line */
	size_t used, capacity;
};

/* Viewers know the kernel by the names that perf gives it, and end a module's name at a space. */
static char *module_text(const struct profile_module *module)
{
	const char *specials = " ()";
	char *name, *text;

	if (module->kind != CODE_KERNEL)
		return frames_escaped(*module->path ? module->path : module_display_name(module),
				      specials);
	if (!*module->name || !strcmp(module->name, "vmlinux"))
		return xstrdup("[kernel.kallsyms]");
	name = frames_escaped(module->name, specials);
	text = xasprintf("[%s]", name);
	free(name);
	return text;
}

static char *make_line(struct frame frame)
{
	char *name, *module, *line;

	if (!frame.place)
		return xasprintf("\t%16x %s ([unknown])\n", 0, frame.name);
	name = frames_escaped(frame.name, "");
	module = module_text(frame.module);
	line = xasprintf("\t%16" PRIx64 " %s+0x%" PRIx64 " (%s)\n", frame.place->address, name,
			 frame.place->address - frame.function->start, module);
	free(name);
	free(module);
	return line;
}

/* Parsers take the first number after a space for the pid, so "Worker 2" becomes "Worker_2". */
static char *make_task(const struct profile_thread *thread)
{
	char buffer[TASK_NAME_SIZE], *text;
	char *name = frames_escaped_first(frames_task_name(thread, buffer), "");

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

static void put_heading(struct script *script, const struct profile_sample *sample)
{
	char **task = &script->tasks[sample->thread], rest[96];
	int length = snprintf(rest, sizeof(rest),
			      " [%03u] %5" PRIu64 ".%06" PRIu64 ": %10" PRIu64 " cpu-clock: \n",
			      sample->cpu, sample->time / NS_PER_SECOND,
			      sample->time % NS_PER_SECOND / NS_PER_US, sample->interval_ns);

	if (!*task)
		*task = make_task(&script->frames.profile->threads[sample->thread]);
	put(script, *task, strlen(*task));
	put(script, rest, length);
}

static void put_stack(struct script *script, uint32_t stack)
{
	for (size_t i = 0, depth = frames_list(&script->frames, stack); i < depth; i++) {
		struct line *line = &script->lines[script->frames.list[i]];

		if (!line->text) {
			line->text = make_line(frames_get(&script->frames, script->frames.list[i]));
			line->length = strlen(line->text);
		}
		put(script, line->text, line->length);
	}
	put(script, "\n", 1);
}

/* Stacks come in no order, and waiting for memory would take much of the time. */
static void prefetch(const struct profile *profile, size_t at)
{
	if (at + 2 * LOOK_AHEAD >= profile->sample_count)
		return;
	__builtin_prefetch(&profile->stacks[profile->samples[at + 2 * LOOK_AHEAD].stack]);
	__builtin_prefetch(profile->stacks[profile->samples[at + LOOK_AHEAD].stack].places);
}

static void script_deinit(struct script *script)
{
	for (size_t i = 0; i < script->frames.count; i++)
		free(script->lines[i].text);
	for (size_t i = 0; i < script->frames.profile->thread_count; i++)
		free(script->tasks[i]);
	free(script->lines);
	free(script->tasks);
	free(script->chunk);
	frames_deinit(&script->frames);
}

void perf_script_write(FILE *out, const struct profile *profile)
{
	struct script script = { 0 };

	frames_init(&script.frames, profile);
	script.lines = xcalloc(script.frames.count, sizeof(*script.lines));
	script.tasks = xcalloc(profile->thread_count, sizeof(*script.tasks));
	for (size_t i = 0; i < profile->sample_count && !ferror(out); i++) {
		prefetch(profile, i);
		put_heading(&script, &profile->samples[i]);
		put_stack(&script, profile->samples[i].stack);
		if (script.used >= CHUNK_BYTES || i + 1 == profile->sample_count) {
			fwrite(script.chunk, 1, script.used, out);
			script.used = 0;
		}
	}
	script_deinit(&script);
}
