// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "fuzz.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/time.h>
#include <unistd.h>
#include <zlib.h>

#include "base/text.h"

#define HANG_SECONDS 10
#define DRAIN_BYTES (256 << 10)

/* In CPU time, since libFuzzer's own limit would take a busy machine for a hang. */
static void set_deadline(int seconds)
{
	setitimer(ITIMER_PROF, &(struct itimerval){ .it_value.tv_sec = seconds }, NULL);
}

static void report_hang(int number)
{
	static const char message[] = "one input has taken too long\n";

	(void)number;
	if (write(STDERR_FILENO, message, sizeof(message) - 1))
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	signal(SIGPROF, report_hang);
	set_deadline(HANG_SECONDS);
	fuzz_one(data, size);
	set_deadline(0);
	return 0;
}

void fuzz_fail(const char *file, int line, const char *what)
{
	fprintf(stderr, "%s:%d: this does not hold: %s\n", file, line, what);
	abort();
}

/* The linker sends profctl's two ways to start a program here. */
int __wrap_posix_spawn(void);
int __wrap_posix_spawnp(void) __attribute__((alias("__wrap_posix_spawn")));

int __wrap_posix_spawn(void)
{
	fuzz_fail(__FILE__, __LINE__, "no input starts a program");
}

uint64_t input_number(struct input *input, size_t bytes)
{
	size_t taken = MIN(bytes, input->left);
	uint64_t number = 0;

	for (size_t i = 0; i < taken; i++)
		number |= (uint64_t)*input->at++ << 8 * i;
	input->left -= taken;
	return number;
}

char *input_text(struct input *input)
{
	char *text = strndup((const char *)input->at, input->left);

	require(text);
	input->left = 0;
	return text;
}

void require_printable(const char *text)
{
	char *spaced = xstrdup(text), *escaped;

	for (char *at = spaced; (at = strpbrk(at, "\t\n"));)
		*at = ' ';
	escaped = text_escaped(spaced);
	if (strcmp(escaped, spaced) != 0)
		fuzz_fail(__FILE__, __LINE__, xasprintf("fit for a terminal: %s", escaped));
	free(escaped);
	free(spaced);
}

bool succeeded(struct error *error)
{
	if (!error)
		return true;
	require(*error->message);
	require_printable(error->message);
	error_destroy(error);
	return false;
}

static ssize_t drain_write(void *cookie, const char *bytes, size_t size)
{
	struct drain *drain = cookie;

	if (drain->bytes + size > DRAIN_BYTES) {
		drain->is_full = true;
		errno = ENOSPC;
		return 0;
	}
	drain->bytes += size;
	drain->crc = crc32(drain->crc, (const void *)bytes, size);
	return (ssize_t)size;
}

void drain_init(struct drain *drain)
{
	*drain = (struct drain){
		.stream = fopencookie(drain, "w", (cookie_io_functions_t){ .write = drain_write }),
	};
	require(drain->stream);
}

void drain_deinit(struct drain *drain)
{
	fclose(drain->stream);
}

bool drains_agree(const struct drain *a, const struct drain *b)
{
	return a->is_full || b->is_full || (a->bytes == b->bytes && a->crc == b->crc);
}

const char *fixture_path(const char *name)
{
	static char program[PATH_MAX], path[2 * PATH_MAX];
	static const char *folder;

	/* Only once, since a new build may take this program's place. */
	if (!folder) {
		require(realpath("/proc/self/exe", program));
		folder = dirname(program);
	}
	snprintf(path, sizeof(path), "%s/../fixtures/%s", folder, name);
	return path;
}
