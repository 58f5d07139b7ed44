// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Operands as literal text, against files whose symbols lie at known addresses. */
#include "point_files.h"

#include "base/buffer.h"
#include "providers/usdt/operand.h"

#define SITE 0x10000

struct row {
	const char *text, *meaning;
};

/* The data is at 0x21100. The thread's block has 20 bytes, aligned to 16. */
static const char data_source[] = ".text; .globl _start; _start: nop\n"
				  ".data; .skip 8; var: .skip 8; twice: count.0: .skip 8\n"
				  ".globl shared; .type shared, %object; shared: .skip 8\n"
				  ".section .tdata,\"awT\"; .balign 16; .skip 4; own: .skip 16\n";

static void describe_fetch(FILE *out, const struct dtp_fetch *fetch)
{
	fputs(fetch->load_bytes ? "[" : "", out);
	fputs(fetch->flags & DTP_FETCH_THREAD ? "tp+" : "", out);
	if (fetch->base == DTP_REG_PC)
		fputs("pc+", out);
	else if (fetch->base)
		fprintf(out, "r%d+", fetch->base - 1);
	if (fetch->index)
		fprintf(out, "r%d%s%s*%d+", fetch->index - 1,
			fetch->flags & DTP_FETCH_INDEX_S32 ? "s" : "",
			fetch->flags & DTP_FETCH_INDEX_U32 ? "u" : "", 1 << fetch->shift);
	fprintf(out, fetch->offset > 0xff ? "%#llx" : "%lld", fetch->offset);
	if (fetch->load_bytes)
		fprintf(out, "]%d", fetch->load_bytes);
}

static void describe(FILE *out, const struct argument_spec *argument)
{
	if (argument->unsupported) {
		fputs(argument->unsupported, out);
		return;
	}
	fprintf(out, "%c%d ", argument->is_signed ? 's' : 'u', argument->bytes);
	describe_fetch(out, &argument->fetch);
	if (argument->shift)
		fprintf(out, ">>%d", argument->shift);
}

static void check_row(const struct operand_site *site, const struct row *row)
{
	struct argument_spec arguments[DTP_MAX_FETCHES];
	size_t count = operands_parse(site, row->text, arguments);
	struct buffer buffer;
	char *meaning;

	buffer_init(&buffer);
	for (size_t i = 0; i < count; i++) {
		fputs(i ? "; " : "", buffer.stream);
		describe(buffer.stream, &arguments[i]);
	}
	meaning = buffer_finish(&buffer);
	assert_string_equal(meaning, row->meaning);
	free(meaning);
	/* The sanitizers watch every way to cut it short. */
	for (size_t length = strlen(row->text); length--;) {
		char *cut = strndup(row->text, length);

		assert_in_range(operands_parse(site, cut, arguments), 0, DTP_MAX_FETCHES);
		free(cut);
	}
}

static void check_rows(const char *command, const char *code, const struct row *rows, size_t count)
{
	struct arena arena = {};
	struct linkage linkage;
	struct point_file file;

	write_file("data.s", data_source);
	write_file("more.s", code);
	shell("%s -Wl,-Ttext=%#x,-Tdata=0x21100,--section-start=.got=0x30008 -o file data.s more.s",
	      command, SITE);
	file = open_points("file");
	linkage_init(&linkage, file.binary);
	for (size_t i = 0; i < count; i++)
		check_row(&(struct operand_site){ &linkage, &arena, SITE }, &rows[i]);
	linkage_deinit(&linkage);
	arena_deinit(&arena);
	close_points(file);
}

#define CLANG_X86 "clang --target=x86_64-linux-gnu -fuse-ld=lld -nostdlib -Wl,-z,norelro"

static void x86_64_in_a_program(void **state)
{
	static const struct row rows[] = {
		{ "", "" },
		{ ":", "" },
		{ "-4@$-5 8@$0x10 1@$200", "s4 -5; u8 16; u1 200" },
		{ "8@$-9223372036854775808", "u8 -9223372036854775808" },
		{ "8@$var+4", "u8 pc+0x1110c" },
		{ "8@%rax -4@%edx 2@%cx -1@%bl", "u8 r0+0; s4 r1+0; u2 r2+0; s1 r3+0" },
		{ "1@%sil 2@%di 4@%ebp 8@%rsp", "u1 r4+0; u2 r5+0; u4 r6+0; u8 r7+0" },
		{ "1@%r8b 2@%r10w 4@%r12d 8@%r15", "u1 r8+0; u2 r10+0; u4 r12+0; u8 r15+0" },
		{ "-1@%ah 1@%bh 1@%ch 1@%dh", "s1 r0+0>>8; u1 r3+0>>8; u1 r2+0>>8; u1 r1+0>>8" },
		{ "-4@%rsi -8@%esi", "s4 r4+0; s4 r4+0" },
		{ "%rdi -8(%rbp) $3", "s8 r5+0; s8 [r6+-8]8; s8 3" },
		{ "-4f@%eax 8f@8(%rsp)", "u4 r0+0; u8 [r7+8]8" },
		{ "2@(%rax) 1@(%rax,%rbx)", "u2 [r0+0]2; u1 [r0+r3*1+0]1" },
		{ "-4@-4(%rax,%r9,4) 8@16(,%rdx,8)", "s4 [r0+r9*4+-4]4; u8 [r1*8+16]8" },
		{ "4@var(%rip) 4@var+4(%rip)", "u4 [pc+0x11108]4; u4 [pc+0x1110c]4" },
		{ "4@4+var(%rip) 4@var-4(%rip)", "u4 [pc+0x1110c]4; u4 [pc+0x11104]4" },
		{ "4@-4+var(%rip) 4@count.0(%rip)", "u4 [pc+0x11104]4; u4 [pc+0x11110]4" },
		{ "4@var 4@65536", "u4 [pc+0x11108]4; u4 [0x10000]4" },
		{ "1@var(%rdi) 4@var(,%rdi,4)", "u1 [pc+r5*1+0x11108]1; u4 [pc+r5*4+0x11108]4" },
		{ "4@var(%rax,%rdi,4)", "u4 [r0+r5*4+0x21108]4" },
		{ "4@%fs:own@tpoff 4@%fs:own@TPOFF+4", "u4 [tp+-28]4; u4 [tp+-24]4" },
		{ "4@%fs:8+own@tpoff(,%rax,4)", "u4 [tp+r0*4+-20]4" },
		{ "8@%fs:40 4@%fs:(%rax)", "u8 [tp+40]8; u4 [tp+r0+0]4" },
		{ "4@own@tpoff(%rax) 4@own@dtpoff(%rax)", "u4 [r0+-28]4; u4 [r0+-28]4" },
		{ "8@var@GOTPCREL(%rip)", "u8 pc+0x11108" },
		{ "8f@%xmm0 4@%eax", "8f@%xmm0 is not in a general register; u4 r0+0" },
		{ "16@(%rax)", "16@(%rax) is not of 1, 2, 4 or 8 bytes" },
		{ "8f@.LC0(%rip)", ".LC0 is a label that the assembler dropped" },
		{ "4@gone(%rip)", "gone is not in the symbol table" },
		{ "4@twice(%rip)", "twice is the name of several symbols" },
		{ "4@own(%rip)", "own is another kind of symbol" },
		{ "4@8(%rip)", "4@8(%rip) is in an unknown form" },
		{ "4@%gs:8", "4@%gs:8 is in an unknown form" },
		{ "4@(%eax)", "4@(%eax) is in an unknown form" },
		{ "4@(%rax,%rbx,3)", "4@(%rax,%rbx,3) is in an unknown form" },
		{ "4@var-shared(%rip)", "4@var-shared(%rip) is in an unknown form" },
		{ "8@$99999999999999999999", "8@$99999999999999999999 is in an unknown form" },
		{ "4@DWORD PTR [rbp-4] 4@5",
		  "4@DWORD PTR [rbp-4] is in an unknown form; 4@5 is in an unknown form" },
		{ "$1 $2 $3 $4 $5 $6 $7 $8 $9 $10 $11 $12 $13",
		  "s8 1; s8 2; s8 3; s8 4; s8 5; s8 6; s8 7; s8 8; s8 9; s8 10; s8 11; s8 12" },
	};

	(void)state;
	check_rows(CLANG_X86 " -static", ".data; twice: .skip 8\n", rows, ARRAY_SIZE(rows));
}

static void x86_64_in_a_library(void **state)
{
	static const struct row rows[] = {
		{ "4@var(%rip)", "u4 [pc+0x11108]4" },
		{ "4@own@dtpoff(%rax)", "u4 [r0+4]4" },
		{ "8@shared@GOTPCREL(%rip)", "u8 [pc+0x20008]8" },
		{ "4@shared(%rip)", "shared may be defined by another file" },
		{ "4@%fs:own@tpoff", "own has no fixed place in a thread" },
		{ "4@var(%rax,%rdi,4)", "4@var(%rax,%rdi,4) is in an unknown form" },
	};

	(void)state;
	check_rows(CLANG_X86 " -shared", "mov shared@GOTPCREL(%rip), %rax\n", rows,
		   ARRAY_SIZE(rows));
}

static void arm64(void **state)
{
	static const struct row rows[] = {
		{ "-4@5 -4@-5 8@#16", "s4 5; s4 -5; u8 16" },
		{ "8@x0 -4@x19 -8@w30 8@sp", "u8 r0+0; s4 r19+0; s4 r30+0; u8 r31+0" },
		{ "8@xzr -4@wzr", "u8 0; s4 0" },
		{ "-4@[sp, 12] 8@[x29, #-8] 1@[x1]", "s4 [r31+12]4; u8 [r29+-8]8; u1 [r1+0]1" },
		{ "[sp, 12] x1 [x0,8]", "s8 [r31+12]8; s8 r1+0; s8 [r0+8]8" },
		{ "1@[x0, x1] 8@[x0, x1, lsl 3]", "u1 [r0+r1*1+0]1; u8 [r0+r1*8+0]8" },
		{ "4@[x0, w1, sxtw 2] 4@[x0, w1, uxtw #2]", "u4 [r0+r1s*4+0]4; u4 [r0+r1u*4+0]4" },
		{ "1@[x0, w1, sxtw] 2@[x0,x1,lsl #1]", "u1 [r0+r1s*1+0]1; u2 [r0+r1*2+0]2" },
		{ "4@[x0, #:lo12:var] 4@[x0, :lo12:var+4]", "u4 [r0+0x108]4; u4 [r0+0x10c]4" },
		{ "8@[x0, #:got_lo12:shared]", "u8 [r0+8]8" },
		{ "4@[x0, #:lo12:.LANCHOR0+4]", ".LANCHOR0 is a label that the assembler dropped" },
		{ "8f@d0", "8f@d0 is not in a general register" },
		{ "8@x31", "8@x31 is in an unknown form" },
		{ "8@[x0, 8]!", "8@[x0, 8]! is in an unknown form" },
		{ "8@[x0], 8 4@w2", "8@[x0], 8 is in an unknown form; u4 r2+0" },
		{ "8@[x0, w1]", "8@[x0, w1] is in an unknown form" },
		{ "8@[x0, x1, lsl 5]", "8@[x0, x1, lsl 5] is in an unknown form" },
	};

	(void)state;
	check_rows(CLANG_ARM64 " -shared -Wl,-z,norelro,-z,max-page-size=4096",
		   "adrp x0, :got:shared; ldr x0, [x0, :got_lo12:shared]\n", rows,
		   ARRAY_SIZE(rows));
}

static void values_are_cut_and_extended(void **state)
{
	static const struct {
		struct argument_spec argument;
		uint64_t value;
	} rows[] = {
		{ { .bytes = 8, .is_signed = true }, 0x81828384f5067788 },
		{ { .bytes = 4 }, 0xf5067788 },
		{ { .bytes = 4, .is_signed = true }, 0xfffffffff5067788 },
		{ { .bytes = 2, .is_signed = true }, 0x7788 },
		{ { .bytes = 1, .is_signed = true }, 0xffffffffffffff88 },
		{ { .bytes = 1, .shift = 8, .is_signed = true }, 0x77 },
	};

	(void)state;
	for (each_row(row, rows))
		assert_int_equal(argument_spec_value(&row->argument, 0x81828384f5067788),
				 row->value);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		test_in_folder(x86_64_in_a_program),
		test_in_folder(x86_64_in_a_library),
		test_in_folder(arm64),
		cmocka_unit_test(values_are_cut_and_extended),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
