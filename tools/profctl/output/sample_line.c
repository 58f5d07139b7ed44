// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "output/sample_line.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "frames/print.h"

struct line {
	FILE *out;
	const struct sample_format *format;
};

typedef void print_address_fn(const struct line *line, uint64_t address);

static void begin_field(const struct line *line, const char *name, const char *suffix)
{
	fprintf(line->out, line->format->json ? ",\"%s%s\":" : " %s%s=", name, suffix);
}

static void print_if_json(const struct line *line, char punctuation)
{
	if (line->format->json)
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
	fprintf(line->out, line->format->json ? "\"0x%" PRIx64 "\"" : "0x%" PRIx64, address);
}

static void print_symbol(const struct line *line, struct symbol symbol)
{
	print_if_json(line, '"');
	symbol_print(line->out, symbol, text_print_json);
	print_if_json(line, '"');
}

static void print_name(const struct line *line, uint64_t address)
{
	struct kernel_symbols *symbols = line->format->symbols;

	print_symbol(line, kernel_symbols_name(symbols, kernel_symbols_key(symbols, address)));
}

static void print_user_name(const struct line *line, uint64_t key)
{
	print_symbol(line, user_names_name(line->format->user_names, key));
}

static void put_address(const struct line *line, const char *name, uint64_t address,
			print_address_fn *print)
{
	begin_field(line, name, "");
	print(line, address);
}

static void put_frames(const struct line *line, const char *name, const struct stack *stack,
		       print_address_fn *print)
{
	begin_field(line, name, "");
	print_if_json(line, '[');
	for (uint32_t i = 0; i < stack->depth; i++) {
		if (i)
			fputc(',', line->out);
		print(line, stack->frames[i]);
	}
	print_if_json(line, ']');
}

static void put_stack(const struct line *line, const char *name, const struct stack *stack)
{
	put_frames(line, name, stack, print_hex);
	put_mark(line, name, "_truncated", stack->truncated);
	put_mark(line, name, "_incomplete", stack->incomplete);
}

static void put_identity(const struct line *line, const struct sample *sample)
{
	put_number(line, "pid", sample->pid);
	put_number(line, "tid", sample->tid);
	put_mark(line, "foreign", "", sample->foreign);
	begin_field(line, "comm", "");
	fputc('"', line->out);
	text_print_json(line->out, sample->comm, strnlen(sample->comm, sizeof(sample->comm)));
	fputc('"', line->out);
}

static void put_firing(const struct line *line, const struct sample *sample)
{
	static const char *const contexts[] = {
		[DTP_CONTEXT_USER] = "user",
		[DTP_CONTEXT_KERNEL] = "kernel",
		[DTP_CONTEXT_INTERRUPT] = "interrupt",
		[DTP_CONTEXT_IDLE] = "idle",
	};

	put_word(line, "context", contexts[sample->context]);
	put_mark(line, "guest", "", sample->guest);
	put_mark(line, "stacks_lost", "", sample->stack_loss);
	put_address(line, "arg0", sample->arg0, print_hex);
	put_address(line, "arg1", sample->arg1, print_hex);
	put_number(line, "lateness_ns", sample->lateness_ns);
	put_number(line, "interval_ns", sample->interval_ns);
}

static void put_task(const struct line *line, const struct task_details *task)
{
	put_number(line, "ppid", task->ppid);
	put_number(line, "uid", task->uid);
	put_number(line, "gid", task->gid);
	begin_field(line, "priority", "");
	fprintf(line->out, "%" PRId32, task->priority);
	put_number(line, "policy", task->policy);
	put_number(line, "cgroup_id", task->cgroup_id);
	put_number(line, "start_time", task->start_time);
	put_number(line, "cpu_time_ns", task->cpu_time_ns);
}

static void put_user_names(const struct line *line, const struct sample *sample)
{
	const struct stack keys = { .frames = sample->user_keys,
				    .depth = sample->user_stack.depth };

	put_frames(line, "ustack_names", &keys, print_user_name);
}

static void put_extras(const struct line *line, const struct probe_request *probe,
		       const struct sample *sample)
{
	if (line->format->symbols)
		put_address(line, "arg0_name", sample->arg0, print_name);
	if (probe->user_names)
		put_address(line, "arg1_name",
			    user_names_key(line->format->user_names, sample->layout, sample->arg1),
			    print_user_name);
	if (probe->task_details)
		put_task(line, &sample->task);
	if (probe->kernel_frames)
		put_stack(line, "stack", &sample->kernel_stack);
	if (probe->kernel_frames && line->format->symbols)
		put_frames(line, "stack_names", &sample->kernel_stack, print_name);
	if (probe->user_frames)
		put_stack(line, "ustack", &sample->user_stack);
	if (probe->user_frames && probe->user_names)
		put_user_names(line, sample);
}

void sample_line_print(FILE *out, const struct sample_format *format,
		       const struct probe_request *probe, const struct event *event)
{
	const struct line line = { out, format };

	fprintf(out, format->json ? "{\"time\":%" PRIu64 : "time=%" PRIu64, event->time);
	put_word(&line, "probe", probe->name);
	put_number(&line, "cpu", event->cpu);
	put_identity(&line, &event->sample);
	put_firing(&line, &event->sample);
	put_extras(&line, probe, &event->sample);
	print_if_json(&line, '}');
	fputc('\n', out);
}
