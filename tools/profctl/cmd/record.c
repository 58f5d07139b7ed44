// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "cmd/record.h"

#include <err.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/paths.h"
#include "base/text.h"
#include "cmd/commands.h"
#include "output/format.h"
#include "output/report/report.h"
#include "source/recording/name.h"
#include "source/recording/recording.h"

static struct error *flush_output(void)
{
	if ((fflush(stdout) || ferror(stdout)) && errno != EPIPE)
		return error_from_errno(errno ?: EIO, "cannot write output");
	return NULL;
}

int record_flush_output(void)
{
	return command_finish(flush_output());
}

/* What stays from before, such as an empty folder, keeps its owner. */
static struct error *write_format(const struct flags *flags, const struct profile *profile)
{
	const char *path = flags->output;
	struct error *error;
	bool is_new;

	if (!strcmp(path, "-"))
		return output_format_write(flags->format, profile, path);
	error = output_format_check(flags->format, path) ?: record_file_keep_output(path);
	is_new = access(path, F_OK);
	error = error ?: output_format_write(flags->format, profile, path);
	if (!error && is_new)
		record_file_hand_over(path);
	return error;
}

/* By now, whoever can write to the folder may have put another file under the name. */
static struct error *read_back(const struct flags *flags, struct record_result *result)
{
	struct profile profile;
	struct error *error;
	char *warning = NULL;

	if (!result->file.path)
		return error_create("--top needs a recording in a file, to read it back");
	profile_init(&profile);
	error = recording_read(&profile, fd_path(result->file.fd).text, &warning);
	if (warning)
		warnx("%s", warning);
	if (!error && flags->format)
		error = write_format(flags, &profile);
	if (!error && flags->top)
		report_print_hottest(stdout, &profile, flags->top);
	profile_deinit(&profile);
	free(warning);
	return error ?: flush_output();
}

static void tell_next_step(const char *words, const char *path)
{
	char *shown = text_escaped(path);
	const char *quote = strpbrk(shown, " \"$&()*;<>?[\\`|#~") ? "'" : "";

	if (!strcmp(path, DEFAULT_RECORDING_NAME))
		warnx("%s in %s; next: profctl report", words, shown);
	else
		warnx("%s; next: profctl report %s%s%s", words, quote, shown, quote);
	free(shown);
}

static void summarize(const struct flags *flags, const struct record_result *result)
{
	char *words = record_progress_words(&result->progress);
	char *shown =
		text_escaped(strcmp(flags->output, "-") ? flags->output : "the standard output");

	if (result->file.path)
		tell_next_step(words, result->file.path);
	else
		warnx("%s, written to %s", words, shown);
	if (flags->format)
		warnx("%s written to %s", output_format_name(flags->format), shown);
	free(shown);
	free(words);
}

/* A mistake in the output must not wait until the samples have been taken. */
static struct error *check_format(const struct flags *flags, struct record_result *result)
{
	struct error *error;

	if (!flags->format)
		return NULL;
	error = output_format_check(flags->format, flags->output);
	if (error && error->code == EINVAL)
		result->status = EXIT_USAGE;
	return error;
}

static struct error *make_output(const struct flags *flags, const struct record_listener *listener,
				 struct record_result *result)
{
	struct error *error = check_format(flags, result) ?: record_run(flags, listener, result);

	if (!error && (flags->format || flags->top))
		error = read_back(flags, result);
	return error;
}

int record_and_tell(const struct flags *flags, const struct record_listener *listener,
		    bool *has_failed)
{
	struct record_result result = { .file.fd = -1 };
	struct error *error = make_output(flags, listener, &result);

	if (result.progress.dropped)
		warnx("%" PRIu64 " samples were dropped; try a larger --bufsize or a lower -F",
		      result.progress.dropped);
	if (result.progress.dropped_hits)
		warnx("%" PRIu64 " hits were dropped; try a larger --bufsize or fewer probes",
		      result.progress.dropped_hits);
	if (error)
		warnx("%s", error->message);
	if (error && result.file.path)
		tell_next_step("what was written until then can be read", result.file.path);
	if (!error && !flags->quiet)
		summarize(flags, &result);
	*has_failed = error;
	if (error && !result.status)
		result.status = EXIT_FAILURE;
	error_destroy(error);
	record_file_deinit(&result.file);
	return result.status;
}

int record_command(const struct flags *flags)
{
	bool has_failed;

	return record_and_tell(flags, NULL, &has_failed);
}
