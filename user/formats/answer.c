// SPDX-License-Identifier: GPL-2.0-only
/* The answer for one suite. It is about the first side, and then holds the other against it. */
#include "formats/answer.h"
#include "formats/contest.h"
#include "formats/text.h"
#include "measure/verdict.h"

#define MOST_NAMED	3

const char *answer_where(const char *side)
{
	return strcmp(side, "kernel") ? "In userspace" : "In the kernel";
}

const char *answer_at(const struct sheet *sheet, const struct cell *cell)
{
	const char *title = cell_title(sheet, cell);

	return *title ? mem_printf(" at %s", title) : "";
}

const char *answer_factors(double least, double most)
{
	const char *from = text_factor(least), *to = text_factor(most);

	return strcmp(from, to) ? mem_printf("%s to %s", from, to) : from;
}

static void add_empty_loops(struct names *answer, const struct sheet *sheet)
{
	struct names empty = {};

	for_each_cell(cell, sheet)
		for_each_in(result, cell->results, cell->nr)
			if (result_is_empty(*result))
				names_add(&empty, (*result)->variant);
	if (empty.nr)
		answer_add(answer, "%s %s no more than the empty loop: %s, %s.",
			   text_list(empty.at, empty.nr, MOST_NAMED),
			   empty.nr > 1 ? "cost" : "costs",
			   "the compiler probably removed the work",
			   "or locks are free on a one-CPU kernel");
}

static const char *compare_winners(const struct sheet *sheet, const char *side)
{
	const char *first = *sheet->sides.at;
	size_t contests = 0, changed = 0;

	for_each_cell(cell, sheet) {
		for_each_name(task, &sheet->tasks) {
			const struct result *ours = contest_in(cell, *task, first).winner;
			const struct result *theirs = contest_in(cell, *task, side).winner;

			contests += ours && theirs;
			changed += ours && theirs && strcmp(ours->variant, theirs->variant);
		}
	}
	if (changed)
		return mem_printf("; the winner differs in %zu of %zu", changed, contests);
	return contests > 1 ? "; same winners" : contests ? "; same winner" : "";
}

static void add_other_side(struct names *answer, const struct sheet *sheet, const char *side)
{
	const char *first = *sheet->sides.at;
	double *ratios = NULL, median;
	bool overlap = false;
	size_t nr = 0;

	for_each_cell(cell, sheet) {
		for_each_in(each, cell->results, cell->nr) {
			const struct result *ours = cell_find(cell, (*each)->variant, first);

			if (!ours || strcmp((*each)->side, side))
				continue;
			overlap = true;
			/* The sides take turns, so a neighbour need not slow both alike. */
			if (ours->quality != QUALITY_NOISY && (*each)->quality != QUALITY_NOISY)
				*mem_push(ratios, nr) = verdict_ratio(ours, *each);
		}
	}
	if (!overlap) {
		answer_trends(answer, sheet, side);
		return;
	}
	if (!nr) {
		answer_add(answer, "%s, a shared core leaves no ratio to the kernel's times%s.",
			   answer_where(side), compare_winners(sheet, side));
		return;
	}
	median = stats_median(ratios, nr);
	answer_add(answer, "%s, times are about %s the kernel's%s%s.", answer_where(side),
		   text_factor(median),
		   nr > 1 ? mem_printf(" (%s)", answer_factors(ratios[0], ratios[nr - 1])) : "",
		   compare_winners(sheet, side));
}

struct names answer_of(const struct sheet *sheet)
{
	const char *side = *sheet->sides.at;
	struct names answer = {};

	if (sheet->cells->results[0]->quality == QUALITY_EMULATED) {
		answer_add(&answer,
			   "No answer: this machine is emulated, so its times mean nothing.");
		return answer;
	}
	add_empty_loops(&answer, sheet);
	answer_scaling(&answer, sheet, side);
	for_each_name(task, &sheet->tasks)
		answer_winners(&answer, sheet, *task, side);
	answer_trends(&answer, sheet, side);
	for_each_name(task, &sheet->tasks)
		answer_duels(&answer, sheet, *task, side);
	if (sheet->sides.nr > 1)
		add_other_side(&answer, sheet, sheet->sides.at[1]);
	return answer;
}
