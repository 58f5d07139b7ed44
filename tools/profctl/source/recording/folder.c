// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "source/recording/folder.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/units.h"

#define PREFIX "profctl-"
#define TIME_FORMAT "%Y%m%dT%H%M%S"
#define SUFFIX_EXAMPLE "-20260301T031200.000Z-0123abcd.rec"

struct host_label host_label(const char *host)
{
	struct host_label label = {};

	for (size_t i = 0; host[i] && i + 1 < sizeof(label.text); i++)
		label.text[i] =
			isalnum((unsigned char)host[i]) || strchr(".-", host[i]) ? host[i] : '_';
	return label;
}

char *rotated_name_text(const struct rotated_name *name)
{
	time_t seconds = name->start / (int64_t)NS_PER_SECOND;
	char start[sizeof(SUFFIX_EXAMPLE)];
	struct tm fields = {};

	gmtime_r(&seconds, &fields);
	strftime(start, sizeof(start), TIME_FORMAT, &fields);
	return xasprintf(PREFIX "%s-%s.%03uZ-%08x.rec", name->host.text, start,
			 (unsigned int)(name->start % NS_PER_SECOND / NS_PER_MS), name->series);
}

bool rotated_name_parse(struct rotated_name *name, const char *text)
{
	size_t host_length = strlen(text) - strlen(PREFIX SUFFIX_EXAMPLE);
	struct tm fields = {};
	char *rest, *again;
	bool is_same;

	*name = (struct rotated_name){};
	if (host_length >= sizeof(name->host.text))
		return false;
	memcpy(name->host.text, text + strlen(PREFIX), host_length);
	rest = strptime(text + strlen(PREFIX) + host_length, "-" TIME_FORMAT ".", &fields);
	if (!rest)
		return false;
	name->start = timegm(&fields) * NS_PER_SECOND + strtoul(rest, &rest, 10) * NS_PER_MS;
	name->series = strtoul(rest + strspn(rest, "Z-"), NULL, 16);
	again = rotated_name_text(name);
	is_same = name->start >= 0 && !strcmp(again, text);
	free(again);
	return is_same;
}

static int compare_names(const struct dirent **a, const struct dirent **b)
{
	return strcmp((*a)->d_name, (*b)->d_name);
}

struct error *listing_init(struct listing *listing, int folder)
{
	struct dirent **entries;
	int count = scandirat(folder, ".", &entries, NULL, compare_names);

	*listing = (struct listing){};
	if (count < 0)
		return error_from_errno(errno, "cannot list the folder");
	for (int i = 0; i < count; i++) {
		ARRAY_APPEND(listing, name, xstrdup(entries[i]->d_name));
		free(entries[i]);
	}
	free(entries);
	return NULL;
}

void listing_deinit(struct listing *listing)
{
	for (size_t i = 0; i < listing->name_count; i++)
		free(listing->names[i]);
	free(listing->names);
}
