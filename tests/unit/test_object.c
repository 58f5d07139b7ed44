// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "objects.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "binary/sections.h"

#define SMALL "-shared -fPIC -nostdlib -Wl,-z,noseparate-code,-z,norelro,--build-id"

/* Prints the mapping that holds main, as the kernel made it, and main's place in it. */
static const char mapping_source[] =
	"#include <stdio.h>\n"
	"int main(void) {\n"
	"	FILE *maps = fopen(\"/proc/self/maps\", \"r\");\n"
	"	unsigned long start, end, offset, at = (unsigned long)main;\n"
	"	while (fscanf(maps, \"%lx-%lx %*s %lx%*[^\\n]\", &start, &end, &offset) == 3)\n"
	"		if (at >= start && at < end)\n"
	"			printf(\"%lx\\n%lx\\n%lx\\n\", offset, end - start, at - start);\n"
	"}\n";

static void real_mappings_lead_to_link_addresses(void **state)
{
	static const char *const rows[] = {
		"",
		"-no-pie",
		"-static",
		"-fuse-ld=gold",
		"-fuse-ld=lld",
		"-fuse-ld=lld -no-pie",
		"-Wl,-z,noseparate-code",
		"-fuse-ld=lld -Wl,-z,max-page-size=65536",
	};

	(void)state;
	write_file("mapping.c", mapping_source);
	for (each_row(flags, rows)) {
		struct object *object;
		uint64_t address;

		shell("gcc -o program mapping.c %s && ./program >out", *flags);
		object = open_object("program");
		object_close_file(object);
		assert_true(object_link_address(object, shell_number("sed -n 1p out"),
						shell_number("sed -n 2p out"), &address));
		assert_int_equal(address + shell_number("sed -n 3p out"),
				 address_of("program", "main"));
		assert_false(object_link_address(object, 1 << 30, 4096, &address));
		object_release(object);
	}
}

static void segments_that_share_pages_are_told_apart_or_refused(void **state)
{
	struct {
		Elf64_Ehdr header;
		Elf64_Phdr segments[4];
	} file = {
		{ .e_ident = ELFMAG "\2\1\1",
		  .e_phoff = sizeof(Elf64_Ehdr),
		  .e_phnum = 4,
		  .e_phentsize = sizeof(Elf64_Phdr) },
		{ { PT_LOAD, PF_X, 0x100, 0x10100, .p_filesz = 0x1e00 },
		  { PT_LOAD, PF_X, 0x1f00, 0x21f00, .p_filesz = 0x80 },
		  { PT_LOAD, PF_X, 0x3000, 0x33000, .p_filesz = 0x80 },
		  { PT_LOAD, PF_X, 0x3080, 0x43080, .p_filesz = 0x80 } },
	};
	struct object *object = object_from_image(&file, sizeof(file));
	uint64_t address;

	(void)state;
	assert_true(object_link_address(object, 0, 0x2000, &address));
	assert_int_equal(address, 0x10000);
	assert_true(object_link_address(object, 0x1000, 0x1000, &address));
	assert_int_equal(address, 0x21000);
	assert_false(object_link_address(object, 0x2000, 0x1000, &address));
	assert_false(object_link_address(object, 0x3000, 0x1000, &address));
	object_release(object);
}

static void nothing_holds_a_closed_file(void **state)
{
	int before = count_descriptors();
	struct object *object;

	build_program("program", "-Wl,--build-id=0x0123456789abcdef");
	object = open_object("program");
	elf_symbols_destroy(elf_symbols_create(object, NULL));
	object_close_file(object);
	assert_int_equal(count_descriptors(), before);
	shell("! grep %s /proc/%d/maps", (char *)*state, getpid());
	assert_int_equal(object_id(object)->size, 8);
	assert_memory_equal(object_id(object)->bytes, "\x01\x23\x45\x67\x89\xab\xcd\xef", 8);
	object_release(object);
}

static void what_is_no_elf_file_is_closed(void **state)
{
	static const char *const rows[] = { "empty", "program.c", "archive", ".", "missing" };
	int before = count_descriptors();

	(void)state;
	build_program("program", "-c");
	shell("touch empty && ar rc archive program");
	for (each_row(path, rows))
		assert_null(object_open(open(*path, O_RDONLY | O_CLOEXEC)));
	assert_null(object_from_image("", 0));
	assert_int_equal(count_descriptors(), before);
}

/* Does all that profctl does to a file. Returns the name at an address; the caller frees it. */
static char *exercise(struct object *object, uint64_t address)
{
	struct elf_symbols *symbols;
	uint64_t ignored;
	char *name;

	if (!object)
		return xstrdup("");
	object_id(object);
	object_fingerprint(object);
	object_link_address(object, 0, 4096, &ignored);
	symbols = symbols_from(object);
	for (uint64_t at = 0; at < 4096; at += 16)
		name_at(symbols, at);
	name = xstrdup(name_at(symbols, address));
	elf_symbols_destroy(symbols);
	return name;
}

static struct object *open_copy(const void *bytes, size_t size)
{
	int fd = memfd_create("copy", MFD_CLOEXEC);

	assert_int_equal(write(fd, bytes, size), size);
	return object_open(fd);
}

static void every_truncation_gives_the_right_name_or_none(void **state)
{
	size_t size, named = 0;
	uint64_t address;
	char *bytes;

	(void)state;
	build_program("program", SMALL);
	address = address_of("program", "exported");
	bytes = read_whole("program", &size);
	for (size_t i = 0; i <= 2 * size; i++) {
		char *name =
			exercise((i % 2 ? object_from_image : open_copy)(bytes, i / 2), address);

		if (*name || named)
			assert_string_equal(name, "exported");
		named += *name != '\0';
		free(name);
	}
	assert_true(named > size);
	free(bytes);
}

static void corrupt(const char *path, unsigned int seed, int rounds)
{
	static const uint8_t edges[] = { 0, 1, 2, 8, 0x7f, 0x80, 0xff };
	size_t size;
	char *bytes = read_whole(path, &size), *copy = xcalloc(size, 1);

	for (int round = 0; round < rounds; round++) {
		memcpy(copy, bytes, size);
		for (int left = 1 + round % 40; left; left--)
			copy[rand_r(&seed) % size] =
				left % 2 ? rand_r(&seed) : edges[rand_r(&seed) % sizeof(edges)];
		free(exercise((round % 3 ? open_copy : object_from_image)(copy, size), 0));
	}
	free(copy);
	free(bytes);
}

static void seeded_corruption_does_no_harm(void **state)
{
	int before = count_descriptors();

	(void)state;
	build_program("wide", SMALL);
	build_program("narrow", SMALL " -m32 -Wl,--hash-style=sysv");
	shell("xz -k wide && objcopy -S --add-section .gnu_debugdata=wide.xz --add-gnu-debuglink=wide wide small");
	shell("head -c -1 wide >headless");
	corrupt("wide", 1, 4000);
	corrupt("narrow", 2, 4000);
	corrupt("small", 3, 2000);
	corrupt("headless", 4, 4000);
	assert_int_equal(count_descriptors(), before);
}

static uint64_t bytes_read(void)
{
	char command[96];

	snprintf(command, sizeof(command),
		 "printf %%x $(sed -n 's/^rchar://p' /proc/%d/task/%d/io)", getpid(), getpid());
	return shell_number(command);
}

/* Makes a sparse file of 4 GB, in which one section claims that size. */
static struct object *open_inflated(const char *section, uint64_t size)
{
	struct object *object = open_object("program");
	size_t index = elf_ndxscn(section_by_name(object_elf(object), section));
	uint64_t at = elf64_getehdr(object_elf(object))->e_shoff;
	int fd;

	object_release(object);
	assert_int_not_equal(index, 0);
	shell("cp program huge && truncate -s 4G huge");
	fd = open("huge", O_RDWR | O_CLOEXEC);
	at += index * sizeof(Elf64_Shdr) + offsetof(Elf64_Shdr, sh_size);
	assert_int_equal(pwrite(fd, &size, sizeof(size), at), sizeof(size));
	return object_open(fd);
}

static void no_claimed_size_is_believed(void **state)
{
	static const char *const rows[] = {
		".text",	  ".symtab",	    ".strtab",
		".dynsym",	  ".dynstr",	    ".shstrtab",
		".plt",		  ".rela.plt",	    ".note.gnu.build-id",
		".gnu_debuglink", ".gnu_debugdata",
	};

	(void)state;
	build_program("program", SMALL);
	for (each_row(section, rows)) {
		uint64_t before = bytes_read();

		if (!strcmp(*section, ".gnu_debuglink"))
			shell("objcopy -S --add-section .gnu_debugdata=program.c --add-gnu-debuglink=program.c program");
		free(exercise(open_inflated(*section, 3072 * MIB), 0));
		free(exercise(open_inflated(*section, 96 * MIB), 0));
		assert_in_range(bytes_read() - before, 1, MIB);
	}
}

static void billions_of_sections_are_refused(void **state)
{
	struct {
		Elf64_Ehdr header;
		Elf64_Shdr first;
	} file = {
		{ .e_ident = ELFMAG "\2\1\1", .e_shoff = sizeof(Elf64_Ehdr) },
		{ .sh_size = 1U << 31 },
	};
	int fd = memfd_create("sparse", MFD_CLOEXEC);

	(void)state;
	assert_int_equal(write(fd, &file, sizeof(file)), sizeof(file));
	assert_int_equal(ftruncate(fd, 1L << 38), 0);
	assert_null(object_open(fd));
}

static void (*after_next_read)(int fd);

/* Takes the place of the C library's, so that a test can act between two reads. */
ssize_t pread(int fd, void *buf, size_t nbytes, off_t offset)
{
	ssize_t got = syscall(SYS_pread64, fd, buf, nbytes, offset);
	void (*act)(int fd) = after_next_read;

	after_next_read = NULL;
	if (act)
		act(fd);
	return got;
}

static void claim_many_sections(int fd)
{
	Elf64_Shdr first = { .sh_size = 100000 };
	Elf64_Ehdr header;

	assert_int_equal(pread(fd, &header, sizeof(header), 0), sizeof(header));
	header.e_shnum = 0;
	assert_int_equal(pwrite(fd, &header, sizeof(header), 0), sizeof(header));
	assert_int_equal(pwrite(fd, &first, sizeof(first), header.e_shoff), sizeof(first));
	assert_int_equal(ftruncate(fd, 1L << 30), 0);
}

static void the_header_that_was_checked_is_the_one_that_counts(void **state)
{
	struct object *object;
	size_t before, after;

	(void)state;
	build_program("program", SMALL);
	object = open_object("program");
	assert_int_equal(elf_getshdrnum(object_elf(object), &before), 0);
	object_release(object);
	after_next_read = claim_many_sections;
	object = object_open(open("program", O_RDWR | O_CLOEXEC));
	assert_null(after_next_read);
	assert_non_null(object);
	assert_int_equal(elf_getshdrnum(object_elf(object), &after), 0);
	assert_int_equal(after, before);
	assert_null(elf_getscn(object_elf(object), before));
	object_release(object);
}

static void a_limit_on_file_sizes_does_not_stop_reading(void **state)
{
	struct rlimit before;
	struct object *object;

	(void)state;
	build_program("program", SMALL);
	assert_int_equal(getrlimit(RLIMIT_FSIZE, &before), 0);
	assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 0, before.rlim_max }), 0);
	object = object_open(open("program", O_RDONLY | O_CLOEXEC));
	assert_int_equal(setrlimit(RLIMIT_FSIZE, &before), 0);
	assert_non_null(object);
	object_release(object);
}

static void a_file_may_shrink_while_it_is_open(void **state)
{
	struct object *object;
	char *name;

	(void)state;
	build_program("program", SMALL);
	object = open_object("program");
	assert_int_equal(truncate("program", 0), 0);
	name = exercise(object, 0);
	assert_string_equal(name, "");
	free(name);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		test_in_folder(real_mappings_lead_to_link_addresses),
		cmocka_unit_test(segments_that_share_pages_are_told_apart_or_refused),
		test_in_folder(nothing_holds_a_closed_file),
		test_in_folder(what_is_no_elf_file_is_closed),
		test_in_folder(every_truncation_gives_the_right_name_or_none),
		test_in_folder(seeded_corruption_does_no_harm),
		test_in_folder(no_claimed_size_is_believed),
		cmocka_unit_test(billions_of_sections_are_refused),
		test_in_folder(the_header_that_was_checked_is_the_one_that_counts),
		test_in_folder(a_limit_on_file_sizes_does_not_stop_reading),
		test_in_folder(a_file_may_shrink_while_it_is_open),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
