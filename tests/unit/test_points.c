// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Which points a file has, and what is said of their risks. */
#include "point_files.h"

#include "providers/code/routine.h"

#include "base/buffer.h"

#define SDT_INCLUDE "-idirafter /usr/include/$(gcc -print-multiarch)"

static const char notes_source[] =
	"#define _SDT_HAS_SEMAPHORES 1\n"
	"#include <sys/sdt.h>\n"
	"#define SEMAPHORE __attribute__((section(\".probes\"))) unsigned short\n"
	"SEMAPHORE demo_a__b___c_semaphore = 0x1234, demo_gone_semaphore;\n"
	"static volatile int level;\n"
	"void first(void) { DTRACE_PROBE(demo, a__b___c); }\n"
	"void unused(void) { level = 1; DTRACE_PROBE(demo, gone); }\n"
	"int main(int n, char **v) { first(); DTRACE_PROBE2(demo, a__b___c, n, level); return 0; }\n";

static void build_notes(const char *compiler)
{
	write_file("notes.c", notes_source);
	shell("%s -O2 -fno-inline -o program notes.c " SDT_INCLUDE, compiler);
}

static uint16_t word_at(struct point_file file, uint64_t offset)
{
	uint16_t word = 0;

	assert_true(object_read(file.object, offset, &word, sizeof(word)));
	return word;
}

static void check_notes(size_t count, const char *obstacle)
{
	struct point_file file = open_points("program");
	struct spec_list list = usdt_probes(file.points);
	const struct probe_spec *point = need_point(list, "first", "a-b-_c");
	const struct probe_spec *entry = need_point(pid_probes(file.points), "first", "entry");

	assert_string_equal(probe_index_obstacle(file.points) ?: "", obstacle);
	assert_int_equal(list.count, count);
	assert_true(list.items[0].offset < list.items[1].offset);
	assert_string_equal(point->provider, "demo");
	assert_int_equal(point->argument_count, 0);
	assert_int_equal(word_at(file, point->semaphore), 0x1234);
	if (!*obstacle)
		assert_int_equal(entry->offset, point->offset);
	assert_int_equal(entry->semaphore, entry->offset == point->offset ? point->semaphore : 0);
	assert_int_equal(need_point(list, "main", "a-b-_c")->argument_count, 2);
	close_points(file);
}

static void notes_of_each_linker_and_machine(void **state)
{
	(void)state;
	build_notes("gcc");
	check_notes(3, "");
	build_notes("gcc -no-pie -fuse-ld=gold");
	check_notes(3, "");
	build_notes("clang -fuse-ld=lld");
	check_notes(3, "");
	build_notes("gcc -m32 -fno-pie -no-pie");
	check_notes(3, "is a 32-bit program");
	build_notes(CLANG_ARM64 " -Wl,-emain");
	check_notes(3, "is for another kind of machine");
}

static void discarded_sites_are_skipped(void **state)
{
	(void)state;
	write_file("script", "SECTIONS { /DISCARD/ : { *(.text.unused) } } INSERT BEFORE .text;\n");
	build_notes("clang -fuse-ld=lld -ffunction-sections -Wl,--no-rosegment,-Tscript");
	shell("readelf -n program | grep -q 'Name: gone'");
	check_notes(2, "");
}

/* As after prelink: the note's three addresses all lie 0x5000 off. */
static void notes_follow_their_base(void **state)
{
	struct point_file file;
	struct spec_list list;

	(void)state;
	write_file("moved.s",
		   ".macro note site, name\n"
		   ".long 8, 2f - 1f, 3; .asciz \"stapsdt\"\n"
		   "1: .quad \\site + 0x5000, base + 0x5000, count + 0x5000\n"
		   ".asciz \"demo\", \"\\name\", \"\"; 2: .balign 4\n"
		   ".endm\n"
		   ".text; .globl _start; _start: ret; site: nop; ret\n"
		   ".data; .balign 2; count: .short 0x1234; datum: nop\n"
		   ".section .stapsdt.base, \"a\"; base: .byte 0\n"
		   ".section .note.stapsdt, \"\", %note; .balign 4\n"
		   "note site, moved; note site, moved; note datum, data; note _start, no_nop\n");
	shell("gcc -nostdlib -static -o program moved.s");
	file = open_points("program");
	list = usdt_probes(file.points);
	assert_int_equal(list.count, 1);
	assert_int_equal(list.items->offset,
			 object_file_offset(file.object, address_of("program", "site")));
	assert_int_equal(word_at(file, list.items->semaphore), 0x1234);
	close_points(file);
}

static void check_level(const char *function, const char *problem)
{
	struct point_file file = open_points("program");
	struct spec_list list = usdt_probes(file.points);
	const struct probe_spec *point = list.items;

	while (!point->argument_count)
		point++;
	assert_string_equal(point->function, function);
	assert_string_equal(point->arguments[1].unsupported ?: "", problem);
	close_points(file);
}

static void stripped_names_come_from_a_debug_file(void **state)
{
	(void)state;
	build_notes("gcc -rdynamic");
	shell("objcopy --only-keep-debug program debug && strip program");
	check_level("main", "level is not in the symbol table");
	build_notes("gcc");
	shell("objcopy --only-keep-debug program debug && strip program");
	check_level("", "level is not in the symbol table");
	shell("objcopy --add-gnu-debuglink=debug program");
	check_level("main", "");
}

static void clang_arm64_operands_are_all_known(void **state)
{
	static const char *const levels[] = { "-O0", "-O2", "-O2 -DSTAP_SDT_ARG_CONSTRAINT=nr" };

	(void)state;
	write_file("arm.c",
		   "#include <sys/sdt.h>\n"
		   "static volatile short level;\n"
		   "void f(int *p, int i) { DTRACE_PROBE5(a, b, p, i, p[i], level, -3); }\n");
	for (each_row(level, levels)) {
		static const int sizes[] = { 8, -4, -4, -2, -4 };
		const struct argument_spec *argument;
		struct point_file file;

		shell(CLANG_ARM64 " %s -shared -o program arm.c " SDT_INCLUDE, *level);
		file = open_points("program");
		argument = need_point(usdt_probes(file.points), "f", "b")->arguments;
		for (each_row(size, sizes), argument++) {
			assert_string_equal(argument->unsupported ?: "", "");
			assert_int_equal(argument->is_signed ? -argument->bytes : argument->bytes,
					 *size);
		}
		close_points(file);
	}
}

/* As "entry /return". */
static void assert_functions(const char *path, const char *prefix, const char *expected)
{
	struct point_file file = open_points(path);
	struct spec_list list = pid_probes(file.points);
	struct buffer buffer;
	char *text;

	buffer_init(&buffer);
	for (const struct probe_spec *point = list.items; point < list.items + list.count; point++)
		if (!strncmp(point->symbol, prefix, strlen(prefix)))
			fprintf(buffer.stream, "%s%s ", point->kind == PROBE_RETURN ? "/" : "",
				point->function);
	text = buffer_finish(&buffer);
	assert_string_equal(text, expected);
	free(text);
	close_points(file);
}

static void functions_and_what_is_left_out(void **state)
{
	(void)state;
	write_file(
		"f.s",
		".macro name name, binding=globl, type=function\n"
		".\\binding \"\\name\"; .type \"\\name\", %\\type; .size \"\\name\", 1; \"\\name\":\n"
		".endm\n"
		"name __GI_read, local; name __read; name read, weak; ret\n"
		"name old@V1, local; name old@V2, local; ret\n"
		"name _ZN1aC1Ev; name _ZN1aC2Ev; ret\n"
		"name read.cold, local; ret; name read.part.0, local; ret\n"
		"name pick, local; name chosen, globl, gnu_indirect_function; ret\n"
		"label: ret; name table, local, object; ret\n"
		"untyped: .cfi_startproc; ret; .cfi_endproc\n"
		"name pushed; .cfi_startproc; .cfi_adjust_cfa_offset 16; ret; .cfi_endproc\n"
		"name outermost; .cfi_startproc; .cfi_undefined rip; ret; .cfi_endproc\n"
		"name begin; ret; name _dl_debug_state; ret\n"
		"name alias; name __sigsetjmp; ret\n");
	shell("gcc -shared -nostdlib -Wl,-ebegin -o f.so f.s");
	assert_functions(
		"f.so", "",
		"read __read /read /__read old /old a::a() /a::a() read.part.0 /read.part.0 "
		"untyped /untyped pushed outermost begin "
		"alias __sigsetjmp /alias /__sigsetjmp ");
}

static void a_reshaped_copy_has_no_arguments_under_its_source_name(void **state)
{
	struct point_file file;
	struct spec_list list;

	(void)state;
	write_file("f.s", ".irp name, scale.constprop.0, own.lto_priv.0\n"
			  ".type \\name, %function; \\name: ret; .size \\name, 1\n.endr\n");
	shell("gcc -shared -nostdlib -o f.so f.s");
	file = open_points("f.so");
	list = pid_probes(file.points);
	assert_non_null(need_point(list, "scale", "entry")->arguments[0].unsupported);
	assert_non_null(need_point(list, "scale", "return")->arguments[1].unsupported);
	assert_null(need_point(list, "scale", "return")->arguments[0].unsupported);
	assert_null(need_point(list, "scale.constprop.0", "entry")->arguments[0].unsupported);
	assert_null(need_point(list, "own", "entry")->arguments[0].unsupported);
	close_points(file);
}

static void instrumented_programs_have_both_hooks(void **state)
{
	static const char *const flags[] = { "", "-fuse-ld=lld", "-fcf-protection -Wl,-z,ibtplt" };

	(void)state;
	for (each_row(flag, flags)) {
		char *all = xasprintf("-finstrument-functions %s", *flag);

		build_program("program", all);
		assert_functions("program", "__cyg_profile_func_en", "__cyg_profile_func_enter ");
		assert_functions("program", "__cyg_profile_func_ex", "__cyg_profile_func_exit ");
		assert_functions("program", "puts", "");
		free(all);
	}
	build_program("program", "-finstrument-functions -static");
	assert_functions("program", "__cyg", "");
	write_file("own.c", "void __cyg_profile_func_enter(void) {}\n"
			    "void __cyg_profile_func_exit(void) { __cyg_profile_func_enter(); }\n");
	shell("gcc -w -shared -fPIC -o own.so own.c");
	assert_functions("own.so", "__cyg_profile_func_en",
			 "__cyg_profile_func_enter /__cyg_profile_func_enter ");
}

static void libc_is_named_as_in_stacks(void **state)
{
	struct function_symbol found;
	struct point_file file;
	struct spec_list list;
	uint64_t address;
	size_t renamed = 0;

	(void)state;
	shell("ln -s $(gcc -print-file-name=libc.so.6) libc");
	file = open_points("libc");
	list = pid_probes(file.points);
	for (size_t i = 0; i < list.count; i++) {
		if (i && list.items[i].offset == list.items[i - 1].offset)
			continue;
		assert_true(!i || list.items[i].offset > list.items[i - 1].offset);
		assert_true(object_link_address(file.object, list.items[i].offset, 1, &address));
		assert_true(binary_find_function(file.binary, address, &found));
		/* A name that an IFUNC has too is left out, and the next one stands in. */
		if (strcmp(list.items[i].function, found.name) != 0) {
			assert_null(find_point(list, found.name, "entry"));
			renamed++;
		}
	}
	assert_in_range(renamed, 0, 20);
	assert_null(find_point(list, "strlen", "entry"));
	assert_null(find_point(list, "__cyg_profile_func_enter", "entry"));
	close_points(file);
}

static void files_that_load_libraries(void **state)
{
	const struct {
		const char *command;
		bool loads;
	} rows[] = {
		{ "cp $(gcc -print-file-name=libc.so.6) file", false },
		{ "cp /lib64/ld-linux-x86-64.so.2 file", true },
		{ "gcc -o file plain.c -static", true },
		{ "gcc -o file plain.c -static -s", false },
	};
	struct loader_hook hook;

	(void)state;
	write_file("plain.c", PROGRAM_SOURCE);
	for (each_row(row, rows)) {
		struct point_file file;

		shell("rm -f file && %s", row->command);
		file = open_points("file");
		assert_int_equal(probe_index_loader_hook(file.points, &hook), row->loads);
		close_points(file);
	}
}

/* Each exit as a letter for its kind, with its offset, or else the obstacle. */
static void assert_exits(struct point_file file, const char *function, const char *expected)
{
	uint64_t start = need_point(pid_probes(file.points), function, "return")->address;
	const struct routine *routine = routine_read(pid_code_map(file.points), start);
	struct buffer buffer;
	char *text;

	buffer_init(&buffer);
	fputs(routine->obstacle ?: "", buffer.stream);
	for (const struct routine_exit *exit = routine->exits;
	     exit < routine->exits + routine->exit_count; exit++)
		fprintf(buffer.stream, "%c%s%d ", "rtis"[exit->kind],
			exit -> is_conditional ? "?" : "", (int)(exit->address - start));
	text = buffer_finish(&buffer);
	assert_string_equal(text, expected);
	free(text);
}

#define FUNCTION_MACROS \
	".macro f name; .globl \\name; .protected \\name; .type \\name, %function; \\name:\n.endm\n" \
	".macro e name; .size \\name, .-\\name\n.endm\n"

static void exits_on_x86_64(void **state)
{
	static const char *const strips[] = { "", "-s" };

	(void)state;
	write_file("f.s", FUNCTION_MACROS
		   "f leaf; ret; e leaf\n"
		   "f immediate; mov $0xc3c3c3c3, %eax; ret; e immediate\n"
		   "f constant; lea 1f(%rip), %rax; ret; 1: .byte 0xc3, 0xc3; e constant\n"
		   "f tails; {disp32} jz leaf; jc tails; jmp *%rax; e tails\n"
		   "f table; notrack jmp *%rax; ret; nop; ret; e table\n"
		   "f mixed; lea 1f(%rip), %rdx; jmp *%rax; ret; 1: .byte 0xc3; e mixed\n"
		   "f after_call; lea 1f(%rip), %rdi; call leaf; 1: .byte 0xc3; e after_call\n"
		   "f overlap; jz 1f + 1; 1: mov $0xc3, %al; ret; e overlap\n"
		   "f falls; xor %eax, %eax; e falls\n"
		   "f far; lretq; e far\n"
		   "f outer; nop; f inner; ret; e inner; e outer\n"
		   ".type hot.cold, %function; hot.cold: .cfi_startproc; .cfi_def_cfa_offset 16\n"
		   "pop %rbx; .cfi_def_cfa_offset 8; ret; .cfi_endproc; e hot.cold\n"
		   "f hot; .cfi_startproc; push %rbx; .cfi_def_cfa_offset 16; jz hot.cold\n"
		   "pop %rbx; .cfi_def_cfa_offset 8; ret; .cfi_endproc; e hot\n"
		   "f labels; .cfi_startproc; push %rbx; .cfi_def_cfa_offset 16\n"
		   "lea 1f(%rip), %rax; jmp *%rax\n"
		   "1: pop %rbx; .cfi_def_cfa_offset 8; ret; .cfi_endproc; e labels\n");
	for (each_row(strip, strips)) {
		struct point_file file;

		shell("gcc -shared -nostdlib %s -o f.so f.s", *strip);
		file = open_points("f.so");
		assert_exits(file, "leaf", "r0 ");
		assert_exits(file, "immediate", "r5 ");
		assert_exits(file, "constant", "r7 ");
		assert_exits(file, "tails", "t?0 s?6 i8 ");
		assert_exits(file, "table", "r3 r5 ");
		assert_exits(file, "mixed", "may have data among its instructions");
		assert_exits(file, "after_call", "may have data among its instructions");
		assert_exits(file, "overlap", "may have data among its instructions");
		assert_exits(file, "falls", "runs on into the code after it");
		assert_exits(file, "far", "leaves by an instruction that the kernel cannot step");
		assert_exits(file, "outer", "has another function inside it");
		assert_exits(file, "hot", "r4 r-1 ");
		assert_exits(file, "labels", "r11 ");
		close_points(file);
	}
}

static void exits_on_arm64(void **state)
{
	struct point_file file;

	(void)state;
	write_file(
		"f.s", FUNCTION_MACROS
		"f leaf; ret; e leaf\n"
		"f tails; cbz x0, leaf; tbnz x0, 40, tails; b.eq 1f; b leaf; 1: br x16; e tails\n"
		"f literal; ldr w0, 1f; br x1; ret; 1: .word 0xd65f03c0; e literal\n"
		"f table; adr x1, 1f; add x1, x1, x0; br x1; 1: ret; ret; e table\n"
		"f signed; .inst 0xd65f0bff; e signed\n");
	shell(CLANG_ARM64 " -shared -o f.so f.s");
	file = open_points("f.so");
	assert_exits(file, "tails", "t?0 s?4 t12 i16 ");
	assert_exits(file, "literal", "i4 r8 ");
	assert_exits(file, "table", "r12 r16 ");
	assert_exits(file, "signed", "leaves by an instruction that the kernel cannot step");
	close_points(file);
}

static void walk_every_function(struct probe_index *points)
{
	struct spec_list list = pid_probes(points);
	const struct call_guess *calls;

	for (size_t i = 0; i < list.count; i++) {
		const struct routine *routine =
			routine_read(pid_code_map(points), list.items[i].address);

		for (size_t j = 0; j < routine->exit_count; j++)
			assert_true(routine_holds(routine, routine->exits[j].address));
		code_map_calls(pid_code_map(points), routine->start, &calls);
	}
}

static size_t count_sound_points(struct spec_list list)
{
	for (size_t i = 0; i < list.count; i++) {
		assert_true(list.items[i].offset >= (i ? list.items[i - 1].offset : 1));
		assert_in_range(list.items[i].argument_count, 0, DTP_MAX_FETCHES);
	}
	return list.count;
}

static void damage_does_no_harm(void **state)
{
	unsigned int seed = 1;
	size_t size, total = 0;
	uint8_t *whole, *copy;

	(void)state;
	build_notes("clang -fuse-ld=lld");
	whole = read_whole("program", &size);
	copy = xcalloc(size, 1);
	for (int round = 0; round < 3000; round++) {
		struct loader_hook hook;
		struct point_file file;

		memcpy(copy, whole, size);
		for (int i = 0; i < 24; i++)
			copy[rand_r(&seed) % size] = rand_r(&seed);
		file.binaries = quiet_binaries(BINARIES_KEEP_FILES);
		file.binary = binaries_open_image(file.binaries, copy, size);
		if (!file.binary) {
			binaries_destroy(file.binaries);
			continue;
		}
		file.points = probe_index_create(file.binary);
		total += count_sound_points(usdt_probes(file.points));
		count_sound_points(pid_probes(file.points));
		if (round % 8 == 0)
			walk_every_function(file.points);
		probe_index_initializer(file.points);
		probe_index_loader_hook(file.points, &hook);
		close_points(file);
	}
	assert_true(total > 3000);
	free(copy);
	free(whole);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		test_in_folder(notes_of_each_linker_and_machine),
		test_in_folder(discarded_sites_are_skipped),
		test_in_folder(notes_follow_their_base),
		test_in_folder(stripped_names_come_from_a_debug_file),
		test_in_folder(clang_arm64_operands_are_all_known),
		test_in_folder(functions_and_what_is_left_out),
		test_in_folder(a_reshaped_copy_has_no_arguments_under_its_source_name),
		test_in_folder(instrumented_programs_have_both_hooks),
		test_in_folder(libc_is_named_as_in_stacks),
		test_in_folder(files_that_load_libraries),
		test_in_folder(exits_on_x86_64),
		test_in_folder(exits_on_arm64),
		test_in_folder(damage_does_no_harm),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
