// SPDX-License-Identifier: GPL-2.0-only
#include "compare/verdict.h"
#include "report/metrics.h"
#include "report/trends.h"
#include "report/words.h"

/* A cliff is a rise of this much in the time per unit of work. Placement alone gives less. */
#define CLIFF		1.25
/* One for each level of cache, and a few where a routine changes its method. */
#define MOST_CLIFFS	6

/* A figure that is worth naming, and where it was found. */
struct finding {
	double value;
	const struct cell *cell;
	const struct result *result;
	const char *text;
};

struct findings {
	struct finding *at;
	size_t nr;
};

static void find(struct findings *findings, struct finding finding)
{
	*mem_push(findings->at, findings->nr) = finding;
}

/* The greatest, or with a @sign of -1 the least. */
static struct finding *extreme(const struct findings *findings, int sign)
{
	struct finding *found = findings->at;

	for_each_in(finding, findings->at, findings->nr)
		if (sign * finding->value > sign * found->value)
			found = finding;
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
static bool add_ends(struct names *answer, const struct sheet *sheet, const char *side)
{
	const struct cell *first = sheet->main->cells, *last = first + sheet->main->nr - 1;
	const struct result *a = cell_find(first, *sheet->variants.at, side);
	const struct result *b = cell_find(last, *sheet->variants.at, side);

	if (sheet->variants.nr > 1 || !a || !b || a == b || sheet->axis->words.nr ||
	    sheet_is_matrix(sheet))
		return false;
	names_printf(answer, "%s, %s%s%s takes %s at %s=%s, and %s at %s.", where(a, b), name_of(a),
		     *sheet->main->label ? " with " : "", sheet->main->label, text_time(a->ns),
		     sheet->axis->name, cell_label(first, sheet->axis), text_time(b->ns),
		     cell_label(last, sheet->axis));
	return true;
}

static void add_range(struct names *answer, const struct sheet *sheet, const char *side)
{
	const struct finding *least, *most;
	struct findings times = {};

	for_each_cell(cell, sheet)
		for_each_in(each, cell->results, cell->nr)
			if (!strcmp((*each)->side, side) &&
			    !sheet_is_yardstick(sheet, (*each)->variant))
				find(&times, (struct finding){ (*each)->ns, cell, *each, "" });
	if (!times.nr)
		return;
	least = extreme(&times, -1);
	most = extreme(&times, 1);
	if (times.nr == 1)
		names_printf(answer, "%s, %s takes %s%s.", where(most->result, most->result),
			     name_of(most->result), text_time(most->value),
			     cell_is_mix(sheet, most->cell) ? " on average over the mix" : "");
	else
		names_printf(answer, "%s, times range from %s for %s%s to %s for %s%s.",
			     where(least->result, most->result), text_time(least->value),
			     name_of(least->result), cell_at(sheet, least->cell),
			     text_time(most->value), name_of(most->result),
			     cell_at(sheet, most->cell));
}

/* How many times longer @b takes than @a, for each unit of work; 0 unless that is a cliff. */
static double cliff(const struct result *a, const struct result *b)
{
	double more = a->work && b->work ? b->work / a->work : 1;

	return verdict_exceeds(b, a, more * CLIFF) ? verdict_ratio(a, b) / more : 0;
}

static void add_rates(struct names *answer, const struct sheet *sheet, const char *variant,
		      const char *side)
{
	struct findings curve = {};
	struct names cliffs = {};
	const struct finding *point, *peak;
	double factor;

	for_each_in(cell, sheet->main->cells, sheet->main->nr) {
		const struct result *result = cell_find(cell, variant, side);

		if (result && result->work && !cell_is_mix(sheet, cell))
			find(&curve, (struct finding){ result->work / result->ns, cell, result,
						       cell_label(cell, sheet->axis) });
	}
	if (curve.nr < 2 || curve.at->result->work >= curve.at[curve.nr - 1].result->work)
		return;
	peak = extreme(&curve, 1);
	names_printf(answer, "Its best rate there is %s, at %s=%s.", metric_rate(peak->result),
		     sheet->axis->name, peak->text);

	for (point = curve.at + 1; point < curve.at + curve.nr; point++) {
		factor = cliff(point[-1].result, point->result);
		if (factor)
			names_printf(&cliffs, "%s from %s to %s", text_factor(factor),
				     point[-1].text, point->text);
	}
	if (cliffs.nr)
		names_printf(answer, "Its time per %s jumps %s.", sheet->about->unit,
			     text_list(cliffs.at, cliffs.nr, MOST_CLIFFS));
}

static const char *differences(const struct sheet *sheet, const struct cell *cell,
			       const struct cell *base)
{
	char *text = NULL;

	for_each_key(key, sheet)
		if (key == sheet->axis || cell_number(cell, key) != cell_number(base, key))
			mem_join(&text, " ", "%s=%s", key->name, cell_value(cell, key));
	return text;
}

/* The cell that is slowest against its like on the main curve. */
static void add_penalty(struct names *answer, const struct sheet *sheet, const char *variant,
			const char *side)
{
	struct findings penalties = {};
	const struct finding *worst;

	for_each_cell(cell, sheet) {
		const struct cell *base = curve_at(sheet->main, cell->stop);
		const struct result *plain = cell_find(base, variant, side);
		const struct result *result = cell_find(cell, variant, side);

		if (plain && result && plain->work == result->work && cliff(plain, result) &&
		    !cell_is_mix(sheet, cell))
			find(&penalties, (struct finding){ cliff(plain, result), cell, result,
							   differences(sheet, cell, base) });
	}
	worst = extreme(&penalties, 1);
	if (worst)
		names_printf(answer, "It is %s%s slower at %s.", penalties.nr > 1 ? "up to " : "",
			     text_factor(worst->value), worst->text);
}

static const char *scaling_of(const struct curve *curve, const char *variant, double factor)
{
	return mem_printf("%s for %s%s", text_factor(factor), variant,
			  *curve->label ? mem_printf(" (%s)", curve->label) : "");
}

void trends_describe_scaling(struct names *answer, const struct sheet *sheet, const char *side)
{
	const struct stop *few = sheet->stops, *many = &sheet->stops[sheet->nr_stops - 1];
	const struct finding *least, *most;
	struct findings gains = {};

	if (!sheet->axis || sheet->axis->param->role != KBENCH_ROLE_THREADS || few->number < 1)
		return;
	for_each_curve(curve, sheet) {
		const struct cell *first = curve_at(curve, 0), *last = curve_at(curve, many - few);

		for_each_name(variant, &sheet->variants) {
			const struct result *a = cell_find(first, *variant, side);
			const struct result *b = cell_find(last, *variant, side);
			double gain = a && b ? many->number / few->number * a->ns / b->ns : 0;

			if (gain && !result_is_empty(a))
				find(&gains, (struct finding){ gain, .text =
					scaling_of(curve, *variant, gain) });
		}
	}
	least = extreme(&gains, -1);
	most = extreme(&gains, 1);
	if (most)
		names_printf(answer, "From %s to %s threads, total throughput becomes %s%s%s.",
			     few->label, many->label, least->text, least == most ? "" : ", up to ",
			     least == most ? "" : most->text);
}

void trends_describe(struct names *answer, const struct sheet *sheet, const char *side)
{
	if (!add_ends(answer, sheet, side))
		add_range(answer, sheet, side);
	if (sheet->axis && sheet->variants.nr == 1 && !sheet_is_matrix(sheet)) {
		add_rates(answer, sheet, *sheet->variants.at, side);
		add_penalty(answer, sheet, *sheet->variants.at, side);
	}
}
