// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * A stripped build has no names for its variables, nor from 3.3 for rb_vm_exec(). Each is found in
 * the machine code of a short exported function that uses it.
 */
#include "runtimes/ruby/build.h"

#include <string.h>
#include <sys/param.h>

#include "binary/cfi/arch.h"
#include "binary/cfi/frame_table.h"

#define MAX_SEARCHED_BYTES 512

/* How much is copied when an iseq is first seen. More is read from the process. */
#define COPIED_LABEL_BYTES 128
#define COPIED_PATH_BYTES 256
#define COPIED_LINE_BYTES 1536
#define COPIED_INDEX_BYTES 208

#define CHECKED_STRING_BYTES 24 /* from its length to the end of the smallest object */

/* The thread pointer's second word points to a table with each module's thread-local block. */
#define DTV_POINTER 8
#define GLIBC_DTV_BYTES 16

#define JUMP "\xe9"
#define LOAD_TLS_INDEX "\x66\x48\x8d\x3d" /* lea INDEX(%rip), %rdi; before __tls_get_addr() */
#define LOAD_FROM_FS "\x64\x48\x8b\x04\x25" /* mov %fs:OFFSET, %rax */
#define LOAD_CONSTANT "\x48\xc7\xc0" /* mov $OFFSET, %rax */

/* The search of one function. */
struct code {
	struct span span;
	size_t next;
};

static struct code code_at(struct runtime_file *file, struct frame_table *table, uint64_t address)
{
	struct cfi_function function;

	if (!frame_table_function(table, address, &function) || function.start != address)
		return (struct code){};
	return (struct code){ .span = span_at_address(
				      file->elf, address,
				      MIN(function.end - address, MAX_SEARCHED_BYTES)) };
}

/* Finds the next of these bytes, and the 32 bits that follow. */
static bool next_operand(struct code *code, const char *opcode, int32_t *operand)
{
	size_t length = strlen(opcode);

	while (code->next + length + sizeof(*operand) <= code->span.size) {
		const uint8_t *bytes = code->span.bytes + code->next++;

		if (!memcmp(bytes, opcode, length)) {
			memcpy(operand, bytes + length, sizeof(*operand));
			return true;
		}
	}
	return false;
}

/* The same for an operand that counts from the instruction's end. Returns its address, or 0. */
static uint64_t next_target(struct code *code, const char *opcode)
{
	int32_t operand;

	if (!next_operand(code, opcode, &operand))
		return 0;
	return code->span.address + code->next - 1 + strlen(opcode) + sizeof(operand) + operand;
}

/* The function that this one ends by jumping to, or 0. A cold part is put ahead of both. */
static uint64_t tail_callee(struct runtime_file *file, struct frame_table *table, const char *name)
{
	struct code code = code_at(file, table, runtime_file_address(file, name));
	uint64_t target, callee = 0;

	while ((target = next_target(&code, JUMP)))
		if (target != code.span.address && code_at(file, table, target).span.size)
			callee = MAX(callee, target);
	return callee;
}

static bool find_loop(struct ruby *ruby, struct runtime_file *file, struct frame_table *table)
{
	uint64_t address = runtime_file_address(file, "rb_vm_exec") ?:
				   tail_callee(file, table, "rb_iseq_eval");
	struct cfi_function function;

	if (!frame_table_function(table, address, &function))
		return false;
	ruby->loop_start = function.start;
	ruby->loop_end = function.end;
	return true;
}

/* In the file, it has only the number of the symbols that are built in. */
static bool is_symbol_table(struct runtime_file *file, uint64_t address)
{
	uint64_t words[3];

	return runtime_file_read(file, address, words, sizeof(words)) && words[0] > 200 &&
	       words[0] < 1000 && !words[1] && !words[2];
}

static uint64_t find_symbols(struct runtime_file *file, struct frame_table *table)
{
	uint64_t address = runtime_file_address(file, "ruby_global_symbols");
	uint64_t user =
		tail_callee(file, table, "rb_id2str") ?: runtime_file_address(file, "rb_id2str");

	/* mov PAGES(%rip), into any register. */
	for (uint8_t reg = 0; !address && reg < 8; reg++) {
		const char load[] = { '\x8b', (char)(reg << 3 | 5), '\0' };
		struct code code = code_at(file, table, user);
		uint64_t target;

		while (!address && (target = next_target(&code, load)))
			if (is_symbol_table(file, target - SYMBOL_PAGES))
				address = target - SYMBOL_PAGES;
	}
	return address;
}

/* The index is a module's number and an offset in its block, which the loader has filled in. */
static uint8_t plan_library_local(struct walk_plan *plan, struct runtime_file *file,
				  uint64_t index_address)
{
	uint8_t index = plan_global(plan, file, index_address, 2 * sizeof(uint64_t));
	uint8_t dtv = plan_copy(plan, ORIGIN(thread_pointer), DTV_POINTER, DTV_POINTER + WORD);
	uint8_t block = plan_copy(plan, plan_pointer(plan, dtv, DTV_POINTER), 0, WORD);
	uint8_t value = plan_copy(plan, plan_pointer(plan, block, 0), 0, WORD);

	plan->steps[block].index = plan_pointer(plan, index, 0);
	plan->steps[block].scale = runtime_file_uses_musl(file) ? WORD : GLIBC_DTV_BYTES;
	plan->steps[value].index = plan_pointer(plan, index, WORD);
	plan->steps[value].scale = 1;
	return value;
}

/* Copies the thread's ruby_current_ec, or returns 0. A program's is below the thread pointer. */
static uint8_t plan_current(struct walk_plan *plan, struct runtime_file *file, struct code code)
{
	struct code library = code, direct = code;
	uint64_t index = next_target(&library, LOAD_TLS_INDEX);
	int32_t offset;
	uint8_t step;

	if (index)
		return plan_library_local(plan, file, index);
	if (!(next_operand(&direct, LOAD_FROM_FS, &offset) && offset < 0) &&
	    !(next_operand(&code, LOAD_CONSTANT, &offset) && offset < 0))
		return 0;
	step = plan_copy(plan, ORIGIN(thread_pointer), 0, WORD);
	plan->steps[step].offset = offset;
	return step;
}

/* A string holds its text or points to it, so both are copied. */
static void plan_string(const struct ruby *ruby, struct walk_plan *plan, struct dtp_word pointer,
			int64_t bytes)
{
	uint8_t string = plan_copy(plan, pointer, 0, bytes);

	plan_copy(plan, plan_pointer(plan, string, ruby->at.string_pointer), 0, bytes);
}

static uint8_t plan_check(const struct ruby *ruby, struct walk_plan *plan, struct dtp_word string)
{
	return plan_copy_as(plan, DTP_STEP_CHECK, string, ruby->at.string_length,
			    ruby->at.string_length + CHECKED_STRING_BYTES);
}

/*
 * A body's address is soon used again, so its fields and the starts of its label and path identify
 * it. The path may be the first item of an array. A string has its length there, which is too small
 * to be followed.
 */
static void plan_iseq(struct ruby *ruby, struct walk_plan *plan)
{
	const struct ruby_offsets *at = &ruby->at;
	uint8_t iseq = plan_copy(plan, plan_pointer(plan, ruby->frame, at->iseq), at->body,
				 at->body + WORD);
	struct dtp_word body = plan_pointer(plan, iseq, at->body), label, path, item;
	uint8_t lines;

	ruby->body = plan_copy_as(plan, DTP_STEP_CHECK, body, 0, at->first_line + WORD);
	label = plan_pointer(plan, ruby->body, at->label);
	path = plan_pointer(plan, ruby->body, at->path);
	item = plan_pointer(plan, plan_check(ruby, plan, path), ARRAY_ITEMS);
	plan_check(ruby, plan, item);
	plan_check(ruby, plan, label);
	lines = plan_copy_as(plan, DTP_STEP_ONCE, body, at->lines, at->line_index + WORD);
	plan_copy(plan, plan_pointer(plan, lines, at->lines), 0, COPIED_LINE_BYTES);
	plan_copy(plan, plan_pointer(plan, lines, at->line_index), 0, COPIED_INDEX_BYTES);
	plan_string(ruby, plan, label, COPIED_LABEL_BYTES);
	plan_string(ruby, plan, path, COPIED_PATH_BYTES);
	plan_string(ruby, plan, item, COPIED_PATH_BYTES);
}

/* Control frames grow down from the end of the VM's stack. */
static void plan_frames(struct ruby *ruby, struct walk_plan *plan, uint8_t current)
{
	const struct ruby_offsets *at = &ruby->at;
	uint8_t end;

	ruby->context = plan_copy(plan, plan_pointer(plan, current, 0), 0, at->tag + WORD);
	end = plan_copy(plan, plan_pointer(plan, ruby->context, at->stack), 0, 0);
	plan->steps[end].index = plan_pointer(plan, ruby->context, at->stack_words);
	plan->steps[end].scale = WORD;
	ruby->frame =
		plan_copy_as(plan, DTP_STEP_ARRAY, plan_pointer(plan, ruby->context, at->top_frame),
			     0, at->env + WORD);
	plan->steps[ruby->frame].stride = at->frame_bytes;
	plan->steps[ruby->frame].bound = end;
	ruby->env = plan_copy(plan, plan_pointer(plan, ruby->frame, at->env), ENV_METHOD,
			      ENV_FLAGS + WORD);
	ruby->method =
		plan_copy(plan, plan_pointer(plan, ruby->env, ENV_METHOD), 0, at->owner + WORD);
	/* Once a method has set $~ or $_, their holder stands in its entry's place. */
	ruby->svar_method = plan_copy(plan, plan_pointer(plan, ruby->method, at->svar_method),
				      at->owner, at->owner + WORD);
	plan_iseq(ruby, plan);
}

static struct error *take_offsets(struct ruby *ruby, struct runtime_file *file)
{
	const struct ruby_offsets *last = &ruby_offsets[ARRAY_SIZE(ruby_offsets) - 1];
	uint64_t address = runtime_file_address(file, "ruby_api_version");
	uint32_t version[2];

	if (!address || !runtime_file_read(file, address, version, sizeof(version)))
		return error_create("it does not say which version it is");
	for (const struct ruby_offsets *row = ruby_offsets; row <= last; row++)
		if (row->version / 100 == version[0] && row->version % 100 == version[1])
			ruby->at = *row;
	if (ruby->at.version)
		return NULL;
	return error_create("it is %u.%u, and only %u.%u to %u.%u are supported", version[0],
			    version[1], ruby_offsets->version / 100, ruby_offsets->version % 100,
			    last->version / 100, last->version % 100);
}

static struct error *examine(struct ruby *ruby, struct runtime_file *file,
			     struct frame_table *table, struct walk_plan *plan)
{
	struct code marker = code_at(file, table, runtime_file_address(file, RUBY_MARKER));
	GElf_Shdr text = section_header(section_by_name(file->elf, ".text"));
	uint8_t current = plan_current(plan, file, marker);

	if (!find_loop(ruby, file, table))
		return error_create("rb_vm_exec() cannot be found in it");
	if (!current)
		return error_create("ruby_current_ec cannot be found in it");
	ruby->text_start = text.sh_addr;
	ruby->text_end = text.sh_addr + text.sh_size;
	ruby->symbols = find_symbols(file, table);
	ruby->vm = runtime_file_address(file, "ruby_current_vm_ptr");
	plan_frames(ruby, plan, current);
	return NULL;
}

struct error *ruby_open(struct runtime_file *file, void **build, struct walk_plan *plan)
{
	struct ruby *ruby = *build = xcalloc(1, sizeof(*ruby));
	struct frame_table *table;
	struct error *error;

	if (!ARCH_IS_X86)
		return error_create("it is supported only on x86-64");
	error = take_offsets(ruby, file);
	if (error)
		return error;
	table = frame_table_create(file->elf, NULL);
	error = examine(ruby, file, table, plan);
	frame_table_destroy(table);
	return error;
}
