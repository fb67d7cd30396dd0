// SPDX-License-Identifier: GPL-2.0-only
/* Print a comparison so that it fits a commit message: the answer, notable rows, and conditions. */
#include <math.h>
#include <stdlib.h>
#include "base/memory.h"
#include "base/message.h"
#include "base/string_set.h"
#include "report/formats.h"
#include "report/text/table.h"
#include "report/words.h"

/* The width of a commit message. */
#define WIDTH		72
/* Without -v: the most rows of each verdict, and of slower ones if none is faster. */
#define MOST_NAMED	3
#define MOST_SLOWER	5
/* A patch with no more rows than this shows them all, and so does one for several machines. */
#define FEW_ROWS	6
#define MOST_ARCH_ROWS	48
#define paragraph(out, ...)	text_wrap(out, WIDTH, "  ", __VA_ARGS__)

struct changes {
	const struct change **at;
	size_t nr;
};

/* What the rows that were printed need explained. */
struct legend {
	struct string_set reasons, sentences;
	size_t nr_rows;
	bool has_margin, has_placement, has_stand_in;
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
	if (!result->arm)
		fields_add_text(&words, result->side, "");
	fields_add_text(&words, result->variant, "");
	for_each_field(field, &result->params)
		if (!among || varies(among, result->suite, field))
			fields_add_text(&words, mem_printf("%s=%s", field->name, text_param(field)),
					"");
	return words;
}

/* Name each row by the words that tell it from the others. Returns the words that all share. */
static const char *name_rows(const struct comparison *comparison, struct changes changes,
			     const char **names)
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
		names[i] = mem_printf("  %s", name ?: "");
	}
	return heading;
}

static const char *verdict_text(FILE *out, const struct change *change, struct legend *legend)
{
	const struct result *result = change->result;
	bool stands_in = suite_unlike_x86(result->about, result->variant, result->side);
	const char *verdict = verdict_name(change->verdict);

	if (change->reason)
		verdict = mem_printf("?%zu", string_set_add(&legend->reasons, change->reason) + 1);
	legend->has_stand_in |= stands_in;
	verdict = mem_printf("%s%s%s", verdict, change->shared ? "*" : "",
			     stands_in ? MARK_UNLIKE_X86 : "");
	return painted(out, change->verdict, verdict);
}

static void print_rows(FILE *out, const struct comparison *comparison, struct changes changes,
		       struct legend *legend)
{
	bool is_time = !strcmp(comparison->metric, "ns");
	const char *(*figure)(double) = is_time ? text_time : text_figure;
	struct table table = { .nr_rows = changes.nr };
	const char **names = table_add(&table, (struct column){
		.title = "", .is_key = true, .to_left = true });
	const char **before = table_add(&table, (struct column){ .title = "before" });
	const char **after = table_add(&table, (struct column){ .title = "after" });
	const char **ratios = table_add(&table, (struct column){ .title = "change" });
	const char **margins = table_add(&table, (struct column){ .title = "+/-" });
	const char **placements = table_add(&table, (struct column){ .title = "moves" });
	const char **verdicts = table_add(&table, (struct column){ .title = "", .to_left = true });
	const char *heading = name_rows(comparison, changes, names);
	size_t row, longest;

	for (row = 0; row < changes.nr; row++) {
		const struct change *change = changes.at[row];
		double margin = 100 * (change->high - change->low) / 2;

		before[row] = change->measured ? figure(change->before) : NULL;
		after[row] = change->measured ? figure(change->after) : NULL;
		ratios[row] = change->ratio ? text_change(change->ratio) : NULL;
		/* Exact counts have no margin to speak of. */
		if (change->ratio && (is_time || margin >= 0.05))
			margins[row] = margin > 999 ? "wide" :
				       mem_printf("%.*f", margin < 9.95, margin);
		if (change->placement >= 0.005)
			placements[row] = mem_printf("%.0f%%", 100 * change->placement);
		verdicts[row] = verdict_text(out, change, legend);
		legend->has_margin |= !!margins[row];
		legend->has_placement |= !!placements[row];
	}
	legend->nr_rows += changes.nr;

	/* A name that would push the figures off the page gets a line of its own. */
	mem_new(table.captions, changes.nr);
	while (table_width(&table) > WIDTH) {
		for (longest = 0, row = 0; row < changes.nr; row++)
			if (text_width(names[row]) > text_width(names[longest]))
				longest = row;
		if (!*names[longest])
			break;
		table.captions[longest] = names[longest];
		names[longest] = "";
	}
	fputc('\n', out);
	if (heading || !is_time)
		paragraph(out, "%s%s%s:", heading ?: "", heading && !is_time ? ", " : "",
			  is_time ? "" : mem_printf("%s per operation", comparison->metric));
	table_print(out, &table, WIDTH);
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

/* The quickest row is that of the smallest input, where a fixed cost shows most. */
static const struct change *find_smallest(struct changes all)
{
	const struct change *smallest = NULL;

	for_each_in(change, all.at, all.nr)
		if (!smallest || (*change)->before < smallest->before)
			smallest = *change;
	return smallest;
}

static bool spans_architectures(const struct comparison *comparison)
{
	return comparison->nr && fields_find(&comparison->changes->result->params, "arch");
}

static bool shows_every_row(const struct comparison *comparison)
{
	if (!is_patch(comparison) || !comparison->nr)
		return false;
	return comparison->nr <= (spans_architectures(comparison) ? MOST_ARCH_ROWS : FEW_ROWS);
}

/* A patch shows its best row, its worst and its smallest, even if they are the same as before. */
static void print_extremes(FILE *out, const struct comparison *comparison, struct changes all,
			   struct legend *legend)
{
	size_t faster = comparison->verdicts[VERDICT_FASTER], worse = 0, nr_best = 0, i;
	const struct change *smallest = find_smallest(all);
	struct changes shown = {};

	for_each_in(change, all.at, all.nr)
		worse += (*change)->verdict == VERDICT_SLOWER || (*change)->suspect;
	for (i = 0; i < all.nr; i++) {
		const struct change *change = all.at[i];
		bool is_bad = change->verdict == VERDICT_SLOWER || change->suspect;
		bool is_end = !i || i == all.nr - 1 || change == smallest;

		if ((change->verdict == VERDICT_FASTER && nr_best++ < MOST_NAMED) ||
		    (is_bad && worse-- <= (faster ? MOST_NAMED : MOST_SLOWER)) ||
		    (is_end && is_patch(comparison)))
			*mem_push(shown.at, shown.nr) = change;
	}
	if (shows_every_row(comparison)) {
		shown.nr = 0;
		for_each_in(change, comparison->changes, comparison->nr)
			*mem_push(shown.at, shown.nr) = change;
	}
	if (shown.nr)
		print_rows(out, comparison, shown, legend);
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

static void print_every_row(FILE *out, const struct comparison *comparison,
			    struct legend *legend)
{
	const struct change **all = mem_alloc(comparison->nr, sizeof(*all));
	size_t first, end;

	for (end = 0; end < comparison->nr; end++)
		all[end] = &comparison->changes[end];
	qsort(all, comparison->nr, sizeof(*all), by_block_and_order);
	for (first = 0; first < comparison->nr; first = end) {
		for (end = first; end < comparison->nr && !by_block(all[first], all[end]); end++)
			;
		print_rows(out, comparison, (struct changes){ &all[first], end - first }, legend);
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
	/* A mean across a patch's unrelated routines, or across machines, would mean nothing. */
	bool is_alike = comparison_is_of_one_task(comparison) && !spans_architectures(comparison);
	double mean = is_alike || !is_patch(comparison) ? comparison->mean : 0;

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

static void print_legend(FILE *out, const struct comparison *comparison, struct legend *legend)
{
	size_t placements = 0, shared = 0;
	char *keys = NULL, *extent = NULL;
	double most = 0;

	for_each_in(change, comparison->changes, comparison->nr) {
		placements = max_t(size_t, placements, change->nr_placements);
		most = fmax(most, change->placement);
		shared += change->shared;
		for_each_field(caveat, &change->result->caveats)
			string_set_add(&legend->sentences, caveat->text);
	}
	if (legend->has_margin)
		mem_join(&keys, "; ", "+/-: 95%% interval, in points");
	if (legend->has_placement)
		mem_join(&keys, "; ", "moves: by code placement alone");
	if (keys)
		paragraph(out, "%s.", keys);
	for_each_in(reason, legend->reasons.at, legend->reasons.nr)
		paragraph(out, "?%zu Inconclusive: %s.", reason - legend->reasons.at + 1, *reason);
	if (shared)
		paragraph(out,
			  "* Other work shared the core, so the change is less exact: %zu of %zu.",
			  shared, comparison->nr);
	if (legend->has_stand_in)
		paragraph(out, "%s User-Mode Linux runs other code here than x86-64 does.",
			  MARK_UNLIKE_X86);
	if (legend->nr_rows && legend->nr_rows < comparison->nr && is_patch(comparison))
		mem_join(&extent, " ", "%zu more rows (-v).", comparison->nr - legend->nr_rows);
	if (placements > 1)
		mem_join(&extent, " ", "Means of %zu code placements%s.", placements,
			 most >= 0.005 ? mem_printf(", moving up to %.0f%%", 100 * most) : "");
	if (extent)
		paragraph(out, "%s", extent);
	for_each_in(sentence, legend->sentences.at, legend->sentences.nr)
		paragraph(out, "%s", *sentence);
}

static void print_sizes(FILE *out, const struct comparison *comparison)
{
	static const char *const kinds[] = { "code", "data", "stack" };
	char *changed = mem_copy(label(comparison, "changed")), *sizes = NULL;

	for_each_in(kind, kinds, ARRAY_SIZE(kinds)) {
		const char *before = label(comparison, mem_printf("%s_before", *kind));

		if (*before)
			mem_join(&sizes, ", ", "%s %s -> %s%s", sizes ? *kind : "Code", before,
				 label(comparison, mem_printf("%s_after", *kind)),
				 sizes ? "" : " bytes");
	}
	if (sizes && *changed && strlen(changed) < WIDTH / 2) {
		mem_join(&sizes, ", ", "in %s", strsep(&changed, ","));
		while (changed)
			mem_join(&sizes, ", ", "%s", strsep(&changed, ","));
	}
	if (sizes)
		paragraph(out, "%s.", sizes);
}

static void print_patch(FILE *out, const struct comparison *comparison)
{
	const struct fields *machine = &comparison->after.at->machine;
	const char *base = label(comparison, "base"), *config = label(comparison, "config");

	if (*label(comparison, "why"))
		paragraph(out, "Two kernels were built: %s.", label(comparison, "why"));
	print_sizes(out, comparison);
	paragraph(out, "Linux %s (%s)%s%s, %s%s%s, %s.", fields_text(machine, "kernel"),
		  fields_text(machine, "arch"), *base ? " on " : "", base, config,
		  *config ? ", " : "",
		  fields_text(&comparison->before.at->machine, "module_compiler"),
		  fields_number(machine, "emulated") ? "emulated" :
						       text_cpu(fields_text(machine, "cpu")));
	/* The command is not wrapped, so that it can be pasted. */
	if (*label(comparison, "command"))
		fprintf(out, "$ %s\n", label(comparison, "command"));
}

static void print_conditions(FILE *out, const struct comparison *comparison)
{
	const struct change *first = comparison->changes;
	bool averaged = comparison->nr && first->nr_placements > 1;
	char *differences = NULL;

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
	if (!averaged && !is_patch(comparison) &&
	    fields_find(&comparison->differences, "kernel_placement"))
		paragraph(out, "Moving code changes its speed too: kbench patch allows for that.");
	if (is_patch(comparison))
		print_patch(out, comparison);
}

void print_comparison(FILE *out, const struct comparison *comparison, bool verbose)
{
	struct changes all = ranked(comparison);
	struct legend legend = {};

	print_answer(out, comparison, all);
	print_list(out, &comparison->failed, "FAILED", verbose ? SIZE_MAX : MOST_NAMED);
	if (verbose && !shows_every_row(comparison))
		print_every_row(out, comparison, &legend);
	else
		print_extremes(out, comparison, all, &legend);

	fputc('\n', out);
	print_legend(out, comparison, &legend);
	if (verbose) {
		print_list(out, &comparison->lost, "Lost", SIZE_MAX);
		print_list(out, &comparison->only_after, "Only after", SIZE_MAX);
	}
	print_conditions(out, comparison);
}
