/* SPDX-License-Identifier: GPL-2.0-only */
/* Least squares for a series that is flat, then rises in a line, and is flat again. */
#ifndef KBENCH_RAMPS_H
#define KBENCH_RAMPS_H

#include <kbench/platform.h>

/* Sums over the points before each index, so that any fit takes constant time. */
struct running_sums {
	double x, xx, y, xy;
};

struct curve {
	double *x;
	struct running_sums *sums;
	size_t nr;
	/* A first guess at the noise, by which gains are weighed. */
	double variance;
};

/* It leaves the old level after point @from, and is at the new by point @to. A step takes one. */
struct ramp {
	size_t from, to;
};

struct ramps {
	struct ramp *at;
	size_t nr;
};

/* The points from @first to @last, both included. */
struct window {
	size_t first, last;
};

struct ramp_fit {
	double before, size;
	/* The sum of squares that the ramp explains. */
	double gain;
};

static inline bool ramp_is_step(struct ramp ramp)
{
	return ramp.to == ramp.from + 1;
}

void curve_add(struct curve *curve, double x, double y);
/* The points between the ramps on either side of the @index-th. */
struct window ramps_window(const struct curve *curve, const struct ramps *ramps, size_t index);
struct ramp_fit ramp_fit(const struct curve *curve, struct window window, struct ramp ramp);
/* Propose more steps than there are. */
void ramps_propose(const struct curve *curve, struct ramps *ramps);
/* Fit each ramp anew, and join neighbours that one ramp explains as well. */
void ramps_simplify(const struct curve *curve, struct ramps *ramps);
void ramps_remove(struct ramps *ramps, size_t index);

#endif /* KBENCH_RAMPS_H */
