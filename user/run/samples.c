// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include "base/memory.h"
#include "result/stats.h"
#include "run/samples.h"
#include "run/unsteady.h"

/* Samples kept of one arm in one visit. Beyond this, a new one replaces an old one at random. */
#define MAX_POINTS	64
/* Two latency probes agree this well, unless one was interrupted or the clock moved. */
#define AGREEMENT	0.015
/* Over a long sample the clock does move, and the probes see only its ends. */
#define LONG_NS		200000
#define LONG_AGREEMENT	0.05

static double net_ns(const struct kb_clock *clock, u64 ticks)
{
	return fmax((double)ticks - clock->cost, 0.5) * 1e6 / clock->khz;
}

static struct point to_point(const struct kb_reply *reply, const struct kb_sample *sample)
{
	const struct kb_probe *probes[] = { &sample->before, &sample->after };
	u32 calls = max_t(u32, probes[0]->calls, probes[1]->calls);
	u32 window = max_t(u32, probes[0]->window, probes[1]->window);
	const struct kb_clock *clock = &reply->clock;
	double ns = net_ns(clock, sample->ticks), ghz[2];
	struct point point = { .ns = ns / reply->ops, .preempted = sample->preempted };
	struct core_state *core = &point.core;
	int i;

	for (i = 0; i < 2; i++)
		ghz[i] = reply->probe_clocks / net_ns(clock, probes[i]->latency);
	/* An interrupted latency probe looks like a slow clock, and so like a very fast core. */
	point.ghz = fmax(ghz[0], ghz[1]);
	if (sample->preempted ||
	    fabs(ghz[0] / ghz[1] - 1) > (ns > LONG_NS ? LONG_AGREEMENT : AGREEMENT))
		return point;

	point.ghz = (ghz[0] + ghz[1]) / 2;
	for (i = 0; i < 2; i++)
		core->rates[i] = reply->probe_slots / ghz[i] / net_ns(clock, probes[i]->throughput);
	if (reply->probe_calls)
		core->costs[GATE_CALL] = net_ns(clock, calls) * point.ghz / reply->probe_calls;
	if (window)
		core->costs[GATE_WINDOW] =
			100 * net_ns(clock, window) * point.ghz / reply->probe_clocks;
	return point;
}

void series_teach_gate(const struct kb_reply *reply, struct gate *gate)
{
	for_each_in(sample, reply->samples, reply->nr_samples) {
		struct point point = to_point(reply, sample);

		gate_add(gate, &point.core);
	}
}

static bool is_admitted(const struct series *series, const struct point *point)
{
	if (series->gate)
		return gate_admits(series->gate, &point->core);
	return !series->threaded || !point->preempted;
}

/* Which visits a count or a summary is of. */
enum selection { QUIET_VISITS, SHARED_VISITS, ALL_VISITS };

static bool is_selected(const struct visit *visit, enum selection selection)
{
	return selection == ALL_VISITS ||
	       (selection == QUIET_VISITS ? visit->quiet : visit->shared);
}

/* The visits to each placement, to be freed. */
static size_t *count_by_placement(const struct series *series, enum selection selection)
{
	size_t *counts = mem_alloc(series->nr_placements, sizeof(*counts));

	for_each_in(visit, series->visits, series->nr)
		counts[visit->placement] += is_selected(visit, selection);
	return counts;
}

/* How many visits every placement has had. */
static size_t coverage(const struct series *series, enum selection selection)
{
	size_t *counts = count_by_placement(series, selection), least = counts[0];

	for_each_in(count, counts, series->nr_placements)
		least = min_t(size_t, least, *count);
	mem_free(counts);
	return least;
}

u32 series_next_placement(const struct series *series, bool hopes_for_quiet)
{
	u32 nr = series->nr_placements, best, step;
	size_t *counts;

	if (nr == 1 || !series->nr)
		return 0;
	counts = count_by_placement(series, hopes_for_quiet ? QUIET_VISITS : SHARED_VISITS);
	/* Among equals take the next in turn, so that a shared core covers them all too. */
	best = (series->visits[series->nr - 1].placement + 1) % nr;
	for (step = 2; step <= nr; step++) {
		u32 placement = (series->visits[series->nr - 1].placement + step) % nr;

		if (counts[placement] < counts[best])
			best = placement;
	}
	mem_free(counts);
	return best;
}

void series_begin_visit(struct series *series, u32 round, u32 placement)
{
	*mem_push(series->visits, series->nr) =
		(struct visit){ .round = round, .placement = placement };
}

/* An arm's points stand together, since a visit finishes one arm before the next. */
void series_add(struct series *series, u32 arm, const struct kb_reply *reply)
{
	struct visit *visit = &series->visits[series->nr - 1];

	for_each_in(sample, reply->samples, reply->nr_samples) {
		struct point point = to_point(reply, sample);

		point.arm = arm;
		if (visit->nr < MAX_POINTS || visit->points[visit->nr - MAX_POINTS].arm != arm)
			*mem_push(visit->points, visit->nr) = point;
		else if (is_admitted(series, &point))
			visit->points[visit->nr - 1 -
				      kb_hash(sample - reply->samples, sample->ticks) %
				      MAX_POINTS] = point;
	}
}

/* The probes can miss a sibling, so of several samples at least two must be admitted. */
static bool is_arm_quiet(const struct series *series, const struct visit *visit, u32 arm)
{
	size_t nr = 0, admitted = 0;

	for_each_in(point, visit->points, visit->nr) {
		nr += point->arm == arm;
		admitted += point->arm == arm && is_admitted(series, point);
	}
	return admitted >= (nr > 1 ? 2 : 1);
}

static void judge_visit(struct series *series, struct visit *visit)
{
	u32 arm, nr_quiet = 0;

	for (arm = 0; arm < series->nr_arms; arm++)
		nr_quiet += is_arm_quiet(series, visit, arm);
	visit->quiet = nr_quiet == series->nr_arms;
	visit->shared = !nr_quiet;
	series->nr_quiet += visit->quiet;
}

bool series_end_visit(struct series *series)
{
	struct visit *visit = &series->visits[series->nr - 1];

	judge_visit(series, visit);
	/* Arms are compared visit by visit, so they have a use for every one. */
	if (visit->quiet || series->nr_arms > 1 ||
	    series->nr - series->nr_quiet <= SHARED_REPLICAS)
		return visit->quiet;
	mem_free(visit->points);
	series->nr--;
	return false;
}

void series_review(struct series *series)
{
	series->nr_quiet = 0;
	for_each_in(visit, series->visits, series->nr)
		judge_visit(series, visit);
}

static bool has_enough(const struct series *series, enum selection selection)
{
	size_t nr = 0;

	for_each_in(visit, series->visits, series->nr)
		nr += is_selected(visit, selection);
	/* A change between arms holds only as a mean over all placements. */
	return nr >= LEAST_REPLICAS && (series->nr_arms == 1 || coverage(series, selection));
}

bool series_is_quiet(const struct series *series)
{
	return (!series->gate && series->nr_quiet == series->nr) ||
	       has_enough(series, QUIET_VISITS);
}

bool series_is_balanced(const struct series *series)
{
	return has_enough(series, QUIET_VISITS) || has_enough(series, SHARED_VISITS);
}

/* A mean of quiet and shared visits would depend on how many there were of each. */
static enum selection best_selection(const struct series *series)
{
	if (series_is_quiet(series))
		return QUIET_VISITS;
	return has_enough(series, SHARED_VISITS) ? SHARED_VISITS : ALL_VISITS;
}

static bool is_used(const struct series *series, const struct point *point,
		    enum selection selection)
{
	return selection != QUIET_VISITS || is_admitted(series, point);
}

/* Of all arms, so that their times can be divided by each other. */
static double median_ghz(const struct series *series, enum selection selection)
{
	double *rates = NULL, median;
	size_t nr = 0;

	for_each_in(visit, series->visits, series->nr)
		for_each_in(point, visit->points, visit->nr)
			if (is_selected(visit, selection) && is_used(series, point, selection))
				*mem_push(rates, nr) = point->ghz;
	median = stats_median(rates, nr);
	mem_free(rates);
	return median;
}

void series_summarise(const struct series *series, u32 arm, struct result *result)
{
	enum selection selection = best_selection(series);
	/* Turbo wanders from sample to sample, so bring them to one clock rate. */
	bool rescale = series->gate && selection == QUIET_VISITS && !series->memory_bound;

	result->ghz = median_ghz(series, selection);
	result->memory_bound = series->memory_bound;
	for_each_in(visit, series->visits, series->nr) {
		struct replica *replica;

		if (!is_selected(visit, selection))
			continue;
		replica = mem_push(result->replicas, result->nr_replicas);
		replica->round = visit->round + 1;
		replica->placement = series->nr_placements > 1 ? visit->placement + 1 : 0;
		replica->shared = !visit->quiet;
		for_each_in(point, visit->points, visit->nr)
			if (point->arm == arm && is_used(series, point, selection))
				*mem_push(replica->ns, replica->nr) =
					point->ns * (rescale ? point->ghz / result->ghz : 1);
	}
	stats_summarise(result);
}

double series_width(const struct series *series)
{
	struct result result = {};
	double width;

	series_summarise(series, 0, &result);
	width = doubt_is_wide(&result) ? INFINITY : result.ns_high / result.ns - 1;
	result_free_replicas(&result);
	return width;
}

void series_clear(struct series *series)
{
	for_each_in(visit, series->visits, series->nr)
		mem_free(visit->points);
	mem_free(series->visits);
	series->visits = NULL;
	series->nr = 0;
	series->nr_quiet = 0;
}
