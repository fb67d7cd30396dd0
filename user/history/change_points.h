/* SPDX-License-Identifier: GPL-2.0-only */
/* The steps and drifts in one series of logarithms, which has at least MIN_RUNS values. */
#ifndef KBENCH_HISTORY_CHANGE_POINTS_H
#define KBENCH_HISTORY_CHANGE_POINTS_H

#include "history/sign_test.h"
#include "history/wander.h"

/* What all the series of one machine show of its noise. A short series shows too little alone. */
struct noise_survey {
	struct jumps jumps;
	struct wander_survey wander;
};

/* Positions are indices into the series. */
struct change_point {
	bool drift;
	/* A step and a drift would explain it nearly as well as each other. */
	bool shape_unclear;
	/* It is a rise that no later fall has undone. */
	bool open;
	/*
	 * The last value at the old level, the next that is no outlier, and the first at the new.
	 */
	size_t last_good, first_bad, end;
	/* The confidence limits of its place: the earliest @last_good, and the latest @end. */
	size_t surely_good, surely_bad;
	/* The old level, the change, and half of the change's 95% interval. */
	double before, size, margin;
};

struct change_points {
	struct change_point *at;
	size_t nr;
	/* For each value: whether it was left out as an outlier, and the level there. */
	bool *outlier;
	double *levels;
};

void noise_survey_add(struct noise_survey *survey, const double *values, size_t nr);
/*
 * The changes of @threshold or more, in order. @risk is the chance of finding any in a series
 * that has not changed.
 */
struct change_points change_points_find(const double *values, size_t nr,
					const struct noise_survey *survey, double risk,
					double threshold);
void change_points_free(struct change_points *found);

#endif /* KBENCH_HISTORY_CHANGE_POINTS_H */
