/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What is known of one build of Ruby: where things are in its file, and the walk for it. */
#ifndef PROFCTL_RUNTIMES_RUBY_BUILD_H
#define PROFCTL_RUNTIMES_RUBY_BUILD_H

#include "runtimes/ruby_offsets.h"
#include "runtimes/runtime.h"

/* It is short, and starts by loading the execution context. */
#define RUBY_MARKER "rb_block_given_p"

/* A frame's environment ends in these words, which count from its ep. */
#define ENV_METHOD (-16)
#define ENV_FLAGS 0

/* In ruby_global_symbols, after the last serial number. */
#define SYMBOL_PAGES 16

/* An array's length and pointer are where its items would be if it held them itself. */
#define ARRAY_ITEMS 16
#define ARRAY_POINTER 32

struct ruby {
	struct ruby_offsets at;
	uint64_t text_start, text_end; /* these are all link addresses */
	uint64_t loop_start, loop_end; /* rb_vm_exec() */
	uint64_t symbols; /* ruby_global_symbols; 0 if it was not found */
	uint64_t vm; /* ruby_current_vm_ptr; likewise */
	uint8_t context, frame, env, method, svar_method, body; /* steps */
};

struct error *ruby_open(struct runtime_file *file, void **build, struct walk_plan *plan);

#endif
