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
#include "target/clocks.h"
#include "source/device/feed.h"
#include "replay_machine.h"
#include "d/run/tuple.h"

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
	struct namers namers;
	struct runner *runner;
	struct spaces *spaces;
	struct feed feed;
};

/* What a row stands for, in terms that owe nothing to the reader's keys. */
struct row {
	uint64_t kernel[MAX_KERNEL_DEPTH], user[MAX_DEPTH + 1], pid;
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

	if (!machine->workload->copies_stacks)
		input.options.ustackmode = USTACK_FP;
	require(program_create(&reader->program, &input));
	reader->namers = (struct namers){ load_kernel(), user_names_create(refuse_notice, NULL) };
	reader->spaces = user_names_spaces(reader->namers.user);
	reader->runner = runner_create(reader->program, reader->namers, stdout,
				       (struct notifier){ refuse_notice });
	feed_init(&reader->feed, machine->rings.per_cpu, machine->cpu_count, 1);
	reader->feed.resolver = resolver_create(reader->spaces, reader->program->requests, 1);
}

static void reader_deinit(struct reader *reader)
{
	resolver_destroy(reader->feed.resolver);
	feed_deinit(&reader->feed);
	runner_destroy(reader->runner);
	user_names_destroy(reader->namers.user);
	kernel_symbols_destroy(reader->namers.kernel);
	program_destroy(reader->program);
}

/* All that is measured. replay-instructions knows it by name. */
static __attribute__((noinline)) void read_round(struct reader *reader, struct machine *machine,
						 uint64_t watermark)
{
	const struct sink sink = runner_sink(reader->runner);

	spaces_begin(reader->spaces, watermark);
	if (machine->written <= machine->round_samples)
		machine_add_layouts(machine, reader->spaces);
	require(feed_drain(&reader->feed, &sink, &(struct dtp_sync){ .watermark = watermark }));
	spaces_pass(reader->spaces, watermark);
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
	if (depth < stack->user.depth)
		row.user[depth] = USER_KEY_INCOMPLETE;
	key = key_of(&row);
	*(table_find(expected, &key) ?: table_add(expected, &key)) += stack->samples;
}

/* Where the frame is in this process. A mark stays as it is. */
static uint64_t own_address(const struct reader *reader, const struct machine *machine,
			    uint64_t key, bool is_return)
{
	struct place place = keys_unpack(&reader->spaces->keys, key);

	for (uint32_t i = 0; place.file && i < machine->file_count; i++)
		if (!strcmp(place.file->path, machine->paths[i]) && place.is_return == is_return)
			return place.address + machine->biases[i];
	return key;
}

static struct row read_row(const struct reader *reader, const struct machine *machine,
			   const uint64_t *words)
{
	const struct type *types = reader->program->aggregations[0]->key_types;
	struct item kernel = tuple_next(&words, types[0]);
	struct item user = tuple_next(&words, types[1]);
	struct item comm = tuple_next(&words, types[2]);
	struct row row = { .pid = user.words[0] };

	if (kernel.length > ARRAY_SIZE(row.kernel) || item_key_count(user) > ARRAY_SIZE(row.user))
		errx(1, "a stack is too deep");
	for (size_t i = 0; i < kernel.length; i++)
		row.kernel[i] = namers_address(&reader->namers, false, item_key(kernel, i));
	for (size_t i = 0; i < item_key_count(user); i++)
		row.user[i] = own_address(reader, machine, item_key(user, i), i > 0);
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
