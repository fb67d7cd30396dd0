// SPDX-License-Identifier: GPL-2.0-only
/* Find what differs between two sets of runs other than their results: machine, clock and gate. */
#include <math.h>
#include <stdlib.h>
#include "base/memory.h"
#include "base/strings.h"
#include "compare/rows.h"

/* Turbo alone moves the clock rate by about this share, so less is not reported. */
#define CLOCK_CHANGE	0.02
/* A gate admits probe rates within this share of its peak, so peaks further apart disagree. */
#define RATE_CHANGE	0.02
/*
 * The no-op probe has two quiet rates 4% apart, so it needs more room. It is recognised by its
 * rate, since no core does 7 adds a clock.
 */
#define NOP_RATE_CHANGE	0.06
#define LEAST_NOP_RATE	7
/* An active sibling adds 25% or more to the store-queue probe. */
#define WINDOW_CHANGE	0.10

static void compare_field(const struct field *old, const struct fields *fields,
			  struct fields *differences)
{
	const struct field *new = old ? fields_find(fields, old->name) : NULL;

	if (!new || !strcmp(old->text, new->text) || fields_find(differences, old->name))
		return;
	fields_add_text(differences, old->name,
			mem_printf("%s: %s -> %s", string_replace(old->name, '_', ' '), old->text,
				   new->text));
}

void compare_conditions(const struct reports *before, const struct reports *after,
			struct fields *differences)
{
	double old_ghz = stats_typical_ghz(before->at, before->nr);
	double new_ghz = stats_typical_ghz(after->at, after->nr);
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

/* A figure that one of the runs lacks cannot disagree. */
static bool agree(double a, double b, double change)
{
	return a <= 0 || b <= 0 || fmax(a, b) <= fmin(a, b) * (1 + change);
}

static double quiet_rate(const struct report *report)
{
	return fields_number(&report->run, "spike");
}

bool gates_agree(const struct report *a, const struct report *b, const char *side)
{
	bool nops = fmin(quiet_rate(a), quiet_rate(b)) > LEAST_NOP_RATE;
	const char *window = strcmp(side, "kernel") ? "user_window" : "kernel_window";

	return agree(quiet_rate(a), quiet_rate(b), nops ? NOP_RATE_CHANGE : RATE_CHANGE) &&
	       agree(fields_number(&a->run, window), fields_number(&b->run, window), WINDOW_CHANGE);
}

static bool has_gate(const struct report *report)
{
	for_each_result(result, report)
		if (result->quality == QUALITY_QUIET)
			return quiet_rate(report) > 0;
	return false;
}

static int by_rate(const void *a, const void *b)
{
	double x = quiet_rate(*(void *const *)a), y = quiet_rate(*(void *const *)b);

	return (x > y) - (x < y);
}

/* Take the median gate, so that one odd run among several is left out instead of the others. */
const struct report *usual_gate(const struct reports *before, const struct reports *after)
{
	const struct reports *sets[] = { before, after };
	const struct report **gated = NULL, *usual;
	size_t nr = 0;

	for_each_in(set, sets, ARRAY_SIZE(sets))
		for_each_in(report, (*set)->at, (*set)->nr)
			if (has_gate(report))
				*mem_push(gated, nr) = report;
	if (!nr)
		return NULL;
	qsort(gated, nr, sizeof(*gated), by_rate);
	usual = gated[nr / 2];
	mem_free(gated);
	return usual;
}

bool core_kinds_differ(const struct reports *before, const struct reports *after)
{
	const struct reports *sets[] = { before, after };
	const char *seen = "";

	for_each_in(set, sets, ARRAY_SIZE(sets)) {
		for_each_in(report, (*set)->at, (*set)->nr) {
			const char *kind = fields_text(&report->machine, "core_kind");

			if (*kind && *seen && strcmp(kind, seen))
				return true;
			seen = *kind ? kind : seen;
		}
	}
	return false;
}
