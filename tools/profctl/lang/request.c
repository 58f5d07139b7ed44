// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What to ask of the source of events: each enabled timer, with its captures and its filter. */
#include "lang/compiler.h"

#include <sys/param.h>

#include "events/probe_name.h"
#include "lang/builtin.h"
#include "lang/filter.h"

struct needs {
	struct probe_request *request;
	unsigned int captures;
};

static void add_captures(struct node *node, void *context)
{
	struct needs *needs = context;
	struct probe_request *request = needs->request;

	needs->captures |= node->captures;
	if (node->captures & CAPTURE_KERNEL_STACK)
		request->kernel_frames = MAX(request->kernel_frames, node->frames);
	if (node->captures & CAPTURE_USER_STACK)
		request->user_frames = MAX(request->user_frames, node->frames);
}

/* Fills in the captures, and returns them as enum capture. */
static unsigned int derive_captures(const struct probe *probe, struct probe_request *request)
{
	struct needs needs = { request, 0 };

	for (size_t i = 0; i < probe->enabling_count; i++)
		clause_visit(probe->enablings[i].clause, add_captures, &needs);
	request->user_names = needs.captures & (CAPTURE_USER_STACK | CAPTURE_USER_NAMES);
	request->task_details = needs.captures & CAPTURE_TASK;
	return needs.captures;
}

static void add_request(struct compiler *compiler, const struct probe *probe)
{
	struct program *program = compiler->program;
	struct probe_request *request = &program->requests[program->request_count];
	struct error *error = probe_name_parse(probe->name, &request->kind, &request->interval_ns);

	if (error)
		compile_abort(compiler, error);
	request->name = probe->name;
	/* A tick is a clock for the program, so it keeps exact time. */
	request->jitter = program->options.jitter && request->kind == DTP_PROFILE;
	request->frame_pointers_only = program->options.ustackmode == USTACK_FP;
	request->user_bytes = roundup(program->options.ustacksize, 8);
	request->filter = filter_derive(probe, compiler->input->cpu_count, compiler->arena);
	/* A tick takes turns among the CPUs of its filter, so it would fire on those more often. */
	if (request->kind == DTP_TICK)
		request->filter.cpu_count = 0;
	if (derive_captures(probe, request) & (CAPTURE_KERNEL_STACK | CAPTURE_KERNEL_NAMES))
		program->names_kernel_code = true;
	program->requested[program->request_count++] = probe;
}

void derive_requests(struct compiler *compiler)
{
	struct program *program = compiler->program;
	size_t most = program->probe_count;

	program->requests = arena_alloc(compiler->arena, most * sizeof(*program->requests));
	program->requested = arena_alloc(compiler->arena, most * sizeof(*program->requested));
	for (size_t i = 0; i < program->probe_count; i++)
		if (program->probes[i]->kind == PROBE_TIMER && program->probes[i]->enabling_count)
			add_request(compiler, program->probes[i]);
}
