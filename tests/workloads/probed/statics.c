// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Static probes, each with a semaphore. */
#define _SDT_HAS_SEMAPHORES 1

#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/sdt.h>
#include <sys/wait.h>
#include <unistd.h>

#include "steps.h"

#define SEMAPHORE(name) \
	volatile unsigned short cases_##name##_semaphore __attribute__((section(".probes")))

SEMAPHORE(site);
SEMAPHORE(widths);
SEMAPHORE(text);
SEMAPHORE(count);

struct item {
	long before;
	int field;
};

long in_symbol = -5000000000;

static inline __attribute__((always_inline)) void site(int constant, long in_register,
						       const struct item *item)
{
	if (cases_site_semaphore)
		DTRACE_PROBE4(cases, site, constant, in_register, item->field, in_symbol);
}

FRAME void two_sites(long value, const struct item *items)
{
	site(1, value, &items[0]);
	site(-2, value + 1, &items[1]);
}

FRAME void one_site(long value, const struct item *item)
{
	site(3, value, item);
}

static FRAME long sites(void)
{
	static const struct item items[] = { { .field = -10 }, { .field = 20 }, { .field = -30 } };

	for (int i = 0; i < 10; i++) {
		two_sites(1L << 40, items);
		one_site(-7, &items[2]);
	}
	return cases_site_semaphore;
}

FRAME void fire_widths(long x)
{
	DTRACE_PROBE8(cases, widths, (signed char)x, (unsigned char)x, (short)x, (unsigned short)x,
		      (int)x, (unsigned int)x, x, (unsigned long)x);
}

static long widths(void)
{
	fire_widths((long)0x8182838485868788);
	return 0;
}

static FRAME void fire_text(const char *text)
{
	DTRACE_PROBE1(cases, text, text);
}

/* The text ends a page that this process has not touched, and the next page is unreadable. */
static const char *at_end_of_page(const char *text, size_t size)
{
	long page = sysconf(_SC_PAGESIZE);
	int fd = memfd_create("text", 0);
	char *pages;

	if (pwrite(fd, text, size, page - (long)size) < 0)
		err(1, "pwrite");
	pages = mmap(NULL, 2 * page, PROT_READ, MAP_PRIVATE, fd, 0);
	if (pages == MAP_FAILED || mprotect(pages + page, page, PROT_NONE))
		err(1, "mmap");
	return pages + page - size;
}

static long texts(void)
{
	char changing[] = "before";

	fire_text(at_end_of_page("untouched", sizeof("untouched")));
	fire_text(changing);
	strcpy(changing, "after");
	fire_text(changing);
	fire_text(at_end_of_page("endless", strlen("endless")));
	fire_text((const char *)8);
	fire_text("");
	return 0;
}

static FRAME void count_to(int limit)
{
	for (int i = 1; i <= limit; i++)
		DTRACE_PROBE1(cases, count, i);
}

static long count(void)
{
	count_to(100);
	return cases_count_semaphore;
}

static void *count_in_thread(void *unused)
{
	count();
	return unused;
}

static long threads(void)
{
	pthread_t all[4];

	for (int i = 0; i < 4; i++)
		if (pthread_create(&all[i], NULL, count_in_thread, NULL))
			errx(1, "pthread_create");
	for (int i = 0; i < 4; i++)
		pthread_join(all[i], NULL);
	return 0;
}

/* Returns the child's status. */
static long child(void)
{
	int status = -1;

	if (!fork()) {
		count_to(7);
		_exit(0);
	}
	wait(&status);
	return status;
}

int main(int argc, char **argv)
{
	static const struct step steps[] = {
		{ "sites", sites },
		{ "widths", widths },
		{ "texts", texts },
		{ "count", count },
		{ "threads", threads },
		{ "child", child },
		{},
	};

	return take_steps(steps, argc, argv);
}
