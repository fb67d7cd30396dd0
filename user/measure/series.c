// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include "base/memory.h"
#include "measure/series.h"
#include "measure/stats.h"

/* A long fixed count adds time, but no longer adds knowledge. */
#define MAX_POINTS	64
/* Two latency probes agree this well, unless one was interrupted or the clock moved. */
#define AGREEMENT	0.015
/* Over a long sample the clock does move, and the probes see only its ends. */
#define LONG_NS		200000
#define LONG_AGREEMENT	0.05

void series_begin_take(struct series *series)
{
	mem_push(series->takes, series->nr);
}

static double net_ns(const struct kb_clock *clock, u64 ticks)
{
	return fmax((double)ticks - clock->cost, 0.5) * 1e6 / clock->khz;
}

static struct point to_point(const struct kb_reply *reply, const struct kb_sample *sample)
{
	const struct kb_probe *probes[] = { &sample->before, &sample->after };
	double ns = net_ns(&reply->clock, sample->ticks), ghz[2];
	struct point point = { .ns = ns / reply->ops };
	int i;

	for (i = 0; i < 2; i++)
		ghz[i] = reply->probe_clocks / net_ns(&reply->clock, probes[i]->latency);
	/* An interrupted latency probe looks like a slow clock, and so like a very fast core. */
	point.ghz = fmax(ghz[0], ghz[1]);
	if (sample->preempted ||
	    fabs(ghz[0] / ghz[1] - 1) > (ns > LONG_NS ? LONG_AGREEMENT : AGREEMENT))
		return point;

	point.ghz = (ghz[0] + ghz[1]) / 2;
	for (i = 0; i < 2; i++)
		point.rates[i] = reply->probe_slots / ghz[i] /
				 net_ns(&reply->clock, probes[i]->throughput);
	if (reply->probe_calls)
		point.call = net_ns(&reply->clock, max_t(u32, probes[0]->calls, probes[1]->calls)) *
			     point.ghz / reply->probe_calls;
	return point;
}

static bool is_kept(const struct point *point, const struct gate *gate)
{
	return !gate || (gate_admits(gate, point->rates[0]) && gate_admits(gate, point->rates[1]) &&
			 gate_admits_call(gate, point->call));
}

void series_teach_gate(const struct kb_reply *reply, struct gate *gate)
{
	for_each_in(sample, reply->samples, reply->nr_samples) {
		/* The probe before a sample is mostly the one after the last. */
		double rate = to_point(reply, sample).rates[1];

		if (rate)
			gate_add(gate, rate);
	}
	gate_learn(gate);
}

void series_add(struct series *series, const struct kb_reply *reply, struct gate *gate)
{
	struct take *take = &series->takes[series->nr - 1];
	u32 i;

	for (i = 0; i < reply->nr_samples; i++) {
		struct point point = to_point(reply, &reply->samples[i]);

		if (point.call)
			gate_add_call(gate, point.call);
		if (take->nr < MAX_POINTS)
			*mem_push(take->points, take->nr) = point;
		else if (is_kept(&point, gate))
			take->points[kb_hash(i, reply->samples[i].ticks) % MAX_POINTS] = point;
	}
	series_teach_gate(reply, gate);
}

/* A lone quiet sample among many may be luck. */
static bool take_is_kept(const struct take *take, const struct gate *gate)
{
	size_t kept = 0;

	for_each_in(point, take->points, take->nr)
		kept += is_kept(point, gate);
	return kept >= (take->nr > 2 ? 2 : 1);
}

void series_end_take(struct series *series, const struct gate *gate)
{
	struct take *take = &series->takes[series->nr - 1];

	if (take->nr && (series->nr <= 2 * LEAST_REPLICAS || take_is_kept(take, gate)))
		return;
	mem_free(take->points);
	series->nr--;
}

size_t series_quiet_takes(const struct series *series, const struct gate *gate)
{
	size_t nr = 0;

	for_each_in(take, series->takes, series->nr)
		nr += take_is_kept(take, gate);
	return nr;
}

static double median_ghz(const struct series *series, const struct gate *gate)
{
	double *rates = NULL, median;
	size_t nr = 0;

	for_each_in(take, series->takes, series->nr)
		for_each_in(point, take->points, take->nr)
			if (is_kept(point, gate))
				*mem_push(rates, nr) = point->ghz;
	median = stats_median(rates, nr);
	mem_free(rates);
	return median;
}

void series_summarise(const struct series *series, const struct gate *gate,
		      struct result *result)
{
	/* Turbo wanders from sample to sample, so bring them to one clock rate. */
	bool rescale = gate && !series->memory_bound;

	result->ghz = median_ghz(series, gate);
	result->memory_bound = series->memory_bound;
	for_each_in(take, series->takes, series->nr) {
		struct replica *replica;

		if (!take_is_kept(take, gate))
			continue;
		replica = mem_push(result->replicas, result->nr_replicas);
		for_each_in(point, take->points, take->nr)
			if (is_kept(point, gate))
				*mem_push(replica->ns, replica->nr) =
					point->ns * (rescale ? point->ghz / result->ghz : 1);
	}
	stats_summarise(result);
}

double series_width(const struct series *series, const struct gate *gate)
{
	struct result result = {};

	series_summarise(series, gate, &result);
	for_each_in(replica, result.replicas, result.nr_replicas)
		mem_free(replica->ns);
	mem_free(result.replicas);
	return result.ns_high / result.ns - 1;
}

void series_free(struct series *series)
{
	for_each_in(take, series->takes, series->nr)
		mem_free(take->points);
	mem_free(series->takes);
	*series = (struct series){};
}
