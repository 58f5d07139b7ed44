// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The input is a D program. It runs twice on the same few firings: with all that a sample can hold,
 * and with only what the compiler asked the module for. Both must print the same.
 */
#include "session.h"

#include <sys/param.h>

#include "providers/hit.h"
#include "providers/provider.h"

#define ROUNDS 2
#define MAX_REQUESTS 4
#define MAX_DEPTH (ARRAY_SIZE(kernel_frames) + ARRAY_SIZE(user_frames))
#define TARGET 101

static const uint64_t kernel_frames[] = { KERNEL_TEXT + 0x110, KERNEL_TEXT + 0x204,
					  0xffffffffc0000010, KERNEL_TEXT + 0x300, 7 };
static const uint64_t user_frames[] = { 0x401000, 0x7f0000001234, 0x401050 };

struct sample {
	uint64_t kernel_pc, user_pc, lateness_ns, cpu_time_ns;
	enum dtp_context context;
	struct thread thread;
	struct frame_chain kernel, user;
};

static const struct sample samples[] = {
	{ .user_pc = 0x401000,
	  .lateness_ns = 1500,
	  .cpu_time_ns = 900,
	  .thread = { TARGET, TARGET, "app", .process_name = "app", .start_time = 5, .cgroup_id = 1,
		      .ppid = 1, .uid = 1000 },
	  .user = { user_frames, 3, STACK_INCOMPLETE } },
	{ .kernel_pc = KERNEL_TEXT + 0x110,
	  .context = DTP_CONTEXT_KERNEL,
	  .thread = { TARGET, 102, "a\033b\xc3", .process_name = "app", .start_time = 6,
		      .cgroup_id = 2, .gid = 7, .policy = 1, .priority = -51 },
	  .kernel = { kernel_frames, 5, STACK_TRUNCATED },
	  .user = { user_frames + 1, 2, STACK_TRUNCATED } },
	{ .kernel_pc = KERNEL_TEXT + 0x204,
	  .context = DTP_CONTEXT_IDLE,
	  .thread.comm = "swapper/2",
	  .kernel = { kernel_frames + 1, 2, STACK_WHOLE } },
	{ .kernel_pc = 0xffffffffc0000010,
	  .context = DTP_CONTEXT_INTERRUPT,
	  .thread = { .comm = "fifteen-letters",
		      .foreign = true,
		      .start_time = 8,
		      .ppid = 2,
		      .policy = 6 },
	  .kernel = { kernel_frames + 2, 1, STACK_INCOMPLETE } },
	{ .user_pc = 1, .lateness_ns = INT64_MAX, .thread = { 1, 1 } },
};

static struct user_probe user_probes[] = {
	{ TARGET, PROBE_ENTRY, "pid101", "libc.so.6", "malloc", "entry", .symbol = "malloc" },
	{ TARGET, PROBE_STATIC, "shop101", "a.out", "s\033ell", "order-start",
	  .is_in_program = true },
	{ TARGET, PROBE_RETURN, "pid101", "libc.so.6", "malloc", "return", .symbol = "malloc" },
};

static const struct hit_argument hit_arguments[] = {
	{ .value = 0x1000, .string = { "te\txt\xff", 6, false } },
	{ .value = INT64_MIN, .string = { "cut", 3, true } },
	{ .value = 0xdead, .faulted = true },
	{ .unsupported = "%xmm0\033 is not in a general register" },
};

static struct error *subscribe(void *context, struct subscription *subscription)
{
	(void)context;
	subscription->process_count = 1;
	for (size_t i = 0; i < ARRAY_SIZE(user_probes); i++)
		if (user_probe_matches(&subscription->pattern, &user_probes[i]))
			subscription_add_match(subscription, &user_probes[i]);
	return NULL;
}

static bool lists(const uint32_t *ids, size_t count, uint32_t id)
{
	for (size_t i = 0; i < count; i++)
		if (ids[i] == id)
			return true;
	return !count;
}

static bool passes(const struct probe_filter *filter, const struct sample *sample, uint32_t cpu)
{
	return (!filter->contexts || filter->contexts >> sample->context & 1) &&
	       lists(filter->pids, filter->pid_count, sample->thread.pid) &&
	       lists(filter->cpus, filter->cpu_count, cpu);
}

static void cut(struct frame_chain *chain, uint32_t frames)
{
	if (!frames)
		*chain = (struct frame_chain){};
	else if (chain->depth > frames)
		*chain = (struct frame_chain){ chain->frames, frames, STACK_TRUNCATED };
}

static void keep_requested(struct sample *sample, const struct probe_request *request)
{
	const struct thread *thread = &sample->thread;
	struct thread brief = { thread->pid, thread->tid, .foreign = thread->foreign };

	cut(&sample->kernel, request->kernel_frames);
	cut(&sample->user, request->user_frames);
	if (request->task_details)
		return;
	memcpy(brief.comm, thread->comm, sizeof(brief.comm));
	sample->thread = brief;
	sample->cpu_time_ns = 0;
}

static struct stack_part part_of(struct frame_chain chain)
{
	return (struct stack_part){ chain.depth, chain.end == STACK_TRUNCATED,
				    chain.end == STACK_INCOMPLETE };
}

static uint32_t add_stack(struct session *session, const struct sample *sample,
			  uint64_t addresses[MAX_DEPTH])
{
	uint32_t frames[MAX_DEPTH], depth = 0;

	for (uint32_t i = 0; i < sample->kernel.depth; i++, depth++) {
		addresses[depth] = sample->kernel.frames[i];
		frames[depth] =
			namer_kernel_frame(session->resolver->namer, addresses[depth], i, 0);
	}
	for (uint32_t i = 0; i < sample->user.depth; i++, depth++) {
		addresses[depth] = sample->user.frames[i];
		frames[depth] = store_add_bare_frame(&session->store, addresses[depth]);
	}
	return store_add_stack(&session->store,
			       &(struct stack){ frames, part_of(sample->kernel),
						part_of(sample->user), .loss = STACKS_KEPT });
}

struct trial {
	struct session session;
	const struct program *program;
	bool is_frugal, is_running;
};

static void give(struct trial *trial, struct event event, struct sample sample)
{
	const struct probe_request *request = &trial->program->requests[event.request];
	struct session *session = &trial->session;
	uint64_t addresses[MAX_DEPTH];

	if (!trial->is_running ||
	    (trial->is_frugal && !passes(&request->filter, &sample, event.cpu)))
		return;
	if (trial->is_frugal)
		keep_requested(&sample, request);
	sample.thread.cgroup = sample.thread.cgroup_id % 2 ? "/a/../b\n.slice/" : "";
	event.thread = store_add_thread(&session->store, &sample.thread);
	event.stack = add_stack(session, &sample, addresses);
	event.addresses = addresses;
	event.context = sample.context;
	event.weight_ns = request->interval_ns;
	event.periods = 1;
	event.kernel_pc = sample.kernel_pc;
	event.user_pc = sample.user_pc;
	event.lateness_ns = sample.lateness_ns;
	event.cpu_time_ns = sample.cpu_time_ns;
	trial->is_running = session->sink.event(session->sink.context, &event);
}

static void give_hits(struct trial *trial, struct event event)
{
	struct hit hit = { .argument_count = ARRAY_SIZE(hit_arguments) };

	memcpy(hit.arguments, hit_arguments, sizeof(hit_arguments));
	event.type = EVENT_HIT;
	event.hit = &hit;
	for (hit.probe = user_probes; hit.probe < user_probes + ARRAY_SIZE(user_probes);
	     hit.probe++)
		if (hit.probe->owner)
			give(trial, event, samples[0]);
}

static void run_program(struct trial *trial)
{
	const struct program *program = trial->program;

	trial->is_running = session_begin(&trial->session, program);
	for (size_t i = 0; i < ROUNDS * ARRAY_SIZE(samples); i++) {
		struct event event = { .cpu = i % SESSION_CPUS, .time = 1000 + i * i * 12345678 };

		for (; event.request < MIN(program->request_count, MAX_REQUESTS); event.request++) {
			if (program->requests[event.request].kind != DTP_UPROBE)
				give(trial, event, samples[i % ARRAY_SIZE(samples)]);
			else if (i < ROUNDS)
				give_hits(trial, event);
		}
	}
	session_end(&trial->session);
}

static struct program *compile(const uint8_t *data, size_t size)
{
	static const char *const arguments[] = { "42", "text", "-0x10" };
	static const struct named_macro macros[] = { { "pid", 9 }, { "target", TARGET } };
	char *text = memcpy(xcalloc(size + 1, 1), data, size);
	struct source source = { .path = size % 2 ? "script.d" : NULL,
				 .text = text,
				 .length = size };
	struct program_input input = { .sources = &source,
				       .source_count = 1,
				       .options = options_default(),
				       .command_name = "profctl",
				       .arguments = arguments,
				       .argument_count = ARRAY_SIZE(arguments),
				       .macros = macros,
				       .macro_count = ARRAY_SIZE(macros),
				       .cpu_count = SESSION_CPUS,
				       .min_interval_ns = 200000,
				       .subscribe = subscribe };
	struct program *program;

	input.options.argref = true;
	for (size_t i = 0; i < ARRAY_SIZE(user_probes); i++)
		user_probes[i].owner = NULL;
	succeeded(program_create(&program, &input));
	free(text);
	return program;
}

bool fuzz_one(const uint8_t *data, size_t size)
{
	struct program *program = compile(data, size);
	struct trial full = { .program = program },
		     frugal = { .program = program, .is_frugal = true };
	/* A pragma can do what -w does. */
	bool runs = program && !program->options.destructive;

	if (runs) {
		run_program(&full);
		run_program(&frugal);
		require(drains_agree(&full.session.out, &frugal.session.out));
	}
	program_destroy(program);
	return runs;
}
