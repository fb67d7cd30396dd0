// SPDX-License-Identifier: GPL-2.0-only
/* Sentences about rivals: who wins, by how much, and which parameter decides it. */
#include <math.h>
#include <stdlib.h>
#include "formats/answer.h"
#include "formats/contest.h"
#include "formats/text.h"
#include "measure/verdict.h"

/* A winner that changes more often than this along a parameter is not explained by it. */
#define MOST_STRETCHES	4

struct win {
	const struct cell *cell;
	const struct result *winner, *loser;
	/* The winner's index among the sheet's variants. */
	size_t variant;
};

struct wins {
	struct win *at;
	size_t nr;
};

/* One variant's wins, and the least and greatest of its margins. */
struct score {
	size_t nr;
	double least, most;
	const struct win *last;
};

/* Neighbouring values of a parameter that have the same winner. */
struct stretch {
	const struct cell *from, *to;
	size_t variant;
};

/* How well one parameter predicts the winner. */
struct split {
	const struct key *key;
	struct stretch *stretches;
	size_t nr, errors;
};

static void add_win(struct wins *wins, const struct sheet *sheet, const struct cell *cell,
		    const struct result *winner, const struct result *loser)
{
	*mem_push(wins->at, wins->nr) = (struct win){
		cell, winner, loser, names_index(&sheet->variants, winner->variant),
	};
}

static struct score score_of(const struct wins *wins, size_t variant)
{
	struct score score = { .least = INFINITY };

	for_each_in(win, wins->at, wins->nr) {
		if (win->variant != variant)
			continue;
		score.nr++;
		score.least = fmin(score.least, verdict_ratio(win->winner, win->loser));
		score.most = fmax(score.most, verdict_ratio(win->winner, win->loser));
		score.last = win;
	}
	return score;
}

/* The variant with the most of @wins. The wins of the others are added to *@rest. */
static size_t leader_of(const struct sheet *sheet, const struct wins *wins, size_t *rest)
{
	size_t *counts = mem_alloc(sheet->variants.nr, sizeof(*counts)), leader = wins->at->variant;

	for_each_in(win, wins->at, wins->nr)
		if (++counts[win->variant] > counts[leader])
			leader = win->variant;
	*rest += wins->nr - counts[leader];
	mem_free(counts);
	return leader;
}

static int by_key(const void *a, const void *b, void *key)
{
	double x = cell_number(((const struct win *)a)->cell, key);
	double y = cell_number(((const struct win *)b)->cell, key);

	return (x > y) - (x < y);
}

static struct split split_by(const struct sheet *sheet, struct wins *wins, const struct key *key)
{
	struct win *end = wins->at + wins->nr;
	struct split split = { .key = key };
	struct stretch *last = NULL;
	struct wins equal;
	size_t leader;

	qsort_r(wins->at, wins->nr, sizeof(*wins->at), by_key, (void *)key);
	for (equal.at = wins->at; equal.at < end; equal.at += equal.nr) {
		for (equal.nr = 1; equal.at + equal.nr < end; equal.nr++)
			if (by_key(equal.at, equal.at + equal.nr, (void *)key))
				break;
		leader = leader_of(sheet, &equal, &split.errors);
		if (!last || last->variant != leader || key->words.nr) {
			last = mem_push(split.stretches, split.nr);
			*last = (struct stretch){ .from = equal.at->cell, .variant = leader };
		}
		last->to = equal.at->cell;
	}
	return split;
}

static const char *describe_stretch(const struct stretch *stretch, const struct key *key)
{
	const char *from = cell_label(stretch->from, key), *to = cell_label(stretch->to, key);

	return strcmp(from, to) ? mem_printf("%s to %s", from, to) : from;
}

static const char *describe_split(const struct sheet *sheet, const struct split *split)
{
	char *text = NULL;

	for_each_in(stretch, split->stretches, split->nr)
		mem_join(&text, ", ", "%s at %s", sheet->variants.at[stretch->variant],
			 describe_stretch(stretch, split->key));
	return mem_printf("%s %sdecides: %s", key_caption(split->key),
			  split->errors ? "mostly " : "", text);
}

/* NULL unless one parameter explains at least half of the wins that are not the leader's. */
static const char *find_decider(const struct sheet *sheet, struct wins *wins)
{
	struct split best = {};
	size_t upsets = 0;

	leader_of(sheet, wins, &upsets);
	/* A lone upset is named with its cell already. */
	if (upsets < 2)
		return NULL;
	for_each_key(key, sheet) {
		struct split split = split_by(sheet, wins, key);

		if (split.nr > MOST_STRETCHES || 2 * split.errors > upsets)
			continue;
		if (!best.key || split.errors < best.errors ||
		    (split.errors == best.errors && split.nr < best.nr))
			best = split;
	}
	return best.key ? describe_split(sheet, &best) : NULL;
}

/* A shared core slows some code more than other code, so its order is its own. */
static const char *opening(const struct wins *wins, const char *task, const char *side)
{
	size_t shared = 0;

	for_each_in(win, wins->at, wins->nr)
		shared += win->winner->quality == QUALITY_NOISY ||
			  (win->loser->quality == QUALITY_NOISY && !win->loser->doubt);
	return mem_printf("%s, %s%s", answer_where(side),
			  *task ? mem_printf("for %s, ", task) : "",
			  !shared	     ? "" :
			  shared == wins->nr ? "on a shared core, " : "partly on a shared core, ");
}

static void add_placements(struct names *answer, const struct wins *wins)
{
	struct holding holding = {};
	size_t placements = 0, shaky = 0;

	for_each_in(win, wins->at, wins->nr) {
		holding = verdict_holding(win->winner, win->loser);
		placements = max_t(size_t, placements, holding.placements);
		shaky += holding.won < holding.placements;
	}
	if (!placements)
		return;
	if (!shaky)
		answer_add(answer, "That holds in all %zu placements of the code.", placements);
	else if (wins->nr == 1)
		answer_add(answer, "That holds in only %zu of %zu placements of the code.",
			   holding.won, placements);
	else
		answer_add(answer, "In %zu of those cells, the winner depends on %s.", shaky,
			   "where the code is placed");
}

static const char *describe_one(const struct contest *contest)
{
	const struct result *best = contest->best, *next = contest->next;

	if (contest->winner)
		return mem_printf("%s wins, by %s: %s against %s for %s", best->variant,
				  text_factor(contest_margin(contest)), text_time(best->ns),
				  text_time(next->ns), next->variant);
	return mem_printf("there is no clear winner: %s takes %s%s, and %s %s", best->variant,
			  text_time(best->ns), best->doubt ? " but is doubtful" : "", next->variant,
			  text_time(next->ns));
}

static const char *describe_score(const struct sheet *sheet, const struct score *score)
{
	return mem_printf("%s%s", answer_factors(score->least, score->most),
			  score->nr == 1 ? answer_at(sheet, score->last->cell) : "");
}

static const char *describe_many(const struct sheet *sheet, const struct wins *wins,
				 size_t contests)
{
	size_t rest = 0, leader, i;
	struct score score;
	char *text;

	if (!wins->nr)
		return mem_printf("there is no clear winner in any of %zu cells", contests);
	leader = leader_of(sheet, wins, &rest);
	score = score_of(wins, leader);
	text = mem_printf("%s wins %zu of %zu cells, by %s", sheet->variants.at[leader], score.nr,
			  contests, describe_score(sheet, &score));
	for (i = 0; i < sheet->variants.nr; i++) {
		score = score_of(wins, i);
		if (score.nr && i != leader)
			mem_join(&text, "; ", "%s wins %zu, by %s", sheet->variants.at[i], score.nr,
				 describe_score(sheet, &score));
	}
	if (contests > wins->nr)
		mem_join(&text, "; ", "no clear winner in %zu", contests - wins->nr);
	return text;
}

void answer_winners(struct names *answer, const struct sheet *sheet, const char *task,
		    const char *side)
{
	struct contest contest, last = {};
	struct wins wins = {};
	const char *decider;
	size_t contests = 0;

	for_each_cell(cell, sheet) {
		contest = contest_in(cell, task, side);
		/* An empty loop is no rival, and the answer has said so. */
		if (!contest.next || result_is_empty(contest.best))
			continue;
		contests++;
		last = contest;
		if (contest.winner)
			add_win(&wins, sheet, cell, contest.winner, contest.next);
	}
	if (!contests)
		return;
	answer_add(answer, "%s%s.", opening(&wins, task, side),
		   contests == 1 ? describe_one(&last) : describe_many(sheet, &wins, contests));
	decider = wins.nr ? find_decider(sheet, &wins) : NULL;
	if (decider)
		answer_add(answer, "%s.", decider);
	add_placements(answer, &wins);
}

/* A variant that never wins outright may still beat the first, on a part of the main curve. */
static void add_duel(struct names *answer, const struct sheet *sheet, const char *variant,
		     const char *task, const char *side)
{
	const char *first = NULL, *label = sheet->main->label;
	struct wins wins = {};
	struct split split;
	char *text = NULL;

	for_each_in(cell, sheet->main->cells, sheet->main->nr) {
		const struct result *rival = cell_find(cell, variant, side);
		struct contest contest = contest_in(cell, task, side);

		if (!rival || strcmp(rival->task, task) || rival == contest.winner)
			return;
		first = contest.first->variant;
		if (contest_won(rival, contest.first))
			add_win(&wins, sheet, cell, rival, contest.first);
		else
			add_win(&wins, sheet, cell, contest.first, rival);
	}
	split = split_by(sheet, &wins, sheet->axis);
	if (split.nr < 2 || split.nr > MOST_STRETCHES)
		return;
	for_each_in(stretch, split.stretches, split.nr)
		if (!strcmp(sheet->variants.at[stretch->variant], variant))
			mem_join(&text, ", ", "%s", describe_stretch(stretch, split.key));
	if (text)
		answer_add(answer, "%s beats %s only where %s is %s%s.", variant, first,
			   key_caption(split.key), text,
			   *label ? mem_printf(", at %s", label) : "");
}

void answer_duels(struct names *answer, const struct sheet *sheet, const char *task,
		  const char *side)
{
	if (sheet->axis && task_is_contested(sheet, task, side))
		for_each_name(variant, &sheet->variants)
			add_duel(answer, sheet, *variant, task, side);
}
