/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Samples and hits as columns, in which each value is relative to earlier ones. Threads, stacks,
 * frames and probes go by their numbers in the file here, not by their ids in a store.
 */
#ifndef PROFCTL_SOURCE_RECORDING_COLUMNS_H
#define PROFCTL_SOURCE_RECORDING_COLUMNS_H

#include <linux/dtrace_profile.h>

#include "source/recording/format.h"

#define MAX_COLUMNS 11

struct sample_row {
	uint64_t time, interval_ns, cpu_time_ns;
	uint64_t pc_bias; /* from the user leaf's address to the one that it ran at */
	bool has_pc;
	uint32_t lateness_ns, cpu, thread, stack;
	enum dtp_context context;
};

struct hit_row {
	uint64_t time, cpu_time_ns;
	uint32_t cpu, thread, probe;
	uint32_t callee, call_site; /* 1 + a frame, for the hooks of -finstrument-functions; or 0 */
	uint32_t argument_count, unread; /* a bit for each argument that has no value */
	uint64_t arguments[DTP_MAX_FETCHES];
};

/* What the writer and the reader both remember, of either samples or hits. */
struct column_history {
	uint64_t batch; /* counts the records */
	uint64_t time, interval_ns;
	uint64_t weight; /* the sum of the intervals */
	uint32_t unseen_stack; /* one past the highest so far */
	uint32_t first_thread; /* none below it will come again */
	struct cpu_history *cpus;
	struct thread_history *threads;
	struct probe_history *probes;
	size_t cpu_capacity, thread_capacity, probe_capacity;
};

/* A zeroed one is for the start of a file. It takes only samples, or only hits. */
struct column_writer {
	struct column_history history;
	struct packer columns[MAX_COLUMNS];
	size_t column_count, row_count;
};

void column_writer_deinit(struct column_writer *writer);
void columns_add_sample(struct column_writer *writer, struct sample_row row);
void columns_add_hit(struct column_writer *writer, const struct hit_row *row);

/* Moves the rows into the fields of a record. There must be from 1 to MAX_BATCH_ROWS. */
void columns_pack(struct column_writer *writer, struct packer *out);

/* Between two records: no thread below this number will come again. */
void columns_forget_threads(struct column_writer *writer, uint32_t first_thread);

/* Likewise. Problems go where those of the record's fields do. */
struct column_reader {
	struct column_history history;
	struct unpacker columns[MAX_COLUMNS];
	size_t rows_left;
};

void column_reader_deinit(struct column_reader *reader);

/* Each starts on a record. */
void columns_open_samples(struct column_reader *reader, struct unpacker *fields);
void columns_open_hits(struct column_reader *reader, struct unpacker *fields);

/* False at the record's end, or at a problem. The row's numbers are below the lists' counts. */
bool columns_next_sample(struct column_reader *reader, const size_t counts[LIST_COUNT],
			 struct sample_row *row);
bool columns_next_hit(struct column_reader *reader, const size_t counts[LIST_COUNT],
		      struct hit_row *row);

#endif
