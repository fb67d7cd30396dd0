/* SPDX-License-Identifier: GPL-2.0-only */
/* Each chart writes a gnuplot script, and returns false if it has nothing to show. */
#ifndef KBENCH_CHARTS_H
#define KBENCH_CHARTS_H

#include "formats/sheet.h"
#include "measure/compare.h"

struct subject {
	const struct report *report;
	const struct block *block;
	int side;
};

bool chart_density(FILE *script, const struct subject *subject);
bool chart_winners(FILE *script, const struct subject *subject);
bool chart_rates(FILE *script, const struct subject *subject);
bool chart_changes(FILE *script, const struct comparison *comparison, const char *side);

#endif /* KBENCH_CHARTS_H */
