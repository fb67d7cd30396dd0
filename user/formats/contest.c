// SPDX-License-Identifier: GPL-2.0-only
#include "formats/contest.h"
#include "measure/verdict.h"

static bool takes_part(const struct result *result, const char *task, const char *side)
{
	return !strcmp(result->task, task) && !strcmp(result->side, side);
}

bool contest_won(const struct result *a, const struct result *b)
{
	return !a->doubt && !result_is_empty(a) && verdict_beats(a, b);
}

struct contest contest_in(const struct cell *cell, const char *task, const char *side)
{
	struct contest contest = {};

	for_each_in(each, cell ? cell->results : NULL, cell->nr) {
		if (!takes_part(*each, task, side))
			continue;
		contest.first = contest.first ?: *each;
		if (!contest.best || verdict_ratio(*each, contest.best) > 1) {
			contest.next = contest.best;
			contest.best = *each;
		} else if (!contest.next || verdict_ratio(*each, contest.next) > 1) {
			contest.next = *each;
		}
	}
	if (!contest.next)
		return contest;
	for_each_in(each, cell->results, cell->nr)
		if (*each != contest.best && takes_part(*each, task, side) &&
		    !contest_won(contest.best, *each))
			return contest;
	contest.winner = contest.best;
	return contest;
}

double contest_margin(const struct contest *contest)
{
	return verdict_ratio(contest->best, contest->next);
}

bool task_is_contested(const struct sheet *sheet, const char *task, const char *side)
{
	for_each_cell(cell, sheet)
		if (contest_in(cell, task, side).next)
			return true;
	return false;
}

bool sheet_has_contest(const struct sheet *sheet, const char *side)
{
	for_each_name(task, &sheet->tasks)
		if (task_is_contested(sheet, *task, side))
			return true;
	return false;
}
