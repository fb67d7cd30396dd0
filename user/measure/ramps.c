// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include "base/memory.h"
#include "measure/ramps.h"
#include "measure/shifts.h"

/* A change that takes fewer runs is a step, or two. */
#define DRIFT_RUNS	4
/* In variances. A drift must explain this much more than a step: chi-squared's 99.5%. */
#define DRIFT_COST	7.9
/* The coarse search for a drift moves its ends by this share of its length. */
#define COARSENESS	6

void curve_add(struct curve *curve, double x, double y)
{
	struct running_sums *sums = &curve->sums[curve->nr];

	curve->x[curve->nr++] = x;
	sums[1] = (struct running_sums){
		sums->x + x, sums->xx + x * x, sums->y + y, sums->xy + x * y,
	};
}

/* A ramp is a regressor r that runs from 0 to 1. These are its sums over a window. */
struct moments {
	double nr, r, y;
	/* Of squares and products, about the means. */
	double rr, ry;
};

static struct moments moments(const struct curve *curve, struct window window, struct ramp ramp)
{
	const struct running_sums *first = &curve->sums[window.first];
	const struct running_sums *low = &curve->sums[ramp.from + 1], *high = &curve->sums[ramp.to];
	const struct running_sums *end = &curve->sums[window.last + 1];
	double start = curve->x[ramp.from], span = curve->x[ramp.to] - start;
	double rising = high - low, risen = end - high, x = high->x - low->x;
	struct moments sums = { .nr = end - first, .y = end->y - first->y };

	sums.r = (x - rising * start) / span + risen;
	sums.rr = (high->xx - low->xx - 2 * start * x + rising * start * start) / (span * span) +
		  risen - sums.r * sums.r / sums.nr;
	sums.ry = (high->xy - low->xy - start * (high->y - low->y)) / span + end->y - high->y -
		  sums.r * sums.y / sums.nr;
	return sums;
}

struct ramp_fit ramp_fit(const struct curve *curve, struct window window, struct ramp ramp)
{
	struct moments sums = moments(curve, window, ramp);
	double size = sums.ry / sums.rr;

	return (struct ramp_fit){ (sums.y - size * sums.r) / sums.nr, size, size * sums.ry };
}

/* The gain of two ramps together. The first has risen wherever the second is not 0. */
static double pair_gain(const struct curve *curve, struct window window, const struct ramp *pair)
{
	struct moments a = moments(curve, window, pair[0]), b = moments(curve, window, pair[1]);
	double cross = b.r - a.r * b.r / a.nr;

	return (a.ry * a.ry * b.rr - 2 * a.ry * b.ry * cross + b.ry * b.ry * a.rr) /
	       (a.rr * b.rr - cross * cross);
}

/* What a ramp must explain to be worth having. Chance gives the best of n places about 2 ln n. */
static double cost(const struct curve *curve, struct ramp ramp)
{
	return (2 * log(curve->nr) + (ramp_is_step(ramp) ? 0 : DRIFT_COST)) * curve->variance;
}

struct best {
	struct ramp ramp;
	/* Its gain, less the cost of being a drift. */
	double score;
};

static void try(const struct curve *curve, struct window window, struct ramp ramp,
		struct best *best)
{
	double score = ramp_fit(curve, window, ramp).gain -
		       (ramp_is_step(ramp) ? 0 : DRIFT_COST * curve->variance);

	if (score > best->score)
		*best = (struct best){ ramp, score };
}

static void try_steps(const struct curve *curve, struct window window, struct best *best)
{
	size_t to;

	for (to = window.first + LEVEL_RUNS; to + LEVEL_RUNS <= window.last + 1; to++)
		try(curve, window, (struct ramp){ to - 1, to }, best);
}

/* A coarse grid first, and then each end by itself, keeps the cost in step with the window. */
static void try_drifts(const struct curve *curve, struct window window, struct best *best)
{
	struct best drift = { .score = -INFINITY };
	size_t length, stride, at;
	double last_score;

	for (length = DRIFT_RUNS; window.first + length <= window.last; length += stride) {
		stride = length / COARSENESS ?: 1;
		for (at = window.first; at + length <= window.last; at += stride)
			try(curve, window, (struct ramp){ at, at + length }, &drift);
	}
	if (!drift.ramp.to)
		return;
	do {
		last_score = drift.score;
		for (at = window.first; at + DRIFT_RUNS <= drift.ramp.to; at++)
			try(curve, window, (struct ramp){ at, drift.ramp.to }, &drift);
		for (at = window.last; at >= drift.ramp.from + DRIFT_RUNS; at--)
			try(curve, window, (struct ramp){ drift.ramp.from, at }, &drift);
	} while (drift.score > last_score + curve->variance / 100);
	try(curve, window, drift.ramp, best);
}

/* One that is no better than @ramp leaves it as it is. */
static struct best best_ramp(const struct curve *curve, struct window window, struct ramp ramp)
{
	struct best best = { .score = -INFINITY };

	try(curve, window, ramp, &best);
	try_steps(curve, window, &best);
	try_drifts(curve, window, &best);
	return best;
}

/* Windows of every scale are searched, since a rise and a fall cancel in a wide one. */
static void propose(const struct curve *curve, struct window whole, struct ramps *ramps)
{
	struct best best = { .score = cost(curve, (struct ramp){ 0, 1 }) };
	size_t length, first;

	for (length = whole.last - whole.first + 1; length >= LEAST_RUNS; length /= 2) {
		for (first = whole.first; first + length <= whole.last; first += length / 2)
			try_steps(curve, (struct window){ first, first + length - 1 }, &best);
		try_steps(curve, (struct window){ whole.last + 1 - length, whole.last }, &best);
	}
	if (!best.ramp.to)
		return;
	propose(curve, (struct window){ whole.first, best.ramp.from }, ramps);
	*mem_push(ramps->at, ramps->nr) = best.ramp;
	propose(curve, (struct window){ best.ramp.to, whole.last }, ramps);
}

void ramps_propose(const struct curve *curve, struct ramps *ramps)
{
	propose(curve, (struct window){ 0, curve->nr - 1 }, ramps);
}

struct window ramps_window(const struct curve *curve, const struct ramps *ramps, size_t index)
{
	return (struct window){
		index ? ramps->at[index - 1].to : 0,
		index + 1 < ramps->nr ? ramps->at[index + 1].from : curve->nr - 1,
	};
}

void ramps_remove(struct ramps *ramps, size_t index)
{
	memmove(&ramps->at[index], &ramps->at[index + 1],
		(--ramps->nr - index) * sizeof(*ramps->at));
}

static void join(const struct curve *curve, struct ramps *ramps, size_t index)
{
	struct window window = {
		ramps_window(curve, ramps, index).first, ramps_window(curve, ramps, index + 1).last,
	};
	struct ramp *pair = &ramps->at[index], one = best_ramp(curve, window, *pair).ramp;

	if (ramp_fit(curve, window, one).gain - cost(curve, one) <
	    pair_gain(curve, window, pair) - cost(curve, pair[0]) - cost(curve, pair[1]))
		return;
	*pair = one;
	ramps_remove(ramps, index + 1);
}

void ramps_simplify(const struct curve *curve, struct ramps *ramps)
{
	size_t before, i;

	do {
		before = ramps->nr;
		for (i = 0; i + 1 < ramps->nr; i++)
			join(curve, ramps, i);
		for (i = 0; i < ramps->nr; i++)
			ramps->at[i] =
				best_ramp(curve, ramps_window(curve, ramps, i), ramps->at[i]).ramp;
	} while (ramps->nr < before);
}
