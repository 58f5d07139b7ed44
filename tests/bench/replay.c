// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Usage: replay fp|cfi|kernel SAMPLES STACKS PROCESSES CPUS
 *
 * Feeds a made-up machine's rings through profctl's merge, unwinder and D, and fails unless the
 * aggregation holds exactly what went in. Prints the samples and rows that it holds, the reader's
 * CPU time in nanoseconds, its heap in bytes, and one stack's user frames and copied bytes.
 */
#include <err.h>
#include <inttypes.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/memory.h"
#include "d/run/tuple.h"
#include "replay_machine.h"
#include "source/device/feed.h"
#include "target/clocks.h"

#define PROGRAM "profile-997 { @[stack(), ustack(), execname] = count(); }"

/* A tenth of a second of 256 CPUs, which is how long the reader sleeps. */
#define ROUND_SAMPLES 25600

static const struct workload workloads[] = {
	{ "fp", .user_depth = 22 },
	{ "cfi", .copies_stacks = true, .user_depth = 24 },
	{ "kernel", .kernel_depth = 8, .user_depth = 3 },
};

struct reader {
	struct program *program;
	struct store store;
	struct event_source source; /* the program asks nothing of it */
	struct resolver *resolver;
	struct runner *runner;
	struct feed feed;
};

/* What a row stands for, in terms that owe nothing to the reader's ids. */
struct row {
	uint64_t kernel[MAX_KERNEL_DEPTH], user[MAX_DEPTH], pid, is_incomplete;
	char comm[16];
};

static void require(struct error *error)
{
	if (error)
		errx(1, "%s", error->message);
}

static void refuse_notice(void *context, const char *message)
{
	(void)context;
	errx(1, "%s", message);
}

static struct kernel_symbols *load_kernel(void)
{
	char proc[] = "/tmp/replay.XXXXXX";
	char *path = xasprintf("%s/kallsyms", mkdtemp(proc) ?: "");
	struct kernel_symbols *symbols = kernel_symbols_create(proc);
	FILE *file = fopen(path, "wx");

	if (!file)
		err(1, "%s", path);
	fprintf(file, "%" PRIx64 " T _stext\n%" PRIx64 " T _etext\n", KERNEL_TEXT,
		KERNEL_TEXT + KERNEL_TEXT_BYTES);
	fclose(file);
	require(kernel_symbols_load(symbols));
	unlink(path);
	rmdir(proc);
	free(path);
	return symbols;
}

static void reader_init(struct reader *reader, const struct machine *machine)
{
	static const struct source source = { .text = PROGRAM, .length = sizeof(PROGRAM) - 1 };
	struct program_input input = { .sources = &source,
				       .source_count = 1,
				       .options = options_default(),
				       .cpu_count = machine->cpu_count };
	const struct notifier notifier = { refuse_notice };
	struct resolver *resolver;

	if (!machine->workload->copies_stacks)
		input.options.ustackmode = USTACK_FP;
	require(program_create(&reader->program, &input));
	store_init(&reader->store);
	reader->source.store = &reader->store;
	resolver = reader->resolver =
		resolver_create(&reader->store, reader->program->requests, 1, notifier);
	namer_destroy(resolver->namer);
	kernel_symbols_destroy(resolver->kernel);
	resolver->kernel = load_kernel();
	resolver->namer = namer_create(&reader->store, resolver->kernel);
	reader->runner = runner_create(reader->program, &reader->source, stdout, notifier);
	feed_init(&reader->feed, resolver, machine->rings.per_cpu, machine->cpu_count, 1);
}

static void reader_deinit(struct reader *reader)
{
	feed_deinit(&reader->feed);
	runner_destroy(reader->runner);
	resolver_destroy(reader->resolver);
	store_deinit(&reader->store);
	program_destroy(reader->program);
}

/* All that is measured. replay-instructions knows it by name. */
static __attribute__((noinline)) void read_round(struct reader *reader, struct machine *machine,
						 uint64_t watermark)
{
	const struct sink sink = runner_sink(reader->runner);
	struct layouts *layouts = &reader->resolver->layouts;

	layouts_begin(layouts, watermark);
	if (machine->written <= machine->round_samples)
		machine_add_layouts(machine, layouts);
	require(feed_drain(&reader->feed, &sink, &(struct dtp_sync){ .watermark = watermark }));
	layouts_pass(layouts, watermark);
}

/* Returns the reader's CPU time. */
static uint64_t replay(struct reader *reader, struct machine *machine, uint64_t samples)
{
	uint64_t spent = 0;

	while (machine->written < samples) {
		uint64_t watermark = machine_write(
			machine, MIN(samples - machine->written, machine->round_samples));
		uint64_t start = clocks_read(CLOCK_THREAD_CPUTIME_ID);

		read_round(reader, machine, watermark);
		spent += clocks_read(CLOCK_THREAD_CPUTIME_ID) - start;
	}
	return spent;
}

static struct table_key key_of(const struct row *row)
{
	return table_key((const uint64_t *)row, sizeof(*row) / sizeof(uint64_t));
}

static void expect_stack(struct table *expected, const struct machine *machine,
			 const struct machine_stack *stack)
{
	uint32_t depth = machine_user_depth(machine, stack);
	struct row row = { .pid = machine_pid(stack->process) };
	struct table_key key;

	memcpy(row.kernel, stack->kernel, sizeof(row.kernel));
	memcpy(row.user, stack->user.frames, depth * sizeof(*row.user));
	memcpy(row.comm, stack->comm, sizeof(row.comm));
	row.is_incomplete = depth < stack->user.depth;
	key = key_of(&row);
	*(table_find(expected, &key) ?: table_add(expected, &key)) += stack->samples;
}

/* Where the frame is in this process, or 0. */
static uint64_t own_address(const struct store *store, const struct machine *machine,
			    uint32_t frame, bool is_return)
{
	for (uint32_t i = 0; i < machine->file_count; i++)
		if (!strcmp(frame_module(store, frame)->path, machine->paths[i]) &&
		    store->frames[frame].is_return == is_return)
			return store->frames[frame].address + machine->biases[i];
	return 0;
}

static struct row read_row(const struct reader *reader, const struct machine *machine,
			   const uint64_t *words)
{
	const struct type *types = reader->program->aggregations[0]->key_types;
	const struct store *store = &reader->store;
	const struct stack *kernel = &store->stacks[item_id(tuple_next(&words, types[0]))];
	struct item user_item = tuple_next(&words, types[1]), comm = tuple_next(&words, types[2]);
	const struct stack *user = &store->stacks[item_id(user_item)];
	struct row row = { .pid = user_item.words[0], .is_incomplete = user->user.incomplete };

	if (stack_depth(kernel) > ARRAY_SIZE(row.kernel) ||
	    stack_depth(user) > ARRAY_SIZE(row.user) || kernel->kernel.truncated ||
	    user->user.truncated)
		errx(1, "a stack is too deep");
	for (size_t i = 0; i < stack_depth(kernel); i++)
		row.kernel[i] = store->frames[kernel->frames[i]].address;
	for (size_t i = 0; i < stack_depth(user); i++)
		row.user[i] = own_address(store, machine, user->frames[i], i > 0);
	snprintf(row.comm, sizeof(row.comm), "%s", (const char *)comm.words);
	return row;
}

/* Returns the sum of the counts. */
static uint64_t check(const struct reader *reader, const struct machine *machine)
{
	const struct table *found = &reader->runner->aggregates[0].rows;
	struct table_row **rows = table_rows(found);
	struct table expected;
	uint64_t total = 0;

	table_init(&expected, 1);
	for (uint32_t i = 0; i < machine->stack_count; i++)
		if (machine->stacks[i].samples)
			expect_stack(&expected, machine, &machine->stacks[i]);
	for (size_t i = 0; i < found->row_count; i++) {
		struct row row = read_row(reader, machine, rows[i]->words);
		struct table_key key = key_of(&row);
		const uint64_t *count = table_find(&expected, &key);

		if (!count || *count != *table_row_value(rows[i]))
			errx(1, "a row has the wrong %s", count ? "count" : "stack");
		total += *count;
		table_remove(&expected, &key);
	}
	if (expected.row_count)
		errx(1, "%zu rows are missing", expected.row_count);
	table_deinit(&expected);
	free(rows);
	return total;
}

static size_t heap_bytes(void)
{
	struct mallinfo2 info = mallinfo2();

	return info.uordblks + info.hblkhd;
}

static uint32_t parse_count(const char *text)
{
	char *end;
	unsigned long count = strtoul(text, &end, 10);

	if (*end || !count || count > INT32_MAX)
		errx(2, "'%s' is not a count", text);
	return count;
}

static const struct workload *parse_workload(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(workloads); i++)
		if (!strcmp(name, workloads[i].name))
			return &workloads[i];
	errx(2, "there is no workload named '%s'", name);
}

int main(int argc, char **argv)
{
	static struct machine machine;
	static struct reader reader;
	uint64_t samples, spent;
	size_t heap;

	if (argc != 6)
		errx(2, "usage: replay fp|cfi|kernel SAMPLES STACKS PROCESSES CPUS");
	unsetenv("DEBUGINFOD_URLS");
	machine.workload = parse_workload(argv[1]);
	samples = parse_count(argv[2]);
	machine.stack_count = parse_count(argv[3]);
	machine.process_count = parse_count(argv[4]);
	machine.cpu_count = parse_count(argv[5]);
	machine.round_samples = roundup(MIN(samples, ROUND_SAMPLES), machine.cpu_count);
	machine_init(&machine);

	heap = heap_bytes();
	reader_init(&reader, &machine);
	spent = replay(&reader, &machine, samples);
	heap = heap_bytes() - heap;
	printf("%" PRIu64 " %zu %" PRIu64 " %zu %u %zu\n", check(&reader, &machine),
	       reader.runner->aggregates[0].rows.row_count, spent, heap,
	       machine_user_depth(&machine, machine.stacks),
	       machine.workload->copies_stacks ? machine.stacks->user.word_count * WORD : 0);
	reader_deinit(&reader);
	machine_deinit(&machine);
	return 0;
}
