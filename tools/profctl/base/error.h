/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Library code returns an error, or NULL for success; only commands print one. */
#ifndef PROFCTL_BASE_ERROR_H
#define PROFCTL_BASE_ERROR_H

#define must_check __attribute__((warn_unused_result))
#define printf_like(at) __attribute__((format(printf, at, at + 1)))

struct error {
	char *message;
	int code; /* an errno value, or 0 */
};

must_check printf_like(1) struct error *error_create(const char *format, ...);

/* The message ends with ": " and the text of code. */
must_check printf_like(2) struct error *error_from_errno(int code, const char *format, ...);

/* Puts "CONTEXT: " before the message. Passes NULL through. */
must_check printf_like(2) struct error *error_wrap(struct error *error, const char *format, ...);

/* Returns the first that is not NULL, and destroys the other. */
must_check struct error *error_first(struct error *first, struct error *second);

void error_destroy(struct error *error);

#endif
