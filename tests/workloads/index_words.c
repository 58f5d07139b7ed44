// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Usage: index_words FILE SECONDS. Indexes the file's distinct words over and over, carelessly
 * enough to give the demo's flame graph both user and kernel time.
 */
#include <ctype.h>
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define KEPT __attribute__((noinline))
#define MAX_BYTES (1 << 20)
#define CHUNK_BYTES 64

struct document {
	char text[MAX_BYTES + 1];
	const char *words[MAX_BYTES];
	size_t length, word_count;
};

static KEPT void read_document(struct document *document, const char *path)
{
	int fd = open(path, O_RDONLY);
	ssize_t got;

	if (fd < 0)
		err(1, "%s", path);
	while (document->length < MAX_BYTES - CHUNK_BYTES &&
	       (got = read(fd, document->text + document->length, CHUNK_BYTES)) > 0)
		document->length += got;
	close(fd);
}

static KEPT void split_words(struct document *document)
{
	for (size_t i = 0; i < document->length; i++) {
		if (!isalpha((unsigned char)document->text[i]))
			document->text[i] = '\0';
		else if (!i || !document->text[i - 1])
			document->words[document->word_count++] = document->text + i;
	}
}

static KEPT int compare_words(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static KEPT void sort_words(struct document *document)
{
	qsort(document->words, document->word_count, sizeof(*document->words), compare_words);
}

static KEPT void write_index(const struct document *document)
{
	FILE *index = tmpfile();

	if (!index)
		err(1, "cannot create the index");
	setlinebuf(index);
	for (size_t i = 0; i < document->word_count; i++)
		if (!i || compare_words(&document->words[i - 1], &document->words[i]))
			fprintf(index, "%s %zu\n", document->words[i], i);
	fclose(index);
}

static KEPT void index_file(const char *path)
{
	struct document *document = mmap(NULL, sizeof(*document), PROT_READ | PROT_WRITE,
					 MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (document == MAP_FAILED)
		err(1, "cannot map memory");
	read_document(document, path);
	split_words(document);
	sort_words(document);
	write_index(document);
	munmap(document, sizeof(*document));
}

int main(int argc, char **argv)
{
	if (argc != 3)
		errx(2, "usage: index_words FILE SECONDS");
	for (time_t end = time(NULL) + strtol(argv[2], NULL, 10); time(NULL) < end;)
		index_file(argv[1]);
	return 0;
}
