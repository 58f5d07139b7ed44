/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Names for user addresses. An address is turned into a key while its sample is current, and the
 * key is named whenever it is printed. Equal keys mean the same code, in whichever process.
 */
#ifndef PROFCTL_TARGET_USER_NAMES_H
#define PROFCTL_TARGET_USER_NAMES_H

#include "binary/object.h"
#include "target/kernel/kernel.h"

/* No address has one of these keys, so a sink can end a stack with them. */
#define USER_KEY_TRUNCATED UINT64_MAX
#define USER_KEY_INCOMPLETE (UINT64_MAX - 1)

struct user_names;
struct user_layout;

/* Gets lines of advice and progress for the user. */
struct user_names *user_names_create(void (*report)(void *context, const char *message),
				     void *context);
void user_names_destroy(struct user_names *names);

/* The layout is a sample's, and may be NULL. */
uint64_t user_names_key(struct user_names *names, struct user_layout *layout, uint64_t address);

/* The module is a base name. In a file, the address is the one that the linker gave. */
struct symbol user_names_name(struct user_names *names, uint64_t key);

/* The address in user_names_name(), without the search for a name. */
uint64_t user_names_address(const struct user_names *names, uint64_t key);

/* The key of the start of the function, or the key itself if it has no name. */
uint64_t user_names_function(struct user_names *names, uint64_t key);

/* One key for all of a file, or the key itself if it lies in none. */
uint64_t user_names_module(struct user_names *names, uint64_t key);

/* What finds the code again without its name. Pointers last as long as the user_names. */
struct code_origin {
	const char *path; /* NULL if it lies in no file */
	const struct build_id *build_id; /* may be NULL */
	uint64_t file_offset;
	uint64_t function_start; /* by the call-frame information; 0 if unknown */
	uint32_t generator; /* for generated code, the pid of its process */
	bool is_generated, is_return;
};

struct code_origin user_names_origin(const struct user_names *names, uint64_t key);

/* Once sampling is over: waits for the names that are still being fetched. */
void user_names_settle(struct user_names *names);

#endif
