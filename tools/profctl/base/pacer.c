// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "base/pacer.h"

#include <sys/param.h>

#include "base/units.h"

#define TIME_PER_COST 30
#define BURST_RUNS 3
#define LEAST_GAP_NS (200 * NS_PER_MS)

void pacer_charge(struct pacer *pacer, uint64_t now, uint64_t cost)
{
	uint64_t price = cost * TIME_PER_COST, credit = BURST_RUNS * price;

	pacer->paid_until = MAX(pacer->paid_until, now) + price;
	pacer->next = MAX(now + LEAST_GAP_NS, pacer->paid_until - MIN(credit, pacer->paid_until));
}
