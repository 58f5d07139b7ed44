// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What to ask of the source of events: each enabled timer, and one request for all the hits. */
#include "d/compiler.h"

#include <sys/param.h>

#include "d/builtin.h"
#include "d/counting.h"
#include "d/filter.h"
#include "d/user_probes.h"
#include "providers/probe_name.h"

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

static void reject_strings(struct node *node, void *compiler)
{
	if (node->captures & CAPTURE_STRING)
		compile_fail(compiler, node->at,
			     "copyinstr() works only in the clauses of a process's own probes");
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
	request->fixed_period = program->options.fixedperiod;
	/* A tick is a clock for the program, so it keeps exact time. */
	request->jitter = program->options.jitter && request->kind == DTP_PROFILE;
	if (!program->options.nofilter)
		request->filter = filter_derive(probe, compiler->input->cpu_count, compiler->arena);
	/* A tick takes turns among the CPUs of its filter, so it would fire on those more often. */
	if (request->kind == DTP_TICK)
		request->filter.cpu_count = 0;
	visit_probe(probe, add_captures, request);
	program->requested[program->request_count++] = probe;
}

/* Returns false if it can have no hits. */
static bool add_subscription(struct subscription *subscription, struct probe_request *request)
{
	struct program *program = subscription->program;
	struct interest *interest = &subscription->interest;
	unsigned int captures = 0;

	if (!subscription->clause ||
	    !(interest->follows_loader ? interest->process_count : interest->match_count))
		return false;
	user_probes_add_needs(&interest->needs, subscription->clause, program->options.strsize);
	for (size_t i = 0; i < program->error->enabling_count; i++)
		user_probes_add_needs(&interest->needs, program->error->enablings[i].clause,
				      program->options.strsize);
	clause_visit(subscription->clause, add_captures, request);
	clause_visit(subscription->clause, add_names, &captures);
	program->names_kernel_code |= captures & CAPTURE_KERNEL_NAMES;
	return true;
}

static void add_request_for_hits(struct compiler *compiler, struct probe_request request)
{
	struct program *program = compiler->program;
	bool any = false;

	for (size_t i = 0; i < compiler->subscription_count; i++)
		any |= add_subscription(compiler->subscriptions[i], &request);
	request.name = "probes in user programs";
	request.kind = DTP_UPROBE;
	request.kernel_frames = 0;
	if (any)
		program->requests[program->request_count++] = request;
}

void derive_requests(struct compiler *compiler)
{
	struct program *program = compiler->program;
	size_t most = program->probe_count;
	struct probe_request base = {
		.frame_pointers_only = program->options.ustackmode == USTACK_FP,
		.user_bytes = roundup(program->options.ustacksize, 8),
	};

	program->requests = arena_alloc(compiler->arena, most * sizeof(*program->requests));
	program->requested = arena_alloc(compiler->arena, most * sizeof(*program->requested));
	for (size_t i = 0; i < program->clause_count; i++)
		program->clauses[i]->only_counts = clause_only_counts(program->clauses[i]);
	/* ERROR fires with the sample of whichever probe had the fault. */
	visit_probe(program->error, add_captures, &base);
	for (size_t i = 0; i < program->probe_count; i++) {
		const struct probe *probe = program->probes[i];

		if (probe_is_users(probe))
			continue;
		visit_probe(probe, reject_strings, compiler);
		program->names_kernel_code |= names_kernel_code(probe);
		if (probe->kind == PROBE_TIMER && probe->enabling_count)
			add_request(compiler, probe, &base);
	}
	add_request_for_hits(compiler, base);
}
