/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* For tests of ELF files, which they build in their folders with the machine's own tools. */
#ifndef TESTS_UNIT_OBJECTS_H
#define TESTS_UNIT_OBJECTS_H

#include "folder.h"

#include <dirent.h>
#include <fcntl.h>

#include "base/paths.h"
#include "binary/binary.h"

#define PROGRAM_SOURCE \
	"#include <stdio.h>\n" \
	"int exported(int x) { return x + 1; }\n" \
	"static int hidden(int x) { return x * 3; }\n" \
	"int main(int n, char **v) { return puts(*v) + putchar(hidden(exported(n))); }\n"

static inline printf_like(1) void shell(const char *format, ...)
{
	va_list args;
	char *command;

	va_start(args, format);
	command = xvasprintf(format, args);
	va_end(args);
	if (system(command))
		fail_msg("failed: %s", command);
	free(command);
}

/* The hexadecimal number that a command prints first. */
static inline uint64_t shell_number(const char *command)
{
	FILE *output = popen(command, "re");
	char line[256] = "", *end;
	uint64_t number;

	assert_non_null(fgets(line, sizeof(line), output));
	pclose(output);
	number = strtoull(line, &end, 16);
	assert_ptr_not_equal(end, line);
	return number;
}

static inline uint64_t address_of(const char *path, const char *symbol)
{
	char command[256];

	snprintf(command, sizeof(command), "nm %s | grep ' %s$'", path, symbol);
	return shell_number(command);
}

static inline void build_program(const char *path, const char *flags)
{
	write_file("program.c", PROGRAM_SOURCE);
	shell("gcc -o %s program.c %s", path, flags);
}

static inline struct object *open_object(const char *path)
{
	struct object *object = object_open(open(path, O_RDONLY | O_CLOEXEC));

	assert_non_null(object);
	return object;
}

static inline struct binaries *quiet_binaries(enum binaries_mode mode)
{
	return binaries_create(mode, (struct notifier){});
}

static inline struct binary *open_binary(struct binaries *binaries, const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	char *whole_path = realpath(path, NULL);
	struct binary *binary = binaries_open(binaries, fd, whole_path, OWN_ROOT);

	assert_non_null(binary);
	free(whole_path);
	close(fd);
	return binary;
}

static inline const char *function_at(struct binary *binary, uint64_t address)
{
	struct function_symbol found;

	return binary_find_function(binary, address, &found) ? found.name : "";
}

/* The object is gone on return, so the table can depend on nothing of it. */
static inline struct elf_symbols *symbols_from(struct object *object)
{
	struct elf_symbols *symbols = elf_symbols_create(object, NULL);

	object_release(object);
	return symbols;
}

static inline struct elf_symbols *symbols_of(const char *path)
{
	return symbols_from(open_object(path));
}

static inline const char *name_at(struct elf_symbols *symbols, uint64_t address)
{
	struct function_symbol found;

	return elf_symbols_find(symbols, address, &found) ? found.name : "";
}

static inline int count_descriptors(void)
{
	DIR *folder = opendir("/proc/self/fd");
	int count = 0;

	while (folder && readdir(folder))
		count++;
	if (folder)
		closedir(folder);
	return count;
}

static inline void *read_whole(const char *path, size_t *size)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	void *bytes;

	*size = lseek(fd, 0, SEEK_END);
	bytes = xcalloc(*size, 1);
	assert_int_equal(pread(fd, bytes, *size, 0), *size);
	close(fd);
	return bytes;
}

#endif
