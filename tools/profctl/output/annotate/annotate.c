// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "output/annotate/annotate.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/memory.h"
#include "base/paths.h"
#include "base/table.h"
#include "base/text.h"
#include "binary/source_map.h"
#include "frames/print.h"
#include "output/annotate/code.h"
#include "output/report/cell.h"
#include "output/report/report.h"
#include "profile/totals.h"

/* The text of source lines, where their files are present. */

struct source_files {
	const char *folder; /* the user's, in which any tail of a path is tried first; or NULL */
	const struct stat *author; /* of the debug info that the frames now come from */
	size_t bytes_read, lines_read;
	struct names known;
	struct arena arena;
};

#define MAX_SOURCE_BYTES (64 << 20)
#define MAX_ALL_BYTES (256 << 20)
#define MAX_ALL_LINES (4 << 20)
#define MAX_LINE_BYTES 200

struct source_file {
	const char **lines;
	size_t count;
	bool is_withheld;
};

static void source_files_init(struct source_files *files, const char *folder)
{
	*files = (struct source_files){ .folder = folder };
	names_init(&files->known);
}

static void source_files_deinit(struct source_files *files)
{
	names_deinit(&files->known);
	arena_deinit(&files->arena);
}

/* Whoever wrote the debug info chose the paths, and may have chosen /etc/shadow. */
static bool may_show(const struct stat *author, int fd, const struct stat *status)
{
	if (!(author->st_mode & S_IWOTH) &&
	    (owner_is_ours(author) || author->st_uid == status->st_uid))
		return true;
	return owner_lets_all_read(fd);
}

static int open_checked(const struct source_files *files, struct source_file *file,
			const char *folder, const char *tail, struct stat *status)
{
	char *path = xasprintf("%s/%s", folder, tail);
	int fd = safe_open(OWN_ROOT, path, 0, status);

	free(path);
	if (fd < 0 || may_show(files->author, fd, status))
		return fd;
	file->is_withheld = true;
	close(fd);
	return -1;
}

/* The user vouches for what is inside the folder, but not for where its links lead. */
static int open_inside(const char *folder, const char *tail, struct stat *status)
{
	int root = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC), fd;

	if (root < 0)
		return -1;
	fd = safe_open(root, tail, 0, status);
	close(root);
	return fd;
}

static int open_source(const struct source_files *files, struct source_file *file, const char *path,
		       struct stat *status)
{
	for (const char *tail = path; files->folder && tail; tail = strchr(tail + 1, '/')) {
		int fd = open_inside(files->folder, tail, status);

		if (fd < 0)
			fd = open_checked(files, file, files->folder, tail, status);
		if (fd >= 0)
			return fd;
	}
	return open_checked(files, file, *path == '/' ? "" : ".", path, status);
}

static const char *keep_line(struct arena *arena, char *line)
{
	size_t length;

	line += strspn(line, " \t");
	for (char *tab = line; (tab = strchr(tab, '\t'));)
		*tab = ' ';
	length = strnlen(line, MAX_LINE_BYTES);
	for (int more = 0; more < 3 && (line[length] & 0xc0) == 0x80; more++)
		length++;
	while (length && strchr(" \r\n", line[length - 1]))
		length--;
	return arena_text(arena, line, length);
}

/* No further than the size that it had, since it may grow as fast as it is read. */
static void read_lines(struct source_files *files, struct source_file *file, int fd, size_t size)
{
	char *text = xcalloc(size + 1, 1);
	ssize_t got = read(fd, text, size);

	files->bytes_read += size;
	for (char *line = text, *end; line - text < got && files->lines_read < MAX_ALL_LINES;
	     line = end + 1) {
		end = memchr(line, '\n', text + got - line) ?: text + got;
		*end = '\0';
		*arena_append(&files->arena, file->lines, file->count) =
			keep_line(&files->arena, line);
		files->lines_read++;
	}
	free(text);
}

static struct source_file *read_source(struct source_files *files, const char *path)
{
	struct source_file *file = arena_alloc(&files->arena, sizeof(*file));
	struct stat status;
	int fd = open_source(files, file, path, &status);

	if (fd < 0)
		return file;
	file->is_withheld = false;
	if (status.st_size <= MAX_SOURCE_BYTES &&
	    files->bytes_read + status.st_size <= MAX_ALL_BYTES)
		read_lines(files, file, fd, status.st_size);
	close(fd);
	return file;
}

/* What one author may be shown, another may not. */
static const struct source_file *find_source(struct source_files *files, const char *path)
{
	char *key = xasprintf("%u %o %s", files->author->st_uid, files->author->st_mode, path);
	struct source_file *file = names_find(&files->known, key);

	if (!file) {
		file = read_source(files, path);
		names_add(&files->known, key, file);
	}
	free(key);
	return file;
}

/* Any bytes, with no indentation and no tabs; empty if it cannot be had. */
static const char *source_files_line(struct source_files *files, const struct source_frame *frame)
{
	bool is_whole = *frame->file == '/' || !frame->folder || *frame->folder != '/';
	char *path = is_whole ? xasprintf("%s", frame->file) :
				xasprintf("%s/%s", frame->folder, frame->file);
	const struct source_file *file = *path ? find_source(files, path) : NULL;

	free(path);
	if (file && file->is_withheld)
		return "(private, and not the binary's owner's; name its folder with --source)";
	return file && frame->line && frame->line <= file->count ? file->lines[frame->line - 1] :
								   "";
}

/* One copy of a function, with its samples, as text. */

struct heat {
	struct tally self;
	struct tally under; /* in what was called from here, or in the kernel on its behalf */
	const struct stack *last_seen; /* so that recursion counts once */
};

struct block {
	size_t first, count; /* of its instructions */
	struct heat heat;
};

struct listing {
	struct code code;
	struct heat *heats; /* one for each instruction */
	struct block *blocks;
	size_t block_count;
	struct tally whole; /* what shares are of */
	struct source_map *sources; /* or NULL */
};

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

/* The hottest blocks, all if top is 0, and then every block with its instructions. */
static void listing_print(FILE *out, const struct listing *listing, struct source_files *files,
			  size_t top)
{
	struct printer printer = { out, listing, files, {}, cell_line_width(out) };

	print_hottest(&printer, top);
	fputs("\n" HEAT_HEADING "CODE", out);
	for (size_t i = 0; i < listing->block_count; i++) {
		fputc('\n', out);
		print_block(&printer, &listing->blocks[i]);
	}
}

/* With no symbol to give the size, the listing ends a little after the last sample. */
#define BYTES_AFTER_LAST_SAMPLE 64
#define MAX_FUNCTION_BYTES (4 << 20)

struct annotator {
	const struct annotation *wanted;
	const struct profile *profile;
	bool *is_waiting; /* by function: has the name and samples, and is not listed yet */
	struct source_files files;
};

/* One function of one build, from whichever paths it was loaded. */
struct copy {
	bool *has_function;
	const struct code_module *module;
	struct binary *binary;
	uint64_t start, bias;
	struct listing listing;
	size_t *block_of; /* by instruction */
	struct heat heat;
};

static void find_functions(struct annotator *annotator)
{
	const struct profile *profile = annotator->profile;
	const uint32_t *rows = annotator->wanted->functions->frame_rows;

	for (size_t i = 0; i < profile->stack_count; i++) {
		const struct stack *stack = &profile->store->stacks[i];

		for (size_t at = 0; profile->by_stack[i].samples && at < stack_depth(stack); at++)
			if (rows[stack->frames[at]] == annotator->wanted->row)
				annotator->is_waiting[profile->store->frames[stack->frames[at]]
							      .function] = true;
	}
}

static bool is_same_code(const struct profile *profile, const struct code_function *a,
			 const struct code_function *b)
{
	const struct build_id *x = &profile->store->modules[a->module].build_id;
	const struct build_id *y = &profile->store->modules[b->module].build_id;

	return x->size == y->size && !memcmp(x->bytes, y->bytes, x->size) &&
	       (!x->size || a->start == b->start);
}

static void gather(struct annotator *annotator, struct copy *copy, size_t first)
{
	const struct profile *profile = annotator->profile;

	copy->has_function = xcalloc(profile->store->function_ids.count, sizeof(bool));
	for (size_t i = first; i < profile->store->function_ids.count; i++) {
		const struct code_function *function = &profile->store->functions[i];

		if (!annotator->is_waiting[i] ||
		    !is_same_code(profile, function, &profile->store->functions[first]))
			continue;
		if (!copy->binary || !binary_code(copy->binary)) {
			binary_release(copy->binary);
			copy->binary =
				module_find_binary(annotator->wanted->files, function->module);
			copy->module = &profile->store->modules[function->module];
		}
		copy->has_function[i] = true;
		annotator->is_waiting[i] = false;
	}
}

static uint64_t find_size(const struct profile *profile, const struct copy *copy)
{
	struct function_symbol symbol;
	uint64_t size = 0, sampled = 0;

	if (binary_find_function(copy->binary, copy->start, &symbol) && symbol.start == copy->start)
		size = symbol.size;
	for (size_t i = 0; i < profile->store->frame_ids.count; i++) {
		const struct frame *frame = &profile->store->frames[i];
		uint64_t offset = frame->address - frame->is_return - copy->bias - copy->start;

		if (copy->has_function[frame->function] && offset < MAX_FUNCTION_BYTES)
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
static void warm(struct heat *heat, const struct stack *stack, bool is_leaf, struct tally tally)
{
	if (heat->last_seen != stack)
		tally_add(is_leaf ? &heat->self : &heat->under, tally);
	heat->last_seen = stack;
}

/* A task in a system call has its PC after that instruction, as if it were a return address. */
static size_t find_instruction(const struct copy *copy, const struct frame *frame, bool is_leaf)
{
	const struct code *code = &copy->listing.code;
	size_t found = code_find(code, frame->address - frame->is_return - copy->bias);

	if (!is_leaf && !frame->is_return && found && found < code->count &&
	    instruction_is_system_call(&code->instructions[found - 1]))
		return found - 1;
	return found;
}

static void count_stack(const struct profile *profile, struct copy *copy, const struct stack *stack,
			struct tally tally)
{
	struct listing *listing = &copy->listing;

	for (size_t at = 0; at < stack_depth(stack); at++) {
		const struct frame *frame = &profile->store->frames[stack->frames[at]];
		size_t found;

		if (!copy->has_function[frame->function])
			continue;
		warm(&copy->heat, stack, !at, tally);
		found = find_instruction(copy, frame, !at);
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
	text_print(out, binary_path(copy->binary), strlen(binary_path(copy->binary)));
	fputc('\n', out);
	report_print_start(out, annotator->profile);
	fprintf(out, "Samples: %" PRIu64 " in it and %" PRIu64 " under its calls, %.2f%% of all\n",
		copy->heat.self.samples, copy->heat.under.samples,
		tally_percent(copy->listing.whole, functions->all));
	if (!copy->listing.sources) {
		char *reason = module_why_no_sources(copy->module, copy->binary);

		fprintf(out, "Source:  %s\n", reason);
		free(reason);
	}
}

static void count_and_print(FILE *out, struct annotator *annotator, struct copy *copy)
{
	const struct profile *profile = annotator->profile;

	split_into_blocks(copy);
	for (size_t i = 0; i < profile->stack_count; i++)
		count_stack(profile, copy, &profile->store->stacks[i], profile->by_stack[i]);
	copy->listing.whole = copy->heat.self;
	tally_add(&copy->listing.whole, copy->heat.under);
	if (copy->listing.sources)
		annotator->files.author = object_status(source_map_file(copy->listing.sources));
	print_title(out, annotator, copy);
	listing_print(out, &copy->listing, &annotator->files, annotator->wanted->top);
}

static struct error *disassemble(const struct annotator *annotator, struct copy *copy,
				 const struct code_function *function)
{
	const struct object *code = binary_code(copy->binary);

	if (!code) {
		char *reason = module_why_no_code(copy->module, copy->binary);
		struct error *error = error_create("%s", reason);

		free(reason);
		return text_wrap_error(error, module_display_name(copy->module));
	}
	copy->listing.sources = binary_source_map(copy->binary);
	module_bias(annotator->wanted->files, function->module, copy->binary, &copy->bias);
	copy->start = function->start - copy->bias;
	return code_disassemble(&copy->listing.code, object_fd(code), copy->start,
				copy->start + find_size(annotator->profile, copy));
}

static struct error *print_copy(FILE *out, struct annotator *annotator, size_t first, int *listed)
{
	struct copy copy = {};
	struct error *error;

	gather(annotator, &copy, first);
	error = disassemble(annotator, &copy, &annotator->profile->store->functions[first]);
	if (!error && (*listed)++)
		fputc('\n', out);
	if (!error)
		count_and_print(out, annotator, &copy);
	code_deinit(&copy.listing.code);
	free(copy.listing.heats);
	free(copy.listing.blocks);
	free(copy.block_of);
	free(copy.has_function);
	binary_release(copy.binary);
	return error;
}

struct error *annotate_print(FILE *out, const struct annotation *annotation)
{
	const struct profile *profile = annotation->profile;
	struct annotator annotator = { .wanted = annotation,
				       .profile = profile,
				       .is_waiting = xcalloc(profile->store->function_ids.count,
							     sizeof(bool)) };
	struct error *first = NULL;
	int listed = 0;

	source_files_init(&annotator.files, annotation->source_folder);
	find_functions(&annotator);
	for (size_t i = 0; i < profile->store->function_ids.count; i++) {
		struct error *error =
			annotator.is_waiting[i] ? print_copy(out, &annotator, i, &listed) : NULL;

		if (first)
			error_destroy(error);
		else
			first = error;
	}
	source_files_deinit(&annotator.files);
	free(annotator.is_waiting);
	return error_wrap(first, "cannot annotate");
}
