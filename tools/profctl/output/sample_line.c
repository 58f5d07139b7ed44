// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "output/sample_line.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "frames/print.h"

struct line {
	FILE *out;
	bool is_json;
	struct event_source *source;
	const struct event *event;
};

static void begin_field(const struct line *line, const char *name, const char *suffix)
{
	fprintf(line->out, line->is_json ? ",\"%s%s\":" : " %s%s=", name, suffix);
}

static void print_if_json(const struct line *line, char punctuation)
{
	if (line->is_json)
		fputc(punctuation, line->out);
}

static void put_number(const struct line *line, const char *name, uint64_t number)
{
	begin_field(line, name, "");
	fprintf(line->out, "%" PRIu64, number);
}

static void put_word(const struct line *line, const char *name, const char *word)
{
	begin_field(line, name, "");
	print_if_json(line, '"');
	text_print_json(line->out, word, strlen(word));
	print_if_json(line, '"');
}

static void put_mark(const struct line *line, const char *name, const char *suffix, bool set)
{
	if (!set)
		return;
	begin_field(line, name, suffix);
	fputs("true", line->out);
}

/* A string, since many JSON readers round numbers to 53 bits. */
static void print_hex(const struct line *line, uint64_t address)
{
	fprintf(line->out, line->is_json ? "\"0x%" PRIx64 "\"" : "0x%" PRIx64, address);
}

static void print_frame(const struct line *line, uint32_t frame)
{
	print_if_json(line, '"');
	frame_print(line->out, line->source->store, frame, text_print_json);
	print_if_json(line, '"');
}

static void put_address(const struct line *line, const char *name, uint64_t address)
{
	begin_field(line, name, "");
	print_hex(line, address);
}

static void put_pc_name(const struct line *line, const char *name, enum stack_side side,
			uint64_t pc)
{
	begin_field(line, name, "_name");
	print_frame(line, line->source->ops->find_frame(line->source, line->event, side, pc));
}

static void put_frames(const struct line *line, const char *name, enum stack_side side,
		       bool by_name)
{
	const struct store *store = line->source->store;
	const struct stack *stack = &store->stacks[line->event->stack];
	uint32_t start = stack_start(stack, side);

	begin_field(line, name, by_name ? "_names" : "");
	print_if_json(line, '[');
	for (uint32_t i = start; !stack->loss && i < start + stack_part(stack, side).depth; i++) {
		if (i > start)
			fputc(',', line->out);
		if (by_name)
			print_frame(line, stack->frames[i]);
		else
			print_hex(line, event_address(store, line->event, i));
	}
	print_if_json(line, ']');
}

static void put_stack(const struct line *line, const char *name, enum stack_side side,
		      bool has_names)
{
	struct stack_part part = stack_part(&line->source->store->stacks[line->event->stack], side);

	put_frames(line, name, side, false);
	put_mark(line, name, "_truncated", part.truncated);
	put_mark(line, name, "_incomplete", part.incomplete);
	if (has_names)
		put_frames(line, name, side, true);
}

static void put_identity(const struct line *line, const struct thread *thread)
{
	put_number(line, "pid", thread->pid);
	put_number(line, "tid", thread->tid);
	put_mark(line, "foreign", "", thread->foreign);
	begin_field(line, "comm", "");
	fputc('"', line->out);
	text_print_json(line->out, thread->comm, strlen(thread->comm));
	fputc('"', line->out);
}

static void put_firing(const struct line *line, const struct event *event)
{
	static const char *const contexts[] = {
		[DTP_CONTEXT_USER] = "user",
		[DTP_CONTEXT_KERNEL] = "kernel",
		[DTP_CONTEXT_INTERRUPT] = "interrupt",
		[DTP_CONTEXT_IDLE] = "idle",
	};

	put_word(line, "context", contexts[event->context]);
	put_mark(line, "guest", "", event->kernel_pc == GUEST_ADDRESS);
	put_mark(line, "stacks_lost", "", line->source->store->stacks[event->stack].loss);
	put_address(line, "arg0", event->kernel_pc);
	put_address(line, "arg1", event->user_pc);
	put_number(line, "lateness_ns", event->lateness_ns);
	put_number(line, "interval_ns", event->weight_ns);
}

static void put_task(const struct line *line, const struct thread *thread)
{
	put_number(line, "ppid", thread->ppid);
	put_number(line, "uid", thread->uid);
	put_number(line, "gid", thread->gid);
	begin_field(line, "priority", "");
	fprintf(line->out, "%" PRId32, thread->priority);
	put_number(line, "policy", thread->policy);
	put_number(line, "cgroup_id", thread->cgroup_id);
	put_number(line, "start_time", thread->start_time);
	put_number(line, "cpu_time_ns", line->event->cpu_time_ns);
}

/* read asks for the names of both sides, or of neither. */
void sample_line_print(FILE *out, bool is_json, struct event_source *source,
		       const struct probe_request *probe, const struct event *event)
{
	const struct line line = { out, is_json, source, event };
	const struct thread *thread = &source->store->threads[event->thread];

	fprintf(out, is_json ? "{\"time\":%" PRIu64 : "time=%" PRIu64, event->time);
	put_word(&line, "probe", probe->name);
	put_number(&line, "cpu", event->cpu);
	put_identity(&line, thread);
	put_firing(&line, event);
	if (probe->user_names) {
		put_pc_name(&line, "arg0", KERNEL_SIDE, event->kernel_pc);
		put_pc_name(&line, "arg1", USER_SIDE, event->user_pc);
	}
	if (probe->task_details)
		put_task(&line, thread);
	if (probe->kernel_frames)
		put_stack(&line, "stack", KERNEL_SIDE, probe->user_names);
	if (probe->user_frames)
		put_stack(&line, "ustack", USER_SIDE, probe->user_names);
	print_if_json(&line, '}');
	fputc('\n', out);
}
