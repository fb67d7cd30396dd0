// SPDX-License-Identifier: GPL-2.0-only
/*
 * Finish the work that operations have handed on, and find the CPU time that it takes. The task
 * never sleeps meanwhile. It yields in a loop, as the osnoise tracer does, and the turns that are
 * interrupted add up to the work on this CPU, without the wait for a grace period.
 */
#include <linux/rcupdate.h>
#include <linux/sched/signal.h>
#include <linux/sched/stat.h>
#include <linux/workqueue.h>
#include "module.h"

/* A turn in which nothing else runs is far shorter than this and so many readings of the clock. */
#define GAP_NS		2000
#define GAP_READINGS	8
/* A CPU that is shared with a busy task never falls quiet. */
#define MOST_NS		100000000

static bool has_passed, had_callbacks;

/* If no CPU has a callback, the barrier neither sleeps nor starts a grace period. */
static void await_callbacks(struct work_struct *work)
{
	unsigned long sleeps = kb_side_sleeps();

	rcu_barrier();
	had_callbacks = kb_side_sleeps() != sleeps;
	WRITE_ONCE(has_passed, true);
}

static DECLARE_WORK(barrier_work, await_callbacks);

/* The return to user space would do this, but the kernel does not export its routine. */
static void run_task_work(void)
{
	struct callback_head *work, *next;

	/* Whoever cancels an item holds this lock while it walks the list. */
	raw_spin_lock_irq(&current->pi_lock);
	work = xchg(&current->task_works, NULL);
	raw_spin_unlock_irq(&current->pi_lock);
	for (; work; work = next) {
		next = work->next;
		work->func(work);
		cond_resched();
	}
}

/* The workers that are not tied to this CPU. */
struct workers {
	/* The CPU time of all of them, and of those that last ran on this CPU. */
	long long ns, here_ns;
	unsigned long sleeps_elsewhere;
	bool is_busy;
};

static struct workers survey_workers(void)
{
	unsigned int cpu = raw_smp_processor_id();
	struct workers workers = {};
	struct task_struct *task;

	if (num_online_cpus() == 1)
		return workers;
	rcu_read_lock();
	for_each_process(task) {
		if (!(task->flags & PF_WQ_WORKER) || cpumask_equal(task->cpus_ptr, cpumask_of(cpu)))
			continue;
		workers.ns += task->se.sum_exec_runtime;
		if (task_cpu(task) == cpu)
			workers.here_ns += task->se.sum_exec_runtime;
		else
			workers.sleeps_elsewhere += task->nvcsw;
		workers.is_busy |= task_is_running(task);
	}
	rcu_read_unlock();
	return workers;
}

/*
 * What a worker does on this CPU is timed already, as a gap. One that has just moved here brings
 * all its earlier time along, so no more is taken off than the workers have had.
 */
long long kb_workers_ns(void)
{
	static struct workers last;
	struct workers now = survey_workers();
	long long ns = now.ns - last.ns - max(now.here_ns - last.here_ns, 0LL);
	bool ran_elsewhere = now.sleeps_elsewhere != last.sleeps_elsewhere;

	last = now;
	/* User-Mode Linux counts a task's time in whole ticks, and so misses most work items. */
	if (IS_ENABLED(CONFIG_UML))
		return ran_elsewhere ? -EXDEV : 0;
	return max(ns, 0LL);
}

static bool is_all_done(void)
{
	return READ_ONCE(has_passed) && single_task_running() && !survey_workers().is_busy;
}

/* In User-Mode Linux the clock alone takes a system call, so an idle turn can be long. */
static long long find_gap(void)
{
	long long quickest = MOST_NS, turn;
	int i;

	for (i = 0; i < GAP_READINGS; i++) {
		turn = -kb_guest_ns();
		turn += kb_guest_ns();
		quickest = min(quickest, turn);
	}
	return GAP_NS + GAP_READINGS * max(quickest, 0LL);
}

static u64 yield_until_done(u64 deadline)
{
	long long gap = find_gap(), sum = 0, turn;
	unsigned long switches;

	do {
		switches = kb_side_switches();
		turn = -kb_guest_ns();
		yield();
		turn += kb_guest_ns();
		/* Stolen time is taken off in a later turn than that which it lengthened. */
		if (abs(turn) > gap || kb_side_switches() != switches)
			sum += turn;
	} while (!is_all_done() && kb_side_ns() < deadline);
	return max(sum, 0LL);
}

int kb_drain(u64 *ns)
{
	u64 deadline = kb_side_ns() + MOST_NS, start = kb_guest_ns(), callbacks_ns;

	run_task_work();
	*ns = max_t(long long, kb_guest_ns() - start, 0);
	/* Work items go first, since they may queue callbacks. */
	has_passed = true;
	*ns += yield_until_done(deadline);
	has_passed = false;
	schedule_work_on(raw_smp_processor_id(), &barrier_work);
	callbacks_ns = yield_until_done(deadline);
	flush_work(&barrier_work);
	if (had_callbacks)
		*ns += callbacks_ns;
	return kb_side_ns() < deadline ? 0 : -ETIMEDOUT;
}
