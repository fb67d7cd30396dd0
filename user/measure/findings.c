// SPDX-License-Identifier: GPL-2.0-only
/* Judge each row of a history, and gather the rows that moved together. */
#include <math.h>
#include <stdlib.h>
#include "base/message.h"
#include "measure/compare.h"
#include "measure/history.h"
#include "measure/shifts.h"
#include "measure/stats.h"
#include "parse/parse.h"

/* The chance of any finding in a history with no change: half of the 1 in 100 that is promised. */
#define HISTORY_RISK	0.005
/* Facts of a run that explain nothing, or that differ in every run. */
#define IDLE_FACTS	"date,seconds,user_seconds,kernel_seconds,cpu,command,suites,sides," \
			"asked_for_less,partial,kernel_build,module_built_for,cache_size_source"

/* A row's usable points, and the logarithms of their values. */
struct track {
	struct history_point **points;
	double *values;
	size_t nr;
};

/* One row's change, with positions that are indices into the machine's runs. */
struct move {
	struct shift shift;
	struct history_change change;
};

struct moves {
	struct move *at;
	size_t nr;
};

/* Times are scaled to one clock rate, so that turbo moves nothing. */
static void set_values(struct history_row *row)
{
	bool scaled = !row->result.memory_bound && !row->result.about->waits;
	double ghz = 0;

	for_each_in(point, row->points, row->nr_points) {
		scaled &= point->ghz > 0;
		ghz += point->ghz / row->nr_points;
	}
	for_each_in(point, row->points, row->nr_points)
		point->value = scaled ? point->ns * (point->ghz / ghz) : point->ns;
}

static struct track make_track(const struct history_row *row)
{
	struct track track = {};

	mem_new(track.points, row->nr_points);
	mem_new(track.values, row->nr_points);
	for_each_in(point, row->points, row->nr_points) {
		if (point->unusable)
			continue;
		track.points[track.nr] = point;
		track.values[track.nr++] = log(point->value);
	}
	return track;
}

static void free_track(struct track *track)
{
	mem_free(track->points);
	mem_free(track->values);
}

/* The mean logarithm of the clock rate over a few points from @first, in @direction. */
static double log_ghz(const struct track *track, size_t first, int direction)
{
	double sum = 0;
	size_t nr = 0, i;

	for (i = first; i < track->nr && nr < LEAST_RUNS; i += direction, nr++)
		sum += log(track->points[i]->ghz);
	return sum / nr;
}

/* Part of the time of a row that waits for memory follows the clock, and may have moved with it. */
static bool clock_explains(const struct history_row *row, const struct track *track,
			   const struct shift *shift, double least)
{
	double faster = log_ghz(track, shift->end, 1) - log_ghz(track, shift->last_good, -1);

	return row->result.memory_bound && isfinite(faster) &&
	       (shift->size + faster) * copysign(1, shift->size) < least;
}

/* Whether no later level is back at the one before the @index-th shift, within their errors. */
static bool is_open(const struct shifts *shifts, size_t index, double least)
{
	const struct shift *shift = &shifts->at[index];
	double t = stats_t(TAIL_95, shifts->freedom);

	for_each_in(later, shift + 1, shifts->nr - index - 1)
		if (later->size < 0 && later->before + later->size - shift->before <
		    fmax(least, t * hypot(shift->error, later->error)))
			return false;
	return shift->size > 0;
}

/* Steps that are too small to matter may add up to a drift, and a drift may bend. */
static void join_drifts(struct shifts *shifts, double least)
{
	bool small = false;
	size_t nr = 0;

	for_each_in(shift, shifts->at, shifts->nr) {
		struct shift *last = &shifts->at[nr ? nr - 1 : 0];
		bool bends = nr && last->drift && shift->drift &&
			     shift->last_good < last->end + LEVEL_RUNS;

		if ((bends || (small && fabs(shift->size) < least)) &&
		    shift->size * last->size > 0) {
			last->drift = true;
			last->end = shift->end;
			last->surely_bad = shift->surely_bad;
			last->size = shift->before + shift->size - last->before;
			last->error = hypot(last->error, shift->error);
			continue;
		}
		small = fabs(shift->size) < least;
		shifts->at[nr++] = *shift;
	}
	shifts->nr = nr;
}

static void judge_row(struct history_row *row, const struct strays *strays, double risk,
		      double least, struct moves *moves)
{
	struct track track = make_track(row);
	struct shifts shifts = shifts_find(track.values, track.nr, strays, risk);
	size_t at = 0, i;

	for_each_in(point, row->points, row->nr_points) {
		point->level = exp(shifts.levels[min_t(size_t, at, track.nr - 1)]);
		point->odd = !point->unusable && shifts.odd[at++];
	}
	join_drifts(&shifts, least);
	for (i = 0; i < shifts.nr; i++) {
		struct shift shift = shifts.at[i];
		size_t *positions[] = {
			&shift.last_good, &shift.first_bad, &shift.end, &shift.surely_good,
			&shift.surely_bad,
		};
		double margin = stats_t(TAIL_95, shifts.freedom) * shift.error;

		if (fabs(shift.size) < least || clock_explains(row, &track, &shift, least))
			continue;
		for_each_in(position, positions, ARRAY_SIZE(positions))
			**position = track.points[**position]->run;
		*mem_push(moves->at, moves->nr) = (struct move){ shift, {
			.row = row,
			.before = exp(shift.before),
			.after = exp(shift.before + shift.size),
			.ratio = exp(shift.size),
			.low = exp(shift.size - margin),
			.high = exp(shift.size + margin),
			.open = is_open(&shifts, i, least),
		} };
	}
	shifts_free(&shifts);
	free_track(&track);
}

/* Decide which rows can be judged, and learn from them how far runs stray on this machine. */
static void survey(struct history_machine *machine, struct strays *strays)
{
	for_each_in(row, machine->rows, machine->nr_rows) {
		struct track track;

		set_values(row);
		track = make_track(row);
		if (track.nr < LEAST_RUNS) {
			row->unjudged = row->nr_points < LEAST_RUNS ? "too few runs" :
								      "noisy or emulated";
		} else {
			strays_add(strays, track.values, track.nr);
			machine->nr_judged++;
		}
		free_track(&track);
	}
}

/* A row that has lately been noisy every night says nothing of how things stand. */
static void count_current(struct history_machine *machine, double least)
{
	for_each_in(row, machine->rows, machine->nr_rows) {
		const struct history_point *last = row->points + row->nr_points - 1;
		bool fresh = false;
		int i;

		if (!row->nr_points || last->run != machine->nr_runs - 1)
			continue;
		for (i = 0; i < LEAST_RUNS && !row->unjudged; i++)
			fresh |= !last[-i].unusable;
		machine->nr_current++;
		machine->nr_current_judged += fresh;
		machine->nr_current_odd += last->odd && log(last->value / last->level) >= least;
	}
}

static int clearest_first(const void *a, const void *b)
{
	const struct move *x = a, *y = b;
	double p = fabs(x->shift.size) / x->shift.error, q = fabs(y->shift.size) / y->shift.error;

	return (p < q) - (p > q) ?:
	       (x->change.row > y->change.row) - (x->change.row < y->change.row);
}

static bool may_lie_at(const struct shift *shift, const struct shift *other)
{
	return shift->surely_good < other->end && shift->surely_bad >= other->end;
}

/* @leader is the clearer of the two. */
static bool moved_together(const struct shift *leader, const struct shift *shift)
{
	double shared = fmin(leader->end, shift->end) - fmax(leader->last_good, shift->last_good);

	if (leader->size * shift->size < 0 || (leader->drift != shift->drift && !shift->either))
		return false;
	if (!leader->drift)
		return may_lie_at(shift, leader) || (!shift->drift && may_lie_at(leader, shift));
	return 2 * shared > fmin(leader->end - leader->last_good, shift->end - shift->last_good);
}

static int largest_first(const void *a, const void *b)
{
	const struct history_change *x = a, *y = b;
	double p = fabs(log(x->ratio)), q = fabs(log(y->ratio));

	return (p < q) - (p > q) ?: (x->row > y->row) - (x->row < y->row);
}

static int earliest_first(const void *a, const void *b)
{
	const struct shift *x = &((const struct move *)a)->shift;
	const struct shift *y = &((const struct move *)b)->shift;

	return (x->end > y->end) - (x->end < y->end) ?:
	       (x->last_good < y->last_good) - (x->last_good > y->last_good);
}

/* The place is that of the group's median row, if the clearest row allows it. */
static struct history_finding make_finding(const struct history_machine *machine,
					   struct moves *group)
{
	struct shift leader = group->at->shift, place;
	struct history_finding finding = { .machine = machine };

	qsort(group->at, group->nr, sizeof(*group->at), earliest_first);
	place = group->at[group->nr / 2].shift;
	if (group->nr < 3 || place.drift != leader.drift || !may_lie_at(&leader, &place))
		place = leader;
	finding.drift = leader.drift;
	finding.slower = leader.size > 0;
	finding.last_good = place.last_good;
	finding.first_bad = place.first_bad;
	finding.end = place.end;
	finding.surely_good = min_t(size_t, leader.surely_good, place.last_good);
	finding.surely_bad = leader.surely_bad;
	for_each_in(move, group->at, group->nr) {
		*mem_push(finding.changes, finding.nr_changes) = move->change;
		finding.open |= move->change.open;
	}
	qsort(finding.changes, finding.nr_changes, sizeof(*finding.changes), largest_first);
	return finding;
}

static bool fact_differs(const struct history_run *a, const struct history_run *b, const char *name)
{
	const struct field *x = fields_find(&a->facts, name), *y = fields_find(&b->facts, name);

	return x && y && strcmp(x->text, y->text);
}

/* What changes most nights, as a nightly kernel's version does, coincides with everything. */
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

	for (i = 0; i < LEVEL_RUNS && i <= finding->last_good &&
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
		char *name, *c;

		/* What the gate learned is a measurement, and differs a little every time. */
		if (name_index(IDLE_FACTS, old->name) >= 0 || old->number != floor(old->number) ||
		    !fact_differs(before, after, old->name) ||
		    changes_often(finding->machine, old->name))
			continue;
		name = mem_copy(old->name);
		for (c = name; (c = strchr(c, '_'));)
			*c = ' ';
		fields_add_text(&finding->coincides, old->name,
				mem_printf("%s: %s -> %s", name, old->text,
					   fields_text(&after->facts, old->name)));
	}
	finding->doubtful = crosses_gates(finding);
}

static void gather(struct history *history, const struct history_machine *machine,
		   struct moves *moves)
{
	struct moves *groups = NULL;
	size_t nr = 0, i;

	if (moves->nr)
		qsort(moves->at, moves->nr, sizeof(*moves->at), clearest_first);
	for_each_in(move, moves->at, moves->nr) {
		for (i = 0; i < nr && !moved_together(&groups[i].at->shift, &move->shift); i++)
			;
		if (i == nr)
			mem_push(groups, nr);
		*mem_push(groups[i].at, groups[i].nr) = *move;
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

void history_judge(struct history *history)
{
	struct strays *strays = mem_alloc(history->nr_machines, sizeof(*strays));
	double least = log1p(history->threshold);
	size_t nr_judged = 0, i;

	for (i = 0; i < history->nr_machines; i++) {
		survey(&history->machines[i], &strays[i]);
		nr_judged += history->machines[i].nr_judged;
	}
	for (i = 0; i < history->nr_machines; i++) {
		struct history_machine *machine = &history->machines[i];
		struct moves moves = {};

		for_each_in(row, machine->rows, machine->nr_rows)
			if (!row->unjudged)
				judge_row(row, &strays[i], HISTORY_RISK / nr_judged, least, &moves);
		count_current(machine, least);
		gather(history, machine, &moves);
		mem_free(moves.at);
	}
	if (history->nr_findings)
		qsort(history->findings, history->nr_findings, sizeof(*history->findings),
		      worst_first);
	mem_free(strays);
}

int history_status(const struct history *history)
{
	bool judged = false, doubtful = false;

	for_each_in(finding, history->findings, history->nr_findings) {
		if (finding->open && !finding->doubtful)
			return EXIT_FAILED;
		doubtful |= finding->open;
	}
	for_each_in(machine, history->machines, history->nr_machines)
		judged |= machine->nr_current_judged &&
			  2 * machine->nr_current_judged >= machine->nr_current;
	return judged && !doubtful ? EXIT_OK : EXIT_SKIPPED;
}
