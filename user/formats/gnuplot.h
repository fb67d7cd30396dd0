/* SPDX-License-Identifier: GPL-2.0-only */
/* Turn a gnuplot script into SVG. */
#ifndef KBENCH_GNUPLOT_H
#define KBENCH_GNUPLOT_H

#include <kbench/platform.h>

struct plot {
	/* Write commands here. */
	FILE *script;
	FILE *svg;
};

/* Both return 0, or an exit status with a failure(). */
int plot_begin(struct plot *plot, int width, int height);
/* Run gnuplot, and copy its <svg> element to @out. */
int plot_end(struct plot *plot, FILE *out);
/* @text as a gnuplot string, cut down to characters that mean nothing there or in SVG. */
const char *plot_string(const char *text);

#endif /* KBENCH_GNUPLOT_H */
