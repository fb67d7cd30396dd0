// SPDX-License-Identifier: GPL-2.0-only
/*
 * A drained sample holds the CPU time of the work that it hands on. A drain waits for a grace
 * period, so only the jobs that are seen to need it get one.
 */
#include <math.h>
#include "base/interrupt.h"
#include "base/memory.h"
#include "result/stats.h"
#include "run/handed_on.h"

/*
 * The ticks and task switches of a grace period are charged too. They are lost in a drained sample
 * if that is as long as the wait, within these limits.
 */
#define DRAINED_NS	2e6
#define MOST_DRAINED_NS	30e6
#define MOST_TRIALS	4
/*
 * RCU hurries when many callbacks wait, and then runs most of them before a long sample ends. With
 * this limit one trial is still short enough to leave all of them to its drain.
 */
#define MOST_GROWTH	32
/* Beside those of its samples, a request has a first drain and one after its warm-up. */
#define OTHER_DRAINS	2
/* The first trial is short, since what a call hands on may cost a thousand times the call. */
#define FIRST_NS	100e3
/* Work that adds less than this share is left out, as with bursts. */
#define LEAST_SHARE	0.02

struct trial {
	u32 ops;
	double ns, handed_ns;
	/* How long a sample should be, by this trial's waits. */
	double wanted_ns;
	int err;
};

/* Other work can only add to a sample, so the least of two is believed. */
static struct trial try_drained(struct side *side, struct job *job, struct kb_order order,
				double ops)
{
	struct trial trial = { .ns = INFINITY, .handed_ns = INFINITY };
	struct workload workload = job_workload(job);
	u64 start_ns = side->now_ns();
	struct kb_reply reply;
	double whole_ns;

	order.sample_ops = clamp_t(double, ops, 1, U32_MAX);
	trial.err = side->run(side, &workload, &order, &reply);
	if (trial.err)
		return trial;
	trial.ops = reply.ops;
	for_each_in(sample, reply.samples, reply.nr_samples) {
		trial.ns = fmin(trial.ns, sample->ticks * 1e6 / reply.clock.khz);
		trial.handed_ns = fmin(trial.handed_ns,
				       sample->handed_ticks * 1e6 / reply.clock.khz);
	}
	whole_ns = side->now_ns() - start_ns - reply.setup_ticks * 1e6 / reply.clock.khz;
	trial.wanted_ns = clamp_t(double, whole_ns / (reply.nr_samples + OTHER_DRAINS) - trial.ns,
				  DRAINED_NS, MOST_DRAINED_NS);
	return trial;
}

/*
 * Find a sample that is as long as its drain's wait. A short trial may be mostly the drain's own
 * cost, so one step is not always enough.
 */
static struct trial fit_to_wait(struct side *side, struct job *job, struct kb_order order,
				struct trial trial)
{
	int nr = 1;

	do {
		struct trial last = trial;

		trial = try_drained(side, job, order,
				    last.ops * fmin(last.wanted_ns / last.ns, MOST_GROWTH));
		/* More calls hand on no less. What their drain lacks was done among the calls. */
		if (trial.ops > last.ops)
			trial.handed_ns = fmax(trial.handed_ns, last.handed_ns);
	} while (!trial.err && 2 * trial.ns < trial.wanted_ns && ++nr < MOST_TRIALS);
	/* A drain gives up after 100 ms, and so would cut a much longer sample short. */
	while (!trial.err && trial.ns > 2 * MOST_DRAINED_NS && trial.ops > 1)
		trial = try_drained(side, job, order, trial.ops * MOST_DRAINED_NS / trial.ns);
	return trial;
}

static double first_call_ns(const struct job *job, u32 arm)
{
	for_each_in(sample, job->samples.visits->samples, job->samples.visits->nr)
		if (sample->arm == arm)
			return sample->ns;
	return INFINITY;
}

/* What a drain costs by itself is in both trials, so only the growth between them counts. */
static int try_job(struct side *side, const struct policy *policy, struct job *job)
{
	struct kb_order order = {
		.seed = policy->seed, .replica = U32_MAX, .nr_samples = 2, .sample_ns = SAMPLE_NS,
		.drain = true,
	};
	u32 ops[NR_ARMS], arm;
	bool hands_on = false;

	for (arm = 0; arm < min_t(u32, job->samples.nr_arms, ARM_CONTROL); arm++) {
		struct trial few, many;

		order.copy = arm * job->samples.nr_placements;
		few = try_drained(side, job, order, FIRST_NS / first_call_ns(job, arm));
		many = few.err ? few : fit_to_wait(side, job, order, few);
		if (many.err)
			return many.err;
		if (many.ops > 2 * few.ops)
			many.handed_ns -= few.handed_ns;
		hands_on |= many.handed_ns > LEAST_SHARE * many.ns;
		ops[arm] = many.ops;
	}
	if (!hands_on)
		return 0;
	job->is_drained = true;
	for (arm = 0; arm < job->samples.nr_arms; arm++)
		job->results[arm].sample_ops = job->sample_ops[arm] = ops[arm == ARM_AFTER];
	job_restart(job);
	return 0;
}

/* A patch can make any routine hand work on. One cell tells for a routine that had no state. */
static bool may_hand_on(const struct jobs *jobs, const struct job *job, bool has_state)
{
	for_each_in(other, jobs->at, has_state ? 0 : job - jobs->at)
		if (other->item->variant == job->item->variant && !other->omitted)
			return other->is_drained;
	return has_state || job->samples.nr_arms > 1;
}

void handed_on_find(struct side *side, const struct policy *policy, struct jobs *jobs)
{
	/* After one refusal no more are risked: on a CPU that is always busy each takes long. */
	bool can_drain = policy->quality != QUALITY_EMULATED && !policy->cold_bytes;

	for_each_job(job, jobs) {
		const struct variant *variant = suite_find(job->suite, job->item->variant->name);
		int err = -EOPNOTSUPP;

		if (job->omitted || !job->samples.nr || interrupted() || !side->free_bytes ||
		    !may_hand_on(jobs, job, variant->has_state))
			continue;
		/* What a reset hands on could not be told from the operation's. */
		if (can_drain && !variant->resets && !job->samples.threaded) {
			err = try_job(side, policy, job);
			can_drain = err != -EOPNOTSUPP;
		}
		if (err == -EXDEV)
			jobs_take_error(jobs, job, 0, err, KB_WORK_ELSEWHERE);
		if (!err || !variant->has_state)
			continue;
		for_each_in(result, job->results, job->samples.nr_arms)
			result_add_caveat(result, "other_contexts",
					  "Work left to RCU or workqueues is not counted.");
	}
}

static double median_handed_ns(const struct samples *samples, u32 arm)
{
	double *values = NULL, median;
	size_t nr = 0;

	for_each_in(visit, samples->visits, samples->nr)
		for_each_in(sample, visit->samples, visit->nr)
			if (sample->arm == arm)
				*mem_push(values, nr) = sample->handed_ns;
	median = nr ? stats_median(values, nr) : 0;
	mem_free(values);
	return median;
}

void handed_on_finish(struct job *job)
{
	struct result *results = job->results;
	char *text;

	if (!job->is_drained || job->omitted)
		return;
	for_each_in(result, results, job->samples.nr_arms)
		result->handed_on_ns = median_handed_ns(&job->samples, result - results);
	text = mem_printf("%s includes %.0f ns", results->variant, results->handed_on_ns);
	if (job->samples.nr_arms > 1)
		mem_join(&text, " ", "before, and %.0f ns after,", results[ARM_AFTER].handed_on_ns);
	mem_join(&text, " ", "of work that it hands on, as to RCU or a workqueue.");
	for_each_in(result, results, job->samples.nr_arms)
		result_add_caveat(result, "handed_on", text);
}
