// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "source/recording/columns.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"

/*
 * The bases say what a record's other columns are relative to, so that it can be read when an
 * earlier one cannot.
 */
enum sample_column {
	SAMPLE_CPU,
	SAMPLE_THREAD,
	SAMPLE_STACK,
	SAMPLE_CONTEXT,
	SAMPLE_INTERVAL,
	SAMPLE_PERIODS,
	SAMPLE_DRIFT,
	SAMPLE_LATENESS,
	SAMPLE_CPU_TIME,
	SAMPLE_PC,
	SAMPLE_BASES, /* since 1.2 */
	SAMPLE_COLUMNS,
};

enum hit_column {
	HIT_TIME,
	HIT_CPU,
	HIT_THREAD,
	HIT_PROBE,
	HIT_FRAMES,
	HIT_SHAPE,
	HIT_ARGUMENTS,
	HIT_BASES, /* this and the next since 1.2 */
	HIT_CPU_TIME,
	HIT_COLUMNS,
};

enum pc_form {
	PC_NONE,
	PC_SAME_BIAS,
	PC_NEW_BIAS,
	PC_FORM_COUNT,
};

struct cpu_history {
	uint64_t batch; /* the last that had it */
	uint64_t deadline;
};

struct thread_history {
	uint64_t batch, cpu_time_ns, pc_bias;
};

struct probe_history {
	uint64_t batch, arguments[DTP_MAX_FETCHES];
};

static struct cpu_history *cpu_history(struct column_history *history, uint32_t cpu)
{
	return ARRAY_REACH(history, cpu, cpu);
}

static struct thread_history *thread_history(struct column_history *history, uint32_t thread)
{
	return ARRAY_REACH(history, thread, thread - history->first_thread);
}

/* Whether this is its first row in the record in hand. */
static bool enters_batch(const struct column_history *history, uint64_t *last_batch)
{
	bool is_first = *last_batch != history->batch;

	*last_batch = history->batch;
	return is_first;
}

static void remember_sample(struct column_history *history, const struct sample_row *row)
{
	history->time = row->time;
	history->interval_ns = row->interval_ns;
	history->weight += row->interval_ns;
	history->unseen_stack = MAX(history->unseen_stack, row->stack + 1);
	cpu_history(history, row->cpu)->deadline = row->time - row->lateness_ns;
	thread_history(history, row->thread)->cpu_time_ns = row->cpu_time_ns;
}

static void history_deinit(struct column_history *history)
{
	free(history->cpus);
	free(history->threads);
	free(history->probes);
}

void column_writer_deinit(struct column_writer *writer)
{
	history_deinit(&writer->history);
	for (size_t i = 0; i < MAX_COLUMNS; i++)
		packer_deinit(&writer->columns[i]);
}

/* Returns true for the first of a record. */
static bool add_row(struct column_writer *writer, size_t column_count)
{
	writer->column_count = column_count;
	writer->history.batch += !writer->row_count;
	return !writer->row_count++;
}

static void pack_pc(struct packer *column, struct thread_history *thread,
		    const struct sample_row *row)
{
	if (!row->has_pc) {
		pack_number(column, PC_NONE);
	} else if (row->pc_bias == thread->pc_bias) {
		pack_number(column, PC_SAME_BIAS);
	} else {
		thread->pc_bias = row->pc_bias;
		pack_number(column, PC_NEW_BIAS);
		pack_signed(column, row->pc_bias);
	}
}

void columns_add_sample(struct column_writer *writer, struct sample_row row)
{
	struct column_history *history = &writer->history;
	struct packer *columns = writer->columns, *bases = &columns[SAMPLE_BASES];
	struct cpu_history *cpu = cpu_history(history, row.cpu);
	struct thread_history *thread = thread_history(history, row.thread);
	uint64_t passed;

	if (add_row(writer, SAMPLE_COLUMNS)) {
		pack_number(bases, history->interval_ns);
		pack_number(bases, history->unseen_stack);
	}
	if (enters_batch(history, &cpu->batch))
		pack_number(bases, cpu->deadline);
	if (enters_batch(history, &thread->batch)) {
		pack_number(bases, thread->cpu_time_ns);
		pack_signed(bases, thread->pc_bias);
	}
	/* One stray sample must not make the reader refuse the whole file. */
	row.time = MAX(row.time, history->time);
	passed = row.time - row.lateness_ns - cpu->deadline;
	pack_number(&columns[SAMPLE_CPU], row.cpu);
	pack_number(&columns[SAMPLE_THREAD], row.thread);
	pack_number(&columns[SAMPLE_STACK],
		    row.stack == history->unseen_stack ? 0 : (uint64_t)row.stack + 1);
	pack_number(&columns[SAMPLE_CONTEXT], row.context);
	pack_signed(&columns[SAMPLE_INTERVAL], row.interval_ns - history->interval_ns);
	pack_number(&columns[SAMPLE_PERIODS], passed / row.interval_ns);
	pack_number(&columns[SAMPLE_DRIFT], passed % row.interval_ns);
	pack_number(&columns[SAMPLE_LATENESS], row.lateness_ns);
	pack_signed(&columns[SAMPLE_CPU_TIME], row.cpu_time_ns - thread->cpu_time_ns);
	pack_pc(&columns[SAMPLE_PC], thread, &row);
	remember_sample(history, &row);
}

void columns_add_hit(struct column_writer *writer, const struct hit_row *row)
{
	struct column_history *history = &writer->history;
	struct packer *columns = writer->columns;
	struct probe_history *probe = ARRAY_REACH(history, probe, row->probe);
	struct thread_history *thread = thread_history(history, row->thread);
	uint64_t time = MAX(row->time, history->time);

	if (add_row(writer, HIT_COLUMNS))
		pack_number(&columns[HIT_BASES], history->time);
	if (enters_batch(history, &probe->batch))
		for (size_t i = 0; i < DTP_MAX_FETCHES; i++)
			pack_signed(&columns[HIT_BASES], probe->arguments[i]);
	if (enters_batch(history, &thread->batch))
		thread->cpu_time_ns = 0;
	pack_number(&columns[HIT_TIME], time - history->time);
	pack_number(&columns[HIT_CPU], row->cpu);
	pack_number(&columns[HIT_THREAD], row->thread);
	pack_number(&columns[HIT_PROBE], row->probe);
	pack_number(&columns[HIT_FRAMES], row->callee);
	pack_number(&columns[HIT_FRAMES], row->call_site);
	pack_number(&columns[HIT_SHAPE], row->argument_count);
	pack_number(&columns[HIT_SHAPE], row->unread);
	pack_signed(&columns[HIT_CPU_TIME], row->cpu_time_ns - thread->cpu_time_ns);
	for (size_t i = 0; i < row->argument_count; i++) {
		pack_signed(&columns[HIT_ARGUMENTS], row->arguments[i] - probe->arguments[i]);
		probe->arguments[i] = row->arguments[i];
	}
	history->time = time;
	thread->cpu_time_ns = row->cpu_time_ns;
}

void columns_pack(struct column_writer *writer, struct packer *out)
{
	pack_number(out, writer->row_count);
	for (size_t i = 0; i < writer->column_count; i++)
		pack_part(out, &writer->columns[i]);
	writer->row_count = 0;
}

void columns_forget_threads(struct column_writer *writer, uint32_t first_thread)
{
	free(writer->history.threads);
	writer->history.threads = NULL;
	writer->history.thread_capacity = 0;
	writer->history.first_thread = first_thread;
}

void column_reader_deinit(struct column_reader *reader)
{
	history_deinit(&reader->history);
}

/* The columns that a record's version lacks are empty. */
static void open_columns(struct column_reader *reader, struct unpacker *fields, size_t required,
			 size_t known)
{
	reader->history.batch++;
	for (size_t i = 0; i < known; i++)
		reader->columns[i] = i < required || fields->left ? unpack_span(fields) : *fields;
}

void columns_open_samples(struct column_reader *reader, struct unpacker *fields)
{
	struct unpacker *bases = &reader->columns[SAMPLE_BASES];

	reader->rows_left =
		unpack_below(fields, MAX_BATCH_ROWS + 1, "a record has too many samples");
	open_columns(reader, fields, SAMPLE_BASES, SAMPLE_COLUMNS);
	if (bases->left) {
		reader->history.interval_ns = unpack_number(bases);
		reader->history.unseen_stack = unpack_u32(bases);
	}
}

void columns_open_hits(struct column_reader *reader, struct unpacker *fields)
{
	struct unpacker *bases = &reader->columns[HIT_BASES];
	uint64_t time = reader->history.time;

	reader->rows_left = unpack_below(fields, MAX_BATCH_ROWS + 1, "a record has too many hits");
	open_columns(reader, fields, HIT_BASES, HIT_COLUMNS);
	if (bases->left)
		reader->history.time = unpack_time(bases);
	unpack_require(fields, reader->history.time >= time, "time goes backwards");
}

static void unpack_sample_times(struct column_reader *reader, struct sample_row *row)
{
	struct column_history *history = &reader->history;
	struct unpacker *columns = reader->columns, *bases = &columns[SAMPLE_BASES];
	struct cpu_history *cpu = cpu_history(history, row->cpu);
	struct thread_history *thread = thread_history(history, row->thread);

	if (enters_batch(history, &cpu->batch) && bases->left)
		cpu->deadline = unpack_number(bases);
	if (enters_batch(history, &thread->batch) && bases->left) {
		thread->cpu_time_ns = unpack_number(bases);
		thread->pc_bias = unpack_signed(bases);
	}
	row->interval_ns = history->interval_ns + unpack_signed(&columns[SAMPLE_INTERVAL]);
	row->lateness_ns = unpack_u32(&columns[SAMPLE_LATENESS]);
	row->time = cpu->deadline + row->lateness_ns;
	row->time += unpack_number(&columns[SAMPLE_PERIODS]) * row->interval_ns;
	row->time += unpack_number(&columns[SAMPLE_DRIFT]);
	row->cpu_time_ns = thread->cpu_time_ns + unpack_signed(&columns[SAMPLE_CPU_TIME]);
	unpack_require(columns, row->interval_ns - 1 < DTP_MAX_INTERVAL_NS,
		       "an interval is out of range");
	unpack_require(columns, history->weight + row->interval_ns <= INT64_MAX,
		       "the samples add up to too much time");
	unpack_require(columns, row->time < MAX_RECORDED_TIME, "a time is out of range");
	unpack_require(columns, row->time >= history->time, "time goes backwards");
}

static void unpack_pc(struct unpacker *column, struct thread_history *thread,
		      struct sample_row *row)
{
	enum pc_form form = unpack_below(column, PC_FORM_COUNT, "an address has an unknown form");

	if (form == PC_NEW_BIAS)
		thread->pc_bias = unpack_signed(column);
	row->has_pc = form != PC_NONE;
	row->pc_bias = thread->pc_bias;
}

bool columns_next_sample(struct column_reader *reader, const size_t counts[LIST_COUNT],
			 struct sample_row *row)
{
	struct unpacker *columns = reader->columns;
	uint32_t stack;

	if (!reader->rows_left)
		return false;
	reader->rows_left--;
	stack = unpack_u32(&columns[SAMPLE_STACK]);
	row->stack = stack ? stack - 1 : reader->history.unseen_stack;
	row->cpu = unpack_cpu(&columns[SAMPLE_CPU]);
	row->thread = unpack_below(&columns[SAMPLE_THREAD], counts[LIST_THREADS],
				   "a sample's thread is missing");
	row->context = unpack_below(&columns[SAMPLE_CONTEXT], DTP_CONTEXT_IDLE + 1,
				    "a sample's context is unknown");
	unpack_require(columns, row->stack < counts[LIST_STACKS], "a sample's stack is missing");
	unpack_sample_times(reader, row);
	unpack_pc(&columns[SAMPLE_PC], thread_history(&reader->history, row->thread), row);
	remember_sample(&reader->history, row);
	return unpack_ok(columns);
}

static void unpack_hit_values(struct column_reader *reader, struct hit_row *row)
{
	struct column_history *history = &reader->history;
	struct unpacker *columns = reader->columns;
	struct probe_history *probe = ARRAY_REACH(history, probe, row->probe);
	struct thread_history *thread = thread_history(history, row->thread);

	if (enters_batch(history, &probe->batch) && columns[HIT_BASES].left)
		for (size_t i = 0; i < DTP_MAX_FETCHES; i++)
			probe->arguments[i] = unpack_signed(&columns[HIT_BASES]);
	if (enters_batch(history, &thread->batch))
		thread->cpu_time_ns = 0;
	if (columns[HIT_CPU_TIME].left)
		thread->cpu_time_ns += unpack_signed(&columns[HIT_CPU_TIME]);
	row->cpu_time_ns = thread->cpu_time_ns;
	for (size_t i = 0; i < row->argument_count; i++)
		row->arguments[i] = probe->arguments[i] += unpack_signed(&columns[HIT_ARGUMENTS]);
}

bool columns_next_hit(struct column_reader *reader, const size_t counts[LIST_COUNT],
		      struct hit_row *row)
{
	struct unpacker *columns = reader->columns;
	uint64_t *time = &reader->history.time;

	if (!reader->rows_left)
		return false;
	reader->rows_left--;
	*time += unpack_below(&columns[HIT_TIME], MAX_RECORDED_TIME - *time,
			      "a time is out of range");
	row->time = *time;
	row->cpu = unpack_cpu(&columns[HIT_CPU]);
	row->thread = unpack_below(&columns[HIT_THREAD], counts[LIST_THREADS],
				   "a hit's thread is missing");
	row->probe =
		unpack_below(&columns[HIT_PROBE], counts[LIST_PROBES], "a hit's probe is missing");
	row->callee = unpack_below(&columns[HIT_FRAMES], counts[LIST_FRAMES] + 1,
				   "a hit's frame is missing");
	row->call_site = unpack_below(&columns[HIT_FRAMES], counts[LIST_FRAMES] + 1,
				      "a hit's frame is missing");
	row->argument_count = unpack_below(&columns[HIT_SHAPE], DTP_MAX_FETCHES + 1,
					   "a hit has too many arguments");
	row->unread = unpack_below(&columns[HIT_SHAPE], 1U << row->argument_count,
				   "a hit's unread argument is missing");
	unpack_hit_values(reader, row);
	return unpack_ok(columns);
}
