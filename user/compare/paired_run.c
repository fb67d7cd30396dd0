// SPDX-License-Identifier: GPL-2.0-only
/*
 * Estimate the change in one row from a patch's run, in which the arms were timed back to back at
 * many placements of the code. This is a paired t-test, stratified by placement: both halves of a
 * pair meet the same state of the machine, so most noise cancels in their difference.
 */
#include <math.h>
#include <stdlib.h>
#include "base/memory.h"
#include "compare/rows.h"

/*
 * A cache line has four 16-byte offsets, so a real effect of alignment shows at a quarter of the
 * placements or more. One that shows at only an eighth is an accident of their addresses.
 */
#define ACCIDENT_ONE_IN	8
/* A control that differs explains no change that is this many times as large. */
#define BEYOND_CONTROL	10
/* A placement's level needs this many pairs, or a busy machine may well have slowed them all. */
#define PAIRS_FOR_A_LEVEL	3

/* One replica of one arm. */
struct arm_replica {
	const struct replica *replica;
	enum arm arm;
	double level;
};

/*
 * The pairs of one kind, quiet or shared. The values of ARM_BEFORE are its levels, and those of the
 * other arms are their differences from it.
 */
struct arm_pairs {
	struct stratified *values[NR_ARMS], *medians[NR_ARMS];
	size_t nr, nr_placements;
};

static int by_moment(const struct replica *x, const struct replica *y)
{
	return (x->placement > y->placement) - (x->placement < y->placement) ?:
	       (x->round > y->round) - (x->round < y->round) ?: x->shared - y->shared;
}

static int by_moment_and_arm(const void *a, const void *b)
{
	const struct arm_replica *x = a, *y = b;

	return by_moment(x->replica, y->replica) ?: (int)x->arm - (int)y->arm;
}

static size_t list_replicas(const struct row *row, size_t nr_arms, struct arm_replica **replicas)
{
	const struct result *before = row->change.result;
	size_t nr = 0;
	enum arm arm;

	for (arm = 0; arm < nr_arms; arm++) {
		const struct result *result = row->groups[arm].at->result;
		bool by_clock = before->ghz > 0 && result->ghz > 0 && !before->memory_bound;
		double clock = by_clock ? log(result->ghz / before->ghz) : 0;

		for_each_in(replica, result->replicas, result->nr_replicas)
			*mem_push(*replicas, nr) =
				(struct arm_replica){ replica, arm,
						      stats_replica(replica) + clock };
	}
	qsort(*replicas, nr, sizeof(**replicas), by_moment_and_arm);
	return nr;
}

/* Whether the replicas from @first on are one of each arm, from one round and placement. */
static bool is_whole(const struct arm_replica *first, size_t nr_arms)
{
	enum arm arm;

	for (arm = 0; arm < nr_arms; arm++)
		if (first[arm].arm != arm || by_moment(first[arm].replica, first->replica))
			return false;
	return true;
}

/* Sort the row's replicas into @kinds, by whether the core was shared. Returns the placements. */
static size_t find_pairs(const struct row *row, size_t nr_arms, struct arm_pairs kinds[2])
{
	struct arm_replica *replicas = NULL;
	size_t nr = list_replicas(row, nr_arms, &replicas), nr_placements = 0, i;
	enum arm arm;

	for (arm = 0; arm < nr_arms; arm++)
		for_each_in(pairs, kinds, 2)
			mem_new(pairs->values[arm], nr);
	for (i = 0; i < nr; i++) {
		const struct replica *replica = replicas[i].replica;
		struct arm_pairs *pairs = &kinds[replica->shared];

		nr_placements += !i || replica->placement != replicas[i - 1].replica->placement;
		if (i + nr_arms > nr || !is_whole(&replicas[i], nr_arms))
			continue;
		for (arm = 0; arm < nr_arms; arm++)
			pairs->values[arm][pairs->nr] = (struct stratified){
				replica->placement,
				replicas[i + arm].level - (arm ? replicas[i].level : 0),
			};
		pairs->nr++;
	}
	for (arm = 0; arm < nr_arms; arm++)
		for_each_in(pairs, kinds, 2)
			pairs->nr_placements = stats_medians(pairs->values[arm], pairs->nr,
							     &pairs->medians[arm]);
	mem_free(replicas);
	return nr_placements;
}

/* The trimmed mean over placements, with an error as if they were a random sample. */
static struct estimate placement_mean(const struct arm_pairs *pairs, enum arm arm, size_t cut)
{
	double *values = mem_alloc(pairs->nr_placements, sizeof(*values));
	struct estimate estimate;
	size_t i;

	for (i = 0; i < pairs->nr_placements; i++)
		values[i] = pairs->medians[arm][i].value;
	estimate = stats_mean(values, pairs->nr_placements, cut);
	mem_free(values);
	return estimate;
}

static struct estimate with_larger_error(struct estimate estimate, struct estimate other)
{
	if (!estimate.freedom || other.error > estimate.error)
		return (struct estimate){ estimate.centre, other.error, other.freedom };
	return estimate;
}

/*
 * How far placement alone moves a row, as a share. Other work on the machine only ever adds time,
 * so each placement's level is its quickest replica of the code from before, which the control
 * has too. A few placements that were never left alone are not counted.
 */
static double placement_effect(const struct arm_pairs *pairs, bool has_control)
{
	const struct stratified *before = pairs->values[ARM_BEFORE];
	double *levels = NULL, effect;
	size_t nr = 0, first, end;

	for (first = 0; first < pairs->nr; first = end) {
		double level = INFINITY;

		for (end = first; end < pairs->nr && before[end].stratum == before[first].stratum;
		     end++)
			level = fmin(level, before[end].value + (has_control ?
				     fmin(pairs->values[ARM_CONTROL][end].value, 0) : 0));
		if (end - first >= PAIRS_FOR_A_LEVEL)
			*mem_push(levels, nr) = level;
	}
	if (!nr)
		return 0;
	stats_sort(levels, nr);
	effect = expm1(levels[nr - 1 - nr / ACCIDENT_ONE_IN] - levels[0]);
	mem_free(levels);
	return effect;
}

static void set_figures(struct change *change, const struct arm_pairs *pairs, bool has_control)
{
	size_t i;

	change->before = exp(placement_mean(pairs, ARM_BEFORE, 0).centre);
	change->measured = true;
	change->nr_placements = pairs->nr_placements;
	mem_new(change->ratios, pairs->nr_placements);
	for (i = 0; i < pairs->nr_placements; i++)
		change->ratios[i] = exp(pairs->medians[ARM_AFTER][i].value);
	change->placement = placement_effect(pairs, has_control);
}

static bool differs(struct estimate estimate)
{
	struct difference difference = { .own = estimate };

	return verdict_of(&difference, 0, (struct test_counts){}) != VERDICT_INCONCLUSIVE;
}

static void measure(struct row *row, const struct arm_pairs *pairs, bool has_control, bool has_all,
		    double threshold)
{
	struct estimate shift = stats_strata(pairs->values[ARM_AFTER], pairs->nr), control;
	struct estimate trimmed = placement_mean(pairs, ARM_AFTER,
						 pairs->nr_placements / ACCIDENT_ONE_IN);

	/* Two copies of one code differ by more than their samples do, and the control shows it. */
	if (has_control) {
		control = with_larger_error(stats_strata(pairs->values[ARM_CONTROL], pairs->nr),
					    placement_mean(pairs, ARM_CONTROL, 0));
		shift = with_larger_error(shift, control);
		if (fabs(control.centre) > threshold && differs(control)) {
			if (fabs(shift.centre) < BEYOND_CONTROL * fabs(control.centre))
				row->change.reason = "the control differs";
			else
				shift.error = fmax(shift.error, fabs(control.centre));
		}
	}
	/* Without every placement, or a control, the spread between placements counts as error. */
	if (!has_all || !has_control)
		shift = with_larger_error(shift, placement_mean(pairs, ARM_AFTER, 0));
	/* A change that vanishes once the extreme placements are trimmed comes from those alone. */
	if (fabs(trimmed.centre) <= threshold &&
	    differs((struct estimate){ shift.centre - trimmed.centre, trimmed.error,
				       trimmed.freedom }))
		row->objection = "only at a few placements";
	row->difference.own = shift;
	set_figures(&row->change, pairs, has_control);
}

void paired_run_measure(struct row *row, double threshold)
{
	bool has_control = row->groups[ARM_CONTROL].nr;
	size_t nr_arms = has_control ? NR_ARMS : NR_ARMS - 1;
	struct arm_pairs kinds[2] = {}, *pairs;
	size_t nr_placements = find_pairs(row, nr_arms, kinds);
	enum arm arm;

	/* A real change has another size on a shared core, so the two kinds are never mixed. */
	row->change.shared = kinds[true].nr_placements > kinds[false].nr_placements;
	pairs = &kinds[row->change.shared];
	if (pairs->nr)
		measure(row, pairs, has_control, pairs->nr_placements == nr_placements, threshold);
	if (row->change.result->quality == QUALITY_EMULATED)
		row->change.reason = "emulated";
	else if (row->change.result->doubt)
		row->change.reason = row->change.result->doubt;
	else if (!row->difference.own.freedom || (nr_placements > 1 && pairs->nr_placements < 2))
		row->change.reason = "too few pairs";

	for_each_in(kind, kinds, 2) {
		for (arm = 0; arm < nr_arms; arm++) {
			mem_free(kind->values[arm]);
			mem_free(kind->medians[arm]);
		}
	}
}
