// SPDX-License-Identifier: GPL-2.0-only
/*
 * Remove outliers with the Hampel filter: those that lie several deviations from a running median.
 */
#include <math.h>
#include "base/memory.h"
#include "history/outliers.h"
#include "result/stats.h"

/* The median of so many runs follows a level, and ignores anything shorter. */
#define NEIGHBOURS	(2 * MIN_SEGMENT - 1)
/* Normal noise lies so far out once in 16,000 runs. */
#define OUTLIER_SIGMAS	4
/* The median distance between two draws from a standard normal distribution. */
#define MEDIAN_GAP	0.954
/* The noise is estimated from so many runs at a time, which gives it to within about 15%. */
#define NOISE_RUNS	64
/* A streak of more runs than this is a level, however common outliers are. */
#define MAX_STREAK	10

static double small_median(const double *values, size_t nr)
{
	double sorted[2 * MAX_STREAK + 1];
	size_t i, at;

	for (i = 0; i < nr; i++) {
		for (at = i; at && sorted[at - 1] > values[i]; at--)
			sorted[at] = sorted[at - 1];
		sorted[at] = values[i];
	}
	return (sorted[(nr - 1) / 2] + sorted[nr / 2]) / 2;
}

/* How far a run lies from the median of itself and up to @reach runs on either side. */
static double deviation(const double *values, size_t nr, size_t index, size_t reach)
{
	double off, slope, rises[NEIGHBOURS - 1];
	size_t centre, i;

	reach = min_t(size_t, reach, min_t(size_t, index, nr - 1 - index));
	if (reach >= NEIGHBOURS / 2)
		return fabs(values[index] - small_median(values + index - reach, 2 * reach + 1));

	/* A run at either end may continue its neighbours' slope, as a drift does. */
	centre = clamp_t(size_t, index, NEIGHBOURS / 2, nr - 1 - NEIGHBOURS / 2);
	off = values[index] - small_median(values + centre - NEIGHBOURS / 2, NEIGHBOURS);
	values += centre - NEIGHBOURS / 2;
	for (i = 0; i < ARRAY_SIZE(rises); i++)
		rises[i] = values[i + 1] - values[i];
	slope = small_median(rises, ARRAY_SIZE(rises));
	return fmin(fabs(off), fabs(off - ((double)index - centre) * slope));
}

/* The noise at each run, from the gaps between successive runs, few of which a change touches. */
static double *estimate_noise(const double *values, size_t nr)
{
	double *sigmas = mem_alloc(nr, sizeof(*sigmas)), gaps[2 * NOISE_RUNS], sigma;
	size_t first, end, i;

	for (first = 0; first < nr; first = end) {
		end = nr - first < 2 * NOISE_RUNS ? nr : first + NOISE_RUNS;
		for (i = first + 1; i < end; i++)
			gaps[i - first - 1] = fabs(values[i] - values[i - 1]);
		sigma = fmax(stats_median(gaps, end - first - 1) / MEDIAN_GAP, MIN_SIGMA);
		for (i = first; i < end; i++)
			sigmas[i] = sigma;
	}
	return sigmas;
}

/* One pass over the runs that are not yet marked. Returns how many it marked. */
static size_t mark_outliers(const double *values, const double *sigmas, size_t nr, size_t reach,
			    double least, bool *outlier)
{
	double *kept = mem_alloc(nr, sizeof(*kept));
	size_t nr_kept = 0, nr_marked = 0, at = 0, i;

	for (i = 0; i < nr; i++)
		if (!outlier[i])
			kept[nr_kept++] = values[i];
	for (i = 0; i < nr && nr_kept >= NEIGHBOURS; i++) {
		if (outlier[i])
			continue;
		outlier[i] = deviation(kept, nr_kept, at++, reach) >
			     fmax(OUTLIER_SIGMAS * sigmas[i], least);
		nr_marked += outlier[i];
	}
	mem_free(kept);
	return nr_marked;
}

/*
 * If a share p of n runs are outliers, their longest streak is about log(n) / log(1 / p), by the
 * Erdos-Renyi law of runs. A streak seldom reaches 1.5 times that.
 */
static size_t longest_streak(double nr_outliers, double nr)
{
	return clamp_t(double, 1.5 * log(nr) / log(nr / nr_outliers), NEIGHBOURS / 2, MAX_STREAK);
}

struct observations outliers_remove(const double *values, size_t nr, double least, bool *outlier)
{
	double *sigmas = estimate_noise(values, nr);
	struct observations series = {};
	size_t nr_marked = mark_outliers(values, sigmas, nr, NEIGHBOURS / 2, least, outlier), i;

	/* Outliers that come close together mask each other, so a second pass looks further. */
	if (nr_marked)
		mark_outliers(values, sigmas, nr, longest_streak(nr_marked, nr), least, outlier);
	mem_new(series.at, nr + 1);
	for (i = 0; i < nr; i++)
		if (!outlier[i])
			observations_add(&series, i, values[i], sigmas[i]);
	mem_free(sigmas);
	return series;
}
