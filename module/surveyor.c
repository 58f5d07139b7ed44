// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "surveyor.h"

#include <linux/delay.h>
#include <linux/kthread.h>
#include <linux/rwsem.h>
#include <linux/sched/isolation.h>
#include <linux/sched/rt.h>

#include "compat/kernel.h"
#include "survey.h"

struct surveyor {
	struct task_struct *thread; /* NULL if the CPU is isolated, or came online later */
	unsigned int cpu;
	bool waiting; /* on its own CPU, with no lock */
	bool wanted, leaving;
	struct completion left;
};

static DEFINE_PER_CPU(struct surveyor, surveyors);
static DEFINE_MUTEX(threads_lock);
static unsigned int thread_users;

static DECLARE_RWSEM(surveyed_lock);
static LIST_HEAD(surveyed);

static bool outranks_current(const struct surveyor *surveyor)
{
	return surveyor->thread && current->prio >= MAX_RT_PRIO;
}

/* Newer kernels unpin every thread like ours when a cpuset isolates a CPU, and so can taskset. */
static bool is_pinned(const struct surveyor *surveyor)
{
	return READ_ONCE(surveyor->thread->nr_cpus_allowed) == 1 &&
	       cpumask_test_cpu(surveyor->cpu, &surveyor->thread->cpus_mask);
}

bool dtp_surveyor_would_preempt(void)
{
	const struct surveyor *surveyor = this_cpu_ptr(&surveyors);

	return outranks_current(surveyor) && READ_ONCE(surveyor->waiting) && is_pinned(surveyor);
}

void dtp_surveyor_wake(struct dtp_spaces *spaces)
{
	struct surveyor *surveyor = this_cpu_ptr(&surveyors);

	if (outranks_current(surveyor)) {
		WRITE_ONCE(surveyor->wanted, true);
		wake_up_process(surveyor->thread);
	} else {
		queue_work(dtp_stream_workqueue, &spaces->roam);
	}
}

static void roam(struct work_struct *work)
{
	struct dtp_spaces *spaces = container_of(work, struct dtp_spaces, roam);
	u64 now = ktime_get_ns(), pause;

	while ((pause = dtp_survey(spaces, now) / NSEC_PER_USEC))
		usleep_range(pause, 2 * pause);
}

/* The reader does no survey itself, since it may be slow to get a CPU while others wait for it. */
void dtp_surveyor_settle(struct dtp_spaces *spaces)
{
	/* Pairs with dtp_spaces_close_ticket(). */
	if (!smp_load_acquire(&spaces->ticket_count))
		return;
	queue_work(dtp_stream_workqueue, &spaces->roam);
	flush_work(&spaces->roam);
}

/* Returns how long to wait before trying again, or 0. */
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

static void wait_until_wanted(struct surveyor *surveyor, ktime_t most)
{
	set_current_state(TASK_IDLE);
	if (!READ_ONCE(surveyor->wanted) && !READ_ONCE(surveyor->leaving))
		schedule_hrtimeout(most ? &most : NULL, HRTIMER_MODE_REL);
	__set_current_state(TASK_RUNNING);
	smp_store_mb(surveyor->wanted, false); /* Pairs with wake_up_process(). */
}

/* Pinned only while it holds no lock, so that a real-time task cannot trap it with one. */
static int run(void *data)
{
	struct surveyor *surveyor = data;
	u64 pause = 0;

	while (!READ_ONCE(surveyor->leaving)) {
		WRITE_ONCE(surveyor->waiting,
			   !set_cpus_allowed_ptr(current, cpumask_of(surveyor->cpu)));
		wait_until_wanted(surveyor, pause);
		WRITE_ONCE(surveyor->waiting, false);
		set_cpus_allowed_ptr(current, cpu_possible_mask);
		pause = survey_all();
	}
	complete(&surveyor->left);
	return 0;
}

static int start_surveyor(unsigned int cpu)
{
	struct surveyor *surveyor = per_cpu_ptr(&surveyors, cpu);
	struct task_struct *thread;

	*surveyor = (struct surveyor){ .cpu = cpu };
	init_completion(&surveyor->left);
	thread = kthread_create(run, surveyor, "dtrace_maps/%u", cpu);
	if (IS_ERR(thread))
		return PTR_ERR(thread);
	surveyor->thread = get_task_struct(thread);
	sched_set_fifo_low(thread);
	wake_up_process(thread);
	return 0;
}

/* It may be pinned under a real-time task, or about to pin itself there. */
static void stop_surveyor(struct surveyor *surveyor)
{
	WRITE_ONCE(surveyor->leaving, true);
	sched_set_normal(surveyor->thread, MIN_NICE);
	do {
		set_cpus_allowed_ptr(surveyor->thread, cpu_possible_mask);
		wake_up_process(surveyor->thread);
	} while (!wait_for_completion_timeout(&surveyor->left, HZ / 50));
	kthread_stop(surveyor->thread);
	put_task_struct(surveyor->thread);
	surveyor->thread = NULL;
}

static void stop_threads(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		if (per_cpu(surveyors, cpu).thread)
			stop_surveyor(per_cpu_ptr(&surveyors, cpu));
}

/* On newer kernels, cpusets replace the mask of these and free the old one. */
static bool is_isolated(unsigned int cpu)
{
	bool isolated;

	rcu_read_lock();
	isolated = !housekeeping_cpu(cpu, HK_TYPE_DOMAIN);
	rcu_read_unlock();
	return isolated;
}

/* The scheduler would never move a thread off an isolated CPU. */
static int start_threads(void)
{
	unsigned int cpu;

	for_each_online_cpu(cpu) {
		int err = is_isolated(cpu) ? 0 : start_surveyor(cpu);

		if (err) {
			stop_threads();
			return err;
		}
	}
	return 0;
}

int dtp_surveyor_add(struct dtp_spaces *spaces)
{
	int err;

	INIT_WORK(&spaces->roam, roam);
	mutex_lock(&threads_lock);
	err = thread_users ? 0 : start_threads();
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
	cancel_work_sync(&spaces->roam);
	down_write(&surveyed_lock);
	list_del(&spaces->surveyed);
	up_write(&surveyed_lock);

	mutex_lock(&threads_lock);
	if (!--thread_users)
		stop_threads();
	mutex_unlock(&threads_lock);
}
