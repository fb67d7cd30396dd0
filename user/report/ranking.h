/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Who wins among rivals, which are the variants that do one task, in one cell, on one side. The
 * outsiders of struct suite_results take no part.
 */
#ifndef KBENCH_REPORT_RANKING_H
#define KBENCH_REPORT_RANKING_H

#include "report/suite_results.h"

struct ranking {
	const struct cell *cell;
	/* The first in the suite's order, and the two fastest. @next is NULL without a rival. */
	const struct result *first, *best, *next;
	/* @best if it beats every rival beyond doubt, or else NULL. */
	const struct result *winner;
};

/* @cell may be NULL. */
struct ranking ranking_in(const struct suite_results *results, const struct cell *cell,
			  const char *task, const char *side);
/* How many times longer the second takes than the fastest. */
double ranking_margin(const struct ranking *ranking);
/* What a map of winners shows if there is none. */
const char *ranking_undecided(const struct ranking *ranking);
#define UNDECIDED_LEGEND	"= is too close to call, ? too noisy"
/* The tasks that have rivals in any cell. */
struct string_set tasks_with_rivals(const struct suite_results *results, const char *side);

#endif /* KBENCH_REPORT_RANKING_H */
