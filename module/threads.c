// SPDX-License-Identifier: GPL-2.0-only
/*
 * Run one operation on several CPUs at once. In each sample the threads start
 * together and stop together, so a thread that is treated unfairly does fewer
 * operations. Interrupts and preemption stay on, and no thread waits without
 * looking at the clock: any of them may lose its CPU at any time.
 */
#include <linux/cpu.h>
#include <linux/kthread.h>
#include <linux/sched/task.h>
#include <linux/slab.h>
#include "module.h"

/* Long beside the time that threads take to notice the start and the end. */
#define LEAST_SAMPLE_NS	400000
/* A thread looks at the clock and the stop flag after each batch of about this long. */
#define BATCH_NS	4000
/* A thread that has not come by then has lost its CPU. */
#define PATIENCE_NS	2000000000ULL
/* The first sample warms the caches of the other CPUs, and sizes the batch. */
#define WARM_SAMPLES	1

struct member {
	struct task_struct *task;
	u32 cpu;
	/* In the last sample, and in all that counted. */
	u64 ops, ticks, all_ops, all_ticks;
	/* When it began and ended the last sample. */
	u64 began_ns, ended_ns;
	struct kb_input in;
} ____cacheline_aligned;

static struct {
	struct member *members;
	u32 nr;
	/* What a request asks for. */
	const struct kb_variant *variant;
	u32 batch, nr_rounds;
	u64 sample_ticks, batch_ticks;
	/* Counts the requests; a thread sleeps until it changes. */
	u32 request;
	atomic_t working;
	bool abandoned;

	/* Threads arrive at each round, and the first one then starts it. */
	atomic_t arrived ____cacheline_aligned;
	u32 round ____cacheline_aligned;
	bool stop ____cacheline_aligned;

	struct kb_reply *reply ____cacheline_aligned;
} team;

static DECLARE_WAIT_QUEUE_HEAD(start_queue);
static DECLARE_WAIT_QUEUE_HEAD(done_queue);

/* A thread may be inside run(), waiting for one that will not come. */
static void abandon(void)
{
	WRITE_ONCE(team.abandoned, true);
	/* Pairs with start_round(), so that the stop flag stays set. */
	smp_mb();
	WRITE_ONCE(team.stop, true);
}

#define spin_until(condition) ({					\
	u64 since = kb_side_ns();					\
									\
	while (!(condition) && !READ_ONCE(team.abandoned)) {		\
		if (kb_side_ns() - since > PATIENCE_NS)			\
			abandon();					\
		cond_resched();						\
		cpu_relax();						\
	}								\
	!READ_ONCE(team.abandoned);					\
})

static void work_until_stopped(struct member *self)
{
	bool counter = kb_side_has_counter();
	u64 start, ticks = 0, ops = 0, limit = team.sample_ticks;
	u32 batch = team.batch;

	self->began_ns = kb_side_ns();
	start = kb_ticks(counter);
	do {
		team.variant->run(&self->in, batch);
		ops += batch;
		ticks = kb_ticks_since(counter, start);
	} while (ticks < limit && !READ_ONCE(team.stop) && !self->in.err);
	WRITE_ONCE(team.stop, true);
	self->ops = ops;
	self->ticks = ticks ?: 1;
	self->ended_ns = kb_side_ns();
}

/* By the first thread, while the others wait for the next round. */
static void record_sample(void)
{
	struct kb_reply *reply = team.reply;
	struct kb_sample *sample = &reply->samples[reply->nr_samples++];
	u64 speed = 0, first_ns = U64_MAX, last_ns = 0, late_ns = 0, early_ns = U64_MAX;
	struct member *member;

	for (member = team.members; member < team.members + team.nr; member++) {
		speed += div64_u64(member->ops << 32, member->ticks);
		member->all_ops += member->ops;
		member->all_ticks += member->ticks;
		first_ns = min(first_ns, member->began_ns);
		late_ns = max(late_ns, member->began_ns);
		early_ns = min(early_ns, member->ended_ns);
		last_ns = max(last_ns, member->ended_ns);
	}
	sample->ticks = mul_u64_u64_div_u64((u64)reply->ops * team.nr, 1ULL << 32, speed ?: 1) +
			reply->clock.cost;
	/* Threads that ran side by side for under three quarters of the time hardly contended. */
	sample->preempted = early_ns < late_ns ||
			    4 * (early_ns - late_ns) < 3 * (last_ns - first_ns);
}

/*
 * Contention slows a batch down. It must stay a small part of a sample, since a
 * thread ends its last one when the others may have stopped.
 */
static void size_batch(u64 ops, u64 ticks)
{
	u32 batch = clamp_t(u64, div64_u64(team.batch_ticks * ops, ticks ?: 1), 1, team.reply->ops);

	team.batch = roundup(batch, team.members->in.lap);
}

static void start_round(u32 round)
{
	if (round > WARM_SAMPLES + 1)
		record_sample();
	else if (round > 1)
		size_batch(team.members->ops, team.members->ticks);
	WRITE_ONCE(team.stop, false);
	/* Pairs with abandon(). It also puts all of the above before the start. */
	smp_mb();
	if (READ_ONCE(team.abandoned))
		WRITE_ONCE(team.stop, true);
	WRITE_ONCE(team.round, round);
}

static void take_part(struct member *self)
{
	bool first = self == team.members;
	u32 round;

	for (round = 1; round <= team.nr_rounds + 1; round++) {
		/* Fully ordered, so the first thread sees this one's last sample. */
		atomic_inc_return(&team.arrived);
		if (!first) {
			/* Pairs with start_round(). */
			if (!spin_until(smp_load_acquire(&team.round) >= round))
				return;
		} else {
			/* Pairs with the others' arrival. */
			if (!spin_until(atomic_read_acquire(&team.arrived) >= round * team.nr))
				return;
			start_round(round);
		}
		if (round <= team.nr_rounds)
			work_until_stopped(self);
		if (self->in.err || raw_smp_processor_id() != self->cpu)
			abandon();
	}
}

static int serve(void *member)
{
	u32 served = 0;

	for (;;) {
		wait_event_idle(start_queue, kthread_should_stop() ||
				/* Pairs with the release in run_team(). */
				smp_load_acquire(&team.request) != served);
		if (kthread_should_stop())
			return 0;
		served++;
		take_part(member);
		if (atomic_dec_and_test(&team.working))
			wake_up(&done_queue);
	}
}

void kb_threads_stop(void)
{
	while (team.nr)
		kthread_stop(team.members[--team.nr].task);
	kvfree(team.members);
	team.members = NULL;
	team.request = 0;
}

/* The CPUs that the cell names, then this one, then those that follow it. */
static int choose_cpus(struct kb_input *in, struct kb_thread *threads)
{
	u64 named[KBENCH_MAX_PARAMS];
	u32 nr_named = kb_cell_cpus(in->suite, &in->cell, named), nr = 0, step, i;
	u32 here = raw_smp_processor_id();

	for (step = 0; step < nr_named + nr_cpu_ids && nr < in->nr_threads; step++) {
		u64 cpu = step < nr_named ? named[step] : (here + step - nr_named) % nr_cpu_ids;

		for (i = 0; i < nr && threads[i].cpu != cpu; i++)
			;
		if (i == nr && cpu < nr_cpu_ids && cpu_online(cpu))
			threads[nr++].cpu = cpu;
		else if (step < nr_named)
			return kbench_fail(in, -EOPNOTSUPP,
					   "CPU %llu is not online, or named twice", cpu);
	}
	if (nr < in->nr_threads)
		return kbench_fail(in, -EOPNOTSUPP,
				   "%u threads need as many CPUs; this kernel has %u",
				   in->nr_threads, nr);
	return 0;
}

/* Threads are kept from one request to the next, if they are on the right CPUs. */
static int gather(const struct kb_thread *threads, u32 nr)
{
	u32 i;

	for (i = 0; i < team.nr && i < nr && team.members[i].cpu == threads[i].cpu; i++)
		;
	if (i == nr && team.nr == nr)
		return 0;
	kb_threads_stop();
	team.members = kvcalloc(nr, sizeof(*team.members), GFP_KERNEL | __GFP_NOWARN);
	if (!team.members)
		return -ENOMEM;
	for (i = 0; i < nr; i++) {
		struct member *member = &team.members[i];

		member->cpu = threads[i].cpu;
		member->task = kthread_create(serve, member, "kbench/%u", member->cpu);
		if (IS_ERR(member->task))
			return PTR_ERR(member->task);
		team.nr++;
		/* If the CPU has just gone, the thread finds itself elsewhere and says so. */
		set_cpus_allowed_ptr(member->task, cpumask_of(member->cpu));
		wake_up_process(member->task);
	}
	return 0;
}

static int run_team(struct kb_input *in)
{
	u32 i;

	for (i = 0; i < team.nr; i++) {
		struct member *member = &team.members[i];

		member->in = *in;
		member->in.thread = i;
		member->in.stop = &team.stop;
		member->all_ops = 0;
		member->all_ticks = 0;
	}
	team.abandoned = false;
	team.round = 0;
	atomic_set(&team.arrived, 0);
	atomic_set(&team.working, team.nr);
	/* The threads must find all of the above. */
	smp_store_release(&team.request, team.request + 1);
	wake_up_all(&start_queue);
	wait_event(done_queue, !atomic_read_acquire(&team.working));

	for (i = 0; i < team.nr; i++)
		if (team.members[i].in.err)
			return kbench_fail(in, team.members[i].in.err, "%s",
					   team.members[i].in.why);
	if (team.abandoned)
		return kbench_fail(in, -ENODEV, "a thread's CPU went offline, or was kept from it");
	return 0;
}

static void rate_threads(struct kb_reply *reply)
{
	u64 sum = 0;
	u32 i;

	for (i = 0; i < team.nr; i++) {
		struct member *member = &team.members[i];

		member->ops = mul_u64_u64_div_u64(member->all_ops, 1ULL << 32, member->all_ticks);
		sum += member->ops;
	}
	for (i = 0; i < team.nr; i++)
		reply->threads[i].rate =
			div64_u64(team.members[i].ops * team.nr * KB_RATE_UNIT, sum ?: 1);
	reply->nr_threads = team.nr;
}

/* The session has sized a sample on one thread, which gives the size of a batch. */
int kb_threads_sample(struct kb_session *session, const struct kb_order *order,
		      struct kb_reply *reply)
{
	const struct kb_clock *clock = &session->clock;
	struct kb_input *in = &session->in;
	u64 rounds;
	int err;
	u32 i;

	for (i = 0; i < order->nr_events; i++)
		reply->counts[i].error = EOPNOTSUPP;
	if (order->nr_events)
		return 0;

	err = choose_cpus(in, reply->threads) ?: gather(reply->threads, in->nr_threads);
	if (!err) {
		team.variant = session->variant;
		team.reply = reply;
		team.members->in = *in;
		team.batch_ticks = kb_ns_to_ticks(clock, BATCH_NS);
		size_batch(session->ops, session->ticks);
		team.sample_ticks = kb_ns_to_ticks(clock, max_t(u32, order->sample_ns,
								LEAST_SAMPLE_NS));
		rounds = div64_u64(kb_ns_to_ticks(clock, KB_REQUEST_NS),
				   max(team.sample_ticks, session->ticks * team.nr) ?: 1);
		team.nr_rounds = WARM_SAMPLES + clamp_t(u64, rounds, 1, order->nr_samples);
		err = run_team(in);
	}
	if (err) {
		kb_threads_stop();
		return err;
	}
	rate_threads(reply);
	kb_probe_beside(clock, order->probe_nops, reply);
	return 0;
}
