// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The module's records, whole and damaged. */
#include "unit.h"

#include "source/device/record.h"

#define SAMPLE sizeof(struct dtp_sample)
#define MODULE sizeof(struct dtp_module)

struct full_sample {
	struct dtp_sample sample;
	uint64_t later_field;
	struct dtp_section kernel;
	uint64_t kernel_frames[2];
	struct dtp_section unknown, user;
	uint64_t user_frame;
	struct dtp_task task;
};

static struct user_side side;

/* Decodes a copy of just its size, so that ASan sees any read past the end. */
static enum record_status status_of(const struct dtp_record *record)
{
	void *copy = memcpy(xcalloc(1, record->size), record, record->size);
	struct event event;
	enum record_status status = record_decode(copy, &event, &side);

	free(copy);
	return status;
}

static void a_sample_keeps_every_field(void **state)
{
	struct full_sample raw = {
		.sample = { { sizeof(raw), DTP_RECORD_SAMPLE, SAMPLE + 8, 3, 1, 99 },
			    10,
			    11,
			    12,
			    13,
			    14,
			    15,
			    "sh\0older",
			    DTP_CONTEXT_IDLE,
			    DTP_SAMPLE_FOREIGN },
		.kernel = { 24, DTP_SECTION_KERNEL_STACK, DTP_SECTION_TRUNCATED },
		.unknown = { 8, 999, 0 },
		.user = { 16, DTP_SECTION_USER_STACK, DTP_SECTION_INCOMPLETE },
		.task = { { sizeof(raw.task), DTP_SECTION_TASK, 0 }, 1, 2, 3, 4, 5, 6, -7, 8, 0 },
	};
	struct event event;
	const struct sample *got = &event.sample;
	const struct task_details *task = &got->task;

	(void)state;
	assert_int_equal(record_decode(&raw.sample.record, &event, &side), RECORD_EVENT);
	assert_true(event.type == EVENT_SAMPLE && event.probe == 2 && event.cpu == 1 &&
		    event.time == 99);
	assert_true(got->arg0 == 10 && got->arg1 == 11 && got->lateness_ns == 12);
	assert_true(got->interval_ns == 13 && got->pid == 14 && got->tid == 15);
	assert_true(got->context == DTP_CONTEXT_IDLE && got->foreign);
	assert_memory_equal(got->comm, (char[16]){ "sh" }, 16);
	assert_true(got->kernel_stack.frames == raw.kernel_frames && got->kernel_stack.depth == 2);
	assert_true(got->kernel_stack.truncated && !got->kernel_stack.incomplete);
	assert_true(got->user_stack.frames == &raw.user_frame && got->user_stack.depth == 1);
	assert_true(!got->user_stack.truncated && got->user_stack.incomplete);
	assert_true(task->start_time == 1 && task->cpu_time_ns == 2 && task->cgroup_id == 3);
	assert_true(task->ppid == 4 && task->uid == 5 && task->gid == 6);
	assert_true(task->priority == -7 && task->policy == 8);
}

static void a_bare_sample_leaves_nothing_of_the_last(void **state)
{
	struct dtp_sample raw = { .record = { SAMPLE, DTP_RECORD_SAMPLE, SAMPLE },
				  .flags = DTP_SAMPLE_STRIPPED };
	struct event event;

	(void)state;
	memset(&event, 1, sizeof(event));
	memset(raw.comm, 'x', sizeof(raw.comm));
	assert_int_equal(record_decode(&raw.record, &event, &side), RECORD_EVENT);
	assert_true(event.sample.stack_loss == STACKS_DROPPED && !event.sample.guest);
	assert_string_equal(event.sample.comm, "xxxxxxxxxxxxxxx");
	assert_int_equal(event.sample.kernel_stack.depth, 0);
	assert_int_equal(event.sample.user_stack.depth, 0);
	assert_int_equal(event.sample.task.ppid, 0);
	raw.context = DTP_CONTEXT_IDLE + 1;
	assert_int_equal(status_of(&raw.record), RECORD_CORRUPT);
}

static void sizes_are_checked(void **state)
{
	static const struct {
		struct dtp_record record;
		struct dtp_section section;
		enum record_status status;
	} rows[] = {
		{ { 24, 0, 24 }, {}, RECORD_UNKNOWN },
		{ { 32, 999, 24 }, {}, RECORD_UNKNOWN },
		{ { 40, DTP_RECORD_LOSS, 40 }, {}, RECORD_CORRUPT },
		{ { 24, DTP_RECORD_RATE, 24 }, {}, RECORD_CORRUPT },
		{ { 24, DTP_RECORD_RATE, 32 }, {}, RECORD_CORRUPT },
		{ { 36, DTP_RECORD_RATE, 32 }, {}, RECORD_CORRUPT },
		{ { 40, DTP_RECORD_RATE, 36 }, {}, RECORD_CORRUPT },
		{ { MODULE - 8, DTP_RECORD_MODULE, MODULE - 8 }, {}, RECORD_CORRUPT },
		{ { SAMPLE - 8, DTP_RECORD_SAMPLE, SAMPLE - 8 }, {}, RECORD_CORRUPT },
		{ { SAMPLE + 8, DTP_RECORD_SAMPLE, SAMPLE }, { 8, 1 }, RECORD_EVENT },
		{ { SAMPLE + 8, DTP_RECORD_SAMPLE, SAMPLE }, { 0, 1 }, RECORD_CORRUPT },
		{ { SAMPLE + 8, DTP_RECORD_SAMPLE, SAMPLE }, { 4, 1 }, RECORD_CORRUPT },
		{ { SAMPLE + 8, DTP_RECORD_SAMPLE, SAMPLE }, { 16, 1 }, RECORD_CORRUPT },
		{ { SAMPLE + 8, DTP_RECORD_SAMPLE, SAMPLE }, { -8U, 1 }, RECORD_CORRUPT },
		{ { SAMPLE + 48, DTP_RECORD_SAMPLE, SAMPLE },
		  { 48, DTP_SECTION_TASK },
		  RECORD_CORRUPT },
	};

	(void)state;
	for (each_row(row, rows)) {
		struct {
			struct dtp_sample sample;
			struct dtp_section sections[8];
		} raw = { { .record = row->record }, { row->section } };

		if (status_of(&raw.sample.record) != row->status)
			fail_msg("row %td", row - rows);
	}
}

static void losses_and_rates_keep_their_numbers(void **state)
{
	struct dtp_loss loss = { { sizeof(loss), DTP_RECORD_LOSS, sizeof(loss) }, 1, 2, 3 };
	struct dtp_rate rate = { { sizeof(rate), DTP_RECORD_RATE, sizeof(rate) }, 4 };
	struct loss expected = { 1, 2, 3, 0 };
	struct event event;

	(void)state;
	assert_int_equal(record_decode(&loss.record, &event, &side), RECORD_EVENT);
	assert_int_equal(event.type, EVENT_LOSS);
	assert_memory_equal(&event.loss, &expected, sizeof(expected));
	assert_int_equal(record_decode(&rate.record, &event, &side), RECORD_EVENT);
	assert_int_equal(event.type, EVENT_RATE);
	assert_int_equal(event.interval_ns, 4);
}

static void a_module_needs_a_known_state_and_a_whole_name(void **state)
{
	struct dtp_module raw = {
		{ MODULE, DTP_RECORD_MODULE, MODULE }, 1, 2, 3, 4, DTP_MODULE_GONE, 0, "ext4"
	};
	struct event event;

	(void)state;
	assert_int_equal(record_decode(&raw.record, &event, &side), RECORD_EVENT);
	assert_true(event.type == EVENT_MODULE && event.module.state == DTP_MODULE_GONE);
	assert_true(event.module.text_address == 1 && event.module.init_address == 2);
	assert_true(event.module.text_bytes == 3 && event.module.init_bytes == 4);
	assert_string_equal(event.module.name, "ext4");
	raw.state = DTP_MODULE_GONE + 1;
	assert_int_equal(status_of(&raw.record), RECORD_UNKNOWN);
	memset(raw.name, 'x', sizeof(raw.name));
	assert_int_equal(status_of(&raw.record), RECORD_CORRUPT);
}

static void a_name_of_any_length_ends_at_its_nul(void **state)
{
	struct dtp_sample raw = { .record = { SAMPLE, DTP_RECORD_SAMPLE, SAMPLE } };
	struct event event;

	(void)state;
	for (int byte = 1; byte <= UINT8_MAX; byte++) {
		for (size_t length = 0; length < sizeof(raw.comm); length++) {
			char expected[sizeof(raw.comm)] = {};

			memset(expected, byte, length);
			memset(raw.comm, byte, sizeof(raw.comm));
			raw.comm[length] = '\0';
			assert_int_equal(record_decode(&raw.record, &event, &side), RECORD_EVENT);
			assert_memory_equal(event.sample.comm, expected, sizeof(expected));
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_sample_keeps_every_field),
		cmocka_unit_test(a_bare_sample_leaves_nothing_of_the_last),
		cmocka_unit_test(sizes_are_checked),
		cmocka_unit_test(losses_and_rates_keep_their_numbers),
		cmocka_unit_test(a_module_needs_a_known_state_and_a_whole_name),
		cmocka_unit_test(a_name_of_any_length_ends_at_its_nul),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
