// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "base/notice.h"

#include <stdlib.h>

#include "base/memory.h"

void notice(const struct notifier *notifier, const char *format, ...)
{
	va_list args;
	char *message;

	va_start(args, format);
	message = xvasprintf(format, args);
	va_end(args);
	notifier->notify(notifier->context, message);
	free(message);
}
