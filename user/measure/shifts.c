// SPDX-License-Identifier: GPL-2.0-only
/* Leave out odd runs, fit ramps to the rest, and keep those that chance cannot explain. */
#include <math.h>
#include "base/memory.h"
#include "measure/ramps.h"
#include "measure/shifts.h"
#include "measure/stats.h"

/* The median of so many runs follows a level, and ignores anything shorter. */
#define NEIGHBOURS	(2 * LEVEL_RUNS - 1)
/* Normal noise lies so far out once in 16,000 runs. */
#define ODD_SIGMAS	4
/* The median distance between two draws from a normal distribution. */
#define MEDIAN_GAP	0.954
/* The steadiest results differ by about this much from boot to boot. */
#define LEAST_SIGMA	3e-4
/* The histogram of strays starts at LEAST_SIGMA, and has so many bins to a doubling. */
#define BINS_AN_OCTAVE	16
/* What happens to one run in n/4 fails to show in n runs only 2% of the time. */
#define UNSEEN_STRAYS	4
/* In variances. The true place explains less than the best by more than this once in 100. */
#define PLACE_MARGIN	10.6

struct search {
	const double *values;
	size_t nr;
	const struct strays *strays;
	struct curve curve;
	struct ramps ramps;
	struct shifts found;
	/* What the ramps leave unexplained. */
	double variance;
};

static double median_of(const double *values, size_t nr)
{
	double sorted[NEIGHBOURS];
	size_t i, at;

	for (i = 0; i < nr; i++) {
		for (at = i; at && sorted[at - 1] > values[i]; at--)
			sorted[at] = sorted[at - 1];
		sorted[at] = values[i];
	}
	return (sorted[(nr - 1) / 2] + sorted[nr / 2]) / 2;
}

/* How far a run lies from those around it. At either end, it may instead go on with their slope. */
static double stray(const double *values, size_t nr, size_t index)
{
	size_t centre = clamp_t(size_t, index, NEIGHBOURS / 2, nr - 1 - NEIGHBOURS / 2), i;
	const double *around = values + centre - NEIGHBOURS / 2;
	double off = values[index] - median_of(around, NEIGHBOURS), rises[NEIGHBOURS - 1];

	if (index == centre)
		return fabs(off);
	for (i = 0; i < ARRAY_SIZE(rises); i++)
		rises[i] = around[i + 1] - around[i];
	return fmin(fabs(off),
		    fabs(off - ((double)index - centre) * median_of(rises, ARRAY_SIZE(rises))));
}

static size_t stray_bin(double distance)
{
	return fmin(BINS_AN_OCTAVE * log2(fmax(distance / LEAST_SIGMA, 1)), STRAY_BINS - 1);
}

void strays_add(struct strays *strays, const double *values, size_t nr)
{
	size_t i;

	for (i = 0; i < nr; i++)
		strays->bins[stray_bin(stray(values, nr, i))]++;
	strays->nr += nr;
}

/* Never 0, since what has not been seen may still happen. */
static double share_beyond(const struct strays *strays, double distance)
{
	double nr = 0.5;
	size_t bin;

	for (bin = stray_bin(distance); bin < STRAY_BINS; bin++)
		nr += strays->bins[bin];
	return nr / (strays->nr + 1);
}

/* From the gaps between successive runs, few of which a change touches. */
static double guess_sigma(const double *values, size_t nr)
{
	double *gaps = mem_alloc(nr, sizeof(*gaps)), sigma;
	size_t i;

	for (i = 1; i < nr; i++)
		gaps[i - 1] = fabs(values[i] - values[i - 1]);
	sigma = stats_median(gaps, nr - 1) / MEDIAN_GAP;
	mem_free(gaps);
	return fmax(sigma, LEAST_SIGMA);
}

/* Mark the odd runs among those that are left. Returns whether there were any. */
static bool mark_odd(struct search *search, double limit)
{
	double *kept = mem_alloc(search->nr, sizeof(*kept));
	bool *odd = search->found.odd, any = false;
	size_t nr = 0, at = 0, i;

	for (i = 0; i < search->nr; i++)
		if (!odd[i])
			kept[nr++] = search->values[i];
	for (i = 0; i < search->nr && nr >= NEIGHBOURS; i++) {
		if (!odd[i] && stray(kept, nr, at++) > limit) {
			odd[i] = true;
			any = true;
		}
	}
	mem_free(kept);
	return any;
}

static void make_curve(struct search *search)
{
	double sigma = guess_sigma(search->values, search->nr);
	struct curve *curve = &search->curve;
	size_t i;

	/* Odd runs that come close together shield the least odd of them from the first pass. */
	if (mark_odd(search, ODD_SIGMAS * sigma))
		mark_odd(search, ODD_SIGMAS * sigma);
	mem_new(curve->x, search->nr);
	mem_new(curve->sums, search->nr + 1);
	curve->variance = sigma * sigma;
	for (i = 0; i < search->nr; i++)
		if (!search->found.odd[i])
			curve_add(curve, i, search->values[i]);
}

/* Set the levels, and the variance about them. */
static void fit_levels(struct search *search)
{
	const struct curve *curve = &search->curve;
	double *levels = search->found.levels, squares = 0, freedom = curve->nr - 1.0;
	size_t at = 0, i;

	for (; !search->ramps.nr && at < search->nr; at++)
		levels[at] = curve->nr ? curve->sums[curve->nr].y / curve->nr : *search->values;
	for (i = 0; i < search->ramps.nr; i++) {
		struct ramp ramp = search->ramps.at[i];
		struct ramp_fit fit = ramp_fit(curve, ramps_window(curve, &search->ramps, i), ramp);
		double from = curve->x[ramp.from], to = curve->x[ramp.to];

		for (; at <= (i + 1 < search->ramps.nr ? to : search->nr - 1); at++)
			levels[at] = fit.before +
				     fit.size * clamp_t(double, (at - from) / (to - from), 0, 1);
		/* Its size and its place were fitted, and a drift's length. */
		freedom -= ramp_is_step(ramp) ? 2 : 3;
	}
	for (at = 0; at < search->nr; at++)
		if (!search->found.odd[at])
			squares += pow(search->values[at] - levels[at], 2);
	search->found.freedom = fmax(freedom, 1);
	search->variance = fmax(squares / search->found.freedom, LEAST_SIGMA * LEAST_SIGMA);
}

/* Chernoff's bound on the chance of @hits or more in @nr tries. */
static double binomial_tail(double hits, double nr, double rate)
{
	double misses = nr - hits;

	if (hits <= nr * rate)
		return 1;
	return exp(hits * log(nr * rate / hits) +
		   (misses ? misses * log(nr * (1 - rate) / misses) : 0));
}

/*
 * Noise has heavy tails and second modes, which a t test knows nothing of. This
 * is the chance that the shorter side of a change is only a streak of such runs.
 */
static double chance_of_streak(const struct search *search, struct window window,
			       struct ramp ramp, struct ramp_fit fit)
{
	const double *x = search->curve.x;
	size_t middle = (x[ramp.from] + x[ramp.to]) / 2 + 1, at;
	size_t first = window.first ? x[window.first] : 0;
	size_t end = window.last + 1 < search->curve.nr ? x[window.last] + 1 : search->nr;
	bool late = end - middle <= middle - first;
	double reach = (late ? fit.size : -fit.size) / 2, hits = 0, strays = 0, others, rate;

	*(late ? &first : &end) = middle;
	for (at = 0; at < search->nr; at++) {
		if (at >= first && at < end)
			hits += (search->values[at] - fit.before - fit.size / 2) / reach > 0;
		else
			strays += fabs(search->values[at] - search->found.levels[at]) > fabs(reach);
	}
	/* A short series may hide what the others show, but a long one speaks for itself. */
	others = search->nr - (end - first);
	rate = fmin(share_beyond(search->strays, fabs(reach)),
		    (strays + UNSEEN_STRAYS) / (others + UNSEEN_STRAYS));
	/* Strays are few, so their count is taken a standard error higher. */
	return binomial_tail(hits, end - first, fmax(rate, (strays + sqrt(strays)) / others));
}

/* The chance that noise alone makes a ramp as clear as the @index-th, in any of its places. */
static double chance_of_ramp(const struct search *search, size_t index)
{
	struct window window = ramps_window(&search->curve, &search->ramps, index);
	struct ramp ramp = search->ramps.at[index];
	struct ramp_fit fit = ramp_fit(&search->curve, window, ramp);
	double t = sqrt(fit.gain / search->variance);
	/* Those of a step, and one for a drift through the shortest series. */
	double places = search->nr - LEAST_RUNS + 2;

	if (!(t > 0))
		return places;
	return places * fmax(2 * stats_t_tail(t, search->found.freedom),
			     chance_of_streak(search, window, ramp, fit));
}

/* Each round drops the ramps that are weaker than their neighbours, which may then grow. */
static bool drop_weak(struct search *search, double risk)
{
	size_t nr = search->ramps.nr, i;
	double *chances = mem_alloc(nr + 2, sizeof(*chances));

	for (i = 0; i < nr; i++)
		chances[i + 1] = chance_of_ramp(search, i);
	for (i = nr; i; i--)
		if (chances[i] > risk && chances[i] >= chances[i - 1] &&
		    chances[i] > chances[i + 1])
			ramps_remove(&search->ramps, i - 1);
	mem_free(chances);
	return search->ramps.nr < nr;
}

static struct shift describe(const struct search *search, size_t index)
{
	const struct curve *curve = &search->curve;
	struct window window = ramps_window(curve, &search->ramps, index);
	struct ramp ramp = search->ramps.at[index], widest = ramp;
	struct ramp_fit fit = ramp_fit(curve, window, ramp);
	double enough = fit.gain - PLACE_MARGIN * search->variance;
	bool step = ramp_is_step(ramp), either = false;
	size_t at;

	for (at = ramp.from; at-- > window.first;)
		if (ramp_fit(curve, window, (struct ramp){ at, step ? at + 1 : ramp.to }).gain >
		    enough)
			widest.from = at;
	for (at = ramp.to + 1; at <= window.last; at++)
		if (ramp_fit(curve, window, (struct ramp){ step ? at - 1 : ramp.from, at }).gain >
		    enough)
			widest.to = at;
	if (step)
		either = widest.to - widest.from > LEVEL_RUNS;
	for (at = ramp.from; !step && at < ramp.to; at++)
		either |= ramp_fit(curve, window, (struct ramp){ at, at + 1 }).gain >
			  enough - PLACE_MARGIN * search->variance;
	return (struct shift){
		.drift = !step,
		.either = either,
		.last_good = curve->x[ramp.from],
		.first_bad = curve->x[ramp.from + 1],
		.end = curve->x[ramp.to],
		.surely_good = curve->x[widest.from],
		.surely_bad = curve->x[widest.to],
		.before = fit.before,
		.size = fit.size,
		/* A drift's ends are fitted too, so only the flat runs beside it fix its size. */
		.error = sqrt(search->variance * (1.0 / (ramp.from - window.first + 1) +
						  1.0 / (window.last - ramp.to + 1))),
	};
}

struct shifts shifts_find(const double *values, size_t nr, const struct strays *strays, double risk)
{
	struct search search = { .values = values, .nr = nr, .strays = strays };
	size_t i;

	mem_new(search.found.odd, nr);
	mem_new(search.found.levels, nr);
	make_curve(&search);
	if (search.curve.nr >= LEAST_RUNS)
		ramps_propose(&search.curve, &search.ramps);
	do {
		ramps_simplify(&search.curve, &search.ramps);
		fit_levels(&search);
	} while (drop_weak(&search, risk));

	for (i = 0; i < search.ramps.nr; i++)
		*mem_push(search.found.at, search.found.nr) = describe(&search, i);
	mem_free(search.ramps.at);
	mem_free(search.curve.x);
	mem_free(search.curve.sums);
	return search.found;
}

void shifts_free(struct shifts *shifts)
{
	mem_free(shifts->at);
	mem_free(shifts->odd);
	mem_free(shifts->levels);
}
