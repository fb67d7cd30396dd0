// SPDX-License-Identifier: GPL-2.0-only
/* Search each row of a history for changes, and gather the rows that changed together. */
#include <math.h>
#include <stdlib.h>
#include "base/strings.h"
#include "compare/compare.h"
#include "history/change_points.h"
#include "history/findings.h"
#include "input/parse.h"

/* The chance of a false finding in a whole history. It is half of the 1 in 100 that is promised. */
#define HISTORY_RISK	0.005
/* Facts of a run that explain nothing, or that differ in every run. */
#define IDLE_FACTS	"date,seconds,user_seconds,kernel_seconds,cpu,command,suites,sides," \
			"asked_for_less,partial,kernel_build,module_built_for,cache_size_source"

/* Some of a row's points, and the logarithms of their values. */
struct row_series {
	struct history_point **points;
	double *values;
	size_t nr;
};

/* One row's change. The positions in @place are indices into the machine's runs. */
struct row_change {
	struct change_point place;
	struct history_change change;
};

struct row_changes {
	struct row_change *at;
	size_t nr;
};

/* What the search of each of a machine's rows needs, and what they all found. */
struct machine_search {
	struct noise_survey survey;
	/* The threshold is a logarithm. */
	double risk, threshold;
	struct row_changes found;
};

/* Times are scaled to one clock rate, so that turbo moves nothing. */
static void set_values(struct history_row *row)
{
	bool scaled = !row->result.memory_bound && !row->result.about->waits;
	double ghz = 0, nr = 0;

	for_each_in(point, row->points, row->nr_points) {
		if (point->state == POINT_FAILED)
			continue;
		scaled &= point->ghz > 0;
		ghz += point->ghz;
		nr++;
	}
	for_each_in(point, row->points, row->nr_points)
		point->value = scaled && nr ? point->ns * (point->ghz * nr / ghz) : point->ns;
}

/* The points whose state is no worse than @worst. */
static struct row_series make_series(const struct history_row *row, enum point_state worst)
{
	struct row_series series = {};

	mem_new(series.points, row->nr_points);
	mem_new(series.values, row->nr_points);
	for_each_in(point, row->points, row->nr_points) {
		if (point->state > worst)
			continue;
		series.points[series.nr] = point;
		series.values[series.nr++] = log(point->value);
	}
	return series;
}

static void free_series(struct row_series *series)
{
	mem_free(series->points);
	mem_free(series->values);
}

/* The mean logarithm of the clock rate over a few points from @first, in @direction. */
static double log_ghz(const struct row_series *series, size_t first, int direction)
{
	double sum = 0;
	size_t nr = 0, i;

	for (i = first; i < series->nr && nr < MIN_RUNS; i += direction, nr++)
		sum += log(series->points[i]->ghz);
	return sum / nr;
}

/*
 * Whether a new clock rate explains the change. A row that waits for memory is not scaled to one
 * clock rate, although part of its time follows the clock.
 */
static bool clock_explains(const struct history_row *row, const struct row_series *series,
			   const struct change_point *found, double threshold)
{
	double faster = log_ghz(series, found->end, 1) - log_ghz(series, found->last_good, -1);

	return row->result.memory_bound && isfinite(faster) &&
	       (found->size + faster) * copysign(1, found->size) < threshold;
}

static struct row_change make_change(const struct history_row *row,
				     const struct row_series *series, struct change_point found)
{
	size_t *positions[] = {
		&found.last_good, &found.first_bad, &found.end, &found.surely_good,
		&found.surely_bad,
	};

	for_each_in(position, positions, ARRAY_SIZE(positions))
		**position = series->points[**position]->run;
	return (struct row_change){ found, {
		.row = row,
		.before = exp(found.before),
		.after = exp(found.before + found.size),
		.ratio = exp(found.size),
		.low = exp(found.size - found.margin),
		.high = exp(found.size + found.margin),
		.open = found.open,
	} };
}

static void search_quiet_runs(struct history_row *row, struct machine_search *search)
{
	struct row_series series = make_series(row, POINT_QUIET);
	struct change_points found = change_points_find(series.values, series.nr, &search->survey,
							search->risk, search->threshold);
	size_t at = 0;

	for_each_in(point, row->points, row->nr_points) {
		point->level = exp(found.levels[min_t(size_t, at, series.nr - 1)]);
		point->outlier = point->state == POINT_QUIET && found.outlier[at++];
	}
	for_each_in(change, found.at, found.nr)
		if (!clock_explains(row, &series, change, search->threshold))
			*mem_push(search->found.at, search->found.nr) =
				make_change(row, &series, *change);
	change_points_free(&found);
	free_series(&series);
}

/* Whether a change from index @first on has the place of @change, and over half of its size. */
static bool is_known(const struct row_changes *known, size_t first,
		     const struct change_point *change)
{
	for (; first < known->nr; first++) {
		const struct change_point *old = &known->at[first].place;

		if (old->size / change->size > 0.5 && old->surely_good < change->surely_bad &&
		    change->surely_good < old->surely_bad)
			return true;
	}
	return false;
}

/* Whether any noisy point lies @distance from another point, so that a search may find it. */
static bool noisy_runs_differ(const struct row_series *series, double distance)
{
	double least = INFINITY, most = -INFINITY;
	bool noisy = false;
	size_t i;

	for (i = 0; i < series->nr; i++) {
		least = fmin(least, series->values[i]);
		most = fmax(most, series->values[i]);
		noisy |= series->points[i]->state == POINT_NOISY;
	}
	return noisy && most - least >= distance;
}

/*
 * Search again with the noisy runs, for gross changes only. The changes that this row's quiet runs
 * showed begin at index @first.
 */
static void search_noisy_runs(struct history_row *row, struct machine_search *search, size_t first)
{
	double threshold = fmax(search->threshold, log(BEYOND_NOISE));
	struct row_series series = make_series(row, POINT_NOISY);
	struct change_points found = {};

	if (series.nr >= MIN_RUNS && noisy_runs_differ(&series, threshold))
		found = change_points_find(series.values, series.nr, &search->survey, search->risk,
					   threshold);
	for_each_in(change, found.at, found.nr) {
		struct row_change new = make_change(row, &series, *change);

		new.change.noisy = true;
		if (!is_known(&search->found, first, &new.place))
			*mem_push(search->found.at, search->found.nr) = new;
	}
	change_points_free(&found);
	free_series(&series);
}

/* Decide which rows can be searched, and learn the machine's noise from them. */
static void survey_rows(struct history_machine *machine, struct noise_survey *survey)
{
	for_each_in(row, machine->rows, machine->nr_rows) {
		struct row_series series;

		set_values(row);
		series = make_series(row, POINT_QUIET);
		row->searched = series.nr >= MIN_RUNS;
		if (row->searched)
			noise_survey_add(survey, series.values, series.nr);
		machine->nr_searched += row->searched;
		free_series(&series);
	}
}

/* Whether the newest run is slow in @row. One run is too few for a change, but worth a remark. */
static bool ends_slow(const struct history_machine *machine, const struct history_row *row,
		      double threshold)
{
	const struct history_point *last = &row->points[row->nr_points - 1];

	if (!row->searched || last->run != machine->nr_runs - 1)
		return false;
	if (last->state == POINT_NOISY)
		return log(last->value / last->level) >= fmax(threshold, log(BEYOND_NOISE));
	return last->outlier && log(last->value / last->level) >= threshold;
}

static void search_rows(struct history_machine *machine, struct machine_search *search)
{
	for_each_in(row, machine->rows, machine->nr_rows) {
		size_t first = search->found.nr, nr_quiet;

		if (row->searched)
			search_quiet_runs(row, search);
		nr_quiet = search->found.nr;
		search_noisy_runs(row, search, first);
		if (search->found.nr == nr_quiet)
			machine->nr_slow_outliers += ends_slow(machine, row, search->threshold);
	}
}

static int clearest_first(const void *a, const void *b)
{
	const struct row_change *x = a, *y = b;
	double p = fabs(x->place.size) / x->place.margin, q = fabs(y->place.size) / y->place.margin;

	return (p < q) - (p > q) ?:
	       (x->change.row > y->change.row) - (x->change.row < y->change.row);
}

static bool may_lie_at(const struct change_point *change, const struct change_point *other)
{
	return change->surely_good < other->end && change->surely_bad >= other->end;
}

/* @leader is the clearer of the two. */
static bool moved_together(const struct change_point *leader, const struct change_point *change)
{
	double shared = fmin(leader->end, change->end) - fmax(leader->last_good, change->last_good);

	if (leader->size * change->size < 0 ||
	    (leader->drift != change->drift && !change->shape_unclear))
		return false;
	if (!leader->drift)
		return may_lie_at(change, leader) || (!change->drift && may_lie_at(leader, change));
	return 2 * shared > fmin(leader->end - leader->last_good, change->end - change->last_good);
}

static int largest_first(const void *a, const void *b)
{
	const struct history_change *x = a, *y = b;
	double p = fabs(log(x->ratio)), q = fabs(log(y->ratio));

	return (p < q) - (p > q) ?: (x->row > y->row) - (x->row < y->row);
}

static int earliest_first(const void *a, const void *b)
{
	const struct change_point *x = &((const struct row_change *)a)->place;
	const struct change_point *y = &((const struct row_change *)b)->place;

	return (x->end > y->end) - (x->end < y->end) ?:
	       (x->last_good < y->last_good) - (x->last_good > y->last_good);
}

/* The place is that of the group's median row, if the clearest row allows it. */
static struct history_finding make_finding(const struct history_machine *machine,
					   struct row_changes *group)
{
	struct change_point leader = group->at->place, place;
	struct history_finding finding = { .machine = machine };

	qsort(group->at, group->nr, sizeof(*group->at), earliest_first);
	place = group->at[group->nr / 2].place;
	if (group->nr < 3 || place.drift != leader.drift || !may_lie_at(&leader, &place))
		place = leader;
	finding.drift = leader.drift;
	finding.slower = leader.size > 0;
	finding.last_good = place.last_good;
	finding.first_bad = place.first_bad;
	finding.end = place.end;
	finding.surely_good = min_t(size_t, leader.surely_good, place.last_good);
	finding.surely_bad = leader.surely_bad;
	for_each_in(change, group->at, group->nr) {
		*mem_push(finding.changes, finding.nr_changes) = change->change;
		finding.open |= change->change.open;
	}
	qsort(finding.changes, finding.nr_changes, sizeof(*finding.changes), largest_first);
	return finding;
}

static bool fact_differs(const struct history_run *a, const struct history_run *b, const char *name)
{
	const struct field *x = fields_find(&a->facts, name), *y = fields_find(&b->facts, name);

	return x && y && strcmp(x->text, y->text);
}

/* A fact that changes most nights, such as a nightly kernel's version, explains nothing. */
static bool changes_often(const struct history_machine *machine, const char *name)
{
	size_t nr = 0, i;

	for (i = 1; i < machine->nr_runs; i++)
		nr += fact_differs(&machine->runs[i - 1], &machine->runs[i], name);
	return 2 * nr >= machine->nr_runs;
}

/* Whether most of the runs just before it had another gate than those just after. */
static bool crosses_gates(const struct history_finding *finding)
{
	const struct history_run *runs = finding->machine->runs;
	size_t nr = 0, i;

	for (i = 0; i < MIN_SEGMENT && i <= finding->last_good &&
		    finding->end + i < finding->machine->nr_runs; i++)
		nr += !gates_agree(&(struct report){ .run = runs[finding->last_good - i].facts },
				   &(struct report){ .run = runs[finding->end + i].facts },
				   finding->changes->row->result.side);
	return 2 * nr > i;
}

static void find_coincidences(struct history_finding *finding)
{
	const struct history_run *before = &finding->machine->runs[finding->surely_good];
	const struct history_run *after = &finding->machine->runs[finding->surely_bad];

	for_each_field(old, &before->facts) {
		/* A fraction is a measurement, which differs a little every time. */
		if (name_index(IDLE_FACTS, old->name) >= 0 || old->number != floor(old->number) ||
		    !fact_differs(before, after, old->name) ||
		    changes_often(finding->machine, old->name))
			continue;
		fields_add_text(&finding->coincides, old->name,
				mem_printf("%s: %s -> %s", string_replace(old->name, '_', ' '),
					   old->text, fields_text(&after->facts, old->name)));
	}
	finding->doubtful = crosses_gates(finding) &&
			    fabs(log(finding->changes->ratio)) < log(BEYOND_NOISE);
}

/* Group the changes of rows that moved together, and make a finding of each group. */
static void gather(struct history *history, const struct history_machine *machine,
		   struct row_changes *changes)
{
	struct row_changes *groups = NULL;
	size_t nr = 0, i;

	if (changes->nr)
		qsort(changes->at, changes->nr, sizeof(*changes->at), clearest_first);
	for_each_in(change, changes->at, changes->nr) {
		for (i = 0; i < nr && !moved_together(&groups[i].at->place, &change->place); i++)
			;
		if (i == nr)
			mem_push(groups, nr);
		*mem_push(groups[i].at, groups[i].nr) = *change;
	}
	for_each_in(group, groups, nr) {
		struct history_finding finding = make_finding(machine, group);

		find_coincidences(&finding);
		*mem_push(history->findings, history->nr_findings) = finding;
		mem_free(group->at);
	}
	mem_free(groups);
}

static int worst_first(const void *a, const void *b)
{
	const struct history_finding *x = a, *y = b;

	return y->open - x->open ?: x->doubtful - y->doubtful ?:
	       largest_first(x->changes, y->changes);
}

void history_find_changes(struct history *history)
{
	struct machine_search *searches = mem_alloc(history->nr_machines, sizeof(*searches));
	size_t nr_searched = 0, i;

	for (i = 0; i < history->nr_machines; i++) {
		survey_rows(&history->machines[i], &searches[i].survey);
		nr_searched += history->machines[i].nr_searched;
	}
	for (i = 0; i < history->nr_machines; i++) {
		/* Bonferroni's correction: the rows share the risk. */
		searches[i].risk = HISTORY_RISK / (nr_searched ?: 1);
		searches[i].threshold = log1p(history->threshold);
		search_rows(&history->machines[i], &searches[i]);
		gather(history, &history->machines[i], &searches[i].found);
		mem_free(searches[i].found.at);
	}
	if (history->nr_findings)
		qsort(history->findings, history->nr_findings, sizeof(*history->findings),
		      worst_first);
	mem_free(searches);
}
