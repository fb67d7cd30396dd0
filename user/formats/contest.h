/* SPDX-License-Identifier: GPL-2.0-only */
/* Who wins among rivals: the variants that do one task, in one cell, on one side. */
#ifndef KBENCH_CONTEST_H
#define KBENCH_CONTEST_H

#include "formats/sheet.h"

struct contest {
	/* The first in the suite's order, and the two fastest. @next is NULL without a rival. */
	const struct result *first, *best, *next;
	/* @best if it beats every rival, or else NULL. */
	const struct result *winner;
};

/* @cell may be NULL. */
struct contest contest_in(const struct cell *cell, const char *task, const char *side);
/* How many times longer the second takes than the fastest. */
double contest_margin(const struct contest *contest);
/* Whether @a beats @b, and is neither doubtful nor an empty loop. */
bool contest_won(const struct result *a, const struct result *b);
/* Whether @task has rivals in any cell. */
bool task_is_contested(const struct sheet *sheet, const char *task, const char *side);
bool sheet_has_contest(const struct sheet *sheet, const char *side);

#endif /* KBENCH_CONTEST_H */
