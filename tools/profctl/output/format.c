// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "output/format.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/paths.h"
#include "base/text.h"
#include "output/formats/writers.h"
#include "source/recording/format.h"

struct output_format {
	const char *name;
	void (*write)(FILE *out, const struct profile *profile); /* NULL for a folder */
	const char *default_path; /* where record puts it */
	const char *example; /* a file name, if the format is not for terminals */
	bool shows_hits;
};

static const struct output_format formats[] = {
	{ "flamegraph", flamegraph_write, "profctl.html", "flame.html", false },
	{ "folded", folded_write, "profctl.folded", NULL, false },
	{ "pprof", pprof_write, "profctl.pb.gz", "profile.pb.gz", false },
	{ "perf-script", perf_script_write, "profctl.perf.txt", NULL, false },
	{ "trace-json", trace_json_write, "profctl.json", NULL, true },
	{ "ctf", NULL, "profctl.ctf", NULL, true },
};

const struct output_format *output_format_find(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		if (!strcmp(formats[i].name, name))
			return &formats[i];
	return NULL;
}

const char *output_format_name(const struct output_format *format)
{
	return format->name;
}

const char *output_format_default_path(const struct output_format *format)
{
	return format->default_path;
}

bool output_format_shows_hits(const struct output_format *format)
{
	return format->shows_hits;
}

bool output_format_keeps_internals(const struct output_format *format)
{
	return format && format->write == flamegraph_write;
}

static bool is_stdout(const char *path)
{
	return !path || !strcmp(path, "-");
}

static struct error *check_stdout(const struct output_format *format)
{
	struct error *error = NULL;

	if (!format->write)
		error = error_create("%s is a folder of files: name it with -o FOLDER",
				     format->name);
	else if (format->example && isatty(STDOUT_FILENO))
		error = error_create("%s is not for a terminal: add -o %s, or redirect the output",
				     format->name, format->example);
	if (error)
		error->code = EINVAL;
	return error;
}

static bool is_recording(const char *path)
{
	char start[sizeof(RECORDING_MAGIC) - 1];
	struct stat status;
	int fd = safe_open(OWN_ROOT, path, 0, &status);
	bool found;

	if (fd < 0)
		return false;
	found = read(fd, start, sizeof(start)) == sizeof(start) &&
		!memcmp(start, RECORDING_MAGIC, sizeof(start));
	close(fd);
	return found;
}

/* Not EINVAL, which is kept for mistakes of usage. Passes NULL through. */
static struct error *cannot_write(struct error *error, const char *path)
{
	if (error)
		error->code = 0;
	return text_wrap_error(error_wrap(error, "cannot write"),
			       is_stdout(path) ? "standard output" : path);
}

static struct error *write_error(int code, const char *path)
{
	return cannot_write(error_create("%s", strerror(code)), path);
}

/* So that a long recording does not end in a mistyped path. */
static struct error *check_writable(const char *path)
{
	char *copy;
	int code;

	if (!eaccess(path, W_OK))
		return NULL;
	if (errno != ENOENT)
		return write_error(errno, path);
	copy = xstrdup(path);
	code = eaccess(dirname(copy), W_OK | X_OK) ? errno : 0;
	free(copy);
	return code ? write_error(code, path) : NULL;
}

struct error *output_format_check(const struct output_format *format, const char *path)
{
	struct error *refusal;
	struct stat status;

	if (is_stdout(path))
		return check_stdout(format);
	refusal = own_path_check(path);
	if (refusal)
		return cannot_write(refusal, path);
	if (is_recording(path))
		return text_wrap_error(error_create("is a recording; give -o another name"), path);
	if (!format->write)
		return ctf_check(path) ?: check_writable(path);
	if (!stat(path, &status) && S_ISDIR(status.st_mode))
		return write_error(EISDIR, path);
	return check_writable(path);
}

struct error *output_format_close(FILE *out, const char *path)
{
	int code = fflush(out) || ferror(out) ? errno ?: EIO : 0;

	if (out == stdout)
		clearerr(out);
	else if (fclose(out) && !code)
		code = errno;
	return code && code != EPIPE ? write_error(code, path) : NULL;
}

typedef void format_writer(FILE *out, const struct profile *profiles);

/* The stream has a descriptor of its own, since some file systems tell of errors only at close. */
static struct error *write_draft(format_writer *writer, const struct profile *profiles,
				 struct draft *draft)
{
	/* Some formats come to a gigabyte, which is slow to write a page at a time. */
	static char buffer[1 << 16];
	int fd = fcntl(draft->fd, F_DUPFD_CLOEXEC, 0);
	FILE *out = fd < 0 ? NULL : fdopen(fd, "w");

	if (!out)
		return write_error(errno, draft->path);
	setvbuf(out, buffer, _IOFBF, sizeof(buffer));
	writer(out, profiles);
	return output_format_close(out, draft->path) ?:
		       cannot_write(draft_publish(draft), draft->path);
}

static struct error *write_file(format_writer *writer, const struct profile *profiles,
				const char *path)
{
	struct draft draft;
	struct error *error;

	if (is_stdout(path)) {
		writer(stdout, profiles);
		return output_format_close(stdout, path);
	}
	error = cannot_write(draft_init(&draft, path), path) ?:
							       write_draft(writer, profiles, &draft);
	draft_deinit(&draft);
	return error;
}

struct error *output_format_write(const struct output_format *format, const struct profile *profile,
				  const char *path)
{
	struct error *error = output_format_check(format, path);

	if (error)
		return error;
	return format->write ? write_file(format->write, profile, path) : ctf_write(profile, path);
}

static void draw_diff(FILE *out, const struct profile *profiles)
{
	flamegraph_write_diff(out, &profiles[0], &profiles[1]);
}

struct error *output_format_write_diff(const struct profile *before, const struct profile *after,
				       const char *path)
{
	return output_format_check(output_format_find("flamegraph"), path) ?:
		       write_file(draw_diff, (const struct profile[]){ *before, *after }, path);
}
