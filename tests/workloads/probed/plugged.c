// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Is linked with liblinked-1.2.so, and can load libloaded.so.3. */
#include <dlfcn.h>

#include "steps.h"

long plugin_call(long value);

static long linked(void)
{
	return plugin_call(10);
}

static long loaded(void)
{
	void *library = dlopen("libloaded.so.3", RTLD_NOW);
	long (*call)(long value);
	long result;

	if (!library)
		errx(1, "%s", dlerror());
	call = dlsym(library, "plugin_call");
	result = call(20);
	dlclose(library);
	return result;
}

int main(int argc, char **argv)
{
	static const struct step steps[] = { { "linked", linked }, { "loaded", loaded }, {} };

	return take_steps(steps, argc, argv);
}
