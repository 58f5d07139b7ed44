// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The input is a D program. It runs twice on the same few firings: with all that a sample can hold,
 * and with only what the compiler asked the module for. Both must print the same.
 */
#include "session.h"

#include <sys/param.h>

#include "providers/provider.h"

#define ROUNDS 2
#define MAX_REQUESTS 4
#define TARGET 101

static const uint64_t kernel_frames[] = { KERNEL_TEXT + 0x110, KERNEL_TEXT + 0x204,
					  0xffffffffc0000010, KERNEL_TEXT + 0x300, 7 };
static const uint64_t user_frames[] = { 0x401000, 0x7f0000001234, 0x401050 };

static const struct sample samples[] = {
	{ .arg1 = 0x401000,
	  .pid = TARGET,
	  .tid = TARGET,
	  .comm = "app",
	  .lateness_ns = 1500,
	  .user_stack = { user_frames, 3, false, true },
	  .task = { .start_time = 5, .cpu_time_ns = 900, .cgroup_id = 1, .ppid = 1, .uid = 1000 } },
	{ .arg0 = KERNEL_TEXT + 0x110,
	  .pid = TARGET,
	  .tid = 102,
	  .comm = "a\033b\xc3",
	  .context = DTP_CONTEXT_KERNEL,
	  .kernel_stack = { kernel_frames, 5, true, false },
	  .user_stack = { user_frames + 1, 2, true, false },
	  .task = { .start_time = 6, .cgroup_id = 2, .gid = 7, .policy = 1, .priority = -51 } },
	{ .arg0 = KERNEL_TEXT + 0x204,
	  .comm = "swapper/2",
	  .context = DTP_CONTEXT_IDLE,
	  .kernel_stack = { kernel_frames + 1, 2, false, false } },
	{ .arg0 = 0xffffffffc0000010,
	  .foreign = true,
	  .comm = "fifteen-letters",
	  .context = DTP_CONTEXT_INTERRUPT,
	  .kernel_stack = { kernel_frames + 2, 1, false, true },
	  .task = { .start_time = 8, .ppid = 2, .policy = 6 } },
	{ .arg1 = 1, .pid = 1, .tid = 1, .lateness_ns = INT64_MAX },
};

static struct user_probe user_probes[] = {
	{ TARGET, PROBE_ENTRY, "pid101", "libc.so.6", "malloc", "entry", .owner = NULL },
	{ TARGET, PROBE_STATIC, "shop101", "a.out", "s\033ell", "order-start", .owner = NULL },
	{ TARGET, PROBE_RETURN, "pid101", "libc.so.6", "malloc", "return", .owner = NULL },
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

static bool passes(const struct probe_filter *filter, const struct event *event)
{
	return (!filter->contexts || filter->contexts >> event->sample.context & 1) &&
	       lists(filter->pids, filter->pid_count, event->sample.pid) &&
	       lists(filter->cpus, filter->cpu_count, event->cpu);
}

static void cut(struct stack *stack, uint32_t frames)
{
	if (!frames)
		*stack = (struct stack){};
	else if (stack->depth > frames)
		*stack = (struct stack){ stack->frames, frames, true, false };
}

struct run {
	struct session session;
	const struct program *program;
	bool is_frugal, is_running;
};

static void give(struct run *run, struct event event)
{
	const struct probe_request *request = &run->program->requests[event.probe];
	struct sample *sample = &event.sample;
	uint64_t keys[ARRAY_SIZE(user_frames)];

	if (!run->is_running || (run->is_frugal && !passes(&request->filter, &event)))
		return;
	for (uint32_t i = 0; i < sample->user_stack.depth; i++)
		keys[i] = user_names_key(run->session.namers.user, NULL,
					 sample->user_stack.frames[i]);
	sample->user_keys = run->is_frugal && !request->user_names ? NULL : keys;
	sample->interval_ns = request->interval_ns;
	if (run->is_frugal) {
		cut(&sample->kernel_stack, request->kernel_frames);
		cut(&sample->user_stack, request->user_frames);
		sample->task = request->task_details ? sample->task : (struct task_details){};
	}
	run->is_running = run->session.sink.event(run->session.sink.context, &event);
}

static void give_hits(struct run *run, struct event event)
{
	struct hit hit = { .argument_count = ARRAY_SIZE(hit_arguments) };

	memcpy(hit.arguments, hit_arguments, sizeof(hit_arguments));
	event.sample = samples[0];
	event.sample.hit = &hit;
	for (hit.probe = user_probes; hit.probe < user_probes + ARRAY_SIZE(user_probes);
	     hit.probe++)
		if (hit.probe->owner)
			give(run, event);
}

static void run_program(struct run *run)
{
	const struct program *program = run->program;

	run->is_running = session_begin(&run->session, program);
	for (size_t i = 0; i < ROUNDS * ARRAY_SIZE(samples); i++) {
		struct event event = { .cpu = i % SESSION_CPUS,
				       .time = 1000 + i * i * 12345678,
				       .sample = samples[i % ARRAY_SIZE(samples)] };

		for (; event.probe < MIN(program->request_count, MAX_REQUESTS); event.probe++) {
			if (program->requests[event.probe].kind != DTP_UPROBE)
				give(run, event);
			else if (i < ROUNDS)
				give_hits(run, event);
		}
	}
	session_end(&run->session);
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
	struct run full = { .program = program },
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
