/* SPDX-License-Identifier: GPL-2.0-only */
/* Judge results against earlier ones. No I/O. docs/ci.md has the model and the rules. */
#ifndef KBENCH_COMPARE_COMPARE_H
#define KBENCH_COMPARE_COMPARE_H

#include "compare/verdict.h"

struct change {
	/* Names the row; from the first file that has it. */
	const struct result *result;
	/* In ns or events, both at the earlier clock rate. Only set if @measured. */
	double before, after;
	bool measured;
	/* After over before, and its 95% interval. 0 if unknown, or if a count rose from 0. */
	double ratio, low, high;
	enum verdict verdict;
	/* Why it is inconclusive. */
	const char *reason;
	/* Inconclusive, but too likely slower to pass; or else either the same or faster. */
	bool suspect, harmless;

	/* Over how many placements it is the mean, and the share by which they alone move it. */
	size_t nr_placements;
	double placement;
	/* Only from pairs: after over before at each placement, and whether the core was shared. */
	double *ratios;
	bool shared;
};

struct result_list {
	const struct result **at;
	size_t nr;
};

struct comparison {
	/* "ns" or an event, and the smallest change that matters, as a share. */
	const char *metric;
	double threshold;

	/* What was compared. With @paired, both are the one run that holds all arms. */
	struct reports before, after;
	bool paired;
	struct change *changes;
	size_t nr;
	size_t verdicts[NR_VERDICTS];
	struct result_list only_before, only_after;
	/* These have a reason. @failed holds wrong and changed answers too. */
	struct result_list failed, lost;
	/* The geometric mean of after over before, in rows that are not noisy; or 0. */
	double mean;
	/* With one file a side: how far unchanged rows scatter beyond their own errors. */
	double scatter;
	/* A sentence each: what else differs, why it is no pass, and what a reader must know. */
	struct fields differences, unjudged, caveats;
};

/* These fill in all of @comparison but its metric and threshold. */
void compare(const struct reports *before, const struct reports *after,
	     struct comparison *comparison);
void compare_arms(struct report *report, struct comparison *comparison);
bool report_has_arms(const struct report *report);

size_t comparison_judged(const struct comparison *comparison);
/* Whether all rows do one job, so that a mean of their changes says something. */
bool comparison_is_of_one_task(const struct comparison *comparison);
/* An exit status. */
int comparison_status(const struct comparison *comparison);

/* differences.c */
void compare_conditions(const struct reports *before, const struct reports *after,
			struct fields *differences);
/* Whether two runs meant the same by "quiet" on @side. */
bool gates_agree(const struct report *a, const struct report *b, const char *side);

#endif /* KBENCH_COMPARE_COMPARE_H */
