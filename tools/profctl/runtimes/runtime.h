/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * What profctl must know of a language's runtime. Each one is a file that fills in a struct
 * runtime, and a row of the table in runtimes.c.
 *
 * When a process first maps a runtime's file, open() reads that file and plans a walk (plan.h).
 * From then on the module takes the walk at each sample. add_frames() reads what it copied
 * (sample.h), and names the program's own functions (script.h).
 *
 * All memory of the process may be lies, or half written. A frame that cannot be verified is added
 * as unknown, and is never guessed.
 */
#ifndef PROFCTL_RUNTIMES_RUNTIME_H
#define PROFCTL_RUNTIMES_RUNTIME_H

#include "base/error.h"
#include "runtimes/file.h"
#include "runtimes/plan.h"
#include "runtimes/sample.h"
#include "runtimes/script.h"

struct runtime {
	const char *name; /* for messages */
	const char *module; /* of the functions that have no source file, such as "[python]" */
	const char *libraries; /* a glob for the shared libraries to look in, beside all programs */
	const char *marker; /* a function that its file exports; a program can have a copy of a
			       variable */

	/*
	 * Sets *build to what the other functions need of this build, which is later passed to
	 * free(). An error says why it is not supported. The plan may be left empty.
	 */
	struct error *(*open)(struct runtime_file *file, void **build, struct walk_plan *plan);

	/* Calls script_add_frame() for each of the program's frames, the leaf first. */
	void (*add_frames)(struct runtime_sample *sample);

	/* Unwinds one frame of generated code; see struct code_finder. May be NULL. */
	enum generated_step (*step)(struct runtime_sample *sample, struct cursor *cursor);

	/* Frees a process's state, if that is not NULL. May be NULL. */
	void (*forget)(void *state);
};

extern const struct runtime hotspot_runtime;
extern const struct runtime node_runtime;
extern const struct runtime python_runtime;
extern const struct runtime php_runtime;
extern const struct runtime perl_runtime;
extern const struct runtime ruby_runtime;

#endif
