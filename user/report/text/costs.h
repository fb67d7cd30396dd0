/* SPDX-License-Identifier: GPL-2.0-only */
/* The table of "kbench costs". */
#ifndef KBENCH_REPORT_TEXT_COSTS_H
#define KBENCH_REPORT_TEXT_COSTS_H

#include "result/result.h"

/* This replaces the usual tables for a report that has run.costs. */
void print_costs(FILE *out, const struct report *report);

#endif /* KBENCH_REPORT_TEXT_COSTS_H */
