// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "session.h"

#include <poll.h>

bool is_capped(int code)
{
	const LargestIntegralType codes[] = { 0, EUSERS, EDQUOT, ENOSPC, ERANGE, ENOMEM };

	assert_in_set(code, codes, COUNT_OF(codes));
	tally_add(refusals, !!code);
	return code;
}

int session_try_open(struct session *session)
{
	struct dtp_info info = { .size = sizeof(info) };
	int fd = open(DTP_DEVICE, O_RDWR | O_CLOEXEC);

	*session = (struct session){};
	if (fd < 0)
		return errno;
	session->client = calloc(1, sizeof(*session->client));
	if (!session->client)
		abort();
	session->client->fd = fd;
	assert_int_equal(client_ioctl(session->client, DTP_IOC_INFO, &info), 0);
	assert_in_range(info.cpus, 1, MAX_CPUS);
	session->client->cpus = info.cpus;
	return 0;
}

struct session session_open(void)
{
	struct session session;

	persist(session_try_open(&session));
	return session;
}

void session_setup(struct session *session, uint64_t ring_bytes, uint64_t layout_bytes)
{
	session->client->setup = (struct dtp_setup){ .size = sizeof(struct dtp_setup),
						     .flags = DTP_SETUP_MODULES,
						     .ring_bytes = ring_bytes,
						     .layout_bytes = layout_bytes };
	persist(client_ioctl(session->client, DTP_IOC_SETUP, &session->client->setup));
}

void session_start(struct session *session)
{
	assert_int_equal(session_try(session, DTP_IOC_START, dtp_switch), 0);
}

void session_stop(struct session *session)
{
	assert_int_equal(session_try(session, DTP_IOC_STOP, dtp_switch), 0);
}

static void open_mapped_file(struct client *client, uint64_t layout, uint32_t mapping)
{
	char path[4096];
	struct dtp_mapped_file file = { .size = sizeof(file),
					.flags = DTP_MAPPED_FILE_OPEN,
					.layout = layout,
					.mapping = mapping,
					.path_bytes = sizeof(path),
					.path = (uintptr_t)path };

	assert_int_equal(client_ioctl(client, DTP_IOC_MAPPED_FILE, &file), 0);
	assert_return_code(close(file.fd), errno);
}

static void take_layout(struct client *client)
{
	static struct dtp_mapping mappings[DTP_MAX_MAPPINGS];
	struct dtp_layout layout = { .size = sizeof(layout),
				     .mappings = (uintptr_t)mappings,
				     .mapping_size = sizeof(*mappings),
				     .mapping_count = COUNT_OF(mappings) };

	assert_int_equal(client_ioctl(client, DTP_IOC_LAYOUT, &layout), 0);
	for (uint32_t i = 0; i < layout.mapping_count; i++) {
		assert_in_range(mappings[i].start, i ? mappings[i - 1].end : 0,
				mappings[i].end - 1);
		if (mappings[i].kind == DTP_MAPPING_FILE && (layout.id + i) % 8 == 0)
			open_mapped_file(client, layout.id, i);
	}
	assert_int_equal(
		try_ioctl(client, DTP_IOC_DROP_LAYOUT, dtp_drop_layout, .layout = layout.id), 0);
	tally_add(layouts, 1);
}

static void serve_layouts_and_holds(struct client *client)
{
	struct dtp_sync sync = { .size = sizeof(sync) };

	assert_int_equal(client_ioctl(client, DTP_IOC_SYNC, &sync), 0);
	assert_int_equal(try_ioctl(client, DTP_IOC_RELEASE, dtp_release, .holds = sync.holds), 0);
	while (sync.layouts--)
		take_layout(client);
}

void session_serve(struct session *session, int milliseconds)
{
	struct client *client = session->client;
	struct pollfd due = { client->fd, POLLIN | POLLPRI };

	assert_return_code(poll(&due, 1, milliseconds), errno);
	if (due.revents & POLLIN)
		while (next_record(client) && client->at < client->length)
			;
	if (due.revents & POLLPRI)
		serve_layouts_and_holds(client);
}

void session_end(struct session *session, bool records_are_intact)
{
	bool ran = session->ledger.running && session->ledger.count;
	struct dtp_counts sum;

	if (session->ledger.running)
		session_stop(session);
	sum = records_are_intact ? assert_records_add_up(&session->ledger, session->client) :
				   assert_counters_add_up(&session->ledger, session->client);
	client_close(session->client);
	tally_add(cycles, ran);
	tally_add(periods.delivered, sum.delivered);
	tally_add(periods.filtered, sum.filtered);
	tally_add(periods.dropped, sum.dropped);
	tally_add(periods.missed, sum.missed);
	tally_add(periods.offline, sum.offline);
	tally_add(periods.throttled, sum.throttled);
}
