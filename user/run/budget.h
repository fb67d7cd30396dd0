/* SPDX-License-Identifier: GPL-2.0-only */
/* How a run spends its budget: how long to wait, and when a result has enough. */
#ifndef KBENCH_RUN_BUDGET_H
#define KBENCH_RUN_BUDGET_H

#include "run/job.h"
#include "run/schedule.h"

struct pace {
	const struct policy *policy;
	size_t nr_tracks;
	u32 round;
	u64 spent_ns;
	/* On visits that waited for a quiet core in vain: in all, and since the last quiet one. */
	u64 wasted_ns, unbroken_waste_ns;
	/* Nothing waits for a quiet core any more. */
	bool gave_up;
};

bool pace_is_out_of_time(const struct pace *pace);
/* What a visit to @track takes if it does not wait; 0 before the first. */
u64 pace_visit_ns(const struct track *track);
/* How long each request of the next visit may wait for a quiet core. */
u32 pace_wait_ns(const struct pace *pace, const struct track *track);
/* Whether @series is likely to be made of quiet visits in the end, and not of shared ones. */
bool pace_hopes_for_quiet(const struct pace *pace, const struct series *series);
/* Take account of a visit that took @ns. */
void pace_add_visit(struct pace *pace, struct track *track, u64 ns, bool quiet);
/* Mark the tracks that take part in this round, in the cell that begins with @first. */
void pace_choose_due(const struct pace *pace, struct track *first);
bool pace_is_finished(const struct pace *pace, const struct track *track);

#endif /* KBENCH_RUN_BUDGET_H */
