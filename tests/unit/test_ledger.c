// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Each loss is told once, by a record or by the counters. */
#include "unit.h"

#include "source/device/ledger.h"

static const struct dtp_counts counts = { .dropped = 10, .missed = 20, .throttled = 30 };

static void assert_settles(struct ledger *ledger, uint32_t probe, uint32_t cpu, struct loss rest)
{
	struct event event = { .request = probe, .cpu = cpu };

	assert_true(ledger_settle(ledger, &counts, &event));
	assert_memory_equal(&event.loss, &rest, sizeof(rest));
	assert_false(ledger_settle(ledger, &counts, &event));
}

static void counters_supply_what_records_did_not(void **state)
{
	static const struct {
		uint32_t probe, cpu;
		struct loss told_twice, rest;
	} rows[] = {
		{ 0, 0, { 0, 0, 0 }, { 10, 20, 30 } }, { 0, 2, { 1, 2, 3 }, { 8, 16, 24 } },
		{ 1, 0, { 4, 10, 15 }, { 2, 0, 0 } },  { 1, 1, { 9, 9, 99 }, { 0, 2, 0 } },
		{ 1, 2, { 5, 10, 14 }, { 0, 0, 2 } },
	};
	struct ledger ledger;

	(void)state;
	ledger_init(&ledger, 2, 3);
	for (each_row(row, rows)) {
		struct event event = { .request = row->probe,
				       .cpu = row->cpu,
				       .loss = row->told_twice };

		assert_true(ledger_add(&ledger, &event));
		assert_true(ledger_add(&ledger, &event));
		assert_settles(&ledger, row->probe, row->cpu, row->rest);
	}
	ledger_deinit(&ledger);
}

static void closing_silences_one_probe_on_one_cpu(void **state)
{
	struct event event = { .request = 1, .cpu = 0, .loss.dropped = 1 };
	struct ledger ledger;

	(void)state;
	ledger_init(&ledger, 2, 2);
	ledger_close(&ledger, &event);
	assert_false(ledger_add(&ledger, &event));
	assert_false(ledger_settle(&ledger, &counts, &event));
	assert_settles(&ledger, 0, 0, (struct loss){ 10, 20, 30 });
	assert_settles(&ledger, 1, 1, (struct loss){ 10, 20, 30 });
	ledger_deinit(&ledger);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(counters_supply_what_records_did_not),
		cmocka_unit_test(closing_silences_one_probe_on_one_cpu),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
