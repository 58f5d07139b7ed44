// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Gives files to a target without libFuzzer, so that any compiler will do. */
#include "fuzz.h"

#include <err.h>
#include <sys/stat.h>

static bool replay(const char *path)
{
	FILE *file = fopen(path, "re");
	struct stat status;
	bool is_accepted;
	uint8_t *data;

	if (!file || fstat(fileno(file), &status))
		err(EXIT_FAILURE, "%s", path);
	data = xreallocarray(NULL, status.st_size, 1);
	is_accepted = fuzz_one(data, fread(data, 1, status.st_size, file));
	free(data);
	fclose(file);
	return is_accepted;
}

int main(int argc, char **argv)
{
	int accepted = 0;

	for (int i = 1; i < argc; i++)
		accepted += replay(argv[i]);
	printf("%d accepted, %d refused\n", accepted, argc - 1 - accepted);
	return 0;
}
