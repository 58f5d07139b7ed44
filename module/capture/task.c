// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "capture/task.h"

#include <linux/cgroup.h>
#include <linux/cred.h>
#include <linux/user_namespace.h>

#include "base/user_memory.h"

static u64 cgroup_id_of(struct task_struct *task)
{
#ifdef CONFIG_CGROUPS
	return cgroup_id(task_dfl_cgroup(task));
#else
	return 0;
#endif
}

u32 dtp_task_capture(struct dtp_task *out, struct task_struct *task, struct pid_namespace *ns)
{
	rcu_read_lock();
	*out = (struct dtp_task){
		.section = { .size = sizeof(*out), .type = DTP_SECTION_TASK },
		.start_time = task->start_time,
		.cpu_time_ns = READ_ONCE(task->se.sum_exec_runtime),
		.cgroup_id = cgroup_id_of(task),
		.ppid = task_ppid_nr_ns(task, ns),
		.uid = from_kuid_munged(&init_user_ns, __task_cred(task)->uid),
		.gid = from_kgid_munged(&init_user_ns, __task_cred(task)->gid),
		.priority = task->prio - MAX_RT_PRIO,
		.policy = task->policy,
	};
	/* A task that has been reaped may have outlived its leader. */
	if (pid_alive(task))
		dtp_task_comm(out->process_comm, task->group_leader);
	rcu_read_unlock();
	return sizeof(*out);
}

u32 dtp_task_cmdline(struct dtp_cmdline *out, struct task_struct *task)
{
	unsigned long start = READ_ONCE(task->mm->arg_start), end = READ_ONCE(task->mm->arg_end);
	u32 wanted, copied, padded;

	/* In the middle of an exec, the new mm has no arguments yet. */
	if (end <= start)
		return 0;
	wanted = min_t(unsigned long, end - start, DTP_MAX_CMDLINE_BYTES);
	copied = dtp_user_memory_copy(out->bytes, start, wanted);
	padded = ALIGN(copied, 8);
	memset(out->bytes + copied, 0, padded - copied);
	out->section =
		(struct dtp_section){ .size = sizeof(*out) + padded, .type = DTP_SECTION_CMDLINE };
	if (copied < wanted)
		out->section.flags = DTP_SECTION_INCOMPLETE;
	else if (wanted < end - start)
		out->section.flags = DTP_SECTION_TRUNCATED;
	return sizeof(*out) + padded;
}
