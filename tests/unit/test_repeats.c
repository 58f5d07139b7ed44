// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Counting repeats without D saves work, and never changes a result. */
#include "compile.h"

#include <stdlib.h>

#include "base/buffer.h"
#include "source/device/feed.h"
#include "d/run/runner.h"

#define SAMPLES 600
#define KINDS 6
#define SAMPLES_PER_TICK 100
#define UNKNOWN_CODE 0xffffffffc0001000

struct outcome {
	struct buffer text;
	size_t samples_seen;
	struct sink sink;
};

static uint64_t words[1 << 14], head, tail;
static uint32_t sample_flags;

static void put(uint32_t probe, uint64_t time, uint64_t pc, uint32_t pid)
{
	struct dtp_sample *sample = (void *)words + head;
	struct dtp_stack *stack = (void *)(sample + 1);
	uint32_t bytes = sizeof(*stack) + 2 * sizeof(uint64_t);

	*sample = (struct dtp_sample){
		.record = { sizeof(*sample) + bytes, DTP_RECORD_SAMPLE, sizeof(*sample), probe,
			    time % 2, time },
		.arg0 = pc,
		.lateness_ns = time % 5,
		.pid = pid,
		.comm = { (char)('a' + pid) },
		.context = DTP_CONTEXT_KERNEL,
		.flags = sample_flags,
	};
	stack->section = (struct dtp_section){ bytes, DTP_SECTION_KERNEL_STACK, 0 };
	stack->frames[0] = pc;
	stack->frames[1] = pc + pid;
	head += sample->record.size;
}

static bool spy(void *context, const struct event *event)
{
	struct outcome *outcome = context;

	outcome->samples_seen += event->type == EVENT_SAMPLE && event->probe == 0;
	return outcome->sink.event(outcome->sink.context, event);
}

static void keep_notice(void *stream, const char *message)
{
	fprintf(stream, "%s\n", message);
}

static void play(struct outcome *outcome, const struct program *program, bool with_repeats)
{
	struct ring rings[2] = { { words, sizeof(words), &head, &tail } };
	struct namers namers = { kernel_symbols_create("/nonexistent"),
				 user_names_create(NULL, NULL) };
	struct sink sink = { .event = spy, .context = outcome };
	struct runner *runner;
	struct feed feed;

	buffer_init(&outcome->text);
	runner = runner_create(program, namers, outcome->text.stream,
			       (struct notifier){ keep_notice, outcome->text.stream });
	outcome->sink = runner_sink(runner);
	sink.repeats = with_repeats ? outcome->sink.repeats : NULL;
	tail = 0;
	feed_init(&feed, rings, 2, 2);
	assert_null(feed_drain(&feed, &sink, &(struct dtp_sync){ .watermark = INT64_MAX }));
	assert_null(runner_end(runner, &(struct event){}, false));
	feed_deinit(&feed);
	runner_destroy(runner);
	user_names_destroy(namers.user);
	kernel_symbols_destroy(namers.kernel);
}

/* Returns how many of the profile probe's samples D still had to see. */
static size_t seen(const char *text, const char *setting, uint64_t code)
{
	struct program *program = compile(text, setting);
	struct outcome plain = {}, quick = {};

	head = 0;
	for (uint64_t i = 0; i < SAMPLES; i++) {
		put(1, 2 * i + i / KINDS % 2, code + i % 2, i % 3);
		if (program->request_count > 1 && (i + 1) % SAMPLES_PER_TICK == 0)
			put(2, 2 * i + 1, code, 0);
	}
	play(&plain, program, false);
	play(&quick, program, true);
	assert_int_equal(buffer_length(&quick.text), buffer_length(&plain.text));
	assert_memory_equal(quick.text.bytes, plain.text.bytes, buffer_length(&plain.text));
	buffer_deinit(&plain.text);
	buffer_deinit(&quick.text);
	program_destroy(program);
	return quick.samples_seen;
}

#define SEEN(text) seen("profile-97 " text, NULL, 0x1000)

static void a_count_sees_each_kind_once(void **state)
{
	(void)state;
	assert_int_equal(SEEN("{ @[stack(), execname] = count(); }"), KINDS);
	assert_int_equal(SEEN("/pid != 1/ { @a[func(arg0)] = count(); @b = count(); }"), KINDS);
	assert_int_equal(seen("profile-97 { @[ustack()] = count(); }", "ustackmode=fp", 1), KINDS);
}

static void a_tick_can_print_clear_truncate_and_exit(void **state)
{
	(void)state;
	assert_int_equal(SEEN("{ @[pid] = count(); } tick-1 { printa(@); clear(@); }"), KINDS);
	assert_int_equal(SEEN("{ @[pid] = count(); } tick-1 { printa(@); trunc(@, 1); }"),
			 KINDS * SAMPLES / SAMPLES_PER_TICK);
	assert_int_equal(SEEN("{ @[pid] = count(); } tick-1 { exit(0); }"), KINDS);
	assert_int_equal(SEEN("{ @[func(arg0)] = count(); } tick-1 { printa(@); }"),
			 KINDS * SAMPLES / SAMPLES_PER_TICK);
}

static void whatever_depends_on_time_or_state_sees_all(void **state)
{
	(void)state;
	assert_int_equal(SEEN("{ @[cpu] = count(); }"), SAMPLES);
	assert_int_equal(SEEN("{ @[arg2] = count(); }"), SAMPLES);
	assert_int_equal(SEEN("/timestamp > 300/ { @ = count(); }"), SAMPLES);
	assert_int_equal(
		seen("int on; profile-97 /!on/ { @ = count(); } tick-1 { on = 1; }", NULL, 1),
		SAMPLES);
	assert_int_equal(SEEN("{ @ = sum(pid); }"), SAMPLES);
	assert_int_equal(SEEN("{ @ = count(); } profile-97 { n++; }"), SAMPLES);
	assert_int_equal(SEEN("{ @ = count(); } profile-97 /pid == 1/ {}"), SAMPLES);
	assert_int_equal(SEEN("{ @a = count(); @a = count(); @a = count(); @a = count();"
			      "  @a = count(); @a = count(); @a = count(); }"),
			 SAMPLES);
}

static void faults_drops_and_unknown_code_are_never_skipped(void **state)
{
	(void)state;
	assert_int_equal(SEEN("{ @[6 / pid] = count(); }"), SAMPLES / 3 + KINDS * 2 / 3);
	assert_int_equal(seen("profile-97 { @[pid] = count(); }", "agglimit=1", 1), SAMPLES);
	assert_int_equal(seen("profile-97 { @[stack()] = count(); }", NULL, UNKNOWN_CODE), SAMPLES);
	sample_flags = DTP_SAMPLE_STRIPPED;
	assert_int_equal(SEEN("{ @ = count(); }"), SAMPLES);
	sample_flags = 0;
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_count_sees_each_kind_once),
		cmocka_unit_test(a_tick_can_print_clear_truncate_and_exit),
		cmocka_unit_test(whatever_depends_on_time_or_state_sees_all),
		cmocka_unit_test(faults_drops_and_unknown_code_are_never_skipped),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
