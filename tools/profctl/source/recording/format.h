/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The numbers of Documentation/recording.md. Those that have been released never change. */
#ifndef PROFCTL_SOURCE_RECORDING_FORMAT_H
#define PROFCTL_SOURCE_RECORDING_FORMAT_H

#include <stdint.h>

#define RECORDING_MAGIC "\211PROFCTL"
#define RECORDING_MAJOR 1
#define RECORDING_MINOR 2

#define MAX_CHUNK_BYTES (16U << 20) /* packed or not */
#define MAX_TEXT_BYTES (1U << 20)
#define MAX_BATCH_SAMPLES 32768
#define MAX_BATCH_HITS 32768
#define MAX_RECORDED_CPUS 65536
#define MAX_RECORDED_TIME (UINT64_C(1) << 62)

/* Both are little-endian. */
struct file_head {
	char magic[8];
	uint16_t major, minor;
};

struct chunk_head {
	uint32_t bytes;
	uint32_t check; /* tells a damaged length from a file that was cut */
};

enum entry_type {
	ENTRY_HEADER = 1,
	ENTRY_MODULE = 2,
	ENTRY_FUNCTION = 3,
	ENTRY_PLACE = 4,
	ENTRY_RENAME = 5,
	ENTRY_STACK = 6,
	ENTRY_THREAD = 7,
	ENTRY_SAMPLES = 8,
	ENTRY_LOSS = 9,
	ENTRY_CLOCK = 10,
	ENTRY_END = 11,
	ENTRY_PROBE = 12,
	ENTRY_HITS = 13,
	ENTRY_HIT_LOSS = 14,
	ENTRY_CHUNK = 15,
	ENTRY_SPARE = 16,
};

/* The things that are numbered, in the order of their counts in ENTRY_CHUNK. */
enum list {
	LIST_MODULES,
	LIST_FUNCTIONS,
	LIST_PLACES,
	LIST_STACKS,
	LIST_THREADS,
	LIST_PROBES,
	LIST_COUNT,
};

enum {
	HEADER_HAS_IDLE = 1,
	HEADER_FILTERS_MISSES = 2,
	MODULE_ID_IS_DERIVED = 1,
	PLACE_IS_RETURN = 1,
	PLACE_HAS_FILE = 2,
	THREAD_IS_FOREIGN = 1,
	STACK_KERNEL_TRUNCATED = 1,
	STACK_USER_TRUNCATED = 2,
	STACK_USER_INCOMPLETE = 4,
	STACK_DROPPED = 8,
	STACK_THROTTLED = 16,
};

#endif
