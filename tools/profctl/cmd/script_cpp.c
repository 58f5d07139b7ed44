// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "cmd/script_cpp.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/child_limit.h"
#include "base/memory.h"
#include "source/child.h"

/* A few lines of macros can expand without end. */
#define MAX_CPP_SECONDS 10
#define MAX_CPP_BYTES (1UL << 30)

/* Settings that become a word of cpp's command line: this flag, and then the value. */
static const struct {
	const char *setting, *flag;
} cpp_settings[] = {
	{ "cppargs=", "" },
	{ "define=", "-D" },
	{ "incdir=", "-I" },
	{ "undef=", "-U" },
};

/* NULL unless the setting starts with that name and its '=', and has a value. */
static const char *value_of(const char *setting, const char *name)
{
	size_t length = strlen(name);

	return strncmp(setting, name, length) == 0 && setting[length] ? setting + length : NULL;
}

/* NULL unless the setting becomes a word of cpp's command line. */
static const char *word_of(const char *setting, struct arena *arena)
{
	for (size_t i = 0; i < ARRAY_SIZE(cpp_settings); i++) {
		const char *value = value_of(setting, cpp_settings[i].setting);

		if (value)
			return arena_join(arena, cpp_settings[i].flag, value);
	}
	return strcmp(setting, "cpphdrs") ? NULL : "-H";
}

bool script_cpp_take_setting(struct cpp_flags *flags, const char *setting, struct arena *arena)
{
	const char *word = word_of(setting, arena), *path = value_of(setting, "cpppath=");

	if (word)
		*arena_append(arena, flags->words, flags->word_count) = word;
	else if (path)
		flags->path = path;
	else if (!strcmp(setting, "cpp"))
		flags->enabled = true;
	else
		return false;
	return true;
}

/* "linux" and "unix" are words that scripts use, and D has none of GNU C's extensions. */
static const char *const fixed_words[] = {
	"-xc",
	"-Ulinux",
	"-Uunix",
	"-U__GNUC__",
	"-D__SUNW_D=1",
	"-D__SUNW_D_64=1",
	"-D__SUNW_D_VERSION=0x0100d000",
	"-iquote",
};

/* Such as -D__Linux_6_1_0_13_amd64. */
static const char *release_macro(struct arena *arena)
{
	struct utsname names = { 0 };
	size_t size = sizeof(names);
	char *word = arena_alloc(arena, size);

	uname(&names);
	snprintf(word, size, "-D__%s_%s", names.sysname, names.release);
	for (char *byte = word + 1; *byte; byte++)
		if (!isalnum((unsigned char)*byte))
			*byte = '_';
	return word;
}

static const char *folder_of(const char *path, struct arena *arena)
{
	const char *slash = strrchr(path, '/');

	return slash ? arena_text(arena, path, slash + 1 - path) : ".";
}

static char *const *command_line(const struct cpp_flags *flags, const char *path,
				 struct arena *arena)
{
	const char **words = NULL;
	size_t count = 0;

	*arena_append(arena, words, count) = flags->path ?: "cpp";
	/* GNU's would turn a stray character into an escape, which the compiler could not name. */
	if (!flags->path)
		*arena_append(arena, words, count) = "-fno-extended-identifiers";
	*arena_append(arena, words, count) = release_macro(arena);
	for (size_t i = 0; i < ARRAY_SIZE(fixed_words); i++)
		*arena_append(arena, words, count) = fixed_words[i];
	*arena_append(arena, words, count) = folder_of(path, arena);
	for (size_t i = 0; i < flags->word_count; i++)
		*arena_append(arena, words, count) = flags->words[i];
	*arena_append(arena, words, count) = "-";
	*arena_append(arena, words, count) = NULL;
	return (char *const *)words;
}

/* So that cpp's messages and markers name the script, and not its standard input. */
static void write_marker(FILE *file, const char *path)
{
	fputs("#line 1 \"", file);
	for (; *path; path++) {
		if (*path == '"' || *path == '\\')
			fputc('\\', file);
		fputc(*path == '\n' ? '?' : *path, file);
	}
	fputs("\"\n", file);
}

/* A #! line, which cpp would refuse, becomes a comment. */
static void write_lines(FILE *file, const char *text)
{
	while (*text) {
		size_t length = strcspn(text, "\n");

		if (strncmp(text + strspn(text, " \t"), "#!", 2) == 0)
			fputs("//", file);
		fprintf(file, "%.*s\n", (int)length, text);
		text += length + (text[length] == '\n');
	}
}

/* A file, since with a pipe each side could wait for the other. NULL sets errno. */
static FILE *input_file(const struct source *source)
{
	int fd = memfd_create("script", MFD_CLOEXEC);
	FILE *file = fd < 0 ? NULL : fdopen(fd, "w");

	if (!file)
		return NULL;
	write_marker(file, source->path);
	write_lines(file, source->text);
	if (fseek(file, 0, SEEK_SET) == 0)
		return file;
	fclose(file);
	return NULL;
}

/* Reads one byte past the limit, so that the compiler can tell that it was passed. */
static void read_output(int fd, struct source *source, struct arena *arena)
{
	char *text = xreallocarray(NULL, MAX_SOURCE_BYTES + 1, 1);
	size_t length = 0;
	ssize_t got;

	while ((got = TEMP_FAILURE_RETRY(read(fd, text + length, MAX_SOURCE_BYTES + 1 - length))) >
	       0)
		length += got;
	source->text = arena_text(arena, text, length);
	source->length = length;
	free(text);
}

static struct error *collect(struct child *cpp, int fd, struct source *source, struct arena *arena)
{
	struct error *error;

	child_limit(cpp->pid, RLIMIT_CPU, MAX_CPP_SECONDS);
	child_limit(cpp->pid, RLIMIT_AS, MAX_CPP_BYTES);
	error = child_release(cpp);
	if (error)
		return error;
	read_output(fd, source, arena);
	if (source->length <= MAX_SOURCE_BYTES && child_reap(cpp) != 0)
		return source_rejected(source, "the C preprocessor failed");
	return NULL;
}

static struct error *run_cpp(char *const *argv, int in, struct source *source, struct arena *arena)
{
	struct child cpp;
	struct error *error;
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) != 0)
		return error_from_errno(errno, "cannot read from the C preprocessor");
	error = error_wrap(child_init_redirected(&cpp, argv, in, ends[1]),
			   "-C needs a C preprocessor (install cpp, or set -x cpppath)");
	close(ends[1]);
	error = error ?: collect(&cpp, ends[0], source, arena);
	child_deinit(&cpp);
	close(ends[0]);
	return error;
}

struct error *script_cpp(const struct cpp_flags *flags, struct source *source, struct arena *arena)
{
	struct source *before = arena_alloc(arena, sizeof(*before));
	struct error *error;
	FILE *input;

	/* The compiler refuses these, with a better reason than cpp would give. */
	if (source->length > MAX_SOURCE_BYTES || strlen(source->text) < source->length)
		return NULL;
	*before = source_normalized(source, arena);
	input = input_file(before);
	if (!input)
		return error_from_errno(errno, "cannot write to the C preprocessor");
	source->before_cpp = before;
	error = run_cpp(command_line(flags, source->path, arena), fileno(input), source, arena);
	fclose(input);
	return error;
}
