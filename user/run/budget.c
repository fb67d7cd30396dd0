// SPDX-License-Identifier: GPL-2.0-only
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
/* While a run is under a second old, its results share this many replicas among them. */
#define SPARE_NS		1000000000
#define SPARE_REPLICAS		3000
#define MOST_REPLICAS		200
/* A result that is too wide to be called quiet gets up to this many. */
#define DOUBTFUL_REPLICAS	60
/* Beyond L2 the predictor hardly matters and replicas are slow, so fewer may do. */
#define REPLICAS_IN_MEMORY	8
#define TIGHT_IN_MEMORY		0.02
/* Arms are sampled for this long, or until each placement has so many pairs. */
#define ARMS_NS			7000000000ULL
#define PAIRS_A_PLACEMENT	12
/* The first look at whether a row is settled. Fewer pairs cannot show what placement does. */
#define PAIRS_FOR_A_LOOK	3
/* Shared pairs settle a row only once the gate has had this long to find a quiet core. */
#define SHARED_LOOK_NS		500000000
/* If fewer pairs than one in this many are quiet, the shared ones will be first to cover all. */
#define RAREST_QUIET_PAIR	3
/* Once they have, quiet ones this rare are still sought, since a change has another size there. */
#define RAREST_WORTH_SEEKING	16
/* A row of which neither kind covers every placement gets this much longer. */
#define ARMS_GRACE_NS		500000000

/* Visits in which the threads of a cell may fail to run at once. */
#define FAILED_OVERLAPS		60

/* Shares of the budget, after which ten replicas will do, then five, then shared ones. */
#define SPENT_FOR_TEN		0.25
#define SPENT_FOR_FIVE		0.5
#define SPENT_TO_GIVE_UP	0.9
/* The same three steps, by the share spent on waiting in vain, unless the run is patient. */
#define WASTED_FOR_TEN		0.1
#define WASTED_FOR_FIVE		0.25
#define WASTED_TO_GIVE_UP	0.3
/* So much waiting without one quiet replica ends the waiting too. */
#define UNBROKEN_TO_GIVE_UP	0.2
#define UNBROKEN_IF_PATIENT	0.5

/* What a result may cost a round, so that a slow cell cannot starve the others. */
#define ALLOWANCE_NS		3000000
/* The first rounds barely wait, since they are what a noisy run falls back on. */
#define BRIEF_WAIT_NS		50000
/* Later a visit waits for a few times its own length, within these limits. */
#define WAITS_A_VISIT		4
#define LEAST_WAIT_NS		1000000
#define MOST_WAIT_NS		5000000
/* Emulated times mean nothing, so little is spent on them. */
#define EMULATED_NS		20000000

static bool has_spent(const struct pace *pace, double share)
{
	return pace->spent_ns >= share * pace->policy->budget_ns;
}

static bool has_wasted(const struct pace *pace, double share)
{
	return !pace->policy->patient && pace->wasted_ns >= share * pace->policy->budget_ns;
}

static bool owes_fixed_count(const struct pace *pace)
{
	return pace->round < pace->policy->fixed_replicas;
}

bool pace_is_out_of_time(const struct pace *pace)
{
	return has_spent(pace, 1) && (pace->policy->budget_is_firm || !owes_fixed_count(pace));
}

u64 pace_visit_ns(const struct track *track)
{
	return track->early_ns / clamp_t(u32, track->nr_visits, 1, LEAST_REPLICAS);
}

u32 pace_wait_ns(const struct pace *pace, const struct track *track)
{
	if (!track->series.gate || pace->gave_up)
		return 0;
	/* Arms must run back to back, and can be compared on a shared core too. */
	if (track->nr_visits < LEAST_REPLICAS || track->series.nr_arms > 1)
		return BRIEF_WAIT_NS;
	return clamp_t(u64, WAITS_A_VISIT * pace_visit_ns(track), LEAST_WAIT_NS, MOST_WAIT_NS);
}

bool pace_hopes_for_quiet(const struct pace *pace, const struct series *series)
{
	if (series->nr_arms > 1)
		return series->nr_quiet * RAREST_QUIET_PAIR >= series->nr ||
		       (series->nr_quiet * RAREST_WORTH_SEEKING >= series->nr &&
			series_is_balanced(series) && !series_is_quiet(series));
	return !pace->gave_up || !series->gate;
}

void pace_add_visit(struct pace *pace, struct track *track, u64 ns, bool quiet)
{
	double unbroken = pace->policy->patient ? UNBROKEN_IF_PATIENT : UNBROKEN_TO_GIVE_UP;
	bool waited = pace_wait_ns(pace, track) > BRIEF_WAIT_NS;

	if (track->nr_visits++ < LEAST_REPLICAS)
		track->early_ns += ns;
	if (!track->series.gate || owes_fixed_count(pace))
		return;
	if (quiet) {
		pace->unbroken_waste_ns = 0;
	} else if (waited) {
		pace->wasted_ns += ns;
		pace->unbroken_waste_ns += ns;
	}
	pace->gave_up |= has_spent(pace, SPENT_TO_GIVE_UP) || has_wasted(pace, WASTED_TO_GIVE_UP) ||
			 pace->unbroken_waste_ns >= unbroken * pace->policy->budget_ns;
}

static double cost_so_far(const struct track *track)
{
	return (double)pace_visit_ns(track) * track->nr_visits;
}

static bool is_due(const struct pace *pace, double cost, size_t nr_arms)
{
	return !pace->round || owes_fixed_count(pace) ||
	       cost <= fmax((double)ALLOWANCE_NS * nr_arms * pace->round, pace->spent_ns / 16.0);
}

/*
 * A slow cell sits rounds out until the quick ones have had as much time. Rivals stay in the
 * same rounds, but for one with bursts, whose samples may be a thousand times as long.
 */
void pace_choose_due(const struct pace *pace, struct track *first)
{
	u32 nr_arms = first->series.nr_arms;
	double cost = 0;

	for_each_in(track, first, first->nr_rivals)
		cost += track->has_bursts ? 0 : cost_so_far(track);
	for_each_in(track, first, first->nr_rivals)
		track->due = track->has_bursts ? is_due(pace, cost_so_far(track), nr_arms) :
						 is_due(pace, cost, nr_arms * first->nr_rivals);
}

static size_t wanted_replicas(const struct pace *pace, const struct series *series)
{
	if (has_spent(pace, series->memory_bound ? SPENT_FOR_TEN : SPENT_FOR_FIVE) ||
	    has_wasted(pace, WASTED_FOR_FIVE))
		return LEAST_REPLICAS;
	/* With two predictor modes, five replicas give too wide an interval for a comparison. */
	if (has_spent(pace, SPENT_FOR_TEN) || has_wasted(pace, WASTED_FOR_TEN))
		return WANTED_REPLICAS / 2;
	if (!series->gate || series->memory_bound || pace->spent_ns > SPARE_NS)
		return WANTED_REPLICAS;
	return clamp_t(size_t, SPARE_REPLICAS / pace->nr_tracks, WANTED_REPLICAS, MOST_REPLICAS);
}

/* A look comes after each round of the placements, and again if the gate moves after a stop. */
static bool is_time_to_look(const struct pace *pace, const struct track *track)
{
	const struct series *series = &track->series;

	if (!pace->policy->threshold ||
	    series->nr < max_t(size_t, PAIRS_FOR_A_LOOK * series->nr_placements, WANTED_REPLICAS) ||
	    (series->nr % max_t(u32, series->nr_placements, LEAST_REPLICAS) && !track->done))
		return false;
	return series_is_quiet(series) || (pace->spent_ns >= SHARED_LOOK_NS &&
					   !pace_hopes_for_quiet(pace, series) &&
					   series_is_balanced(series));
}

static bool are_arms_finished(const struct pace *pace, const struct track *track)
{
	const struct series *series = &track->series;
	size_t most = min_t(size_t, PAIRS_A_PLACEMENT * series->nr_placements, MOST_REPLICAS);

	if (series->nr_quiet >= max_t(size_t, most, series->nr_placements))
		return true;
	if (is_time_to_look(pace, track) &&
	    stopping_is_settled(series, pace->policy->threshold, pace->nr_tracks))
		return true;
	/* More shared pairs than this add little, and the quiet ones are not coming. */
	if (series->nr - series->nr_quiet >= 2 * most)
		return series_is_balanced(series);
	/* The verdict then comes from the placements that have pairs, with a wider interval. */
	if (pace->spent_ns >= ARMS_NS + ARMS_GRACE_NS &&
	    series->nr >= max_t(size_t, 2 * series->nr_placements, WANTED_REPLICAS))
		return true;
	return (pace->spent_ns >= ARMS_NS || has_spent(pace, SPENT_TO_GIVE_UP)) &&
	       series_is_balanced(series);
}

bool pace_is_finished(const struct pace *pace, const struct track *track)
{
	const struct series *series = &track->series;
	size_t quiet = series->nr_quiet, placements = series->nr_placements;

	if (owes_fixed_count(pace))
		return false;
	if (pace->policy->quality == QUALITY_EMULATED)
		return series->nr >= LEAST_REPLICAS || track->early_ns > EMULATED_NS;
	if (series->nr_arms > 1)
		return are_arms_finished(pace, track);
	if (!series->gate && track->nr_visits - quiet >= FAILED_OVERLAPS)
		return true;
	if (series->gate && pace->gave_up)
		return quiet >= LEAST_REPLICAS ||
		       series->nr >= (has_spent(pace, SPENT_FOR_FIVE) ? LEAST_REPLICAS :
									SHARED_REPLICAS);
	if (quiet < DIV_ROUND_UP(wanted_replicas(pace, series), placements) * placements)
		return series->memory_bound && placements == 1 && quiet >= REPLICAS_IN_MEMORY &&
		       series_width(series) <= TIGHT_IN_MEMORY;
	if (quiet % placements)
		return false;
	return !series->gate || quiet >= DOUBTFUL_REPLICAS || has_spent(pace, SPENT_FOR_FIVE) ||
	       has_wasted(pace, WASTED_FOR_FIVE) || isfinite(series_width(series));
}
