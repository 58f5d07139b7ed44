/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A program that takes the steps named by its arguments, or else by its input, a line at a time. */
#ifndef TESTS_PROBED_STEPS_H
#define TESTS_PROBED_STEPS_H

#include <err.h>
#include <stdio.h>
#include <string.h>

#ifdef __clang__
#define FRAME __attribute__((noinline))
#else
#define FRAME __attribute__((noipa))
#endif

/* After a call, so that it is no tail call. */
#define STAY() __asm__ volatile("" ::: "memory")

struct step {
	const char *name;
	long (*take)(void);
};

static inline long nothing(void)
{
	return 0;
}

static inline const struct step *step_named(const struct step *steps, const char *name)
{
	static const struct step idle = { "nothing", nothing };

	if (!strcmp(name, idle.name))
		return &idle;
	for (; steps->name; steps++)
		if (!strcmp(steps->name, name))
			return steps;
	errx(2, "no step is named %s", name);
}

/* Each line of input is answered with the step's result. */
static inline __attribute__((always_inline)) int take_steps(const struct step *steps, int argc,
							    char **argv)
{
	char line[64];

	for (int i = 1; i < argc; i++)
		step_named(steps, argv[i])->take();
	while (argc == 1 && fgets(line, sizeof(line), stdin)) {
		line[strcspn(line, "\n")] = '\0';
		printf("%ld\n", step_named(steps, line)->take());
		fflush(stdout);
	}
	return 0;
}

#endif
