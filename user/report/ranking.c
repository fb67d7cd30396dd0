// SPDX-License-Identifier: GPL-2.0-only
/* Rank the variants that compete in one cell, and decide whether the fastest clearly wins. */
#include <math.h>
#include "compare/verdict.h"
#include "report/ranking.h"

static bool takes_part(const struct suite_results *results, const struct result *result,
		       const char *task, const char *side)
{
	return !strcmp(result->task, task) && !strcmp(result->side, side) &&
	       !string_set_has(&results->outsiders, result->variant);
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

static void enter(struct ranking *ranking, const struct result *result)
{
	ranking->first = ranking->first ?: result;
	if (!ranking->best || verdict_ratio(result, ranking->best) > 1) {
		ranking->next = ranking->best;
		ranking->best = result;
	} else if (!ranking->next || verdict_ratio(result, ranking->next) > 1) {
		ranking->next = result;
	}
}

struct ranking ranking_in(const struct suite_results *results, const struct cell *cell,
			  const char *task, const char *side)
{
	struct ranking ranking = { .cell = cell };

	for_each_in(each, cell ? cell->results : NULL, cell->nr)
		if (takes_part(results, *each, task, side))
			enter(&ranking, *each);
	if (!ranking.next)
		return ranking;
	for_each_in(each, cell->results, cell->nr)
		if (*each != ranking.best && takes_part(results, *each, task, side) &&
		    !beats(ranking.best, *each))
			return ranking;
	ranking.winner = ranking.best;
	return ranking;
}

double ranking_margin(const struct ranking *ranking)
{
	return verdict_ratio(ranking->best, ranking->next);
}

const char *ranking_undecided(const struct ranking *ranking)
{
	if (!ranking->next)
		return "";
	return ranking->best->quality == QUALITY_NOISY || ranking->next->quality == QUALITY_NOISY ?
	       "?" : "=";
}

struct string_set tasks_with_rivals(const struct suite_results *results, const char *side)
{
	struct string_set tasks = {};

	for_each_string(task, &results->tasks)
		for_each_cell(cell, results)
			if (!string_set_has(&tasks, *task) &&
			    ranking_in(results, cell, *task, side).next)
				string_set_add(&tasks, *task);
	return tasks;
}
