/* SPDX-License-Identifier: GPL-2.0-only */
/* Judge results against earlier ones. No I/O. */
#ifndef KBENCH_COMPARE_H
#define KBENCH_COMPARE_H

#include "measure/result.h"

enum verdict { VERDICT_SAME, VERDICT_FASTER, VERDICT_SLOWER, VERDICT_INCONCLUSIVE, NR_VERDICTS };
#define VERDICT_NAMES	"same,faster,slower,inconclusive"

struct change {
	/* Names the row; from the first file that has it. */
	const struct result *result;
	/* In ns or events, both at the earlier clock rate. 0 if one is unknown. */
	double before, after;
	/* After over before, and its 95% interval. */
	double ratio, low, high;
	enum verdict verdict;
	/* Why it is inconclusive. */
	const char *reason;
};

struct result_list {
	const struct result **at;
	size_t nr;
};

struct comparison {
	/* "ns" or an event, and the smallest change that matters, as a share. */
	const char *metric;
	double threshold;

	struct change *changes;
	size_t nr;
	size_t verdicts[NR_VERDICTS];
	struct result_list only_before, only_after, failed;
	/* How far unchanged rows scatter between the runs, beyond their own errors. */
	double scatter;
	/* What else differs, and why a side cannot be judged: a sentence each. */
	struct fields differences, unjudged;
};

/* Fills in all of @comparison but its metric and threshold. */
void compare(const struct reports *before, const struct reports *after,
	     struct comparison *comparison);
size_t comparison_judged(const struct comparison *comparison);
/* An exit status. */
int comparison_status(const struct comparison *comparison);

/* differences.c */
void compare_machines(const struct reports *before, const struct reports *after,
		      struct fields *differences);

#endif /* KBENCH_COMPARE_H */
