/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The options that -x sets. */
#ifndef PROFCTL_LANG_OPTIONS_H
#define PROFCTL_LANG_OPTIONS_H

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

enum ustack_mode {
	USTACK_CFI,
	USTACK_FP,
};

struct options {
	bool aggsortkey, aggsortrev;
	bool argref;
	bool defaultargs;
	bool destructive;
	bool jitter;
	bool nofilter; /* derive no filter for the module */
	bool quiet;
	bool zdefs;
	uint64_t aggsize; /* the limit: -x aggsize only raises it, and -x agglimit sets it */
	uint64_t aggsortpos, aggsortkeypos;
	uint64_t bufsize; /* 0 leaves it to the source of events */
	uint64_t dynvarsize; /* likewise, with -x dynvarlimit */
	uint64_t jstackframes;
	uint64_t stackframes;
	uint64_t stackindent;
	uint64_t strsize; /* with the NUL */
	uint64_t switchrate; /* as an interval in ns; 0 leaves it to the source of events */
	uint64_t ustackframes;
	uint64_t ustackmode; /* enum ustack_mode */
	uint64_t ustacksize; /* 0 leaves it to the source of events */
};

struct options options_default(void);

/* The setting is NAME or NAME=VALUE. */
must_check struct error *options_set(struct options *options, const char *setting);

#endif
