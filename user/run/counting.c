// SPDX-License-Identifier: GPL-2.0-only
/* Count perf events for a result. An empty sample is counted too, and subtracted. */
#include <float.h>
#include <math.h>
#include "base/memory.h"
#include "result/stats.h"
#include "run/counting.h"

/* A sample is long beside the cost of reading a counter, yet mostly fits between timer ticks. */
#define SAMPLE_NS	100000
/* This many give a median and quartiles that one interrupt does not move. */
#define NR_SAMPLES	7
/* Exact counts that vary are sampled until their mean's error is half of the promised 0.1%. */
#define EXACT_ERROR	0.0005
/* Sampling also ends after about 13 million instructions, or 0.1 s in an emulator. */
#define MOST_REQUESTS	4

/* Medians are used, since an occasional sample also holds the events of an interrupt. */
static void reduce(const struct kb_count *count, const struct kb_reply *reply,
		   struct counter *counter)
{
	double full[KBENCH_MAX_SAMPLES], empty[KBENCH_MAX_SAMPLES];
	u32 i, nr = reply->nr_samples;

	for (i = 0; i < nr; i++) {
		full[i] = count->full[i];
		empty[i] = count->empty[i];
	}
	counter->per_op = fmax(stats_median(full, nr) - stats_median(empty, nr), 0) / reply->ops;
	counter->error = (stats_quantile(full, nr, 0.75) - stats_quantile(full, nr, 0.25)) /
			 2 / reply->ops;
	counter->running = 1;
}

static bool is_exact(const struct counting *counting, const struct side *side, struct kb_event id)
{
	return counting->pmu.icount && !strcmp(side->name, "kernel") &&
	       id.type == PERF_TYPE_HARDWARE && id.config == PERF_COUNT_HW_INSTRUCTIONS;
}

/* Add each sample's count for one operation to @values. */
static void collect(const struct kb_count *count, const struct kb_reply *reply, double **values,
		    size_t *nr)
{
	u32 i;

	for (i = 0; i < reply->nr_samples && !count->error; i++)
		*mem_push(*values, *nr) =
			((double)count->full[i] - (double)count->empty[i]) / reply->ops;
}

/*
 * No interrupt is in an exact count, so a sample that stands out holds work that the operation
 * put off, or harder input. That belongs in the figure, which is therefore the mean.
 */
static int reduce_exact(struct side *side, const struct workload *workload, struct kb_order order,
			u32 slot, const struct kb_reply *first, struct counter *counter)
{
	struct estimate mean;
	struct kb_reply reply;
	double *values = NULL;
	int requests = 0, err = 0;
	size_t nr = 0;

	collect(&first->counts[slot], first, &values, &nr);
	order.events[0] = order.events[slot];
	order.nr_events = 1;
	order.nr_samples = KBENCH_MAX_SAMPLES;
	while (!err) {
		mean = stats_mean(values, nr, 0);
		if ((nr > 1 && mean.error <= EXACT_ERROR * mean.centre) ||
		    requests++ == MOST_REQUESTS)
			break;
		err = side->run(side, workload, &order, &reply);
		if (!err)
			collect(reply.counts, &reply, &values, &nr);
	}
	mem_free(values);
	/* Equal samples leave an error of the last bits, which a result file may not hold. */
	if (mean.error < FLT_EPSILON * fabs(mean.centre))
		mean.error = 0;
	*counter = (struct counter){
		.per_op = fmax(mean.centre, 0), .error = mean.error, .running = 1,
	};
	return err;
}

/* Put the events from @first on into one pass, keeping ratios together. Returns the next event. */
static size_t fill_pass(const struct counting *counting, size_t first, struct kb_order *order,
			size_t *indices)
{
	const struct events *events = counting->events;
	size_t most = counting->at_once ?: KBENCH_MAX_EVENTS, i;

	order->nr_events = 0;
	for (i = first; i < events->nr; i++) {
		size_t needed = 1 + (i + 1 < events->nr && events->at[i + 1].follows);

		if (!events->at[i].follows && order->nr_events && order->nr_events + needed > most)
			break;
		if (counting->errs[i])
			continue;
		indices[order->nr_events] = i;
		order->events[order->nr_events++] = event_on(events->at[i].id, &counting->pmu);
	}
	return i;
}

static bool is_crowded(const struct kb_order *order, const struct kb_reply *reply)
{
	u32 i;

	for (i = 0; i < order->nr_events; i++)
		if (reply->counts[i].error == ENOSPC)
			return true;
	return false;
}

int counting_take(struct counting *counting, struct side *side, const struct workload *workload,
		  struct kb_order order, struct result *result)
{
	size_t indices[KBENCH_MAX_EVENTS], first, next, i;
	struct kb_reply reply;
	int err;

	order.nr_samples = NR_SAMPLES;
	order.sample_ns = SAMPLE_NS;
	result->nr_counters = counting->events->nr;
	mem_new(result->counters, result->nr_counters);

	for (first = 0; first < counting->events->nr; first = next) {
		next = fill_pass(counting, first, &order, indices);
		if (!order.nr_events)
			continue;
		err = side->run(side, workload, &order, &reply);
		if (err)
			return err;
		if (is_crowded(&order, &reply) && order.nr_events > 1 && counting->at_once != 1) {
			counting->at_once = order.nr_events > 2 ? order.nr_events - 1 : 1;
			next = first;
			continue;
		}
		for (i = 0; i < order.nr_events; i++) {
			struct counter *counter = &result->counters[indices[i]];

			counting->errs[indices[i]] = reply.counts[i].error;
			counting->moved[indices[i]] |= reply.counts[i].total;
			if (reply.counts[i].error || !reply.nr_samples)
				continue;
			if (is_exact(counting, side, order.events[i]))
				err = reduce_exact(side, workload, order, i, &reply, counter);
			else
				reduce(&reply.counts[i], &reply, counter);
			if (err)
				return err;
		}
	}
	return 0;
}

void counting_finish(struct counting *counting, struct result *result)
{
	size_t i;

	for (i = 0; i < result->nr_counters; i++) {
		const struct event *event = &counting->events->at[i];
		struct counter *counter = &result->counters[i];

		/*
		 * A software event may well be 0. A hardware event that stays 0 all run is broken.
		 */
		if (!counting->errs[i] && !counting->moved[i] &&
		    event->id.type != PERF_TYPE_SOFTWARE)
			counting->errs[i] = EVENT_STUCK;
		counter->name = event->name;
		if (!counter->running || counting->errs[i] == EVENT_STUCK)
			counter->status = event_status(counting->errs[i] ?: ENOSPC);
	}
}
