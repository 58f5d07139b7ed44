// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Makes a recording for a test: make_recording OUT <TEXT
 *
 * Each line is a verb and words, between blanks. \xNN stands for any byte but NUL: use it for a
 * blank, a backslash, and any of = ` @ + in a frame. Numbers are as in C. Defaults are in brackets.
 *
 *   # a comment
 *   header host= release= version= target= target_pid= cpus=[2] hz=[250] interval=[1000000]
 *          idle=[0] start=[1000000000] wall=[1700000000000000000] foreign_misses=[0]
 *          waits=[0]   (before all else)
 *   module NAME path= build_id=HEX file_delta=[0] runtime=[0]
 *          (before its frames; offset = address - delta)
 *   sample count=[1] pid=[100] tid=[pid] comm=[app] cpu=[0] time=[the last + interval] interval=
 *          lateness= cpu_time= bias= context=[1 with kernel frames, else 0] ppid= uid= gid=
 *          policy= priority= started= cgroup= cgroup_id= foreign=1 process= cmdline=
 *          kernel_truncated=1 user_truncated=1 user_incomplete=1 FRAME...   (the leaf first)
 *          or for frames, stripped=1 (for want of room) or stripped=2 (by the throttle)
 *          wait=KIND periods=[1]   a wait that ends at its time; store.h has the kinds
 *   loss   time=[the last] cpu= dropped= missed= throttled= periods=
 *   probe  PROVIDER:MODULE:FUNCTION:NAME pid=[100]   one of pid* is an entry or a return
 *   hit    PROVIDER:MODULE:FUNCTION:NAME ARGUMENT... time=[the last + 1000] cpu= unread=
 *          callee=FRAME call_site=FRAME, and a sample's words for the thread
 *   lost_hits time=[the last] cpu= dropped= missed=
 *   random count= seed=[1] stacks=[no limit]   samples of a large, busy machine: random_profile.h
 *   flush                     ends a chunk
 *   end    time=              when the recording stopped [the last sample]
 *   cut                       flushes and stops, as if killed
 *
 * A frame is [KIND:][MODULE`]FUNCTION[@START][+OFFSET]. KIND is k (kernel; these come first),
 * u (user, the default), j (JIT), s (a script, whose address is its line) or x (unknown).
 * MODULE is vmlinux, app, jit, app.py or empty by default.
 * An empty FUNCTION has no name. START is made up if left out: 0x1000, 0x2000... in the order of
 * first use, above 0xffffffff81000000 in the kernel. OFFSET is 0x10 by default. All but the first
 * kernel frame and the first user frame are return addresses. For example:
 *
 *   sample count=3 pid=7 comm=a\x20b k:do_read k:do_syscall_64 libc.so.6`read main+0x24
 */
#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <sys/param.h>

#include "base/memory.h"
#include "base/table.h"
#include "random_profile.h"
#include "providers/hit.h"
#include "source/recording/write.h"

#define MAX_WORDS (2 * DTP_MAX_FRAMES + 64)

static struct store store;
static struct run run;
static struct recording_writer *writer;
static struct names module_lines, starts, probes;
static uint64_t now, end_time;
static int out;

static struct word {
	char *key; /* NULL for a frame or a name */
	char *value;
} words[MAX_WORDS];
static size_t word_count;

struct module_line {
	const char *path;
	struct build_id build_id;
	uint64_t file_delta;
	bool is_runtime;
};

static void check(struct error *error)
{
	if (error)
		errx(1, "%s", error->message);
}

static uint8_t hex_byte(const char *digits)
{
	if (strspn(digits, "0123456789abcdefABCDEF") < 2)
		errx(2, "not hexadecimal: %s", digits);
	return strtoul((char[]){ digits[0], digits[1], 0 }, NULL, 16);
}

static char *unescape(char *text)
{
	char *to = text;

	for (const char *from = text; *from; to++) {
		bool escaped = from[0] == '\\' && from[1] == 'x';

		*to = escaped ? hex_byte(from + 2) : *from;
		from += escaped ? 4 : 1;
	}
	*to = 0;
	return text;
}

/* Ends the text at the mark, and returns what came after it or NULL. */
static char *split(char *text, char mark)
{
	char *at = strchr(text, mark);

	if (at)
		*at++ = 0;
	return at;
}

/* Each key can be taken once; those left over are mistakes. */
static const char *text(const char *key, const char *otherwise)
{
	for (size_t i = 0; i < word_count; i++)
		if (words[i].key && !strcmp(words[i].key, key)) {
			words[i].key[0] = 0;
			return store_add_text(&store, unescape(words[i].value));
		}
	return otherwise;
}

static uint64_t number(const char *key, uint64_t otherwise)
{
	const char *digits = text(key, NULL);

	return digits ? strtoull(digits, NULL, 0) : otherwise;
}

static void do_header(void)
{
	run = (struct run){
		.host = text("host", "testhost"),
		.kernel_release = text("release", "6.1.0"),
		.tool_version = text("version", "0"),
		.target = text("target", "the whole system"),
		.target_pid = number("target_pid", 0),
		.online_cpus = number("cpus", 2),
		.hz = number("hz", 250),
		.interval_ns = number("interval", 1000000),
		.is_wall = number("waits", 0),
		.has_idle = number("idle", 0),
		.has_foreign_misses = number("foreign_misses", 0),
		.start_time = number("start", 1000000000),
		.wall_offset_ns = number("wall", 1700000000000000000),
	};
	now = run.start_time;
	writer = recording_writer_create(&store);
	check(recording_begin(writer, out, &run));
}

static void do_module(void)
{
	struct module_line *line = xcalloc(1, sizeof(*line));
	struct build_id *id = &line->build_id;

	if (!word_count || words[0].key)
		errx(2, "a module needs a name");
	line->path = text("path", "");
	line->is_runtime = number("runtime", 0);
	line->file_delta = number("file_delta", 0);
	for (const char *hex = text("build_id", ""); *hex && id->size < MAX_BUILD_ID_BYTES;
	     hex += 2)
		id->bytes[id->size++] = hex_byte(hex);
	names_add(&module_lines, unescape(words[0].value), line);
}

static uint64_t made_up_start(const char *name, const struct code_module *module)
{
	char *key = xasprintf("%s`%s", module->name, name);
	uint64_t *start = names_find(&starts, key);

	if (!start) {
		start = xcalloc(1, sizeof(*start));
		names_add(&starts, key, start);
		*start = 0x1000 * starts.table.row_count;
	}
	free(key);
	return *start + (module->kind == CODE_KERNEL ? 0xffffffff81000000 : 0);
}

static uint32_t add_frame(char *word, enum code_kind kind, bool is_return)
{
	static const char *const usual[] = { "", "vmlinux", "app", "jit", "app.py" };
	char *offset = split(word, '+'), *start = split(word, '@'), *name = split(word, '`');
	struct code_module module = { name ? unescape(word) : usual[kind], "", .kind = kind };
	const struct module_line *line = names_find(&module_lines, module.name);
	struct code_function function = { .name = unescape(name ?: word) };
	struct frame frame = { .is_return = is_return };

	if (line) {
		module.path = line->path;
		module.is_runtime = line->is_runtime;
		module.build_id = line->build_id;
	}
	function.module = store_add_module(&store, &module);
	function.start = start ? strtoull(start, NULL, 0) : made_up_start(function.name, &module);
	frame.function = store_add_function(&store, &function);
	frame.address = function.start + (offset ? strtoull(offset, NULL, 0) : 0x10);
	if (kind == CODE_USER)
		frame.file_offset = frame.address - (line ? line->file_delta : 0);
	return store_add_frame(&store, &frame);
}

static uint32_t add_stack(void)
{
	static const char kinds[] = "xkujs";
	static uint32_t frames[MAX_WORDS];
	struct stack stack = { .frames = frames,
			       .wait = number("wait", WAIT_NONE),
			       .kernel.truncated = number("kernel_truncated", 0),
			       .user.truncated = number("user_truncated", 0),
			       .user.incomplete = number("user_incomplete", 0) };

	for (size_t i = 0; i < word_count; i++) {
		char *frame = words[i].value;
		const char *mark = frame[0] && frame[1] == ':' ? strchr(kinds, frame[0]) : NULL;
		enum code_kind kind = mark ? mark - kinds : CODE_USER;
		uint16_t *depth = kind == CODE_KERNEL ? &stack.kernel.depth : &stack.user.depth;

		if (words[i].key)
			continue;
		if (kind == CODE_KERNEL && stack.user.depth)
			errx(2, "kernel frames come first: %s", frame);
		frames[stack_depth(&stack)] =
			add_frame(mark ? frame + 2 : frame, kind, *depth && kind != CODE_SCRIPT);
		++*depth;
	}
	return store_add_stack(&store, &stack);
}

static uint32_t add_thread(void)
{
	struct thread thread = {
		.pid = number("pid", 100),
		.foreign = number("foreign", 0),
		.cgroup = text("cgroup", ""),
		.cmdline = text("cmdline", ""),
		.start_time = number("started", 0),
		.cgroup_id = number("cgroup_id", 0),
		.ppid = number("ppid", 0),
		.uid = number("uid", 0),
		.gid = number("gid", 0),
		.policy = number("policy", 0),
		.priority = number("priority", 0),
	};

	thread.tid = number("tid", thread.pid);
	strncpy(thread.comm, text("comm", "app"), TASK_NAME_BYTES - 1);
	strncpy(thread.process_name, text("process", ""), TASK_NAME_BYTES - 1);
	return store_add_thread(&store, &thread);
}

static void add_event(const struct event *event)
{
	if (event->time < now)
		errx(2, "time goes backwards");
	now = event->time;
	end_time = MAX(end_time, now);
	recording_add(writer, event);
}

static void do_sample(void)
{
	struct event sample = { .stack = number("stripped", STACKS_KEPT) ?: add_stack(),
				.thread = add_thread(),
				.weight_ns = number("interval", run.interval_ns),
				.lateness_ns = number("lateness", 0),
				.cpu_time_ns = number("cpu_time", 0),
				.cpu = number("cpu", 0) };
	const struct stack *stack = &store.stacks[sample.stack];

	sample.context =
		number("context", stack->kernel.depth ? DTP_CONTEXT_KERNEL : DTP_CONTEXT_USER);
	if (sample.context == DTP_CONTEXT_USER && stack->user.depth)
		sample.user_pc = store.frames[stack->frames[0]].address + number("bias", 0);
	sample.periods = number("periods", 1);
	sample.weight_ns *= sample.periods;
	sample.time = number("time", now + sample.weight_ns);
	for (uint64_t left = number("count", 1); left; left--, sample.time += sample.weight_ns)
		add_event(&sample);
}

static void add_loss(enum event_type type, struct loss loss)
{
	recording_add(writer, &(struct event){ type, .cpu = number("cpu", 0),
					       .time = number("time", now), .loss = loss });
}

static void do_loss(void)
{
	add_loss(EVENT_LOSS,
		 (struct loss){ number("dropped", 0), number("missed", 0), number("throttled", 0),
				.periods = number("periods", 0) });
}

static struct user_probe *add_probe(uint32_t pid)
{
	char *fields[4] = { words[0].value }, *key = xasprintf("%u %s", pid, words[0].value);
	struct user_probe *probe = names_find(&probes, key);

	for (size_t i = 1; i < ARRAY_SIZE(fields); i++) {
		fields[i] = split(fields[i - 1], ':');
		if (!fields[i])
			errx(2, "a probe has four fields: %s", key);
	}
	if (!probe) {
		probe = xcalloc(1, sizeof(*probe));
		probe->pid = pid;
		probe->provider = xstrdup(unescape(fields[0]));
		probe->module = xstrdup(unescape(fields[1]));
		probe->function = probe->symbol = xstrdup(unescape(fields[2]));
		probe->name = xstrdup(unescape(fields[3]));
		probe->is_in_program = !strcmp(probe->module, "app");
		if (!strncmp(probe->provider, "pid", 3))
			probe->kind = !strcmp(probe->name, "entry") ? PROBE_ENTRY : PROBE_RETURN;
		recording_add_probe(writer, probe);
		names_add(&probes, key, probe);
	}
	free(key);
	return probe;
}

static void do_probe(void)
{
	add_probe(number("pid", 100));
}

static uint32_t add_hook_frame(const char *key)
{
	char *word = xstrdup(text(key, ""));
	bool is_unknown = !strncmp(word, "x:", 2);
	enum code_kind kind = is_unknown ? CODE_UNKNOWN : CODE_USER;
	uint32_t frame = *word ? add_frame(is_unknown ? word + 2 : word, kind, false) : 0;

	free(word);
	return frame;
}

/* A return's arguments are given as the file has them: its value, and then its offset. */
static void do_hit(void)
{
	const uint32_t frames[] = { add_hook_frame("callee"), add_hook_frame("call_site") };
	struct hit hit = {};
	struct event event = { .type = EVENT_HIT,
			       .cpu = number("cpu", 0),
			       .time = number("time", now + 1000),
			       .thread = add_thread(),
			       .cpu_time_ns = number("cpu_time", 0),
			       .hit = &hit };
	uint64_t unread = number("unread", 0);

	hit.probe = add_probe(store.threads[event.thread].pid);
	if (frames[0])
		event.stack = store_add_stack(&store, &(struct stack){ frames, .user.depth = 2 });
	for (size_t i = 1; i < word_count && hit.argument_count < DTP_MAX_FETCHES; i++) {
		uint32_t at = hit.argument_count;

		if (words[i].key)
			continue;
		hit.arguments[hit.probe->kind == PROBE_RETURN && at < 2 ? !at : at] =
			(struct hit_argument){ strtoull(words[i].value, NULL, 0),
					       unread >> at & 1 };
		hit.argument_count++;
	}
	add_event(&event);
}

static void do_lost_hits(void)
{
	add_loss(EVENT_HIT_LOSS, (struct loss){ number("dropped", 0), number("missed", 0) });
}

static void do_flush(void)
{
	check(recording_flush(writer, end_time));
}

/* Each second of samples gets a chunk. */
static void do_random(void)
{
	uint64_t count = number("count", 1), most_stacks = number("stacks", SIZE_MAX);
	uint64_t deadline = now, flushed = now;

	random_state = number("seed", 1);
	for (uint64_t i = 0; i < count; i++) {
		struct event sample;

		deadline += run.interval_ns / run.online_cpus;
		sample = random_sample(&store, &run, deadline, i % run.online_cpus, most_stacks);
		add_event(&sample);
		if (deadline - flushed >= NS_PER_SECOND) {
			do_flush();
			flushed = deadline;
		}
	}
}

static void do_end(void)
{
	end_time = number("time", now);
}

static void do_cut(void)
{
	do_flush();
	exit(0);
}

static void do_verb(const char *verb)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} verbs[] = { { "module", do_module }, { "sample", do_sample },
		      { "loss", do_loss },     { "random", do_random },
		      { "flush", do_flush },   { "end", do_end },
		      { "cut", do_cut },       { "probe", do_probe },
		      { "hit", do_hit },       { "lost_hits", do_lost_hits } };

	for (size_t i = 0; i < ARRAY_SIZE(verbs); i++)
		if (!strcmp(verb, verbs[i].name))
			return verbs[i].run();
	errx(2, "unknown or misplaced verb: %s", verb);
}

static void do_line(char *line)
{
	const char *verb = strtok(line, " \t\n");
	bool is_header = verb && !writer && !strcmp(verb, "header");

	if (!verb || verb[0] == '#')
		return;
	if (!writer && !is_header)
		do_header();
	for (char *word; word_count < MAX_WORDS && (word = strtok(NULL, " \t\n"));) {
		char *value = split(word, '=');

		words[word_count++] = (struct word){ value ? word : NULL, value ?: word };
	}
	is_header ? do_header() : do_verb(verb);
	for (; word_count; word_count--)
		if (words[word_count - 1].key && words[word_count - 1].key[0])
			errx(2, "%s takes no %s here", verb, words[word_count - 1].key);
}

int main(int argc, char **argv)
{
	char *line = NULL;
	size_t size = 0;

	if (argc != 2)
		errx(2, "usage: make_recording OUT <TEXT");
	out = open(argv[1], O_WRONLY | O_CREAT | O_TRUNC, 0600);
	if (out < 0)
		err(1, "%s", argv[1]);
	store_init(&store);
	names_init(&module_lines);
	names_init(&starts);
	names_init(&probes);
	while (getline(&line, &size, stdin) > 0)
		do_line(line);
	if (!writer)
		do_header();
	check(recording_finish(writer, end_time));
	free(line);
	return 0;
}
