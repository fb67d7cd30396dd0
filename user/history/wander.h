/* SPDX-License-Identifier: GPL-2.0-only */
/* Tell a change from wander: the slow, aimless movement of a result over many runs. */
#ifndef KBENCH_HISTORY_WANDER_H
#define KBENCH_HISTORY_WANDER_H

#include "history/segmentation.h"

struct ramp_fit {
	/* The level before the ramp, its size, and the size's standard error. */
	double before, size, error;
	/* The variance of a run's noise, and its degrees of freedom. */
	double variance, freedom;
	/* The test statistic: chi-squared with one degree of freedom if nothing changed. */
	double chi2;
};

/* How many short stretches of a machine's series fit better with wander, and how many do not. */
struct wander_survey {
	size_t nr_wandering, nr_steady;
};

void wander_survey_add(struct wander_survey *survey, const struct observations *series);
/* How much @survey speaks against wander in @series, as a deviance. */
double wander_penalty(const struct wander_survey *survey, const struct observations *series);
/* @penalty is from wander_penalty(). */
struct ramp_fit wander_fit(const struct observations *series, struct window window,
			   struct ramp ramp, double penalty);

#endif /* KBENCH_HISTORY_WANDER_H */
