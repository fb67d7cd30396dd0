// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include <stdlib.h>
#include "base/memory.h"
#include "measure/stats.h"

/* Past this, t is the normal distribution for our purposes. */
#define MAX_FREEDOM	200
/* One replica tells nothing of the next, and a shared core can halve the speed. */
#define BLIND_FACTOR	2
/* What all replicas of a run have in common: its boot, and the error of its clock rate. */
#define LEAST_WIDTH	0.007

static int ascending(const void *a, const void *b)
{
	double x = *(const double *)a, y = *(const double *)b;

	return (x > y) - (x < y);
}

double stats_quantile(double *values, size_t nr, double share)
{
	double at = share * (nr - 1);
	size_t below = at;

	qsort(values, nr, sizeof(*values), ascending);
	if (below + 1 == nr)
		return values[below];
	return values[below] + (at - below) * (values[below + 1] - values[below]);
}

double stats_median(double *values, size_t nr)
{
	return stats_quantile(values, nr, 0.5);
}

struct estimate stats_trimmed(double *values, size_t nr)
{
	size_t cut = nr / 5, kept = nr - 2 * cut, i;
	double sum = 0, mean, squares = 0;

	qsort(values, nr, sizeof(*values), ascending);
	for (i = cut; i < nr - cut; i++)
		sum += values[i];
	if (kept < 2)
		return (struct estimate){ .centre = sum };

	/* For the error, what was cut counts as the nearest value that was kept. */
	mean = (sum + cut * (values[cut] + values[nr - cut - 1])) / nr;
	for (i = 0; i < nr; i++)
		squares += pow(values[clamp_t(size_t, i, cut, nr - cut - 1)] - mean, 2);
	return (struct estimate){ sum / kept, sqrt(squares / kept / (kept - 1)), kept - 1 };
}

/* For whole degrees of freedom the distribution is a finite series in cos(theta). */
double stats_t_tail(double t, double freedom)
{
	int n = clamp_t(double, freedom, 1, MAX_FREEDOM), k;
	double theta = atan(t / sqrt(n)), c = cos(theta), term = n % 2 ? c : 1, sum = 0;

	for (k = n % 2; k <= n - 2; k += 2) {
		sum += term;
		term *= c * c * (k + 1) / (k + 2);
	}
	sum *= sin(theta);
	return fmax(0, (1 - (n % 2 ? (theta + sum) / M_PI_2 : sum)) / 2);
}

double stats_t(double tail, double freedom)
{
	static struct { double tail, t; } known[MAX_FREEDOM + 1];
	int n = clamp_t(double, freedom, 1, MAX_FREEDOM), i;
	double low = 0, high = 1e9;

	if (known[n].tail == tail)
		return known[n].t;
	for (i = 0; i < 64; i++)
		*(stats_t_tail((low + high) / 2, n) > tail ? &low : &high) = (low + high) / 2;
	known[n].tail = tail;
	known[n].t = high;
	return high;
}

double stats_replica(const struct replica *replica)
{
	double *copy = mem_resize(NULL, replica->nr, sizeof(*copy)), median;

	median = stats_median(memcpy(copy, replica->ns, replica->nr * sizeof(*copy)), replica->nr);
	mem_free(copy);
	return log(median);
}

/* In logarithms, so that an interval is a ratio and never reaches zero. */
void stats_summarise(struct result *result)
{
	double *centres = mem_alloc(result->nr_replicas, sizeof(*centres)), width;
	struct estimate estimate;
	size_t i;

	for (i = 0; i < result->nr_replicas; i++)
		centres[i] = stats_replica(&result->replicas[i]);
	estimate = stats_trimmed(centres, result->nr_replicas);
	mem_free(centres);

	width = estimate.freedom ? stats_t(0.025, estimate.freedom) * estimate.error :
				   log(BLIND_FACTOR);
	width = fmax(width, LEAST_WIDTH);
	result->ns = exp(estimate.centre);
	result->ns_low = exp(estimate.centre - width);
	result->ns_high = exp(estimate.centre + width);
}
