// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What to ask of the source of events: each enabled timer, with its captures and its filter. */
#include "lang/compiler.h"

#include <sys/param.h>

#include "events/probe_name.h"
#include "lang/builtin.h"
#include "lang/filter.h"

/* What the node needs names for. A variable takes only numbers from a stack. */
static unsigned int named_captures(const struct node *node)
{
	return node->kind == NODE_VARIABLE ? 0 : node->captures;
}

static void add_captures(struct node *node, void *context)
{
	struct probe_request *request = context;

	if (node->captures & CAPTURE_KERNEL_STACK)
		request->kernel_frames = MAX(request->kernel_frames, node->frames);
	if (node->captures & CAPTURE_USER_STACK)
		request->user_frames = MAX(request->user_frames, node->frames);
	if (named_captures(node) & (CAPTURE_USER_STACK | CAPTURE_USER_NAMES))
		request->user_names = true;
	if (node->captures & CAPTURE_TASK)
		request->task_details = true;
}

static void add_names(struct node *node, void *context)
{
	*(unsigned int *)context |= named_captures(node);
}

static void visit_probe(const struct probe *probe, void (*visit)(struct node *, void *),
			void *context)
{
	for (size_t i = 0; i < probe->enabling_count; i++)
		clause_visit(probe->enablings[i].clause, visit, context);
}

/* Reading the kernel's names takes time and privilege, and BEGIN and END have no stacks. */
static bool names_kernel_code(const struct probe *probe)
{
	bool has_stack = probe->kind == PROBE_TIMER || probe->kind == PROBE_ERROR;
	unsigned int captures = 0;

	visit_probe(probe, add_names, &captures);
	return captures & (CAPTURE_KERNEL_NAMES | (has_stack ? CAPTURE_KERNEL_STACK : 0));
}

/* The base holds what every probe must capture. */
static void add_request(struct compiler *compiler, const struct probe *probe,
			const struct probe_request *base)
{
	struct program *program = compiler->program;
	struct probe_request *request = &program->requests[program->request_count];
	struct error *error;

	*request = *base;
	error = probe_name_parse(probe->name, &request->kind, &request->interval_ns);
	if (error)
		compile_abort(compiler, error);
	request->name = probe->name;
	/* A tick is a clock for the program, so it keeps exact time. */
	request->jitter = program->options.jitter && request->kind == DTP_PROFILE;
	request->frame_pointers_only = program->options.ustackmode == USTACK_FP;
	request->user_bytes = roundup(program->options.ustacksize, 8);
	if (!program->options.nofilter)
		request->filter = filter_derive(probe, compiler->input->cpu_count, compiler->arena);
	/* A tick takes turns among the CPUs of its filter, so it would fire on those more often. */
	if (request->kind == DTP_TICK)
		request->filter.cpu_count = 0;
	visit_probe(probe, add_captures, request);
	program->requested[program->request_count++] = probe;
}

void derive_requests(struct compiler *compiler)
{
	struct program *program = compiler->program;
	size_t most = program->probe_count;
	struct probe_request base = {};

	program->requests = arena_alloc(compiler->arena, most * sizeof(*program->requests));
	program->requested = arena_alloc(compiler->arena, most * sizeof(*program->requested));
	/* ERROR fires with the sample of whichever probe had the fault. */
	visit_probe(program->error, add_captures, &base);
	for (size_t i = 0; i < program->probe_count; i++) {
		const struct probe *probe = program->probes[i];

		program->names_kernel_code |= names_kernel_code(probe);
		if (probe->kind == PROBE_TIMER && probe->enabling_count)
			add_request(compiler, probe, &base);
	}
}
