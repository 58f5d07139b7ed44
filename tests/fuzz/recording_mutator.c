// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Mutations for the contents of a chunk. Lengths nest there, so a blind change of size spoils all
 * that follows. These change one record or column, and mend the lengths around it.
 */
#include "fuzz.h"

#include "source/recording/format.h"

#define GROWTH 16

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned int seed);

static size_t pick(unsigned int *seed, size_t count)
{
	return (size_t)rand_r(seed) % count;
}

static void append(struct packer *out, const uint8_t *bytes, size_t length)
{
	out->bytes = xgrow(out->bytes, &out->capacity, out->length + length + GROWTH, 1);
	memcpy(out->bytes + out->length, bytes, length);
	out->length += length;
}

/* Puts a number near a power of two in the place of the one at a random byte. */
static void replace_number(struct packer *out, struct unpacker from, unsigned int *seed)
{
	size_t before = pick(seed, from.left);

	while (before && from.next[before - 1] & 0x80)
		before--;
	append(out, from.next, before);
	from.next += before;
	from.left -= before;
	unpack_number(&from);
	pack_number(out, (UINT64_C(2) << pick(seed, 64)) - pick(seed, 3));
	append(out, from.next, from.left);
}

static void mutate_fields(struct packer *out, struct unpacker from, unsigned int *seed)
{
	if (from.left && pick(seed, 2)) {
		replace_number(out, from, seed);
		return;
	}
	append(out, from.next, from.left);
	out->length = LLVMFuzzerMutate(out->bytes, out->length, out->length + GROWTH);
}

static void mutate_column(struct packer *out, struct unpacker from, unsigned int *seed)
{
	struct packer column = {};

	pack_number(out, unpack_number(&from));
	for (size_t skipped = pick(seed, 10); skipped && from.left; skipped--) {
		struct unpacker span = unpack_span(&from);

		pack_span(out, span.next, span.left);
	}
	mutate_fields(&column, unpack_span(&from), seed);
	pack_part(out, &column);
	append(out, from.next, from.left);
	packer_deinit(&column);
}

/* Adds the record changed, and sometimes also as it was. */
static void mutate_record(struct packer *out, uint64_t type, struct unpacker fields,
			  unsigned int *seed)
{
	struct packer changed = {};

	if (!pick(seed, 4)) {
		pack_number(out, type);
		pack_span(out, fields.next, fields.left);
	}
	if (type == ENTRY_SAMPLES || type == ENTRY_HITS)
		mutate_column(&changed, fields, seed);
	else
		mutate_fields(&changed, fields, seed);
	pack_number(out, type);
	pack_part(out, &changed);
	packer_deinit(&changed);
}

/* Batches have the most to change, so they are picked more often. */
static void mutate_records(struct packer *out, struct unpacker from, unsigned int *seed)
{
	while (from.left && unpack_ok(&from)) {
		uint64_t type = unpack_number(&from);
		struct unpacker fields = unpack_span(&from);

		if (!pick(seed, type == ENTRY_SAMPLES || type == ENTRY_HITS ? 3 : 24)) {
			mutate_record(out, type, fields, seed);
			break;
		}
		pack_number(out, type);
		pack_span(out, fields.next, fields.left);
	}
	append(out, from.next, from.left);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned int seed)
{
	const char *problem = NULL;
	struct packer out = {};

	if (size && *data == ENTRY_HEADER && pick(&seed, 4))
		mutate_records(&out, (struct unpacker){ data, size, &problem }, &seed);
	if (!out.length || out.length > max_size ||
	    (out.length == size && !memcmp(data, out.bytes, size)))
		out.length = LLVMFuzzerMutate(data, size, max_size);
	else
		memcpy(data, out.bytes, out.length);
	packer_deinit(&out);
	return out.length;
}
