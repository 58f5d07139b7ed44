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
	if (!*function->name)
		return xasprintf("0x%" PRIx64, function->start);
	return xstrdup(function->short_name ?: function->name);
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

char *function_whole_label(const struct store *store, const struct code_function *function)
{
	return function->short_name ? xstrdup(function->name) : function_label(store, function);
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

bool module_is_c_library(const struct code_module *module)
{
	static const char *const prefixes[] = { "libc.so",    "libc-2.",    "libm.so",	 "libm-2.",
						"libpthread", "libstdc++.", "libgcc_s.", "ld-linux",
						"ld-2.",      "ld-musl",    "[vdso]" };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (!strncmp(module->name, prefixes[i], strlen(prefixes[i])))
			return true;
	return false;
}

uint32_t stack_charged_position(const struct store *store, const struct stack *stack)
{
	if (!stack->wait || !stack->user.depth)
		return 0;
	for (uint32_t i = stack->kernel.depth; i < stack_depth(stack); i++)
		if (!module_is_c_library(frame_module(store, stack->frames[i])) &&
		    !frame_function(store, stack->frames[i])->is_inlined)
			return i;
	return stack->kernel.depth;
}

void stack_show(struct shown_stack *shown, const struct store *store, uint32_t id)
{
	const struct stack *stack = &store->stacks[id];
	uint32_t *next;

	shown->frames =
		xgrow(shown->frames, &shown->capacity, stack_depth(stack) + 3, sizeof(*next));
	next = shown->frames;
	if (stack->wait)
		*next++ = FRAME_WAITS + stack->wait - WAIT_RUNNABLE;
	next = mempcpy(next, stack->frames, stack->kernel.depth * sizeof(*next));
	if (stack->kernel.truncated && stack->kernel.depth)
		*next++ = FRAME_KERNEL_TRUNCATED;
	next = mempcpy(next, stack->frames + stack->kernel.depth,
		       stack->user.depth * sizeof(*next));
	if (next == shown->frames)
		*next++ = FRAME_NO_STACK;
	else if (stack->user.truncated || stack->user.incomplete)
		*next++ = stack->user.truncated ? FRAME_USER_TRUNCATED : FRAME_INCOMPLETE;
	shown->depth = next - shown->frames;
}
