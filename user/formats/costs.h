/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KBENCH_COSTS_H
#define KBENCH_COSTS_H

#include "measure/result.h"

/* In place of the tables, for a report that has run.costs. */
void print_costs(FILE *out, const struct report *report);

#endif /* KBENCH_COSTS_H */
