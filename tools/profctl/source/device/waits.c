// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "source/device/waits.h"

#include <string.h>

#include "base/memory.h"

/* The interrupt's frames, and those of a softirq that it may have come in. */
#define MOST_OWN_FRAMES 48

#define SIGN(prefix, kind) \
	{ \
		prefix, sizeof(prefix) - 1, kind \
	}

/*
 * The outermost of these decides, since that is what the program asked for: a page fault may wait
 * for a disk, and a disk's filesystem for a lock. A read() of a pipe that faults is the exception.
 */
static const struct sign {
	const char *prefix;
	size_t length;
	enum wait_kind kind;
} signs[] = {
	SIGN("handle_mm_fault", WAIT_PAGE_FAULT),
	SIGN("do_user_addr_fault", WAIT_PAGE_FAULT),
	SIGN("do_page_fault", WAIT_PAGE_FAULT),
	SIGN("do_mem_abort", WAIT_PAGE_FAULT),

	SIGN("futex_", WAIT_LOCK),
	SIGN("do_futex", WAIT_LOCK),
	SIGN("__mutex_lock", WAIT_LOCK),
	SIGN("rwsem_down", WAIT_LOCK),
	SIGN("rt_mutex_", WAIT_LOCK),
	SIGN("schedule_rtlock", WAIT_LOCK),
	SIGN("locks_lock_inode_wait", WAIT_LOCK),
	SIGN("fcntl_setlk", WAIT_LOCK),
	SIGN("do_lock_file_wait", WAIT_LOCK),
	SIGN("do_semtimedop", WAIT_LOCK),

	SIGN("do_nanosleep", WAIT_SLEEP),
	SIGN("do_cpu_nanosleep", WAIT_SLEEP),
	SIGN("msleep", WAIT_SLEEP),
	SIGN("sigsuspend", WAIT_SLEEP),
	SIGN("do_sigtimedwait", WAIT_SLEEP),
	SIGN("timerfd_read", WAIT_SLEEP),
	SIGN("__do_sys_pause", WAIT_SLEEP),
	SIGN("__x64_sys_pause", WAIT_SLEEP),
	SIGN("__ia32_sys_pause", WAIT_SLEEP),

	SIGN("io_schedule", WAIT_DISK),
	SIGN("folio_wait_", WAIT_DISK),
	SIGN("wait_on_page", WAIT_DISK),
	SIGN("filemap_", WAIT_DISK),
	SIGN("balance_dirty_pages", WAIT_DISK),
	SIGN("do_fsync", WAIT_DISK),
	SIGN("ksys_sync", WAIT_DISK),
	SIGN("blk", WAIT_DISK),
	SIGN("submit_bio", WAIT_DISK),
	SIGN("read_events", WAIT_DISK),
	SIGN("jbd2_", WAIT_DISK),
	SIGN("ext4_", WAIT_DISK),
	SIGN("xfs_", WAIT_DISK),
	SIGN("btrfs_", WAIT_DISK),
	SIGN("nfs", WAIT_DISK),
	SIGN("v9fs_", WAIT_DISK),
	SIGN("fuse_simple_request", WAIT_DISK),
	SIGN("__fuse_simple_request", WAIT_DISK),

	SIGN("pipe_", WAIT_PIPE_OR_SOCKET),
	SIGN("anon_pipe_", WAIT_PIPE_OR_SOCKET),
	SIGN("fifo_open", WAIT_PIPE_OR_SOCKET),
	SIGN("sock_", WAIT_PIPE_OR_SOCKET),
	SIGN("sk_", WAIT_PIPE_OR_SOCKET),
	SIGN("unix_", WAIT_PIPE_OR_SOCKET),
	SIGN("inet_", WAIT_PIPE_OR_SOCKET),
	SIGN("__inet_", WAIT_PIPE_OR_SOCKET),
	SIGN("__skb_wait", WAIT_PIPE_OR_SOCKET),
	SIGN("ep_poll", WAIT_PIPE_OR_SOCKET),
	SIGN("do_epoll_", WAIT_PIPE_OR_SOCKET),
	SIGN("do_sys_poll", WAIT_PIPE_OR_SOCKET),
	SIGN("core_sys_select", WAIT_PIPE_OR_SOCKET),

	SIGN("do_wait", WAIT_CHILD),
	SIGN("kernel_wait", WAIT_CHILD),
	SIGN("kernel_clone", WAIT_CHILD),
};

/* A new thread's first switch ends in schedule_tail(), and every other in __schedule(). */
uint32_t wait_own_frames(const struct store *store, const struct stack *stack)
{
	for (uint32_t i = 0; i < stack->kernel.depth && i < MOST_OWN_FRAMES; i++) {
		const char *name = frame_function(store, stack->frames[i])->name;

		if (!strcmp(name, "__schedule") || !strcmp(name, "schedule_tail"))
			return i + 1;
	}
	return 0;
}

static enum wait_kind sign_in(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(signs); i++)
		if (*name == *signs[i].prefix && !strncmp(name, signs[i].prefix, signs[i].length))
			return signs[i].kind;
	return WAIT_NONE;
}

enum wait_kind wait_reason(struct wait_signs *known, const struct store *store,
			   const struct stack *stack, const uint64_t *addresses, bool is_for_io)
{
	enum wait_kind kind = is_for_io ? WAIT_DISK : WAIT_OTHER;

	for (uint32_t i = 0; i < stack->kernel.depth && kind != WAIT_PAGE_FAULT; i++) {
		struct known_sign *slot = &known->slots[addresses[i] % ARRAY_SIZE(known->slots)];

		if (slot->address != addresses[i])
			*slot = (struct known_sign){
				addresses[i], sign_in(frame_function(store, stack->frames[i])->name)
			};
		kind = slot->kind ?: kind;
	}
	return kind;
}
