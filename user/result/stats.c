// SPDX-License-Identifier: GPL-2.0-only
/*
 * Estimate a result's time and its confidence interval. The time is the 20% trimmed mean of the
 * logarithms of the replicas' medians, so that a few disturbed replicas do not move it. Its
 * standard error is from K. K. Yuen, "The two-sample trimmed t for unequal population variances",
 * Biometrika 61 (1974), and the interval is Student's.
 */
#include <math.h>
#include <stdlib.h>
#include "base/memory.h"
#include "result/stats.h"

/* One replica gives no variance, so its interval is a factor of 2: what a shared core can cost. */
#define BLIND_FACTOR	2
/*
 * The narrowest interval. All replicas share one boot and one calibration of the clock, so their
 * variance leaves those errors out. Nine results in ten move less than this between runs.
 */
#define LEAST_WIDTH	0.007
/* Inverting Student's distribution is slow, and a comparison uses only a few tails. */
#define CACHED_TAILS	4

static int ascending(const void *a, const void *b)
{
	double x = *(const double *)a, y = *(const double *)b;

	return (x > y) - (x < y);
}

void stats_sort(double *values, size_t nr)
{
	qsort(values, nr, sizeof(*values), ascending);
}

double stats_quantile(double *values, size_t nr, double share)
{
	double at = share * (nr - 1);
	size_t below = at;

	stats_sort(values, nr);
	if (below + 1 == nr)
		return values[below];
	return values[below] + (at - below) * (values[below + 1] - values[below]);
}

double stats_median(double *values, size_t nr)
{
	return stats_quantile(values, nr, 0.5);
}

double stats_median_const(const double *values, size_t nr)
{
	double *copy = mem_resize(NULL, nr, sizeof(*copy));
	double median = stats_median(memcpy(copy, values, nr * sizeof(*copy)), nr);

	mem_free(copy);
	return median;
}

struct estimate stats_mean(double *values, size_t nr, size_t cut)
{
	size_t kept = nr - 2 * cut, i;
	double sum = 0, mean, squares = 0;

	stats_sort(values, nr);
	for (i = cut; i < nr - cut; i++)
		sum += values[i];
	if (kept < 2)
		return (struct estimate){ .centre = sum };

	/* The error is from the Winsorised variance: a value that was cut counts as the nearest. */
	mean = (sum + cut * (values[cut] + values[nr - cut - 1])) / nr;
	for (i = 0; i < nr; i++)
		squares += pow(values[clamp_t(size_t, i, cut, nr - cut - 1)] - mean, 2);
	return (struct estimate){ sum / kept, sqrt(squares / kept / (kept - 1)), kept - 1 };
}

struct estimate stats_trimmed(double *values, size_t nr)
{
	return stats_mean(values, nr, nr / 5);
}

/* The degrees of freedom come from the Welch-Satterthwaite equation. */
struct estimate stats_sum(struct estimate a, struct estimate b)
{
	struct estimate sum = { a.centre + b.centre, hypot(a.error, b.error), 0 };

	if (!a.freedom || !b.freedom)
		return sum;
	if (!sum.error)
		sum.freedom = a.freedom + b.freedom;
	else
		sum.freedom = 1 / (pow(a.error / sum.error, 4) / a.freedom +
				   pow(b.error / sum.error, 4) / b.freedom);
	return sum;
}

/* Within a stratum the order of measuring is kept. */
static int by_stratum(const void *a, const void *b)
{
	const struct stratified *x = *(void *const *)a, *y = *(void *const *)b;

	return (x->stratum > y->stratum) - (x->stratum < y->stratum) ?: (x > y) - (x < y);
}

struct strata {
	struct stratified *medians;
	size_t nr;
	/* From each value to the next one of its stratum. */
	double *steps;
	size_t nr_steps;
	/* The sum of the medians' variances, where that of one value is 1. */
	double weight;
};

static struct strata split(const struct stratified *values, size_t nr)
{
	const struct stratified **sorted = mem_alloc(nr, sizeof(*sorted));
	double *members = mem_alloc(nr, sizeof(*members));
	struct strata strata = {};
	size_t size = 0, i;

	for (i = 0; i < nr; i++)
		sorted[i] = &values[i];
	qsort(sorted, nr, sizeof(*sorted), by_stratum);
	for (i = 0; i < nr; i++) {
		if (size)
			*mem_push(strata.steps, strata.nr_steps) =
				sorted[i]->value - members[size - 1];
		members[size++] = sorted[i]->value;
		if (i + 1 < nr && sorted[i + 1]->stratum == sorted[i]->stratum)
			continue;
		*mem_push(strata.medians, strata.nr) =
			(struct stratified){ sorted[i]->stratum, stats_median(members, size) };
		/* The median of two is their mean. Beyond, it varies up to pi/2 times as much. */
		strata.weight += (size > 2 ? M_PI_2 : 1) / size;
		size = 0;
	}
	mem_free(members);
	mem_free(sorted);
	return strata;
}

size_t stats_medians(const struct stratified *values, size_t nr, struct stratified **medians)
{
	struct strata strata = split(values, nr);

	mem_free(strata.steps);
	*medians = strata.medians;
	return strata.nr;
}

/*
 * This is the stratified mean. The variance within strata is estimated from successive differences,
 * since a slow drift hardly moves those.
 */
struct estimate stats_strata(const struct stratified *values, size_t nr)
{
	struct strata strata = split(values, nr);
	struct estimate estimate = {};

	if (strata.nr_steps) {
		estimate = stats_trimmed(strata.steps, strata.nr_steps);
		/* A step has twice the variance of a value. */
		estimate.error *= sqrt(strata.nr_steps / 2.0 * strata.weight) / strata.nr;
	}
	estimate.centre = 0;
	for_each_in(median, strata.medians, strata.nr)
		estimate.centre += median->value / strata.nr;
	mem_free(strata.medians);
	mem_free(strata.steps);
	return estimate;
}

/* For whole degrees of freedom the distribution is a finite series in cos(theta). */
double stats_t_tail(double t, double freedom)
{
	int n = clamp_t(double, round(freedom), 1, MAX_FREEDOM), k;
	double theta = atan(t / sqrt(n)), c = cos(theta), term = n % 2 ? c : 1, sum = 0;

	for (k = n % 2; k <= n - 2; k += 2) {
		sum += term;
		term *= c * c * (k + 1) / (k + 2);
	}
	sum *= sin(theta);
	return fmax(0, (1 - (n % 2 ? (theta + sum) / M_PI_2 : sum)) / 2);
}

/* Invert stats_t_tail() by bisection. */
double stats_t(double tail, double freedom)
{
	static struct known { double tail, t; } cache[MAX_FREEDOM + 1][CACHED_TAILS];
	int n = clamp_t(double, round(freedom), 1, MAX_FREEDOM), i;
	double low = 0, high = 1e9;

	for_each_in(known, cache[n], CACHED_TAILS)
		if (known->tail == tail)
			return known->t;
	for (i = 0; i < 64; i++) {
		double middle = (low + high) / 2;

		if (stats_t_tail(middle, n) > tail)
			low = middle;
		else
			high = middle;
	}
	memmove(&cache[n][1], &cache[n][0], (CACHED_TAILS - 1) * sizeof(cache[n][0]));
	cache[n][0] = (struct known){ tail, high };
	return high;
}

double stats_replica(const struct replica *replica)
{
	return log(stats_median_const(replica->ns, replica->nr));
}

struct stratified *stats_replicas(const struct result *result)
{
	struct stratified *values = mem_alloc(result->nr_replicas, sizeof(*values));
	size_t i;

	for (i = 0; i < result->nr_replicas; i++)
		values[i] = (struct stratified){ result->replicas[i].placement,
						 stats_replica(&result->replicas[i]) };
	return values;
}

struct estimate stats_result(const struct result *result)
{
	struct stratified *values = stats_replicas(result);
	size_t nr = result->nr_replicas, i;
	double *plain = mem_alloc(nr, sizeof(*plain));
	struct estimate estimate = {};
	bool placed = false;

	for (i = 0; i < nr; i++) {
		plain[i] = values[i].value;
		placed |= values[i].stratum != values[0].stratum;
	}
	if (placed)
		estimate = stats_strata(values, nr);
	/* Placements that were not repeated cannot be told from noise. */
	if (!estimate.freedom)
		estimate = stats_trimmed(plain, nr);
	mem_free(values);
	mem_free(plain);
	return estimate;
}

/* The interval is computed in logarithms, so that it is a ratio and never reaches zero. */
void stats_summarise(struct result *result)
{
	struct estimate estimate = stats_result(result);
	double width = log(BLIND_FACTOR);

	if (estimate.freedom)
		width = fmax(stats_t(TAIL_95, estimate.freedom) * estimate.error, LEAST_WIDTH);
	result->ns = exp(estimate.centre);
	result->ns_low = exp(estimate.centre - width);
	result->ns_high = exp(estimate.centre + width);
}

double stats_typical_ghz(const struct report *reports, size_t nr_reports)
{
	double *rates = NULL, median;
	size_t nr = 0;

	for_each_in(report, reports, nr_reports)
		for_each_result(result, report)
			if (result->ghz > 0 && result->quality != QUALITY_EMULATED)
				*mem_push(rates, nr) = result->ghz;
	median = nr ? stats_median(rates, nr) : 0;
	mem_free(rates);
	return median;
}
