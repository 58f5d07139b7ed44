// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "source/device/feed.h"

#include <string.h>
#include <sys/param.h>

#include "source/device/drainer.h"
#include "source/device/record.h"
#include "source/repeats.h"

void feed_init(struct feed *feed, struct ring *rings, uint32_t cpu_count, uint32_t probe_count)
{
	*feed = (struct feed){};
	merge_init(&feed->merge, rings, cpu_count);
	ledger_init(&feed->ledger, probe_count, cpu_count);
}

void feed_deinit(struct feed *feed)
{
	merge_deinit(&feed->merge);
	ledger_deinit(&feed->ledger);
}

static void give(struct feed *feed, const struct sink *sink, const struct event *event)
{
	if ((!feed->ended || event->type == EVENT_LOSS) && !sink->event(sink->context, event))
		feed->ended = true;
}

static bool is_departure_of(const struct dtp_record *record, const void *context)
{
	const struct module_change *module = context;
	struct user_side side;
	struct event event;

	return record->type == DTP_RECORD_MODULE &&
	       record_decode(record, &event, &side) == RECORD_EVENT &&
	       event.module.state == DTP_MODULE_GONE && !strcmp(event.module.name, module->name);
}

static bool is_gone_since(const struct feed *feed, const struct module_change *module)
{
	if (feed->drainer)
		return drainer_holds(feed->drainer, is_departure_of, module);
	return rings_hold(feed->merge.rings, feed->merge.ring_count, is_departure_of, module);
}

static void give_event(struct feed *feed, const struct sink *sink, struct event *event)
{
	if (event->type == EVENT_LOSS && !ledger_add(&feed->ledger, event))
		return;
	if (event->type == EVENT_MODULE)
		event->module.gone_since = is_gone_since(feed, &event->module);
	give(feed, sink, event);
	if (feed->ended && event->type == EVENT_SAMPLE)
		ledger_close(&feed->ledger, event);
}

/* The PC is where KVM let the timer's interrupt in, but the time was spent in the guest. */
static __attribute__((noinline)) void add_guest_frame(struct feed *feed, struct sample *sample)
{
	struct stack *stack = &sample->kernel_stack;

	sample->arg0 = GUEST_ADDRESS;
	if (!stack->depth)
		return;
	stack->truncated |= stack->depth >= DTP_MAX_FRAMES;
	stack->depth = MIN(stack->depth + 1, DTP_MAX_FRAMES);
	feed->guest_frames[0] = GUEST_ADDRESS;
	memcpy(feed->guest_frames + 1, stack->frames, (stack->depth - 1) * sizeof(*stack->frames));
	stack->frames = feed->guest_frames;
}

/* Sinks index their own tables by these. */
static bool is_in_range(const struct feed *feed, const struct event *event)
{
	return event->cpu < feed->ledger.cpu_count &&
	       (event->probe < feed->ledger.probe_count || event->type == EVENT_MODULE);
}

static __attribute__((noinline)) void give_hits(struct feed *feed, const struct sink *sink,
						const struct dtp_record *record,
						struct event *event, struct user_side *side)
{
	bool is_repeatable;
	size_t count = sites_read(feed->sites, record, event, &is_repeatable);

	for (size_t i = 0; i < count; i++) {
		/* Completing a hit changes both. */
		if (i)
			record_decode(record, event, side);
		sites_complete(feed->sites, i, event, side);
		if (feed->resolver && !feed->ended)
			resolver_complete(feed->resolver, side, event);
		give_event(feed, sink, event);
	}
	if (sink->repeats && !is_repeatable)
		sink->repeats->is_whole = false;
}

static inline __attribute__((always_inline)) bool
give_record(struct feed *feed, const struct sink *sink, const struct dtp_record *record)
{
	struct user_side side;
	struct event event;
	enum record_status status = record_decode(record, &event, &side);

	if (status == RECORD_UNKNOWN)
		return true;
	if (status == RECORD_CORRUPT || !is_in_range(feed, &event))
		return false;
	if (feed->sites && sites_own(feed->sites, &event)) {
		give_hits(feed, sink, record, &event, &side);
		return true;
	}
	if (event.type == EVENT_SAMPLE && event.sample.guest)
		add_guest_frame(feed, &event.sample);
	if (event.type == EVENT_SAMPLE && feed->resolver && !feed->ended)
		resolver_complete(feed->resolver, &side, &event);
	give_event(feed, sink, &event);
	return true;
}

static bool give_or_repeat(struct feed *feed, const struct sink *sink,
			   const struct dtp_record *record)
{
	bool is_sound;

	if (sink->repeats && !feed->ended && repeats_apply(sink->repeats, record))
		return true;
	is_sound = give_record(feed, sink, record);
	if (sink->repeats)
		repeats_learn(sink->repeats, record);
	return is_sound;
}

static bool give_records(struct feed *feed, const struct sink *sink, uint64_t watermark)
{
	const struct dtp_record *record = merge_first(&feed->merge, watermark);

	for (; record; record = merge_next(&feed->merge)) {
		if (!give_or_repeat(feed, sink, record))
			return false;
		feed->time = record->time;
	}
	return !feed->merge.corrupt;
}

static void give_lost_notice(struct feed *feed, const struct sink *sink)
{
	give(feed, sink, &(struct event){ .type = EVENT_MODULE, .time = feed->time });
}

/* Nothing says when a notice was lost, so the sink hears of it on both sides of the records. */
struct error *feed_drain(struct feed *feed, const struct sink *sink, const struct dtp_sync *sync)
{
	bool notices_lost = sync->lost_notices != feed->lost_notices;

	feed->lost_notices = sync->lost_notices;
	feed->watermark = sync->watermark;
	if (notices_lost)
		give_lost_notice(feed, sink);
	if (!give_records(feed, sink, sync->watermark))
		return error_create(
			"the module sent a damaged record; 'profctl doctor' compares its version with profctl's");
	if (notices_lost)
		give_lost_notice(feed, sink);
	return NULL;
}

void feed_total(struct feed *feed, const struct sink *sink, uint32_t probe,
		const struct dtp_counts *counts)
{
	struct event event = { .type = EVENT_LOSS, .probe = probe, .time = feed->time };

	event.loss.periods =
		counts->delivered + counts->dropped + counts->missed + counts->throttled;
	give(feed, sink, &event);
}

void feed_settle(struct feed *feed, const struct sink *sink, uint32_t probe, uint32_t cpu,
		 const struct dtp_counts *counts)
{
	struct event event = {
		.type = EVENT_LOSS, .probe = probe, .cpu = cpu, .time = feed->watermark
	};

	if (ledger_settle(&feed->ledger, counts, &event))
		give(feed, sink, &event);
}
