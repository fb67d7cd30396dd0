// SPDX-License-Identifier: GPL-2.0-only
/* Text reaches a script only through plot_string(). */
#include <math.h>
#include "base/memory.h"
#include "formats/charts.h"
#include "formats/formats.h"
#include "formats/gnuplot.h"
#include "parse/parse.h"

#define MOST_SERIES	24
#define GREY		"#999999"

/* Okabe and Ito's colours, which most colour-blind readers can tell apart. */
static const char *colour(size_t index)
{
	return name_at("#0072b2,#56b4e9,#d55e00,#009e73,#cc79a7,#e69f00,#000000", index % 7);
}

/* One curve or set of points. Its data goes before the command that plots them all. */
struct series {
	FILE *script;
	char *command;
	size_t nr, points;
};

static void begin_series(struct series *series)
{
	fprintf(series->script, "$s%zu << EOD\n", series->nr);
	series->points = 0;
}

static void add_point(struct series *series, double x, double y, double low, double high)
{
	if (!isfinite(x + y + low + high))
		return;
	fprintf(series->script, "%g %g %g %g\n", x, y, low, high);
	series->points++;
}

static void end_series(struct series *series, const char *style, const char *rgb, const char *title)
{
	fputs("EOD\n", series->script);
	if (series->points && series->nr < MOST_SERIES)
		mem_join(&series->command, ", ", "$s%zu using %s linecolor rgb '%s' title %s",
			 series->nr++, style, rgb, plot_string(title));
}

static bool finish(const struct series *series, const char *title, const char *x, const char *y)
{
	fprintf(series->script, "set title %s\nset xlabel %s offset 0,0.6\nset ylabel %s\n",
		plot_string(title), plot_string(x), plot_string(y));
	fputs("set key below Left reverse width 2\nset border 3\nset tics nomirror\n"
	      "set grid linecolor rgb '#cccccc'\n", series->script);
	if (series->command)
		fprintf(series->script, "plot %s\n", series->command);
	return series->command;
}

static const char *title_of(const struct subject *subject, const char *what)
{
	return mem_printf("%s, %s side: %s (%s)", subject->block->suite, side_names[subject->side],
			  what, subject->block->label);
}

static double density(const struct line *line)
{
	return 100 * line_number(line, "set") / line_number(line, "bits");
}

static bool draw_curves(FILE *script, const struct subject *subject, const struct path *path,
			const char *title, const char *x, const char *y)
{
	const struct names *variants = &subject->block->variants;
	struct series series = { .script = script };
	size_t i;

	for (i = 0; i < variants->nr; i++) {
		begin_series(&series);
		for_each_in(line, path->lines, path->nr) {
			const struct result *result =
				line_find(*line, variants->at[i], subject->side);

			if (result && path->is_density && density(*line) > 0)
				add_point(&series, density(*line), result->ns, 0, 0);
			else if (result && !path->is_density && result->bytes)
				add_point(&series, result->bytes, result_rate(result) / (1 << 30),
					  0, 0);
		}
		end_series(&series, mem_printf("1:2 with linespoints linewidth 2 pointtype %zu %s",
					       4 + i % 5 * 2, "pointsize 0.6"),
			   colour(i), variants->at[i]);
	}
	return finish(&series, title_of(subject, title), x, y);
}

bool chart_density(FILE *script, const struct subject *subject)
{
	struct path path = block_path(subject->block);

	if (!path.is_density || path.nr < 2)
		return false;
	fputs("set logscale xy\nset format x '%g%%'\nset autoscale xfix\n", script);
	return draw_curves(script, subject, &path,
			   mem_printf("%g bits", line_number(*path.lines, "bits")), "bits set",
			   "ns per operation");
}

static void set_size_tics(FILE *script, int step)
{
	int shift;

	fputs("set logscale x 2\nset xtics (", script);
	for (shift = 0; shift <= 30; shift += step)
		fprintf(script, "%s'%s' %lu", shift ? ", " : "", text_size(BIT(shift)), BIT(shift));
	fputs(")\n", script);
}

bool chart_rates(FILE *script, const struct subject *subject)
{
	static const char *const caches[][2] = {
		{ "l1_bytes", "L1" }, { "l2_bytes", "L2" }, { "llc_bytes", "LLC" },
	};
	struct path path = block_path(subject->block);
	double largest;
	size_t i;

	if (path.is_density || path.nr < 2)
		return false;
	largest = line_number(path.lines[path.nr - 1], "size");
	set_size_tics(script, 2);
	fputs("set yrange [0:*]\n", script);
	for (i = 0; i < ARRAY_SIZE(caches); i++) {
		double bytes = fields_number(&subject->report->machine, caches[i][0]);

		if (bytes < fmax(line_number(*path.lines, "size"), 1) || bytes > 8 * largest)
			continue;
		fprintf(script, "set arrow from %g, graph 0 to %g, graph 1 nohead dashtype 2\n",
			bytes, bytes);
		fprintf(script, "set label '%s' at %g, graph 0.97 right offset -0.5\n",
			caches[i][1], bytes);
		if (bytes > largest)
			fprintf(script, "set xrange [*:%g]\n", bytes);
	}
	return draw_curves(script, subject, &path, "rate by size", "bytes", "GiB/s");
}

/* The variant that wins a cell's main task; "" for a tie, NULL for no contest. */
static const char *winner(const struct line *line, int side)
{
	const char *found = NULL;

	for_each_in(result, line->results, line->nr) {
		if (strcmp((*result)->side, side_names[side]) || *(*result)->task)
			continue;
		if (line_is_winner(line, *result))
			return (*result)->variant;
		if (line_best_rival(line, *result))
			found = "";
	}
	return found;
}

bool chart_winners(FILE *script, const struct subject *subject)
{
	const struct block *block = subject->block;
	struct series series = { .script = script };
	size_t i;

	if (!fields_find(line_params(block->lines), "set") ||
	    line_number(block->lines, "bits") == line_number(&block->lines[block->nr - 1], "bits"))
		return false;
	set_size_tics(script, 1);
	fputs("set logscale y\nset format y '%g%%'\nset yrange [*:160]\n", script);
	fprintf(script, "set xrange [%g:%g]\n", fmax(line_number(block->lines, "bits"), 1) / 1.5,
		fmax(line_number(&block->lines[block->nr - 1], "bits"), 1) * 1.5);
	for (i = 0; i <= block->variants.nr; i++) {
		const char *variant = i < block->variants.nr ? block->variants.at[i] : "";

		begin_series(&series);
		for_each_in(line, block->lines, block->nr) {
			const char *found = winner(line, subject->side);

			if (found && !strcmp(found, variant) && density(line) > 0)
				add_point(&series, line_number(line, "bits"), density(line), 0, 0);
		}
		end_series(&series, "1:2 with points pointtype 5 pointsize 1.6",
			   *variant ? colour(i) : GREY, *variant ? variant : "tie");
	}
	return finish(&series, title_of(subject, "the winner"), "bits", "bits set");
}

bool chart_changes(FILE *script, const struct comparison *comparison, const char *side)
{
	static const char *const colours[NR_VERDICTS] = { "#0072b2", "#009e73", "#d55e00", GREY };
	struct series series = { .script = script };
	int verdict, sign;

	fputs("set logscale x\nset format y '%+g%%'\nset offsets 0, 0, 3, 3\n", script);
	for (sign = -1; sign <= 1; sign += 2)
		fprintf(script, "set arrow from graph 0, first %g to graph 1, first %g nohead %s\n",
			100 * sign * comparison->threshold, 100 * sign * comparison->threshold,
			"dashtype 2");
	for (verdict = NR_VERDICTS - 1; verdict >= 0; verdict--) {
		begin_series(&series);
		for_each_in(change, comparison->changes, comparison->nr)
			if ((int)change->verdict == verdict && change->before > 0 &&
			    !strcmp(change->result->side, side))
				add_point(&series, change->before, 100 * (change->ratio - 1),
					  100 * (change->low - 1), 100 * (change->high - 1));
		end_series(&series, "1:2:3:4 with yerrorbars pointtype 7 pointsize 0.5",
			   colours[verdict], name_at(VERDICT_NAMES, verdict));
	}
	return finish(&series,
		      mem_printf("Before against after, %s side, with 95%% intervals", side),
		      mem_printf("%s before", comparison->metric), "change");
}
