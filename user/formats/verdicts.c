// SPDX-License-Identifier: GPL-2.0-only
/* A comparison as text that fits a commit message: the answer, the extremes, the conditions. */
#include <math.h>
#include <stdlib.h>
#include "base/memory.h"
#include "base/message.h"
#include "formats/formats.h"
#include "formats/names.h"
#include "formats/text.h"

#define WIDTH		72
/* In the short form: of each kind, and of the slower rows if there are no faster ones. */
#define MOST_NAMED	3
#define MOST_SLOWER	5
#define paragraph(out, ...)	text_wrap(out, WIDTH, "  ", __VA_ARGS__)

enum { BEFORE, AFTER, CHANGE, MARGIN, PLACEMENT, VERDICT, NR_COLUMNS };

struct changes {
	const struct change **at;
	size_t nr;
};

/* A line of the table. */
struct entries {
	const char *name, *at[NR_COLUMNS];
};

static const char *label(const struct comparison *comparison, const char *name)
{
	return fields_text(&comparison->after.at->labels, name);
}

static bool is_patch(const struct comparison *comparison)
{
	return comparison->paired || *label(comparison, "patch");
}

static const char *painted(FILE *out, enum verdict verdict, const char *text)
{
	if (verdict == VERDICT_SAME)
		return text;
	return text_paint(out, verdict == VERDICT_SLOWER ? PAINT_RED :
			  verdict == VERDICT_FASTER ? PAINT_GREEN : PAINT_YELLOW, text);
}

static bool varies(const struct comparison *comparison, const char *suite,
		   const struct field *param)
{
	for_each_in(change, comparison->changes, comparison->nr)
		if (!strcmp(change->result->suite, suite) &&
		    strcmp(fields_text(&change->result->params, param->name), param->text))
			return true;
	return false;
}

/* Suite, side, variant and parameters; with @among, only those that vary there. */
static struct fields words_of(const struct result *result, const struct comparison *among)
{
	struct fields words = {};

	fields_add_text(&words, result->suite, "");
	fields_add_text(&words, result->side, "");
	fields_add_text(&words, result->variant, "");
	for_each_field(field, &result->params)
		if (!among || varies(among, result->suite, field))
			fields_add_text(&words, mem_printf("%s=%s", field->name, text_param(field)),
					"");
	return words;
}

/* Name each row by the words that not all of them have, and return the others. */
static const char *name_rows(const struct comparison *comparison, struct changes changes,
			     struct entries *lines)
{
	struct fields *words = mem_alloc(changes.nr, sizeof(*words)), common = {};
	char *heading = NULL;
	bool mixed = false;
	size_t i;

	for_each_in(change, changes.at, changes.nr)
		mixed |= !!strcmp((*change)->result->suite, changes.at[0]->result->suite);
	for (i = 0; i < changes.nr; i++)
		words[i] = words_of(changes.at[i]->result, mixed ? comparison : NULL);
	for_each_field(word, words) {
		for (i = 0; i < changes.nr && fields_find(&words[i], word->name); i++)
			;
		if (i < changes.nr)
			continue;
		fields_add_text(&common, word->name, "");
		mem_join(&heading, " ", "%s", word->name);
	}
	for (i = 0; i < changes.nr; i++) {
		char *name = NULL;

		for_each_field(word, &words[i])
			if (!fields_find(&common, word->name))
				mem_join(&name, " ", "%s", word->name);
		lines[i].name = name ?: "";
	}
	return heading;
}

static void fill_line(FILE *out, const struct change *change, bool is_time,
		      struct names *reasons, struct entries *line)
{
	const char *verdict = verdict_name(change->verdict);
	double margin = 100 * (change->high - change->low) / 2;

	if (change->measured) {
		line->at[BEFORE] = (is_time ? text_time : text_figure)(change->before);
		line->at[AFTER] = (is_time ? text_time : text_figure)(change->after);
	}
	if (change->ratio) {
		line->at[CHANGE] = text_change(change->ratio);
		line->at[MARGIN] = margin > 999 ? "wide" :
				   mem_printf("%.*f", margin < 9.95, margin);
	}
	if (change->nr_placements > 1)
		line->at[PLACEMENT] = mem_printf("%.0f%%", 100 * change->placement);
	if (change->reason)
		verdict = mem_printf("?%zu", names_add(reasons, change->reason) + 1);
	line->at[VERDICT] = painted(out, change->verdict,
				    mem_printf("%s%s", verdict, change->shared ? "*" : ""));
}

/* A name that would push the figures off the page gets a line of its own. */
static void print_line(FILE *out, const struct entries *line, const int *widths, int room)
{
	bool fits = text_width(line->name) <= room;
	char *text = mem_printf("  %s%*s", fits ? line->name : "",
				room - (fits ? text_width(line->name) : 0), "");
	int i;

	if (!fits)
		text_wrap(out, WIDTH, "    ", "  %s", line->name);
	for (i = 0; i < VERDICT; i++)
		if (widths[i])
			mem_join(&text, " ", "%*s%s", widths[i] - text_width(line->at[i] ?: "-"),
				 "", line->at[i] ?: "-");
	text_wrap(out, WIDTH, "      ", "%s%s%s", text, line->at[VERDICT] ? " " : "",
		  line->at[VERDICT] ?: "");
}

static void print_rows(FILE *out, const struct comparison *comparison, struct changes changes,
		       struct names *reasons)
{
	struct entries titles = { "", { "before", "after", "change", "+/-", "moves" } };
	struct entries *lines = mem_alloc(changes.nr, sizeof(*lines));
	const char *heading = name_rows(comparison, changes, lines);
	bool is_time = !strcmp(comparison->metric, "ns");
	int widths[NR_COLUMNS] = {}, longest = 0, room = WIDTH - sizeof("  slower*"), i;
	size_t row;

	for (row = 0; row < changes.nr; row++) {
		fill_line(out, changes.at[row], is_time, reasons, &lines[row]);
		longest = max_t(int, longest, text_width(lines[row].name));
		for (i = 0; i < VERDICT; i++)
			if (lines[row].at[i])
				widths[i] = max_t(int, widths[i], text_width(lines[row].at[i]));
	}
	for (i = 0; i < VERDICT; i++) {
		if (widths[i])
			widths[i] = max_t(int, widths[i], strlen(titles.at[i]));
		room -= widths[i] + !!widths[i];
	}
	room = min_t(int, room, longest);

	fputc('\n', out);
	if (heading || !is_time)
		paragraph(out, "%s%s%s:", heading ?: "", heading && !is_time ? ", " : "",
			  is_time ? "" : comparison->metric);
	if (widths[BEFORE])
		print_line(out, &titles, widths, room);
	for_each_in(line, lines, changes.nr)
		print_line(out, line, widths, room);
}

/* A count that rose from nothing has no ratio, and is the worst there is. */
static double size_of(const struct change *change)
{
	return change->ratio ?: INFINITY;
}

static int by_size(const void *a, const void *b)
{
	double x = size_of(*(void *const *)a), y = size_of(*(void *const *)b);

	return (x > y) - (x < y);
}

/* The rows that a reader may go by, from the best to the worst. */
static struct changes ranked(const struct comparison *comparison)
{
	struct changes changes = {};

	for_each_in(change, comparison->changes, comparison->nr)
		if (!change->reason || change->suspect)
			*mem_push(changes.at, changes.nr) = change;
	if (changes.nr)
		qsort(changes.at, changes.nr, sizeof(*changes.at), by_size);
	return changes;
}

/* A patch shows its best and its worst row even if they are the same as before. */
static void print_extremes(FILE *out, const struct comparison *comparison, struct changes all,
			   struct names *reasons)
{
	size_t faster = comparison->verdicts[VERDICT_FASTER], worse = 0, nr_best = 0, i;
	struct changes shown = {};

	for_each_in(change, all.at, all.nr)
		worse += (*change)->verdict == VERDICT_SLOWER || (*change)->suspect;
	for (i = 0; i < all.nr; i++) {
		const struct change *change = all.at[i];
		bool is_bad = change->verdict == VERDICT_SLOWER || change->suspect;
		bool is_end = !i || i == all.nr - 1;

		if ((change->verdict == VERDICT_FASTER && nr_best++ < MOST_NAMED) ||
		    (is_bad && worse-- <= (faster ? MOST_NAMED : MOST_SLOWER)) ||
		    (is_end && is_patch(comparison)))
			*mem_push(shown.at, shown.nr) = change;
	}
	if (shown.nr)
		print_rows(out, comparison, shown, reasons);
}

/* A block holds the rows of one variant that differ only in numbers. */
static int by_block(const struct change *x, const struct change *y)
{
	const struct result *a = x->result, *b = y->result;
	int order = strcmp(a->suite, b->suite) ?: strcmp(a->side, b->side) ?:
		    strcmp(a->variant, b->variant) ?: (int)a->params.nr - (int)b->params.nr;
	size_t i;

	for (i = 0; !order && i < a->params.nr; i++) {
		const struct field *p = &a->params.at[i], *q = &b->params.at[i];

		order = strcmp(p->type == FIELD_NUMBER ? "" : p->text,
			       q->type == FIELD_NUMBER ? "" : q->text);
	}
	return order;
}

static int by_block_and_order(const void *a, const void *b)
{
	const struct change *x = *(void *const *)a, *y = *(void *const *)b;

	return by_block(x, y) ?: (x > y) - (x < y);
}

static void print_every_row(FILE *out, const struct comparison *comparison, struct names *reasons)
{
	const struct change **all = mem_alloc(comparison->nr, sizeof(*all));
	size_t first, end;

	for (end = 0; end < comparison->nr; end++)
		all[end] = &comparison->changes[end];
	qsort(all, comparison->nr, sizeof(*all), by_block_and_order);
	for (first = 0; first < comparison->nr; first = end) {
		for (end = first; end < comparison->nr && !by_block(all[first], all[end]); end++)
			;
		print_rows(out, comparison, (struct changes){ &all[first], end - first }, reasons);
	}
}

static void print_list(FILE *out, const struct result_list *list, const char *heading, size_t most)
{
	for_each_in(result, list->at, min_t(size_t, list->nr, most))
		paragraph(out, "%s: %s%s%s", heading, result_title(*result),
			  (*result)->reason ? ": " : "", (*result)->reason ?: "");
	if (list->nr > most)
		paragraph(out, "%s: %zu more; -v names them.", heading, list->nr - most);
}

static const char *headline(FILE *out, const struct comparison *comparison, struct changes all)
{
	const size_t *nr = comparison->verdicts;
	const char *best = NULL, *worst = NULL;

	for_each_in(change, all.at, all.nr) {
		double ratio = (*change)->ratio;

		if ((*change)->verdict == VERDICT_FASTER && !best)
			best = text_change(ratio);
		if ((*change)->verdict == VERDICT_SLOWER)
			worst = ratio ? text_change(ratio) : "up from none";
	}
	if (comparison->failed.nr)
		return painted(out, VERDICT_SLOWER, "Failed: a result is wrong, or did not run");
	if (nr[VERDICT_SLOWER] && nr[VERDICT_FASTER])
		return mem_printf("%s, %s to %s", painted(out, VERDICT_SLOWER, "Faster and slower"),
				  best, worst);
	if (nr[VERDICT_SLOWER])
		return mem_printf("%s, at worst %s", painted(out, VERDICT_SLOWER, "Slower"), worst);
	if (comparison->unjudged.nr)
		return painted(out, VERDICT_INCONCLUSIVE, "No verdict");
	if (nr[VERDICT_FASTER])
		return mem_printf("%s, at best %s", painted(out, VERDICT_FASTER, "Faster"), best);
	return "No change was found";
}

static void print_answer(FILE *out, const struct comparison *comparison, struct changes all)
{
	const size_t *nr = comparison->verdicts;
	double mean = comparison->mean;

	paragraph(out, "%s%s.", headline(out, comparison, all),
		  mean && comparison->nr > 1 ?
		  mem_printf("; geometric mean %s", text_change(mean)) : "");
	if (comparison->nr)
		paragraph(out,
			  "%zu slower, %zu faster, %zu same, %zu inconclusive; threshold %g%%.",
			  nr[VERDICT_SLOWER], nr[VERDICT_FASTER], nr[VERDICT_SAME],
			  nr[VERDICT_INCONCLUSIVE], 100 * comparison->threshold);
	for_each_field(field, &comparison->unjudged)
		paragraph(out, "Not a pass: %s.", field->text);
}

static void print_method(FILE *out, const struct comparison *comparison)
{
	size_t placements = 0, shared = 0;
	double most = 0;

	for_each_in(change, comparison->changes, comparison->nr) {
		placements = max_t(size_t, placements, change->nr_placements);
		/* On a shared core, its load moves a row too. */
		most = fmax(most, change->shared ? 0 : change->placement);
		shared += change->shared;
	}
	if (placements > 1 && shared == comparison->nr)
		paragraph(out, "Means of %zu code placements.", placements);
	else if (placements > 1)
		paragraph(out,
			  "Means of %zu code placements, which alone move a row by up to %.0f%%.",
			  placements, 100 * most);
	if (shared)
		paragraph(out,
			  "* Timed on a shared core, where sizes can differ: %zu of %zu.",
			  shared, comparison->nr);
}

static void print_patch(FILE *out, const struct comparison *comparison)
{
	const struct fields *machine = &comparison->after.at->machine;
	const char *changed = label(comparison, "changed");

	if (*label(comparison, "why"))
		paragraph(out, "Two kernels were built: %s.", label(comparison, "why"));
	if (*label(comparison, "code_before"))
		paragraph(out, "Code size: %s -> %s bytes%s%s.", label(comparison, "code_before"),
			  label(comparison, "code_after"),
			  *changed && strlen(changed) < WIDTH / 2 ? ", in " : "",
			  strlen(changed) < WIDTH / 2 ? changed : "");
	paragraph(out, "Linux %s (%s), %s, %s.", fields_text(machine, "kernel"),
		  fields_text(machine, "arch"), fields_text(machine, "module_compiler"),
		  fields_text(machine, "cpu"));
	/* Folded, it could not be pasted. */
	if (*label(comparison, "command"))
		fprintf(out, "$ %s\n", label(comparison, "command"));
}

static void print_conditions(FILE *out, const struct comparison *comparison)
{
	const struct change *first = comparison->changes;
	bool averaged = comparison->nr && first->nr_placements > 1;
	char *differences = NULL;

	print_method(out, comparison);
	for_each_field(field, &comparison->caveats)
		paragraph(out, "%s", field->text);
	if (comparison->only_after.nr)
		paragraph(out, "New, and so not judged: %zu.", comparison->only_after.nr);

	for_each_field(field, &comparison->differences)
		if (!(averaged && !strcmp(field->name, "kernel_placement")) &&
		    !(is_patch(comparison) && !strcmp(field->name, "kernel_build")))
			mem_join(&differences, "; ", "%s", field->text);
	if (differences)
		paragraph(out, "What else differs: %s.", differences);
	if (!averaged && fields_find(&comparison->differences, "kernel_placement"))
		paragraph(out, "Moving code changes its speed too: kbench patch allows for that.");
	if (is_patch(comparison))
		print_patch(out, comparison);
}

static void print(FILE *out, const struct comparison *comparison, bool verbose)
{
	struct changes all = ranked(comparison);
	struct names reasons = {};

	print_answer(out, comparison, all);
	print_list(out, &comparison->failed, "FAILED", verbose ? SIZE_MAX : MOST_NAMED);
	if (verbose)
		print_every_row(out, comparison, &reasons);
	else
		print_extremes(out, comparison, all, &reasons);

	fputc('\n', out);
	for_each_in(reason, reasons.at, reasons.nr)
		paragraph(out, "?%zu Inconclusive: %s.", reason - reasons.at + 1, *reason);
	if (verbose) {
		print_list(out, &comparison->lost, "Lost", SIZE_MAX);
		print_list(out, &comparison->only_after, "Only after", SIZE_MAX);
	}
	print_conditions(out, comparison);
}

void print_comparison(FILE *out, const struct comparison *comparison)
{
	print(out, comparison, true);
}

void print_comparison_summary(FILE *out, const struct comparison *comparison)
{
	print(out, comparison, false);
}
