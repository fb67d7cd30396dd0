// SPDX-License-Identifier: GPL-2.0-only
/* What differs between two sets of runs, other than their results. */
#include <math.h>
#include "base/memory.h"
#include "measure/compare.h"
#include "measure/stats.h"

/* Turbo moves every run by about this much. */
#define CLOCK_CHANGE	0.02

static double typical_ghz(const struct reports *reports)
{
	double *rates = NULL, median;
	size_t nr = 0;

	for_each_in(report, reports->at, reports->nr)
		for_each_result(result, report)
			if (result->ghz > 0 && result->quality != QUALITY_EMULATED)
				*mem_push(rates, nr) = result->ghz;
	median = nr ? stats_median(rates, nr) : 0;
	mem_free(rates);
	return median;
}

static void compare_field(const struct field *old, const struct fields *fields,
			  struct fields *differences)
{
	const struct field *new = old ? fields_find(fields, old->name) : NULL;
	char *name, *c;

	if (!new || !strcmp(old->text, new->text) || fields_find(differences, old->name))
		return;
	name = mem_copy(old->name);
	for (c = name; (c = strchr(c, '_'));)
		*c = ' ';
	fields_add_text(differences, old->name,
			mem_printf("%s: %s -> %s", name, old->text, new->text));
}

void compare_machines(const struct reports *before, const struct reports *after,
		      struct fields *differences)
{
	double old_ghz = typical_ghz(before), new_ghz = typical_ghz(after);
	const struct reports *sets[] = { after, before };
	const struct report *first = before->at;

	for_each_in(set, sets, ARRAY_SIZE(sets)) {
		for_each_in(report, (*set)->at, (*set)->nr) {
			for_each_field(field, &first->machine)
				compare_field(field, &report->machine, differences);
			compare_field(fields_find(&first->run, "seed"), &report->run, differences);
			compare_field(fields_find(&first->run, "gate"), &report->run, differences);
		}
	}
	if (old_ghz && new_ghz && fabs(new_ghz / old_ghz - 1) > CLOCK_CHANGE)
		fields_add_text(differences, "ghz",
				mem_printf("clock rate: %.2f -> %.2f GHz (judged at equal clock)",
					   old_ghz, new_ghz));
}
