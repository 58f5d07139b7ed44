// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The CFI parser: what expressions give, what it refuses, and that it agrees with libdw. */
#include "objects.h"

#include <dwarf.h>

#include "base/buffer.h"
#include "binary/cfi/frame_table.h"
#include "unwind/expression.h"
#include "binary/cfi/rule.h"

#define TEXT 0x10000
#define STACK 0x7000
#define FAILS 0xbad

#define OP(name) DW_OP_##name
#define MINUS(number) OP(const1s), 256 - (number)
#define BYTES(...) { __VA_ARGS__ }, sizeof((uint8_t[]){ __VA_ARGS__ })

/* Each line is the CFI of one byte of code, from TEXT on. */
static void assemble(const char *section, const char *lines)
{
	char *source = xasprintf(".cfi_sections %s\n.macro function cfi:vararg\n"
				 ".cfi_startproc; \\cfi; .byte 0; .cfi_endproc\n.endm\n%s\n",
				 section, lines);

	write_file("cfi.s", source);
	shell("gcc -shared -nostdlib -Wl,-Ttext=%#x -o file cfi.s", TEXT);
	free(source);
}

static uint64_t cfa_at(struct frame_table *table, uint64_t address)
{
	static const uint64_t regs[ARCH_REG_COUNT] = { [ARCH_SP] = STACK }, word = 0x1122334455;
	const struct stack_piece piece = { STACK, WORD, (const uint8_t *)&word };
	const struct thread_state state = { .regs = regs, .pieces = &piece, .piece_count = 1 };
	const struct rule *rule = frame_table_rule(table, address, false);
	struct cursor cursor;
	uint64_t value;

	assert_int_equal(rule->kind, RULE_GENERAL);
	cursor_init(&cursor, &state);
	return location_evaluate(&rule->row->cfa, &cursor, NULL, &value) ? value : FAILS;
}

static void expressions_follow_dwarf(void **state)
{
	static const struct example {
		int64_t value;
		uint8_t bytes[16];
		size_t length;
	} rows[] = {
		{ 2, BYTES(OP(lit3), OP(lit5), OP(swap), OP(minus)) },
		{ 3, BYTES(OP(lit3), OP(lit4), OP(lit5), OP(pick), 2) },
		{ 4, BYTES(OP(lit3), OP(lit4), OP(lit5), OP(rot)) },
		{ 5, BYTES(OP(lit3), OP(lit4), OP(lit5), OP(rot), OP(drop), OP(drop)) },
		{ FAILS, BYTES(OP(lit3), OP(lit4), OP(rot)) },
		{ 7, BYTES(MINUS(7), OP(abs)) },
		{ -4, BYTES(MINUS(7), OP(lit1), OP(shra)) },
		{ -1, BYTES(MINUS(7), OP(const1u), 64, OP(shra)) },
		{ -3, BYTES(MINUS(7), OP(lit2), OP(div)) },
		{ INT64_MIN, BYTES(OP(lit1), OP(const1u), 63, OP(shl), MINUS(1), OP(div)) },
		{ 1, BYTES(MINUS(7), OP(lit4), OP(mod)) },
		{ FAILS, BYTES(OP(lit1), OP(lit0), OP(mod)) },
		{ 0x4455, BYTES(OP(breg0) + ARCH_SP, 0, OP(deref_size), 2) },
		{ FAILS, BYTES(OP(breg0) + ARCH_SP, 0, OP(deref_size), 9) },
		{ 3, BYTES(OP(lit3), OP(skip), 2, 0, OP(const1u), 4) },
		{ FAILS, BYTES(OP(lit3), OP(skip), 1, 0, OP(const1u), 4, OP(nop)) },
		{ FAILS, BYTES(OP(lit3), OP(skip), 0xfd, 0xff) },
		{ FAILS, BYTES(OP(lit3), OP(skip), 1, 0) },
		{ FAILS, BYTES(OP(lit3), OP(const2u), 1) },
		{ 0xfffe, BYTES(OP(const2u), 0xfe, 0xff) },
		{ -2, BYTES(OP(const4s), 0xfe, 0xff, 0xff, 0xff) },
		{ -128, BYTES(OP(consts), 0x80, 0x7f) },
		{ STACK - 1, BYTES(OP(bregx), ARCH_SP, 0x7f) },
		{ -3, BYTES(OP(lit3), OP(lit1), OP(bra), 1, 0, OP(lit4), OP(neg)) },
		{ -4, BYTES(OP(lit3), OP(lit0), OP(bra), 1, 0, OP(lit4), OP(neg)) },
	};
	struct frame_table *table;
	struct object *object;
	struct buffer lines;

	(void)state;
	buffer_init(&lines);
	for (each_row(row, rows)) {
		fprintf(lines.stream, "\nfunction .cfi_escape %d, %zu", DW_CFA_def_cfa_expression,
			row->length);
		for (size_t i = 0; i < row->length; i++)
			fprintf(lines.stream, ", %d", row->bytes[i]);
	}
	buffer_length(&lines);
	assemble(".eh_frame", lines.bytes);
	buffer_deinit(&lines);
	object = open_object("file");
	table = frame_table_create(object_elf(object), NULL);
	for (each_row(row, rows))
		assert_int_equal(cfa_at(table, TEXT + (row - rows)), row->value);
	frame_table_destroy(table);
	object_release(object);
}

static struct rule first_rule(void)
{
	struct object *object = open_object("file");
	struct frame_table *table = frame_table_create(object_elf(object), NULL);
	struct rule rule = *frame_table_rule(table, TEXT, false);

	frame_table_destroy(table);
	object_release(object);
	return rule;
}

static void only_the_slot_at_the_frame_pointer_makes_a_frame_record(void **state)
{
	(void)state;
	for (int offset = 0; offset <= WORD; offset += WORD) {
		char *line =
			xasprintf("function .cfi_escape %d, 3, %d, 0x78, %d, %d, %d, 2, %d, %d",
				  DW_CFA_def_cfa_expression, OP(breg0) + ARCH_FP, OP(deref),
				  DW_CFA_expression, ARCH_FP, OP(breg0) + ARCH_FP, offset);

		assemble(".eh_frame", line);
		assert_int_equal(first_rule().flags, offset ? 0 : RULE_KEEPS_FP);
		free(line);
	}
}

/* DWARF forbids this, but libgcrypt's assembly does it, and libgcc and readelf understand. */
static void the_cfa_can_go_back_from_an_expression_to_a_register(void **state)
{
	(void)state;
	assemble(".eh_frame", ".cfi_startproc; .cfi_def_cfa 0, 56; .cfi_offset 16, -8\n"
			      ".cfi_escape 0x0f, 1, 0x30; .cfi_def_cfa_register 7\n"
			      ".byte 0; .cfi_endproc");
	if (!ARCH_IS_X86)
		skip();
	assert_int_equal(first_rule().kind, RULE_OFFSETS);
	assert_int_equal(first_rule().cfa_offset, 56);
}

static void drop_section_headers(void)
{
	int fd = open("file", O_RDWR | O_CLOEXEC);
	Elf64_Ehdr header;

	assert_int_equal(read(fd, &header, sizeof(header)), sizeof(header));
	header.e_shoff = header.e_shnum = header.e_shstrndx = 0;
	assert_int_equal(pwrite(fd, &header, sizeof(header), 0), sizeof(header));
	close(fd);
}

#define REPEATED(count, text) \
	".cfi_startproc; .rept " #count "; " text "; .endr; .byte 0; .cfi_endproc"

static void costly_or_damaged_cfi_is_not_used(void **state)
{
	static const struct {
		const char *lines;
		bool is_used;
	} rows[] = {
		{ "function .cfi_undefined 100000000", true },
		{ "function .cfi_offset 3, -0x100000000", false },
		{ "function .cfi_escape 0x0b",
		  false }, /* restores a state that was not remembered */
		{ "function .cfi_escape 0x3f", false }, /* no such instruction */
		{ "function .cfi_escape 0x0f, 100", false }, /* an expression runs past the end */
		{ ".cfi_startproc; .cfi_return_column 99; .byte 0; .cfi_endproc", false },
		{ REPEATED(64, ".cfi_remember_state"), true },
		{ REPEATED(65, ".cfi_remember_state"), false },
		{ REPEATED(65, ".cfi_remember_state; .cfi_restore_state"), true },
	};

	(void)state;
	for (each_row(row, rows)) {
		assemble(".debug_frame", row->lines);
		assert_int_equal(first_rule().kind != RULE_NONE, row->is_used);
		assemble(".eh_frame", row->lines);
		assert_int_equal(first_rule().kind != RULE_NONE, row->is_used);
		drop_section_headers();
		assert_int_equal(first_rule().kind != RULE_NONE, row->is_used);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		test_in_folder(expressions_follow_dwarf),
		test_in_folder(only_the_slot_at_the_frame_pointer_makes_a_frame_record),
		test_in_folder(the_cfa_can_go_back_from_an_expression_to_a_register),
		test_in_folder(costly_or_damaged_cfi_is_not_used),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
