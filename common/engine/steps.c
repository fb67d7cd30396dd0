// SPDX-License-Identifier: GPL-2.0-only
/*
 * Time many operations in short steps, and yield between them. This serves a variant that
 * puts work off, which a short sample would nearly always miss.
 */
#include "internal.h"

/* Shorter steps cannot hide a time slice, so the run clock is not read again for them. */
#define SUSPECT_STEP	2
/* A long sample is probed after this many steps, which adds about 5% to its length. */
#define STEPS_A_PROBE	16
/* It is disturbed if one probe in this many finds the core shared. */
#define SHARED_PROBES	8
/* Or if one part in this many of its time went to others, who also take its caches. */
#define LOST_SHARE	32
/* So many calls take several times as long as the reading of the clock that follows them. */
#define CALLS_A_PASS	64
/* Other CPUs have work of their own now and then, but not in so many samples in a row. */
#define MOST_UNTIMED	3

/* Return @ticks, less the time for which others had the CPU since the run clock read @since. */
static u64 own_ticks(const struct kb_clock *clock, u64 ticks, u64 since)
{
	long long ns = kb_side_run_ns() - since;

	return min_t(u64, ticks, kb_ns_to_ticks(clock, max_t(long long, ns, 0)));
}

bool kb_lost_much(const struct kb_clock *clock, u64 ticks, u64 since)
{
	return LOST_SHARE * (ticks - own_ticks(clock, ticks, since)) > ticks;
}

struct step {
	u64 ticks;
	u64 lost;
	/* When it began, by the counter and by the run clock. */
	u64 start, since;
	/* The run clock may stop during a sleep, which is part of the operation. */
	bool slept;
};

static struct step open_step(void)
{
	struct step step = { .start = kb_ticks(kb_side_has_counter()) };

	step.since = kb_side_run_ns();
	return step;
}

/* The loss is over the whole step, with any untimed reset, so a usual step's time is kept. */
static void take_off_lost(const struct kb_session *session, struct step *step)
{
	u64 whole;

	if (step->slept || step->ticks <= SUSPECT_STEP * session->ticks)
		return;
	whole = kb_ticks_since(kb_side_has_counter(), step->start);
	step->lost = min_t(u64, whole - own_ticks(&session->clock, whole, step->since),
			   step->ticks - session->ticks);
	step->ticks -= step->lost;
}

static struct step time_step(struct kb_session *session, u32 ops)
{
	unsigned long sleeps = kb_side_sleeps();
	struct step step = open_step();

	step.ticks = kb_time_ops(&session->in, session->variant, ops, &session->clock, false);
	step.slept = kb_side_sleeps() != sleeps;
	take_off_lost(session, &step);
	return step;
}

/* Whether others had the CPU between the starts of @step and the @next, for a step's length. */
static bool was_absent(const struct kb_session *session, const struct step *step,
		       const struct step *next)
{
	u64 ran = kb_ns_to_ticks(&session->clock, max_t(long long, next->since - step->since, 0));

	return !step->slept && next->start - step->start > ran + session->ticks;
}

/* The fewest ticks that a step, and a pass of the control, have taken in one request. */
struct quickest {
	u64 step, pass;
};

/*
 * Call an empty function for as long as a step takes. Interrupts and neighbours strike here as
 * often as in a step, and the variant's own work never does. The work is sized by the quickest
 * times, so whatever slows the core makes it longer too. Emerald Rapids was seen to run ten times
 * slower for some milliseconds of each second. On Skylake a sibling that idles with IBRS makes
 * calls six times slower, and leaves a loop without calls as it was.
 */
static u64 time_control(struct kb_session *session, struct quickest *quickest, bool as_if_asleep)
{
	bool counter = kb_side_has_counter();
	struct step step = open_step();
	u64 start = kb_ticks(counter), done = 0, last;
	int i;

	do {
		for (i = 0; i < CALLS_A_PASS; i++)
			kbench_body(0, 0);
		last = step.ticks;
		step.ticks = kb_ticks(counter) - start;
		quickest->pass = min_t(u64, quickest->pass,
				       max_t(u64, step.ticks - last, session->clock.step));
		done += quickest->pass;
	} while (done < quickest->step);
	step.slept = as_if_asleep;
	take_off_lost(session, &step);
	return step.ticks;
}

int kb_take_trace(struct kb_session *session, const struct kb_order *order, struct kb_reply *reply)
{
	u32 stride = order->trace_control ? 2 : 1;
	u32 room = min_t(u32, order->trace_steps * stride, KBENCH_MAX_TRACE);
	u64 limit = kb_ns_to_ticks(&session->clock, KB_REQUEST_NS);
	struct step last = open_step();
	struct quickest quickest = { .step = session->ticks, .pass = limit };
	u64 start = last.start;
	int err;

	do {
		struct step step = time_step(session, session->ops);

		if (reply->nr_trace && was_absent(session, &last, &step))
			reply->trace[reply->nr_trace - stride] |= KB_TRACE_ABSENT;
		last = step;
		quickest.step = min_t(u64, quickest.step, step.ticks);
		reply->trace[reply->nr_trace++] =
			min_t(u64, step.ticks, U32_MAX) & ~KB_TRACE_ABSENT;
		if (order->trace_control)
			reply->trace[reply->nr_trace++] =
				min_t(u64, time_control(session, &quickest, step.slept), U32_MAX);
		err = session->in.err ?: kbench_yield();
	} while (!err && reply->nr_trace < room &&
		 kb_ticks_since(kb_side_has_counter(), start) < limit);
	return err;
}

/* Returns the ticks for which other tasks had this CPU, during @step and at the yield after it. */
static u64 yield_after(struct kb_session *session, const struct step *step, unsigned long switches,
		       int *err)
{
	u64 start = kb_ticks(kb_side_has_counter());

	*err = session->in.err ?: kbench_yield();
	if (kb_side_switches() == switches)
		return 0;
	return step->lost + kb_ticks_since(kb_side_has_counter(), start);
}

/* Time @ops operations, @each at a time. The count is not trusted, so the time is bounded. */
static int take_steps(struct kb_session *session, const struct kb_order *order, u32 ops, u32 each,
		      struct kb_sample *sample)
{
	const struct kb_clock *clock = &session->clock;
	u32 steps = 0, probes = 0, shared = 0;
	u64 since = kb_side_run_ns(), sum = 0, lost = 0, others;
	int err;

	for (; ops; ops -= each) {
		unsigned long switches = order->drain ? kb_side_switches() : 0;
		struct step step;

		/* The sum leaves out resets, and the run clock may leave out sleep. */
		if (sum > kb_ns_to_ticks(clock, KB_MAX_OP_NS) ||
		    (long long)(kb_side_run_ns() - since) > KB_MAX_OP_NS)
			return kbench_fail(&session->in, -E2BIG,
					   "one sample would take over a second");
		each = min_t(u32, each, ops);
		step = time_step(session, each);
		sum += step.ticks - min_t(u64, step.ticks, clock->cost);
		others = yield_after(session, &step, switches, &err);
		if (err)
			return err;
		/* A drained sample began with nothing else to run, so it woke whatever ran. */
		if (order->drain && others)
			sample->handed_ticks += others;
		else
			lost += step.lost;
		if (order->min_rate && !(++steps % STEPS_A_PROBE)) {
			probes++;
			shared += !kb_core_is_quiet(clock, order, &sample->before);
		}
	}
	sample->ticks = sum + clock->cost;
	/* One failed probe may only have been interrupted. */
	sample->preempted = LOST_SHARE * lost > sum ||
			    (shared > 1 && SHARED_PROBES * shared > probes);
	return 0;
}

int kb_take_in_steps(struct kb_session *session, const struct kb_order *order, u32 ops, u32 each,
		     struct kb_sample *sample)
{
	unsigned long sleeps = kb_side_sleeps();
	long long workers_ns;
	bool slept;
	u64 ns;
	int err;

	if (!order->drain)
		return take_steps(session, order, ops, each, sample);
	session->workers_ns();
	err = take_steps(session, order, ops, each, sample);
	slept = kb_side_sleeps() != sleeps;
	sample->preempted |= !!session->drain(&ns);
	/* An operation that sleeps may have waited for those workers, and so has paid for them. */
	workers_ns = slept ? 0 : session->workers_ns();
	session->nr_untimed = workers_ns < 0 ? session->nr_untimed + 1 : 0;
	if (session->nr_untimed >= MOST_UNTIMED)
		return kbench_fail(&session->in, -EXDEV, KB_WORK_ELSEWHERE);
	ns += max_t(long long, workers_ns, 0);
	sample->handed_ticks += kb_ns_to_ticks(&session->clock, ns);
	sample->ticks += sample->handed_ticks;
	return err;
}

/*
 * Make a sample @ops operations. One is run first, which shows whether they are few enough to
 * be timed at once. In it the variant also does any work that another variant or arm put off,
 * and its drain leaves nothing for the first sample to be charged with.
 */
int kb_fix_sample(struct kb_session *session, const struct kb_order *order, u32 ops)
{
	struct kb_sample trial = {};
	int err;

	if (ops == session->ops && !order->drain)
		return 0;
	err = kb_take_in_steps(session, order, ops, session->ops, &trial);
	if (err)
		return err;
	session->in_steps = order->drain ||
			    trial.ticks > kb_ns_to_ticks(&session->clock, KB_MASK_NS / 2);
	if (!session->in_steps) {
		session->ops = ops;
		session->ticks = trial.ticks;
	}
	return 0;
}
