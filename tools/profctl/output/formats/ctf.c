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
#include "output/embed.h"
#include "output/frames.h"
#include "profile/calls.h"

/* The contents of the files of a CTF trace. */

#define CTF_SIGNATURE "/* CTF 1.8 */\n/* Written by profctl. */\n"

/* At the same time a loss comes first: it is reported with the sample that follows it. */
enum ctf_item_kind {
	ITEM_LOSS,
	ITEM_HIT_LOSS,
	ITEM_SAMPLE,
	ITEM_HIT,
};

struct ctf_item {
	uint64_t time;
	uint32_t position; /* in the profile's list of its kind */
	uint16_t cpu;
	uint8_t kind;
};

struct ctf_trace {
	struct frames frames;
	struct ctf_item *items; /* by CPU, and then by time */
	size_t count;
	struct ctf_stack {
		uint32_t first_sample;
		uint32_t leaf; /* a frame */
	} * stacks;
	char **texts; /* for each frame */
};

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

struct stream {
	FILE *out;
	struct ctf_trace *trace;
	uint32_t cpu;
	uint64_t begin, now; /* of the packet */
	uint64_t packets, discarded; /* so far */
	struct bytes head, events;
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
	print_setting(out, "hostname", profile->header.host);
	print_setting(out, "kernel_release", profile->header.kernel_release);
	print_setting(out, "target", profile->header.target);
	fputs("};\n\n", out);
	print_clock(out, profile->header.wall_offset_ns);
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
	uint64_t context[] = { stream->begin, stream->now,	 bits,
			       bits,	      stream->packets++, stream->discarded };

	put_number(&stream->head, PACKET_MAGIC, 4);
	put_number(&stream->head, 0, 4);
	for (size_t i = 0; i < ARRAY_SIZE(context); i++)
		put_number(&stream->head, context[i], 8);
	put_number(&stream->head, stream->cpu, 4);
	fwrite(stream->head.data, 1, stream->head.length, stream->out);
	if (stream->events.length)
		fwrite(stream->events.data, 1, stream->events.length, stream->out);
	stream->head.length = stream->events.length = 0;
	stream->begin = stream->now;
}

static const char *frame_text(struct ctf_trace *trace, uint32_t number)
{
	if (!trace->texts[number]) {
		struct frame frame = frames_get(&trace->frames, number);
		char *text = frame.place ? xasprintf("%s`%s", module_display_name(frame.module),
						     frame.name) :
					   xstrdup(frame.name);

		trace->texts[number] = text_escaped(text);
		free(text);
	}
	return trace->texts[number];
}

static void begin_event(struct stream *stream, uint8_t id)
{
	if (stream->events.length >= PACKET_BYTES)
		end_packet(stream);
	put_number(&stream->events, id, 1);
	put_number(&stream->events, stream->now, 8);
}

static void put_stack(struct stream *stream, uint32_t stack)
{
	struct frames *frames = &stream->trace->frames;
	size_t depth = frames_list(frames, stack);

	begin_event(stream, CTF_STACK);
	put_number(&stream->events, stack, 4);
	put_number(&stream->events, depth, 4);
	for (size_t i = 0; i < depth; i++)
		put_string(&stream->events, frame_text(stream->trace, frames->list[i]));
}

static void put_thread(struct stream *stream, const struct profile_thread *thread)
{
	char name[TASK_NAME_SIZE], safe[4 * TASK_NAME_SIZE];

	text_escape_into(safe, sizeof(safe), frames_task_name(thread, name));
	put_number(&stream->events, thread->pid, 4);
	put_number(&stream->events, thread->tid, 4);
	put_string(&stream->events, safe);
}

static void put_sample(struct stream *stream, const struct ctf_item *item)
{
	struct ctf_trace *trace = stream->trace;
	const struct profile_sample *sample = &trace->frames.profile->samples[item->position];
	bool is_unsampled = trace->frames.profile->stacks[sample->stack].loss == STACKS_UNSAMPLED;

	stream->now = item->time;
	if (trace->stacks[sample->stack].first_sample == item->position)
		put_stack(stream, sample->stack);
	begin_event(stream, CTF_SAMPLE);
	put_thread(stream, &trace->frames.profile->threads[sample->thread]);
	put_number(&stream->events, is_unsampled ? UNKNOWN_CONTEXT : sample->context, 1);
	put_number(&stream->events, sample->interval_ns, 8);
	put_string(&stream->events, frame_text(trace, trace->stacks[sample->stack].leaf));
	put_number(&stream->events, sample->stack, 4);
}

/* Readers see a loss as a rise in the count between the ends of two packets. */
static void put_loss(struct stream *stream, const struct ctf_item *item)
{
	const struct profile *profile = stream->trace->frames.profile;
	const struct loss *loss = &profile->losses[item->position].loss;
	uint64_t count = loss->dropped + loss->missed + loss->throttled;

	if (!count)
		return;
	end_packet(stream);
	stream->discarded += count;
	stream->now = item->time;
	end_packet(stream);
}

static void put_escaped(struct bytes *bytes, const char *text)
{
	char *safe = text_escaped(text);

	put_string(bytes, safe);
	free(safe);
}

static void put_arguments(struct bytes *out, const struct profile *profile,
			  const struct profile_hit *hit)
{
	put_number(out, hit->unread, 4);
	put_number(out, hit->argument_count, 1);
	for (size_t i = 0; i < hit->argument_count; i++)
		put_number(out, profile->arguments[hit->first_argument + i], 8);
}

static void put_hit(struct stream *stream, const struct ctf_item *item)
{
	const struct profile *profile = stream->trace->frames.profile;
	const struct profile_hit *hit = &profile->hits[item->position];
	const struct profile_probe *probe = &profile->probes[hit->probe];
	char *function = hit_function(profile, hit), *call_site = hit_call_site(profile, hit);

	stream->now = item->time;
	begin_event(stream, call_site ? CTF_HOOK : CTF_HIT);
	put_thread(stream, &profile->threads[hit->thread]);
	put_escaped(&stream->events, call_site ? probe->function : probe->provider);
	put_escaped(&stream->events, hit_module(profile, hit));
	put_escaped(&stream->events, function);
	put_escaped(&stream->events, call_site ?: probe->name);
	if (!call_site)
		put_arguments(&stream->events, profile, hit);
	free(call_site);
	free(function);
}

/* An event of its own, since the count of discarded events is that of the samples. */
static void put_hit_loss(struct stream *stream, const struct ctf_item *item)
{
	const struct profile_hit_loss *loss =
		&stream->trace->frames.profile->hit_losses[item->position];

	stream->now = item->time;
	begin_event(stream, CTF_HITS_LOST);
	put_number(&stream->events, loss->dropped, 8);
	put_number(&stream->events, loss->missed_returns, 8);
}

static void (*const putters[])(struct stream *stream, const struct ctf_item *item) = {
	[ITEM_LOSS] = put_loss,
	[ITEM_HIT_LOSS] = put_hit_loss,
	[ITEM_SAMPLE] = put_sample,
	[ITEM_HIT] = put_hit,
};

/* Writes the stream of the CPU whose items start there, and returns where the next one's do. */
static size_t ctf_print_stream(FILE *out, struct ctf_trace *trace, size_t first)
{
	const struct profile *profile = trace->frames.profile;
	const struct ctf_item *item = trace->items + first;
	struct stream stream = { .out = out, .trace = trace, .cpu = item->cpu };

	stream.begin = stream.now = MIN(profile->header.start_time, item->time);
	for (; item < trace->items + trace->count && item->cpu == stream.cpu; item++)
		putters[item->kind](&stream, item);
	end_packet(&stream);
	free(stream.head.data);
	free(stream.events.data);
	return item - trace->items;
}

static int compare_items(const void *first, const void *second)
{
	const struct ctf_item *a = first, *b = second;

	if (a->cpu != b->cpu)
		return a->cpu < b->cpu ? -1 : 1;
	if (a->time != b->time)
		return a->time < b->time ? -1 : 1;
	if (a->kind != b->kind)
		return a->kind < b->kind ? -1 : 1;
	return a->position < b->position ? -1 : 1;
}

static struct ctf_stack *find_stacks(struct frames *frames)
{
	const struct profile *profile = frames->profile;
	struct ctf_stack *stacks = xcalloc(profile->stack_count, sizeof(*stacks));

	for (size_t i = profile->sample_count; i--;)
		stacks[profile->samples[i].stack].first_sample = i;
	for (size_t i = 0; i < profile->stack_count; i++) {
		frames_list(frames, i);
		stacks[i].leaf = frames->list[0];
	}
	return stacks;
}

#define ADD_ITEMS(trace, list, length, kind) \
	for (uint32_t i = 0; i < (length); i++) \
		(trace)->items[(trace)->count++] = (struct ctf_item) \
		{ \
			(list)[i].time, i, (list)[i].cpu, kind \
		}

static void ctf_trace_init(struct ctf_trace *trace, const struct profile *profile)
{
	frames_init(&trace->frames, profile);
	trace->count = 0;
	trace->items = xcalloc(profile->sample_count + profile->loss_count + profile->hit_count +
				       profile->hit_loss_count,
			       sizeof(*trace->items));
	trace->stacks = find_stacks(&trace->frames);
	trace->texts = xcalloc(trace->frames.count, sizeof(*trace->texts));
	ADD_ITEMS(trace, profile->samples, profile->sample_count, ITEM_SAMPLE);
	ADD_ITEMS(trace, profile->losses, profile->loss_count, ITEM_LOSS);
	ADD_ITEMS(trace, profile->hits, profile->hit_count, ITEM_HIT);
	ADD_ITEMS(trace, profile->hit_losses, profile->hit_loss_count, ITEM_HIT_LOSS);
	qsort(trace->items, trace->count, sizeof(*trace->items), compare_items);
}

static void ctf_trace_deinit(struct ctf_trace *trace)
{
	for (size_t i = 0; i < trace->frames.count; i++)
		free(trace->texts[i]);
	free(trace->texts);
	free(trace->stacks);
	free(trace->items);
	frames_deinit(&trace->frames);
}

void ctf_print(FILE *out, const struct profile *profile)
{
	struct ctf_trace trace;

	ctf_print_metadata(out, profile);
	ctf_trace_init(&trace, profile);
	for (size_t next = 0; next < trace.count && !ferror(out);)
		next = ctf_print_stream(out, &trace, next);
	ctf_trace_deinit(&trace);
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

static FILE *create_file(DIR *folder, const char *name)
{
	int fd = openat(dirfd(folder), name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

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
	FILE *file = create_file(folder, DRAFT METADATA);

	if (file)
		ctf_print_metadata(file, profile);
	return close_file(file, DRAFT METADATA);
}

static struct error *write_streams(DIR *folder, const struct profile *profile)
{
	struct error *error = NULL;
	struct ctf_trace trace;

	ctf_trace_init(&trace, profile);
	for (size_t next = 0; next < trace.count && !error;) {
		char name[sizeof(DRAFT "cpu4294967295")];
		FILE *file;

		snprintf(name, sizeof(name), DRAFT "cpu%" PRIu16, trace.items[next].cpu);
		file = create_file(folder, name);
		if (file)
			next = ctf_print_stream(file, &trace, next);
		error = close_file(file, name);
	}
	ctf_trace_deinit(&trace);
	return error;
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
	error = error ?: write_streams(folder, profile);
	error = error ?: replace_trace(folder);
	if (error)
		error_destroy(remove_files(folder, is_draft));
	closedir(folder);
	return text_wrap_error(error, path);
}
