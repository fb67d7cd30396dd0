// SPDX-License-Identifier: GPL-2.0-only
/*
 * Describe results that have no rivals: their range, their jumps, and their scaling with threads.
 */
#include "compare/verdict.h"
#include "report/metrics.h"
#include "report/trends.h"
#include "report/words.h"

/* A cliff is a rise of this much in the time per unit of work. Placement alone gives less. */
#define CLIFF		1.25
/* The most cliffs that are named: one for each cache, and a few for changes of algorithm. */
#define MOST_CLIFFS	6

/* A figure that is worth naming, and where it was found. */
struct figure {
	double value;
	const struct cell *cell;
	const struct result *result;
	const char *text;
};

struct figures {
	struct figure *at;
	size_t nr;
};

static void add_figure(struct figures *figures, struct figure figure)
{
	*mem_push(figures->at, figures->nr) = figure;
}

/* The greatest, or with a @sign of -1 the least. */
static struct figure *extreme(const struct figures *figures, int sign)
{
	struct figure *found = figures->at;

	for_each_in(figure, figures->at, figures->nr)
		if (sign * figure->value > sign * found->value)
			found = figure;
	return found;
}

static const char *where(const struct result *a, const struct result *b)
{
	return text_where(a->side, core_was_busy(a) + core_was_busy(b), 2);
}

static const char *name_of(const struct result *result)
{
	return variant_label(result->about, result->variant, result->side);
}

/* A lone variant is summed up by the ends of the main curve. False if there is no such curve. */
static bool add_ends(struct string_set *answer, const struct suite_results *results,
		     const char *side)
{
	const struct cell *first = results->main->cells, *last = first + results->main->nr - 1;
	const struct result *a = cell_find(first, *results->variants.at, side);
	const struct result *b = cell_find(last, *results->variants.at, side);

	if (results->variants.nr > 1 || !a || !b || a == b || results->axis->words.nr ||
	    results_are_matrix(results))
		return false;
	string_set_printf(answer, "%s, %s%s%s takes %s at %s=%s, and %s at %s.", where(a, b),
			  name_of(a), *results->main->label ? " with " : "", results->main->label,
			  text_time(a->ns), results->axis->name, cell_label(first, results->axis),
			  text_time(b->ns), cell_label(last, results->axis));
	return true;
}

static void add_range(struct string_set *answer, const struct suite_results *results,
		      const char *side)
{
	const struct figure *least, *most;
	struct figures times = {};

	for_each_cell(cell, results)
		for_each_in(each, cell->results, cell->nr)
			if (!strcmp((*each)->side, side) &&
			    !variant_is_yardstick(results, (*each)->variant))
				add_figure(&times, (struct figure){ (*each)->ns, cell, *each, "" });
	if (!times.nr)
		return;
	least = extreme(&times, -1);
	most = extreme(&times, 1);
	if (times.nr == 1)
		string_set_printf(answer, "%s, %s takes %s%s.", where(most->result, most->result),
				  name_of(most->result), text_time(most->value),
				  cell_is_mix(results,
					      most->cell) ? " on average over the mix" : "");
	else
		string_set_printf(answer, "%s, times range from %s for %s%s to %s for %s%s.",
				  where(least->result, most->result), text_time(least->value),
				  name_of(least->result), cell_at(results, least->cell),
				  text_time(most->value), name_of(most->result),
				  cell_at(results, most->cell));
}

/* How many times longer @b takes than @a, for each unit of work; 0 unless that is a cliff. */
static double cliff(const struct result *a, const struct result *b)
{
	double more = a->work && b->work ? b->work / a->work : 1;

	return verdict_exceeds(b, a, more * CLIFF) ? verdict_ratio(a, b) / more : 0;
}

static void add_rates(struct string_set *answer, const struct suite_results *results,
		      const char *variant, const char *side)
{
	struct figures curve = {};
	struct string_set cliffs = {};
	const struct figure *point, *peak;
	double factor;

	for_each_in(cell, results->main->cells, results->main->nr) {
		const struct result *result = cell_find(cell, variant, side);

		if (result && result->work && !cell_is_mix(results, cell))
			add_figure(&curve, (struct figure){ result->work / result->ns, cell, result,
							    cell_label(cell, results->axis) });
	}
	if (curve.nr < 2 || curve.at->result->work >= curve.at[curve.nr - 1].result->work)
		return;
	peak = extreme(&curve, 1);
	string_set_printf(answer, "Its best rate there is %s, at %s=%s.", metric_rate(peak->result),
			  results->axis->name, peak->text);

	for (point = curve.at + 1; point < curve.at + curve.nr; point++) {
		factor = cliff(point[-1].result, point->result);
		if (factor)
			string_set_printf(&cliffs, "%s from %s to %s", text_factor(factor),
					  point[-1].text, point->text);
	}
	if (cliffs.nr)
		string_set_printf(answer, "Its time per %s jumps %s.", results->about->unit,
				  text_list(cliffs.at, cliffs.nr, MOST_CLIFFS));
}

static const char *differences(const struct suite_results *results, const struct cell *cell,
			       const struct cell *base)
{
	char *text = NULL;

	for_each_key(key, results)
		if (key == results->axis || cell_number(cell, key) != cell_number(base, key))
			mem_join(&text, " ", "%s=%s", key->name, cell_value(cell, key));
	return text;
}

/* Name the cell that is slowest compared with the main curve at the same point of the axis. */
static void add_penalty(struct string_set *answer, const struct suite_results *results,
			const char *variant, const char *side)
{
	struct figures penalties = {};
	const struct figure *worst;

	for_each_cell(cell, results) {
		const struct cell *base = curve_at(results->main, cell->tick);
		const struct result *plain = cell_find(base, variant, side);
		const struct result *result = cell_find(cell, variant, side);

		if (plain && result && plain->work == result->work && cliff(plain, result) &&
		    !cell_is_mix(results, cell))
			add_figure(&penalties, (struct figure){ cliff(plain, result), cell, result,
								differences(results, cell, base) });
	}
	worst = extreme(&penalties, 1);
	if (worst)
		string_set_printf(answer, "It is %s%s slower at %s.",
				  penalties.nr > 1 ? "up to " : "",
				  text_factor(worst->value), worst->text);
}

static const char *scaling_of(const struct curve *curve, const char *variant, double factor)
{
	return mem_printf("%s for %s%s", text_factor(factor), variant,
			  *curve->label ? mem_printf(" (%s)", curve->label) : "");
}

void trends_describe_scaling(struct string_set *answer, const struct suite_results *results,
			     const char *side)
{
	const struct tick *few = results->ticks, *many = &results->ticks[results->nr_ticks - 1];
	const struct figure *least, *most;
	struct figures gains = {};

	if (!results->axis || results->axis->param->role != KBENCH_ROLE_THREADS || few->number < 1)
		return;
	for_each_curve(curve, results) {
		const struct cell *first = curve_at(curve, 0), *last = curve_at(curve, many - few);

		for_each_string(variant, &results->variants) {
			const struct result *a = cell_find(first, *variant, side);
			const struct result *b = cell_find(last, *variant, side);
			double gain = a && b ? many->number / few->number * a->ns / b->ns : 0;

			if (gain && !result_is_empty(a))
				add_figure(&gains, (struct figure){ gain, .text =
					scaling_of(curve, *variant, gain) });
		}
	}
	least = extreme(&gains, -1);
	most = extreme(&gains, 1);
	if (most)
		string_set_printf(answer, "From %s to %s threads, total throughput becomes %s%s%s.",
				  few->label, many->label, least->text,
				  least == most ? "" : ", up to ", least == most ? "" : most->text);
}

void trends_describe(struct string_set *answer, const struct suite_results *results,
		     const char *side)
{
	if (!add_ends(answer, results, side))
		add_range(answer, results, side);
	if (results->axis && results->variants.nr == 1 && !results_are_matrix(results)) {
		add_rates(answer, results, *results->variants.at, side);
		add_penalty(answer, results, *results->variants.at, side);
	}
}
