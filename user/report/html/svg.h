/* SPDX-License-Identifier: GPL-2.0-only */
/* Drawings, as SVG. They know nothing of results, and escape whatever text they are given. */
#ifndef KBENCH_REPORT_HTML_SVG_H
#define KBENCH_REPORT_HTML_SVG_H

#include <kbench/platform.h>

#define NR_COLOURS	8

struct plot_point {
	double x, y;
	/* The tooltip, which says which row it is. */
	const char *label;
	/* The id of that row on the page, or NULL. */
	const char *target;
	/* Its figure is in doubt. */
	bool is_hollow;
};

/* Points in the order of @x. The legend lists a series that has a name. */
struct plot_series {
	const char *name;
	size_t colour;
	bool has_line, has_dots;
	struct plot_point *points;
	size_t nr;
};

/* A tick at @from, or a band that is marked from there to @to. */
struct plot_mark {
	double from, to;
	const char *label;
};

struct plot {
	const char *title, *x_title, *y_title;
	/* @y is in ns, and its axis is logarithmic if that spans much. Others start at 0. */
	bool is_time;
	bool log_x;
	struct plot_series *series;
	struct plot_mark *ticks, *bands;
	size_t nr_series, nr_ticks, nr_bands;
};

/* One row's figures, on a scale from @least to @most that it may share with others. */
struct strip {
	double least, most;
	/* A shaded stretch, and an interval with its centre. */
	double band[2], interval[2], centre;
	const double *dots;
	size_t nr_dots;
};

/* @text for an element or a quoted attribute, in SVG or HTML. */
const char *svg_escape(const char *text);
const char *svg_colour(size_t index);
void svg_plot(FILE *out, const struct plot *plot);
void svg_strip(FILE *out, const struct strip *strip);

#endif /* KBENCH_REPORT_HTML_SVG_H */
