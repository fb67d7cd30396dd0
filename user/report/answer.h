/* SPDX-License-Identifier: GPL-2.0-only */
/* The conclusions from one suite's results, in sentences. The terminal and the page print both. */
#ifndef KBENCH_REPORT_ANSWER_H
#define KBENCH_REPORT_ANSWER_H

#include "report/suite_results.h"

/* The answer to the suite's question. A sentence that starts with spaces is an item of a list. */
struct string_set answer_of(const struct suite_results *results);
/* What follows the figures: the yardsticks, the other side, the counters and the suggestions. */
struct string_set answer_details(const struct suite_results *results, const struct fields *machine);

#endif /* KBENCH_REPORT_ANSWER_H */
