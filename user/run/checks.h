/* SPDX-License-Identifier: GPL-2.0-only */
/* Checking answers, which comes before any timing. */
#ifndef KBENCH_RUN_CHECKS_H
#define KBENCH_RUN_CHECKS_H

#include "run/job.h"
#include "run/schedule.h"

/*
 * Check @plan's corners, and every cell of a suite that has several arms. A
 * variant that fails is omitted from @timed, and @report says why.
 */
void checks_run(struct side *side, const struct plan *plan, const struct policy *policy,
		struct jobs *timed, struct report *report);
/* Check one of @jobs in all of its arms, and omit it if it fails. Returns a request's error. */
int checks_run_one(struct side *side, struct jobs *jobs, struct job *job,
		   struct kb_order order);

#endif /* KBENCH_RUN_CHECKS_H */
