// SPDX-License-Identifier: GPL-2.0-only
/* Choose and draw a suite's charts: curves along its axis, a map of winners, a matrix, or bars. */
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

/* What a chart's y axis shows. @value returns 0 for a result that lacks it. */
struct quantity {
	const char *title;
	double (*value)(const struct result *result);
	bool is_time;
	/* The sizes of the caches explain its shape, so the chart marks them. */
	bool shows_caches;
};

struct chart {
	const struct page *page;
	const struct suite_results *results;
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

static const char *label_of(const struct suite_results *results, const struct cell *cell,
			    const struct result *result)
{
	return mem_printf("%s, %s side%s: %s",
			  variant_label(results->about, result->variant, result->side),
			  result->side, cell_at(results, cell), text_time(result->ns));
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
				(struct plot_mark){ bytes, bytes, cache->label };
	}
}

/* Label the x axis at the values that were drawn. A logarithmic axis prefers powers of two. */
static void set_axis(struct chart *chart)
{
	const struct suite_results *results = chart->results;
	double least = INFINITY, positive = INFINITY, most = 0;
	struct plot *plot = &chart->plot;
	int pass;

	for_each_in(series, plot->series, plot->nr_series) {
		for_each_in(point, series->points, series->nr) {
			least = fmin(least, point->x);
			positive = point->x > 0 ? fmin(positive, point->x) : positive;
			most = fmax(most, point->x);
		}
	}
	plot->log_x = most >= LOG_SPAN * positive;
	for (pass = !plot->log_x; pass < 2 && plot->nr_ticks < 3; pass++) {
		plot->nr_ticks = 0;
		for_each_in(tick, results->ticks, results->nr_ticks)
			if (tick->number >= least && tick->number <= most &&
			    (pass || tick_is_round(results, tick)))
				*mem_push(plot->ticks, plot->nr_ticks) =
					(struct plot_mark){ tick->number, .label = tick->label };
	}
	if (chart->quantity->shows_caches && results->axis->param->kind == KBENCH_KIND_BYTES)
		add_caches(chart, least, most);
}

/* Draw the series that were added, if any, and start a new plot. */
static void flush(struct chart *chart)
{
	struct plot *plot = &chart->plot;

	if (!plot->nr_series)
		return;
	plot->x_title = key_caption(chart->results->axis);
	plot->y_title = chart->quantity->title;
	plot->is_time = chart->quantity->is_time;
	set_axis(chart);
	svg_plot(chart->page->out, plot);
	*plot = (struct plot){ .title = plot->title };
}

static void add_series(struct chart *chart, const struct curve *curve, const char *variant,
		       const char *side, struct plot_series series)
{
	const struct suite_results *results = chart->results;

	for_each_in(cell, curve->cells, curve->nr) {
		const struct result *result = cell_find(cell, variant, side);

		if (result && chart->quantity->value(result))
			*mem_push(series.points, series.nr) = (struct plot_point){
				.x = cell_number(cell, results->axis),
				.y = chart->quantity->value(result),
				.label = label_of(results, cell, result),
				.target = html_row_id(chart->page, result),
				.is_hollow = result->quality == QUALITY_NOISY,
			};
	}
	/*
	 * A curve with few points gets no line, which would suggest values that were not measured.
	 */
	series.has_line = results->variants.nr > 1 || 2 * curve->nr >= results->main->nr;
	series.has_dots = true;
	if (series.nr)
		*mem_push(chart->plot.series, chart->plot.nr_series) = series;
	if (chart->plot.nr_series == NR_COLOURS)
		flush(chart);
}

/* Choose the main curve, and evenly spaced ones among the others that have two points or more. */
static size_t choose_curves(const struct suite_results *results, const struct curve **curves,
			    size_t most)
{
	size_t others = 0, nr = 0, step;

	for_each_curve(curve, results)
		others += curve != results->main && curve->nr > 1;
	step = DIV_ROUND_UP(others, most - 1);
	curves[nr++] = results->main;
	for_each_curve(curve, results)
		if (curve != results->main && curve->nr > 1 && !(--others % step))
			curves[nr++] = curve;
	return nr;
}

/* A lone variant has a chart for each side, with a series for each curve. */
static void put_lone_variant(struct chart *chart, const char *side)
{
	const char *variant = *chart->results->variants.at;
	const struct curve *curves[NR_COLOURS];
	size_t nr = choose_curves(chart->results, curves, NR_COLOURS), i;

	chart->plot.title = mem_printf("%s, %s side",
				       variant_label(chart->results->about, variant, side), side);
	for (i = 0; i < nr; i++)
		add_series(chart, curves[i], variant, side,
			   (struct plot_series){ *curves[i]->label ? curves[i]->label : NULL,
						 .colour = i });
	flush(chart);
}

static void put_variants(struct chart *chart, const char *side)
{
	const struct string_set *variants = &chart->results->variants;
	const struct suite *about = chart->results->about;
	const struct curve *curves[MOST_CURVES];
	size_t nr = choose_curves(chart->results, curves, MOST_CURVES), i;

	for_each_in(curve, curves, nr) {
		chart->plot.title = mem_printf("%s, %s side%s%s", chart->results->suite, side,
					       *(*curve)->label ? ": " : "", (*curve)->label);
		for (i = 0; i < variants->nr; i++)
			add_series(chart, *curve, variants->at[i], side,
				   (struct plot_series){ variant_label(about, variants->at[i],
								       side),
							 .colour = i });
		flush(chart);
	}
}

static void put_curves(const struct page *page, const struct suite_results *results)
{
	html_text(page->out, "p class=\"note\"",
		  "A point leads to its row. A hollow one is unsteady, or from a busy core.");
	fputs("<div class=\"charts\">\n", page->out);
	for_each_in(quantity, quantities, ARRAY_SIZE(quantities)) {
		struct chart chart = { .page = page, .results = results, .quantity = quantity };

		for_each_string(side, &results->sides)
			(results->variants.nr == 1 ? put_lone_variant : put_variants)(&chart,
										      *side);
	}
	fputs("</div>\n", page->out);
}

static double slowest(const struct suite_results *results)
{
	double most = 0;

	for_each_cell(cell, results)
		for_each_in(result, cell->results, cell->nr)
			most = fmax(most, (*result)->ns);
	return most;
}

static void put_bars(const struct page *page, const struct suite_results *results)
{
	double most = slowest(results);
	size_t nr = 0;

	fputs("<figure><figcaption>Time per operation</figcaption>\n", page->out);
	for_each_cell(cell, results) {
		for_each_in(each, cell->results, cell->nr) {
			const struct result *result = *each;

			if (nr++ >= MOST_BARS)
				break;
			fprintf(page->out, "<div class=\"row\"><a href=\"#%s\">%s</a>",
				html_row_id(page, result),
				svg_escape(label_of(results, cell, result)));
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

/*
 * A table with a row for each curve and a column for each tick. It shows who wins @task, or if that
 * is NULL, @variant's time.
 */
struct map {
	const struct suite_results *results;
	const char *side, *task, *variant;
	double slowest;
};

static void put_tile(const struct page *page, const struct map *map, const struct cell *cell)
{
	struct ranking ranking = map->task ? ranking_in(map->results, cell, map->task, map->side) :
		(struct ranking){ .best = cell_find(cell, map->variant, map->side) };
	const struct result *result = ranking.best;
	const char *text = ranking_undecided(&ranking), *colour = "none";

	if (!result || (map->task && !ranking.next)) {
		fputs("<td></td>", page->out);
		return;
	}
	if (!map->task) {
		text = text_time(result->ns);
		colour = mem_printf("%s%02x", svg_colour(HEAT_COLOUR),
				    (int)(MOST_OPAQUE * result->ns / map->slowest));
	} else if (ranking.winner) {
		size_t index = string_set_index(&map->results->variants, result->variant);

		text = text_factor(ranking_margin(&ranking));
		colour = mem_printf("%s70", svg_colour(index));
	}
	fprintf(page->out, "<td style=\"background: %s\"><a href=\"#%s\" title=\"%s\">%s</a></td>",
		colour, html_row_id(page, result), svg_escape(label_of(map->results, cell, result)),
		text);
}

static void put_map(const struct page *page, const struct map *map)
{
	const struct suite_results *results = map->results;
	size_t across = min_t(size_t, results->nr_ticks, MOST_ACROSS), i;
	FILE *out = page->out;

	fputs("<div class=\"wide\"><table><tr>", out);
	html_text(out, "th", "%s", key_caption(results->axis));
	for (i = 0; i < across; i++)
		html_text(out, "th", "%s", results->ticks[i].label);
	for_each_in(curve, results->curves, min_t(size_t, results->nr_curves, MOST_ACROSS)) {
		fputs("</tr>\n<tr>", out);
		html_text(out, "th", "%s", curve->label);
		for (i = 0; i < across; i++)
			put_tile(page, map, curve_at(curve, i));
	}
	fputs("</tr></table></div>\n", out);
	if (results->nr_ticks > MOST_ACROSS || results->nr_curves > MOST_ACROSS)
		html_text(out, "p class=\"note\"", "These are the first %d each way.", MOST_ACROSS);
	fputs("</figure>\n", out);
}

static void put_winners(const struct page *page, const struct suite_results *results,
			const char *task, const char *side)
{
	struct string_set rivals = results_rivals(results, task, side), winners = {};

	for_each_cell(cell, results) {
		const struct result *winner = ranking_in(results, cell, task, side).winner;

		if (winner)
			string_set_add(&winners, winner->variant);
	}
	if (!winners.nr)
		return;
	fputs("<figure>", page->out);
	html_text(page->out, "figcaption",
		  "%s side: how many times faster the winner is, of %s (%s)", side,
		  text_list(rivals.at, rivals.nr, rivals.nr), UNDECIDED_LEGEND);
	for_each_string(winner, &winners)
		html_text(page->out, mem_printf("span style=\"padding: 0 .4em; background: %s70\"",
						svg_colour(string_set_index(&results->variants,
									    *winner))),
			  "%s", *winner);
	put_map(page, &(struct map){ .results = results, .side = side, .task = task });
}

static void put_matrices(const struct page *page, const struct suite_results *results)
{
	struct map map = { results, *results->sides.at, .slowest = slowest(results) };

	for_each_in(variant, results->variants.at,
		    min_t(size_t, results->variants.nr, MOST_CURVES)) {
		map.variant = *variant;
		fputs("<figure>", page->out);
		html_text(page->out, "figcaption", "%s, %s side", *variant, map.side);
		put_map(page, &map);
	}
}

void html_charts(const struct page *page, const struct suite_results *results)
{
	if (results_are_matrix(results)) {
		put_matrices(page, results);
		return;
	}
	if (results->nr_curves > 1)
		for_each_string(side, &results->sides)
			for_each_string(task, &results->tasks)
				put_winners(page, results, *task, *side);
	if (results->main->nr > 1 && !results->axis->words.nr)
		put_curves(page, results);
	else
		put_bars(page, results);
}
