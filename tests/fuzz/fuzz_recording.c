// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The input is a recording, if it starts as one does. Any other is the contents of a chunk, and
 * gets a sound frame and checksums. What opens goes to every report and format, and to D.
 */
#include "providers/hit.h"
#include "session.h"

#include <sys/mman.h>
#include <unistd.h>

#include "frames/print.h"
#include "output/formats/writers.h"
#include "output/report/report.h"
#include "source/recording/replay.h"
#include "source/recording/write.h"

static const char script[] =
	"#pragma D option zdefs\n"
	"profile-997 { @a[execname, stack(), ustack(), cgroup] = count();"
	"	@b[func(arg0), mod(arg0), ufunc(arg1), umod(arg1), usym(ucaller)] = stddev(arg2);"
	"	printf(\"%Y %d %s\", walltimestamp, curlwpsinfo->pr_pri, curlwpsinfo->pr_clname); }"
	"pid*:::entry, pid*:::return, s*::: { @c[probemod, probefunc, tid] = count();"
	"	@d[ufunc(arg0), usym(arg1)] = sum(arg1); }"
	"tick-1s { printa(@a); trunc(@a); } tick-1s /++ticks == 20/ { exit(0); }";

/* It must not move. */
struct opened {
	struct store store;
	struct recording recording;
	char *path;
};

/* Closes the descriptor. Call opened_deinit() either way. */
static bool opened_init(struct opened *file, int fd)
{
	bool is_read;

	store_init(&file->store);
	file->path = xasprintf("/proc/self/fd/%d", fd);
	is_read = succeeded(recording_init(&file->recording, &file->store, file->path));
	close(fd);
	return is_read;
}

/* Every replay must have found the events that opening it did. */
static void opened_deinit(struct opened *file)
{
	require(succeeded(recording_check(&file->recording)));
	recording_deinit(&file->recording);
	store_deinit(&file->store);
	free(file->path);
}

static int file_of(const uint8_t *data, size_t size)
{
	int fd = memfd_create("recording", MFD_CLOEXEC);
	struct chunk_writer writer;

	if (size && *data == (uint8_t)*RECORDING_MAGIC) {
		require(write(fd, data, size) == (ssize_t)size);
		return fd;
	}
	chunk_writer_init(&writer, fd, (struct room_maker){});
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
	    !succeeded(totals_find_function(totals, totals->rows[totals->count - 1].name, &row)))
		succeeded(totals_find_function(totals, "a", &row));
	else
		for (int side = REPORT_CALLEES; side <= REPORT_CALLERS; side += 2)
			report_print_neighbours(out, profile, totals, row, side, &layout);
}

/* However the samples are grouped, each is some row's own. */
static void write_tables(FILE *out, const struct profile *profile)
{
	/* The last takes as long as all else that is done with an input. */
	enum grouping last = profile->all.samples % 8 == 3 ? BY_CPU : BY_THREAD;

	for (enum grouping i = BY_FUNCTION; i <= last; i++) {
		struct report_layout layout = { .heading = "",
						.order = i % 3,
						.is_flat = i > BY_MODULE };
		struct totals totals;
		uint64_t samples = 0;

		totals_init_by(&totals, profile, i);
		for (size_t row = 0; row < totals.count; row++)
			samples += totals.rows[row].self.samples;
		require(samples == profile->all.samples);
		report_print_table(out, &totals, &layout);
		if (i == BY_FUNCTION)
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

/* D and the writer each take the probes for their own. */
static void disown_probes(struct recording *recording)
{
	for (size_t i = 0; i < recording->probe_count; i++)
		recording->probes[i].owner = NULL;
}

static void run_script(FILE *out, const struct profile *profile)
{
	struct program *program = session_compile(script, profile->recording);
	struct event_source *source = recording_source_create(profile->recording, program->requests,
							      program->request_count);
	struct runner *runner =
		runner_create(program, source, out, (struct notifier){ ignore_notice, NULL });
	const struct sink sink = runner_sink(runner);
	bool ended = false;

	require(succeeded(source->ops->start(source)) && runner_begin(runner));
	require(succeeded(source->ops->pump(source, &sink, -1, &ended)) && ended);
	require(succeeded(source->ops->finish(source, &sink)));
	succeeded(runner_end(runner, false));
	runner_destroy(runner);
	source_destroy(source);
	program_destroy(program);
	disown_probes(profile->recording);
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

struct tour {
	const struct recording *recording;
	uint64_t time, samples, hits;
};

static bool check_event(void *context, const struct event *event)
{
	struct tour *tour = context;
	const struct recording *recording = tour->recording;

	if (event_is_loss(event))
		return true;
	require(event->time >= tour->time && event->time <= recording->run.end_time);
	require(event->thread < recording->store->thread_ids.count);
	require(event->stack < recording->store->stack_ids.count);
	tour->time = event->time;
	tour->samples += event->type == EVENT_SAMPLE;
	tour->hits += event->type == EVENT_HIT;
	return true;
}

static void check_stream(struct recording *recording)
{
	struct tour tour = { recording, .time = recording->run.start_time };

	recording_replay(recording, &(struct sink){ .event = check_event, .context = &tour });
	require(tour.samples == recording->sample_count && tour.hits == recording->hit_count);
}

/* A return of version 1.1 has a value and no offset, which the writer has no way to say. */
static bool has_old_return;

static bool add_event(void *writer, const struct event *event)
{
	has_old_return |= event->type == EVENT_HIT &&
			  event->hit->arguments[0].unsupported == argument_not_recorded;
	recording_add(writer, event);
	return true;
}

static int copy_of(struct recording *recording)
{
	struct recording_writer *writer = recording_writer_create(recording->store);
	int fd = memfd_create("copy", MFD_CLOEXEC);

	has_old_return = false;
	for (size_t i = 0; i < recording->probe_count; i++)
		recording_add_probe(writer, &recording->probes[i]);
	require(succeeded(recording_begin(writer, fd, &recording->run)));
	recording_replay(recording, &(struct sink){ .event = add_event, .context = writer });
	require(succeeded(recording_finish(writer, recording->run.end_time)));
	recording_writer_destroy(writer);
	disown_probes(recording);
	return fd;
}

static uint32_t keep_if_sampled(void *context, uint32_t stack)
{
	(void)context;
	return stack == STACKS_UNSAMPLED ? LEFT_OUT : stack;
}

/* Lost time is left out, since it also comes from damage, which a copy does not have. */
static void require_same_events(struct profile *profile, struct profile *copy)
{
	struct drain first, second;

	profile_replace_stacks(profile, keep_if_sampled, NULL);
	profile_replace_stacks(copy, keep_if_sampled, NULL);
	first = write_with(write_events, profile);
	second = write_with(write_events, copy);
	require(has_old_return || drains_agree(&first, &second));
}

static void init_narrowed(struct profile *profile, struct recording *recording)
{
	const struct store *store = recording->store;
	const struct code_function *function = &store->functions[store->function_ids.count - 1];
	uint32_t cpus[] = { 0, 1 }, pid = store->threads[store->thread_ids.count - 1].pid;
	uint64_t length = run_duration(&recording->run);
	struct selection selection = { .from_ns = length / 4, .to_ns = length };
	const char *module = module_display_name(&store->modules[function->module]);
	char *name = function_display_name(function);

	if (recording->counts[LIST_THREADS] % 2) {
		selection.pids = (struct number_list){ &pid, 1, 1 };
		selection.cpus = (struct number_list){ cpus, 2, 2 };
		selection.comm = "app";
	}
	profile_init(profile, recording, &selection, true);
	if (recording->counts[LIST_FUNCTIONS] % 2)
		profile_keep_function(profile, module, name);
	free(name);
}

static void write_changes(const struct profile *before, const struct profile *after)
{
	struct drain out;

	drain_init(&out);
	diff_print(out.stream, before, after, &(struct diff_layout){ .order = ORDER_TOTAL });
	flamegraph_write_diff(out.stream, before, after);
	drain_deinit(&out);
}

static void use(struct recording *recording)
{
	static void (*const writers[])(FILE *, const struct profile *) = {
		write_tables, flamegraph_write, folded_write, pprof_write, ctf_print, run_script,
	};
	struct profile whole, again, part;
	struct opened copy;

	check_stream(recording);
	profile_init(&whole, recording, &(struct selection){}, true);
	for (size_t i = 0; i < ARRAY_SIZE(writers); i++)
		write_with(writers[i], &whole);
	require(opened_init(&copy, copy_of(recording)));
	profile_init(&again, &copy.recording, &(struct selection){}, true);
	require_same_events(&whole, &again);
	profile_deinit(&whole);

	init_narrowed(&part, recording);
	write_with(write_events, &part);
	write_with(ctf_print, &part);
	write_changes(&again, &part);
	profile_deinit(&part);
	profile_deinit(&again);
	opened_deinit(&copy);
}

bool fuzz_one(const uint8_t *data, size_t size)
{
	struct opened file;
	bool is_read = opened_init(&file, file_of(data, size));

	if (is_read)
		use(&file.recording);
	opened_deinit(&file);
	return is_read;
}
