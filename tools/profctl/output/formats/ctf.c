// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "output/formats/writers.h"

#include <dirent.h>
#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/paths.h"
#include "base/text.h"
#include "base/units.h"
#include "frames/print.h"
#include "output/embed.h"

/* The contents of the files of a CTF trace. */

#define CTF_SIGNATURE "/* CTF 1.8 */\n/* Written by profctl. */\n"

#define UNKNOWN_CONTEXT 4
#define PACKET_MAGIC 0xc1fc1fc1
#define PACKET_BYTES (1 << 18) /* a packet ends with the event that takes it past this */

EMBED(ctf_types, "formats/ctf_types.tsdl");
EMBED(ctf_events, "formats/ctf_events.tsdl");

enum {
	CTF_SAMPLE,
	CTF_STACK,
	CTF_HIT,
	CTF_HOOK,
	CTF_HITS_LOST,
};

struct bytes {
	char *data;
	size_t length, capacity;
};

/* The events of one CPU. */
struct stream {
	uint32_t cpu;
	bool has_begun, has_file;
	uint64_t begin, now; /* of the packet */
	uint64_t packet_count, discarded; /* so far */
	struct bytes packets; /* that have yet to be written */
	struct bytes events; /* of the packet in hand */
};

struct ctf_trace {
	const struct profile *profile;
	const struct store *store;
	/* Appends to a stream's file. A trace can have more of those than may be open at once. */
	struct error *(*write)(void *context, const struct stream *stream);
	void *context;
	struct error *error;
	struct stream *streams; /* by CPU */
	size_t stream_capacity;
	size_t next_hit, next_gap; /* in the timeline */
	char **texts; /* for each frame */
	uint32_t *stack_numbers; /* by id: 1 + its place in the order of first use, or 0 */
	uint32_t stack_count;
	struct shown_stack shown;
};

static void print_setting(FILE *out, const char *name, const char *value)
{
	char *safe = text_escaped(value);

	fprintf(out, "\t%s = \"", name);
	text_print_json(out, safe, strlen(safe));
	fputs("\";\n", out);
	free(safe);
}

/* LTTng has the same clock under the same name, and gives its offset from 1970 too. */
static void print_clock(FILE *out, int64_t offset)
{
	const int64_t second = NS_PER_SECOND;
	int64_t seconds = offset / second - (offset % second < 0);

	fprintf(out,
		"clock {\n\tname = \"monotonic\";\n\tdescription = \"Monotonic Clock\";\n"
		"\tfreq = 1000000000;\n\toffset_s = %" PRId64 ";\n\toffset = %" PRId64 ";\n"
		"\tabsolute = true;\n};\n\n",
		seconds, (offset % second + second) % second);
}

static void ctf_print_metadata(FILE *out, const struct profile *profile)
{
	fprintf(out, CTF_SIGNATURE "%s\nenv {\n", ctf_types);
	print_setting(out, "tracer_name", "profctl");
	print_setting(out, "hostname", profile->run.host);
	print_setting(out, "kernel_release", profile->run.kernel_release);
	print_setting(out, "target", profile->run.target);
	fputs("};\n\n", out);
	print_clock(out, profile->run.wall_offset_ns);
	fputs(ctf_events, out);
}

static void put(struct bytes *bytes, const void *data, size_t length)
{
	if (bytes->length + length > bytes->capacity)
		bytes->data = xgrow(bytes->data, &bytes->capacity, bytes->length + length, 1);
	memcpy(bytes->data + bytes->length, data, length);
	bytes->length += length;
}

static void put_number(struct bytes *bytes, uint64_t number, size_t size)
{
	number = htole64(number);
	put(bytes, &number, size);
}

static void put_string(struct bytes *bytes, const char *text)
{
	put(bytes, text, strlen(text) + 1);
}

static void end_packet(struct stream *stream)
{
	const size_t head_bytes = 4 + 4 + 6 * 8 + 4;
	uint64_t bits = (head_bytes + stream->events.length) * 8;
	uint64_t context[] = { stream->begin,	       stream->now,	 bits, bits,
			       stream->packet_count++, stream->discarded };

	put_number(&stream->packets, PACKET_MAGIC, 4);
	put_number(&stream->packets, 0, 4);
	for (size_t i = 0; i < ARRAY_SIZE(context); i++)
		put_number(&stream->packets, context[i], 8);
	put_number(&stream->packets, stream->cpu, 4);
	if (stream->events.length)
		put(&stream->packets, stream->events.data, stream->events.length);
	stream->events.length = 0;
	stream->begin = stream->now;
}

static void write_packets(struct ctf_trace *trace, struct stream *stream)
{
	trace->error = trace->error ?: trace->write(trace->context, stream);
	stream->has_file = true;
	stream->packets.length = 0;
}

/* A stream's time cannot go back. */
static struct stream *stream_at(struct ctf_trace *trace, uint32_t cpu, uint64_t time)
{
	struct stream *stream = ARRAY_REACH(trace, stream, cpu);

	if (!stream->has_begun) {
		stream->has_begun = true;
		stream->cpu = cpu;
		stream->begin = stream->now = MIN(trace->profile->run.start_time, time);
	}
	if (stream->events.length >= PACKET_BYTES)
		end_packet(stream);
	if (stream->packets.length >= PACKET_BYTES)
		write_packets(trace, stream);
	return stream;
}

static struct bytes *begin_event(struct ctf_trace *trace, uint8_t id, uint32_t cpu, uint64_t time)
{
	struct stream *stream = stream_at(trace, cpu, time);

	stream->now = MAX(stream->now, time);
	put_number(&stream->events, id, 1);
	put_number(&stream->events, stream->now, 8);
	return &stream->events;
}

static void put_escaped(struct bytes *bytes, const char *text)
{
	char *safe = text_escaped(text);

	put_string(bytes, safe);
	free(safe);
}

static const char *frame_text(struct ctf_trace *trace, uint32_t frame)
{
	char *name, *text;

	if (trace->texts[frame])
		return trace->texts[frame];
	name = function_display_name(frame_function(trace->store, frame));
	text = frame_is_mark(frame) ?
		       xstrdup(name) :
		       xasprintf("%s`%s", module_display_name(frame_module(trace->store, frame)),
				 name);
	trace->texts[frame] = text_escaped(text);
	free(text);
	free(name);
	return trace->texts[frame];
}

static void put_stack(struct ctf_trace *trace, const struct event *sample)
{
	struct bytes *out = begin_event(trace, CTF_STACK, sample->cpu, sample->time);

	put_number(out, trace->stack_count, 4);
	trace->stack_numbers[sample->stack] = ++trace->stack_count;
	put_number(out, trace->shown.depth, 4);
	for (size_t i = 0; i < trace->shown.depth; i++)
		put_string(out, frame_text(trace, trace->shown.frames[i]));
}

static void put_thread(struct bytes *out, const struct thread *thread)
{
	char safe[4 * TASK_NAME_BYTES];

	text_escape_into(safe, sizeof(safe), thread_display_name(thread));
	put_number(out, thread->pid, 4);
	put_number(out, thread->tid, 4);
	put_string(out, safe);
}

static void put_sample(struct ctf_trace *trace, const struct event *sample)
{
	struct bytes *out;

	stack_show(&trace->shown, trace->store, sample->stack);
	if (!trace->stack_numbers[sample->stack])
		put_stack(trace, sample);
	out = begin_event(trace, CTF_SAMPLE, sample->cpu, sample->time);
	put_thread(out, &trace->store->threads[sample->thread]);
	put_number(out, sample->stack == STACKS_UNSAMPLED ? UNKNOWN_CONTEXT : sample->context, 1);
	put_number(out, sample->weight_ns, 8);
	put_string(out, frame_text(trace, trace->shown.frames[0]));
	put_number(out, trace->stack_numbers[sample->stack] - 1, 4);
}

/* Readers see a loss as a rise in the count between the ends of two packets. */
static void put_loss(struct ctf_trace *trace, const struct event *event)
{
	uint64_t count = event->loss.dropped + event->loss.missed + event->loss.throttled;
	struct stream *stream = stream_at(trace, event->cpu, event->time);

	if (!count)
		return;
	end_packet(stream);
	stream->discarded += count;
	stream->now = MAX(stream->now, event->time);
	end_packet(stream);
}

static void put_hit(struct ctf_trace *trace, const struct timeline_hit *hit)
{
	const struct timeline *timeline = &trace->profile->timeline;
	const struct user_probe *probe = &timeline->probes[hit->probe];
	char *function = hit_function(timeline, hit), *call_site = hit_call_site(timeline, hit);
	struct bytes *out = begin_event(trace, call_site ? CTF_HOOK : CTF_HIT, hit->cpu, hit->time);

	put_thread(out, &trace->store->threads[hit->thread]);
	put_escaped(out, call_site ? probe->function : probe->provider);
	put_escaped(out, hit_module(timeline, hit));
	put_escaped(out, function);
	put_escaped(out, call_site ?: probe->name);
	if (!call_site) {
		put_number(out, hit->unread, 4);
		put_number(out, hit->argument_count, 1);
		for (size_t i = 0; i < hit->argument_count; i++)
			put_number(out, timeline->arguments[hit->first_argument + i], 8);
	}
	free(call_site);
	free(function);
}

/* An event of its own, since the count of discarded events is that of the samples. */
static void put_gap(struct ctf_trace *trace, const struct event *gap)
{
	struct bytes *out = begin_event(trace, CTF_HITS_LOST, gap->cpu, gap->time);

	put_number(out, gap->loss.dropped, 8);
	put_number(out, gap->loss.missed, 8);
}

/* At one time a loss comes first: it is reported with the hit that follows it. */
static void put_timeline_before(struct ctf_trace *trace, uint64_t time)
{
	const struct timeline *timeline = &trace->profile->timeline;

	for (;;) {
		bool has_hit = trace->next_hit < timeline->hit_count;
		uint64_t hit_time = has_hit ? timeline->hits[trace->next_hit].time : UINT64_MAX;

		if (trace->next_gap < timeline->gap_count &&
		    timeline->gaps[trace->next_gap].time <= MIN(hit_time, time))
			put_gap(trace, &timeline->gaps[trace->next_gap++]);
		else if (hit_time < time)
			put_hit(trace, &timeline->hits[trace->next_hit++]);
		else
			return;
	}
}

static bool put_event(void *context, const struct event *event)
{
	struct ctf_trace *trace = context;

	put_timeline_before(trace, event->time);
	if (event->type == EVENT_SAMPLE)
		put_sample(trace, event);
	else if (event->type == EVENT_LOSS)
		put_loss(trace, event);
	return !trace->error;
}

static struct error *write_streams(const struct profile *profile,
				   struct error *(*write)(void *, const struct stream *),
				   void *context)
{
	size_t frame_count = profile->store->frame_ids.count;
	struct ctf_trace trace = { .profile = profile,
				   .store = profile->store,
				   .write = write,
				   .context = context,
				   .texts = xcalloc(frame_count, sizeof(*trace.texts)),
				   .stack_numbers =
					   xcalloc(profile->stack_count, sizeof(uint32_t)) };

	profile_replay(profile, &(struct sink){ .event = put_event, .context = &trace });
	put_timeline_before(&trace, UINT64_MAX);
	for (size_t cpu = 0; cpu < trace.stream_capacity; cpu++) {
		struct stream *stream = &trace.streams[cpu];

		if (!stream->has_begun)
			continue;
		end_packet(stream);
		write_packets(&trace, stream);
		free(stream->packets.data);
		free(stream->events.data);
	}
	for (size_t i = 0; i < frame_count; i++)
		free(trace.texts[i]);
	free(trace.texts);
	free(trace.stack_numbers);
	free(trace.streams);
	free(trace.shown.frames);
	return trace.error;
}

static struct error *print_packets(void *out, const struct stream *stream)
{
	fwrite(stream->packets.data, 1, stream->packets.length, out);
	return NULL;
}

void ctf_print(FILE *out, const struct profile *profile)
{
	ctf_print_metadata(out, profile);
	error_destroy(write_streams(profile, print_packets, out));
}

#define METADATA "metadata"

/* A file has this before its name until the whole trace is written. Readers pass over it. */
#define DRAFT "."

static bool is_stream(const char *name)
{
	return !strncmp(name, "cpu", 3) && name[3] && !name[3 + strspn(name + 3, "0123456789")];
}

static bool is_trace_file(const char *name)
{
	return is_stream(name) || !strcmp(name, METADATA);
}

static bool is_draft(const char *name)
{
	return *name == *DRAFT && is_trace_file(name + 1);
}

static bool has_our_metadata(DIR *folder)
{
	int fd = openat(dirfd(folder), METADATA, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	char start[sizeof(CTF_SIGNATURE) - 1];
	bool ours;

	if (fd < 0)
		return false;
	ours = read(fd, start, sizeof(start)) == sizeof(start) &&
	       !memcmp(start, CTF_SIGNATURE, sizeof(start));
	close(fd);
	return ours;
}

static struct error *check_folder(DIR *folder)
{
	bool ours = has_our_metadata(folder);

	for (struct dirent *entry; (entry = readdir(folder));) {
		const char *name = entry->d_name;

		if (!strcmp(name, ".") || !strcmp(name, "..") || is_draft(name))
			continue;
		if (!ours || !is_trace_file(name))
			return error_create("holds other files; give -o a new or empty folder");
	}
	return NULL;
}

struct error *ctf_check(const char *path)
{
	DIR *folder = opendir(path);
	struct error *error;

	if (!folder && errno == ENOENT)
		return NULL;
	if (!folder)
		return text_wrap_error(error_from_errno(errno, "cannot hold a trace"), path);
	error = check_folder(folder);
	closedir(folder);
	return text_wrap_error(error, path);
}

static struct error *remove_files(DIR *folder, bool (*is_doomed)(const char *name))
{
	rewinddir(folder);
	for (struct dirent *entry; (entry = readdir(folder));)
		if (is_doomed(entry->d_name) && unlinkat(dirfd(folder), entry->d_name, 0))
			return error_from_errno(errno, "cannot remove %s", entry->d_name);
	return NULL;
}

static struct error *publish(DIR *folder, const char *draft)
{
	if (renameat(dirfd(folder), draft, dirfd(folder), draft + 1))
		return error_from_errno(errno, "cannot name %s", draft + 1);
	return NULL;
}

/* The metadata comes first: without it, the streams would not be known as ours. */
static struct error *replace_trace(DIR *folder)
{
	struct error *error = remove_files(folder, is_stream) ?: publish(folder, DRAFT METADATA);

	rewinddir(folder);
	for (struct dirent *entry; !error && (entry = readdir(folder));)
		if (is_draft(entry->d_name))
			error = publish(folder, entry->d_name);
	return error;
}

static FILE *open_file(DIR *folder, const char *name, bool exists)
{
	int flags = exists ? O_APPEND | O_NOFOLLOW : O_CREAT | O_EXCL;
	int fd = openat(dirfd(folder), name, O_WRONLY | O_CLOEXEC | flags, 0600);

	return fd < 0 ? NULL : fdopen(fd, "w");
}

/* Takes the NULL of a file that could not be created, too. */
static struct error *close_file(FILE *file, const char *draft)
{
	bool failed = !file || ferror(file);

	if ((file && fclose(file)) || failed)
		return error_from_errno(errno, "cannot write %s", draft + 1);
	return NULL;
}

static struct error *write_metadata(DIR *folder, const struct profile *profile)
{
	FILE *file = open_file(folder, DRAFT METADATA, false);

	if (file)
		ctf_print_metadata(file, profile);
	return close_file(file, DRAFT METADATA);
}

static struct error *append_packets(void *folder, const struct stream *stream)
{
	char name[sizeof(DRAFT "cpu4294967295")];
	FILE *file;

	snprintf(name, sizeof(name), DRAFT "cpu%" PRIu32, stream->cpu);
	file = open_file(folder, name, stream->has_file);
	if (file)
		fwrite(stream->packets.data, 1, stream->packets.length, file);
	return close_file(file, name);
}

struct error *ctf_write(const struct profile *profile, const char *path)
{
	int fd;
	struct error *error = own_path_open(path, O_RDONLY | O_DIRECTORY | O_CREAT, 0700, &fd);
	DIR *folder;

	if (error)
		return text_wrap_error(error_wrap(error, "cannot create the folder"), path);
	folder = fdopendir(fd);
	if (!folder) {
		error = error_from_errno(errno, "cannot read the folder");
		close(fd);
		return text_wrap_error(error, path);
	}
	error = check_folder(folder);
	error = error ?: remove_files(folder, is_draft);
	error = error ?: write_metadata(folder, profile);
	error = error ?: write_streams(profile, append_packets, folder);
	error = error ?: replace_trace(folder);
	if (error)
		error_destroy(remove_files(folder, is_draft));
	closedir(folder);
	return text_wrap_error(error, path);
}
