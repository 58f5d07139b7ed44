// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "target.h"

#include "../workloads/user/workload.h"

/* From the linker. Code lies as far from here in memory as it does in the file. */
extern const char __executable_start[];

static const char greeting[] = "hello";

#ifdef __x86_64__
#define FIRST_ARGUMENT DTP_REG(5)
#else
#define FIRST_ARGUMENT DTP_REG(0)
#endif

static KEPT size_t entered(const char *text)
{
	__asm__ volatile("" : "+r"(text));
	return strlen(text);
}

KEPT void target_call(void (*callback)(void))
{
	if (entered(greeting) != sizeof(greeting) - 1)
		abort();
	if (callback)
		callback();
	RETURN_HERE();
}

KEPT void target_hold(void)
{
	RETURN_HERE();
}

struct dtp_add_site site_request(enum site_kind kind, struct dtp_add_site request)
{
	static const struct dtp_fetch fetches[] = {
		{ .base = FIRST_ARGUMENT, .string_bytes = 64 },
		{ .base = FIRST_ARGUMENT, .load_bytes = 2 },
		{ .offset = 8, .load_bytes = 8, .string_bytes = 8 }, /* faults */
	};
	const void *const functions[] = { entered, target_call, target_hold };
	const uint32_t flags[] = { 0, DTP_SITE_RETURN, DTP_SITE_HOLD };
	static int program;

	program = program ?: open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
	assert_return_code(program, errno);
	request.size = sizeof(request);
	request.flags = flags[kind];
	request.probe = request.probe ?: 1;
	request.pid = request.pid ?: getpid();
	request.fd = program;
	request.offset = (const char *)functions[kind] - __executable_start;
	if (kind == AT_ENTRY) {
		request.fetches = (uintptr_t)fetches;
		request.fetch_count = sizeof(fetches) / sizeof(*fetches);
	}
	return request;
}

int place_site(struct client *client, struct dtp_add_site request)
{
	return client_ioctl(client, DTP_IOC_ADD_SITE, &request);
}
