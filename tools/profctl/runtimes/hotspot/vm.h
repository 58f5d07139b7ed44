/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * What a JVM publishes of itself for debuggers, in the gHotSpotVM* tables. Its constructors fill
 * those in, so they are read from the process and not from the file.
 */
#ifndef PROFCTL_RUNTIMES_HOTSPOT_VM_H
#define PROFCTL_RUNTIMES_HOTSPOT_VM_H

#include "binary/cfi/reader.h"
#include "runtimes/runtime.h"

#define MAX_CODE_HEAPS 4

/* Offsets of fields, but for the addresses and sizes at the end. */
struct vm_offsets {
	uint64_t array_length, array_items;
	uint64_t heap_memory, heap_map, heap_shift, space_start, space_end, block_is_used;
	uint64_t blob_name, blob_size, frame_words, frame_complete, code_start, code_end;
	uint64_t method, compile_id, entry, call_stubs, handlers;
	uint64_t deopt_handler, deopt_mh_handler, original_pc;
	uint64_t points, points_end, scopes, metadata, immutable_data, mutable_data;
	uint64_t point_pc, point_scope;
	uint64_t const_method, pool, method_flags, bytecode_size, name_index;
	uint64_t pool_class, source_index, class_name, symbol_hash, symbol_length, symbol_text;

	uint64_t version, heaps, call_stub_return;
	uint64_t block_bytes, point_bytes, const_method_bytes, pool_bytes;
};

/* Its map has a byte for each segment, which says how far to go back towards the block's start. */
struct code_heap {
	uint64_t start, end, map;
	unsigned int segment_shift;
};

struct vm {
	struct vm_offsets at;
	uint32_t version;
	uint64_t call_stub_return; /* where Java returns to the native code that called it */
	struct code_heap heaps[MAX_CODE_HEAPS];
};

/* The start of a struct in the process. */
struct vm_object {
	uint8_t bytes[384];
};

/* A runtime's open(): finds the tables. */
struct error *vm_open(struct runtime_file *file, void **build, struct walk_plan *plan);

/* Returns NULL, or why it cannot be read. A JVM that is starting may be read later. */
const char *vm_read(struct runtime_sample *sample, struct vm *vm);

/* NULL for an address outside the code cache. */
const struct code_heap *vm_heap_of(const struct vm *vm, uint64_t address);

/* These give an unsigned number of up to 8 bytes, or 0 if it cannot be had. */
uint64_t vm_number(struct runtime_sample *sample, uint64_t address, size_t size);
uint64_t vm_field(const struct vm_object *object, uint64_t offset, size_t size);

/* Reads a number as debug information and tables of lines pack it. */
uint32_t vm_unpack(const struct vm *vm, struct reader *reader);

#endif
