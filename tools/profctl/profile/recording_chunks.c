// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "profile/recording_chunks.h"

#include <endian.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>
#include <zlib.h>

#include "base/memory.h"
#include "base/safe_open.h"
#include "profile/recording_format.h"

#define COMPRESSION_LEVEL 3
#define FRAME_HAS_CHECKSUM 4 /* in the byte after a zstd frame's magic number */

static uint32_t check_of(const struct chunk_head *head)
{
	return htole32(crc32(0, (const void *)&head->bytes, sizeof(head->bytes)));
}

static void write_all(struct chunk_writer *writer, const void *bytes, size_t length)
{
	for (size_t done = 0; done < length && !writer->failure;) {
		ssize_t written = write(writer->fd, (const char *)bytes + done, length - done);

		if (written > 0)
			done += written;
		else if (!written || errno != EINTR)
			writer->failure = written ? errno : ENOSPC;
	}
}

void chunk_writer_init(struct chunk_writer *writer, int fd)
{
	struct file_head head = { .major = htole16(RECORDING_MAJOR),
				  .minor = htole16(RECORDING_MINOR) };

	*writer = (struct chunk_writer){ .fd = fd, .zstd = ZSTD_createCCtx() };
	if (!writer->zstd) {
		writer->failure = ENOMEM;
		return;
	}
	ZSTD_CCtx_setParameter(writer->zstd, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
	ZSTD_CCtx_setParameter(writer->zstd, ZSTD_c_checksumFlag, 1);
	memcpy(head.magic, RECORDING_MAGIC, sizeof(head.magic));
	write_all(writer, &head, sizeof(head));
}

void chunk_writer_deinit(struct chunk_writer *writer)
{
	ZSTD_freeCCtx(writer->zstd);
}

static void compress_and_write(struct chunk_writer *writer, const struct packer *contents)
{
	size_t room = ZSTD_compressBound(contents->length);
	struct chunk_head *head = xcalloc(1, sizeof(*head) + room);
	size_t bytes =
		ZSTD_compress2(writer->zstd, head + 1, room, contents->bytes, contents->length);

	if (ZSTD_isError(bytes))
		writer->failure = ENOMEM;
	head->bytes = htole32(bytes);
	head->check = check_of(head);
	write_all(writer, head, sizeof(*head) + bytes);
	free(head);
}

void chunk_write(struct chunk_writer *writer, struct packer *contents)
{
	if (contents->length && !writer->failure)
		compress_and_write(writer, contents);
	contents->length = 0;
}

static struct error *foreign_file(const struct file_head *head)
{
	static const struct {
		const char *magic, *kind;
	} known[] = {
		{ "PERFILE2", "perf's data, which `perf report` reads" },
		{ "\177ELF", "an ELF file" },
		{ "\037\213", "compressed with gzip, as pprof's files are" },
		{ "\050\265\057\375", "compressed with zstd" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(known); i++)
		if (!memcmp(head->magic, known[i].magic, strlen(known[i].magic)))
			return error_create("not a profctl recording: it is %s", known[i].kind);
	return error_create("not a profctl recording");
}

static struct error *check_version(unsigned int major, unsigned int minor)
{
	if (!major)
		return error_create("the recording is damaged: there is no format version 0");
	if (major > RECORDING_MAJOR)
		return error_create("the recording has format version %u.%u, and this profctl "
				    "reads up to version %u: use a newer profctl",
				    major, minor, RECORDING_MAJOR);
	return NULL;
}

static struct error *read_failure(void)
{
	if (errno == EISDIR)
		return error_create("not a profctl recording: it is a folder");
	return error_from_errno(errno, "cannot read the recording");
}

static struct error *read_file_head(struct chunk_reader *reader)
{
	struct file_head head = { 0 };

	reader->end = fread(&head, 1, sizeof(head), reader->file);
	if (ferror(reader->file))
		return read_failure();
	if (!reader->end)
		return error_create("not a profctl recording: it is empty");
	if (memcmp(head.magic, RECORDING_MAGIC, MIN(reader->end, sizeof(head.magic))) != 0)
		return foreign_file(&head);
	if (reader->end < sizeof(head))
		return NULL; /* no chunk will be found */
	return check_version(le16toh(head.major), le16toh(head.minor));
}

struct error *chunk_reader_init(struct chunk_reader *reader, const char *path)
{
	struct error *error;
	int fd;

	*reader = (struct chunk_reader){ .zstd = ZSTD_createDCtx() };
	if (!reader->zstd)
		return error_from_errno(ENOMEM, "cannot read the recording");
	error = safe_open_input(strcmp(path, "-") ? path : "/dev/stdin", &fd);
	if (error)
		return error_wrap(error, "cannot open the recording");
	reader->file = fdopen(fd, "r");
	if (!reader->file) {
		close(fd);
		return error_from_errno(ENOMEM, "cannot read the recording");
	}
	return read_file_head(reader);
}

void chunk_reader_deinit(struct chunk_reader *reader)
{
	if (reader->file)
		fclose(reader->file);
	ZSTD_freeDCtx(reader->zstd);
	packer_deinit(&reader->packed);
	packer_deinit(&reader->contents);
}

struct error *chunk_damage(const struct chunk_reader *reader, const char *problem)
{
	return error_create("the recording is damaged in the chunk at byte %" PRIu64 ": %s",
			    reader->start, problem);
}

static void resize(struct packer *packer, size_t length)
{
	packer->bytes = xgrow(packer->bytes, &packer->capacity, length + 1, 1);
	packer->length = length;
}

/* zstd also takes a frame with no checksum, several frames, and ones that it is to skip. */
static bool is_one_checked_frame(const struct packer *packed)
{
	const uint32_t magic = htole32(ZSTD_MAGICNUMBER);

	return packed->length > sizeof(magic) && !memcmp(packed->bytes, &magic, sizeof(magic)) &&
	       packed->bytes[sizeof(magic)] & FRAME_HAS_CHECKSUM &&
	       ZSTD_findFrameCompressedSize(packed->bytes, packed->length) == packed->length;
}

/* Returns the problem, if there is one. */
static const char *decompress(struct chunk_reader *reader)
{
	const struct packer *packed = &reader->packed;
	unsigned long long bytes = ZSTD_getFrameContentSize(packed->bytes, packed->length);

	if (bytes == ZSTD_CONTENTSIZE_ERROR || bytes == ZSTD_CONTENTSIZE_UNKNOWN)
		return "it does not start as a zstd frame with a size";
	if (bytes > MAX_CHUNK_BYTES)
		return "its contents are too large";
	if (!is_one_checked_frame(packed))
		return "it is not one zstd frame with a checksum";
	resize(&reader->contents, bytes);
	if (ZSTD_decompressDCtx(reader->zstd, reader->contents.bytes, bytes, packed->bytes,
				packed->length) != bytes)
		return "its contents fail their check";
	return NULL;
}

/* After a power cut, some file systems show zeros for what never reached the disk. */
static bool ends_in_zeros(FILE *file, uint8_t last_read)
{
	int byte = last_read;

	while (!byte)
		byte = getc(file);
	return byte == EOF;
}

static struct error *read_body(struct chunk_reader *reader, size_t bytes, bool *found)
{
	const char *problem;

	if (!bytes || bytes > MAX_CHUNK_BYTES)
		return chunk_damage(reader, "its length is out of range");
	resize(&reader->packed, bytes);
	if (!fread(reader->packed.bytes, bytes, 1, reader->file))
		return NULL;
	problem = decompress(reader);
	*found = !problem;
	reader->end += sizeof(struct chunk_head) + bytes;
	if (!problem || ends_in_zeros(reader->file, reader->packed.bytes[bytes - 1]))
		return NULL;
	return chunk_damage(reader, problem);
}

struct error *chunk_read(struct chunk_reader *reader, bool *found)
{
	struct error *error = NULL;
	struct chunk_head head;

	*found = false;
	reader->start = reader->end;
	if (fread(&head, sizeof(head), 1, reader->file)) {
		if (head.check == check_of(&head))
			error = read_body(reader, le32toh(head.bytes), found);
		else if (!ends_in_zeros(reader->file, le32toh(head.check) >> 24))
			error = chunk_damage(reader, "its length fails its check");
	}
	return !error && ferror(reader->file) ? read_failure() : error;
}
