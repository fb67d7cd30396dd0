// SPDX-License-Identifier: GPL-2.0-only
/* The change in one row, from arms that were timed back to back at many placements. */
#include <math.h>
#include <stdlib.h>
#include "base/memory.h"
#include "compare/rows.h"

/*
 * A line has four 16-byte offsets, so a real effect shows at a quarter of the placements or
 * more. One that shows at half as many is an accident of those copies' addresses.
 */
#define FEW_PLACEMENTS	8
/* With fewer pairs, a busy machine may well have slowed them all. */
#define PAIRS_FOR_A_LEVEL	3

/* One replica of one arm. */
struct half {
	const struct replica *replica;
	enum role role;
	double level;
};

/* The pairs of one kind, quiet or shared: the level before, and the others less that. */
struct pairs {
	struct stratified *values[NR_ROLES], *medians[NR_ROLES];
	size_t nr, nr_placements;
};

static int by_moment(const struct replica *x, const struct replica *y)
{
	return (x->placement > y->placement) - (x->placement < y->placement) ?:
	       (x->round > y->round) - (x->round < y->round) ?: x->shared - y->shared;
}

static int by_half(const void *a, const void *b)
{
	const struct half *x = a, *y = b;

	return by_moment(x->replica, y->replica) ?: (int)x->role - (int)y->role;
}

static size_t list_halves(const struct row *row, size_t nr_roles, struct half **halves)
{
	const struct result *before = row->change.result;
	size_t nr = 0;
	enum role role;

	for (role = 0; role < nr_roles; role++) {
		const struct result *result = row->groups[role].at->result;
		bool by_clock = before->ghz > 0 && result->ghz > 0 && !before->memory_bound;
		double clock = by_clock ? log(result->ghz / before->ghz) : 0;

		for_each_in(replica, result->replicas, result->nr_replicas)
			*mem_push(*halves, nr) =
				(struct half){ replica, role, stats_replica(replica) + clock };
	}
	qsort(*halves, nr, sizeof(**halves), by_half);
	return nr;
}

static bool is_whole(const struct half *first, size_t nr_roles)
{
	enum role role;

	for (role = 0; role < nr_roles; role++)
		if (first[role].role != role || by_moment(first[role].replica, first->replica))
			return false;
	return true;
}

/* Sort the row's replicas into @kinds, by whether the core was shared. Returns the placements. */
static size_t find_pairs(const struct row *row, size_t nr_roles, struct pairs kinds[2])
{
	struct half *halves = NULL;
	size_t nr = list_halves(row, nr_roles, &halves), nr_placements = 0, i;
	enum role role;

	for (role = 0; role < nr_roles; role++)
		for_each_in(pairs, kinds, 2)
			mem_new(pairs->values[role], nr);
	for (i = 0; i < nr; i++) {
		const struct replica *replica = halves[i].replica;
		struct pairs *pairs = &kinds[replica->shared];

		nr_placements += !i || replica->placement != halves[i - 1].replica->placement;
		if (i + nr_roles > nr || !is_whole(&halves[i], nr_roles))
			continue;
		for (role = 0; role < nr_roles; role++)
			pairs->values[role][pairs->nr] = (struct stratified){
				replica->placement,
				halves[i + role].level - (role ? halves[i].level : 0),
			};
		pairs->nr++;
	}
	for (role = 0; role < nr_roles; role++)
		for_each_in(pairs, kinds, 2)
			pairs->nr_placements = stats_medians(pairs->values[role], pairs->nr,
							     &pairs->medians[role]);
	mem_free(halves);
	return nr_placements;
}

/* The mean over placements, less the @cut at each end, as if they were drawn at random. */
static struct estimate between(const struct pairs *pairs, enum role role, size_t cut)
{
	double *values = mem_alloc(pairs->nr_placements, sizeof(*values));
	struct estimate estimate;
	size_t i;

	for (i = 0; i < pairs->nr_placements; i++)
		values[i] = pairs->medians[role][i].value;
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
static double placement_effect(const struct pairs *pairs, bool has_control)
{
	const struct stratified *before = pairs->values[ROLE_BEFORE];
	double *levels = NULL, effect;
	size_t nr = 0, first, end;

	for (first = 0; first < pairs->nr; first = end) {
		double level = INFINITY;

		for (end = first; end < pairs->nr && before[end].stratum == before[first].stratum;
		     end++)
			level = fmin(level, before[end].value + (has_control ?
				     fmin(pairs->values[ROLE_CONTROL][end].value, 0) : 0));
		if (end - first >= PAIRS_FOR_A_LEVEL)
			*mem_push(levels, nr) = level;
	}
	if (!nr)
		return 0;
	stats_sort(levels, nr);
	effect = expm1(levels[nr - 1 - nr / FEW_PLACEMENTS] - levels[0]);
	mem_free(levels);
	return effect;
}

static void set_figures(struct change *change, const struct pairs *pairs, bool has_control)
{
	size_t i;

	change->before = exp(between(pairs, ROLE_BEFORE, 0).centre);
	change->measured = true;
	change->nr_placements = pairs->nr_placements;
	mem_new(change->ratios, pairs->nr_placements);
	for (i = 0; i < pairs->nr_placements; i++)
		change->ratios[i] = exp(pairs->medians[ROLE_AFTER][i].value);
	change->placement = placement_effect(pairs, has_control);
}

static bool differs(struct estimate estimate)
{
	struct difference difference = { .own = estimate };

	return verdict_of(&difference, 0, (struct chances){}) != VERDICT_INCONCLUSIVE;
}

static void measure(struct row *row, const struct pairs *pairs, bool has_control, bool has_all,
		    double threshold)
{
	struct estimate shift = stats_strata(pairs->values[ROLE_AFTER], pairs->nr), control;
	struct estimate bulk = between(pairs, ROLE_AFTER, pairs->nr_placements / FEW_PLACEMENTS);

	/* Two copies of one code differ by more than their samples do, and the control shows it. */
	if (has_control) {
		control = with_larger_error(stats_strata(pairs->values[ROLE_CONTROL], pairs->nr),
					    between(pairs, ROLE_CONTROL, 0));
		shift = with_larger_error(shift, control);
		if (fabs(control.centre) > threshold && differs(control))
			row->change.reason = "the control differs";
	}
	/* Placements are only strata while none is left out. */
	if (!has_all || !has_control)
		shift = with_larger_error(shift, between(pairs, ROLE_AFTER, 0));
	if (fabs(bulk.centre) <= threshold &&
	    differs((struct estimate){ shift.centre - bulk.centre, bulk.error, bulk.freedom }))
		row->objection = "only at a few placements";
	row->difference.own = shift;
	set_figures(&row->change, pairs, has_control);
}

void row_measure_pairs(struct row *row, double threshold)
{
	bool has_control = row->groups[ROLE_CONTROL].nr;
	size_t nr_roles = has_control ? NR_ROLES : ROLE_CONTROL;
	struct pairs kinds[2] = {}, *pairs;
	size_t nr_placements = find_pairs(row, nr_roles, kinds);
	enum role role;

	/* A real change has another size on a shared core, so the two kinds are never mixed. */
	row->change.shared = kinds[true].nr_placements > kinds[false].nr_placements;
	pairs = &kinds[row->change.shared];
	if (pairs->nr)
		measure(row, pairs, has_control, pairs->nr_placements == nr_placements, threshold);
	if (row->change.result->quality == QUALITY_EMULATED)
		row->change.reason = "emulated";
	else if (!row->difference.own.freedom || (nr_placements > 1 && pairs->nr_placements < 2))
		row->change.reason = "too few pairs";

	for_each_in(kind, kinds, 2) {
		for (role = 0; role < nr_roles; role++) {
			mem_free(kind->values[role]);
			mem_free(kind->medians[role]);
		}
	}
}
