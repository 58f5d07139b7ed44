// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "providers/uprobe/hold.h"

#include <linux/sched.h>

static bool may_go_on(const struct dtp_holds *holds, const struct dtp_stream *stream, s64 number)
{
	return atomic64_read(&holds->released) >= number || !dtp_stream_is_running(stream);
}

void dtp_hold(struct dtp_holds *holds, struct dtp_stream *stream)
{
	long timeout = READ_ONCE(holds->stalled) ? 0 : nsecs_to_jiffies(DTP_HOLD_NS);
	s64 number;

	if (!dtp_stream_is_running(stream))
		return;
	number = atomic64_inc_return(&holds->count);
	wake_up_interruptible_all(&stream->readers);
	if (wait_event_killable_timeout(holds->threads, may_go_on(holds, stream, number), timeout))
		return;
	atomic64_inc(&holds->lost);
	if (timeout)
		WRITE_ONCE(holds->stalled, true);
}

int dtp_holds_release(struct dtp_holds *holds, u64 count)
{
	s64 released = atomic64_read(&holds->released);

	if (count > atomic64_read(&holds->count))
		return -ERANGE;
	while (released < count && !atomic64_try_cmpxchg(&holds->released, &released, count))
		;
	WRITE_ONCE(holds->stalled, false);
	wake_up_all(&holds->threads);
	return 0;
}
