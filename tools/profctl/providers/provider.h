/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The table of providers. A row says what a provider's probes are called, how to list them, and how
 * to enable one. D, record --probe and read all find their probes through it.
 */
#ifndef PROFCTL_PROVIDERS_PROVIDER_H
#define PROFCTL_PROVIDERS_PROVIDER_H

#include "base/error.h"
#include "providers/pattern.h"

struct probe_index;
struct probe_match;
struct spec_list;

struct listed_probe {
	const char *name;
	enum probe_kind kind;
};

struct provider {
	const char *name; /* NULL if the program that has the probes names their providers */
	enum dtp_probe_kind trigger; /* what the module is asked for; 0 if D fires them itself */
	const struct listed_probe *listed; /* always there; ends with a NULL name, or is NULL */

	/* For timers: this and any interval name a probe, which exists once it is asked for. */
	const char *prefix;

	/* The rest is for probes in processes, where the pid follows the provider's name. */
	unsigned int kinds; /* 1 << enum probe_kind for each that it has */
	/* Lists those of one file, each with its place and the way to fetch its arguments. */
	struct spec_list (*list)(struct probe_index *index);
	/*
	 * If set, specs of one kind at one offset are one function's names, and only the first that
	 * matches is enabled. If not, specs with the same names are the sites of one probe.
	 */
	bool lists_aliases;
	/* Why a probe cannot be enabled, in words that follow "it"; or NULL. May itself be NULL. */
	const char *(*obstacle)(const struct probe_match *match);
	/*
	 * Queues the sites that a probe needs. It is called for each of the probe's subscriptions.
	 */
	void (*enable)(const struct probe_match *match);
	/* What to say when nothing matches; and, if it knows more, of one function. May be NULL. */
	const char *no_match_hint;
	const char *(*why_no_function)(struct probe_index *index, const char *function);
};

extern const struct provider providers[];
extern const size_t provider_count;

/* The provider whose prefix the name has, or NULL. The rest of the name may still be wrong. */
const struct provider *timer_provider(const char *name);

/* Takes a name such as tick-5s. Errors start with the name. */
must_check struct error *timer_parse(const char *name, enum dtp_probe_kind *kind,
				     uint64_t *interval_ns);

/* The one provider whose probes a pattern is matched against in a process. */
const struct provider *process_provider(const struct probe_pattern *pattern);

/* The same rule serves the probes of a running process and those of a recording. */
bool user_probe_matches(const struct probe_pattern *pattern, const struct user_probe *probe);

#endif
