// SPDX-License-Identifier: GPL-2.0-only
/* The rules, and the reasons for them, are in docs/ci.md. All is in logarithms. */
#include <math.h>
#include <stdlib.h>
#include "base/memory.h"
#include "base/message.h"
#include "measure/compare.h"
#include "measure/stats.h"

/* The chance of any false "slower" in a whole table. */
#define TABLE_RISK	0.01
/* A shared core costs up to 2x; this is far beyond that. */
#define BEYOND_NOISE	2.5
/* From this many files a side, their spread shows what a shared core does. */
#define ENOUGH_FILES	3
/* From this many rows, the table shows its own scatter. */
#define ENOUGH_ROWS	20
#define MOST_SCATTER	0.02
/* A quarter of a normal distribution lies within this of its centre. */
#define QUARTER_SIGMAS	0.3186
/* Added to a count, so that one of zero has a logarithm. */
#define LEAST_COUNT	0.01

struct entry {
	char *key;
	const struct result *result;
	size_t order;
	bool after, omitted;
};

/* One result on one side of the comparison, from all the files that hold it. */
struct group {
	const struct entry *at;
	size_t nr;
};

struct row {
	struct change change;
	size_t order;
	double shift, error, freedom;
	/* For data outside the core: the shift with the clock rate left in. */
	double raw_shift;
	/* Why a shared core may have moved it, or NULL. */
	const char *noisy;
	bool shares_a_mode;
	bool measured;
};

static int by_key(const void *a, const void *b)
{
	const struct entry *x = a, *y = b;

	return strcmp(x->key, y->key) ?: x->after - y->after ?: x->omitted - y->omitted ?:
	       (x->order > y->order) - (x->order < y->order);
}

static int by_order(const void *a, const void *b)
{
	const struct row *x = a, *y = b;

	return (x->order > y->order) - (x->order < y->order);
}

static void list_entries(const struct reports *reports, bool after, struct entry **entries,
			 size_t *nr)
{
	for_each_in(report, reports->at, reports->nr) {
		for_each_result(result, report) {
			struct entry entry = { result_key(result), result, *nr, after, false };

			*mem_push(*entries, *nr) = entry;
		}
		for_each_omitted(result, report) {
			struct entry entry = { result_key(result), result, *nr, after, true };

			if (after && result->omission == OMITTED_NO_TIME)
				*mem_push(*entries, *nr) = entry;
		}
	}
}

/* Where some files have it quiet, the others only add noise. */
static enum quality best_quality(struct group group)
{
	enum quality best = QUALITY_EMULATED;

	for_each_in(entry, group.at, group.nr)
		best = min_t(int, best, entry->result->quality);
	return best;
}

struct level {
	struct estimate estimate;
	double log_ghz;
	double *replicas;
	size_t nr, files;
};

/* In clocks if @use_clock, else in ns. */
static struct level time_level(struct group group, bool use_clock)
{
	enum quality quality = best_quality(group);
	double *centres = NULL, *files = NULL;
	struct level level = {};
	struct estimate between;
	size_t nr = 0;

	for_each_in(entry, group.at, group.nr) {
		const struct result *result = entry->result;
		double log_ghz = use_clock ? log(result->ghz) : 0;
		size_t first = nr;

		if (result->quality != quality)
			continue;
		for_each_in(replica, result->replicas, result->nr_replicas)
			*mem_push(centres, nr) = stats_replica(replica) + log_ghz;
		*mem_push(files, level.files) = stats_trimmed(centres + first, nr - first).centre;
		level.log_ghz += log_ghz;
	}
	level.log_ghz /= level.files;
	level.estimate = stats_trimmed(centres, nr);

	/* Replicas of one boot share whatever is particular to that boot. */
	between = stats_trimmed(files, level.files);
	if (between.error > level.estimate.error) {
		level.estimate.error = between.error;
		level.estimate.freedom = fmin(level.estimate.freedom, 2 * level.files);
	}
	mem_free(files);
	level.replicas = centres;
	level.nr = nr;
	return level;
}

/* Trimming can hide a second mode, of which the other run merely drew more. */
static bool has_mode_at(const struct level *level, const struct level *other)
{
	double reach = fabs(level->estimate.centre - other->estimate.centre) / 2;
	size_t near = 0;

	for_each_in(replica, level->replicas, level->nr)
		near += fabs(*replica - other->estimate.centre) < reach;
	return near > level->nr / 8;
}

static bool has_clock(struct group group)
{
	for_each_in(entry, group.at, group.nr)
		if (entry->result->ghz <= 0)
			return false;
	return true;
}

static void measure_time(struct row *row, struct group before, struct group after)
{
	enum quality quality = max_t(int, best_quality(before), best_quality(after));
	bool use_clock = has_clock(before) && has_clock(after);
	struct level old = time_level(before, use_clock), new = time_level(after, use_clock);

	row->shift = new.estimate.centre - old.estimate.centre;
	row->raw_shift = row->shift;
	if (row->change.result->memory_bound)
		row->raw_shift -= new.log_ghz - old.log_ghz;
	/* Some of that time follows the clock and some does not: believe the less. */
	if (row->shift * row->raw_shift <= 0)
		row->shift = 0;
	else if (fabs(row->raw_shift) < fabs(row->shift))
		row->shift = row->raw_shift;

	row->shares_a_mode = has_mode_at(&old, &new) || has_mode_at(&new, &old);
	mem_free(old.replicas);
	mem_free(new.replicas);
	row->change.before = exp(old.estimate.centre - old.log_ghz);
	row->error = hypot(old.estimate.error, new.estimate.error);
	row->freedom = 2 * fmin(old.estimate.freedom, new.estimate.freedom);
	if (best_quality(before) == QUALITY_NOISY || best_quality(after) == QUALITY_NOISY)
		row->noisy = "noisy";
	else if (quality == QUALITY_UNGATED && min_t(size_t, old.files, new.files) < ENOUGH_FILES)
		row->noisy = "ungated, which needs three files a side";
	row->measured = true;
	if (quality == QUALITY_EMULATED)
		row->change.reason = "emulated";
	else if (!row->freedom)
		row->change.reason = "too few replicas";
}

static bool count_level(struct group group, const char *event, struct estimate *level)
{
	double *values = NULL, error = 0;
	size_t nr = 0;

	for_each_in(entry, group.at, group.nr) {
		const struct counter *counter = result_counter(entry->result, event);

		if (!counter)
			continue;
		*mem_push(values, nr) = log(counter->per_op + LEAST_COUNT);
		error = fmax(error, counter->error / (counter->per_op + LEAST_COUNT));
	}
	if (!nr)
		return false;
	*level = stats_trimmed(values, nr);
	level->error = fmax(level->error, error);
	mem_free(values);
	return true;
}

static void measure_count(struct row *row, struct group before, struct group after,
			  const char *event)
{
	struct estimate old, new;

	if (!count_level(before, event, &old) || !count_level(after, event, &new)) {
		row->change.reason = "not counted";
		return;
	}
	row->shift = new.centre - old.centre;
	row->change.before = fmax(exp(old.centre) - LEAST_COUNT, 0);
	row->change.after = fmax(exp(new.centre) - LEAST_COUNT, 0);
	row->error = hypot(old.error, new.error);
	row->freedom = 12;
	row->measured = true;
}

static double quarter_scale(double *shifts, size_t nr, double centre)
{
	double *distances = mem_alloc(nr, sizeof(*distances)), scale;
	size_t i;

	for (i = 0; i < nr; i++)
		distances[i] = fabs(shifts[i] - centre);
	scale = stats_quantile(distances, nr, 0.25) / QUARTER_SIGMAS;
	mem_free(distances);
	return scale;
}

/*
 * Two runs differ by more than their replicas show. The quarter of the rows that
 * moved least tells by how much, even when most of the others really changed.
 */
static double find_scatter(const struct row *rows, size_t nr_rows)
{
	double *shifts = NULL, *errors = NULL, scale, own;
	size_t nr = 0, nr_errors = 0;

	for_each_in(row, rows, nr_rows) {
		if (row->change.reason || row->noisy)
			continue;
		*mem_push(shifts, nr) = row->shift;
		*mem_push(errors, nr_errors) = row->error;
	}
	if (nr < ENOUGH_ROWS)
		return 0;
	scale = fmin(quarter_scale(shifts, nr, 0),
		     quarter_scale(shifts, nr, stats_median(shifts, nr)));
	own = stats_median(errors, nr);
	mem_free(shifts);
	mem_free(errors);
	return fmin(sqrt(fmax(scale * scale - own * own, 0)), MOST_SCATTER);
}

/* Errors from a row's few replicas and from the whole table add as their margins do. */
static double margin(const struct row *row, double scatter, double tail)
{
	return hypot(stats_t(tail, row->freedom) * row->error, stats_t(tail, INFINITY) * scatter);
}

static void judge(struct row *row, double width, double table_width, double threshold)
{
	struct change *change = &row->change;
	double size = fabs(row->shift);
	bool clear;

	threshold = fmax(log1p(threshold), row->noisy ? log(BEYOND_NOISE) : 0);
	clear = size - width > threshold && size > table_width;
	if (clear && row->shares_a_mode && !row->noisy)
		change->reason = "two modes";
	else if (clear)
		change->verdict = row->shift > 0 ? VERDICT_SLOWER : VERDICT_FASTER;
	else if (row->noisy)
		change->reason = row->noisy;
	else if (size <= threshold && margin(row, 0, 0.025) <= threshold)
		change->verdict = VERDICT_SAME;
	else
		change->reason = size > threshold ? "too near the threshold" : "wide interval";
}

static void judge_all(struct row *rows, size_t nr, struct comparison *comparison)
{
	double *table_widths = mem_alloc(nr, sizeof(*table_widths));
	size_t i;

	comparison->scatter = find_scatter(rows, nr);
	for (i = 0; i < nr; i++)
		table_widths[i] = margin(&rows[i], comparison->scatter, TABLE_RISK / nr);
	for (i = 0; i < nr; i++) {
		struct change *change = &rows[i].change;
		double width = fmin(margin(&rows[i], comparison->scatter, 0.025), log(1000));

		change->verdict = VERDICT_INCONCLUSIVE;
		if (rows[i].measured) {
			change->ratio = exp(rows[i].shift);
			change->low = exp(rows[i].shift - width);
			change->high = exp(rows[i].shift + width);
			if (!strcmp(comparison->metric, "ns"))
				change->after = change->before * change->ratio;
		}
		if (!change->reason)
			judge(&rows[i], width, table_widths[i], comparison->threshold);
		comparison->verdicts[change->verdict]++;
		*mem_push(comparison->changes, comparison->nr) = *change;
	}
	mem_free(table_widths);
}

static void list(struct result_list *results, const struct result *result)
{
	*mem_push(results->at, results->nr) = result;
}

static struct group take_group(const struct entry **at, const struct entry *end, const char *key,
			       bool after, bool omitted)
{
	struct group group = { *at, 0 };

	for (; *at < end && (*at)->after == after && (*at)->omitted == omitted &&
	       !strcmp((*at)->key, key); ++*at)
		group.nr++;
	return group;
}

static struct row *match(const struct entry *at, const struct entry *end,
			 struct comparison *comparison, size_t *nr)
{
	struct row *rows = NULL, *row;

	while (at < end) {
		const char *key = at->key;
		struct group before = take_group(&at, end, key, false, false);
		struct group after = take_group(&at, end, key, true, false);
		struct group late = take_group(&at, end, key, true, true);

		if (!before.nr) {
			if (after.nr)
				list(&comparison->only_after, after.at->result);
			continue;
		}
		if (!after.nr && !late.nr) {
			list(&comparison->only_before, before.at->result);
			continue;
		}
		row = mem_push(rows, *nr);
		row->change.result = before.at->result;
		row->order = before.at->order;
		if (!after.nr)
			row->change.reason = "out of time";
		else if (strcmp(comparison->metric, "ns"))
			measure_count(row, before, after, comparison->metric);
		else
			measure_time(row, before, after);
	}
	return rows;
}

/* A module that failed to load must not pass on the user side's rows. */
static void check_side(const char *side, struct comparison *comparison)
{
	size_t rows = 0, judged = 0;
	const char *reason = "";
	bool expected = false;

	for_each_in(result, comparison->only_before.at, comparison->only_before.nr)
		expected |= !strcmp((*result)->side, side);
	for_each_in(change, comparison->changes, comparison->nr) {
		if (strcmp(change->result->side, side))
			continue;
		rows++;
		judged += !change->reason;
		reason = change->reason ?: reason;
	}
	if (expected && !rows)
		fields_add_text(&comparison->unjudged, side,
				mem_printf("the %s side of the baseline is missing", side));
	else if (2 * judged < rows)
		fields_add_text(&comparison->unjudged, side,
				mem_printf("%zu of %zu %s results are inconclusive (%s)",
					   rows - judged, rows, side, reason));
}

void compare(const struct reports *before, const struct reports *after,
	     struct comparison *comparison)
{
	struct entry *entries = NULL;
	size_t nr_entries = 0, nr = 0;
	struct row *rows = NULL;

	list_entries(before, false, &entries, &nr_entries);
	list_entries(after, true, &entries, &nr_entries);
	if (nr_entries) {
		qsort(entries, nr_entries, sizeof(*entries), by_key);
		rows = match(entries, entries + nr_entries, comparison, &nr);
	}
	if (nr)
		qsort(rows, nr, sizeof(*rows), by_order);
	judge_all(rows, nr, comparison);

	for_each_in(report, after->at, after->nr)
		for_each_omitted(result, report)
			if (result->omission <= OMITTED_FAILED)
				list(&comparison->failed, result);
	check_side("kernel", comparison);
	check_side("user", comparison);
	if (!nr && !comparison->unjudged.nr)
		fields_add_text(&comparison->unjudged, "both", "the baseline holds no results");
	compare_machines(before, after, &comparison->differences);

	for_each_in(entry, entries, nr_entries)
		mem_free(entry->key);
	mem_free(entries);
	mem_free(rows);
}

size_t comparison_judged(const struct comparison *comparison)
{
	return comparison->nr - comparison->verdicts[VERDICT_INCONCLUSIVE];
}

int comparison_status(const struct comparison *comparison)
{
	if (comparison->verdicts[VERDICT_SLOWER] || comparison->failed.nr)
		return EXIT_FAILED;
	return comparison->unjudged.nr ? EXIT_SKIPPED : EXIT_OK;
}
