// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "output/annotate/annotate.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"
#include "base/text.h"
#include "output/annotate/listing.h"
#include "output/report/report.h"

/* With no symbol to give the size, the listing ends a little after the last sample. */
#define BYTES_AFTER_LAST_SAMPLE 64
#define MAX_FUNCTION_BYTES (4 << 20)

struct annotator {
	const struct annotation *wanted;
	const struct profile *profile;
	struct tally *stacks;
	bool *is_waiting; /* by function: has the name and samples, and is not listed yet */
	struct source_files files;
};

/* One function of one build, from whichever paths it was loaded. */
struct copy {
	bool *has_function;
	const struct binary *binary;
	uint64_t start, bias;
	struct listing listing;
	size_t *block_of; /* by instruction */
	struct heat heat;
};

static void find_functions(struct annotator *annotator)
{
	const struct profile *profile = annotator->profile;
	const uint32_t *rows = annotator->wanted->functions->place_rows;

	for (size_t i = 0; i < profile->stack_count; i++) {
		const struct profile_stack *stack = &profile->stacks[i];

		for (size_t at = 0; annotator->stacks[i].samples && at < profile_depth(stack); at++)
			if (rows[stack->places[at]] == annotator->wanted->row)
				annotator->is_waiting[profile->places[stack->places[at]].function] =
					true;
	}
}

static bool is_same_code(const struct profile *profile, const struct profile_function *a,
			 const struct profile_function *b)
{
	const struct build_id *x = &profile->modules[a->module].build_id;
	const struct build_id *y = &profile->modules[b->module].build_id;

	return x->size == y->size && !memcmp(x->bytes, y->bytes, x->size) &&
	       (!x->size || a->start == b->start);
}

static void gather(struct annotator *annotator, struct copy *copy, size_t first)
{
	struct binaries *binaries = annotator->wanted->binaries;
	const struct profile *profile = annotator->profile;

	copy->binary = binaries_find(binaries, profile, profile->functions[first].module);
	copy->has_function = xcalloc(profile->function_count, sizeof(bool));
	for (size_t i = first; i < profile->function_count; i++) {
		const struct profile_function *function = &profile->functions[i];

		if (!annotator->is_waiting[i] ||
		    !is_same_code(profile, function, &profile->functions[first]))
			continue;
		if (!copy->binary->code)
			copy->binary = binaries_find(binaries, profile, function->module);
		copy->has_function[i] = true;
		annotator->is_waiting[i] = false;
	}
}

static uint64_t find_size(const struct profile *profile, const struct copy *copy)
{
	uint64_t size = binary_function_size(copy->binary, copy->start), sampled = 0;

	for (size_t i = 0; i < profile->place_count; i++) {
		const struct profile_place *place = &profile->places[i];
		uint64_t offset = place->address - place->is_return - copy->bias - copy->start;

		if (copy->has_function[place->function] && offset < MAX_FUNCTION_BYTES)
			sampled = MAX(sampled, offset);
	}
	return sampled < size ? MIN(size, MAX_FUNCTION_BYTES) : sampled + BYTES_AFTER_LAST_SAMPLE;
}

static void split_into_blocks(struct copy *copy)
{
	struct listing *listing = &copy->listing;

	listing->heats = xcalloc(listing->code.count, sizeof(*listing->heats));
	listing->blocks = xcalloc(listing->code.count, sizeof(*listing->blocks));
	copy->block_of = xcalloc(listing->code.count, sizeof(*copy->block_of));
	for (size_t i = 0; i < listing->code.count; i++) {
		if (listing->code.instructions[i].starts_block)
			listing->blocks[listing->block_count++].first = i;
		copy->block_of[i] = listing->block_count - 1;
		listing->blocks[copy->block_of[i]].count++;
	}
}

/* The leaf comes first, so what is counted as self is not counted again under a call. */
static void warm(struct heat *heat, const struct profile_stack *stack, bool is_leaf,
		 struct tally tally)
{
	if (heat->last_seen != stack)
		tally_add(is_leaf ? &heat->self : &heat->under, tally);
	heat->last_seen = stack;
}

/* A task in a system call has its PC after that instruction, as if it were a return address. */
static size_t find_instruction(const struct copy *copy, const struct profile_place *place,
			       bool is_leaf)
{
	const struct code *code = &copy->listing.code;
	size_t found = code_find(code, place->address - place->is_return - copy->bias);

	if (!is_leaf && !place->is_return && found && found < code->count &&
	    instruction_is_system_call(&code->instructions[found - 1]))
		return found - 1;
	return found;
}

static void count_stack(const struct profile *profile, struct copy *copy,
			const struct profile_stack *stack, struct tally tally)
{
	struct listing *listing = &copy->listing;

	for (size_t at = 0; at < profile_depth(stack); at++) {
		const struct profile_place *place = &profile->places[stack->places[at]];
		size_t found;

		if (!copy->has_function[place->function])
			continue;
		warm(&copy->heat, stack, !at, tally);
		found = find_instruction(copy, place, !at);
		if (found == listing->code.count)
			continue;
		warm(&listing->heats[found], stack, !at, tally);
		warm(&listing->blocks[copy->block_of[found]].heat, stack, !at, tally);
	}
}

static void print_title(FILE *out, const struct annotator *annotator, const struct copy *copy)
{
	const struct totals *functions = annotator->wanted->functions;

	report_print_function(out, &functions->rows[annotator->wanted->row]);
	fputs("\nFile:    ", out);
	text_print(out, copy->binary->code_path, strlen(copy->binary->code_path));
	fprintf(out,
		"\nSamples: %" PRIu64 " in it and %" PRIu64 " under its calls, %.2f%% of all\n",
		copy->heat.self.samples, copy->heat.under.samples,
		tally_percent(copy->listing.whole, functions->all));
	if (!copy->binary->sources)
		fprintf(out, "Source:  %s\n", copy->binary->why_no_sources);
}

static void count_and_print(FILE *out, struct annotator *annotator, struct copy *copy)
{
	const struct profile *profile = annotator->profile;

	split_into_blocks(copy);
	for (size_t i = 0; i < profile->stack_count; i++)
		count_stack(profile, copy, &profile->stacks[i], annotator->stacks[i]);
	copy->listing.whole = copy->heat.self;
	tally_add(&copy->listing.whole, copy->heat.under);
	copy->listing.sources = copy->binary->sources;
	if (copy->binary->sources)
		annotator->files.author = object_status(copy->binary->debug);
	print_title(out, annotator, copy);
	listing_print(out, &copy->listing, &annotator->files, annotator->wanted->top);
}

static struct error *disassemble(const struct profile *profile, struct copy *copy,
				 const struct profile_function *function)
{
	if (!copy->binary->code)
		return text_wrap_error(error_create("%s", copy->binary->why_no_code),
				       module_display_name(&profile->modules[function->module]));
	copy->bias = binary_bias(copy->binary, profile, function->module);
	copy->start = function->start - copy->bias;
	return code_disassemble(&copy->listing.code, copy->binary->code_fd, copy->start,
				copy->start + find_size(profile, copy));
}

static struct error *print_copy(FILE *out, struct annotator *annotator, size_t first, int *listed)
{
	struct copy copy = {};
	struct error *error;

	gather(annotator, &copy, first);
	error = disassemble(annotator->profile, &copy, &annotator->profile->functions[first]);
	if (!error && (*listed)++)
		fputc('\n', out);
	if (!error)
		count_and_print(out, annotator, &copy);
	code_deinit(&copy.listing.code);
	free(copy.listing.heats);
	free(copy.listing.blocks);
	free(copy.block_of);
	free(copy.has_function);
	return error;
}

struct error *annotate_print(FILE *out, const struct annotation *annotation)
{
	const struct profile *profile = annotation->profile;
	struct annotator annotator = { .wanted = annotation,
				       .profile = profile,
				       .stacks = tally_stacks(profile),
				       .is_waiting =
					       xcalloc(profile->function_count, sizeof(bool)) };
	struct error *first = NULL;
	int listed = 0;

	source_files_init(&annotator.files, annotation->source_folder);
	find_functions(&annotator);
	for (size_t i = 0; i < profile->function_count; i++) {
		struct error *error =
			annotator.is_waiting[i] ? print_copy(out, &annotator, i, &listed) : NULL;

		if (first)
			error_destroy(error);
		else
			first = error;
	}
	source_files_deinit(&annotator.files);
	free(annotator.is_waiting);
	free(annotator.stacks);
	return error_wrap(first, "cannot annotate");
}
