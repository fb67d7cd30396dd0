/* SPDX-License-Identifier: GPL-2.0-only */
/* What the results of one suite come to, in sentences. The table and the page both print them. */
#ifndef KBENCH_REPORT_ANSWER_H
#define KBENCH_REPORT_ANSWER_H

#include "report/suite_results.h"

/* The answer to the suite's question. A sentence that starts with spaces is an item of a list. */
struct names answer_of(const struct sheet *sheet);
/* What follows the figures: the yardsticks, the other side, the counters and the suggestions. */
struct names answer_sequel(const struct sheet *sheet, const struct fields *machine);

#endif /* KBENCH_REPORT_ANSWER_H */
