// SPDX-License-Identifier: GPL-2.0-only
/* The answer for one suite. It is about the first side, and then holds the other against it. */
#include <math.h>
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
			   "the compiler may have removed the work (see kb_keep)",
			   "or locks are free on a one-CPU kernel");
}

static void add_other_side(struct names *answer, const struct sheet *sheet, const char *side)
{
	size_t contests = 0, changed = 0;
	double least = INFINITY, most = 0;
	const char *winners = "";

	for_each_cell(cell, sheet) {
		for_each_in(each, cell->results, cell->nr) {
			const struct result *own = cell_find(cell, (*each)->variant, *sheet->sides.at);
			struct contest here = contest_in(cell, (*each)->task, side);
			struct contest there = contest_in(cell, (*each)->task, *sheet->sides.at);

			if (!own || strcmp((*each)->side, side))
				continue;
			least = fmin(least, verdict_ratio(own, *each));
			most = fmax(most, verdict_ratio(own, *each));
			if (here.winner != *each || !there.winner)
				continue;
			contests++;
			changed += there.winner != own;
		}
	}
	if (changed)
		winners = mem_printf("; the winner differs in %zu of %zu", changed, contests);
	else if (contests)
		winners = contests > 1 ? ", with the same winners" : ", with the same winner";
	if (most)
		answer_add(answer, "%s, times are %s the kernel's%s.", answer_where(side),
			   answer_factors(least, most), winners);
	else
		answer_trends(answer, sheet, side);
}

struct names answer_of(const struct sheet *sheet)
{
	const char *side = *sheet->sides.at;
	struct names answer = {};

	if (sheet->cells->results[0]->quality == QUALITY_EMULATED) {
		answer_add(&answer, "No answer: this machine is emulated, so its times mean nothing.");
		return answer;
	}
	add_empty_loops(&answer, sheet);
	for_each_name(task, &sheet->tasks)
		answer_winners(&answer, sheet, *task, side);
	answer_trends(&answer, sheet, side);
	for_each_name(task, &sheet->tasks)
		answer_duels(&answer, sheet, *task, side);
	if (sheet->sides.nr > 1)
		add_other_side(&answer, sheet, sheet->sides.at[1]);
	return answer;
}
