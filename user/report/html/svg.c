// SPDX-License-Identifier: GPL-2.0-only
/* Draw line charts and one-line strip plots as inline SVG. */
#include <math.h>
#include "report/html/svg.h"
#include "report/words.h"

/* In pixels. A plot is narrow enough that a phone shows its text at nearly full size. */
#define WIDTH		420
#define LEFT		58
#define RIGHT		(WIDTH - 18)
#define TOP		24
#define BOTTOM		230
#define LINE		17
#define LETTER		7
#define STRIP_WIDTH	240
#define STRIP_HEIGHT	20

/* A flat line stays flat: an axis of times spans at least this much on either side. */
#define LEAST_MARGIN	1.03
#define FAINT		"stroke=\"#888\" stroke-opacity=\".3\""

/* Maps @least..@most to the pixels @from..@to. */
struct scale {
	double least, most, from, to;
	bool is_log;
};

const char *svg_escape(const char *text)
{
	char *escaped = NULL;
	size_t plain;

	for (; text[plain = strcspn(text, "<>&\"'")]; text += plain + 1)
		mem_join(&escaped, "", "%.*s&#%d;", (int)plain, text, text[plain]);
	if (escaped)
		mem_join(&escaped, "", "%s", text);
	return escaped ?: text;
}

/* After Okabe and Ito, for colour-blind readers, but all visible on white and on black. */
const char *svg_colour(size_t index)
{
	static const char *const colours[NR_COLOURS] = {
		"#1f83c4", "#e69f00", "#d55e00", "#009e73",
		"#cc79a7", "#56b4e9", "#8c8c8c", "#9a7bdc",
	};

	return colours[index % NR_COLOURS];
}

/* What lies off the scale, as 0 does on a logarithmic one, goes to its end. */
static double pixel(const struct scale *scale, double value)
{
	double share = scale->is_log ? log(value / scale->least) / log(scale->most / scale->least) :
				       (value - scale->least) / (scale->most - scale->least);

	return scale->from + fmin(fmax(share, 0), 1) * (scale->to - scale->from);
}

static void find_scales(const struct plot *plot, struct scale *x, struct scale *y)
{
	bool has_zero = false;

	*x = (struct scale){ INFINITY, 0, LEFT + LETTER, RIGHT, plot->log_x };
	*y = (struct scale){ INFINITY, 0, BOTTOM, TOP, false };
	for_each_in(series, plot->series, plot->nr_series) {
		for_each_in(point, series->points, series->nr) {
			if (x->is_log && point->x <= 0)
				has_zero = true;
			else
				x->least = fmin(x->least, point->x);
			x->most = fmax(x->most, point->x);
			y->least = fmin(y->least, point->y);
			y->most = fmax(y->most, point->y);
		}
	}
	x->least /= has_zero ? 2 : 1;
	y->least = plot->is_time ? y->least / LEAST_MARGIN : 0;
	y->most *= LEAST_MARGIN;
	y->is_log = y->least > 0 && y->most > 10 * y->least;
}

static void put_text(FILE *out, double x, double y, const char *anchor, const char *text)
{
	fprintf(out, "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\">%s</text>\n", x, y, anchor,
		svg_escape(text));
}

static void put_level(FILE *out, const struct plot *plot, const struct scale *y, double value)
{
	if (value < y->least || value > y->most)
		return;
	fprintf(out, "<path d=\"M%d %.1fH%d\" " FAINT "/>", LEFT, pixel(y, value), RIGHT);
	put_text(out, LEFT - 4, pixel(y, value) + 4, "end",
		 plot->is_time ? text_time(value) : mem_printf("%g", value));
}

/* Draw a handful of horizontal grid lines, at round values. */
static void put_levels(FILE *out, const struct plot *plot, const struct scale *y)
{
	double span = y->most - y->least, step = pow(10, floor(log10(span / 2)));
	int i;

	step *= span / step > 14 ? 5 : span / step > 7 ? 2 : 1;
	for (i = 0; i <= 12; i++) {
		double decade = pow(10, floor(log10(y->least)) + i);

		put_level(out, plot, y, y->is_log ? decade : (floor(y->least / step) + i) * step);
		if (y->is_log && y->most < 1000 * y->least)
			put_level(out, plot, y, 3 * decade);
	}
}

/* Label as many ticks as there is room for. */
static void put_ticks(FILE *out, const struct plot *plot, const struct scale *x)
{
	double taken = 0, half = 0;

	for_each_in(tick, plot->ticks, plot->nr_ticks)
		half = fmax(half, LETTER * (text_width(tick->label) + 1) / 2.0);
	for_each_in(tick, plot->ticks, plot->nr_ticks) {
		double at = pixel(x, tick->from);

		if (at - half < taken || at + half > WIDTH + LETTER)
			continue;
		taken = at + half;
		fprintf(out, "<path d=\"M%.1f %dV%d\" " FAINT "/>", at, TOP, BOTTOM + 4);
		put_text(out, at, BOTTOM + LINE, "middle", tick->label);
	}
}

static void put_bands(FILE *out, const struct plot *plot, const struct scale *x)
{
	for_each_in(band, plot->bands, plot->nr_bands) {
		double from = pixel(x, band->from), to = pixel(x, band->to);

		fprintf(out, "<rect class=\"band\" x=\"%.1f\" y=\"%d\" width=\"%.1f\" ", from, TOP,
			fmax(to - from, 2));
		fprintf(out, "height=\"%d\" fill=\"#888\" opacity=\".35\"/>", BOTTOM - TOP);
		put_text(out, fmin((from + to) / 2, RIGHT - LETTER), TOP - 4, "middle",
			 band->label);
	}
}

static void put_dot(FILE *out, const struct plot_point *point, double x, double y)
{
	if (point->target)
		fprintf(out, "<a href=\"#%s\">", point->target);
	fprintf(out, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"2.5\"%s><title>%s</title></circle>%s\n",
		x, y, point->is_hollow ? " fill-opacity=\"0\"" : "", svg_escape(point->label),
		point->target ? "</a>" : "");
}

static void put_series(FILE *out, const struct plot_series *series, const struct scale *x,
		       const struct scale *y)
{
	fprintf(out, "<g fill=\"%s\" stroke=\"%s\">", svg_colour(series->colour),
		svg_colour(series->colour));
	if (series->has_line) {
		/* Every other line is dashed, so that an equal one shows through it. */
		fprintf(out, "<polyline fill=\"none\" stroke-width=\"1.8\"%s points=\"",
			series->colour % 2 ? " stroke-dasharray=\"5\"" : "");
		for_each_in(point, series->points, series->nr)
			fprintf(out, "%.1f,%.1f ", pixel(x, point->x), pixel(y, point->y));
		fputs("\"/>\n", out);
	}
	for_each_in(point, series->points, series->has_dots ? series->nr : 0)
		put_dot(out, point, pixel(x, point->x), pixel(y, point->y));
	fputs("</g>\n", out);
}

/* Returns the y at which the legend ends. With a NULL @out, it only measures. */
static int put_legend(FILE *out, const struct plot *plot)
{
	int x = WIDTH, y = BOTTOM + 2 * LINE + 4;

	for_each_in(series, plot->series, plot->nr_series) {
		int width = series->name ? LETTER * (text_width(series->name) + 4) : 0;

		if (x + width > WIDTH) {
			x = LETTER;
			y += LINE;
		}
		if (out && series->name) {
			fprintf(out, "<path d=\"M%d %dh12\" stroke=\"%s\" stroke-width=\"5\"/>", x,
				y - 4, svg_colour(series->colour));
			put_text(out, x + 16, y, "start", series->name);
		}
		x += width;
	}
	return y + LETTER;
}

void svg_plot(FILE *out, const struct plot *plot)
{
	struct scale x, y;

	find_scales(plot, &x, &y);
	fprintf(out, "<figure><figcaption>%s</figcaption>\n", svg_escape(plot->title));
	fprintf(out, "<svg class=\"plot\" viewBox=\"0 0 %d %d\" %s>\n", WIDTH,
		put_legend(NULL, plot),
		"font-size=\"12\" font-family=\"sans-serif\" fill=\"currentColor\"");
	put_text(out, 2, LINE - 6, "start", plot->y_title);
	put_text(out, (LEFT + RIGHT) / 2.0, BOTTOM + 2 * LINE, "middle", plot->x_title);
	put_levels(out, plot, &y);
	put_ticks(out, plot, &x);
	put_bands(out, plot, &x);
	for_each_in(series, plot->series, plot->nr_series)
		put_series(out, series, &x, &y);
	put_legend(out, plot);
	fputs("</svg></figure>\n", out);
}

void svg_strip(FILE *out, const struct strip *strip)
{
	struct scale x = { strip->least, strip->most, 3, STRIP_WIDTH - 3, false };
	size_t i;

	fprintf(out, "<svg class=\"strip\" viewBox=\"0 0 %d %d\">", STRIP_WIDTH, STRIP_HEIGHT);
	fprintf(out, "<path class=\"shade\" d=\"M%.1f 10H%.1f\"/>", pixel(&x, strip->band[0]),
		pixel(&x, strip->band[1]));
	fputs("<path class=\"dots\" d=\"", out);
	/* Dots go from top to bottom in their order, so that equal ones stay apart. */
	for (i = 0; i < strip->nr_dots; i++)
		fprintf(out, "M%.0f %zuh0", pixel(&x, strip->dots[i]),
			3 + (STRIP_HEIGHT - 5) * i / strip->nr_dots);
	fprintf(out, "\"/><path d=\"M%.1f 10H%.1fM%.1f 3v14\"/></svg>",
		pixel(&x, strip->interval[0]), pixel(&x, strip->interval[1]),
		pixel(&x, strip->centre));
}
