// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Our CFI parser against libdw's. It checks the unwinder's test programs at a spread of
 * addresses. Given files as arguments, it checks those at every address of their code instead.
 */
#include <dwarf.h>
#include <elfutils/libdw.h>

#include "unwind_files.h"
#include "binary/cfi/program.h"

#define MAX_QUICK_ADDRESSES 20000

static char **named_files;

static bool is_same_expression(const struct location *ours, const Dwarf_Op *ops, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (ops[i].offset >= ours->expression_size ||
		    ours->expression[ops[i].offset] != ops[i].atom)
			return false;
	return count;
}

static bool is_same_cfa(const struct location *ours, Dwarf_Frame *frame)
{
	Dwarf_Op *ops;
	size_t count;

	if (dwarf_frame_cfa(frame, &ops, &count) || !count)
		return ours->kind == LOCATION_UNCHANGED;
	if (ours->kind == LOCATION_EXPRESSION)
		return is_same_expression(ours, ops, count);
	return ours->kind == LOCATION_REGISTER && count == 1 && ops->atom == DW_OP_bregx &&
	       ops->number == ours->reg && (int64_t)ops->number2 == ours->offset;
}

/* libdw makes an expression of every rule, and fills in the ABI's where the CFI is silent. */
static bool is_same_register(const struct row *row, Dwarf_Frame *frame, int reg)
{
	const struct location *ours = &row->regs[reg];
	Dwarf_Op scratch[3], *ops;
	bool is_value;
	size_t count;

	assert_int_equal(dwarf_frame_register(frame, reg, scratch, &ops, &count), 0);
	if (!count && reg == row->return_column)
		return ours->kind == (ops ? LOCATION_UNDEFINED : LOCATION_UNCHANGED);
	if (!count)
		return ours->kind == LOCATION_UNCHANGED || ours->kind == LOCATION_UNDEFINED;
	if (ops->atom == DW_OP_regx)
		return ours->kind == LOCATION_REGISTER && ours->reg == ops->number && !ours->offset;
	is_value = ops[count - 1].atom == DW_OP_stack_value;
	count -= 1 + is_value;
	if (ours->kind == LOCATION_UNCHANGED)
		return reg == ARCH_SP && is_value && !count;
	if (ours->is_in_memory == is_value)
		return false;
	if (ours->kind == LOCATION_EXPRESSION)
		return is_same_expression(ours, ops + 1, count);
	return ours->kind == LOCATION_CFA && count <= 1 &&
	       ours->offset == (count ? (int64_t)ops[1].number : 0);
}

/* Returns whether the address has CFI. */
static bool compare_at(struct cfi_section *ours, Dwarf_CFI *theirs, uint64_t address)
{
	Dwarf_Frame *frame = NULL;
	bool is_signal, is_same;
	struct row row;
	bool has_row = cfi_row(ours, address, &row);

	is_same = has_row == !dwarf_cfi_addrframe(theirs, address, &frame);
	if (is_same && has_row) {
		is_same = dwarf_frame_info(frame, NULL, NULL, &is_signal) == row.return_column &&
			  is_signal == row.is_signal && is_same_cfa(&row.cfa, frame);
		for (int reg = 0; reg < ROW_COLUMNS; reg++)
			is_same = is_same && is_same_register(&row, frame, reg);
	}
	free(frame);
	if (!is_same)
		fail_msg("the rows for %#lx differ", address);
	return has_row;
}

/* Closes our section, and returns how many of the addresses have CFI. */
static size_t compare_sections(Elf *elf, struct cfi_section *ours, Dwarf_CFI *theirs)
{
	GElf_Phdr code;
	size_t rows = 0;

	for (int i = 0; segment_next(elf, PT_LOAD, &i, &code);) {
		uint64_t stride = named_files ? 1 : 1 + code.p_memsz / MAX_QUICK_ADDRESSES;

		for (uint64_t at = 0; code.p_flags & PF_X && at < code.p_memsz; at += stride)
			rows += compare_at(ours, theirs, code.p_vaddr + at);
	}
	cfi_close(ours);
	return rows;
}

/* The two have a handle each, so that each unpacks a compressed section for itself. */
static void compare_file(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	Elf *ours = elf_begin(fd, ELF_C_READ, NULL), *theirs = elf_begin(fd, ELF_C_READ, NULL);
	Dwarf *dwarf = dwarf_begin_elf(theirs, DWARF_C_READ, NULL);
	Dwarf_CFI *eh_frame = dwarf_getcfi_elf(theirs);
	size_t eh_rows, debug_rows;

	assert_non_null(ours);
	eh_rows = compare_sections(ours, cfi_open_eh_frame(ours), eh_frame);
	debug_rows = compare_sections(ours, cfi_open_debug_frame(ours), dwarf_getcfi(dwarf));
	print_message("%s: %zu addresses agree in .eh_frame, %zu in .debug_frame\n", path, eh_rows,
		      debug_rows);
	assert_true(eh_rows + debug_rows);
	dwarf_cfi_end(eh_frame);
	dwarf_end(dwarf);
	elf_end(theirs);
	elf_end(ours);
	close(fd);
}

/* The static program has all that glibc's assembly says, and no .eh_frame_hdr. */
static void rows_agree_with_libdw(void **state)
{
	static const char *const programs[] = { "plain", "lld", "static", "debug-frame", "go" };

	(void)state;
	elf_version(EV_CURRENT);
	for (char **path = named_files; path && *path; path++)
		compare_file(*path);
	for (size_t i = 0; !named_files && i < ARRAY_SIZE(programs); i++)
		compare_file(stepped_path(programs[i]));
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(rows_agree_with_libdw) };

	named_files = argc > 1 ? argv + 1 : NULL;
	return cmocka_run_group_tests(tests, NULL, NULL);
}
