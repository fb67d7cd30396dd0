// SPDX-License-Identifier: GPL-2.0-only
/* The table: kernel and user side by side, in 80 columns, ending with the answer. */
#include <math.h>
#include "base/memory.h"
#include "base/message.h"
#include "formats/formats.h"
#include "formats/grid.h"
#include "formats/sheet.h"
#include "measure/stats.h"

#define WIDTH		80
/* Up to this many cells, each result gets a line with its interval. */
#define FEW_CELLS	4
#define say(out, ...)	text_wrap(out, WIDTH, "  ", __VA_ARGS__)

enum { METRIC_NS, METRIC_INTERVAL, METRIC_P99, METRIC_RATE, NR_TIME_METRICS };

static const char *const time_metrics[NR_TIME_METRICS] = { "ns", "95% +-%", "p99 ns", "GiB/s" };

/* A row of a grid: a cell, and in the long form one of its variants. */
struct row {
	const struct line *line;
	const char *variant;
};

static double half_width(const struct result *result)
{
	return 100 * (result->ns_high - result->ns_low) / 2 / result->ns;
}

static const char *marked(const char *text, char mark)
{
	return mem_printf("%s%c", text, mark);
}

static const char *time_entry(const struct line *line, const struct result *result, int metric)
{
	char star = line_is_winner(line, result) ? '*' : ' ';
	char mark = result->quality == QUALITY_NOISY ? '~' : star;

	if (metric == METRIC_NS)
		return marked(text_figure(result->ns), mark);
	if (metric == METRIC_INTERVAL)
		return mem_printf("%.*f ", half_width(result) < 99, half_width(result));
	if (metric == METRIC_P99)
		return result->ns_p99 ? marked(text_figure(result->ns_p99), ' ') : NULL;
	return result->bytes ? marked(text_figure(result_rate(result) / (1 << 30)), ' ') : NULL;
}

static const char *count_entry(const struct result *result, const char *name)
{
	const struct counter *counter = result_counter(result, name);
	struct fields derived = {};
	const struct field *field;

	if (counter)
		return marked(text_figure(counter->per_op), counter->running < 0.999 ? 's' : ' ');
	result_derive(result, &derived);
	field = fields_find(&derived, name);
	if (field && strstr(name, "-ratio"))
		return marked(text_figure(100 * field->number), '%');
	return field ? marked(text_figure(field->number), ' ') : NULL;
}

static void start_grid(struct grid *grid, const struct block *block, const struct row *rows,
		       size_t nr)
{
	const char **entries;
	size_t i;

	*grid = (struct grid){ .nr_rows = nr };
	for_each_in(axis, block->axes.at, block->axes.nr) {
		entries = grid_add(grid,
				   (struct column){ .title = axis_title(*axis), .is_key = true });
		for (i = 0; i < nr; i++)
			entries[i] = text_param(fields_find(line_params(rows[i].line), *axis));
	}
	if (!rows->variant || (block->variants.nr == 1 && block->axes.nr))
		return;
	entries = grid_add(grid, (struct column){ .title = "", .is_key = true, .to_left = true });
	for (i = 0; i < nr; i++)
		entries[i] = rows[i].variant;
}

/* A column for each side. @metric is a time metric, or else @group names a count. */
static void add_group(struct grid *grid, const struct block *block, const struct row *rows,
		      const char *group, int metric)
{
	/* Five variants fit across only with the short title. */
	bool is_tight = !rows->variant && block->has_side[SIDE_USER];
	const char *titles[NR_SIDES] = { is_tight ? "kern" : "kernel", "user" };
	size_t before = grid->nr_columns, filled = 0, i;
	int side;

	for (side = 0; side < NR_SIDES; side++) {
		struct column column = { .group = group, .title = titles[side], .is_marked = true };
		const char **entries = block->has_side[side] ? grid_add(grid, column) : NULL;

		for (i = 0; entries && i < grid->nr_rows; i++) {
			const struct result *result =
				line_find(rows[i].line, rows[i].variant ?: group, side);

			if (result)
				entries[i] = metric < NR_TIME_METRICS ?
					     time_entry(rows[i].line, result, metric) :
					     count_entry(result, group);
			filled += !!entries[i];
		}
	}
	if (!filled)
		grid->nr_columns = before;
}

/* Rates and costs a bit would take further panels, so a large sweep goes without. */
static void list_counts(const struct block *block, struct names *names)
{
	int pass;

	for (pass = 0; pass < 2; pass++) {
		for_each_in(line, block->lines, block->nr) {
			for_each_in(each, line->results, line->nr) {
				struct fields derived = {};

				for_each_in(counter, (*each)->counters, (*each)->nr_counters)
					if (!counter->status)
						names_add(names, counter->name);
				if (pass)
					result_derive(*each, &derived);
				for_each_field(field, &derived)
					if (block->nr <= FEW_CELLS ||
					    (!strstr(field->name, "M/s") &&
					     !strstr(field->name, "/bit")))
						names_add(names, field->name);
			}
		}
	}
}

static void print_wide(FILE *out, const struct block *block, int metric)
{
	struct row *rows = mem_alloc(block->nr, sizeof(*rows));
	struct grid grid;
	size_t i;

	for (i = 0; i < block->nr; i++)
		rows[i].line = &block->lines[i];
	start_grid(&grid, block, rows, block->nr);
	for_each_in(variant, block->variants.at, block->variants.nr)
		add_group(&grid, block, rows, *variant, metric);
	grid_print(out, &grid, WIDTH);
}

static void print_long(FILE *out, const struct block *block, bool times, const struct names *counts)
{
	struct row *rows = NULL;
	struct grid grid;
	size_t nr = 0;
	int metric;

	for_each_in(line, block->lines, block->nr)
		for_each_in(variant, block->variants.at, block->variants.nr)
			if (line_find(line, *variant, SIDE_KERNEL) ||
			    line_find(line, *variant, SIDE_USER))
				*mem_push(rows, nr) = (struct row){ line, *variant };
	start_grid(&grid, block, rows, nr);
	for (metric = 0; times && metric < NR_TIME_METRICS; metric++)
		add_group(&grid, block, rows, time_metrics[metric], metric);
	for_each_in(name, counts->at, counts->nr)
		add_group(&grid, block, rows, *name, NR_TIME_METRICS);
	grid_print(out, &grid, WIDTH);
}

static void print_heading(FILE *out, const struct block *block, const char *unit)
{
	const char *only = block->variants.nr == 1 ? *block->variants.at : block->suite;
	const char *name = strcmp(only, block->suite) ? mem_printf(" %s", only) : "";

	fputc('\n', out);
	say(out, "%s%s, %s%s%s", block->suite, name, unit, *block->fixed ? ": " : "", block->fixed);
}

static void print_block(FILE *out, const struct block *block)
{
	struct names counts = {};

	list_counts(block, &counts);
	if (block->nr <= FEW_CELLS || block->variants.nr == 1) {
		print_heading(out, block, "per operation");
		print_long(out, block, true, &counts);
		return;
	}
	print_heading(out, block, "ns per operation");
	print_wide(out, block, METRIC_NS);
	if (block->lines[block->nr - 1].results[0]->bytes) {
		print_heading(out, block, "GiB/s");
		print_wide(out, block, METRIC_RATE);
	}
	if (counts.nr) {
		print_heading(out, block, "counts per operation");
		print_long(out, block, false, &counts);
	}
}

static void print_legend(FILE *out, const struct report *report)
{
	double *widths = mem_alloc(report->nr_results, sizeof(*widths));
	size_t nr[QUALITY_EMULATED + 1] = {}, all = 0;
	bool scaled = false;

	for_each_result(result, report) {
		nr[result->quality]++;
		widths[all++] = half_width(result);
		for_each_in(counter, result->counters, result->nr_counters)
			scaled |= !counter->status && counter->running < 0.999;
	}
	if (all > nr[QUALITY_EMULATED])
		say(out,
		    "* marks a clear winner. 95%% intervals: +-%.1f%% typically, +-%.0f%% at worst.",
		    stats_median(widths, all), ceil(stats_quantile(widths, all, 1)));
	if (nr[QUALITY_NOISY])
		say(out, "~ marks the %zu of %zu results that are noisy: the core was shared, %s",
		    nr[QUALITY_NOISY], all, "so they may be up to 2x too slow.");
	if (nr[QUALITY_UNGATED])
		say(out,
		    "Ungated: these are the costs on the machine as it is, neighbours included.");
	if (scaled)
		say(out, "s marks a count that is scaled up from part of the time.");
}

static void print_caveats(FILE *out, const struct report *report)
{
	bool copies = false, outgrows = false;
	struct names skipped = {};

	for_each_result(result, report) {
		copies |= !strcmp(result->side, "kernel") &&
			  (result->bytes || !strcmp(result->task, "copy"));
		outgrows |= result->memory_bound;
	}
	if (copies && !strcmp(fields_text(&report->machine, "arch"), "um"))
		say(out, "User-Mode Linux copies without rep movsb, and gets the FPU for nothing.");
	if (outgrows)
		say(out, "Beyond L2, unseen neighbours in the last cache and in DRAM add noise.");

	for_each_omitted(result, report) {
		if (result->omission <= OMITTED_FAILED)
			names_add(&skipped,
				  mem_printf("FAILED: %s on the %s side: %s.", result->variant,
					     result->side, result->reason));
		else
			names_add(&skipped, mem_printf("Skipped %s on the %s side: %s.",
						       result->omission == OMITTED_NO_TIME ?
						       "some results" : result->variant,
						       result->side, result->reason));
	}
	for_each_in(line, skipped.at, skipped.nr)
		say(out, "%s", *line);
}

static void print_report(FILE *out, const struct report *report)
{
	const struct fields *machine = &report->machine;
	double *rates = mem_alloc(report->nr_results + 1, sizeof(*rates));
	struct names suites = {};
	struct sheet sheet;
	size_t nr = 0;

	for_each_result(result, report)
		if (result->ghz > 0 && result->quality != QUALITY_EMULATED)
			rates[nr++] = result->ghz;
	say(out, "Linux %s %s on %s%s%s", fields_text(machine, "kernel"),
	    fields_text(machine, "arch"),
	    *fields_text(machine, "cpu") ? fields_text(machine, "cpu") : "an unknown CPU",
	    nr ? mem_printf(" at %.2f GHz", stats_median(rates, nr)) : "",
	    fields_number(machine, "emulated") ? ", emulated" : "");

	sheet_build(&sheet, report->results, report->nr_results);
	for_each_in(block, sheet.blocks, sheet.nr)
		names_add(&suites, block->suite);
	for_each_in(suite, suites.at, suites.nr)
		for_each_in(block, sheet.blocks, sheet.nr)
			if (!strcmp(block->suite, *suite))
				print_block(out, block);
	fputc('\n', out);
	print_legend(out, report);
	print_caveats(out, report);
	for_each_in(suite, suites.at, suites.nr) {
		fputc('\n', out);
		if (suites.nr > 1)
			say(out, "%s", *suite);
		print_answer(out, &sheet, *suite);
	}
}

int print_table(FILE *out, const struct view *view)
{
	size_t i;

	for (i = 0; !view->only_comparison && i < view->reports.nr; i++) {
		print_report(out, &view->reports.at[i]);
		if (i + 1 < view->reports.nr || view->comparison)
			fputc('\n', out);
	}
	if (view->comparison)
		print_comparison(out, view->comparison);
	return EXIT_OK;
}
