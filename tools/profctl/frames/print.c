// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "frames/print.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

const char *module_display_name(const struct code_module *module)
{
	if (*module->name)
		return module->name;
	if (module->kind == CODE_KERNEL)
		return "[kernel]";
	return module->kind == CODE_JIT ? "[jit]" : "[unknown]";
}

char *function_display_name(const struct code_function *function)
{
	return *function->name ? xstrdup(function->name) : xasprintf("0x%" PRIx64, function->start);
}

char *function_label(const struct store *store, const struct code_function *function)
{
	const struct code_module *module = &store->modules[function->module];
	char *name = function_display_name(function), *label;

	if (module->kind != CODE_SCRIPT || !*module->path)
		return name;
	label = xasprintf("%s (%s)", name, module->name);
	free(name);
	return label;
}

const char *thread_display_name(const struct thread *thread)
{
	return *thread->comm ? thread->comm : "[unnamed]";
}

const char *process_display_name(const struct thread *thread)
{
	return *thread->process_name ? thread->process_name : thread_display_name(thread);
}

void frame_print(FILE *out, const struct store *store, uint32_t frame,
		 void (*escape)(FILE *, const char *, size_t))
{
	const struct code_function *function = frame_function(store, frame);
	const char *module = frame_module(store, frame)->name;
	uint64_t address = store->frames[frame].address;

	if (*module && frame >= FIXED_FRAMES) {
		escape(out, module, strlen(module));
		fputc('`', out);
	}
	if (!*function->name) {
		fprintf(out, "0x%" PRIx64, address);
		return;
	}
	escape(out, function->name, strlen(function->name));
	if (frame_is_script(store, frame)) {
		if (address)
			fprintf(out, ":%" PRIu64, address);
	} else if (address != function->start) {
		fprintf(out, "+0x%" PRIx64, address - function->start);
	}
}

void stack_show(struct shown_stack *shown, const struct store *store, uint32_t id)
{
	const struct stack *stack = &store->stacks[id];
	uint32_t *next;

	shown->frames =
		xgrow(shown->frames, &shown->capacity, stack_depth(stack) + 2, sizeof(*next));
	next = mempcpy(shown->frames, stack->frames, stack->kernel.depth * sizeof(*next));
	if (stack->kernel.truncated && stack->kernel.depth)
		*next++ = FRAME_KERNEL_TRUNCATED;
	next = mempcpy(next, stack->frames + stack->kernel.depth,
		       stack->user.depth * sizeof(*next));
	if (!stack_depth(stack))
		*next++ = FRAME_NO_STACK;
	else if (stack->user.truncated || stack->user.incomplete)
		*next++ = stack->user.truncated ? FRAME_USER_TRUNCATED : FRAME_INCOMPLETE;
	shown->depth = next - shown->frames;
}
