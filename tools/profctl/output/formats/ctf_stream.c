// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "output/formats/ctf_stream.h"

#include <endian.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"
#include "base/text.h"
#include "base/units.h"
#include "output/embed.h"
#include "profile/calls.h"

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

void ctf_print_metadata(FILE *out, const struct profile *profile)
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

size_t ctf_print_stream(FILE *out, struct ctf_trace *trace, size_t first)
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

void ctf_trace_init(struct ctf_trace *trace, const struct profile *profile)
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

void ctf_trace_deinit(struct ctf_trace *trace)
{
	for (size_t i = 0; i < trace->frames.count; i++)
		free(trace->texts[i]);
	free(trace->texts);
	free(trace->stacks);
	free(trace->items);
	frames_deinit(&trace->frames);
}
