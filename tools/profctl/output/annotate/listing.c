// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "output/annotate/listing.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "output/report/cell.h"

#define HEAT_HEADING "    SELF   SHARE    UNDER   SHARE  "

struct printer {
	FILE *out;
	const struct listing *listing;
	struct source_files *files;
	struct source_frame last;
	size_t line_width;
};

static size_t print_tally(const struct printer *printer, struct tally tally)
{
	if (!tally.samples)
		return fprintf(printer->out, "%17s", "");
	return fprintf(printer->out, "%8" PRIu64 " %6.2f%% ", tally.samples,
		       tally_percent(tally, printer->listing->whole));
}

/* Frees the text. */
static void print_line(const struct printer *printer, const struct heat *heat, char *text)
{
	size_t used = print_tally(printer, heat->self);

	used += print_tally(printer, heat->under);
	used += fprintf(printer->out, " ");
	cell_print_last(printer->out, text, used, printer->line_width);
	free(text);
}

static void print_block_line(const struct printer *printer, const struct block *block)
{
	const struct listing *listing = printer->listing;
	uint64_t address = listing->code.instructions[block->first].address;

	print_line(printer, &block->heat,
		   xasprintf("block %zu at %" PRIx64 ", %zu instruction%s",
			     (size_t)(block - listing->blocks) + 1, address, block->count,
			     block->count == 1 ? "" : "s"));
}

static uint64_t weight(const struct block *block)
{
	return block->heat.self.weight + block->heat.under.weight;
}

static int hotter_first(const void *left, const void *right)
{
	const struct block *a = *(const struct block **)left, *b = *(const struct block **)right;

	if (weight(a) != weight(b))
		return weight(a) > weight(b) ? -1 : 1;
	return (a > b) - (a < b);
}

static void print_hottest(const struct printer *printer, size_t top)
{
	size_t count = printer->listing->block_count;
	const struct block **blocks = xcalloc(count, sizeof(*blocks));

	for (size_t i = 0; i < count; i++)
		blocks[i] = &printer->listing->blocks[i];
	qsort(blocks, count, sizeof(*blocks), hotter_first);
	fputs("\n" HEAT_HEADING "HOTTEST BLOCKS\n", printer->out);
	for (size_t i = 0; i < count && (!top || i < top) && weight(blocks[i]); i++)
		print_block_line(printer, blocks[i]);
	free(blocks);
}

/* The innermost line is the one whose text explains the instruction. */
static void print_source(struct printer *printer, uint64_t address)
{
	struct source_frame frames[MAX_SOURCE_FRAMES];
	size_t count = source_map_find(printer->listing->sources, address, frames);
	const char *text;

	if (!frames->file || !frames->line ||
	    (frames->file == printer->last.file && frames->line == printer->last.line))
		return;
	printer->last = *frames;
	text = source_files_line(printer->files, frames);
	print_line(printer, &(struct heat){},
		   xasprintf("  %s:%u%s%s%s", basename(frames->file), frames->line,
			     count > 1 ? " (inlined)" : "", *text ? "  " : "", text));
}

static void print_block(struct printer *printer, const struct block *block)
{
	print_block_line(printer, block);
	printer->last = (struct source_frame){};
	for (size_t i = block->first; i < block->first + block->count; i++) {
		const struct instruction *instruction = &printer->listing->code.instructions[i];

		print_source(printer, instruction->address);
		print_line(
			printer, &printer->listing->heats[i],
			xasprintf("    %" PRIx64 ":  %s", instruction->address, instruction->text));
	}
}

void listing_print(FILE *out, const struct listing *listing, struct source_files *files, size_t top)
{
	struct printer printer = { out, listing, files, {}, cell_line_width(out) };

	print_hottest(&printer, top);
	fputs("\n" HEAT_HEADING "CODE", out);
	for (size_t i = 0; i < listing->block_count; i++) {
		fputc('\n', out);
		print_block(&printer, &listing->blocks[i]);
	}
}
