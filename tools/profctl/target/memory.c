// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "target/memory.h"

#include <fcntl.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/units.h"

/* A read is charged several times what it takes, so a process gets about a tenth of our time. */
#define NS_PER_READ 10000
#define NS_PER_BYTE 2
#define ALLOWANCE_NS (2 * NS_PER_SECOND)

/*
 * By /proc, since process_vm_readv() would wait for a process that serves its own page faults. One
 * descriptor serves for all, as nearly every sample is named from a cache.
 */
bool process_memory_read(struct process_memory *memory, uint64_t address, void *bytes, size_t size)
{
	struct host *host = memory->process->set->host;

	if (memory->paid_until > host->now + ALLOWANCE_NS || address > INT64_MAX)
		return false;
	memory->paid_until = MAX(memory->paid_until, host->now) + NS_PER_READ + size * NS_PER_BYTE;
	if (host->memory_space != memory->space) {
		host_close_memory(host);
		host->memory_fd = process_open(memory->process, "mem", O_RDONLY);
		host->memory_space = memory->space;
	}
	return pread(host->memory_fd, bytes, size, (off_t)address) == (ssize_t)size;
}
