// SPDX-License-Identifier: GPL-2.0-only
/*
 * Time round trips between two tasks. They do not go through run/schedule.c, whose engine times
 * batches of operations in one task, between probes of one core. A round trip is timed singly, to
 * get its 99th percentile, and its events are counted in two tasks. It also sleeps, so probes
 * around it would prove nothing, and it is not gated.
 */
#include <math.h>
#include "base/interrupt.h"
#include "base/memory.h"
#include "base/message.h"
#include "ipc/latency.h"
#include "machine/task_counters.h"
#include "result/stats.h"

/* Each replica has a new peer, since where the two tasks land affects all of its trips. */
#define NR_REPLICAS	10
/* Untimed trips come first, so that the new peer has faulted in its pages. */
#define WARM_TRIPS	50
/* A replica ends after this many trips, which fit on the stack, or after REPLICA_NS. */
#define MOST_TRIPS	4000
/* A replica takes at least this many trips, so that all of them give a 99th percentile. */
#define LEAST_TRIPS	10
#define REPLICA_NS	12000000
/* The file keeps the medians of this many parts of a replica, instead of every trip. */
#define SAMPLES_A_REPLICA 5

struct latency_case {
	const struct transport *transport;
	size_t size;
	int peer;
	struct result result;
	double *trips, *rates;
	size_t nr_trips, nr_rates;
};

void latency_add(struct latency_plan *plan, const struct transport *transport, size_t size,
		 int peer)
{
	struct latency_case *each = mem_push(plan->cases, plan->nr);

	*each = (struct latency_case){
		.transport = transport, .size = size, .peer = peer,
		.result = {
			.suite = plan->about->name, .about = plan->about, .side = "user",
			.variant = transport->name, .task = "",
			.quality = plan->emulated ? QUALITY_EMULATED : QUALITY_UNGATED,
		},
	};
	fields_add_number(&each->result.params, "size", size);
	fields_add_number(&each->result.params, "cpus", peer == plan->cpu ? 1 : 2);
}

/* Time each trip with a single reading of the clock. @ns has room for MOST_TRIPS. */
static int take_trips(struct pingpong *link, double *ns, size_t *nr)
{
	u64 start = kb_side_ns(), last = start, now;
	int err = 0;

	for (*nr = 0; !err && *nr < MOST_TRIPS && (*nr < LEAST_TRIPS || last - start < REPLICA_NS);
	     last = now) {
		err = pingpong_trip(link);
		now = kb_side_ns();
		ns[(*nr)++] = fmax(now - last, 1);
	}
	return err;
}

static int time_replica(struct latency_case *each, struct pingpong *link,
			const struct kb_clock *clock)
{
	struct result *result = &each->result;
	double ns[MOST_TRIPS];
	struct replica *replica;
	size_t nr, i, part;
	int err = take_trips(link, ns, &nr);

	if (err)
		return err;
	*mem_push(each->rates, each->nr_rates) = kb_core_khz(clock) / 1e6;
	for (i = 0; i < nr; i++)
		*mem_push(each->trips, each->nr_trips) = ns[i];
	replica = mem_push(result->replicas, result->nr_replicas);
	part = nr / SAMPLES_A_REPLICA;
	for (i = 0; i < SAMPLES_A_REPLICA; i++)
		*mem_push(replica->ns, replica->nr) = stats_median(ns + i * part, part);
	return 0;
}

static void add_counter(struct latency_plan *plan, struct result *result,
			struct task_counters *counters, size_t index, const char *end, size_t trips)
{
	struct counter *counter = mem_push(result->counters, result->nr_counters);
	struct reading reading;
	int err = task_counters_read(counters, index, &reading);

	counter->name = mem_printf("%s:%s", end, plan->events->at[index].name);
	if (err) {
		counter->status = event_status(err);
		plan->errs[index] = err;
		return;
	}
	counter->per_op = reading_scaled(&reading) / trips;
	counter->running = fmin((double)reading.running / reading.enabled, 1);
}

/* Count in one pass for each event or ratio, so that the PMU is never multiplexed. */
static int count(struct latency_plan *plan, struct latency_case *each, struct pingpong *link)
{
	struct task_counters ping = { .events = plan->events, .with_kernel = plan->with_kernel },
			     pong = ping;
	size_t first, end, i, nr = 1;
	double ns[MOST_TRIPS];
	int err = 0;

	for (first = 0; first < plan->events->nr && !err; first = end) {
		end = first + 1 +
		      (first + 1 < plan->events->nr && plan->events->at[first + 1].follows);
		task_counters_open(&ping, 0, first, end);
		task_counters_open(&pong, link->peer, first, end);
		if (!ping.errs[first] || !ping.errs[end - 1])
			err = take_trips(link, ns, &nr);
		for (i = first; i < end; i++)
			add_counter(plan, &each->result, &ping, i, "ping", nr);
		for (i = first; i < end; i++)
			add_counter(plan, &each->result, &pong, i, "pong", nr);
	}
	return err;
}

static void take_replica(struct latency_plan *plan, struct latency_case *each,
			 const struct kb_clock *clock)
{
	struct pingpong link;
	int err = pingpong_start(&link, each->transport, each->size, each->peer), i;

	if (!err) {
		for (i = 0; i < WARM_TRIPS && !err; i++)
			err = pingpong_trip(&link);
		err = err ?: time_replica(each, &link, clock);
		if (!err && each->result.nr_replicas == 1)
			err = count(plan, each, &link);
		pingpong_stop(&link);
	}
	if (err) {
		each->result.omission = err == -EOPNOTSUPP ? OMITTED_SKIPPED : OMITTED_FAILED;
		each->result.reason = mem_copy(failure());
	}
}

static void finish(struct latency_case *each, struct report *report)
{
	struct result *result = &each->result;

	if (!result->reason && !result->nr_replicas) {
		result->omission = OMITTED_NO_TIME;
		result->reason =
			interrupted() ? "the run was interrupted" : "--max-time ended first";
	}
	if (result->reason) {
		*mem_push(report->omitted, report->nr_omitted) = *result;
		return;
	}
	stats_summarise(result);
	result->ghz = stats_median(each->rates, each->nr_rates);
	result->ns_p99 = stats_quantile(each->trips, each->nr_trips, 0.99);
	result->operations = each->nr_trips;
	*mem_push(report->results, report->nr_results) = *result;
}

void latency_run(struct latency_plan *plan, struct report *report)
{
	u64 start = kb_side_ns();
	struct kb_clock clock;
	char line[40];
	int round;

	kb_clock_calibrate(&clock);
	for (round = 0; round < (plan->emulated ? 2 : NR_REPLICAS); round++) {
		snprintf(line, sizeof(line), "round %d of %d", round + 1, NR_REPLICAS);
		progress(line);
		for_each_in(each, plan->cases, plan->nr)
			if (!each->result.reason && !interrupted() &&
			    kb_side_ns() - start < plan->budget_ns)
				take_replica(plan, each, &clock);
	}
	for_each_in(each, plan->cases, plan->nr)
		finish(each, report);
}
