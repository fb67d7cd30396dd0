/* SPDX-License-Identifier: GPL-2.0-only */
/* Where a series may change: least-squares searches for steps and straight drifts. */
#ifndef KBENCH_HISTORY_SEGMENTATION_H
#define KBENCH_HISTORY_SEGMENTATION_H

#include <kbench/platform.h>

/* The fewest runs that make a level. One or two are taken for outliers. */
#define MIN_SEGMENT	3
/* The fewest that can show a change. */
#define MIN_RUNS	(2 * MIN_SEGMENT)
/* The steadiest results differ by about this share from boot to boot. */
#define MIN_SIGMA	3e-4

struct observation {
	/* Its position among all runs, outliers included, and its value. */
	double x, y;
	/* A robust estimate of the noise around it. */
	double sigma;
	/* Sums over the observations before this one, so that any fit takes constant time. */
	double sum_x, sum_xx, sum_y, sum_xy;
};

/* @at has room for one more than @nr, which holds the sums over all. */
struct observations {
	struct observation *at;
	size_t nr;
};

/*
 * The shape of a change: flat up to the observation @from, a straight line to @to, and flat
 * again. It is a step if the two are adjacent, and otherwise a drift.
 */
struct ramp {
	size_t from, to;
};

struct ramps {
	struct ramp *at;
	size_t nr;
};

/* The observations from @first to @last, both included. */
struct window {
	size_t first, last;
};

static inline bool ramp_is_step(struct ramp ramp)
{
	return ramp.to == ramp.from + 1;
}

void observations_add(struct observations *series, double x, double y, double sigma);
double observations_mean(const struct observations *series, size_t first, size_t last);
/* How much of @ramp has happened by the position @x, from 0 to 1. */
double ramp_share(const struct observations *series, struct ramp ramp, double x);
/* The sum of squares that @ramp explains. */
double ramp_gain(const struct observations *series, struct window window, struct ramp ramp);
/* These return a ramp whose @to is 0 if the window is too short for one. */
struct ramp best_step(const struct observations *series, struct window window);
struct ramp best_drift(const struct observations *series, struct window window);
/* Candidate steps, in order. Many of them may be noise. */
struct ramps propose_steps(const struct observations *series);

#endif /* KBENCH_HISTORY_SEGMENTATION_H */
