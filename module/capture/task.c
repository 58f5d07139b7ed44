// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "capture/task.h"

#include <linux/cgroup.h>
#include <linux/cred.h>
#include <linux/user_namespace.h>

static u64 current_cgroup_id(void)
{
#ifdef CONFIG_CGROUPS
	return cgroup_id(task_dfl_cgroup(current));
#else
	return 0;
#endif
}

u32 dtp_task_capture(struct dtp_task *task, struct pid_namespace *ns)
{
	rcu_read_lock();
	*task = (struct dtp_task){
		.section = { .size = sizeof(*task), .type = DTP_SECTION_TASK },
		.start_time = current->start_time,
		.cpu_time_ns = READ_ONCE(current->se.sum_exec_runtime),
		.cgroup_id = current_cgroup_id(),
		.ppid = task_ppid_nr_ns(current, ns),
		.uid = from_kuid_munged(&init_user_ns, __task_cred(current)->uid),
		.gid = from_kgid_munged(&init_user_ns, __task_cred(current)->gid),
		.priority = current->prio - MAX_RT_PRIO,
		.policy = current->policy,
	};
	/* A task that has been reaped may have outlived its leader. */
	if (pid_alive(current))
		memcpy(task->process_comm, current->group_leader->comm,
		       sizeof(task->process_comm) - 1);
	rcu_read_unlock();
	return sizeof(*task);
}
