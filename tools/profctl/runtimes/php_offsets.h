/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Made by tools/offsets/php from PHP's headers. */
#ifndef PROFCTL_RUNTIMES_PHP_OFFSETS_H
#define PROFCTL_RUNTIMES_PHP_OFFSETS_H

#include <stdint.h>

#define PHP_VERSIONS "8.1, 8.2 and 8.5"

#define PHP_INTERNAL_FUNCTION 1
#define PHP_USER_FUNCTION 2
#define PHP_EVAL_CODE 4
#define PHP_CALL_CODE 0x10000
#define PHP_CALL_TOP 0x20000

struct php_offsets {
	uint32_t api;
	int32_t top_call; /* in executor_globals */
	int32_t op, function, call_flags, caller; /* in a zend_execute_data */
	int32_t flags, name, class; /* in any function */
	int32_t op_count, ops, path, first_line, last_line; /* in a zend_op_array */
	uint32_t closure_flag, named_closure_flag;
	int32_t class_name;
	int32_t line, op_bytes; /* of a zend_op */
	int32_t hash, length, text; /* in a zend_string */
};

/* clang-format off */
static const struct php_offsets php_offsets[] = {
	{ .api = 20210902, .top_call = 488, .op = 0, .function = 24, .call_flags = 40,
	  .caller = 48, .flags = 4, .name = 8, .class = 16, .op_count = 68, .ops = 72, .path = 144,
	  .first_line = 152, .last_line = 156, .closure_flag = 4194304,
	  .named_closure_flag = 8388608, .class_name = 8, .line = 24, .op_bytes = 32,
	  .hash = 8, .length = 16, .text = 24, },
	{ .api = 20220829, .top_call = 488, .op = 0, .function = 24, .call_flags = 40,
	  .caller = 48, .flags = 4, .name = 8, .class = 16, .op_count = 80, .ops = 88, .path = 152,
	  .first_line = 160, .last_line = 164, .closure_flag = 4194304,
	  .named_closure_flag = 8388608, .class_name = 8, .line = 24, .op_bytes = 32,
	  .hash = 8, .length = 16, .text = 24, },
	{ .api = 20250925, .top_call = 512, .op = 0, .function = 24, .call_flags = 40,
	  .caller = 48, .flags = 4, .name = 8, .class = 16, .op_count = 96, .ops = 104,
	  .path = 168, .first_line = 176, .last_line = 180, .closure_flag = 4194304,
	  .named_closure_flag = 8388608, .class_name = 8, .line = 24, .op_bytes = 32,
	  .hash = 8, .length = 16, .text = 24, },
};
/* clang-format on */

#endif
