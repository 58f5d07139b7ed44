// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "output/perf_script.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/units.h"
#include "output/frames.h"

/* Each text is made once, when it is first needed. */
struct script {
	FILE *out;
	struct frames frames;
	char **lines; /* for each frame */
	char **tasks; /* for each thread */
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

static void print_heading(struct script *script, const struct profile_sample *sample)
{
	char **task = &script->tasks[sample->thread];

	if (!*task)
		*task = make_task(&script->frames.profile->threads[sample->thread]);
	fprintf(script->out, "%s [%03u] %5" PRIu64 ".%06" PRIu64 ": %10" PRIu64 " cpu-clock: \n",
		*task, sample->cpu, sample->time / NS_PER_SECOND,
		sample->time % NS_PER_SECOND / NS_PER_US, sample->interval_ns);
}

static void print_stack(struct script *script, uint32_t stack)
{
	for (size_t i = 0, depth = frames_list(&script->frames, stack); i < depth; i++) {
		uint32_t frame = script->frames.list[i];

		if (!script->lines[frame])
			script->lines[frame] = make_line(frames_get(&script->frames, frame));
		fputs_unlocked(script->lines[frame], script->out);
	}
	putc_unlocked('\n', script->out);
}

static void free_texts(char **texts, size_t count)
{
	for (size_t i = 0; i < count; i++)
		free(texts[i]);
	free(texts);
}

void perf_script_write(FILE *out, const struct profile *profile)
{
	struct script script = { .out = out };

	frames_init(&script.frames, profile);
	script.lines = xcalloc(script.frames.count, sizeof(*script.lines));
	script.tasks = xcalloc(profile->thread_count, sizeof(*script.tasks));
	for (size_t i = 0; i < profile->sample_count && !ferror(out); i++) {
		print_heading(&script, &profile->samples[i]);
		print_stack(&script, profile->samples[i].stack);
	}
	free_texts(script.lines, script.frames.count);
	free_texts(script.tasks, profile->thread_count);
	frames_deinit(&script.frames);
}
