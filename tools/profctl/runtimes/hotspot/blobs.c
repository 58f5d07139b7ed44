// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The code cache: which CodeBlob an address is in, and what its header says. */
#include <search.h>
#include <stdlib.h>

#include "runtimes/hotspot/jvm.h"

#define MAX_HOPS 512
#define FREE_SEGMENT 0xff
#define MAX_BLOB_BYTES (16U << 20)
#define MAX_FRAME_WORDS (1U << 17)
#define MAX_POINT_BYTES (1U << 20)
#define TREE_NODE_BYTES 32

static const struct {
	char name[24];
	enum blob_kind kind;
} kinds[] = {
	{ "nmethod", BLOB_METHOD },
	{ "native nmethod", BLOB_METHOD },
	{ "Interpreter", BLOB_INTERPRETER },
	{ "vtable chunks", BLOB_DISPATCH },
	{ "InlineCacheBuffer", BLOB_DISPATCH },
	{ "I2C/C2I adapters", BLOB_ADAPTER },
	{ "MethodHandles adapters", BLOB_ADAPTER },
};

/* A block of a code heap starts with a header of its own, and the blob's follows. */
struct header {
	const struct vm *vm;
	uint64_t blob;
	struct vm_object block;
};

static uint64_t field(const struct header *header, uint64_t offset, size_t size)
{
	return vm_field(&header->block, header->vm->at.block_bytes + offset, size);
}

/* An address that is kept as its distance from the blob's. */
static uint64_t relative(const struct header *header, uint64_t offset)
{
	return header->blob + field(header, offset, 4);
}

/* An address that was kept whole before version 25. */
static uint64_t place(const struct header *header, uint64_t offset)
{
	return header->vm->version < 25 ? field(header, offset, WORD) : relative(header, offset);
}

static bool read_header(struct jvm *jvm, uint64_t block, struct header *header)
{
	header->vm = &jvm->vm;
	header->blob = block + jvm->vm.at.block_bytes;
	return sample_read(jvm->sample, block, &header->block, sizeof(header->block)) &&
	       vm_field(&header->block, jvm->vm.at.block_is_used, 1) == 1;
}

static void identify(const struct header *header, enum blob_kind kind, uint64_t identity[3])
{
	const struct vm_offsets *at = &header->vm->at;

	identity[0] = field(header, at->blob_name, WORD);
	identity[1] = field(header, at->blob_size, 4);
	identity[2] = kind == BLOB_METHOD ? field(header, at->compile_id, 4) : 0;
}

static uint64_t find_block(struct jvm *jvm, uint64_t pc)
{
	const struct code_heap *heap = vm_heap_of(&jvm->vm, pc);
	uint64_t segment = heap ? (pc - heap->start) >> heap->segment_shift : 0;
	uint8_t back;

	for (int hop = 0; heap && hop < MAX_HOPS; hop++, segment -= back) {
		if (!sample_read(jvm->sample, heap->map + segment, &back, 1) ||
		    back == FREE_SEGMENT || back > segment)
			break;
		if (!back)
			return heap->start + (segment << heap->segment_shift);
	}
	return 0;
}

static bool read_points(struct jvm *jvm, struct blob *blob, uint64_t start, uint64_t end)
{
	const struct vm_offsets *at = &jvm->vm.at;
	uint64_t size = end - start, stride = at->point_bytes;
	uint8_t *bytes;
	bool is_read;

	if (size > MAX_POINT_BYTES || stride < sizeof(struct point) || at->point_pc > stride - 4 ||
	    at->point_scope > stride - 4)
		return false;
	bytes = xcalloc(size + 1, 1);
	is_read = !size || sample_read(jvm->sample, start, bytes, size);
	if (is_read)
		blob->points =
			script_alloc(jvm->sample, (size / stride + 1) * sizeof(struct point));
	for (size_t i = 0; is_read && i < size / stride; i++) {
		struct point *point = &blob->points[blob->point_count];

		memcpy(&point->pc, bytes + i * stride + at->point_pc, 4);
		memcpy(&point->scope, bytes + i * stride + at->point_scope, 4);
		blob->point_count += point->scope > 0; /* the first and the last are sentinels */
	}
	free(bytes);
	return is_read;
}

/* By version 25, the debug information has moved out of the code cache. */
static bool read_nmethod(struct jvm *jvm, const struct header *header, struct blob *blob)
{
	const struct vm_offsets *at = &jvm->vm.at;
	uint64_t data;

	blob->method = field(header, at->method, WORD);
	blob->call_stubs = relative(header, at->call_stubs);
	blob->handlers = relative(header, at->handlers);
	blob->deopt_handlers[0] = place(header, at->deopt_handler);
	blob->deopt_handlers[1] = place(header, at->deopt_mh_handler);
	blob->original_pc = field(header, at->original_pc, 4);
	blob->frame_complete = blob->start + (int16_t)field(header, at->frame_complete, 2);
	if (jvm->vm.version < 25) {
		blob->entry = field(header, at->entry, WORD);
		blob->scopes = field(header, at->scopes, WORD);
		blob->metadata = relative(header, at->metadata);
		return read_points(jvm, blob, relative(header, at->points),
				   relative(header, at->points_end));
	}
	data = field(header, at->immutable_data, WORD);
	blob->entry = blob->start + field(header, at->entry, 2);
	blob->scopes = data + field(header, at->scopes, 4);
	blob->metadata = field(header, at->mutable_data, WORD) + field(header, at->metadata, 4);
	return read_points(jvm, blob, data + field(header, at->points, 4), blob->scopes);
}

static bool read_blob(struct jvm *jvm, uint64_t pc, struct blob *blob)
{
	const struct vm_offsets *at = &jvm->vm.at;
	char name[sizeof(kinds->name)];
	struct header header;
	uint64_t words;

	*blob = (struct blob){ .block = find_block(jvm, pc) };
	if (!blob->block || !read_header(jvm, blob->block, &header) ||
	    !sample_read(jvm->sample, field(&header, at->blob_name, WORD), name, sizeof(name)))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (!strncmp(name, kinds[i].name, sizeof(name)))
			blob->kind = kinds[i].kind;
	identify(&header, blob->kind, blob->identity);
	blob->start = place(&header, at->code_start);
	blob->end = place(&header, at->code_end);
	words = field(&header, at->frame_words, 4);
	blob->frame_bytes = words < MAX_FRAME_WORDS ? words * WORD : 0;
	if (blob->start < header.blob || pc < blob->start || pc >= blob->end ||
	    blob->end - header.blob > MAX_BLOB_BYTES)
		return false;
	return blob->kind != BLOB_METHOD || read_nmethod(jvm, &header, blob);
}

static bool is_unchanged(struct jvm *jvm, const struct blob *blob)
{
	uint64_t identity[ARRAY_SIZE(blob->identity)];
	struct header header;

	if (!read_header(jvm, blob->block, &header))
		return false;
	identify(&header, blob->kind, identity);
	return !memcmp(identity, blob->identity, sizeof(identity));
}

/* Those that overlap are equal. */
static int compare_blobs(const void *left, const void *right)
{
	const struct blob *a = left, *b = right;

	return (a->start >= b->end) - (a->end <= b->start);
}

static struct blob *find_overlap(struct jvm *jvm, const struct blob *range)
{
	struct blob **node = tfind(range, &jvm->blobs, compare_blobs);

	return node ? *node : NULL;
}

static struct blob *add_blob(struct jvm *jvm, const struct blob *read)
{
	struct blob *blob = memcpy(script_alloc(jvm->sample, sizeof(*blob)), read, sizeof(*blob));

	blob->checked_round = blob->seen_round = jvm->sample->round;
	blob->doubtful_round = UINT64_MAX;
	for (struct blob *old; (old = find_overlap(jvm, blob));) {
		if (jvm_is_recent(jvm, old->seen_round))
			blob->doubtful_round = jvm->sample->round;
		old->is_dropped = true;
		tdelete(old, &jvm->blobs, compare_blobs);
	}
	jvm->sample->process->bytes += TREE_NODE_BYTES;
	return tsearch(blob, &jvm->blobs, compare_blobs) ? blob : NULL;
}

bool blob_is_current(const struct jvm *jvm, const struct blob *blob)
{
	return !blob->is_dropped && blob->seen_round == jvm->sample->round &&
	       blob->doubtful_round != jvm->sample->round;
}

struct blob *blob_at(struct jvm *jvm, uint64_t pc)
{
	const uint64_t round = jvm->sample->round;
	struct blob now = { .start = pc, .end = pc + 1 }, *blob = find_overlap(jvm, &now);

	if (blob && blob->checked_round != round) {
		blob->checked_round = round;
		if (is_unchanged(jvm, blob))
			blob->seen_round = round;
	}
	if ((!blob || blob->seen_round != round) && read_blob(jvm, pc, &now))
		blob = add_blob(jvm, &now);
	if (!blob || !jvm_is_recent(jvm, blob->seen_round) || blob->doubtful_round == round)
		return NULL;
	return blob;
}
