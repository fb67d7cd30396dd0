// SPDX-License-Identifier: GPL-2.0-only
/*
 * Variances that are pooled across the rows of a table. Two or three boots give a poor estimate
 * of one row's variance, so each is shrunk towards that of the others.
 *
 * This is the moderated t-test of G. K. Smyth, "Linear models and empirical Bayes methods for
 * assessing differential expression in microarray experiments" (2004).
 */
#include <math.h>
#include "base/memory.h"
#include "compare/rows.h"

/* A floor for variances, since exact counts have none and 0 has no logarithm. */
#define LEAST_VARIANCE	1e-12
/*
 * A row whose deviation is this many times the pooled one keeps its own variance. Normal noise does
 * that to one row in 400 at most.
 */
#define OUTLIER_SIGMAS	3
/* A quarter of a normal distribution lies within this many deviations of its centre. */
#define QUARTER_SIGMAS	0.3186
/* For the derivatives of lgamma(), which libm lacks. They come out right to six digits. */
#define STEP		1e-3

/* The bias of the logarithm of a variance estimate: digamma(x) - log(x). */
static double log_bias(double freedom)
{
	double x = freedom / 2;

	return (lgamma(x + STEP) - lgamma(x - STEP)) / (2 * STEP) - log(x);
}

/* The variance of that logarithm: trigamma(x). */
static double log_variance(double freedom)
{
	double x = freedom / 2;

	return (lgamma(x + STEP) - 2 * lgamma(x) + lgamma(x - STEP)) / (STEP * STEP);
}

/*
 * Fit the prior by the method of moments, on the logarithms of the variances. The more that they
 * scatter beyond their sampling error, the fewer degrees of freedom the prior gets.
 */
struct variance variance_prior(const struct variance *variances, size_t nr)
{
	double *logs = mem_alloc(nr, sizeof(*logs)), chance = 0, total = 0, excess, most;
	struct variance prior = {};
	struct estimate mean;
	size_t used = 0;

	for_each_in(each, variances, nr) {
		if (!each->freedom)
			continue;
		logs[used++] = log(fmax(each->value, LEAST_VARIANCE)) - log_bias(each->freedom);
		chance += log_variance(each->freedom);
		total += each->freedom;
	}
	if (used > 2) {
		mean = stats_mean(logs, used, 0);
		excess = mean.error * mean.error * used - chance / used;
		/*
		 * The prior cannot know more than the other rows do. That leaves out the
		 * row itself, and one more for the effect of each boot that was fitted.
		 */
		most = fmin(total / used * (used - 2), MAX_FREEDOM);
		while (prior.freedom + 1 <= most && log_variance(prior.freedom + 1) >= excess)
			prior.freedom++;
		if (prior.freedom)
			prior.value = exp(mean.centre + log_bias(prior.freedom));
	}
	mem_free(logs);
	return prior;
}

struct variance variance_moderate(struct variance own, struct variance prior)
{
	double freedom = own.freedom + prior.freedom;
	double value = (own.value * own.freedom + prior.value * prior.freedom) / freedom;

	if (!prior.freedom || own.value > OUTLIER_SIGMAS * OUTLIER_SIGMAS * value)
		return own;
	return (struct variance){ value, freedom };
}

static double quarter_scale(const double *shifts, size_t nr, double centre)
{
	double *distances = mem_alloc(nr, sizeof(*distances)), scale;
	size_t i;

	for (i = 0; i < nr; i++)
		distances[i] = fabs(shifts[i] - centre);
	scale = stats_quantile(distances, nr, 0.25) / QUARTER_SIGMAS;
	mem_free(distances);
	return scale;
}

/*
 * Like the median absolute deviation, but from the lower quartile, so that it holds even if up to
 * three quarters of the rows really changed. Unchanged rows lie around zero or around the median.
 */
double unchanged_scatter(double *shifts, size_t nr)
{
	double centre = stats_median(shifts, nr);

	return fmin(quarter_scale(shifts, nr, 0), quarter_scale(shifts, nr, centre));
}
