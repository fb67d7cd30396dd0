/* SPDX-License-Identifier: GPL-2.0-only */
/* Seeded series of logarithms, with the kinds of noise that nightly results have. */
#ifndef KBENCH_TEST_SIMULATED_SERIES_H
#define KBENCH_TEST_SIMULATED_SERIES_H

#include "random.h"

struct noise {
	const char *name;
	/* The standard deviations of the independent noise and of the wander. */
	double sigma, wander;
	/* The share of the wander that is left a run later. At 1 it is a random walk. */
	double memory;
	/* The shares of runs that are up to 30% slower, and that lie in a mode 5% up. */
	double outliers, second_mode;
	bool heavy_tails;
	/* The noise is four times as large from a random run on. */
	bool worsens;
};

static const struct noise normal_noise = { "normal", 0.004 };
static const struct noise heavy_tails = { "heavy tails", 0.003, .heavy_tails = true };
static const struct noise two_modes = { "two modes", 0.003, .second_mode = 0.5 };
static const struct noise rare_mode = { "a rare mode", 0.003, .second_mode = 0.05 };
static const struct noise outliers = { "outliers", 0.003, .outliers = 0.05 };
static const struct noise wide_noise = { "1.5% of noise", 0.015, .outliers = 0.02 };
static const struct noise worsening = { "noise that worsens", 0.004, .worsens = true };
static const struct noise slow_wander = { "slow wander", 0.005, 0.005, 0.98, 0.02 };
static const struct noise fast_wander = { "fast wander", 0.005, 0.005, 0.9, 0.02 };
static const struct noise wide_wander = { "1% of wander", 0.003, 0.01, 0.95, 0.02 };
static const struct noise random_walk = { "a random walk", 0.005, 0.0003, 1, 0.02 };

static inline void simulate_series(double *values, size_t nr, const struct noise *noise, u64 *state)
{
	double kick = noise->wander * (noise->memory < 1 ? sqrt(1 - pow(noise->memory, 2)) : 1);
	double level = noise->wander * normal(state), worse = nr * uniform(state);

	for (size_t run = 0; run < nr; run++) {
		double z = normal(state);

		/* Student's t, with three degrees of freedom. */
		if (noise->heavy_tails)
			z /= sqrt((pow(normal(state), 2) + pow(normal(state), 2) +
				   pow(normal(state), 2)) / 3);
		if (noise->worsens && run > worse)
			z *= 4;
		if (kick)
			level = noise->memory * level + kick * normal(state);
		values[run] = 3 + level + noise->sigma * z;
		if (uniform(state) < noise->outliers)
			values[run] += 0.3 * uniform(state);
		if (uniform(state) < noise->second_mode)
			values[run] += 0.05;
	}
}

/* The series leaves its level after the run @from, and has changed by @share at the run @to. */
static inline void add_change(double *values, size_t nr, size_t from, size_t to, double share)
{
	for (size_t run = from + 1; run < nr; run++)
		values[run] += log1p(share) * fmin(1, (double)(run - from) / (to - from));
}

#endif
