// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "objects.h"

#include <sys/auxv.h>

/* Linked at 0x10000. The bytes mean nothing, so it assembles for any machine. */
static const char layout_source[] =
	".macro func name, binding, size, type=function\n"
	"	.\\binding \"\\name\"; .type \"\\name\", %\\type; .size \"\\name\", \\size; \"\\name\":\n"
	".endm\n"
	".text\n"
	"func sized, globl, 8; .skip 4; label: .skip 12\n"
	".org 0x10; func unsized, globl, 0\n"
	".org 0x20; func outer, globl, 16; .skip 4; func inner, local, 4\n"
	".org 0x30; untyped: .skip 8; func table, local, 4, object\n"
	".org 0x40; func __GI_read, local, 8; func __read, globl, 8; func read, weak, 8\n"
	".org 0x48; func a, local, 8; func bcmp, weak, 8; func memcmp, globl, 8\n"
	".org 0x50; func cfree, globl, 8; func free, globl, 8; func f, globl, 0\n"
	".org 0x58; func __GI_inside, local, 8\n"
	".org 0x60; func old@V1, local, 4; .skip 4; func \"go.f[a@v1/b]\", local, 4\n"
	".org 0x68; func chosen, globl, 8, gnu_indirect_function\n"
	".org 0x70; func _ZN2ns1fEi, globl, 8\n"
	".org 0x78; __start_mark: .skip 8; func last, local, 0; .skip 8\n"
	".data; datum: .skip 8\n";

static void build_layout(void)
{
	write_file("layout.s", layout_source);
	shell("gcc -shared -nostdlib -Wl,-Ttext=0x10000,-Tdata=0x20000 -o layout layout.s");
}

static void sizes_gaps_and_aliases(void **state)
{
	static const struct {
		uint64_t first, last, start;
		const char *name;
	} rows[] = {
		{ 0x00, 0x07, 0x00, "sized" },	 { 0x08, 0x0f, 0, "" },
		{ 0x10, 0x1f, 0x10, "unsized" }, { 0x20, 0x23, 0x20, "outer" },
		{ 0x24, 0x27, 0x24, "inner" },	 { 0x28, 0x2f, 0x20, "outer" },
		{ 0x30, 0x37, 0x30, "untyped" }, { 0x38, 0x3f, 0, "" },
		{ 0x40, 0x47, 0x40, "read" },	 { 0x48, 0x4f, 0x48, "memcmp" },
		{ 0x50, 0x57, 0x50, "free" },	 { 0x58, 0x5f, 0x58, "inside" },
		{ 0x60, 0x63, 0x60, "old" },	 { 0x64, 0x67, 0x64, "go.f[a@v1/b]" },
		{ 0x68, 0x6f, 0x68, "chosen" },	 { 0x70, 0x77, 0x70, "ns::f(int)" },
		{ 0x78, 0x7f, 0, "" },		 { 0x80, 0x87, 0x80, "last" },
		{ 0x88, 0x10010, 0, "" },
	};
	struct function_symbol found;
	struct elf_symbols *symbols;

	(void)state;
	build_layout();
	symbols = symbols_of("layout");
	assert_string_equal(name_at(symbols, 0xffff), "");
	for (each_row(row, rows)) {
		for (uint64_t at = row->first; at <= row->last; at++) {
			assert_string_equal(name_at(symbols, 0x10000 + at), row->name);
			if (elf_symbols_find(symbols, 0x10000 + at, &found))
				assert_int_equal(found.start, 0x10000 + row->start);
		}
	}
	elf_symbols_destroy(symbols);
}

static void check_name(const char *symbol, const char *name)
{
	struct elf_symbols *symbols = symbols_of("program");

	assert_string_equal(name_at(symbols, address_of("program", symbol)), name);
	elf_symbols_destroy(symbols);
}

static void folded_functions_show_their_twins(void **state)
{
	static const char *const linkers[] = { "gold", "lld" };

	(void)state;
	write_file("twins.cc", "#define TWIN(name, n) int name(int x) { return x * n; }\n"
			       "extern \"C\" { TWIN(sum, 3) TWIN(sum2, 3) TWIN(alone, 5) }\n"
			       "TWIN(a, 7) TWIN(b, 7) TWIN(c, 7) TWIN(d, 7)\n"
			       "struct S { S(); int x; }; S::S() : x(9) {}\n"
			       "int main() {}\n");
	shell("gcc -c -O1 -ffunction-sections twins.cc");
	for (each_row(linker, linkers)) {
		shell("gcc -fuse-ld=%s -Wl,--icf=all -o program twins.o", *linker);
		check_name("sum2", "sum [or sum2]");
		check_name("_Z1ci", "a(int) [or b(int), or 2 more]");
		check_name("alone", "alone");
		check_name("_ZN1SC1Ev", "S::S()");
	}
}

/* Go with C in it, as version 1.26 lays it out, or as older ones do in a PIE. */
static const char go_source[] =
	".text; .cfi_startproc; in_c: .skip 32; .cfi_endproc; go_text: .skip 16; work: .skip 16\n"
	".section .go.buildinfo, \"aw\"; .quad 0\n"
	".if OLD; .section .data.rel.ro, \"aw\"; .balign 8; .quad 0xfffffff1, 0\n"
	".else; .section .go.module, \"aw\"; .balign 8\n"
	".quad table; .skip 19 * 8; .quad go_text, 0, go_text; .section .gopclntab, \"a\"; .endif\n"
	"table: .long 0xfffffff1; .byte 0, 0, 1, 8; .quad 2, 0\n"
	".if OLD; .quad go_text; .else; .quad 0; .endif\n"
	".quad names - table, 0, 0, 0, index - table\n"
	"names: .asciz \"runtime.first\"; second: .asciz \"main.work\"\n"
	"index: .long 0, one - index, 16, two - index, 32\n"
	"one: .long 0, 0; .skip 36; two: .long 16, second - names; .skip 36\n";

static void stripped_go_with_c_is_named(void **state)
{
	static const char *const ways[] = {
		"-Wa,--defsym,OLD=0 -static -Wl,-e0",
		"-Wa,--defsym,OLD=0 -shared -fuse-ld=lld",
		"-Wa,--defsym,OLD=1 -shared",
		"-Wa,--defsym,OLD=1 -shared -fuse-ld=lld",
	};

	(void)state;
	write_file("go.s", go_source);
	for (each_row(way, ways)) {
		struct elf_symbols *symbols;

		shell("gcc -nostdlib %s -o program go.s && strip -o stripped program", *way);
		symbols = symbols_of("stripped");
		assert_string_equal(name_at(symbols, address_of("program", "in_c")), "");
		assert_string_equal(name_at(symbols, address_of("program", "go_text")),
				    "runtime.first");
		assert_string_equal(name_at(symbols, address_of("program", "work") + 15),
				    "main.work");
		elf_symbols_destroy(symbols);
	}
}

static void an_unsized_export_reaches_only_once_all_names_are_known(void **state)
{
	struct elf_symbols *symbols;
	struct object *debug;
	const char *early;

	(void)state;
	build_layout();
	shell("strip -o stripped layout && objcopy --only-keep-debug layout debug");
	symbols = symbols_of("stripped");
	early = name_at(symbols, 0x10070);
	assert_false(elf_symbols_are_full(symbols));
	assert_string_equal(name_at(symbols, 0x10010), "unsized");
	assert_string_equal(name_at(symbols, 0x10011), "");
	debug = open_object("debug");
	elf_symbols_add(symbols, debug);
	object_release(debug);
	assert_true(elf_symbols_are_full(symbols));
	assert_string_equal(name_at(symbols, 0x10011), "unsized");
	assert_string_equal(name_at(symbols, 0x10024), "inner");
	assert_string_equal(early, "ns::f(int)");
	elf_symbols_destroy(symbols);
}

static void check_names(const char *path, const char *exported, const char *hidden)
{
	struct elf_symbols *symbols = symbols_of(path);

	assert_string_equal(name_at(symbols, address_of("program", "exported") + 1), exported);
	assert_string_equal(name_at(symbols, address_of("program", "hidden") + 1), hidden);
	assert_int_equal(elf_symbols_are_full(symbols), *hidden != '\0');
	elf_symbols_destroy(symbols);
}

static void remove_section_headers(const char *path)
{
	int fd = open(path, O_RDWR | O_CLOEXEC);
	union {
		Elf32_Ehdr narrow;
		Elf64_Ehdr wide;
	} header;

	assert_int_equal(pread(fd, &header, sizeof(header), 0), sizeof(header));
	if (header.wide.e_ident[EI_CLASS] == ELFCLASS64)
		header.wide.e_shoff = header.wide.e_shnum = header.wide.e_shstrndx = 0;
	else
		header.narrow.e_shoff = header.narrow.e_shnum = header.narrow.e_shstrndx = 0;
	assert_int_equal(pwrite(fd, &header, sizeof(header), 0), sizeof(header));
	close(fd);
}

static void every_layout_whole_stripped_and_without_sections(void **state)
{
	static const char *const rows[] = {
		"-rdynamic",
		"-rdynamic -no-pie",
		"-rdynamic -fuse-ld=gold",
		"-rdynamic -fuse-ld=lld",
		"-rdynamic -Wl,--hash-style=sysv",
		"-rdynamic -m32",
		"-rdynamic -m32 -no-pie",
		"-shared -fPIC",
		"-static",
		"-static-pie",
	};

	(void)state;
	for (each_row(flags, rows)) {
		const char *exported = strstr(*flags, "static") ? "" : "exported";

		build_program("program", *flags);
		check_names("program", "exported", "hidden");
		shell("strip -o stripped program");
		check_names("stripped", exported, "");
		remove_section_headers("stripped");
		check_names("stripped", exported, "");
	}
}

static void mini_debug_info_adds_to_the_exported_names(void **state)
{
	static const struct {
		const char *packer, *hidden;
	} rows[] = {
		{ "xz <mini", "hidden" },
		{ "xz <mini | head -c 200", "" },
		{ "cat mini", "" },
		{ "echo text | xz", "" },
		{ "head -c 65M /dev/zero | cat mini - | xz -0", "" },
	};

	(void)state;
	build_program("program", "-rdynamic");
	shell("objcopy --only-keep-debug program mini && objcopy -S -K hidden mini");
	for (each_row(row, rows)) {
		shell("%s >packed && objcopy -S --add-section .gnu_debugdata=packed program small",
		      row->packer);
		check_names("small", "exported", row->hidden);
	}
}

/* The calls in main say where the stubs are, whatever objdump takes them for. */
static void check_stub(struct elf_symbols *symbols, int call, const char *name)
{
	struct function_symbol found;
	char command[256];
	uint64_t stub;

	snprintf(
		command, sizeof(command),
		"objdump --disassemble=main program | grep -v pc_thunk | sed -n 's/.*call *//p' | sed -n %dp",
		call);
	stub = shell_number(command);
	assert_true(elf_symbols_find(symbols, stub + 7, &found));
	assert_string_equal(found.name, name);
	assert_int_equal(found.start, stub);
}

static void stubs_are_named_for_what_they_call(void **state)
{
	static const char *const rows[] = {
		"",
		"-no-pie",
		"-Wl,-z,now",
		"-fcf-protection -Wl,-z,ibtplt",
		"-fuse-ld=gold",
		"-fuse-ld=lld",
		"-m32",
		"-m32 -fno-pie -no-pie",
		"-m32 -fuse-ld=lld",
	};

	(void)state;
	for (each_row(flags, rows)) {
		struct elf_symbols *symbols;

		build_program("program", *flags);
		symbols = symbols_of("program");
		check_stub(symbols, 1, "puts@plt");
		check_stub(symbols, 4, "putchar@plt");
		elf_symbols_destroy(symbols);
	}
}

static void stubs_for_ifuncs_and_cxx(void **state)
{
	struct elf_symbols *symbols;

	(void)state;
	write_file("program.cc", "#include <string.h>\n"
				 "int main(int, char **v) { return *new char(strlen(*v)); }\n");
	shell("g++ -o program program.cc");
	symbols = symbols_of("program");
	check_stub(symbols, 1, "operator new(unsigned long)@plt");
	elf_symbols_destroy(symbols);
	shell("g++ -static -o program program.cc");
	symbols = symbols_of("program");
	check_stub(symbols, 2, "strlen@plt");
	elf_symbols_destroy(symbols);
}

static void the_vdso_is_named_from_its_image(void **state)
{
	const Elf64_Ehdr *image = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
	size_t size = image->e_shoff + image->e_shnum * sizeof(Elf64_Shdr);
	struct elf_symbols *symbols = symbols_from(object_from_image(image, size));
	FILE *copy = fopen("vdso", "we");

	(void)state;
	assert_int_equal(fwrite(image, size, 1, copy), 1);
	fclose(copy);
	assert_string_equal(name_at(symbols, address_of("-D vdso", "__vdso_clock_gettime.*")),
			    "clock_gettime");
	elf_symbols_destroy(symbols);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		test_in_folder(sizes_gaps_and_aliases),
		test_in_folder(folded_functions_show_their_twins),
		test_in_folder(stripped_go_with_c_is_named),
		test_in_folder(an_unsized_export_reaches_only_once_all_names_are_known),
		test_in_folder(every_layout_whole_stripped_and_without_sections),
		test_in_folder(mini_debug_info_adds_to_the_exported_names),
		test_in_folder(stubs_are_named_for_what_they_call),
		test_in_folder(stubs_for_ifuncs_and_cxx),
		test_in_folder(the_vdso_is_named_from_its_image),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
