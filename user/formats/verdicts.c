// SPDX-License-Identifier: GPL-2.0-only
/* A comparison as a table that fits a commit message. */
#include <math.h>
#include <stdlib.h>
#include <uapi/kbench.h>
#include "base/memory.h"
#include "formats/formats.h"
#include "formats/grid.h"
#include "formats/sheet.h"
#include "parse/parse.h"

#define WIDTH		72
#define MOST_NAMED	10
#define say(out, ...)	text_wrap(out, WIDTH, "    ", __VA_ARGS__)

enum { BEFORE, AFTER, CHANGE, INTERVAL, VERDICT, NR_COLUMNS };

static const char *percent(double ratio)
{
	double change = 100 * (ratio - 1);

	return mem_printf("%+.*f", change < 99.95, change);
}

/* @results stand in for the changes, one for one. */
static void print_rows(FILE *out, const struct comparison *comparison, const struct result *results,
		       const struct block *block, const char *variant, int side)
{
	static const char *const titles[] = { "before", "after", "change", "95% range", "verdict" };
	const char **keys[KBENCH_MAX_PARAMS], **entries[NR_COLUMNS], *whole = "";
	size_t nr_keys = min_t(size_t, block->axes.nr, KBENCH_MAX_PARAMS), row = 0, i;
	struct grid grid = {};

	for_each_in(line, block->lines, block->nr)
		grid.nr_rows += !!line_find(line, variant, side);
	if (!grid.nr_rows)
		return;
	for (i = 0; i < nr_keys; i++)
		keys[i] = grid_add(&grid, (struct column){ .title = axis_title(block->axes.at[i]),
							   .is_key = true });
	for (i = 0; i < NR_COLUMNS; i++)
		entries[i] = grid_add(&grid, (struct column){ .group = whole, .title = titles[i],
							      .to_left = i == VERDICT });

	for_each_in(line, block->lines, block->nr) {
		const struct result *result = line_find(line, variant, side);
		const struct change *change;

		if (!result)
			continue;
		change = &comparison->changes[result - results];
		for (i = 0; i < nr_keys; i++)
			keys[i][row] = text_param(fields_find(&result->params, block->axes.at[i]));
		if (change->ratio) {
			entries[BEFORE][row] = text_figure(change->before);
			entries[AFTER][row] = text_figure(change->after);
			entries[CHANGE][row] = mem_printf("%s%%", percent(change->ratio));
			entries[INTERVAL][row] = mem_printf("%s..%s", percent(change->low),
							    percent(change->high));
		}
		entries[VERDICT][row++] = name_at(VERDICT_NAMES, change->verdict);
	}
	say(out, "%s %s %s, %s%s%s", block->suite, side_names[side], variant, comparison->metric,
	    *block->fixed ? ": " : "", block->fixed);
	grid_print(out, &grid, WIDTH);
	fputc('\n', out);
}

static int by_size(const void *a, const void *b)
{
	const struct change *x = a, *y = b;
	double p = fabs(log(x->ratio)), q = fabs(log(y->ratio));

	return (p < q) - (p > q);
}

static void print_extremes(FILE *out, const struct comparison *comparison, enum verdict verdict,
			   const char *heading)
{
	struct change *changes = NULL;
	size_t nr = 0;

	for_each_in(change, comparison->changes, comparison->nr)
		if (change->verdict == verdict)
			*mem_push(changes, nr) = *change;
	if (!nr)
		return;
	qsort(changes, nr, sizeof(*changes), by_size);
	say(out, "%s", heading);
	for_each_in(change, changes, min_t(size_t, nr, MOST_NAMED))
		say(out, "  %s%% %s", percent(change->ratio), result_title(change->result));
	if (nr > MOST_NAMED)
		say(out, "  and %zu more", nr - MOST_NAMED);
}

static void print_list(FILE *out, const struct result_list *list, const char *heading)
{
	if (!list->nr)
		return;
	say(out, "%s: %zu", heading, list->nr);
	for_each_in(result, list->at, min_t(size_t, list->nr, MOST_NAMED))
		say(out, "  %s%s%s", result_title(*result), (*result)->reason ? ": " : "",
		    (*result)->reason ?: "");
	if (list->nr > MOST_NAMED)
		say(out, "  and %zu more", list->nr - MOST_NAMED);
}

void print_comparison_summary(FILE *out, const struct comparison *comparison)
{
	const size_t *nr = comparison->verdicts;

	if (comparison->differences.nr)
		say(out, "What else differs:");
	for_each_field(field, &comparison->differences)
		say(out, "  %s", field->text);
	if (fields_find(&comparison->differences, "kernel_placement"))
		say(out, "  A routine that moves within its cache line can change speed with no %s",
		    "change to its code. Build both kernels with KCFLAGS=-falign-functions=64.");
	print_list(out, &comparison->only_before, "Only before");
	print_list(out, &comparison->only_after, "Only after");
	print_extremes(out, comparison, VERDICT_FASTER, "Most improved:");
	print_extremes(out, comparison, VERDICT_SLOWER, "Worst:");
	print_list(out, &comparison->failed, "FAILED");
	say(out,
	    "Judged %zu of %zu results, at a threshold of %g%%:", comparison_judged(comparison),
	    comparison->nr, 100 * comparison->threshold);
	say(out, "%zu slower, %zu faster, %zu same, %zu inconclusive.", nr[VERDICT_SLOWER],
	    nr[VERDICT_FASTER], nr[VERDICT_SAME], nr[VERDICT_INCONCLUSIVE]);
	for_each_field(field, &comparison->unjudged)
		say(out, "Not a pass: %s.", field->text);
}

void print_comparison(FILE *out, const struct comparison *comparison)
{
	struct result *results = mem_alloc(comparison->nr, sizeof(*results));
	struct sheet sheet;
	size_t i;
	int side;

	for (i = 0; i < comparison->nr; i++)
		results[i] = *comparison->changes[i].result;
	sheet_build(&sheet, results, comparison->nr);
	for (side = 0; side < NR_SIDES; side++)
		for_each_in(block, sheet.blocks, sheet.nr)
			for_each_in(variant, block->variants.at, block->variants.nr)
				print_rows(out, comparison, results, block, *variant, side);
	print_comparison_summary(out, comparison);
}
