// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "surveyor.h"

#include <linux/kthread.h>
#include <linux/rwsem.h>
#include <linux/smpboot.h>

#include "sample.h"
#include "survey.h"

static DEFINE_PER_CPU(struct task_struct *, threads);
static DEFINE_PER_CPU(bool, wanted);

static DEFINE_MUTEX(threads_lock);
static unsigned int thread_users;

static DECLARE_RWSEM(surveyed_lock);
static LIST_HEAD(surveyed);

void dtp_surveyor_wake(void)
{
	__this_cpu_write(wanted, true);
	wake_up_process(__this_cpu_read(threads));
}

static int is_wanted(unsigned int cpu)
{
	return this_cpu_read(wanted);
}

/* Returns when to try again, or 0. */
static u64 survey_all(void)
{
	struct dtp_spaces *spaces;
	u64 soonest = 0;

	down_read(&surveyed_lock);
	list_for_each_entry(spaces, &surveyed, surveyed)
		soonest = min_not_zero(soonest, dtp_survey(spaces, U64_MAX));
	up_read(&surveyed_lock);
	return soonest;
}

/* A new ticket ends the pause early. */
static void pause_for(ktime_t duration)
{
	set_current_state(TASK_IDLE);
	if (!this_cpu_read(wanted))
		schedule_hrtimeout(&duration, HRTIMER_MODE_REL);
	__set_current_state(TASK_RUNNING);
}

static void run(unsigned int cpu)
{
	u64 start = ktime_get_ns(), pause;

	this_cpu_write(wanted, false);
	pause = survey_all();
	dtp_sample_charge(start, ktime_get_ns());
	if (pause) {
		pause_for(pause);
		this_cpu_write(wanted, true);
	}
}

static void set_up(unsigned int cpu)
{
	sched_set_fifo_low(current);
}

static struct smp_hotplug_thread description = {
	.store = &threads,
	.thread_should_run = is_wanted,
	.thread_fn = run,
	.setup = set_up,
	.thread_comm = "dtrace_maps/%u",
};

int dtp_surveyor_add(struct dtp_spaces *spaces)
{
	int err;

	mutex_lock(&threads_lock);
	err = thread_users ? 0 : smpboot_register_percpu_thread(&description);
	thread_users += !err;
	mutex_unlock(&threads_lock);
	if (err)
		return err;

	down_write(&surveyed_lock);
	list_add_tail(&spaces->surveyed, &surveyed);
	up_write(&surveyed_lock);
	return 0;
}

void dtp_surveyor_remove(struct dtp_spaces *spaces)
{
	down_write(&surveyed_lock);
	list_del(&spaces->surveyed);
	up_write(&surveyed_lock);

	mutex_lock(&threads_lock);
	if (!--thread_users)
		smpboot_unregister_percpu_thread(&description);
	mutex_unlock(&threads_lock);
}
