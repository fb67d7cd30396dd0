// SPDX-License-Identifier: GPL-2.0-only
/* Find results that are too unsteady to be called quiet, and tell whether they have two modes. */
#include <math.h>
#include "base/memory.h"
#include "result/stats.h"
#include "run/unsteady.h"

/* The interval of a quiet result reaches at most 5% above its time. */
#define WIDEST_QUIET	1.05
/* Among fewer replicas, a stray one that the trimmed mean drops may be the usual case. */
#define FEW_REPLICAS	10
/* A mode holds a sixth of the replicas, and never fewer than three. */
#define RAREST_MODE	6
#define SMALLEST_MODE	3
/*
 * Modes lie this many of their own standard deviations apart. The two halves
 * of one normal distribution lie 2.7 apart, and those of a flat one 3.5.
 */
#define SEPARATION	6

static double mean(const double *values, size_t nr)
{
	double sum = 0;

	for_each_in(value, values, nr)
		sum += *value;
	return sum / nr;
}

static double squares(const double *values, size_t nr)
{
	double centre = mean(values, nr), sum = 0;

	for_each_in(value, values, nr)
		sum += pow(*value - centre, 2);
	return sum;
}

/* Two-means clustering: cut the sorted @values where the sum of squares within parts is least. */
static bool find_modes(double *values, size_t nr, double modes[2])
{
	size_t smallest = max_t(size_t, nr / RAREST_MODE, SMALLEST_MODE), best = 0, cut;
	double least = INFINITY, distance;

	for (cut = smallest; cut + smallest <= nr; cut++) {
		double within = squares(values, cut) + squares(values + cut, nr - cut);

		if (within < least) {
			least = within;
			best = cut;
		}
	}
	if (!best)
		return false;
	distance = mean(values + best, nr - best) - mean(values, best);
	if (distance <= SEPARATION * sqrt(least / (nr - 2)))
		return false;
	modes[0] = exp(stats_median(values, best));
	modes[1] = exp(stats_median(values + best, nr - best));
	return true;
}

/* Two clusters are modes only if one placement shows both. Otherwise the placements differ. */
static bool shows_both_in_one_placement(const struct result *result, const double modes[2])
{
	double between = log(modes[0] * modes[1]) / 2;

	for_each_in(fast, result->replicas, result->nr_replicas)
		for_each_in(slow, result->replicas, result->nr_replicas)
			if (fast->placement == slow->placement && stats_replica(fast) < between &&
			    stats_replica(slow) > between)
				return true;
	return false;
}

bool unsteady_is_wide(const struct result *result)
{
	if (result->ns_high > result->ns * WIDEST_QUIET)
		return true;
	for_each_in(replica, result->replicas, result->nr_replicas)
		if (result->nr_replicas < FEW_REPLICAS && !replica->placement &&
		    fabs(stats_replica(replica) - log(result->ns)) > log(WIDEST_QUIET))
			return true;
	return false;
}

void unsteady_mark(struct result *result)
{
	size_t nr = result->nr_replicas, i;
	double *logs, modes[2];

	if (result->quality != QUALITY_QUIET || !unsteady_is_wide(result))
		return;
	mem_new(logs, nr);
	for (i = 0; i < nr; i++)
		logs[i] = stats_replica(&result->replicas[i]);
	stats_sort(logs, nr);
	result->quality = QUALITY_NOISY;
	result->doubt = "wide";
	if (find_modes(logs, nr, modes) && shows_both_in_one_placement(result, modes)) {
		result->doubt = "two modes";
		memcpy(result->modes, modes, sizeof(modes));
	}
	mem_free(logs);
}
