/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KBENCH_REPORT_TEXT_COSTS_H
#define KBENCH_REPORT_TEXT_COSTS_H

#include "result/result.h"

/* In place of the tables, for a report that has run.costs. */
void print_costs(FILE *out, const struct report *report);

#endif /* KBENCH_REPORT_TEXT_COSTS_H */
