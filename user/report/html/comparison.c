// SPDX-License-Identifier: GPL-2.0-only
/* A comparison on the page: the verdict, then a named line for each row, on one scale. */
#include <math.h>
#include <stdlib.h>
#include "report/formats.h"
#include "report/html/page.h"
#include "report/html/svg.h"
#include "report/words.h"

/* Rows beyond this many are folded away. */
#define MOST_SHOWN	15

/* What went wrong comes first, and within a verdict the largest change. */
static int by_weight(const void *a, const void *b)
{
	static const int order[NR_VERDICTS] = {
		[VERDICT_SLOWER] = 0,
		[VERDICT_FASTER] = 1,
		[VERDICT_INCONCLUSIVE] = 2,
		[VERDICT_SAME] = 3,
	};
	const struct change *x = a, *y = b;
	double p = fabs(log(x->ratio ?: 1)), q = fabs(log(y->ratio ?: 1));

	return order[x->verdict] - order[y->verdict] ?: (p < q) - (p > q);
}

/* How far the scale reaches on each side of no change, as a logarithm. */
static double reach_of(const struct comparison *comparison)
{
	double reach = 2 * log1p(fmax(comparison->threshold, 0.005));

	for_each_in(change, comparison->changes, comparison->nr) {
		reach = fmax(reach, fabs(log(change->ratio ?: 1)));
		for_each_in(ratio, change->ratios, change->nr_placements)
			reach = fmax(reach, fabs(log(*ratio ?: 1)));
	}
	return 1.1 * reach;
}

static const char *describe(const struct comparison *comparison, const struct change *change)
{
	const char *(*figure)(double) = strcmp(comparison->metric, "ns") ? text_figure : text_time;
	char *text = mem_copy(verdict_name(change->verdict));

	if (change->ratio)
		mem_join(&text, " ", "%s (%s to %s)", text_change(change->ratio),
			 text_change(change->low), text_change(change->high));
	if (change->measured)
		mem_join(&text, ", ", "from %s to %s", figure(change->before),
			 figure(change->after));
	if (change->nr_placements)
		mem_join(&text, "; ", "placement alone moves it %.1f%%", 100 * change->placement);
	if (change->shared)
		mem_join(&text, "; ", "on a shared core");
	if (change->reason)
		mem_join(&text, "; ", "%s", change->reason);
	return text;
}

static void put_change(FILE *out, const struct comparison *comparison, const struct change *change,
		       double reach)
{
	double *dots = mem_alloc(change->nr_placements, sizeof(*dots));
	struct strip strip = {
		.least = -reach,
		.most = reach,
		.band = { -log1p(comparison->threshold), log1p(comparison->threshold) },
		.interval = { log(change->low), log(change->high) },
		.centre = log(change->ratio),
		.dots = dots,
	};

	for_each_in(ratio, change->ratios, change->nr_placements)
		dots[strip.nr_dots++] = log(*ratio);
	fprintf(out, "<div class=\"row %s\">", verdict_name(change->verdict));
	html_text(out, "span", "%s", result_title(change->result));
	html_text(out, "span", "%s", describe(comparison, change));
	if (change->ratio)
		svg_strip(out, &strip);
	fputs("</div>\n", out);
}

static void put_changes(FILE *out, const struct comparison *comparison)
{
	struct change *changes = mem_alloc(comparison->nr, sizeof(*changes));
	double reach = reach_of(comparison);
	size_t i;

	for (i = 0; i < comparison->nr; i++)
		changes[i] = comparison->changes[i];
	qsort(changes, comparison->nr, sizeof(*changes), by_weight);
	html_text(out, "p class=\"note\"", "Each line runs from %s to %s. %s%s",
		  text_change(exp(-reach)), text_change(exp(reach)),
		  "The cross is the change with its 95% interval, and the shade the threshold.",
		  comparison->paired ? " Each dot is the change in one placement." : "");
	for (i = 0; i < comparison->nr; i++) {
		if (i == MOST_SHOWN)
			fprintf(out, "<details><summary>The other %zu rows</summary>\n",
				comparison->nr - i);
		put_change(out, comparison, &changes[i], reach);
	}
	if (comparison->nr > MOST_SHOWN)
		fputs("</details>\n", out);
}

void html_comparison(FILE *out, const struct comparison *comparison)
{
	struct html_capture text;

	html_text(out, "h2", "Before against after");
	if (comparison_status(comparison))
		html_text(out, "h3 class=\"slower\"", "Not a pass");
	else
		html_text(out, "h3 class=\"faster\"", "A pass");
	print_comparison(html_capture_begin(&text), comparison, false);
	html_capture_end(&text, out);
	if (comparison->nr)
		put_changes(out, comparison);
}
