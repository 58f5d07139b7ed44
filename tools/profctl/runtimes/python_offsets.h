/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Made by tools/offsets/python from CPython's headers. */
#ifndef PROFCTL_RUNTIMES_PYTHON_OFFSETS_H
#define PROFCTL_RUNTIMES_PYTHON_OFFSETS_H

#include <stdint.h>

/* A negative offset says where in _PyRuntime the real one is published. */
struct python_offsets {
	uint32_t minor;
	int32_t interpreters; /* in _PyRuntime */
	int32_t key, arm64_key; /* from there */
	int32_t thread_id, cframe, top_frame; /* in a thread's state, or the last in its cframe */
	int32_t outer_cframe;
	int32_t caller, code, instruction; /* in a frame */
	int32_t role; /* a byte there: is_entry in 3.11, and then owner */
	int32_t first_line, path, name, full_name, lines, bytecode; /* in a code object */
	int32_t text_length, text_state, ascii_text, other_text; /* in a str */
	int32_t bytes_length, bytes;
};

/* clang-format off */
static const struct python_offsets python_offsets[] = {
	{ .minor = 9, .key = 556, .other_text = 72, .interpreters = 32, .thread_id = 176,
	  .first_line = 40, .path = 104, .name = 112, .text_length = 16, .text_state = 32,
	  .ascii_text = 48, .bytes_length = 16, .bytes = 32, .top_frame = 24, .caller = 24,
	  .code = 32, .instruction = 104, .full_name = 112, .lines = 120, .arm64_key = 572, },
	{ .minor = 10, .key = 556, .other_text = 72, .interpreters = 32, .thread_id = 176,
	  .first_line = 40, .path = 104, .name = 112, .text_length = 16, .text_state = 32,
	  .ascii_text = 48, .bytes_length = 16, .bytes = 32, .top_frame = 24, .caller = 24,
	  .code = 32, .instruction = 96, .full_name = 112, .cframe = 48, .outer_cframe = 8,
	  .lines = 120, .arm64_key = 572, },
	{ .minor = 11, .key = 556, .other_text = 72, .interpreters = 40, .thread_id = 152,
	  .first_line = 72, .path = 112, .name = 120, .text_length = 16, .text_state = 32,
	  .ascii_text = 48, .bytes_length = 16, .bytes = 32, .cframe = 56, .outer_cframe = 16,
	  .top_frame = 8, .caller = 48, .code = 32, .instruction = 56, .full_name = 128,
	  .lines = 136, .bytecode = 184, .role = 68, .arm64_key = 572, },
	{ .minor = 12, .key = 1508, .other_text = 56, .interpreters = 40, .thread_id = 136,
	  .first_line = 68, .path = 112, .name = 120, .text_length = 16, .text_state = 32,
	  .ascii_text = 40, .bytes_length = 16, .bytes = 32, .cframe = 56, .outer_cframe = 8,
	  .top_frame = 0, .caller = 8, .code = 0, .instruction = 56, .full_name = 128,
	  .lines = 136, .bytecode = 192, .role = 70, .arm64_key = 1508, },
	{ .minor = 13, .key = 1532, .other_text = 56, .interpreters = -40, .thread_id = -192,
	  .top_frame = -184, .caller = -232, .code = -240, .instruction = -248, .role = -264,
	  .first_line = -312, .path = -280, .name = -288, .full_name = -296, .lines = -304,
	  .bytecode = -344, .text_length = -552, .text_state = -544, .ascii_text = -560,
	  .bytes_length = -520, .bytes = -528, .arm64_key = 1532, },
	{ .minor = 14, .key = 1532, .other_text = 56, .interpreters = -40, .thread_id = -216,
	  .top_frame = -208, .caller = -256, .code = -264, .instruction = -272, .role = -288,
	  .first_line = -352, .path = -320, .name = -328, .full_name = -336, .lines = -344,
	  .bytecode = -384, .text_length = -632, .text_state = -624, .ascii_text = -640,
	  .bytes_length = -600, .bytes = -608, .arm64_key = 1532, },
};
/* clang-format on */

#endif
