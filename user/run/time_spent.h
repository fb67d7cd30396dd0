/* SPDX-License-Identifier: GPL-2.0-only */
/* Where the time of a run went. */
#ifndef KBENCH_RUN_TIME_SPENT_H
#define KBENCH_RUN_TIME_SPENT_H

#include <kbench/engine.h>
#include "base/fields.h"

enum phase {
	PHASE_SAMPLES,
	PHASE_PROBES,
	PHASE_WAITING,
	PHASE_WARM_UP,
	PHASE_SET_UP,
	PHASE_CHECKS,
	/* Looking for work that is put off. */
	PHASE_WATCH,
	/* Clearing the branch predictor between rounds. */
	PHASE_PREDICTOR,
	PHASE_PROCESSES,
	/* All the rest: system calls, and the tool's own bookkeeping. */
	PHASE_MESSAGES,
	NR_PHASES
};

struct time_spent {
	double ns[NR_PHASES];
};

void time_spent_add_reply(struct time_spent *time_spent, const struct kb_reply *reply);
/* Print the times on one line, and add them to the facts of the @run. */
void time_spent_report(struct time_spent time_spent, double total_ns, const char *side,
		       struct fields *run);

#endif /* KBENCH_RUN_TIME_SPENT_H */
