// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "player.h"

#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/memory.h"
#include "target/clocks.h"

/* The last drain must take all that is left, so a ring holds many seconds. */
#define RING_BYTES (8U << 20)
#define MAX_RECORD_BYTES 1024

struct player *player_create(void)
{
	struct player *player = xcalloc(1, sizeof(*player));

	scene_refresh(&player->scene);
	player->speed = player->scene.speed;
	fed_rings_init(&player->rings, SCENE_CPUS, RING_BYTES, 0);
	fed_rings_share(&player->rings);
	return player;
}

void player_destroy(struct player *player)
{
	fed_rings_deinit(&player->rings);
	free(player->layouts);
	free(player);
}

uint64_t player_now(const struct player *player)
{
	uint64_t now = clocks_read(CLOCK_MONOTONIC), start = player->start_time;

	return start ? start + (now - start) * player->speed : now;
}

/* A tick ends its period. A sample lies in the middle of its own, clear of the ticks. */
static uint64_t due_time(const struct player *player, const struct played_probe *probe)
{
	uint64_t interval = probe->request.interval_ns;

	return player->start_time + probe->period * interval +
	       (probe->request.kind == DTP_TICK ? interval : interval / 2);
}

/* It has the next id, and is for a space of that same id. */
static struct played_layout *new_layout(struct player *player, uint64_t time)
{
	uint64_t id, place;

	if (player->dropped_layouts == player->layout_count)
		player->forgotten_layouts = player->layout_count;
	id = ++player->layout_count;
	place = id - 1 - player->forgotten_layouts;
	player->layouts = xgrow(player->layouts, &player->layout_capacity, place + 1,
				sizeof(*player->layouts));
	player->layouts[place] = (struct played_layout){
		.header = { .size = sizeof(struct dtp_layout), .id = id, .space = id, .time = time }
	};
	return &player->layouts[place];
}

static uint64_t queue_layout(struct player *player, const struct scene_task *task,
			     const struct dtp_sample *sample)
{
	struct played_layout *layout = new_layout(player, sample->record.time);

	layout->header.mapping_count = task->files.count;
	layout->header.pid = layout->header.own_pid = sample->pid;
	layout->header.uid = task->details.uid;
	layout->files = task->files;
	return layout->header.id;
}

/* The tasks of a scene exit when the next begins. */
static void end_spaces(struct player *player)
{
	for (uint64_t last = player->layout_count; player->ended_spaces < last;) {
		struct dtp_layout *header = &new_layout(player, player->watermark)->header;

		header->space = ++player->ended_spaces;
		header->state = DTP_LAYOUT_END;
	}
	player->ended_spaces = player->layout_count;
}

static void add_stack(struct dtp_record *record, uint16_t type, const struct scene_stack *stack,
		      uint32_t limit)
{
	uint32_t depth = MIN(stack->depth, limit ?: SCENE_MAX_FRAMES);

	if (depth)
		fed_add_section(record, type, depth < stack->depth ? DTP_SECTION_TRUNCATED : 0,
				stack->frames, depth);
}

/* A probe gets only what it asks for, or a wrong request would go unseen. */
static void write_sample(struct player *player, const struct dtp_add_probe *request,
			 struct scene_task *task, const struct dtp_sample *sample)
{
	struct dtp_record *record = fed_begin_sample(&player->rings, sample);
	const struct dtp_task *details = &task->details;

	if (request->captures & DTP_CAPTURE_KERNEL_STACK)
		add_stack(record, DTP_SECTION_KERNEL_STACK, &task->kernel, request->kernel_frames);
	if (request->captures & DTP_CAPTURE_USER_STACK)
		add_stack(record, DTP_SECTION_USER_STACK, &task->user, request->user_frames);
	if (request->captures & DTP_CAPTURE_TASK)
		fed_add_section(record, DTP_SECTION_TASK, 0,
				(void *)details + sizeof(details->section),
				(sizeof(*details) - sizeof(details->section)) / sizeof(uint64_t));
	if (request->captures & DTP_CAPTURE_CMDLINE && *task->cmdline)
		fed_add_section(record, DTP_SECTION_CMDLINE, 0, task->cmdline,
				sizeof(task->cmdline) / sizeof(uint64_t));
	if (request->captures & DTP_CAPTURE_LAYOUT && task->files.count) {
		task->layout = task->layout ?: queue_layout(player, task, sample);
		fed_add_section(record, DTP_SECTION_LAYOUT, 0, &task->layout, 1);
	}
	fed_commit(&player->rings, record);
}

static bool is_asked_for(const struct played_probe *probe, const struct dtp_sample *sample)
{
	const struct dtp_add_probe *request = &probe->request;

	if (request->contexts && !(request->contexts & 1U << sample->context))
		return false;
	for (uint32_t i = 0; i < request->pid_count; i++)
		if (probe->pids[i] == sample->pid)
			return true;
	return !request->pid_count;
}

static void fire(struct player *player, struct played_probe *probe, uint32_t cpu)
{
	static struct scene_task nobody = { .sample.context = DTP_CONTEXT_IDLE };
	struct scene_task *task = scene_task_at(&player->scene, cpu, probe->period) ?: &nobody;
	struct dtp_sample sample = task->sample;

	sample.record = (struct dtp_record){ .probe = probe->request.probe,
					     .cpu = cpu,
					     .time = due_time(player, probe) };
	sample.interval_ns = probe->request.interval_ns;
	sample.tid = sample.pid = sample.pid == SCENE_TARGET ? player->target : sample.pid;
	if (!is_asked_for(probe, &sample) || (task == &nobody && probe->request.kind != DTP_TICK)) {
		probe->counts[cpu].filtered++;
		return;
	}
	write_sample(player, &probe->request, task, &sample);
	probe->counts[cpu].delivered++;
}

static uint64_t most_unread(const struct player *player)
{
	uint64_t most = 0;

	for (uint32_t cpu = 0; cpu < SCENE_CPUS; cpu++)
		most = MAX(most, fed_unread_bytes(&player->rings, cpu));
	return most;
}

static bool has_room(const struct player *player)
{
	return most_unread(player) + MAX_RECORD_BYTES <= RING_BYTES;
}

static struct played_probe *next_due(struct player *player)
{
	struct played_probe *next = player->probes;

	for (uint32_t i = 1; i < player->probe_count; i++)
		if (due_time(player, &player->probes[i]) < due_time(player, next))
			next = &player->probes[i];
	return next;
}

/* Returns how far it got. */
static uint64_t play_until(struct player *player, uint64_t end)
{
	for (;;) {
		struct played_probe *probe = next_due(player);
		uint32_t cpus = probe->request.kind == DTP_TICK ? 1 : SCENE_CPUS;

		if (due_time(player, probe) >= end || !has_room(player))
			return MIN(due_time(player, probe), end);
		for (uint32_t cpu = 0; cpu < cpus; cpu++)
			fire(player, probe, cpu);
		probe->period++;
	}
}

static void play_drops(struct player *player)
{
	if (!player->scene.drops || !has_room(player))
		return;
	fed_put_loss(&player->rings,
		     (struct dtp_loss){ .record = { .probe = 1, .time = player->watermark },
					.dropped = player->scene.drops });
	player->probes->counts->dropped += player->scene.drops;
	player->scene.drops = 0;
}

static void give_cue(struct player *player)
{
	uint64_t cue_ns = player->scene.cue_ns;

	if (!cue_ns || player->watermark < player->scene_time + cue_ns || most_unread(player))
		return;
	if (close(creat(stage_path("cue"), 0600)))
		err(EXIT_BAD_SCENE, "%s", stage_path("cue"));
	player->scene.cue_ns = 0;
}

void player_advance(struct player *player)
{
	if (!player->start_time || !player->probe_count) {
		player->watermark = player_now(player);
		return;
	}
	if (scene_refresh(&player->scene) || !player->scene_time) {
		player->scene_time = player->watermark;
		end_spaces(player);
	}
	give_cue(player);
	play_drops(player);
	player->watermark = play_until(player, player->stop_time ?: player_now(player));
}
