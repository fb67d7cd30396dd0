// SPDX-License-Identifier: GPL-2.0-only
/*
 * Describe which variant wins where. Every sentence counts the cases that it is about and names
 * their range, so that it says no more than was measured.
 */
#include <math.h>
#include <stdlib.h>
#include "compare/verdict.h"
#include "report/ranking.h"
#include "report/winners.h"
#include "report/words.h"

/* A crossover has two winners, and undecided stretches beside them. More stretches are noise. */
#define MOST_STRETCHES	4
/* Each family takes a few lines, and the answer must leave room for the tables. */
#define MOST_FAMILIES	3
/* A list in a sentence names this many items, and counts the rest. */
#define MOST_NAMED	3

/* These stand for a winner's name where there is not exactly one. No name holds a space. */
#define NOBODY		"no winner"
#define SEVERAL		"several winners"

/* The rankings of several cells. The sentences call each one a case. */
struct rankings {
	struct ranking *at;
	size_t nr;
};

/* The cases at neighbouring values of one parameter that have the same winner. */
struct stretch {
	struct rankings group;
	const char *winner;
};

/* Cases, divided into stretches along @key. */
struct split {
	const struct key *key;
	struct stretch *at;
	size_t nr;
	/* How many cases lie at values that have several winners. */
	size_t mixed;
};

#define for_each_ranking(each, group)	for_each_in(each, (group).at, (group).nr)

static struct string_set winners_of(struct rankings group)
{
	struct string_set winners = {};

	for_each_ranking(each, group)
		if (each->winner)
			string_set_add(&winners, each->winner->variant);
	return winners;
}

/* How many of @group @variant wins, and in *@margins by how much. */
static size_t count_wins(struct rankings group, const char *variant, const char **margins)
{
	double least = INFINITY, most = 0;
	size_t nr = 0;

	for_each_ranking(each, group) {
		if (!each->winner || strcmp(each->winner->variant, variant))
			continue;
		nr++;
		least = fmin(least, ranking_margin(each));
		most = fmax(most, ranking_margin(each));
	}
	*margins = text_factors(least, most);
	return nr;
}

/* "a wins 5 of 8 cases, by 1.2x to 3.0x; b wins 2, by 1.1x; 1 undecided" */
static const char *describe_wins(struct rankings group, bool always_count)
{
	struct string_set winners = winners_of(group);
	size_t left = group.nr, nr;
	const char *margins;
	char *text = NULL;

	if (!winners.nr)
		return group.nr > 1 ? mem_printf("no clear winner in %zu cases", group.nr) :
				      "no clear winner";
	for_each_string(winner, &winners) {
		nr = count_wins(group, *winner, &margins);
		left -= nr;
		mem_join(&text, "; ", "%s wins%s, by %s", *winner,
			 text		? mem_printf(" %zu", nr) :
			 nr < group.nr	? mem_printf(" %zu of %zu cases", nr, group.nr) :
			 always_count && nr > 1 ? mem_printf(" all %zu cases", nr) : "", margins);
	}
	if (left)
		mem_join(&text, "; ", "%zu undecided", left);
	return text;
}

static const char *describe_stretch(const struct stretch *stretch)
{
	double most = 0;

	if (strcmp(stretch->winner, SEVERAL))
		return describe_wins(stretch->group, false);
	for_each_ranking(each, stretch->group)
		most = fmax(most, each->winner ? ranking_margin(each) : 0);
	return mem_printf("the winner varies, and leads by up to %s", text_factor(most));
}

/* "Wins" would claim too much where the table has others, which are not its rivals. */
static const char *describe_single(const struct ranking *ranking, bool has_others)
{
	const struct result *best = ranking->best, *next = ranking->next;

	if (ranking->winner && has_others)
		return mem_printf("%s beats %s, by %s: %s against %s", best->variant, next->variant,
				  text_factor(ranking_margin(ranking)), text_time(best->ns),
				  text_time(next->ns));
	if (ranking->winner)
		return mem_printf("%s wins, by %s: %s against %s for %s", best->variant,
				  text_factor(ranking_margin(ranking)), text_time(best->ns),
				  text_time(next->ns), next->variant);
	return mem_printf("there is no clear winner: %s takes %s%s, and %s %s", best->variant,
			  text_time(best->ns), best->doubt ? " but is unsteady" : "", next->variant,
			  text_time(next->ns));
}

static int by_key(const void *a, const void *b, void *key)
{
	double x = cell_number(((const struct ranking *)a)->cell, key);
	double y = cell_number(((const struct ranking *)b)->cell, key);

	return (x > y) - (x < y);
}

/*
 * Add @group, the cases at the next value. An undecided gap within one variant's wins is absorbed.
 */
static void extend(struct split *split, struct rankings group)
{
	struct string_set winners = winners_of(group);
	const char *winner = !winners.nr ? NOBODY : winners.nr > 1 ? SEVERAL : *winners.at;
	struct stretch *last;

	split->mixed += winners.nr > 1 ? group.nr : 0;
	if (split->nr > 1 && !strcmp(split->at[split->nr - 1].winner, NOBODY) &&
	    !strcmp(split->at[split->nr - 2].winner, winner))
		split->nr--;
	if (!split->nr || strcmp(split->at[split->nr - 1].winner, winner))
		split->at[split->nr++] = (struct stretch){ group, winner };
	last = &split->at[split->nr - 1];
	last->group.nr = group.at + group.nr - last->group.at;
}

static struct split split_along(struct rankings all, const struct key *key)
{
	struct ranking *sorted = mem_alloc(all.nr, sizeof(*sorted)), *end = sorted + all.nr;
	struct split split = { .key = key, .at = mem_alloc(all.nr, sizeof(*split.at)) };
	struct rankings equal;

	memcpy(sorted, all.at, all.nr * sizeof(*sorted));
	qsort_r(sorted, all.nr, sizeof(*sorted), by_key, (void *)key);
	for (equal.at = sorted; equal.at < end; equal.at += equal.nr) {
		for (equal.nr = 1; equal.at + equal.nr < end; equal.nr++)
			if (by_key(equal.at, equal.at + equal.nr, (void *)key))
				break;
		extend(&split, equal);
	}
	return split;
}

/*
 * Split along the numeric key that best predicts the winner. The split has no key if each of them
 * leaves over half of the cases mixed.
 */
static struct split find_crossover(const struct suite_results *results, struct rankings group)
{
	struct split best = { .mixed = group.nr / 2 + 1 }, split;

	if (winners_of(group).nr < 2)
		return best;
	for_each_key(key, results) {
		if (key->words.nr)
			continue;
		split = split_along(group, key);
		if (split.nr <= MOST_STRETCHES && split.mixed < best.mixed)
			best = split;
	}
	return best;
}

/* The values that @key has in @group, as "8 to 64" if @between is " to ". */
static const char *range_of(struct rankings group, const struct key *key, const char *between)
{
	const struct ranking *least = group.at, *most = group.at;
	const char *from, *to;

	for_each_ranking(each, group) {
		least = by_key(each, least, (void *)key) < 0 ? each : least;
		most = by_key(each, most, (void *)key) > 0 ? each : most;
	}
	from = cell_label(least->cell, key);
	to = cell_label(most->cell, key);
	if (!strcmp(from, to))
		return from;
	return key->words.nr ? "any" : mem_printf("%s%s%s", from, between, to);
}

/* "bits=1..2048 pattern=even" */
static const char *scope_of(const struct suite_results *results, struct rankings group,
			    const struct key *except)
{
	char *text = NULL;

	for_each_key(key, results)
		if (key != except)
			mem_join(&text, " ", "%s=%s", key->name, range_of(group, key, ".."));
	return text;
}

/* @opening ends where a further clause may follow. It is "" for all families but the first. */
static void describe_family(struct string_set *sentences, const struct suite_results *results,
			    struct rankings group, const char *opening, bool is_part)
{
	struct split split = find_crossover(results, group);
	const char *scope = is_part || split.key ? scope_of(results, group, split.key) : NULL;

	if (scope)
		opening = mem_printf("%s%s %s", opening, *opening ? ", at" : "At", scope);
	if (!split.key) {
		string_set_printf(sentences, "%s: %s.", opening, describe_wins(group, true));
		return;
	}
	string_set_printf(sentences, "%s:", opening);
	for_each_in(stretch, split.at, split.nr) {
		const char *range = range_of(stretch->group, split.key, " to ");
		const char *whole = split.key->param->share_of, *name = split.key->name;

		range = whole ? mem_printf("%s of %s %s", range, whole, name) :
				mem_printf("%s %s", name, range);
		/* Another family may have had the very same item. */
		string_set_append(sentences,
				  mem_printf("  %s: %s.", range, describe_stretch(stretch)));
	}
}

/* A family is the cases whose words agree, such as all with pattern=even. */
static void describe_families(struct string_set *sentences, const struct suite_results *results,
			      struct rankings all, const char *opening)
{
	struct rankings families[MOST_FAMILIES] = {};
	struct string_set labels = {};
	size_t i;

	for_each_ranking(each, all) {
		char *label = mem_copy("");

		for_each_key(key, results)
			if (key->words.nr)
				mem_join(&label, "\n", "%s", cell_value(each->cell, key));
		i = string_set_add(&labels, label);
		if (i == MOST_FAMILIES) {
			describe_family(sentences, results, all, opening, false);
			return;
		}
		*mem_push(families[i].at, families[i].nr) = *each;
	}
	for (i = 0; i < labels.nr; i++)
		describe_family(sentences, results, families[i], i ? "" : opening, labels.nr > 1);
}

static void describe_placements(struct string_set *sentences, struct rankings group)
{
	struct placement_wins wins = {};
	size_t placements = 0, shaky = 0;

	for_each_ranking(each, group) {
		if (!each->winner)
			continue;
		wins = verdict_by_placement(each->winner, each->next);
		placements = max_t(size_t, placements, wins.placements);
		shaky += wins.won < wins.placements;
	}
	if (!placements)
		return;
	if (!shaky)
		string_set_printf(sentences, "That holds in all %zu placements of the code.",
				  placements);
	else if (group.nr == 1)
		string_set_printf(sentences,
				  "That holds in only %zu of %zu placements of the code.",
				  wins.won, placements);
	else
		string_set_printf(sentences, "In %zu of those cases, the winner depends on %s.",
				  shaky, "where the code is placed");
}

/* A busy core slows some code more than other code, so the sentence must say if it was busy. */
static const char *where(struct rankings group)
{
	size_t busy = 0;

	for_each_ranking(each, group)
		busy += core_was_busy(each->best) || core_was_busy(each->next);
	return text_where(group.at->best->side, busy, group.nr);
}

static const char *describe_rivals(struct string_set rivals, const char *task)
{
	if (rivals.nr == 2)
		return mem_printf("%s against %s", rivals.at[0], rivals.at[1]);
	if (*task)
		return mem_printf("for %s (%zu rivals)", task, rivals.nr);
	return mem_printf("among %s", text_list(rivals.at, rivals.nr, MOST_NAMED));
}

void winners_describe(struct string_set *sentences, const struct suite_results *results,
		      const char *side)
{
	struct string_set tasks = tasks_with_rivals(results, side);

	for_each_string(task, &tasks) {
		struct string_set rivals = results_rivals(results, *task, side);
		bool is_duel = rivals.nr == 2;
		struct rankings group = {};
		const char *opening;

		for_each_cell(cell, results) {
			struct ranking ranking = ranking_in(results, cell, *task, side);

			/* An empty loop is no rival, and the answer has said so. */
			if (ranking.next && !result_is_empty(ranking.best))
				*mem_push(group.at, group.nr) = ranking;
		}
		if (!group.nr)
			continue;
		opening = mem_printf("%s, %s", where(group), describe_rivals(rivals, *task));
		if (group.nr == 1)
			string_set_printf(sentences, "%s%s, %s.", is_duel ? where(group) : opening,
					  cell_at(results, group.at->cell),
					  describe_single(group.at, is_duel &&
							  results->variants.nr > 2));
		else if (tasks.nr == 1 && winners_of(group).nr > 1)
			describe_families(sentences, results, group, opening);
		else
			describe_family(sentences, results, group, opening, false);
		describe_placements(sentences, group);
	}
}

const char *winners_against(const struct suite_results *results, const char *variant,
			    const char *side)
{
	struct rankings group = {};
	size_t wins, losses = 0;
	const char *margins;
	double worst = 0;

	for_each_cell(cell, results) {
		const struct result *own = cell_find(cell, variant, side), *best;
		struct ranking ranking;

		best = own ? ranking_in(results, cell, own->task, side).best : NULL;
		if (!best)
			continue;
		ranking = ranking_between(cell, own, best);
		*mem_push(group.at, group.nr) = ranking;
		if (ranking.winner == best) {
			losses++;
			worst = fmax(worst, ranking_margin(&ranking));
		}
	}
	if (!group.nr)
		return NULL;
	wins = count_wins(group, variant, &margins);
	if (group.nr == 1)
		return wins   ? mem_printf("beats the best rival, by %s", margins) :
		       losses ? mem_printf("loses to the best rival, by %s", text_factor(worst)) :
				"is not clearly faster or slower than the best rival";
	return mem_printf("beats the best rival in %zu of %zu cases%s, and loses %s", wins,
			  group.nr, wins ? mem_printf(", by %s", margins) : "",
			  losses ? mem_printf("%zu, by up to %s", losses, text_factor(worst)) :
				   "none");
}
