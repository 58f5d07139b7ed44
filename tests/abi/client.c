// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "client.h"

/* Only turns a hang into a failure. */
#define PATIENCE_SECONDS 180

static struct client *clients[16];

static struct {
	const struct client *client;
	void *address;
	size_t length;
} mappings[32];

struct client *client_open(void)
{
	struct client *client = calloc(1, sizeof(*client));
	struct dtp_info info = { .size = sizeof(info) };
	size_t slot = 0;

	if (!client)
		abort();
	while (clients[slot])
		slot++;
	clients[slot] = client;
	client->fd = open(DTP_DEVICE, O_RDWR | O_CLOEXEC);
	assert_return_code(client->fd, errno);
	assert_int_equal(client_ioctl(client, DTP_IOC_INFO, &info), 0);
	assert_in_range(info.cpus, 1, MAX_CPUS);
	client->cpus = info.cpus;
	return client;
}

void client_close(struct client *client)
{
	for (size_t i = 0; i < sizeof(mappings) / sizeof(*mappings); i++) {
		if (mappings[i].client != client)
			continue;
		munmap(mappings[i].address, mappings[i].length);
		mappings[i].client = NULL;
	}
	for (size_t i = 0; i < sizeof(clients) / sizeof(*clients); i++)
		if (clients[i] == client)
			clients[i] = NULL;
	close(client->fd);
	free(client);
}

int client_ioctl(const struct client *client, unsigned long command, void *argument)
{
	return ioctl(client->fd, command, argument) ? errno : 0;
}

void client_setup(struct client *client, struct dtp_setup setup)
{
	setup.size = sizeof(setup);
	assert_int_equal(client_ioctl(client, DTP_IOC_SETUP, &setup), 0);
	client->setup = setup;
}

uint32_t client_add(struct client *client, struct dtp_add_probe request)
{
	request.size = sizeof(request);
	assert_int_equal(client_ioctl(client, DTP_IOC_ADD_PROBE, &request), 0);
	return request.probe;
}

uint64_t set_rate(struct client *client, uint32_t probe, uint64_t interval)
{
	struct dtp_set_rate rate = { .size = sizeof(rate),
				     .probe = probe,
				     .interval_ns = interval };

	assert_int_equal(client_ioctl(client, DTP_IOC_SET_RATE, &rate), 0);
	return rate.time;
}

static uint64_t flip(struct client *client, unsigned long command)
{
	struct dtp_switch request = { .size = sizeof(request) };
	uint64_t before = now();

	assert_int_equal(client_ioctl(client, command, &request), 0);
	assert_in_range(request.time, before, now());
	return request.time;
}

void start(struct client *client)
{
	client->started = flip(client, DTP_IOC_START);
}

void stop(struct client *client)
{
	client->stopped = flip(client, DTP_IOC_STOP);
}

struct dtp_counters counters(struct client *client, uint32_t probe, uint32_t cpu)
{
	struct dtp_counters result = { .size = sizeof(result), .probe = probe, .cpu = cpu };

	assert_int_equal(client_ioctl(client, DTP_IOC_COUNTERS, &result), 0);
	return result;
}

struct dtp_counts totals(struct client *client, uint32_t probe)
{
	return counters(client, probe, DTP_ALL_CPUS).counts;
}

const void *find_section(const struct dtp_sample *sample, enum dtp_section_type type)
{
	const struct dtp_section *section;

	for (uint32_t at = sample->record.fixed_size; at < sample->record.size;
	     at += section->size) {
		section = (const void *)((const char *)sample + at);
		assert_in_range(section->size, sizeof(*section), sample->record.size - at);
		assert_int_equal(section->size % 8, 0);
		if (section->type == type)
			return section;
	}
	return NULL;
}

static void check_sample(const struct dtp_sample *sample, struct dtp_counts *seen)
{
	assert_int_equal(!sample->arg0 + !sample->arg1, 1);
	assert_int_equal(sample->context == DTP_CONTEXT_USER, sample->arg1 != 0);
	assert_in_range(sample->context, DTP_CONTEXT_USER, DTP_CONTEXT_IDLE);
	assert_int_equal(sample->comm[15], 0);
	assert_null(find_section(sample, 0));
	seen->delivered++;
	seen->stripped += !!(sample->flags & DTP_SAMPLE_STRIPPED);
}

static void check_record(struct client *client, const struct dtp_record *record)
{
	const struct dtp_loss *loss = (const void *)record;
	struct dtp_counts *seen;

	assert_in_range(record->size, record->fixed_size, client->length - client->at);
	assert_int_equal(record->size % 8, 0);
	assert_in_range(record->cpu, 0, client->cpus - 1);
	assert_in_range(record->probe, 0, MAX_PROBES);
	assert_in_range(record->time, client->latest, UINT64_MAX);
	client->latest = record->time;

	seen = &client->seen[record->probe][record->cpu];
	if (record->type == DTP_RECORD_SAMPLE)
		check_sample((const void *)record, seen);
	if (record->type == DTP_RECORD_LOSS) {
		seen->dropped += loss->dropped;
		seen->missed += loss->missed;
		seen->throttled += loss->throttled;
	}
}

const struct dtp_record *next_record(struct client *client)
{
	const struct dtp_record *record;

	if (client->at == client->length) {
		ssize_t length = read(client->fd, client->buffer, sizeof(client->buffer));

		assert_return_code(length, errno);
		client->at = 0;
		client->length = length;
		if (!length)
			return NULL;
	}
	record = (const void *)((const char *)client->buffer + client->at);
	check_record(client, record);
	client->at += record->size;
	return record;
}

const struct dtp_sample *next_sample(struct client *client)
{
	const struct dtp_record *record;

	do
		record = next_record(client);
	while (record && record->type != DTP_RECORD_SAMPLE);
	return (const void *)record;
}

static void *map(struct client *client, uint64_t offset, size_t length, int protection)
{
	size_t slot = 0;

	while (mappings[slot].client)
		slot++;
	mappings[slot].address = mmap(NULL, length, protection, MAP_SHARED, client->fd, offset);
	assert_ptr_not_equal(mappings[slot].address, MAP_FAILED);
	mappings[slot].client = client;
	mappings[slot].length = length;
	return mappings[slot].address;
}

uint64_t *map_tails(struct client *client)
{
	assert_int_equal(client->setup.tail_stride, sizeof(uint64_t));
	return map(client, client->setup.tails_offset, client->setup.tails_bytes,
		   PROT_READ | PROT_WRITE);
}

const char *map_heads(struct client *client)
{
	return map(client, client->setup.heads_offset, client->setup.heads_bytes, PROT_READ);
}

const char *map_ring(struct client *client, unsigned int cpu)
{
	uint64_t span = 2 * client->setup.ring_bytes;

	return map(client, client->setup.rings_offset + cpu * span, span, PROT_READ);
}

uint64_t load_head(const struct client *client, const char *heads, unsigned int cpu)
{
	return __atomic_load_n((const uint64_t *)(heads + cpu * client->setup.head_stride),
			       __ATOMIC_ACQUIRE);
}

static uint64_t periods_counted(struct client *client, uint32_t probe, unsigned int cpu)
{
	struct dtp_counts counts = counters(client, probe, cpu).counts;
	const struct dtp_counts *seen = &client->seen[probe][cpu];

	while (next_record(client))
		;
	assert_int_equal(seen->delivered, counts.delivered);
	assert_int_equal(seen->stripped, counts.stripped);
	assert_in_range(seen->dropped, 0, counts.dropped);
	assert_in_range(seen->missed, 0, counts.missed);
	assert_in_range(seen->throttled, 0, counts.throttled);
	return counts.delivered + counts.filtered + counts.dropped + counts.missed +
	       counts.offline + counts.throttled;
}

void assert_profile_accounted(struct client *client, uint32_t probe, uint64_t periods)
{
	for (unsigned int cpu = 0; cpu < client->cpus; cpu++)
		assert_int_equal(periods_counted(client, probe, cpu), periods);
}

void assert_tick_accounted(struct client *client, uint32_t probe, uint64_t periods)
{
	uint64_t sum = 0;

	for (unsigned int cpu = 0; cpu < client->cpus; cpu++)
		sum += periods_counted(client, probe, cpu);
	assert_int_equal(sum, periods);
}

int before_test(void **state)
{
	alarm(PATIENCE_SECONDS);
	*state = client_open();
	return 0;
}

int after_test(void **state)
{
	*state = NULL;
	for (size_t i = 0; i < sizeof(clients) / sizeof(*clients); i++)
		if (clients[i])
			client_close(clients[i]);
	restore_guest();
	return 0;
}
