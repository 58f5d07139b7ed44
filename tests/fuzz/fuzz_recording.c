// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The input is a recording, if it starts as one does. Any other is the contents of a chunk, and
 * gets a sound frame and checksums. What opens goes to every report and format, and to D.
 */
#include "session.h"

#include <sys/mman.h>
#include <unistd.h>

#include "output/formats/writers.h"
#include "output/report/report.h"
#include "profile/lost_time.h"
#include "profile/replay.h"
#include "profile/select.h"
#include "source/recording/chunks.h"
#include "source/recording/format.h"
#include "source/recording/recording.h"

static const char script[] =
	"profile-997 { @a[execname, stack(), ustack(), cgroup] = count();"
	"	@b[func(arg0), mod(arg0), ufunc(arg1), umod(arg1), usym(ucaller)] = stddev(arg2);"
	"	printf(\"%Y %d %s\", walltimestamp, curlwpsinfo->pr_pri, curlwpsinfo->pr_clname); }"
	"tick-1s { printa(@a); trunc(@a); } tick-1s /++ticks == 20/ { exit(0); }";

/* Closes the descriptor. */
static bool read_from(struct profile *profile, int fd)
{
	char *path = xasprintf("/proc/self/fd/%d", fd), *warning;
	bool is_read;

	profile_init(profile);
	is_read = succeeded(recording_read_as_is(profile, path, &warning));
	free(warning);
	free(path);
	close(fd);
	return is_read;
}

static int file_of(const uint8_t *data, size_t size)
{
	int fd = memfd_create("recording", MFD_CLOEXEC);
	struct chunk_writer writer;

	if (size && *data == (uint8_t)*RECORDING_MAGIC) {
		require(write(fd, data, size) == (ssize_t)size);
		return fd;
	}
	chunk_writer_init(&writer, fd);
	chunk_write(&writer, &(struct packer){ (uint8_t *)data, size, size });
	require(!writer.failure);
	chunk_writer_deinit(&writer);
	return fd;
}

static void print_neighbours(FILE *out, const struct profile *profile, const struct totals *totals)
{
	const struct report_layout layout = { .heading = "FUNCTION" };
	uint32_t row;

	if (!totals->count ||
	    !succeeded(select_row(totals, totals->rows[totals->count - 1].name, &row)))
		succeeded(select_row(totals, "a", &row));
	else
		for (int side = REPORT_CALLEES; side <= REPORT_CALLERS; side += 2)
			report_print_neighbours(out, profile, totals, row, side, &layout);
}

/* However the samples are grouped, each is some row's own. */
static void write_tables(FILE *out, const struct profile *profile)
{
	static void (*const groupings[])(struct totals *, const struct profile *) = {
		totals_init_functions, totals_init_modules, totals_init_processes,
		totals_init_threads,   totals_init_cpus,
	};
	/* The last takes as long as all else that is done with an input. */
	size_t count = ARRAY_SIZE(groupings) - (profile->sample_count % 8 != 3);

	for (size_t i = 0; i < count; i++) {
		struct report_layout layout = { .heading = "", .order = i % 3, .is_flat = i > 1 };
		struct totals totals;
		size_t samples = 0;

		groupings[i](&totals, profile);
		for (size_t row = 0; row < totals.count; row++)
			samples += totals.rows[row].self.samples;
		require(samples == profile->sample_count);
		report_print_table(out, &totals, &layout);
		if (!i)
			print_neighbours(out, profile, &totals);
		totals_deinit(&totals);
	}
	report_print_footer(out, profile);
}

static void ignore_notice(void *context, const char *message)
{
	(void)context;
	(void)message;
}

static void run_script(FILE *out, const struct profile *profile)
{
	static struct program *program;
	struct event event = { .time = profile->header.start_time };
	struct place_keys keys;
	struct runner *runner;
	struct replay *replay;
	struct sink sink;

	program = program ?: session_compile(script);
	place_keys_init(&keys, profile);
	replay = replay_create(profile, program->requests, program->request_count);
	runner = runner_create(program, (struct namers){ .recorded = &keys }, out,
			       (struct notifier){ ignore_notice, NULL });
	runner_use_facts(runner, replay_facts(replay));
	sink = runner_sink(runner);
	event.time = replay_run(replay, &sink);
	succeeded(runner_end(runner, &event, false));
	runner_destroy(runner);
	replay_destroy(replay);
	place_keys_deinit(&keys);
}

static struct drain write_with(void (*writer)(FILE *, const struct profile *),
			       const struct profile *profile)
{
	struct drain out;

	drain_init(&out);
	writer(out.stream, profile);
	drain_deinit(&out);
	return out;
}

/* The hits are in one of these formats, and the samples in both. */
static void write_events(FILE *out, const struct profile *profile)
{
	perf_script_write(out, profile);
	trace_json_write(out, profile);
}

/* Writing empties the profile of its samples and hits. */
static void copy(struct profile *to, struct profile *from)
{
	int fd = memfd_create("copy", MFD_CLOEXEC);
	struct recording_writer *writer;

	require(succeeded(recording_writer_create(&writer, fd, from)));
	require(succeeded(recording_finish(writer)));
	recording_writer_destroy(writer);
	require(read_from(to, fd));
}

static void narrow(struct profile *profile)
{
	const struct profile_function *function = profile->functions;
	uint64_t length = profile->end_time - profile->header.start_time;
	uint32_t cpus[] = { 0, 1 };
	struct selection selection = { .from_ns = length / 4, .to_ns = length };

	if (profile->thread_count % 2) {
		selection.pids = (struct number_list){ &profile->threads->pid, 1, 1 };
		selection.cpus = (struct number_list){ cpus, 2, 2 };
		selection.comm = "app";
	}
	select_samples(profile, &selection);
	if (profile->function_count % 2)
		select_function(profile, module_display_name(&profile->modules[function->module]),
				function->name);
}

static void write_changes(const struct profile *before, const struct profile *after)
{
	struct drain out;

	drain_init(&out);
	diff_print(out.stream, before, after, ORDER_TOTAL, 0);
	flamegraph_write_diff(out.stream, before, after);
	drain_deinit(&out);
}

static void use(struct profile *profile, struct profile *again)
{
	static void (*const writers[])(FILE *, const struct profile *) = {
		write_tables, flamegraph_write, folded_write, pprof_write, ctf_print, run_script,
	};
	struct drain first = write_with(write_events, profile), second;

	for (size_t i = 0; i < ARRAY_SIZE(writers); i++)
		write_with(writers[i], profile);
	copy(again, profile);
	second = write_with(write_events, again);
	require(drains_agree(&first, &second));
}

bool fuzz_one(const uint8_t *data, size_t size)
{
	struct profile profile, whole, part;
	bool is_read = read_from(&profile, file_of(data, size));

	if (is_read) {
		use(&profile, &whole);
		require(read_from(&part, file_of(data, size)));
		lost_time_add(&part);
		narrow(&part);
		write_with(write_events, &part);
		write_with(ctf_print, &part);
		write_changes(&whole, &part);
		profile_deinit(&part);
		profile_deinit(&whole);
	}
	profile_deinit(&profile);
	return is_read;
}
