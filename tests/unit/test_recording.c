// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Recordings: what is written is read back, and no file can harm the reader. */
#include "folder.h"

#include <fcntl.h>
#include <zlib.h>

#include "profile/recording.h"
#include "profile/recording_chunks.h"
#include "profile/recording_format.h"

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

static void assert_hit_came_back(const struct profile *profile, uint64_t n)
{
	const uint64_t arguments[] = { n, -n, n << 60 };
	const struct profile_hit *hit = &profile->hits[n];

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
	profile_add_loss(&profile, &(struct profile_loss){ 5000, 1, { 1, 2, 3, 4, 5 } });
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
	error = recording_read(&profile, "changed", &warning);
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
	assert_error(recording_read(&profile, "whole", &warning), "");
	assert_null(warning);
	assert_int_equal(profile.sample_count, FLUSHES * PER_FLUSH);
	for (size_t n = 0; n < profile.sample_count; n++) {
		struct profile_sample written = sample_number(n);

		assert_memory_equal(&profile.samples[n], &written,
				    offsetof(struct profile_sample, context) + 1);
		assert_hit_came_back(&profile, n);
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

static void no_changed_bit_gives_other_samples_in_silence(void **state)
{
	uint8_t bytes[4096];
	off_t ends[FLUSHES];
	size_t refused = 0, size;
	bool warned;

	(void)state;
	write_recording(ends);
	size = load(bytes);
	for (size_t at = 0; at < size; at++) {
		long count;

		bytes[at] ^= 1 << at % 8;
		store(bytes, size);
		count = read_changed(&warned);
		assert_true(count < 0 || warned || count == (long)FLUSHES * PER_FLUSH);
		refused += count < 0;
		bytes[at] ^= 1 << at % 8;
	}
	assert_in_range(refused, size * 9 / 10, size);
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
	error = recording_read(&profile, "changed", &warning);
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

static void store_with_chunk(const void *frames, uint32_t size)
{
	struct chunk_head head = { size, crc32(0, (const void *)&size, sizeof(size)) };
	uint8_t bytes[4096], *end = bytes + load(bytes);

	end = mempcpy(mempcpy(end, &head, sizeof(head)), frames, size);
	store(bytes, end - bytes);
}

static void a_chunk_is_one_frame_with_a_checksum(void **state)
{
#define EMPTY_FRAME "\x28\xb5\x2f\xfd\x24\0\1\0\0\x99\xe9\xd8\x51"
	static const char unchecked[] = "\x28\xb5\x2f\xfd\x20\2\x11\0\0\x7f\1";
	static const char skippable[] = "\x50\x2a\x4d\x18\4\0\0\0abcd";
	static const char two[] = EMPTY_FRAME EMPTY_FRAME;
	static const char why[] = "it is not one zstd frame with a checksum";
	off_t ends[FLUSHES];
	bool warned;

	(void)state;
	write_recording(ends);
	store_with_chunk(two, sizeof(two) / 2);
	assert_int_equal(read_changed(&warned), FLUSHES * PER_FLUSH);
	store_with_chunk(two, sizeof(two) - 1);
	assert_refused(why);
	store_with_chunk(unchecked, sizeof(unchecked) - 1);
	assert_refused(why);
	store_with_chunk(skippable, sizeof(skippable) - 1);
	assert_refused(why);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		test_in_folder(everything_comes_back),
		test_in_folder(a_file_cut_anywhere_gives_its_whole_chunks_and_a_warning),
		test_in_folder(no_changed_bit_gives_other_samples_in_silence),
		test_in_folder(false_contents_under_a_good_checksum_do_no_harm),
		test_in_folder(a_record_of_a_later_version_is_skipped),
		test_in_folder(a_text_counts_each_time_that_a_report_would_copy_it),
		test_in_folder(a_chunk_is_one_frame_with_a_checksum),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
