// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include "compare/verdict.h"
#include "report/ranking.h"

static bool takes_part(const struct sheet *sheet, const struct result *result, const char *task,
		       const char *side)
{
	return !strcmp(result->task, task) && !strcmp(result->side, side) &&
	       !names_has(&sheet->outsiders, result->variant);
}

/* The figure of an unsteady result may be luck, so its slowest replica must win. */
static bool beats(const struct result *a, const struct result *b)
{
	struct result worst = *a;

	if (a->doubt) {
		worst.doubt = NULL;
		worst.ns = fmax(a->ns_high, a->modes[1]);
		for_each_in(replica, a->replicas, a->nr_replicas)
			worst.ns = fmax(worst.ns, exp(stats_replica(replica)));
		worst.ns_high = worst.ns;
	}
	return !result_is_empty(a) && verdict_beats(&worst, b);
}

static void enter(struct contest *contest, const struct result *result)
{
	contest->first = contest->first ?: result;
	if (!contest->best || verdict_ratio(result, contest->best) > 1) {
		contest->next = contest->best;
		contest->best = result;
	} else if (!contest->next || verdict_ratio(result, contest->next) > 1) {
		contest->next = result;
	}
}

struct contest contest_in(const struct sheet *sheet, const struct cell *cell, const char *task,
			  const char *side)
{
	struct contest contest = { .cell = cell };

	for_each_in(each, cell ? cell->results : NULL, cell->nr)
		if (takes_part(sheet, *each, task, side))
			enter(&contest, *each);
	if (!contest.next)
		return contest;
	for_each_in(each, cell->results, cell->nr)
		if (*each != contest.best && takes_part(sheet, *each, task, side) &&
		    !beats(contest.best, *each))
			return contest;
	contest.winner = contest.best;
	return contest;
}

struct contest contest_between(const struct cell *cell, const struct result *a,
			       const struct result *b)
{
	struct contest contest = { .cell = cell };

	enter(&contest, a);
	enter(&contest, b);
	contest.winner = beats(contest.best, contest.next) ? contest.best : NULL;
	return contest;
}

double contest_margin(const struct contest *contest)
{
	return verdict_ratio(contest->best, contest->next);
}

const char *contest_undecided(const struct contest *contest)
{
	if (!contest->next)
		return "";
	return contest->best->quality == QUALITY_NOISY || contest->next->quality == QUALITY_NOISY ?
	       "?" : "=";
}

struct names contested_tasks(const struct sheet *sheet, const char *side)
{
	struct names tasks = {};

	for_each_name(task, &sheet->tasks)
		for_each_cell(cell, sheet)
			if (!names_has(&tasks, *task) && contest_in(sheet, cell, *task, side).next)
				names_add(&tasks, *task);
	return tasks;
}
