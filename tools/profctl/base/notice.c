// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "base/notice.h"

#include <err.h>
#include <stdlib.h>

#include "base/memory.h"

static void print_to_stderr(void *context, const char *message)
{
	(void)context;
	warnx("%s", message);
}

const struct notifier stderr_notifier = { print_to_stderr, NULL };

void notice(const struct notifier *notifier, const char *format, ...)
{
	va_list args;
	char *message;

	if (!notifier->notify)
		return;
	va_start(args, format);
	message = xvasprintf(format, args);
	va_end(args);
	notifier->notify(notifier->context, message);
	free(message);
}
