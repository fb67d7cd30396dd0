/* SPDX-License-Identifier: GPL-2.0-only */
/* A side with a fake clock, core and PMU. Variant "a" and "b" cost what its model says. */
#ifndef KBENCH_FAKE_SIDE_H
#define KBENCH_FAKE_SIDE_H

#include "run/schedule.h"
#include "random.h"

#define WHOLE_CORE	3.97
#define SHARED_CORE	2.26
/* The window probe, in per cent of the latency probe. */
#define WHOLE_WINDOW	23.4
#define HALF_WINDOW	29.7
#define SECOND		1000000000ULL

/* What one sample meets. A model changes what it likes. */
struct moment {
	double clocks, ghz, rate, call, window;
	/* For a drained sample: the work that is left to its drain, and how long that waits. */
	double handed_ns, wait_ns;
	bool preempted;
	u64 checksum;
	struct kb_answers answers;
	int err;
};

static struct {
	void (*model)(struct moment *moment, const struct workload *workload,
		      const struct kb_order *order);
	/* Events that fit at once, an errno for all of them, and whether they stay at 0. */
	u32 nr_counters, counter_err;
	bool stuck;
	/* A second side, which has the same model, is called "kernel". */
	bool has_two_sides;
	/* The side can drain, as the kernel's does, and the variants have state. */
	bool drains;
	u64 now, state, timed_requests, messages;
	/* The last of the corners, which are the cells from 1000 on; or 0. */
	u64 last_corner;
	struct suite suite;
	struct gate gate;
	/* Each counting request, as its events' configs. */
	char *passes;
	struct policy policy;
	/* What the last run left. */
	struct side_run run;
	struct events events;
} fake = {
	.nr_counters = KBENCH_MAX_EVENTS,
	.gate.floor = 3.8,
	.policy = { .budget_ns = 10 * SECOND, .l2_bytes = 1 << 20 },
};

static u64 fake_now(void)
{
	return fake.now;
}

static double fake_free_bytes(void)
{
	return 0;
}

/* Event n happens n + 1 times an operation, and 671 times in any sample. */
static void fake_count(const struct kb_order *order, struct kb_reply *reply)
{
	mem_join(&fake.passes, "", " ");
	for (u32 i = 0; i < order->nr_events; i++) {
		struct kb_count *count = &reply->counts[i];

		mem_join(&fake.passes, "", "%u", (u32)order->events[i].config);
		count->error = i < fake.nr_counters ? fake.counter_err : ENOSPC;
		count->total = !fake.stuck;
		for (u32 n = 0; n < order->nr_samples && !fake.stuck; n++) {
			count->empty[n] = 671;
			count->full[n] = 671 + reply->ops * ((u32)order->events[i].config + 1) +
					 (n == 1 ? 9000 : 0);
		}
	}
	reply->nr_samples = order->nr_samples;
}

/* All steps take equally long, so nothing comes in bursts. */
static void fake_trace(const struct kb_order *order, struct kb_reply *reply)
{
	for (u32 i = 0; i < order->trace_steps; i++) {
		reply->trace[i] = SAMPLE_NS;
		fake.now += SAMPLE_NS;
	}
	reply->nr_trace = order->trace_steps;
	reply->resumed = true;
}

static int fake_run(struct side *side, const struct workload *workload,
		    const struct kb_order *order, struct kb_reply *reply)
{
	u32 nr_samples = order->probe_only ? KBENCH_MAX_SAMPLES : order->nr_samples;

	fake.messages++;
	*reply = (struct kb_reply){
		.clock.khz = 1000000, .probe_clocks = 600000, .probe_slots = 2400000,
		.probe_calls = 25000, .ops = order->drain ? order->sample_ops : 1000,
	};
	if (order->nr_events) {
		fake_count(order, reply);
		return 0;
	}
	if (order->trace_steps) {
		fake_trace(order, reply);
		return 0;
	}
	fake.timed_requests += !!order->nr_samples;
	do {
		struct kb_sample *sample = &reply->samples[reply->nr_samples];
		struct moment at = {
			.clocks = 30.0 * workload->cell->param[0], .ghz = 3, .rate = WHOLE_CORE,
			.call = 4.2, .window = WHOLE_WINDOW,
		};

		if (fake.model)
			fake.model(&at, workload, order);
		reply->checksum = order->check ? at.checksum : 0;
		if (order->check)
			reply->answers = at.answers;
		if (at.err || !nr_samples)
			return at.err;
		if (order->probe_only)
			at.clocks = 15;
		if (at.rate * KB_RATE_UNIT < order->min_rate && !reply->nr_samples)
			fake.now += order->wait_ns;
		sample->handed_ticks = at.handed_ns;
		sample->ticks = at.clocks / at.ghz * reply->ops + at.handed_ns;
		sample->before.latency = reply->probe_clocks / at.ghz;
		sample->before.throughput = reply->probe_slots / at.rate / at.ghz;
		sample->before.calls = reply->probe_calls * at.call / at.ghz;
		sample->before.window = sample->before.latency * at.window / 100;
		sample->after = sample->before;
		sample->preempted = at.preempted;
		fake.now += sample->ticks + at.wait_ns;
	} while (++reply->nr_samples < nr_samples);
	return 0;
}

static void fake_run_many(struct side *side, struct exchange *exchanges, size_t nr)
{
	for_each_in(each, exchanges, nr)
		each->err = fake_run(side, &each->workload, &each->order, &each->reply);
	fake.messages -= nr - 1;
}

static void fake_plan(struct plan_item **items, size_t *nr, u64 first, u64 last)
{
	for (; first <= last; first++) {
		struct plan_cell *cell = mem_alloc(1, sizeof(*cell));

		cell->suite = &fake.suite;
		cell->cell.param[0] = first;
		fields_add_number(&cell->params, "n", first);
		for_each_in(variant, fake.suite.variants, fake.suite.nr_variants)
			*mem_push(*items, *nr) = (struct plan_item){ cell, variant };
	}
}

/* Cells @first to @last, where cell n takes 10 n ns on a quiet core at 3 GHz. */
static struct report fake_measure(u64 first, u64 last)
{
	static struct variant variants[] = { { .name = "a" }, { .name = "b" } };
	struct side side = {
		.name = "user", .catalog = { &fake.suite, 1 },
		.run = fake_run, .run_many = fake_run_many, .now_ns = fake_now,
		.free_bytes = fake.drains ? fake_free_bytes : NULL,
	};
	struct side kernel = side;
	struct side_run runs[] = {
		{ &side, fake.gate, { .events = &fake.events } },
		{ &kernel, fake.gate, { .events = &fake.events } },
	};
	struct report report = {};
	struct plan plan = {};

	for_each_in(variant, variants, ARRAY_SIZE(variants))
		variant->has_state = fake.drains;
	fake.suite.name = "fake";
	fake.suite.variants = variants;
	fake.suite.nr_variants = ARRAY_SIZE(variants);
	fake_plan(&plan.items, &plan.nr, first, last);
	fake_plan(&plan.corners, &plan.nr_corners, 1000, fake.last_corner);
	fake.now = 0;
	kernel.name = "kernel";
	schedule_run(runs, 1 + fake.has_two_sides, &plan, &fake.policy, &report);
	fake.run = runs[0];
	return report;
}

#define MODEL(name) \
	static void name(struct moment *at, const struct workload *workload, \
			 const struct kb_order *order)

static inline void share(struct moment *at)
{
	at->rate = SHARED_CORE;
	at->window = HALF_WINDOW;
	at->clocks *= 1.8;
}

static inline bool near(double value, double expected, double share)
{
	return fabs(value / expected - 1) <= share;
}

#endif
