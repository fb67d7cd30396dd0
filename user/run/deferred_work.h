/* SPDX-License-Identifier: GPL-2.0-only */
/* Watch variants that have state for work that they put off, and size their samples to hold it. */
#ifndef KBENCH_RUN_DEFERRED_WORK_H
#define KBENCH_RUN_DEFERRED_WORK_H

#include "run/job.h"
#include "run/schedule.h"

/*
 * Call it after each of @jobs has had one visit. One that needs longer samples loses that
 * visit, and one whose bursts cannot be timed is omitted. It takes part of @left_ns.
 */
void deferred_work_find(struct side *side, const struct policy *policy, struct jobs *jobs,
			u64 left_ns);

#endif /* KBENCH_RUN_DEFERRED_WORK_H */
