// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Samples every CPU at 97 Hz, speeds up to 997 Hz, and prints ten samples at each rate. */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <linux/dtrace_profile.h>

#define HZ_TO_NS(hz) (1000000000ULL / (hz))

static void print_sample(const struct dtp_sample *sample)
{
	printf("cpu %u pid %u %s pc %#llx interval %llu\n", sample->record.cpu, sample->pid,
	       sample->arg0 ? "kernel" : "user", sample->arg0 | sample->arg1, sample->interval_ns);
}

static void print_samples(int fd, __u64 since, int wanted)
{
	static __u64 buffer[8192]; /* Records are aligned to 8 bytes. */

	while (wanted) {
		ssize_t length = read(fd, buffer, sizeof(buffer));
		const char *at = (const char *)buffer;

		if (length <= 0)
			err(1, "read");
		while (wanted && at < (const char *)buffer + length) {
			const struct dtp_record *record = (const void *)at;

			if (record->type == DTP_RECORD_SAMPLE && record->time > since) {
				print_sample((const void *)record);
				wanted--;
			}
			at += record->size;
		}
	}
}

int main(void)
{
	struct dtp_add_probe add = { .size = sizeof(add),
				     .kind = DTP_PROFILE,
				     .interval_ns = HZ_TO_NS(97) };
	struct dtp_set_rate rate = { .size = sizeof(rate), .interval_ns = HZ_TO_NS(997) };
	struct dtp_switch start = { .size = sizeof(start) };
	int fd = open(DTP_DEVICE, O_RDONLY);

	if (fd < 0)
		err(1, DTP_DEVICE);
	if (ioctl(fd, DTP_IOC_ADD_PROBE, &add) || ioctl(fd, DTP_IOC_START, &start))
		err(1, "cannot start the probe");
	print_samples(fd, start.time, 10);

	rate.probe = add.probe;
	if (ioctl(fd, DTP_IOC_SET_RATE, &rate))
		err(1, "cannot change the rate");
	print_samples(fd, rate.time, 10);

	return close(fd); /* This stops the probe and frees everything. */
}
