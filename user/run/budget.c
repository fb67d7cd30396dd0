// SPDX-License-Identifier: GPL-2.0-only
/*
 * Spend a run's time budget: decide how long a visit waits for a quiet core, which jobs take part
 * in a round, and when a job has enough replicas. The demands fall in steps as the budget runs out.
 */
#include <math.h>
#include "base/memory.h"
#include "run/budget.h"
#include "run/stopping.h"

/*
 * The branch predictor settles in a new mode at each visit and then stays in it, so many short
 * replicas tell more than a few long ones. The mode depends on the cells that ran just before.
 * So every result gets this many however narrow its interval is: if some left the rounds early,
 * the others would get new neighbours, and shift.
 */
#define WANTED_REPLICAS		20
/* A small run has time to spare, so in its first second its results share this many replicas. */
#define SPARE_NS		1000000000
#define SPARE_REPLICAS		3000
#define MOST_REPLICAS		200
/* A result whose interval is too wide to be called quiet gets up to this many. */
#define DOUBTFUL_REPLICAS	60
/*
 * Beyond L2 the predictor hardly matters and replicas are slow. So this many will do, if the
 * interval is within TIGHT_IN_MEMORY.
 */
#define REPLICAS_IN_MEMORY	8
#define TIGHT_IN_MEMORY		0.02
/* The arms of a patch are sampled for this long, or until each placement has this many pairs. */
#define ARMS_NS			7000000000ULL
#define PAIRS_A_PLACEMENT	12
/*
 * The early-stopping test first runs at this many pairs a placement. Fewer cannot show its effect.
 */
#define PAIRS_FOR_A_LOOK	3
/* Shared pairs settle a row only once the gate has had this long to find a quiet core. */
#define SHARED_LOOK_NS		500000000
/* If under one pair in this many is quiet, shared pairs will cover the placements first. */
#define RAREST_QUIET_PAIR	3
/*
 * Once shared pairs cover them, quiet ones are still sought if one in this many is quiet, since a
 * change has another size on a quiet core.
 */
#define RAREST_WORTH_SEEKING	16
/* A row of which neither kind covers every placement gets this much longer. */
#define ARMS_GRACE_NS		500000000

/* A cell with threads is given up after this many visits in which they did not run at once. */
#define FAILED_OVERLAPS		60

/*
 * After these shares of the budget, a result needs only ten replicas, then five, and at last no
 * quiet ones.
 */
#define SPENT_FOR_TEN		0.25
#define SPENT_FOR_FIVE		0.5
#define SPENT_TO_GIVE_UP	0.9
/* The same three steps, by the share that was wasted on waiting. A patient run ignores them. */
#define WASTED_FOR_TEN		0.1
#define WASTED_FOR_FIVE		0.25
#define WASTED_TO_GIVE_UP	0.3
/* Waiting also ends after this share of the budget has passed without one quiet replica. */
#define UNBROKEN_TO_GIVE_UP	0.2
#define UNBROKEN_IF_PATIENT	0.5

/* The time that a job may take in each round, so that a slow cell cannot starve the others. */
#define ALLOWANCE_NS		3000000
/* The first rounds barely wait, since they are what a noisy run falls back on. */
#define BRIEF_WAIT_NS		50000
/* Later a visit waits for a few times its own length, within these limits. */
#define WAITS_A_VISIT		4
#define LEAST_WAIT_NS		1000000
#define MOST_WAIT_NS		5000000
/* Emulated times mean nothing, so little is spent on them. */
#define EMULATED_NS		20000000

static bool has_spent(const struct budget *budget, double share)
{
	return budget->spent_ns >= share * budget->policy->budget_ns;
}

static bool has_wasted(const struct budget *budget, double share)
{
	return !budget->policy->patient && budget->wasted_ns >= share * budget->policy->budget_ns;
}

static bool owes_fixed_count(const struct budget *budget)
{
	return budget->round < budget->policy->fixed_replicas;
}

bool budget_is_out_of_time(const struct budget *budget)
{
	return has_spent(budget, 1) && (budget->policy->budget_is_firm ||
					!owes_fixed_count(budget));
}

u64 budget_visit_ns(const struct job *job)
{
	return job->early_ns / clamp_t(u32, job->nr_visits, 1, LEAST_REPLICAS);
}

u32 budget_wait_ns(const struct budget *budget, const struct job *job)
{
	if (!job->samples.gate || budget->gave_up)
		return 0;
	/* Arms must run back to back, and can be compared on a shared core too. */
	if (job->nr_visits < LEAST_REPLICAS || job->samples.nr_arms > 1)
		return BRIEF_WAIT_NS;
	return clamp_t(u64, WAITS_A_VISIT * budget_visit_ns(job), LEAST_WAIT_NS, MOST_WAIT_NS);
}

bool budget_hopes_for_quiet(const struct budget *budget, const struct samples *samples)
{
	if (samples->nr_arms > 1)
		return samples->nr_quiet * RAREST_QUIET_PAIR >= samples->nr ||
		       (samples->nr_quiet * RAREST_WORTH_SEEKING >= samples->nr &&
			samples_is_balanced(samples) && !samples_is_quiet(samples));
	return !budget->gave_up || !samples->gate;
}

void budget_add_visit(struct budget *budget, struct job *job, u64 ns, bool quiet)
{
	double unbroken = budget->policy->patient ? UNBROKEN_IF_PATIENT : UNBROKEN_TO_GIVE_UP;
	bool waited = budget_wait_ns(budget, job) > BRIEF_WAIT_NS;

	if (job->nr_visits++ < LEAST_REPLICAS)
		job->early_ns += ns;
	if (!job->samples.gate || owes_fixed_count(budget))
		return;
	if (quiet) {
		budget->unbroken_waste_ns = 0;
	} else if (waited) {
		budget->wasted_ns += ns;
		budget->unbroken_waste_ns += ns;
	}
	budget->gave_up |= has_spent(budget, SPENT_TO_GIVE_UP) || has_wasted(budget,
									     WASTED_TO_GIVE_UP) ||
			   budget->unbroken_waste_ns >= unbroken * budget->policy->budget_ns;
}

static double cost_so_far(const struct job *job)
{
	return (double)budget_visit_ns(job) * job->nr_visits;
}

/* A job is due if it has kept within its allowance, or within a sixteenth of the run so far. */
static bool is_due(const struct budget *budget, double cost, size_t nr_arms)
{
	return !budget->round || owes_fixed_count(budget) ||
	       cost <= fmax((double)ALLOWANCE_NS * nr_arms * budget->round,
			    budget->spent_ns / 16.0);
}

/*
 * A slow cell skips rounds until the quick ones have had as much time. The rivals of a cell take
 * part in the same rounds. The exception is one with bursts, whose samples may be a thousand times
 * as long.
 */
void budget_choose_due(const struct budget *budget, struct job *first)
{
	u32 nr_arms = first->samples.nr_arms;
	double cost = 0;

	for_each_in(job, first, first->nr_rivals)
		cost += job->has_bursts ? 0 : cost_so_far(job);
	for_each_in(job, first, first->nr_rivals)
		job->due = job->has_bursts ? is_due(budget, cost_so_far(job), nr_arms) :
					     is_due(budget, cost, nr_arms * first->nr_rivals);
}

static size_t wanted_replicas(const struct budget *budget, const struct samples *samples)
{
	if (has_spent(budget, samples->memory_bound ? SPENT_FOR_TEN : SPENT_FOR_FIVE) ||
	    has_wasted(budget, WASTED_FOR_FIVE))
		return LEAST_REPLICAS;
	/* With two predictor modes, five replicas give too wide an interval for a comparison. */
	if (has_spent(budget, SPENT_FOR_TEN) || has_wasted(budget, WASTED_FOR_TEN))
		return WANTED_REPLICAS / 2;
	if (!samples->gate || samples->memory_bound || budget->spent_ns > SPARE_NS)
		return WANTED_REPLICAS;
	return clamp_t(size_t, SPARE_REPLICAS / budget->nr_jobs, WANTED_REPLICAS, MOST_REPLICAS);
}

/*
 * Whether to run the early-stopping test. It runs after each pass over the placements, and again on
 * a finished job if the gate has changed.
 */
static bool is_time_to_look(const struct budget *budget, const struct job *job)
{
	const struct samples *samples = &job->samples;

	if (!budget->policy->threshold ||
	    samples->nr < max_t(size_t, PAIRS_FOR_A_LOOK * samples->nr_placements,
				WANTED_REPLICAS) ||
	    (samples->nr % max_t(u32, samples->nr_placements, LEAST_REPLICAS) && !job->done))
		return false;
	return samples_is_quiet(samples) || (budget->spent_ns >= SHARED_LOOK_NS &&
					     !budget_hopes_for_quiet(budget, samples) &&
					     samples_is_balanced(samples));
}

static bool are_arms_finished(const struct budget *budget, const struct job *job)
{
	const struct samples *samples = &job->samples;
	size_t most = min_t(size_t, PAIRS_A_PLACEMENT * samples->nr_placements, MOST_REPLICAS);

	if (samples->nr_quiet >= max_t(size_t, most, samples->nr_placements))
		return true;
	if (is_time_to_look(budget, job) &&
	    stopping_is_settled(samples, budget->policy->threshold, budget->nr_jobs))
		return true;
	/* More shared pairs than this add little, and the quiet ones are not coming. */
	if (samples->nr - samples->nr_quiet >= 2 * most)
		return samples_is_balanced(samples);
	/* The verdict then comes from the placements that have pairs, with a wider interval. */
	if (budget->spent_ns >= ARMS_NS + ARMS_GRACE_NS &&
	    samples->nr >= max_t(size_t, 2 * samples->nr_placements, WANTED_REPLICAS))
		return true;
	return (budget->spent_ns >= ARMS_NS || has_spent(budget, SPENT_TO_GIVE_UP)) &&
	       samples_is_balanced(samples);
}

bool budget_is_finished(const struct budget *budget, const struct job *job)
{
	const struct samples *samples = &job->samples;
	size_t quiet = samples->nr_quiet, placements = samples->nr_placements;

	if (owes_fixed_count(budget))
		return false;
	if (budget->policy->quality == QUALITY_EMULATED)
		return samples->nr >= LEAST_REPLICAS || job->early_ns > EMULATED_NS;
	if (samples->nr_arms > 1)
		return are_arms_finished(budget, job);
	if (!samples->gate && job->nr_visits - quiet >= FAILED_OVERLAPS)
		return true;
	if (samples->gate && budget->gave_up)
		return quiet >= LEAST_REPLICAS ||
		       samples->nr >= (has_spent(budget, SPENT_FOR_FIVE) ? LEAST_REPLICAS :
									   SHARED_REPLICAS);
	if (quiet < DIV_ROUND_UP(wanted_replicas(budget, samples), placements) * placements)
		return samples->memory_bound && placements == 1 && quiet >= REPLICAS_IN_MEMORY &&
		       samples_width(samples) <= TIGHT_IN_MEMORY;
	if (quiet % placements)
		return false;
	return !samples->gate || quiet >= DOUBTFUL_REPLICAS || has_spent(budget, SPENT_FOR_FIVE) ||
	       has_wasted(budget, WASTED_FOR_FIVE) || isfinite(samples_width(samples));
}
