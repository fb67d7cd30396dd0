// SPDX-License-Identifier: GPL-2.0-only
/*
 * Decide whether the slow steps in a trace are the variant's own deferred work or interruptions.
 * Its own work recurs after a number of calls. Interruptions recur with time, so they strike the
 * control, a loop of empty calls, just as often.
 *
 * A run of slow steps is a spike. Spikes are examined in classes by size, from the largest down,
 * until one class proves to be the variant's or too little time is left to matter.
 */
#include <math.h>
#include "base/memory.h"
#include "result/stats.h"
#include "run/bursts.h"

/* A busy sibling can double a step's time, so only one this many times the median is a spike. */
#define SPIKE		2.5
/* A spike lasts until the steps are back under this many times the median. */
#define CALM		1.5
/*
 * Whatever interrupts a variant also takes its caches. A spike that begins within this many steps
 * is that aftermath, unless one of its steps is longer than cache misses can make it.
 */
#define AFTERMATH_STEPS	2
#define AFTERMATH_NS	250e3
/* Bursts that add less than this share are left out. Timer ticks alone add up to 1%. */
#define LEAST_SHARE	0.03
/* A class holds the spikes down to a third of its typical size. */
#define CLASS_WIDTH	3
/* Three equal gaps make a period. They may differ by this share, or by one step. */
#define PERIODIC_SPIKES	4
#define PERIOD_SLACK	0.02
/* Otherwise the variant must have more spikes than the control by this many deviations. */
#define SIGMAS		3
/* A class is dismissed once it has been absent for one horizon per spike, up to this many. */
#define MOST_HORIZONS	4
/*
 * A sample aims to span this many steps, or this many random bursts. Its count of bursts is then
 * off by about 1/32 or 1/sqrt(32).
 */
#define ENOUGH		32
/* With fewer random bursts in a sample, the median of such samples is well below their mean. */
#define FEWEST_RANDOM	8
/* Steps that scatter by more can have a median that is over LEAST_SHARE from their mean. */
#define MOST_SCATTER	0.2
/* The steps in a block. It is odd, so that the median is a real step, as that of a visit is. */
#define BLOCK		31
/* With fewer calls in a step, a burst shows as a spike, and unevenness may be a sibling's. */
#define FEWEST_CALLS	8
/* A quartile needs so many values. */
#define FEWEST_BLOCKS	4

/* A stretch of slow steps: where it begins, their excess over the median, and the longest. */
struct spike {
	size_t at;
	double excess, peak;
};

struct spikes {
	struct spike *at;
	size_t nr;
	/* The median step, and the sum of the spikes' excess over it. */
	double base, excess;
};

static struct spikes find_spikes(const double *steps, size_t nr)
{
	struct spikes spikes = { .base = nr ? stats_median_const(steps, nr) : 0 };
	struct spike *spike = NULL;
	size_t i;

	for (i = 0; i < nr; i++) {
		if (steps[i] <= CALM * spikes.base)
			spike = NULL;
		if (steps[i] <= SPIKE * spikes.base)
			continue;
		if (!spike) {
			spike = mem_push(spikes.at, spikes.nr);
			spike->at = i;
		}
		spike->excess += steps[i] - spikes.base;
		spike->peak = fmax(spike->peak, steps[i]);
		spikes.excess += steps[i] - spikes.base;
	}
	return spikes;
}

static bool follows_absence(const struct step_trace *trace, const struct spike *spike)
{
	size_t back;

	for (back = 0; back <= min_t(size_t, AFTERMATH_STEPS, spike->at); back++)
		if (trace->absences[spike->at - back])
			return true;
	return false;
}

/*
 * Drop the spikes that follow a known absence. One that follows a spike of the control is added
 * to that, which then has the size that the same interruption has when it strikes a step.
 * Returns the excess that was taken from @own.
 */
static double remove_aftermaths(const struct step_trace *trace, struct spikes *own,
				struct spikes *control)
{
	size_t first = trace->nr - trace->nr_controls, next = 0, kept = 0;
	double removed = 0;

	for_each_in(spike, own->at, own->nr) {
		bool mild = spike->peak - own->base < AFTERMATH_NS;

		while (next < control->nr &&
		       first + control->at[next].at + AFTERMATH_STEPS < spike->at)
			next++;
		if (mild && next < control->nr && first + control->at[next].at < spike->at) {
			control->at[next].excess += spike->excess;
		} else if (!mild || !follows_absence(trace, spike)) {
			own->at[kept++] = *spike;
			continue;
		}
		removed += spike->excess;
	}
	own->nr = kept;
	return removed;
}

/*
 * The smallest spike in the next class under @ceiling. The class is set by the spike at which the
 * largest ones add up to @enough. Returns 0 if all of them add up to less.
 */
static double least_of_class(const struct spikes *spikes, double ceiling, double enough)
{
	double *sizes = NULL, least = 0;
	size_t nr = 0;

	for_each_in(spike, spikes->at, spikes->nr)
		if (spike->excess < ceiling)
			*mem_push(sizes, nr) = spike->excess;
	if (nr)
		stats_sort(sizes, nr);
	while (nr-- && !least) {
		enough -= sizes[nr];
		if (enough <= 0)
			least = sizes[nr] / CLASS_WIDTH;
	}
	mem_free(sizes);
	return least;
}

/* The spikes of one range of sizes. */
struct spike_class {
	size_t nr;
	double excess;
	/* The spikes since the control began: in the steps, and in as much time of the control. */
	double own, control;
	/* In steps: the longest stretch without one, and their period, or 0 if they have none. */
	double longest_gap, period;
};

/* The mean of the gaps near their median, if three in four are. */
static double find_period(double *gaps, size_t nr)
{
	double median, sum = 0;
	size_t near = 0;

	if (nr + 1 < PERIODIC_SPIKES)
		return 0;
	median = stats_median(gaps, nr);
	for_each_in(gap, gaps, nr) {
		if (fabs(*gap - median) <= fmax(1, PERIOD_SLACK * median)) {
			sum += *gap;
			near++;
		}
	}
	return 4 * near >= 3 * nr ? sum / near : 0;
}

static struct spike_class describe(const struct step_trace *trace, const struct spikes *own,
				   const struct spikes *control, double least, double ceiling)
{
	struct spike_class class = {};
	size_t last = 0, nr_gaps = 0;
	double *gaps = NULL;

	for_each_in(spike, own->at, own->nr) {
		if (spike->excess < least || spike->excess >= ceiling)
			continue;
		if (class.nr++)
			*mem_push(gaps, nr_gaps) = spike->at - last;
		class.longest_gap = fmax(class.longest_gap, spike->at - last);
		class.excess += spike->excess;
		class.own += spike->at >= trace->nr - trace->nr_controls;
		last = spike->at;
	}
	class.longest_gap = fmax(class.longest_gap, trace->nr - last);
	class.period = find_period(gaps, nr_gaps);
	mem_free(gaps);
	for_each_in(spike, control->at, control->nr)
		if (spike->excess >= least && spike->excess < ceiling)
			class.control += own->base / control->base;
	return class;
}

static bool is_own(const struct spike_class *class)
{
	if (class->period && class->own + 1 >= PERIODIC_SPIKES && class->own > 4 * class->control)
		return true;
	/* The control halves the pace, so a timer's period in steps would not have lasted. */
	if (class->period > BLOCK && class->own >= 2 * PERIODIC_SPIKES &&
	    2 * class->own >= class->nr)
		return true;
	/* The normal approximation for the difference of two Poisson counts. */
	return class->own >= 1.5 * class->control && class->own &&
	       class->own - class->control >= SIGMAS * sqrt(class->own + class->control);
}

static bool is_noise(const struct spike_class *class, size_t horizon, bool last)
{
	if (last)
		return class->control || class->longest_gap >= horizon;
	return class->period <= BLOCK && class->control > 1.5 && class->own < 1.5 * class->control;
}

/* Spikes that stop coming were a pause of the host, or work done only while a structure grew. */
static bool has_ceased(const struct spike_class *class, size_t horizon)
{
	return class->longest_gap >= fmax(fmin(1 + class->nr, MOST_HORIZONS) * horizon,
					  2 * class->period);
}

/*
 * Bursts that come every few steps make no spikes. But in nearly every block of steps they move
 * the mean away from the median, or make the steps scatter. A sibling does so only in the blocks
 * where it comes or goes.
 */
static bool is_uneven(const struct step_trace *trace, double base)
{
	size_t nr = trace->nr / BLOCK, i;
	double *skews = mem_alloc(nr, sizeof(*skews)), *squares = mem_alloc(nr, sizeof(*squares));
	bool uneven;

	for (i = 0; i < nr; i++) {
		const double *block = trace->steps + i * BLOCK;
		double median = stats_median_const(block, BLOCK), skew = 0;

		for_each_in(step, block, BLOCK) {
			double off = *step > SPIKE * base ? 0 : *step / median - 1;

			skew += off / BLOCK;
			squares[i] += off * off / BLOCK;
		}
		skews[i] = fabs(skew);
	}
	uneven = nr >= FEWEST_BLOCKS && (stats_quantile(skews, nr, 0.25) > LEAST_SHARE ||
					 sqrt(stats_quantile(squares, nr, 0.25)) > MOST_SCATTER);
	mem_free(skews);
	mem_free(squares);
	return uneven;
}

/* Any stretch of a whole number of periods holds the same number of bursts. */
static void set_span(struct bursts *bursts, const struct spike_class *class, size_t nr_steps)
{
	double gap = class->period ?: (double)nr_steps / class->nr;

	bursts->finding = BURSTS_FOUND;
	bursts->span = gap * (class->period ? ceil(ENOUGH / gap) : ENOUGH);
	bursts->least_span = gap * (class->period ? 1 : FEWEST_RANDOM);
}

struct bursts bursts_find(const struct step_trace *trace, size_t horizon, bool last)
{
	struct spikes own = find_spikes(trace->steps, trace->nr);
	struct spikes control = find_spikes(trace->controls, trace->nr_controls);
	double ceiling = INFINITY, least;
	struct bursts bursts = {};

	for_each_in(step, trace->steps, trace->nr)
		bursts.mean += *step / trace->nr;
	bursts.calm_mean = bursts.mean - own.excess / trace->nr;
	bursts.mean -= remove_aftermaths(trace, &own, &control) / trace->nr;
	if (control.nr)
		bursts.noise = control.excess / control.base / trace->nr_controls;

	while (!bursts.finding &&
	       (least = least_of_class(&own, ceiling, LEAST_SHARE * own.base * trace->nr))) {
		struct spike_class class = describe(trace, &own, &control, least, ceiling);

		if (is_own(&class) && !has_ceased(&class, horizon))
			set_span(&bursts, &class, trace->nr);
		else if (has_ceased(&class, horizon) || is_noise(&class, horizon, last))
			bursts.mean -= class.excess / trace->nr;
		else
			bursts.finding = BURSTS_UNDECIDED;
		ceiling = least;
	}
	if (!bursts.finding && trace->step_ops >= FEWEST_CALLS && is_uneven(trace, own.base)) {
		bursts.finding = BURSTS_FOUND;
		bursts.span = ENOUGH;
		bursts.least_span = FEWEST_RANDOM;
	}
	mem_free(own.at);
	mem_free(control.at);
	return bursts;
}
