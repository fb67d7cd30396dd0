/* SPDX-License-Identifier: GPL-2.0-only */
/* What results come to, in sentences. The table and the page both print them. */
#ifndef KBENCH_ANSWER_H
#define KBENCH_ANSWER_H

#include "formats/sheet.h"

/* Add a sentence to a struct names, unless it is there already. */
#define answer_add(sentences, ...)	names_add(sentences, mem_printf(__VA_ARGS__))

/* answer.c. The weightiest sentences come first. */
struct names answer_of(const struct sheet *sheet);
/* "In the kernel" or "In userspace". */
const char *answer_where(const char *side);
/* " at bits=64 set=8", or "" if the sheet has one cell. */
const char *answer_at(const struct sheet *sheet, const struct cell *cell);
/* "1.2x to 1.8x", or one of them if they read the same. */
const char *answer_factors(double least, double most);

/* winners.c and trends.c: the parts of an answer */
void answer_winners(struct names *answer, const struct sheet *sheet, const char *task,
		    const char *side);
void answer_duels(struct names *answer, const struct sheet *sheet, const char *task,
		  const char *side);
void answer_scaling(struct names *answer, const struct sheet *sheet, const char *side);
void answer_trends(struct names *answer, const struct sheet *sheet, const char *side);

/* notes.c. What the reader must know before any answer: failures, and a partial run. */
struct names notes_warnings(const struct report *report);
/* What the parameters mean, and the suite's caveats. */
struct names notes_on_sheet(const struct sheet *sheet);
/* How good the figures are, and what was skipped. */
struct names notes_on_report(const struct report *report);
const char *notes_machine(const struct report *report);

#endif /* KBENCH_ANSWER_H */
