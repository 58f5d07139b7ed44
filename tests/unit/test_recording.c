// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Recordings: what is written is read back, and no file can harm the reader. */
#include "folder.h"

#include <fcntl.h>
#include <zlib.h>

#include "profile/lost_time.h"
#include "source/recording/recording.h"
#include "source/recording/chunks.h"
#include "source/recording/format.h"

#define FLUSHES 3
#define PER_FLUSH 4

static struct profile_sample sample_number(uint64_t n)
{
	return (struct profile_sample){ .time = 1000 + n * 997 + n % 3,
					.interval_ns = n < 6 ? 997 : 5000,
					.user_pc = n % 2 ? 0x7f0000001010 + n / 4 : 0,
					.cpu_time_ns = n * n,
					.lateness_ns = n % 3,
					.stack = n % 2,
					.cpu = n % 3 * 100,
					.context = n % 2 ? DTP_CONTEXT_USER : DTP_CONTEXT_KERNEL };
}

static void add_hit(struct profile *profile, uint64_t n)
{
	const uint64_t arguments[] = { n, -n, n << 60 };

	profile_add_hit(profile,
			(struct profile_hit){ .time = 1000 + n * 900,
					      .probe = n % 2,
					      .callee = n % 4,
					      .call_site = n % 3,
					      .cpu = n,
					      .unread = n % 4 / 2,
					      .argument_count = n % 4 },
			arguments);
}

static void assert_hit_is(const struct profile *profile, const struct profile_hit *hit, uint64_t n)
{
	const uint64_t arguments[] = { n, -n, n << 60 };

	assert_int_equal(hit->time, 1000 + n * 900);
	assert_string_equal(profile->probes[hit->probe].name, n % 2 ? "return" : "entry");
	assert_true(hit->callee == n % 4 && hit->call_site == n % 3 && hit->cpu == n);
	assert_true(hit->unread == n % 4 / 2 && hit->argument_count == n % 4);
	assert_memory_equal(profile->arguments + hit->first_argument, arguments, n % 4 * 8);
}

static void add_definitions(struct profile *profile)
{
	static const uint32_t places[] = { 0, 1, 2 };

	profile->header.online_cpus = 2;
	profile->header.interval_ns = 997;
	profile->header.target = "a\n\xff";
	profile_add_module(
		profile, &(struct profile_module){ "app", "/bin/app", { { 1, 2 }, 2 }, CODE_USER });
	profile_add_function(profile, &(struct profile_function){ "", 0x1000, 0 });
	for (uint64_t i = 0; i < 3; i++)
		profile_add_place(profile, &(struct profile_place){ 0x1010 + i, 0x10 + i, 0, i });
	profile_add_stack(profile, &(struct profile_stack){ places, 1, 2, .user_truncated = true });
	profile_add_stack(profile,
			  &(struct profile_stack){ places + 1, 0, 2, .user_incomplete = true });
	profile_add_thread(profile, &(struct profile_thread){ 7, 8, "dd", .task.priority = -51,
							      .cgroup = "/a" });
	profile_add_probe(profile,
			  &(struct profile_probe){ "pid7", "app", "f", "entry", 7, ROLE_ENTRY });
	profile_add_probe(profile,
			  &(struct profile_probe){ "pid7", "app", "f", "return", 7, ROLE_RETURN });
}

/* Leaves in ends the file's size after each flush. */
static void write_recording(off_t ends[FLUSHES])
{
	int fd = open("whole", O_WRONLY | O_CREAT, 0600);
	struct recording_writer *writer;
	struct profile profile;

	profile_init(&profile);
	add_definitions(&profile);
	assert_error(recording_writer_create(&writer, fd, &profile), "");
	for (uint64_t n = 0; n < (uint64_t)FLUSHES * PER_FLUSH; n++) {
		struct profile_sample sample = sample_number(n);

		profile_add_sample(&profile, &sample);
		add_hit(&profile, n);
		if (n % PER_FLUSH < PER_FLUSH - 1)
			continue;
		assert_error(recording_flush(writer), "");
		ends[n / PER_FLUSH] = lseek(fd, 0, SEEK_CUR);
	}
	profile.places[1].function =
		profile_add_function(&profile, &(struct profile_function){ "late", 0x1008, 0 });
	profile_add_loss(&profile, &(struct profile_loss){ 5000, 1, .loss = { 1, 2, 3, 5 } });
	profile_add_hit_loss(&profile, &(struct profile_hit_loss){ 6000, 1, 6, 7 });
	assert_error(recording_finish(writer), "");
	recording_writer_destroy(writer);
	profile_deinit(&profile);
	close(fd);
}

static size_t load(uint8_t bytes[4096])
{
	FILE *file = fopen("whole", "re");
	size_t size = fread(bytes, 1, 4096, file);

	fclose(file);
	return size;
}

static void store(const void *bytes, size_t size)
{
	FILE *file = fopen("changed", "we");

	assert_int_equal(fwrite(bytes, 1, size, file), size);
	fclose(file);
}

/* Returns the samples in the file "changed", or -1 if it is refused. */
static long read_changed(bool *warned)
{
	struct profile profile;
	struct error *error;
	char *warning;
	long count;

	profile_init(&profile);
	error = recording_read_as_is(&profile, "changed", &warning);
	count = error ? -1 : (long)profile.sample_count;
	for (long i = 0; i < count; i++) {
		assert_in_range(profile.samples[i].stack, 0, profile.stack_count - 1);
		assert_in_range(profile.samples[i].thread, 0, profile.thread_count - 1);
	}
	for (size_t i = 0; !error && i < profile.hit_count; i++) {
		assert_in_range(profile.hits[i].probe, 0, profile.probe_count - 1);
		assert_in_range(profile.hits[i].thread, 0, profile.thread_count - 1);
		assert_in_range(profile.hits[i].callee, 0, profile.place_count);
		assert_in_range(profile.hits[i].call_site, 0, profile.place_count);
	}
	*warned = warning;
	free(warning);
	error_destroy(error);
	profile_deinit(&profile);
	return count;
}

static void everything_comes_back(void **state)
{
	off_t ends[FLUSHES];
	struct profile profile;
	char *warning;

	(void)state;
	write_recording(ends);
	profile_init(&profile);
	assert_error(recording_read_as_is(&profile, "whole", &warning), "");
	assert_null(warning);
	assert_int_equal(profile.sample_count, FLUSHES * PER_FLUSH);
	for (size_t n = 0; n < profile.sample_count; n++) {
		struct profile_sample written = sample_number(n);

		assert_memory_equal(&profile.samples[n], &written,
				    offsetof(struct profile_sample, context) + 1);
		assert_hit_is(&profile, &profile.hits[n], n);
	}
	assert_string_equal(profile.header.target, "a\n\xff");
	assert_int_equal(profile.modules[0].build_id.bytes[1], 2);
	assert_string_equal(profile.functions[profile.places[1].function].name, "late");
	assert_int_equal(profile.places[1].address, 0x1011);
	assert_int_equal(profile.places[2].file_offset, 0x12);
	assert_true(profile.stacks[0].user_truncated && profile.stacks[1].user_incomplete);
	assert_memory_equal(profile.stacks[1].places, profile.stacks[0].places + 1, 8);
	assert_true(profile.threads[0].task.priority == -51);
	assert_int_equal(profile.losses[0].loss.periods, 5);
	assert_int_equal(profile.hit_losses[0].missed_returns, 7);
	assert_int_equal(profile.call_count, FLUSHES * PER_FLUSH / 2);
	profile_deinit(&profile);
}

static void a_file_cut_anywhere_gives_its_whole_chunks_and_a_warning(void **state)
{
	uint8_t bytes[4096];
	off_t ends[FLUSHES];
	bool warned;

	(void)state;
	write_recording(ends);
	for (off_t size = (off_t)load(bytes) - 1; size >= 0; size--) {
		long whole = (size >= ends[0]) + (size >= ends[1]) + (size >= ends[2]), count;

		store(bytes, size);
		count = read_changed(&warned);
		assert_true(count == whole * PER_FLUSH || (!whole && count < 0));
		assert_true(warned || count < 0);
	}
}

static void assert_same_but_for(size_t lost_flush, bool *warned)
{
	struct profile profile;
	size_t kept = 0;
	char *warning;

	profile_init(&profile);
	assert_error(recording_read_as_is(&profile, "changed", &warning), "");
	*warned = warning;
	if (profile.sample_count == (size_t)FLUSHES * PER_FLUSH)
		lost_flush = FLUSHES;
	else
		assert_true(warning && lost_time_counts(&profile).damaged == PER_FLUSH);
	assert_int_equal(profile.has_gap, lost_flush < FLUSHES);
	for (size_t n = 0; n < (size_t)FLUSHES * PER_FLUSH; n++) {
		struct profile_sample written = sample_number(n);
		const struct profile_stack *stack;

		if (n / PER_FLUSH == lost_flush)
			continue;
		assert_memory_equal(&profile.samples[kept], &written,
				    offsetof(struct profile_sample, context) + 1);
		stack = &profile.stacks[written.stack];
		assert_true(!stack->loss && stack->user_depth == 2);
		assert_int_equal(profile.places[stack->places[0]].address, 0x1010 + n % 2);
		assert_hit_is(&profile, &profile.hits[kept++], n);
	}
	assert_int_equal(profile.sample_count, kept);
	assert_string_equal(profile.threads[0].comm, "dd");
	assert_string_equal(profile.modules[0].path, "/bin/app");
	assert_string_equal(profile.header.target, "a\n\xff");
	free(warning);
	profile_deinit(&profile);
}

static size_t flush_at(const off_t ends[FLUSHES], off_t at)
{
	return (at >= ends[0]) + (at >= ends[1]) + (at >= ends[2]);
}

/* zstd has a few bits that mean nothing. */
static void a_changed_bit_costs_its_chunk_at_most(void **state)
{
	uint8_t bytes[4096];
	off_t ends[FLUSHES];
	size_t noticed = 0, size;
	bool warned;

	(void)state;
	write_recording(ends);
	size = load(bytes);
	for (size_t at = 0; at < size; at++) {
		if (at - offsetof(struct file_head, major) < sizeof(uint16_t))
			continue;
		bytes[at] ^= 1 << at % 8;
		store(bytes, size);
		assert_same_but_for(flush_at(ends, at), &warned);
		noticed += warned;
		bytes[at] ^= 1 << at % 8;
	}
	assert_in_range(noticed, size * 95 / 100, size);
}

static void a_missing_byte_costs_its_chunk_at_most(void **state)
{
	uint8_t bytes[4096], shorter[4096];
	off_t ends[FLUSHES];
	size_t size;
	bool warned;

	(void)state;
	write_recording(ends);
	size = load(bytes);
	for (size_t at = sizeof(struct file_head); at < size; at++) {
		memcpy(mempcpy(shorter, bytes, at), bytes + at + 1, size - at - 1);
		store(shorter, size - 1);
		assert_same_but_for(flush_at(ends, at), &warned);
		assert_true(warned);
	}
}

static void unpack_whole(struct packer *all)
{
	struct chunk_reader reader;
	bool found = true;

	assert_error(chunk_reader_init(&reader, "whole"), "");
	while (found) {
		assert_error(chunk_read(&reader, &found), "");
		for (size_t i = 0; found && i < reader.contents.length; i++) {
			all->bytes = xgrow(all->bytes, &all->capacity, all->length + 1, 1);
			all->bytes[all->length++] = reader.contents.bytes[i];
		}
	}
	chunk_reader_deinit(&reader);
}

static void store_packed(struct packer contents)
{
	int fd = open("changed", O_WRONLY | O_CREAT | O_TRUNC, 0600);
	struct chunk_writer writer;

	chunk_writer_init(&writer, fd);
	chunk_write(&writer, &contents);
	chunk_writer_deinit(&writer);
	close(fd);
}

static void false_contents_under_a_good_checksum_do_no_harm(void **state)
{
	static const uint8_t values[] = { 0, 1, 0x7f, 0x80, 0xff };
	struct packer all = {};
	off_t ends[FLUSHES];
	size_t refused = 0;
	bool warned;

	(void)state;
	write_recording(ends);
	unpack_whole(&all);
	for (size_t at = 0; at < all.length; at++) {
		uint8_t kept = all.bytes[at];

		for (each_row(value, values)) {
			all.bytes[at] = *value;
			store_packed(all);
			refused += read_changed(&warned) < 0;
		}
		all.bytes[at] = kept;
	}
	assert_in_range(refused, all.length, SIZE_MAX);
	packer_deinit(&all);
}

static void a_record_of_a_later_version_is_skipped(void **state)
{
	struct packer all = {};
	off_t ends[FLUSHES];
	bool warned;

	(void)state;
	write_recording(ends);
	pack_number(&all, 1000);
	pack_text(&all, "from the future");
	unpack_whole(&all);
	store_packed(all);
	assert_int_equal(read_changed(&warned), FLUSHES * PER_FLUSH);
	assert_false(warned);
	packer_deinit(&all);
}

static void assert_refused(const char *why)
{
	struct profile profile;
	struct error *error;
	char *warning;

	profile_init(&profile);
	error = recording_read_as_is(&profile, "changed", &warning);
	assert_non_null(error);
	assert_non_null(strstr(error->message, why));
	error_destroy(error);
	profile_deinit(&profile);
}

/* The module's name is a megabyte long, which packs to nearly nothing. */
static void store_long_name(uint32_t functions, uint32_t places, uint16_t depth)
{
	static const uint32_t frames[DTP_MAX_FRAMES];
	char *name = memset(xcalloc(MAX_TEXT_BYTES + 1, 1), 'a', MAX_TEXT_BYTES);
	int fd = open("changed", O_WRONLY | O_CREAT | O_TRUNC, 0600);
	struct recording_writer *writer;
	struct profile profile;

	profile_init(&profile);
	profile.header.online_cpus = profile.header.interval_ns = 1;
	profile_add_module(&profile, &(struct profile_module){ .name = name, .path = "" });
	for (uint32_t i = 0; i < functions; i++)
		profile_add_function(&profile, &(struct profile_function){ "", i, 0 });
	for (uint32_t i = 0; i < places; i++)
		profile_add_place(&profile, &(struct profile_place){ .address = i });
	profile_add_stack(&profile, &(struct profile_stack){ frames, .user_depth = depth });
	assert_error(recording_writer_create(&writer, fd, &profile), "");
	assert_error(recording_finish(writer), "");
	recording_writer_destroy(writer);
	profile_deinit(&profile);
	close(fd);
	free(name);
}

static void a_text_counts_each_time_that_a_report_would_copy_it(void **state)
{
	static const uint16_t rows[][3] = { { 500, 1, 1 }, { 1, 500, 1 }, { 1, 1, 500 } };
	bool warned;

	(void)state;
	store_long_name(5, 5, 5);
	assert_int_equal(read_changed(&warned), 0);
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		store_long_name(rows[i][0], rows[i][1], rows[i][2]);
		assert_refused("it expands to far more than its size can hold");
	}
}

static void a_frame_with_no_checksum_is_not_trusted(void **state)
{
	struct chunk_reader reader;
	uint8_t bytes[4096], *end;
	struct chunk_head head;
	off_t ends[FLUSHES];
	bool found, warned;
	size_t size;

	(void)state;
	write_recording(ends);
	size = load(bytes);
	assert_error(chunk_reader_init(&reader, "whole"), "");
	for (int i = 0; i < 2; i++)
		assert_error(chunk_read(&reader, &found), "");
	end = bytes + reader.start + sizeof(head);
	head.bytes = ZSTD_compress(end, reader.end - reader.start, reader.contents.bytes,
				   reader.contents.length, 3);
	head.check = crc32(0, (const void *)&head.bytes, sizeof(head.bytes));
	memcpy(end - sizeof(head), &head, sizeof(head));
	memmove(end + head.bytes, bytes + reader.end, size - reader.end);
	store(bytes, end + head.bytes + size - reader.end - bytes);
	assert_int_equal(read_changed(&warned), (FLUSHES - 1) * PER_FLUSH);
	assert_true(warned);
	chunk_reader_deinit(&reader);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		test_in_folder(everything_comes_back),
		test_in_folder(a_file_cut_anywhere_gives_its_whole_chunks_and_a_warning),
		test_in_folder(a_changed_bit_costs_its_chunk_at_most),
		test_in_folder(a_missing_byte_costs_its_chunk_at_most),
		test_in_folder(false_contents_under_a_good_checksum_do_no_harm),
		test_in_folder(a_record_of_a_later_version_is_skipped),
		test_in_folder(a_text_counts_each_time_that_a_report_would_copy_it),
		test_in_folder(a_frame_with_no_checksum_is_not_trusted),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
