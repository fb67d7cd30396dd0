// SPDX-License-Identifier: GPL-2.0-only
/*
 * The sign test, which assumes nothing about the shape of the noise. A run is a stray if noise
 * takes it past the level midway through a change. A change passes if the runs before it and after
 * it both keep to their own side of that level more often than strays can explain.
 */
#include <math.h>
#include "history/sign_test.h"

/* The histogram starts at MIN_SIGMA, and each bin is 4% wider than the last. */
#define BINS_AN_OCTAVE	16
/* This many strays are assumed beyond those seen. If 4 are expected, none shows 2% of the time. */
#define UNSEEN_STRAYS	4
/* Two modes that lie closer than this are one hump of noise. */
#define MODE_SIGMAS	3
/* Strays are counted so far to either side of a change, which shows a rate of 1 in 100. */
#define STRAY_REACH	256

static size_t bin_of(double distance)
{
	return fmin(BINS_AN_OCTAVE * log2(fmax(distance / MIN_SIGMA, 1)), JUMP_BINS - 1);
}

void jumps_add(struct jumps *jumps, const double *values, size_t nr)
{
	size_t i;

	for (i = 1; i < nr; i++)
		jumps->bins[bin_of(fabs(values[i] - values[i - 1]))]++;
	jumps->nr += nr - 1;
}

/*
 * The share of jumps longer than @distance. It is never 0, since an unseen jump may still happen.
 */
static double share_beyond(const struct jumps *jumps, double distance)
{
	double nr = 1;
	size_t bin;

	for (bin = bin_of(distance); bin < JUMP_BINS; bin++)
		nr += jumps->bins[bin];
	return nr / (jumps->nr + 1);
}

static double count_jumps(const double *values, size_t first, size_t end, double distance)
{
	size_t nr = 0;

	while (++first < end)
		nr += fabs(values[first] - values[first - 1]) > distance;
	return nr;
}

/*
 * Convert a rate of jumps between successive runs to a rate of strays. Counting jumps needs no
 * level, so wander and other changes do not disturb it. If a share p of the runs stray, then 2p of
 * them jump in normal noise, and 2p(1 - p) if the strays are a second mode.
 */
static double stray_rate(double jump_rate, struct split split)
{
	if (fabs(split.size) < MODE_SIGMAS * split.sigma)
		return jump_rate / 2;
	return (1 - sqrt(fmax(1 - 2 * jump_rate, 0))) / 2;
}

/* Minus the logarithm of Chernoff's bound on the chance of @hits or more in @nr tries. */
static double binomial_evidence(double hits, double nr, double rate)
{
	double misses = nr - hits;

	if (hits <= nr * rate)
		return 0;
	return hits * log(hits / (nr * rate)) +
	       (misses ? misses * log(misses / (nr * (1 - rate))) : 0);
}

double sign_test(const double *values, size_t nr, struct split split, const struct jumps *jumps)
{
	/* The difference of two runs spreads sqrt(2) times as far as one run does. */
	double distance = M_SQRT2 * fabs(split.size) / 2, midway = split.before + split.size / 2;
	size_t first = split.middle - min_t(size_t, split.middle, STRAY_REACH);
	size_t end = min_t(size_t, split.middle + STRAY_REACH, nr);
	size_t bounds[] = { split.first, split.middle, split.end }, side, i;
	double gaps = end - first - 2, evidence = INFINITY, rate;
	double seen = count_jumps(values, first, split.middle, distance) +
		      count_jumps(values, split.middle, end, distance);

	/* The machine's other series may show strays that this one is too short to show. */
	rate = fmin(share_beyond(jumps, distance),
		    (seen + 2 * UNSEEN_STRAYS) / (gaps + 2 * UNSEEN_STRAYS));
	/* Strays are few, so their count is taken a standard error higher. Each jumps twice. */
	rate = fmax(rate, (seen + sqrt(2 * seen)) / gaps);

	for (side = 0; side < 2; side++) {
		double runs = bounds[side + 1] - bounds[side], hits = 0;
		/* One side may be much noisier than the other. */
		double own = count_jumps(values, bounds[side], bounds[side + 1], distance) / runs;
		double strays = stray_rate(fmax(rate, own), split);

		for (i = bounds[side]; i < bounds[side + 1]; i++)
			hits += ((values[i] - midway) * split.size > 0) == side;
		evidence = fmin(evidence, binomial_evidence(hits, runs, strays));
	}
	return evidence;
}
