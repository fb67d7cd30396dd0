// SPDX-License-Identifier: GPL-2.0-only
/* The change in one row, from arms that were timed back to back at many placements. */
#include <math.h>
#include <stdlib.h>
#include "base/memory.h"
#include "measure/rows.h"

/*
 * A line has four 16-byte offsets, so a real effect shows at a quarter of the placements or
 * more. One that shows at half as many is an accident of those copies' addresses.
 */
#define FEW_PLACEMENTS	8
/* Noise is taken for placement in one row of a thousand, and so in few tables. */
#define PLACEMENT_TAIL	0.001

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

/* The level of the code from before at each placement, from its even or from its odd pairs. */
static size_t half_levels(const struct pairs *pairs, bool has_control, size_t parity,
			  struct stratified **levels)
{
	const struct stratified *before = pairs->values[ROLE_BEFORE];
	struct stratified *values = NULL;
	size_t nr = 0, turn = 0, i;

	for (i = 0; i < pairs->nr; i++) {
		turn = i && before[i].stratum == before[i - 1].stratum ? turn + 1 : 0;
		/* The control's code is the same, so it tells the level once more. */
		if (turn % 2 == parity)
			*mem_push(values, nr) = (struct stratified){
				before[i].stratum, before[i].value +
				(has_control ? pairs->values[ROLE_CONTROL][i].value / 2 : 0),
			};
	}
	nr = stats_medians(values, nr, levels);
	mem_free(values);
	return nr;
}

/*
 * How far placement alone moves a row, as a share. A busy machine spreads the placements too,
 * but not twice in the same way. So this counts only what two halves of the pairs agree on: it
 * is 0 unless their correlation, the split-half reliability (Spearman, 1910), is significant.
 */
static double placement_effect(const struct pairs *pairs, bool has_control)
{
	double least = INFINITY, most = -INFINITY, sums[2] = {}, squares[2] = {}, product = 0, r;
	struct stratified *halves[2];
	size_t nr = half_levels(pairs, has_control, 1, &halves[1]), i, half;

	/* Without two pairs at each placement there is no telling. */
	if (half_levels(pairs, has_control, 0, &halves[0]) != nr || nr < 3)
		nr = 0;
	for (i = 0; i < nr; i++) {
		/* Noise only ever adds time. */
		least = fmin(least, fmin(halves[0][i].value, halves[1][i].value));
		most = fmax(most, fmin(halves[0][i].value, halves[1][i].value));
		product += halves[0][i].value * halves[1][i].value;
		for (half = 0; half < 2; half++) {
			sums[half] += halves[half][i].value;
			squares[half] += pow(halves[half][i].value, 2);
		}
	}
	mem_free(halves[0]);
	mem_free(halves[1]);
	r = (nr * product - sums[0] * sums[1]) /
	    sqrt((nr * squares[0] - pow(sums[0], 2)) * (nr * squares[1] - pow(sums[1], 2)));
	if (!nr || !(r * sqrt(nr - 2) > stats_t(PLACEMENT_TAIL, nr - 2) * sqrt(fmax(1 - r * r, 0))))
		return 0;
	return expm1((most - least) * fmin(r, 1));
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
