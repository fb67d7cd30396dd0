// SPDX-License-Identifier: GPL-2.0-only
/* The charts of one suite: curves along its axis, a map of winners, a matrix, or bars. */
#include <math.h>
#include "report/html/page.h"
#include "report/html/svg.h"
#include "report/metrics.h"
#include "report/ranking.h"
#include "report/words.h"

/* Past these, a chart tells no more than the rows do. */
#define MOST_CURVES	3
#define MOST_BARS	60
#define MOST_ACROSS	128
/* An axis that spans this factor is logarithmic. */
#define LOG_SPAN	10
/* A matrix is shaded up to this opacity, of 255, which keeps its text readable. */
#define MOST_OPAQUE	160
#define HEAT_COLOUR	2

/* What a chart has on its upright axis. @value is 0 for a result without it. */
struct quantity {
	const char *title;
	double (*value)(const struct result *result);
	bool is_time;
	/* The caches' sizes explain it. */
	bool shows_caches;
};

struct chart {
	const struct page *page;
	const struct sheet *sheet;
	const struct quantity *quantity;
	struct plot plot;
};

static double time_of(const struct result *result)
{
	return result->ns;
}

static double bytes_of(const struct result *result)
{
	return metric_is_bytes(result) ? metric_gib(result) : 0;
}

static const struct quantity quantities[] = {
	{ .title = "time per operation", .value = time_of, .is_time = true },
	{ .title = "GiB/s", .value = bytes_of, .shows_caches = true },
	{ .title = "Mop/s over all threads", .value = metric_throughput },
};

static const char *label_of(const struct sheet *sheet, const struct cell *cell,
			    const struct result *result)
{
	return mem_printf("%s, %s side%s: %s",
			  variant_label(sheet->about, result->variant, result->side), result->side,
			  cell_at(sheet, cell), text_time(result->ns));
}

static void add_caches(struct chart *chart, double least, double most)
{
	static const struct {
		const char *fact, *label;
	} caches[] = { { "l1_bytes", "L1" }, { "l2_bytes", "L2" }, { "llc_bytes", "LLC" } };

	for_each_in(cache, caches, ARRAY_SIZE(caches)) {
		double bytes = fields_number(&chart->page->report->machine, cache->fact);

		if (bytes && bytes >= least && bytes <= most)
			*mem_push(chart->plot.bands, chart->plot.nr_bands) =
				(struct place){ bytes, bytes, cache->label };
	}
}

/* Ticks at the stops that were drawn; on a logarithmic axis, at powers of two if it has them. */
static void set_axis(struct chart *chart)
{
	const struct sheet *sheet = chart->sheet;
	double least = INFINITY, positive = INFINITY, most = 0;
	struct plot *plot = &chart->plot;
	int pass;

	for_each_in(trace, plot->traces, plot->nr_traces) {
		for_each_in(point, trace->points, trace->nr) {
			least = fmin(least, point->x);
			positive = point->x > 0 ? fmin(positive, point->x) : positive;
			most = fmax(most, point->x);
		}
	}
	plot->log_x = most >= LOG_SPAN * positive;
	for (pass = !plot->log_x; pass < 2 && plot->nr_ticks < 3; pass++) {
		plot->nr_ticks = 0;
		for_each_in(stop, sheet->stops, sheet->nr_stops)
			if (stop->number >= least && stop->number <= most &&
			    (pass || stop_is_round(sheet, stop)))
				*mem_push(plot->ticks, plot->nr_ticks) =
					(struct place){ stop->number, .label = stop->label };
	}
	if (chart->quantity->shows_caches && sheet->axis->param->kind == KBENCH_KIND_BYTES)
		add_caches(chart, least, most);
}

/* Draw the traces that were added, if any, and start afresh. */
static void flush(struct chart *chart)
{
	struct plot *plot = &chart->plot;

	if (!plot->nr_traces)
		return;
	plot->x_title = key_caption(chart->sheet->axis);
	plot->y_title = chart->quantity->title;
	plot->is_time = chart->quantity->is_time;
	set_axis(chart);
	svg_plot(chart->page->out, plot);
	*plot = (struct plot){ .title = plot->title };
}

static void add_trace(struct chart *chart, const struct curve *curve, const char *variant,
		      const char *side, struct trace trace)
{
	const struct sheet *sheet = chart->sheet;

	for_each_in(cell, curve->cells, curve->nr) {
		const struct result *result = cell_find(cell, variant, side);

		if (result && chart->quantity->value(result))
			*mem_push(trace.points, trace.nr) = (struct point){
				.x = cell_number(cell, sheet->axis),
				.y = chart->quantity->value(result),
				.label = label_of(sheet, cell, result),
				.target = html_row_id(chart->page, result),
				.is_hollow = result->quality == QUALITY_NOISY,
			};
	}
	/* Beside the main curve, a line through a few far points would make up the rest. */
	trace.has_line = sheet->variants.nr > 1 || 2 * curve->nr >= sheet->main->nr;
	trace.has_dots = true;
	if (trace.nr)
		*mem_push(chart->plot.traces, chart->plot.nr_traces) = trace;
	if (chart->plot.nr_traces == NR_COLOURS)
		flush(chart);
}

/* The main curve, and some of the others that have a slope, evenly spaced from the last. */
static size_t choose_curves(const struct sheet *sheet, const struct curve **curves, size_t most)
{
	size_t others = 0, nr = 0, step;

	for_each_curve(curve, sheet)
		others += curve != sheet->main && curve->nr > 1;
	step = DIV_ROUND_UP(others, most - 1);
	curves[nr++] = sheet->main;
	for_each_curve(curve, sheet)
		if (curve != sheet->main && curve->nr > 1 && !(--others % step))
			curves[nr++] = curve;
	return nr;
}

/* A lone variant has a chart for each side, whose traces are the curves. */
static void put_lone_variant(struct chart *chart, const char *side)
{
	const char *variant = *chart->sheet->variants.at;
	const struct curve *curves[NR_COLOURS];
	size_t nr = choose_curves(chart->sheet, curves, NR_COLOURS), i;

	chart->plot.title = mem_printf("%s, %s side",
				       variant_label(chart->sheet->about, variant, side), side);
	for (i = 0; i < nr; i++)
		add_trace(chart, curves[i], variant, side,
			  (struct trace){ *curves[i]->label ? curves[i]->label : NULL,
					  .colour = i });
	flush(chart);
}

static void put_variants(struct chart *chart, const char *side)
{
	const struct names *variants = &chart->sheet->variants;
	const struct suite *about = chart->sheet->about;
	const struct curve *curves[MOST_CURVES];
	size_t nr = choose_curves(chart->sheet, curves, MOST_CURVES), i;

	for_each_in(curve, curves, nr) {
		chart->plot.title = mem_printf("%s, %s side%s%s", chart->sheet->suite, side,
					       *(*curve)->label ? ": " : "", (*curve)->label);
		for (i = 0; i < variants->nr; i++)
			add_trace(chart, *curve, variants->at[i], side,
				  (struct trace){ variant_label(about, variants->at[i], side),
						  .colour = i });
		flush(chart);
	}
}

static void put_curves(const struct page *page, const struct sheet *sheet)
{
	html_text(page->out, "p class=\"note\"",
		  "A point leads to its row. A hollow one is unsteady, or from a busy core.");
	fputs("<div class=\"charts\">\n", page->out);
	for_each_in(quantity, quantities, ARRAY_SIZE(quantities)) {
		struct chart chart = { .page = page, .sheet = sheet, .quantity = quantity };

		for_each_name(side, &sheet->sides)
			(sheet->variants.nr == 1 ? put_lone_variant : put_variants)(&chart, *side);
	}
	fputs("</div>\n", page->out);
}

static double slowest(const struct sheet *sheet)
{
	double most = 0;

	for_each_cell(cell, sheet)
		for_each_in(result, cell->results, cell->nr)
			most = fmax(most, (*result)->ns);
	return most;
}

static void put_bars(const struct page *page, const struct sheet *sheet)
{
	double most = slowest(sheet);
	size_t nr = 0;

	fputs("<figure><figcaption>Time per operation</figcaption>\n", page->out);
	for_each_cell(cell, sheet) {
		for_each_in(each, cell->results, cell->nr) {
			const struct result *result = *each;

			if (nr++ >= MOST_BARS)
				break;
			fprintf(page->out, "<div class=\"row\"><a href=\"#%s\">%s</a>",
				html_row_id(page, result),
				svg_escape(label_of(sheet, cell, result)));
			svg_strip(page->out, &(struct strip){
				.most = most,
				.band = { 0, result->ns },
				.interval = { result->ns_low, result->ns_high },
				.centre = result->ns,
			});
			fputs("</div>\n", page->out);
		}
	}
	if (nr > MOST_BARS)
		html_text(page->out, "p class=\"note\"", "These are the first %d.", MOST_BARS);
	fputs("</figure>\n", page->out);
}

/* A table of curves against stops: who wins @task, or if that is NULL, @variant's time. */
struct map {
	const struct sheet *sheet;
	const char *side, *task, *variant;
	double slowest;
};

static void put_tile(const struct page *page, const struct map *map, const struct cell *cell)
{
	struct contest contest = map->task ? contest_in(map->sheet, cell, map->task, map->side) :
		(struct contest){ .best = cell_find(cell, map->variant, map->side) };
	const struct result *result = contest.best;
	const char *text = contest_undecided(&contest), *colour = "none";

	if (!result || (map->task && !contest.next)) {
		fputs("<td></td>", page->out);
		return;
	}
	if (!map->task) {
		text = text_time(result->ns);
		colour = mem_printf("%s%02x", svg_colour(HEAT_COLOUR),
				    (int)(MOST_OPAQUE * result->ns / map->slowest));
	} else if (contest.winner) {
		text = text_factor(contest_margin(&contest));
		colour = mem_printf("%s70", svg_colour(names_index(&map->sheet->variants,
								    result->variant)));
	}
	fprintf(page->out, "<td style=\"background: %s\"><a href=\"#%s\" title=\"%s\">%s</a></td>",
		colour, html_row_id(page, result), svg_escape(label_of(map->sheet, cell, result)),
		text);
}

static void put_map(const struct page *page, const struct map *map)
{
	const struct sheet *sheet = map->sheet;
	size_t across = min_t(size_t, sheet->nr_stops, MOST_ACROSS), i;
	FILE *out = page->out;

	fputs("<div class=\"wide\"><table><tr>", out);
	html_text(out, "th", "%s", key_caption(sheet->axis));
	for (i = 0; i < across; i++)
		html_text(out, "th", "%s", sheet->stops[i].label);
	for_each_in(curve, sheet->curves, min_t(size_t, sheet->nr_curves, MOST_ACROSS)) {
		fputs("</tr>\n<tr>", out);
		html_text(out, "th", "%s", curve->label);
		for (i = 0; i < across; i++)
			put_tile(page, map, curve_at(curve, i));
	}
	fputs("</tr></table></div>\n", out);
	if (sheet->nr_stops > MOST_ACROSS || sheet->nr_curves > MOST_ACROSS)
		html_text(out, "p class=\"note\"", "These are the first %d each way.", MOST_ACROSS);
	fputs("</figure>\n", out);
}

static void put_winners(const struct page *page, const struct sheet *sheet, const char *task,
			const char *side)
{
	struct names rivals = sheet_rivals(sheet, task, side), winners = {};

	for_each_cell(cell, sheet) {
		const struct result *winner = contest_in(sheet, cell, task, side).winner;

		if (winner)
			names_add(&winners, winner->variant);
	}
	if (!winners.nr)
		return;
	fputs("<figure>", page->out);
	html_text(page->out, "figcaption",
		  "%s side: how many times faster the winner is, of %s (%s)", side,
		  text_list(rivals.at, rivals.nr, rivals.nr), UNDECIDED_LEGEND);
	for_each_name(winner, &winners)
		html_text(page->out, mem_printf("span style=\"padding: 0 .4em; background: %s70\"",
						svg_colour(names_index(&sheet->variants, *winner))),
			  "%s", *winner);
	put_map(page, &(struct map){ .sheet = sheet, .side = side, .task = task });
}

static void put_matrices(const struct page *page, const struct sheet *sheet)
{
	struct map map = { sheet, *sheet->sides.at, .slowest = slowest(sheet) };

	for_each_in(variant, sheet->variants.at, min_t(size_t, sheet->variants.nr, MOST_CURVES)) {
		map.variant = *variant;
		fputs("<figure>", page->out);
		html_text(page->out, "figcaption", "%s, %s side", *variant, map.side);
		put_map(page, &map);
	}
}

void html_charts(const struct page *page, const struct sheet *sheet)
{
	if (sheet_is_matrix(sheet)) {
		put_matrices(page, sheet);
		return;
	}
	if (sheet->nr_curves > 1)
		for_each_name(side, &sheet->sides)
			for_each_name(task, &sheet->tasks)
				put_winners(page, sheet, *task, *side);
	if (sheet->main->nr > 1 && !sheet->axis->words.nr)
		put_curves(page, sheet);
	else
		put_bars(page, sheet);
}
