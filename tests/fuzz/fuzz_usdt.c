// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The input is a USDT note's operands. They are read as those of each kind of file in turn. */
#include "fuzz.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/paths.h"
#include "providers/usdt/operand.h"

#define SITE 0x10000
#define MAX_SHIFT 4

static struct file {
	const char *name;
	int registers;
	struct linkage linkage;
} files[] = {
	{ .name = "operands-x86_64-static", .registers = 16 },
	{ .name = "operands-x86_64-pie", .registers = 16 },
	{ .name = "operands-x86_64-shared", .registers = 16 },
	{ .name = "operands-aarch64-shared", .registers = 32 },
};

static void load(struct file *file)
{
	struct binaries *binaries = binaries_create(BINARIES_KEEP_FILES, (struct notifier){});
	int fd = open(fixture_path(file->name), O_RDONLY | O_CLOEXEC);
	struct binary *binary = binaries_open(binaries, fd, NULL, OWN_ROOT);

	require(binary);
	close(fd);
	linkage_init(&file->linkage, binary);
}

static bool is_size(unsigned int bytes)
{
	return bytes == 1 || bytes == 2 || bytes == 4 || bytes == 8;
}

/* The module refuses a whole site for one fetch that is out of range. */
static bool is_fetched(const struct file *file, const struct argument_spec *argument)
{
	const struct dtp_fetch *fetch = &argument->fetch;

	require(is_size(argument->bytes) && argument->shift / 8 + argument->bytes <= 8);
	if (argument->unsupported) {
		require(*argument->unsupported);
		return false;
	}
	require(fetch->base <= file->registers || fetch->base == DTP_REG_PC);
	require(fetch->index <= file->registers && fetch->shift <= MAX_SHIFT);
	require(!fetch->load_bytes || is_size(fetch->load_bytes));
	require(argument_spec_value(argument, 0) == 0);
	require(!argument->is_signed || argument_spec_value(argument, UINT64_MAX) == UINT64_MAX);
	return true;
}

static bool parse(struct file *file, const char *text)
{
	struct argument_spec arguments[DTP_MAX_FETCHES];
	struct arena arena = {};
	size_t count, fetched = 0;

	if (!file->linkage.object)
		load(file);
	count = operands_parse(&(struct operand_site){ &file->linkage, &arena, SITE }, text,
			       arguments);
	for (size_t i = 0; i < count; i++)
		fetched += is_fetched(file, &arguments[i]);
	arena_deinit(&arena);
	return fetched;
}

bool fuzz_one(const uint8_t *data, size_t size)
{
	char *text = input_text(&(struct input){ data, size });
	bool is_accepted = false;

	for (size_t i = 0; i < ARRAY_SIZE(files); i++)
		is_accepted |= parse(&files[i], text);
	free(text);
	return is_accepted;
}
