/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Made by tools/offsets/ruby from Ruby's headers. */
#ifndef PROFCTL_RUNTIMES_RUBY_OFFSETS_H
#define PROFCTL_RUNTIMES_RUBY_OFFSETS_H

#include <stdint.h>

struct ruby_offsets {
	uint32_t version; /* 301 for 3.1 */
	int32_t stack, stack_words, top_frame, tag; /* in an execution context */
	int32_t frame_bytes, pc, iseq, env; /* of a control frame */
	int32_t body; /* in an iseq */
	int32_t code_words, code, path, label, first_line; /* in its body */
	int32_t lines, line_count, line_index, line_bytes;
	int32_t definition, called_id, owner; /* in a method entry */
	int32_t c_function; /* in its definition */
	int32_t svar_method;
	int32_t string_length, string_pointer, embedded_text;
	uint32_t string_length_mask, array_length_mask, singleton_flag; /* in an object's flags */
	int32_t class_path, attached; /* in a class, from 3.3 */
	int32_t extension, variables; /* before that; 3.1 has the second in the first */
	int32_t table_entries, table_end; /* in an st_table, for 3.1 */
	int32_t shapes; /* in the VM, for 3.2 */
	int32_t shape_bytes, shape_name, shape_count, shape_parent;
};

/* clang-format off */
static const struct ruby_offsets ruby_offsets[] = {
	{ .version = 301, .singleton_flag = 4096, .array_length_mask = 98304,
	  .string_pointer = 24, .embedded_text = 16, .string_length_mask = 507904,
	  .table_entries = 48, .table_end = 40, .string_length = 16, .stack = 0,
	  .stack_words = 8, .top_frame = 16, .tag = 24, .frame_bytes = 64, .pc = 0, .iseq = 16,
	  .env = 32, .body = 16, .code_words = 4, .code = 8, .path = 64, .label = 80,
	  .first_line = 88, .lines = 120, .line_count = 136, .line_index = 144,
	  .line_bytes = 12, .definition = 16, .called_id = 24, .owner = 32, .c_function = 8,
	  .svar_method = 8, .extension = 24, .variables = 8, },
	{ .version = 302, .singleton_flag = 4096, .array_length_mask = 4161536,
	  .string_pointer = 24, .embedded_text = 24, .string_length = 16, .stack = 0,
	  .stack_words = 8, .top_frame = 16, .tag = 24, .frame_bytes = 64, .pc = 0, .iseq = 16,
	  .env = 32, .body = 16, .code_words = 4, .code = 8, .path = 64, .label = 80,
	  .first_line = 88, .lines = 112, .line_count = 128, .line_index = 136,
	  .line_bytes = 12, .definition = 16, .called_id = 24, .owner = 32, .c_function = 8,
	  .svar_method = 8, .variables = 32, .shapes = 376, .shape_bytes = 32, .shape_name = 8,
	  .shape_count = 16, .shape_parent = 28, },
	{ .version = 303, .singleton_flag = 4096, .array_length_mask = 4161536,
	  .string_pointer = 24, .embedded_text = 24, .string_length = 16, .stack = 0,
	  .stack_words = 8, .top_frame = 16, .tag = 24, .frame_bytes = 56, .pc = 0, .iseq = 16,
	  .env = 32, .body = 16, .code_words = 4, .code = 8, .path = 64, .label = 80,
	  .first_line = 88, .lines = 112, .line_count = 128, .line_index = 136,
	  .line_bytes = 12, .definition = 16, .called_id = 24, .owner = 32, .c_function = 8,
	  .svar_method = 8, .class_path = 152, .attached = 128, },
	{ .version = 304, .singleton_flag = 8192, .array_length_mask = 4161536,
	  .string_pointer = 24, .embedded_text = 24, .string_length = 16, .stack = 0,
	  .stack_words = 8, .top_frame = 16, .tag = 24, .frame_bytes = 56, .pc = 0, .iseq = 16,
	  .env = 32, .body = 16, .code_words = 4, .code = 8, .path = 64, .label = 80,
	  .first_line = 88, .lines = 112, .line_count = 128, .line_index = 136,
	  .line_bytes = 12, .definition = 16, .called_id = 24, .owner = 32, .c_function = 8,
	  .svar_method = 8, .class_path = 152, .attached = 128, },
	{ .version = 400, .singleton_flag = 8192, .array_length_mask = 4161536,
	  .string_pointer = 24, .embedded_text = 24, .string_length = 16, .stack = 0,
	  .stack_words = 8, .top_frame = 16, .tag = 24, .frame_bytes = 56, .pc = 0, .iseq = 16,
	  .env = 32, .body = 16, .code_words = 4, .code = 8, .path = 64, .label = 80,
	  .first_line = 88, .lines = 112, .line_count = 128, .line_index = 136,
	  .line_bytes = 12, .definition = 16, .called_id = 24, .owner = 32, .c_function = 8,
	  .svar_method = 8, .class_path = 152, .attached = 136, },
};
/* clang-format on */

#endif
