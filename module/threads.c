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
/* Ends the growth of a batch whose operations take no time. */
#define MAX_BATCH	(1U << 20)
/* A thread is slow if none of its batches takes less than one part in this many of a sample. */
#define SLOW_BATCH	8
/* Speeds are operations a tick, in fixed point. A second is about 2^32 ticks. */
#define SPEED_SHIFT	44
/* Twice the longest operation. A request that is not over by then has lost a thread. */
#define PATIENCE	(2 * HZ + HZ / 10)

struct member {
	struct task_struct *task;
	u32 cpu;
	/* Each thread sizes its own batch, since a body may do other work on each. */
	u32 batch;
	bool slow;
	/* In the last sample, and in all that counted. */
	u64 ops, ticks, all_ops, all_ticks;
	/* When it began and ended the last sample. */
	u64 began_ns, ended_ns;
	/* The last jiffy in which it was seen to run. */
	unsigned long seen;
	struct kb_input in;
} ____cacheline_aligned;

static struct {
	struct member *members;
	u32 nr;
	/* What a request asks for. */
	const struct kb_variant *variant;
	u32 nr_samples;
	u64 sample_ticks, batch_ticks, began_ns;
	unsigned long deadline;
	/* Counts the requests; a thread sleeps until it changes. */
	u32 request;
	atomic_t working;
	bool abandoned, finished, overlapped;
	/* The thread that the others were waiting for at the deadline. */
	struct member *missing;

	/* Threads arrive at each round, and the first one then starts it. */
	atomic_t arrived ____cacheline_aligned;
	u32 round ____cacheline_aligned;
	/* The threads that need this sample to go on. */
	atomic_t unsatisfied ____cacheline_aligned;
	bool stop ____cacheline_aligned;

	struct kb_reply *reply ____cacheline_aligned;
} team;

#define for_each_member(member) \
	for (member = team.members; member < team.members + team.nr; member++)

static DECLARE_WAIT_QUEUE_HEAD(start_queue);
static DECLARE_WAIT_QUEUE_HEAD(done_queue);

/* A thread may be inside run(), waiting for one that will not come. */
static void abandon(void)
{
	WRITE_ONCE(team.abandoned, true);
	/* Pairs with start_round(), so that the stop flag stays set. */
	smp_mb();
	WRITE_ONCE(team.stop, true);
	wake_up(&done_queue);
}

static void time_out(void)
{
	struct member *member, *oldest = team.members;

	for_each_member(member)
		if (time_before(READ_ONCE(member->seen), READ_ONCE(oldest->seen)))
			oldest = member;
	cmpxchg(&team.missing, NULL, oldest);
	abandon();
}

/* Let other tasks and RCU make progress. Returns whether the request goes on. */
static bool yield_in_time(struct member *self)
{
	if (time_after(jiffies, team.deadline))
		time_out();
	WRITE_ONCE(self->seen, jiffies);
	cond_resched();
	return !READ_ONCE(team.abandoned);
}

#define spin_until(self, condition) ({					\
	while (!(condition) && yield_in_time(self))			\
		cpu_relax();						\
	!READ_ONCE(team.abandoned);					\
})

/*
 * A sample ends once its time is up and every thread has finished a batch. It also
 * waits for a batch of each slow thread that ends after that time, so the others keep
 * contending for as long as a slow thread is measured.
 */
static void work_until_stopped(struct member *self, bool sizing)
{
	bool counter = kb_side_has_counter(), satisfied = false;
	u64 start, last, ticks = 0, limit = team.sample_ticks;

	self->ops = 0;
	self->began_ns = kb_side_ns();
	start = kb_ticks(counter);
	do {
		team.variant->run(&self->in, self->batch);
		last = ticks;
		ticks = kb_ticks_since(counter, start);
		if (SLOW_BATCH * (ticks - last) < limit)
			self->slow = false;
		/* Much of this batch may have run after the others had stopped. */
		if (self->slow && satisfied && READ_ONCE(team.stop))
			break;
		self->ops += self->batch;
		self->ticks = ticks ?: 1;
		if (sizing && 2 * (ticks - last) < team.batch_ticks && self->batch < MAX_BATCH)
			self->batch *= 2;
		if (!satisfied && (!self->slow || ticks >= limit)) {
			satisfied = true;
			atomic_dec(&team.unsatisfied);
		}
	} while (!READ_ONCE(team.stop) && !self->in.err &&
		 (ticks < limit || (atomic_read(&team.unsatisfied) && yield_in_time(self))));
	WRITE_ONCE(team.stop, true);
	self->ended_ns = kb_side_ns();
}

/*
 * Contention slows a batch down. It must stay a small part of a sample, since a
 * thread ends its last one when the others may have stopped.
 */
static void size_batch(struct member *self)
{
	u32 batch = clamp_t(u64, div64_u64(team.batch_ticks * self->ops, self->ticks), 1,
			    MAX_BATCH);

	self->batch = roundup(batch, self->in.lap);
}

/* Threads that ran side by side for under three quarters of the time hardly contended. */
static bool ran_side_by_side(void)
{
	u64 first_ns = U64_MAX, last_ns = 0, late_ns = 0, early_ns = U64_MAX;
	struct member *member;

	for_each_member(member) {
		first_ns = min(first_ns, member->began_ns);
		late_ns = max(late_ns, member->began_ns);
		early_ns = min(early_ns, member->ended_ns);
		/* A slow thread's last batch runs on past the end, and is not counted. */
		if (!member->slow)
			last_ns = max(last_ns, member->ended_ns);
	}
	last_ns = max(last_ns, early_ns);
	return early_ns >= late_ns && 4 * (early_ns - late_ns) >= 3 * (last_ns - first_ns);
}

/* By the first thread, while the others wait for the next round. */
static void record_sample(void)
{
	struct kb_reply *reply = team.reply;
	struct kb_sample *sample = &reply->samples[reply->nr_samples++];
	bool overlapped = ran_side_by_side();
	struct member *member;
	u64 speed = 0;

	for_each_member(member) {
		speed += mul_u64_u64_div_u64(member->ops, 1ULL << SPEED_SHIFT, member->ticks);
		/* A thread's own figure is from samples that overlapped, once there is one. */
		if (overlapped && !team.overlapped) {
			member->all_ops = 0;
			member->all_ticks = 0;
		}
		if (overlapped || !team.overlapped) {
			member->all_ops += member->ops;
			member->all_ticks += member->ticks;
		}
	}
	team.overlapped |= overlapped;
	sample->ticks = mul_u64_u64_div_u64((u64)reply->ops * team.nr, 1ULL << SPEED_SHIFT,
					    speed ?: 1) + reply->clock.cost;
	sample->preempted = !overlapped;
}

/* The first round warms the caches and sizes the batches. It counts only if it took long. */
static void start_round(u32 round)
{
	bool late = round > 1 && kb_side_ns() - team.began_ns > KB_REQUEST_NS;

	if (round > 2 || late)
		record_sample();
	team.finished = late || team.reply->nr_samples == team.nr_samples;
	atomic_set(&team.unsatisfied, team.nr);
	WRITE_ONCE(team.stop, false);
	/* Pairs with abandon(). It also puts all of the above before the start. */
	smp_mb();
	if (READ_ONCE(team.abandoned))
		WRITE_ONCE(team.stop, true);
	WRITE_ONCE(team.round, round);
}

static void take_part(struct member *self)
{
	u32 round;

	for (round = 1;; round++) {
		if (self->in.err || raw_smp_processor_id() != self->cpu)
			abandon();
		/* Fully ordered, so the first thread sees this one's last sample. */
		atomic_inc_return(&team.arrived);
		if (self != team.members) {
			/* Pairs with start_round(). */
			if (!spin_until(self, smp_load_acquire(&team.round) >= round))
				return;
		} else {
			/* Pairs with the others' arrival. */
			if (!spin_until(self,
					atomic_read_acquire(&team.arrived) >= round * team.nr))
				return;
			start_round(round);
		}
		if (team.finished)
			return;
		work_until_stopped(self, round == 1);
		if (round == 1)
			size_batch(self);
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

/*
 * A real-time task can keep a thread from its CPU for ever, and the thread may hold a
 * lock that the others need. So before they are waited for, all of them move to this
 * CPU, which evidently has time for ordinary tasks.
 */
static void recall_team(void)
{
	struct member *member;

	for_each_member(member)
		set_cpus_allowed_ptr(member->task, cpumask_of(raw_smp_processor_id()));
}

void kb_threads_stop(void)
{
	recall_team();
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
				   "%u threads need as many CPUs; this kernel has %u online",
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
		/*
		 * New kernels reset any other affinity at a thread's first wake-up. If the
		 * CPU has just gone, the thread finds itself elsewhere and says so.
		 */
		kthread_bind(member->task, member->cpu);
		wake_up_process(member->task);
	}
	return 0;
}

static void start_team(const struct kb_input *in)
{
	struct member *member;

	for_each_member(member) {
		member->in = *in;
		member->in.thread = member - team.members;
		member->in.stop = &team.stop;
		member->batch = in->lap;
		member->slow = true;
		member->all_ops = 0;
		member->all_ticks = 0;
		member->seen = jiffies;
	}
	team.abandoned = false;
	team.overlapped = false;
	team.missing = NULL;
	team.round = 0;
	team.began_ns = kb_side_ns();
	team.deadline = jiffies + PATIENCE;
	atomic_set(&team.arrived, 0);
	atomic_set(&team.working, team.nr);
	/* The threads must find all of the above. */
	smp_store_release(&team.request, team.request + 1);
	wake_up_all(&start_queue);
}

static bool is_team_done(void)
{
	return !atomic_read_acquire(&team.working);
}

static int wait_for_team(struct kb_input *in)
{
	long left = wait_event_interruptible_timeout(done_queue, is_team_done() ||
						     READ_ONCE(team.abandoned), PATIENCE);
	struct member *member;

	if (left > 0 && !READ_ONCE(team.abandoned))
		return 0;
	if (!left)
		time_out();
	abandon();
	recall_team();
	/* Nothing can cut an operation short, and it uses the input. */
	wait_event(done_queue, is_team_done());

	for_each_member(member)
		if (member->in.err)
			return kbench_fail(in, member->in.err, "%s", member->in.why);
	if (left < 0)
		return -EINTR;
	if (!team.missing)
		return kbench_fail(in, -ENODEV, "a thread's CPU went offline");
	return kbench_fail(in, -ENODEV, "thread %u was missing for 2 s: %s %u, or %s",
			   team.missing->in.thread, "another task holds CPU", team.missing->cpu,
			   "one operation takes that long");
}

static u64 speed_of(const struct member *member)
{
	return mul_u64_u64_div_u64(member->all_ops, 1ULL << SPEED_SHIFT, member->all_ticks);
}

static void rate_threads(struct kb_reply *reply)
{
	struct kb_thread *thread = reply->threads;
	struct member *member;
	u64 sum = 0;

	for_each_member(member)
		sum += speed_of(member);
	for_each_member(member) {
		thread->rate =
			mul_u64_u64_div_u64(speed_of(member), team.nr * KB_RATE_UNIT, sum ?: 1);
		thread->ticks = mul_u64_u64_div_u64(member->all_ticks, reply->ops, member->all_ops);
		thread++;
	}
	reply->nr_threads = team.nr;
}

int kb_threads_sample(struct kb_session *session, const struct kb_order *order,
		      struct kb_reply *reply)
{
	const struct kb_clock *clock = &session->clock;
	struct kb_input *in = &session->in;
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
		team.nr_samples = order->nr_samples;
		team.batch_ticks = kb_ns_to_ticks(clock, BATCH_NS);
		team.sample_ticks = kb_ns_to_ticks(clock, max_t(u32, order->sample_ns,
								LEAST_SAMPLE_NS));
		start_team(in);
		err = wait_for_team(in);
	}
	if (err) {
		kb_threads_stop();
		return err;
	}
	rate_threads(reply);
	kb_probe_beside(clock, order->probe_nops, reply);
	return 0;
}
