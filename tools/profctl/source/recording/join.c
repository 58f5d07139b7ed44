// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "source/recording/join.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "base/units.h"
#include "source/recording/folder.h"

/* Rotation may delete the oldest files while they are read, so those stay open. */
#define MOST_OPEN_FILES 128

/* Enough for a folder of hosts, each with folders of its own. */
#define MOST_DEPTH 3

struct candidate {
	const char *path;
	bool is_listed; /* it was found in a folder, and so is no reason to fail */
	bool is_rotated, is_tried;
	struct rotated_name name;
	struct wall_span span; /* it lies within this */
	struct recording *recording; /* once it is open */
};

struct joiner {
	struct recording *whole;
	const struct recording_request *request;
	ARRAY(struct candidate, candidate);
};

static void add_file(struct joiner *joiner, const char *path, bool is_listed)
{
	struct candidate file = { path, .is_listed = is_listed };

	file.is_rotated = rotated_name_parse(&file.name, basename(path));
	ARRAY_APPEND(joiner, candidate, file);
}

static bool has_suffix(const char *name, const char *suffix)
{
	return !strcmp(strrchr(name, '.') ?: "", suffix);
}

static bool is_folder(const char *path)
{
	struct stat status;

	return strcmp(path, "-") != 0 && !stat(path, &status) && S_ISDIR(status.st_mode);
}

/* The error of one file in a folder is only told, but the output then lacks a part. */
static void leave_out(struct joiner *joiner, struct error *error)
{
	if (error && error->code != ENOENT) {
		notice(&joiner->request->notifier, "%s; leaving it out", error->message);
		joiner->whole->run.has_gap = true;
	}
	error_destroy(error);
}

/* NOLINTNEXTLINE(misc-no-recursion): MOST_DEPTH bounds it. */
static struct error *add_folder(struct joiner *joiner, const char *path, int depth)
{
	struct arena *texts = &joiner->whole->texts;
	const char *start = arena_join(texts, path, path[strlen(path) - 1] == '/' ? "" : "/");
	int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	struct listing listing;
	struct error *error;

	if (folder < 0)
		return text_wrap_error(error_from_errno(errno, "cannot open the folder"), path);
	error = listing_init(&listing, folder);
	close(folder);
	for (size_t i = 0; i < listing.name_count; i++) {
		const char *name = listing.names[i], *inner = arena_join(texts, start, name);

		if (*name == '.' || !strcmp(name, "lost+found"))
			continue;
		if (has_suffix(name, ".rec"))
			add_file(joiner, inner, true);
		else if (depth < MOST_DEPTH && is_folder(inner))
			leave_out(joiner, add_folder(joiner, inner, depth + 1));
	}
	listing_deinit(&listing);
	return text_wrap_error(error, path);
}

static struct error *find_files(struct joiner *joiner)
{
	for (size_t i = 0; i < joiner->request->path_count; i++) {
		const char *path = joiner->request->paths[i];
		size_t before = joiner->candidate_count;
		struct error *error = NULL;

		if (is_folder(path))
			error = add_folder(joiner, path, 1);
		else
			add_file(joiner, path, false);
		if (error || joiner->candidate_count == before)
			return error ?:
				       text_wrap_error(
					       error_create(
						       "the folder has no recordings, which end in .rec"),
					       path);
	}
	return NULL;
}

static struct wall_span span_of(const struct run *run)
{
	return (struct wall_span){ run_wall_start(run),
				   (int64_t)(run->end_time + run->wall_offset_ns + 1) };
}

static void close_file(struct candidate *file)
{
	if (file->recording)
		recording_deinit(file->recording);
	free(file->recording);
	file->recording = NULL;
}

/* A recorder has only just made it, or was killed at that moment. */
static bool is_unwritten(const char *path)
{
	struct stat status;

	return !stat(path, &status) && (size_t)status.st_size <= sizeof(struct file_head);
}

static struct error *open_file(struct joiner *joiner, struct candidate *file, bool stays_open)
{
	struct error *error;

	file->is_tried = true;
	if (file->is_rotated && is_unwritten(file->path))
		return NULL;
	file->recording = xcalloc(1, sizeof(*file->recording));
	error = recording_init(file->recording, joiner->whole->store, file->path);
	if (!error) {
		file->span = span_of(&file->recording->run);
		chunk_reader_rest(&file->recording->file, stays_open ? NULL : file->path);
		return NULL;
	}
	close_file(file);
	if (!file->is_listed)
		return error;
	leave_out(joiner, error);
	return NULL;
}

static int order(int64_t a, int64_t b)
{
	return (a > b) - (a < b);
}

static int compare_series(const struct candidate *a, const struct candidate *b)
{
	return order(a->is_rotated, b->is_rotated)		    ?:
		       strcmp(a->name.host.text, b->name.host.text) ?:
		       order(a->name.series, b->name.series);
}

static int compare_names(const void *first, const void *second)
{
	const struct candidate *a = first, *b = second;

	return compare_series(a, b)			   ?:
		       order(a->name.start, b->name.start) ?:
							     strcmp(a->path, b->path);
}

static int compare_starts(const void *first, const void *second)
{
	const struct candidate *a = first, *b = second;

	return order(a->span.from, b->span.from) ?: strcmp(a->path, b->path);
}

static void sort(struct joiner *joiner, int (*compare)(const void *, const void *))
{
	if (joiner->candidate_count)
		qsort(joiner->candidates, joiner->candidate_count, sizeof(*joiner->candidates),
		      compare);
}

/* A rotated file ends where the next of its series begins. Any other must be read to tell. */
static struct error *find_spans(struct joiner *joiner, struct wall_span *all)
{
	struct error *error = NULL;

	*all = (struct wall_span){ INT64_MAX, INT64_MIN };
	sort(joiner, compare_names);
	for (size_t i = 0; !error && i < joiner->candidate_count; i++) {
		struct candidate *file = &joiner->candidates[i];

		if (file->is_rotated && i + 1 < joiner->candidate_count &&
		    !compare_series(file, file + 1) && file->name.start < file[1].name.start)
			file->span = (struct wall_span){
				file->name.start, wall_time_after(file[1].name.start, NS_PER_MS)
			};
		else
			error = open_file(joiner, file, false);
		if (file->recording || !file->is_tried)
			*all = (struct wall_span){ MIN(all->from, file->span.from),
						   MAX(all->to, file->span.to) };
	}
	return error;
}

static struct error *open_wanted(struct joiner *joiner, struct wall_span wanted)
{
	struct error *error = NULL;
	size_t open_count = 0;

	sort(joiner, compare_starts);
	for (size_t i = 0; !error && i < joiner->candidate_count; i++) {
		struct candidate *file = &joiner->candidates[i];

		if (!file->is_tried && wall_spans_meet(file->span, wanted))
			error = open_file(joiner, file, open_count++ < MOST_OPEN_FILES);
		if (!wall_spans_meet(file->span, wanted))
			close_file(file);
	}
	sort(joiner, compare_starts);
	return error;
}

/* One of two copies may have been taken before the file was whole, and then has a warning. */
static bool is_copy(const struct recording *a, const struct recording *b)
{
	return !strcmp(a->run.host, b->run.host) && a->run.start_time == b->run.start_time &&
	       (a->warning || b->warning || a->sample_count == b->sample_count);
}

static void close_copies(struct joiner *joiner, size_t position)
{
	struct candidate *file = &joiner->candidates[position];

	for (size_t i = position + 1; file->recording && i < joiner->candidate_count &&
				      joiner->candidates[i].span.from == file->span.from;
	     i++) {
		struct candidate *other = &joiner->candidates[i];
		struct candidate *copy = other->span.to > file->span.to ? file : other;
		char *name;

		if (!other->recording || !is_copy(file->recording, other->recording))
			continue;
		name = text_escaped(copy->path);
		notice(&joiner->request->notifier, "%s repeats another file; leaving it out", name);
		free(name);
		close_file(copy);
	}
}

/* Every rotated file lists its probes anew, and a call can begin in one and end in the next. */
static void add_probes(struct recording *whole, struct recording_part *part, struct names *known)
{
	const struct recording *file = part->recording;

	part->probes = arena_alloc(&whole->texts, file->probe_count * sizeof(*part->probes));
	for (size_t i = 0; i < file->probe_count; i++) {
		const struct user_probe *probe = &file->probes[i];
		char *key = xasprintf("%u\n%s\n%s\n%s\n%s", probe->pid, probe->provider,
				      probe->module, probe->symbol, probe->name);
		const uint32_t *earlier = names_find(known, key);

		part->probes[i] = earlier ? *earlier : whole->probe_count;
		if (!earlier) {
			names_add(known, key, &part->probes[i]);
			ARRAY_APPEND(whole, probe, *probe);
		}
		free(key);
	}
}

static void add_run(struct recording *whole, const struct recording_part *part)
{
	const struct run *more = &part->recording->run;
	uint64_t start = more->start_time + part->shift;
	struct run *run = &whole->run;

	whole->uncovered_ns += start - MIN(start, run->end_time);
	whole->has_mixed_rates |= more->interval_ns != run->interval_ns;
	run->end_time = MAX(run->end_time, more->end_time + part->shift);
	run->interval_ns = MAX(run->interval_ns, more->interval_ns);
	run->online_cpus = MAX(run->online_cpus, more->online_cpus);
	run->has_idle &= more->has_idle;
	run->has_gap |= more->has_gap;
	if (more->target_pid != run->target_pid)
		run->target_pid = 0;
	if (strcmp(more->target, run->target) != 0)
		run->target = "several targets";
}

static void begin_whole(struct recording *whole, const struct run *first)
{
	bool has_gap = whole->run.has_gap;

	whole->run = *first;
	whole->run.has_gap |= has_gap;
	whole->hits_have_task_details = true;
}

static struct error *add_part(struct joiner *joiner, struct candidate *file)
{
	struct recording *whole = joiner->whole, *more = file->recording;
	struct recording_part part = { .recording = more };

	if (!whole->part_count)
		begin_whole(whole, &more->run);
	part.shift = (uint64_t)more->run.wall_offset_ns - whole->run.wall_offset_ns;
	if (more->run.end_time + part.shift >= MAX_RECORDED_TIME)
		return error_create("it is over a century away from the other files");
	if (more->run.is_wall != whole->run.is_wall)
		return error_create("it was recorded %s --wall, unlike the files before it; read "
				    "them apart, or choose with --time",
				    more->run.is_wall ? "with" : "without");
	/* It is no news that a rotated file is still being written. */
	if (more->warning && (!file->is_rotated || more->file.flaw))
		notice(&joiner->request->notifier, "%s", more->warning);
	add_run(whole, &part);
	whole->sample_count += more->sample_count;
	whole->hit_count += more->hit_count;
	whole->hits_have_task_details &= more->hits_have_task_details;
	ARRAY_APPEND(whole, part, part);
	file->recording = NULL;
	return NULL;
}

static void list_hosts_and_probes(struct recording *whole)
{
	struct names hosts, probes;
	char *words;

	names_init(&hosts);
	names_init(&probes);
	for (size_t i = 0; i < whole->part_count; i++) {
		struct recording_part *part = &whole->parts[i];

		if (!names_find(&hosts, part->recording->run.host))
			names_add(&hosts, part->recording->run.host, part);
		add_probes(whole, part, &probes);
	}
	whole->host_count = hosts.table.row_count;
	words = xasprintf("%zu hosts", whole->host_count);
	if (whole->host_count > 1)
		whole->run.host = arena_text(&whole->texts, words, strlen(words));
	free(words);
	names_deinit(&hosts);
	names_deinit(&probes);
}

static struct error *add_parts(struct joiner *joiner)
{
	struct error *error = NULL;

	for (size_t i = 0; !error && i < joiner->candidate_count; i++) {
		struct candidate *file = &joiner->candidates[i];

		close_copies(joiner, i);
		if (file->recording)
			error = text_wrap_error(add_part(joiner, file), file->path);
	}
	list_hosts_and_probes(joiner->whole);
	return error;
}

static struct error *nothing_then(const struct recording *recording, struct wall_span all)
{
	return text_wrap_error(
		error_create("nothing was recorded at that time; it goes from %s to %s",
			     calendar_text(all.from).text, calendar_text(all.to).text),
		recording->path);
}

static struct error *nothing_readable(const struct recording *recording)
{
	return text_wrap_error(error_create("no file can be read"), recording->path);
}

static void choose_time(struct recording *recording, struct wall_span wanted)
{
	int64_t start = run_wall_start(&recording->run);

	recording->from_ns = (uint64_t)MAX(wanted.from, start) - start;
	recording->to_ns = wanted.to == INT64_MAX ? 0 : (uint64_t)wanted.to - start;
}

static struct error *join_files(struct joiner *joiner)
{
	struct recording *whole = joiner->whole;
	struct wall_span all = {}, wanted = {};
	struct error *error = find_files(joiner) ?: find_spans(joiner, &all);

	if (error)
		return error;
	if (all.from > all.to)
		return nothing_readable(whole);
	wanted = time_range_resolve(&joiner->request->time, all);
	error = open_wanted(joiner, wanted) ?: add_parts(joiner);
	if (error)
		return error;
	if (!whole->part_count)
		return whole->run.has_gap ? nothing_readable(whole) : nothing_then(whole, all);
	choose_time(whole, wanted);
	return NULL;
}

static struct error *open_one(struct recording *recording, struct store *store,
			      const struct recording_request *request)
{
	struct error *error = recording_init(recording, store, request->paths[0]);
	struct wall_span all, wanted;

	if (error)
		return error;
	if (recording->warning)
		notice(&request->notifier, "%s", recording->warning);
	all = span_of(&recording->run);
	wanted = time_range_resolve(&request->time, all);
	/* Seconds past the end just select no sample. */
	if (!wall_spans_meet(all, wanted) &&
	    MAX(request->time.from.kind, request->time.to.kind) > POINT_SINCE_START)
		return nothing_then(recording, all);
	choose_time(recording, wanted);
	return NULL;
}

struct error *recording_join(struct recording *recording, struct store *store,
			     const struct recording_request *request)
{
	struct joiner joiner = { recording, .request = request };
	struct error *error;

	if (request->path_count == 1 && !is_folder(request->paths[0]))
		return open_one(recording, store, request);
	*recording = (struct recording){ .store = store };
	recording->path = arena_join(&recording->texts, request->paths[0],
				     request->path_count > 1 ? " and the rest" : "");
	error = join_files(&joiner);
	for (size_t i = 0; i < joiner.candidate_count; i++)
		close_file(&joiner.candidates[i]);
	free(joiner.candidates);
	return error;
}
