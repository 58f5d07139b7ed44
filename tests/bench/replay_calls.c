// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "replay_calls.h"

#include "base/memory.h"

typedef void step(struct descent *descent);

static step *next_step(struct descent *descent);

/* Their frames differ in size. The last store prevents a tail call. */
#define DEFINE(number) \
	static void step_##number(struct descent *descent) \
	{ \
		volatile char locals[8 + (number) % 5 * 16]; \
\
		if (--descent->calls) { \
			next_step(descent)(descent); \
		} else { \
			getcontext(&descent->leaf); \
			snapshot_take(descent); \
		} \
		locals[0] = (number); \
		(void)locals; \
	}
#define LIST(number) step_##number,

#define TEN(each, tens) \
	each(tens##0) each(tens##1) each(tens##2) each(tens##3) each(tens##4) each(tens##5) \
		each(tens##6) each(tens##7) each(tens##8) each(tens##9)
#define FIFTY(each, a, b, c, d, e) TEN(each, a) TEN(each, b) TEN(each, c) TEN(each, d) TEN(each, e)
#define ALL(each) FIFTY(each, 1, 2, 3, 4, 5) FIFTY(each, 6, 7, 8, 9, 10)

ALL(DEFINE)

static step *next_step(struct descent *descent)
{
	static step *const steps[] = { ALL(LIST) };

	return steps[next_random(&descent->path) % ARRAY_SIZE(steps)];
}

#ifdef FRAMELESS
void descend_frameless(struct descent *descent)
#else
void descend_framed(struct descent *descent)
#endif
{
	next_step(descent)(descent);
}
