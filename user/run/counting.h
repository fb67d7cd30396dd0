/* SPDX-License-Identifier: GPL-2.0-only */
/* Counters for the results of one side, in as many passes as the PMU needs. */
#ifndef KBENCH_RUN_COUNTING_H
#define KBENCH_RUN_COUNTING_H

#include "machine/events.h"
#include "result/result.h"
#include "run/sides/side.h"

struct counting {
	const struct events *events;
	struct pmu pmu;
	/* For each event: why it cannot be had on this side, and whether it ever moved. */
	int errs[MAX_EVENTS];
	bool moved[MAX_EVENTS];
	/*
	 * The most events in a pass, which is lowered when they do not fit. 0 means no limit yet.
	 */
	size_t at_once;
};

/* Give @result its counters. @order says which input, and how to wait. */
int counting_take(struct counting *counting, struct side *side, const struct workload *workload,
		  struct kb_order order, struct result *result);
/* When the side is done: mark what never counted, in @counting and in @result. */
void counting_finish(struct counting *counting, struct result *result);

#endif /* KBENCH_RUN_COUNTING_H */
