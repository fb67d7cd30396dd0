/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Find work that a variant puts off and does in bursts, from the times of many consecutive
 * steps. No I/O. docs/method.md has the rules.
 */
#ifndef KBENCH_RUN_BURSTS_H
#define KBENCH_RUN_BURSTS_H

#include <kbench/platform.h>

struct step_trace {
	/* The calls in each step, and its ns. */
	u32 step_ops;
	double *steps;
	/* For each step, whether something else is known to have run during it or just after. */
	bool *absences;
	size_t nr;
	/* The time of the control loop that followed each of the last @nr_controls steps. */
	double *controls;
	size_t nr_controls;
};

struct bursts {
	enum { BURSTS_NONE, BURSTS_FOUND, BURSTS_UNDECIDED } finding;
	/* If they are found: how many steps a sample should span, and the fewest that it may. */
	double span, least_span;
	/* The mean time of a step, with the bursts that were not put down to noise. */
	double mean;
	/* The same without any spike. */
	double calm_mean;
	/* How much time interruptions added to the control loop, as a share of it. */
	double noise;
};

/*
 * Bursts that recur within @horizon steps are looked for, and @trace is at least that long.
 * With @last no more steps will come, so less evidence is enough to put a spike down to noise.
 */
struct bursts bursts_find(const struct step_trace *trace, size_t horizon, bool last);

#endif /* KBENCH_RUN_BURSTS_H */
