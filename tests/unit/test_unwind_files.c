// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Frame tables from debug files and damaged files, and the bounds on what they read and keep. */
#include "binary/cfi/frame_table.h"
#include "binary/cfi/rule.h"
#include "unwind_files.h"

#define ROUNDS 150

/* libelf 0.188 leaks a section's bytes each time it is asked again for one that it refused. */
const char *__lsan_default_suppressions(void)
{
	return "leak:libelf.so";
}

const char *__lsan_default_options(void)
{
	return "print_suppressions=0";
}

static uint64_t next_random(void)
{
	static uint64_t seed = 1;

	seed = seed * 6364136223846793005 + 1442695040888963407;
	return seed >> 24;
}

static const struct code_region *find_anything(void *region, uint64_t address)
{
	(void)address;
	return region;
}

/* Any register or word may be an address in the stack or in the code. */
static void unwind_noise(struct frame_table *table, uint64_t code, uint64_t code_size)
{
	uint64_t words[64], stack = 0x7000000;
	struct code_region region = { .end = UINT64_MAX, .table = table };
	struct code_finder finder = { find_anything, .context = &region };
	struct stack_piece piece = { stack, sizeof(words), (uint8_t *)words };
	static struct unwound_stack frames = { .limit = 16 };
	struct thread_state state = { .pc = code + next_random() % code_size,
				      .regs = words,
				      .reg_count = ARCH_REG_COUNT,
				      .pieces = &piece,
				      .piece_count = 1,
				      .chain = { words, 8, STACK_WHOLE } };

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		words[i] = next_random() % 2 ? stack + next_random() % 64 * WORD :
					       code + next_random() % code_size;
	words[ARCH_SP] = stack;
	unwind(&state, &finder, &frames);
	assert_in_range(frames.depth, 1, frames.limit);
	unwind_chain(&state.chain, &finder, &frames);
	assert_in_range(frames.depth, 1, frames.limit);
}

static GElf_Shdr header_of(struct image image, const char *name)
{
	struct opened opened = image_open(image);
	GElf_Shdr header = section_header(section_by_name(opened.elf, name));

	assert_true(header.sh_size);
	opened_close(&opened);
	return header;
}

static void try_image(struct image image, const GElf_Shdr *text)
{
	struct opened opened = image_open(image);

	for (int i = 0; i < 40; i++)
		unwind_noise(opened.table, text->sh_addr - 256, text->sh_size + 512);
	opened_close(&opened);
}

static void damage(struct image image, const GElf_Shdr *text, size_t start, size_t size)
{
	struct image copy = { xcalloc(1, image.size), image.size };

	for (int round = 0; round < ROUNDS; round++) {
		memcpy(copy.bytes, image.bytes, image.size);
		for (size_t i = 0; i < 1 + size / 100; i++)
			copy.bytes[start + next_random() % size] = next_random();
		try_image(copy, text);
	}
	free(copy.bytes);
}

static void test_damaged_sections(void **state)
{
	static const struct {
		const char *program, *section;
	} rows[] = {
		{ "plain", ".eh_frame" },
		{ "plain", ".eh_frame_hdr" },
		{ "lld", ".plt" },
		{ "debug-frame", ".debug_frame" },
		{ "go-stripped", ".gopclntab" },
	};

	(void)state;
	for (each_row(row, rows)) {
		struct image image = image_read(stepped_path(row->program));
		GElf_Shdr text = header_of(image, ".text"), target = header_of(image, row->section);

		damage(image, &text, target.sh_offset, target.sh_size);
		damage(image, &text, target.sh_offset, 32);
		free(image.bytes);
	}
}

static void test_damaged_headers_and_short_files(void **state)
{
	struct image image = image_read(stepped_path("debug-frame"));
	GElf_Shdr text = header_of(image, ".text");
	size_t sections = ((Elf64_Ehdr *)image.bytes)->e_shoff;

	(void)state;
	damage(image, &text, 0, sizeof(Elf64_Ehdr));
	damage(image, &text, sizeof(Elf64_Ehdr), 8 * sizeof(Elf64_Phdr));
	damage(image, &text, sections, image.size - sections);
	for (size_t size = 0; size < image.size; size += 97)
		try_image((struct image){ image.bytes, size }, &text);
	free(image.bytes);
}

static void test_only_debug_frame_is_read_from_a_debug_file(void **state)
{
	struct image image = image_read(stepped_path("debug-frame"));
	uint64_t main_address = image_symbol(image, "main");
	int debug_fd = image_fd(image);
	Elf *debug = elf_begin(debug_fd, ELF_C_READ, NULL);
	struct opened stripped;
	struct frame_table *table;

	(void)state;
	((Elf64_Ehdr *)image.bytes)->e_shstrndx = 0;
	stripped = (struct opened){ .elf = elf_memory((char *)image.bytes, image.size) };
	stripped.table = frame_table_create(stripped.elf, NULL);
	table = frame_table_create(stripped.elf, debug);
	elf_cntl(debug, ELF_C_FDDONE);
	close(debug_fd);
	assert_int_equal(frame_table_rule(stripped.table, main_address, false)->kind, RULE_NONE);
	assert_int_equal(frame_table_rule(table, main_address, false)->kind, RULE_OFFSETS);
	assert_non_null(section_by_name(debug, ".debug_info"));
	assert_null(elf_getdata(section_by_name(debug, ".debug_info"), NULL));
	frame_table_destroy(table);
	opened_close(&stripped);
	elf_end(debug);
	free(image.bytes);
}

static void test_the_cache_is_capped_and_forgets_safely(void **state)
{
	struct image image = image_read(stepped_path("plain"));
	struct opened opened = image_open(image);

	(void)state;
	for (uint64_t address = 0; address < 300000; address++)
		frame_table_rule(opened.table, address, false);
	assert_true(frame_table_cache(opened.table)->mask * sizeof(struct cached_rule) <= 4 << 20);
	assert_int_equal(
		frame_table_rule(opened.table, image_symbol(image, "main"), false)->cfa_offset,
		WORD);
	opened_close(&opened);
	free(image.bytes);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_damaged_sections),
		cmocka_unit_test(test_damaged_headers_and_short_files),
		cmocka_unit_test(test_only_debug_frame_is_read_from_a_debug_file),
		cmocka_unit_test(test_the_cache_is_capped_and_forgets_safely),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
