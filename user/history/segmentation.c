// SPDX-License-Identifier: GPL-2.0-only
/* Fit steps and drifts by least squares, and propose candidate steps by binary segmentation. */
#include <math.h>
#include "base/memory.h"
#include "history/segmentation.h"

/* A change that takes fewer runs is a step, or two. */
#define MIN_DRIFT	4
/* The coarse search moves a drift's ends by a sixth of its length, which barely alters its fit. */
#define COARSENESS	6

void observations_add(struct observations *series, double x, double y, double sigma)
{
	struct observation *new = &series->at[series->nr++];

	new->x = x;
	new->y = y;
	new->sigma = sigma;
	new[1].sum_x = new->sum_x + x;
	new[1].sum_xx = new->sum_xx + x * x;
	new[1].sum_y = new->sum_y + y;
	new[1].sum_xy = new->sum_xy + x * y;
}

double observations_mean(const struct observations *series, size_t first, size_t last)
{
	return (series->at[last + 1].sum_y - series->at[first].sum_y) / (last + 1 - first);
}

double ramp_share(const struct observations *series, struct ramp ramp, double x)
{
	double from = series->at[ramp.from].x, to = series->at[ramp.to].x;

	return x <= from ? 0 : x >= to ? 1 : (x - from) / (to - from);
}

/*
 * Regress y on r, the ramp's share at each run. rr and ry are sums of products about the means,
 * which the running sums give in constant time.
 */
double ramp_gain(const struct observations *series, struct window window, struct ramp ramp)
{
	const struct observation *first = &series->at[window.first];
	const struct observation *low = &series->at[ramp.from + 1], *high = &series->at[ramp.to];
	const struct observation *end = &series->at[window.last + 1];
	double start = series->at[ramp.from].x, span = high->x - start;
	double nr = end - first, rising = high - low, risen = end - high;
	double x = high->sum_x - low->sum_x, xx = high->sum_xx - low->sum_xx;
	double y = high->sum_y - low->sum_y, xy = high->sum_xy - low->sum_xy;
	double r = (x - rising * start) / span + risen;
	double rr = (xx - 2 * start * x + rising * start * start) / (span * span) + risen -
		    r * r / nr;
	double ry = (xy - start * y) / span + end->sum_y - high->sum_y -
		    r * (end->sum_y - first->sum_y) / nr;

	return ry * ry / rr;
}

struct best {
	struct ramp ramp;
	double gain;
};

static void try_ramp(const struct observations *series, struct window window, struct ramp ramp,
		     struct best *best)
{
	double gain = ramp_gain(series, window, ramp);

	if (gain > best->gain)
		*best = (struct best){ ramp, gain };
}

struct ramp best_step(const struct observations *series, struct window window)
{
	struct best best = {};
	size_t to;

	for (to = window.first + MIN_SEGMENT; to + MIN_SEGMENT <= window.last + 1; to++)
		try_ramp(series, window, (struct ramp){ to - 1, to }, &best);
	return best.ramp;
}

/* Search a coarse grid, then refine each end in turn. Trying every pair would be quadratic. */
struct ramp best_drift(const struct observations *series, struct window window)
{
	struct best best = {};
	size_t length, stride, at;
	struct ramp last = {};

	for (length = MIN_DRIFT; window.first + length <= window.last; length += stride) {
		stride = length / COARSENESS ?: 1;
		for (at = window.first; at + length <= window.last; at += stride)
			try_ramp(series, window, (struct ramp){ at, at + length }, &best);
	}
	while (best.ramp.from != last.from || best.ramp.to != last.to) {
		last = best.ramp;
		for (at = window.first; at + MIN_DRIFT <= best.ramp.to; at++)
			try_ramp(series, window, (struct ramp){ at, best.ramp.to }, &best);
		for (at = window.last; at >= best.ramp.from + MIN_DRIFT; at--)
			try_ramp(series, window, (struct ramp){ best.ramp.from, at }, &best);
	}
	return best.ramp;
}

/* The gain is divided by the local variance, since one part of a series may be noisier. */
static void try_window(const struct observations *series, struct window window, struct best *best)
{
	struct ramp step = best_step(series, window);
	double gain;

	if (!step.to)
		return;
	gain = ramp_gain(series, window, step) / pow(series->at[step.to].sigma, 2);
	if (gain > best->gain)
		*best = (struct best){ step, gain };
}

/*
 * Split at the best step in overlapping windows of every scale, since a rise and a fall cancel in a
 * wide window. This is S. Kovacs, P. Buehlmann, H. Li and A. Munk, "Seeded binary segmentation: a
 * general methodology for fast and optimal changepoint detection", Biometrika 110 (2023).
 */
static void split(const struct observations *series, struct window whole, struct ramps *steps)
{
	/* By chance alone, the best of n places gains about 2 ln n variances. */
	struct best best = { .gain = 2 * log(series->nr) };
	size_t length, first;

	for (length = whole.last - whole.first + 1; length >= MIN_RUNS; length /= 2) {
		for (first = whole.first; first + length <= whole.last; first += length / 2)
			try_window(series, (struct window){ first, first + length - 1 }, &best);
		try_window(series, (struct window){ whole.last + 1 - length, whole.last }, &best);
	}
	if (!best.ramp.to)
		return;
	split(series, (struct window){ whole.first, best.ramp.from }, steps);
	*mem_push(steps->at, steps->nr) = best.ramp;
	split(series, (struct window){ best.ramp.to, whole.last }, steps);
}

struct ramps propose_steps(const struct observations *series)
{
	struct ramps steps = {};

	if (series->nr >= MIN_RUNS)
		split(series, (struct window){ 0, series->nr - 1 }, &steps);
	return steps;
}
