// SPDX-License-Identifier: GPL-2.0-only
/*
 * Write the sentences above and below a suite's table. They are about the first side that ran,
 * which is the kernel if it did. The other side is then compared with it.
 */
#include <math.h>
#include <stdlib.h>
#include "compare/verdict.h"
#include "input/parse.h"
#include "report/answer.h"
#include "report/metrics.h"
#include "report/ranking.h"
#include "report/trends.h"
#include "report/winners.h"
#include "report/words.h"

/* A list in a sentence names this many items, and counts the rest. */
#define MOST_NAMED	3

/* Pairs of results, and the ratios of those pairs that can be compared. */
struct ratios {
	double *at;
	size_t nr, nr_pairs;
};

static void add_ratio(struct ratios *ratios, const struct result *a, const struct result *b)
{
	if (!a || !b)
		return;
	ratios->nr_pairs++;
	if (a->quality != QUALITY_NOISY && b->quality != QUALITY_NOISY)
		*mem_push(ratios->at, ratios->nr) = verdict_ratio(a, b);
}

/* "0.9x to 1.2x as long@as", which says if some pairs were left out. */
static const char *describe_ratios(struct ratios *ratios, const char *as)
{
	double least = INFINITY, most = 0;

	for_each_in(ratio, ratios->at, ratios->nr) {
		least = fmin(least, *ratio);
		most = fmax(most, *ratio);
	}
	return mem_printf("%s as long%s%s", text_factors(least, most), as,
			  ratios->nr < ratios->nr_pairs ? ", where steady" : "");
}

static void add_empty_loops(struct string_set *answer, const struct suite_results *results)
{
	struct string_set empty = {};

	for_each_cell(cell, results)
		for_each_in(result, cell->results, cell->nr)
			if (result_is_empty(*result))
				string_set_add(&empty, (*result)->variant);
	if (empty.nr)
		string_set_printf(answer, "%s %s no more than the empty loop: %s, %s.",
				  text_list(empty.at, empty.nr, MOST_NAMED),
				  empty.nr > 1 ? "cost" : "costs",
				  "the compiler probably removed the work",
				  "or locks are free on a one-CPU kernel");
}

/* A variant that the suite's question is not about is compared with the first one that it is. */
static void add_other_rival(struct string_set *answer, const struct suite_results *results,
			    const char *variant, const char *side)
{
	struct ratios ratios = {};
	const char *first = NULL;

	for_each_cell(cell, results) {
		const struct result *own = cell_find(cell, variant, side);
		const struct result *rival = NULL;

		if (own)
			rival = ranking_in(results, cell, own->task, side).first;
		first = first ?: rival ? rival->variant : NULL;
		if (first)
			add_ratio(&ratios, cell_find(cell, first, side), own);
	}
	if (ratios.nr)
		string_set_printf(answer, "%s takes %s.", variant,
				  describe_ratios(&ratios, mem_printf(" as %s", first)));
	else if (ratios.nr_pairs)
		string_set_printf(answer, "%s has no steady time to hold against the others.",
				  variant);
}

struct string_set answer_of(const struct suite_results *results)
{
	const char *side = *results->sides.at;
	struct string_set answer = {};

	if (results_are_emulated(results)) {
		string_set_add(&answer,
			       "No answer: this machine is emulated, so its times mean nothing.");
		return answer;
	}
	add_empty_loops(&answer, results);
	trends_describe_scaling(&answer, results, side);
	winners_describe(&answer, results, side);
	if (!tasks_with_rivals(results, side).nr)
		trends_describe(&answer, results, side);
	for_each_string(variant, &results->outsiders)
		if (results_variant(results, *variant)->purpose == KBENCH_PURPOSE_RIVAL)
			add_other_rival(&answer, results, *variant, side);
	return answer;
}

/* The key that gives the size of the input. It is the axis, or what the axis is a share of. */
static const struct key *size_key(const struct suite_results *results)
{
	const char *whole = results->axis ? results->axis->param->share_of : NULL;

	for_each_key(key, results)
		if (whole && !strcmp(key->name, whole))
			return key;
	return whole ? NULL : results->axis;
}

struct sized {
	double size;
	const struct cell *cell;
	const struct result *result;
};

static int by_size_and_time(const void *a, const void *b)
{
	const struct sized *x = a, *y = b;

	return (x->size > y->size) - (x->size < y->size) ?:
	       (x->result->ns > y->result->ns) - (x->result->ns < y->result->ns);
}

/* Give a yardstick's median time at the least, the middle and the greatest size. */
static void add_yardstick(struct string_set *details, const struct suite_results *results,
			  const char *variant)
{
	const struct key *key = size_key(results);
	struct sized *all = NULL, *medians = NULL;
	size_t nr = 0, nr_sizes = 0, first, end;
	const char *side = *results->sides.at;
	char *text = NULL;

	for_each_cell(cell, results)
		if (cell_find(cell, variant, side))
			*mem_push(all, nr) = (struct sized){ key ? cell_number(cell, key) : 0, cell,
							     cell_find(cell, variant, side) };
	qsort(all, nr, sizeof(*all), by_size_and_time);
	for (first = 0; first < nr; first = end) {
		for (end = first; end < nr && all[end].size == all[first].size; end++)
			;
		*mem_push(medians, nr_sizes) = all[(first + end) / 2];
	}
	for_each_in(each, medians, nr_sizes) {
		char mark = metric_mark(each->result);
		size_t i = each - medians;

		if (i && i != nr_sizes / 2 && i != nr_sizes - 1)
			continue;
		mem_join(&text, ", ", "%s%.*s", text_time(each->result->ns), mark != ' ', &mark);
		if (key)
			mem_join(&text, " at ", "%s%s%s", i ? "" : key->name, i ? "" : "=",
				 cell_value(each->cell, key));
	}
	string_set_printf(details, "%s, %s: %s.", variant_label(results->about, variant, side),
			  results_variant(results, variant)->includes ?: "for scale", text);
}

static const char *compare_winners(const struct suite_results *results, const char *side)
{
	size_t decided = 0, changed = 0;

	for_each_cell(cell, results) {
		for_each_string(task, &results->tasks) {
			const struct result *ours, *theirs;

			ours = ranking_in(results, cell, *task, *results->sides.at).winner;
			theirs = ranking_in(results, cell, *task, side).winner;
			decided += ours && theirs;
			changed += ours && theirs && strcmp(ours->variant, theirs->variant);
		}
	}
	if (changed)
		return mem_printf("; the winner differs in %zu of %zu cases", changed, decided);
	return decided ? "; no winner differs" : "";
}

static void add_other_side(struct string_set *details, const struct suite_results *results,
			   const char *side)
{
	struct ratios ratios = {};

	for_each_string(variant, &results->variants)
		if (!variant_is_yardstick(results, *variant))
			for_each_cell(cell, results)
				add_ratio(&ratios, cell_find(cell, *variant, *results->sides.at),
					  cell_find(cell, *variant, side));
	if (!ratios.nr_pairs)
		trends_describe(details, results, side);
	else if (!ratios.nr)
		string_set_printf(details,
				  "Userspace and the kernel have no steady times to compare%s.",
				  compare_winners(results, side));
	else
		string_set_printf(details, "Userspace takes %s%s.", describe_ratios(&ratios, ""),
				  compare_winners(results, side));
}

/* Counts tell why a rival wins, so a reader who finds none is told the reason. */
static void add_missing_counters(struct string_set *details, const struct suite_results *results,
				 const struct fields *machine)
{
	const char *why = NULL, *hypervisor = fields_text(machine, "hypervisor");

	for_each_cell(cell, results) {
		for_each_in(result, cell->results, cell->nr) {
			for_each_in(counter, (*result)->counters, (*result)->nr_counters) {
				if (!counter->status)
					return;
				why = mem_printf("they were %s", counter->status);
			}
		}
	}
	if (!strcmp(fields_text(machine, "pmu"), "none"))
		why = !strcmp(fields_text(machine, "arch"), "um") ? "User-Mode Linux has no PMU" :
		      name_index("none,unknown", *hypervisor ? hypervisor : "none") < 0 ?
		      "this virtual machine has no PMU" : "this kernel sees no PMU";
	if (why)
		string_set_printf(details, "No counts of instructions or branch misses: %s.", why);
}

static void add_suggestion(struct string_set *details, const struct suite_results *results,
			   const char *name)
{
	const struct variant *variant = results_variant(results, name);
	const char *side = *results->sides.at, *gain = NULL;
	char *text = mem_printf("%s, a suggestion that is not in the kernel:",
				variant_label(results->about, name, side));

	if (string_set_has(&results->outsiders, name) && !results_are_emulated(results))
		gain = winners_against(results, name, side);
	if (*variant->help)
		mem_join(&text, " ", "%s", text_sentence(variant->help));
	if (gain)
		mem_join(&text, " ", "It %s.", gain);
	if (variant->caveat)
		mem_join(&text, " ", "%s", text_sentence(variant->caveat));
	if (variant->source)
		mem_join(&text, " ", "See %s.", variant->source);
	string_set_add(details, text);
}

struct string_set answer_details(const struct suite_results *results, const struct fields *machine)
{
	struct string_set details = {};

	if (!results_are_emulated(results)) {
		for_each_string(variant, &results->variants)
			if (variant_is_yardstick(results, *variant))
				add_yardstick(&details, results, *variant);
		if (results->sides.nr > 1)
			add_other_side(&details, results, results->sides.at[1]);
	}
	if (tasks_with_rivals(results, *results->sides.at).nr)
		add_missing_counters(&details, results, machine);
	for_each_string(variant, &results->variants)
		if (results_variant(results, *variant)->purpose == KBENCH_PURPOSE_SUGGESTION)
			add_suggestion(&details, results, *variant);
	return details;
}
