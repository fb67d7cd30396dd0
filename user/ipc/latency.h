/* SPDX-License-Identifier: GPL-2.0-only */
/* Round-trip times and counts, in replicas that each have a new peer. */
#ifndef KBENCH_IPC_LATENCY_H
#define KBENCH_IPC_LATENCY_H

#include "ipc/pingpong.h"
#include "machine/events.h"
#include "result/result.h"

struct latency_plan {
	const struct suite *about;
	int cpu;
	bool emulated, with_kernel;
	const struct events *events;
	u64 budget_ns;

	struct latency_case *cases;
	size_t nr;
	/* Why an event could not be had. */
	int errs[MAX_EVENTS];
};

void latency_add(struct latency_plan *plan, const struct transport *transport, size_t size,
		 int peer);
void latency_run(struct latency_plan *plan, struct report *report);

#endif /* KBENCH_IPC_LATENCY_H */
