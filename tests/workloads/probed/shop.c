// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Serves 20 requests of each kind: a search works, a wait sleeps, and the time between requests
 * is spent at work too. Its probes come from shop_probes.d.
 */
#include <unistd.h>

#include "steps.h"

/* The linter runs before that header is made. */
#if __has_include("shop_probes.h")
#include "shop_probes.h"
#else
#define SHOP_REQUEST_START_ENABLED() 0
#define SHOP_REQUEST_START(kind, number) ((void)(kind), (void)(number))
#define SHOP_REQUEST_DONE()
#endif

static inline __attribute__((always_inline)) void work(void)
{
	for (volatile int i = 0; i < 3000000; i++)
		;
}

static FRAME void search(void)
{
	work();
}

static FRAME void tidy_up(void)
{
	work();
}

static void await_stock(void)
{
	usleep(20000);
}

static FRAME void serve(const char *kind, int number, void (*handle)(void))
{
	if (SHOP_REQUEST_START_ENABLED())
		SHOP_REQUEST_START(kind, number);
	handle();
	SHOP_REQUEST_DONE();
}

int main(void)
{
	for (int i = 1; i <= 20; i++) {
		serve("search", i, search);
		serve("wait", -i, await_stock);
		tidy_up();
	}
	return 0;
}
