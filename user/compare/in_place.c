// SPDX-License-Identifier: GPL-2.0-only
/* The rules for a function that was timed where a program calls it. */
#include <math.h>
#include "base/memory.h"
#include "compare/rows.h"

/* The clock is read around every call, which blurs a call's time by about this much. */
#define RESOLUTION_NS	1.0

static bool is_of_suite(const struct change *change, const char *suite)
{
	return !strcmp(change->result->suite, suite);
}

double in_place_threshold(const struct change *change, const struct comparison *comparison)
{
	bool is_time = !strcmp(comparison->metric, "ns");

	return is_time && is_of_suite(change, "in_place") && change->before > 0 ?
	       fmax(comparison->threshold, RESOLUTION_NS / change->before) : comparison->threshold;
}

static bool is_faster(const char *workload, const struct comparison *comparison)
{
	for_each_in(change, comparison->changes, comparison->nr)
		if (is_of_suite(change, "program") && !strcmp(change->result->variant, workload))
			return change->verdict == VERDICT_FASTER;
	return false;
}

void in_place_check(struct comparison *comparison)
{
	for_each_in(change, comparison->changes, comparison->nr) {
		const char *name = change->result->variant;
		const char *workload = fields_text(&change->result->params, "workload");
		const char *key;

		if (!is_of_suite(change, "in_place"))
			continue;
		/* A function has a row for each workload that calls it. */
		key = mem_printf("%s_under_%s", name, workload);
		if (is_faster(workload, comparison)) {
			change->outweighed = change->verdict == VERDICT_SLOWER;
			if (change->outweighed)
				fields_add_text(&comparison->caveats, key, mem_printf(
					"%s is dearer, but %s is faster.", name, workload));
		} else if (change->reason && !change->harmless) {
			/* The program's own figure is too blunt to stand in for this row. */
			fields_add_text(&comparison->unjudged, key,
					mem_printf("%s is inconclusive under %s (%s)", name,
						   workload, change->reason));
		}
	}
}
