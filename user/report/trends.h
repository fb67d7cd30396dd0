/* SPDX-License-Identifier: GPL-2.0-only */
/* Sentences about cost: its range, its cliffs, and how it scales with threads. */
#ifndef KBENCH_REPORT_TRENDS_H
#define KBENCH_REPORT_TRENDS_H

#include "report/suite_results.h"

/* For results that have no rivals. */
void trends_describe(struct string_set *sentences, const struct suite_results *results,
		     const char *side);
/* It adds nothing unless the axis is a number of threads. */
void trends_describe_scaling(struct string_set *sentences, const struct suite_results *results,
			     const char *side);

#endif /* KBENCH_REPORT_TRENDS_H */
