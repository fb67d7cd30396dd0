// SPDX-License-Identifier: GPL-2.0-only
/*
 * The change in each row, from separate runs. A replica is the sum of its row's level at its
 * placement, what its boot does to the whole variant, what its boot does to this row, and noise.
 */
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include "base/memory.h"
#include "measure/rows.h"

/* With one degree of freedom, t is too wide to ever give a verdict. */
#define LEAST_FREEDOM	2
/* From this many files a side, their spread shows what a shared core does. */
#define ENOUGH_FILES	3
/* The scatter rests on a quarter of the rows, and needs five. */
#define ENOUGH_ROWS	20
/* If the stillest quarter of the rows scatters by more, they really changed. */
#define MOST_SCATTER	0.02
/* Trimming drops up to a fifth of the replicas, so it can hide a mode this rare. */
#define RARE_MODE	8
/* Less than one event in 100 operations is none. It is added, to give zero a logarithm. */
#define LEAST_COUNT	0.01
/* Beside a compiler on Zen 3, runs with fewer noisy results than this raised no false alarm. */
#define DISTURBED_SHARE	0.1
/* The chance that rows which keep one of two modes for a boot may raise an alarm. */
#define MODE_RISK	0.0025

/* One row in one file. */
struct boot {
	const struct entry *entry;
	struct estimate level;
	double log_ghz;
	/* From the mean of the boots of its side and placement. */
	double residual;
};

/* One row on one side. */
struct level {
	struct boot *boots;
	size_t nr;
	/* The mean at each placement. */
	double *means;
	size_t nr_means;
	/* The mean of those, with the error that the replicas alone give it. */
	struct estimate mean;
	double log_ghz;
	/* The variance of @mean, where that of one boot is 1. */
	double weight;
};

struct fit {
	struct row *row;
	struct level sides[2];
	/* After less before, with the replicas' error. */
	struct estimate shift;
	struct variance boots;
};

#define for_each_boot(boot, fit)			\
	for_each_in(side, (fit)->sides, 2)		\
		for_each_in(boot, side->boots, side->nr)

/* Lower is better. Where some files have a result quiet, the others only add noise. */
static int rank(const struct entry *entry)
{
	return 2 * entry->result->quality + entry->other_gate;
}

static bool has_clock(const struct row *row)
{
	for_each_in(group, row->groups, 2)
		for_each_in(entry, group->at, group->nr)
			if (entry->result->ghz <= 0)
				return false;
	return true;
}

/* Times are in clocks if @use_clock. */
static void add_boot(struct level *side, const struct entry *entry, const char *event,
		     bool use_clock)
{
	const struct counter *counter = event ? result_counter(entry->result, event) : NULL;
	struct boot boot = { .entry = entry };

	if (counter) {
		double count = counter->per_op + LEAST_COUNT;

		/* Its error is the spread of single samples, which errs on the safe side. */
		boot.level = (struct estimate){ log(count), counter->error / count, MAX_FREEDOM };
	} else if (event) {
		return;
	} else {
		boot.level = stats_result(entry->result);
		boot.log_ghz = use_clock ? log(entry->result->ghz) : 0;
		boot.level.centre += boot.log_ghz;
	}
	*mem_push(side->boots, side->nr) = boot;
}

/* The boots from @first on are those of one placement. */
static void close_placement(struct level *side, size_t first, size_t nr_placements)
{
	size_t nr = side->nr - first;
	double mean = 0, share = 1.0 / (nr * nr_placements);

	for_each_in(boot, side->boots + first, nr) {
		struct estimate part = boot->level;

		mean += part.centre / nr;
		part.centre *= share;
		part.error *= share;
		side->mean = boot == side->boots ? part : stats_sum(side->mean, part);
		side->log_ghz += boot->log_ghz * share;
		side->weight += share * share;
	}
	for_each_in(boot, side->boots + first, nr)
		boot->residual = boot->level.centre - mean;
	*mem_push(side->means, side->nr_means) = mean;
}

static struct level measure_side(struct group group, const char *event, bool use_clock,
				 size_t nr_placements)
{
	const struct entry *at, *next, *end = group.at + group.nr;
	struct level side = {};

	for (at = group.at; at < end; at = next) {
		size_t first = side.nr;
		int best = rank(at);

		for (next = at; next < end && next->placement == at->placement; next++)
			best = min_t(int, best, rank(next));
		for_each_in(entry, at, next - at)
			if (event || rank(entry) == best)
				add_boot(&side, entry, event, use_clock);
		if (side.nr > first)
			close_placement(&side, first, nr_placements);
	}
	return side;
}

/* A predictor has modes, and the other side may only have drawn more of one of ours. */
static bool has_mode_at(const struct level *side, const struct level *other)
{
	double reach = fabs(side->mean.centre - other->mean.centre) / 2;
	size_t near = 0, nr = 0;

	for_each_in(boot, side->boots, side->nr) {
		const struct result *result = boot->entry->result;

		for_each_in(replica, result->replicas, result->nr_replicas) {
			/* Placements overlap by design. */
			if (replica->placement || side->nr_means > 1)
				return false;
			near += fabs(stats_replica(replica) + boot->log_ghz - other->mean.centre) <
				reach;
			nr++;
		}
	}
	return near > nr / RARE_MODE;
}

static size_t fewest_boots(const struct fit *fit)
{
	return min_t(size_t, fit->sides[0].nr, fit->sides[1].nr);
}

static void weigh_times(struct fit *fit)
{
	const struct level *old = &fit->sides[0], *new = &fit->sides[1];
	double *shift = &fit->shift.centre, raw = *shift - (new->log_ghz - old->log_ghz);
	struct row *row = fit->row;

	/* Beyond L2 only part of a time follows the clock, so the smaller change is believed. */
	if (row->change.result->memory_bound)
		*shift = *shift * raw <= 0 ? 0 : fabs(raw) < fabs(*shift) ? raw : *shift;
	row->change.before = exp(old->mean.centre - old->log_ghz);
	if (has_mode_at(old, new) || has_mode_at(new, old))
		row->objection = "two modes";

	for_each_boot(boot, fit) {
		const struct result *result = boot->entry->result;

		if (result->quality == QUALITY_EMULATED)
			row->change.reason = "emulated";
		else if (boot->entry->other_gate)
			row->change.reason = "the gates disagree";
		else if (result->quality == QUALITY_NOISY)
			row->noisy = result->doubt ?: "noisy";
		else if (result->quality == QUALITY_UNGATED && fewest_boots(fit) < ENOUGH_FILES)
			row->noisy = row->noisy ?: "ungated, which needs three files a side";
	}
}

static void measure_row(struct fit *fit, const char *event, size_t nr_placements)
{
	struct level *old = &fit->sides[0], *new = &fit->sides[1];
	struct change *change = &fit->row->change;
	bool use_clock = has_clock(fit->row);
	struct estimate negated;

	*old = measure_side(fit->row->groups[ROLE_BEFORE], event, use_clock, nr_placements);
	*new = measure_side(fit->row->groups[ROLE_AFTER], event, use_clock, nr_placements);
	if (old->nr_means < nr_placements || new->nr_means < nr_placements) {
		change->reason = old->nr && new->nr ? "a placement is missing" : "not counted";
		return;
	}
	negated = old->mean;
	negated.centre = -negated.centre;
	fit->shift = stats_sum(new->mean, negated);
	fit->boots.freedom = old->nr + new->nr - 2 * nr_placements;
	if (event) {
		change->before = fmax(exp(old->mean.centre) - LEAST_COUNT, 0);
		change->after = fmax(exp(new->mean.centre) - LEAST_COUNT, 0);
		if (change->before < LEAST_COUNT / 2)
			change->before = 0;
	} else {
		weigh_times(fit);
	}
	if (nr_placements > 1) {
		change->nr_placements = nr_placements;
		change->placement = expm1(stats_quantile(old->means, nr_placements, 1) -
					  stats_quantile(old->means, nr_placements, 0));
	}
	change->measured = true;
	fit->row->difference.own = fit->shift;
}

static double weight(const struct fit *fit)
{
	return fit->sides[0].weight + fit->sides[1].weight;
}

static void set_variance(struct fit *fit)
{
	if (fit->boots.freedom)
		for_each_boot(boot, fit)
			fit->boots.value += boot->residual * boot->residual / fit->boots.freedom;
}

/* Take out of each row's residuals what a boot did to them all, and return the variance of that. */
static struct variance take_common(struct fit *fits, size_t nr, size_t nr_files)
{
	struct { double *at, effect; size_t nr; } *files = mem_alloc(nr_files, sizeof(*files));
	struct variance common = {};

	for_each_in(fit, fits, nr) {
		common.freedom = fmax(common.freedom, fit->boots.freedom);
		if (fit->boots.freedom)
			for_each_boot(boot, fit)
				*mem_push(files[boot->entry->file].at,
					  files[boot->entry->file].nr) = boot->residual;
	}
	for_each_in(file, files, nr_files) {
		if (!file->nr)
			continue;
		file->effect = stats_trimmed(file->at, file->nr).centre;
		common.value += file->effect * file->effect / common.freedom;
		mem_free(file->at);
	}
	for_each_in(fit, fits, nr)
		for_each_boot(boot, fit)
			boot->residual -= files[boot->entry->file].effect;
	mem_free(files);
	return common;
}

/*
 * A row may keep one of two modes for a whole boot, and look steady in a few. If a share q of
 * the pairs of boots of one build lie a gap apart, then n boots after all lie that far above
 * n boots before with a chance of at most (q / 2)^n, whatever the distribution.
 */
static void set_mode_gaps(struct fit *fits, size_t nr_fits, size_t nr_rows)
{
	double *gaps = NULL;
	size_t nr = 0;

	for_each_in(fit, fits, nr_fits)
		for_each_boot(boot, fit)
			if (boot > side->boots &&
			    boot->entry->placement == boot[-1].entry->placement)
				*mem_push(gaps, nr) = fabs(boot->residual - boot[-1].residual);
	if (!nr)
		return;
	stats_median(gaps, nr);
	for_each_in(fit, fits, nr_fits) {
		double share = 2 * pow(MODE_RISK / nr_rows, 1.0 / fewest_boots(fit));

		if (share < 1)
			fit->row->mode_gap = gaps[nr - 1 - (size_t)(share * nr)];
	}
	mem_free(gaps);
}

/* A family is the rows of one variant, whose code and so whose luck in a boot are the same. */
static void measure_family(struct fit *fits, size_t nr, const struct rows *rows)
{
	struct variance *variances = mem_alloc(nr, sizeof(*variances)), common = {}, prior;
	double *shifts = mem_alloc(nr, sizeof(*shifts)), common_shift = 0;
	size_t i;

	for (i = 0; i < nr; i++)
		shifts[i] = fits[i].shift.centre;
	if (nr > 2) {
		common = take_common(fits, nr, rows->nr_files[0] + rows->nr_files[1]);
		common_shift = common.freedom ? stats_trimmed(shifts, nr).centre : 0;
	}
	for (i = 0; i < nr; i++) {
		set_variance(&fits[i]);
		variances[i] = fits[i].boots;
	}
	prior = pool_prior(variances, nr);

	for_each_in(fit, fits, nr) {
		struct variance own = pool_moderate(fit->boots, prior);
		struct difference *difference = &fit->row->difference;

		/* Boots can agree by luck, but not truly better than their replicas allow. */
		difference->own = (struct estimate){
			fit->shift.centre - common_shift,
			fmax(sqrt(own.value * weight(fit)), fit->shift.error), own.freedom,
		};
		difference->common = (struct estimate){
			common_shift, sqrt(common.value * weight(fit)), common.freedom,
		};
		/* With t's margin here, a second file would pass less often than one alone. */
		difference->resolution = hypot(difference->own.error, difference->common.error);
		fit->row->has_boots = true;
		if (!own.freedom)
			fit->row->change.reason = fit->row->noisy ?: "too few quiet boots";
	}
	/* A side of one file shows no modes, and the gap would then be the wildest row's. */
	if (nr > 2 && min_t(size_t, rows->nr_files[0], rows->nr_files[1]) > 1)
		set_mode_gaps(fits, nr, rows->nr);
	mem_free(variances);
	mem_free(shifts);
}

static int by_family(const void *a, const void *b)
{
	const struct row *x = ((const struct fit *)a)->row, *y = ((const struct fit *)b)->row;
	const struct result *p = x->change.result, *q = y->change.result;

	return !x->noisy - !y->noisy ?: strcmp(p->suite, q->suite) ?: strcmp(p->side, q->side) ?:
	       strcmp(p->variant, q->variant);
}

static void measure_families(struct fit *fits, size_t nr, struct rows *rows)
{
	size_t first, end;

	qsort(fits, nr, sizeof(*fits), by_family);
	for (first = 0; first < nr; first = end) {
		for (end = first; end < nr && !by_family(&fits[first], &fits[end]); end++)
			;
		measure_family(&fits[first], end - first, rows);
		rows->chances.common++;
	}
}

static double find_scatter(const struct fit *fits, size_t nr_fits)
{
	double *shifts = NULL, *errors = NULL, scatter = 0, own;
	size_t nr = 0, nr_errors = 0;

	for_each_in(fit, fits, nr_fits) {
		if (fit->row->noisy)
			continue;
		*mem_push(shifts, nr) = fit->shift.centre;
		*mem_push(errors, nr_errors) = fit->shift.error;
	}
	if (nr >= ENOUGH_ROWS) {
		own = stats_median(errors, nr);
		scatter = sqrt(fmax(pow(pool_scatter(shifts, nr), 2) - own * own, 0));
	}
	mem_free(shifts);
	mem_free(errors);
	return fmin(scatter, MOST_SCATTER);
}

/*
 * Unrelated code only changes which placement has which level. So what is left when both
 * sides' levels are put in order is noise, or else a change that depends on the placement.
 */
static struct estimate unlike_placements(struct fit *fit)
{
	struct level *old = &fit->sides[0], *new = &fit->sides[1];
	struct estimate estimate;
	size_t i;

	stats_median(old->means, old->nr_means);
	stats_median(new->means, new->nr_means);
	for (i = 0; i < new->nr_means; i++)
		new->means[i] -= old->means[i];
	estimate = stats_mean(new->means, new->nr_means, 0);
	estimate.centre = 0;
	return estimate;
}

/* A run that could seldom get a quiet core may have taken a mildly shared one for quiet. */
static void mark_disturbed(struct fit *fits, size_t nr_fits, const char *side)
{
	size_t nr = 0, noisy = 0;

	for_each_in(fit, fits, nr_fits) {
		if (strcmp(fit->row->change.result->side, side))
			continue;
		nr++;
		noisy += fit->row->noisy && !strcmp(fit->row->noisy, "noisy");
	}
	for_each_in(fit, fits, nr_fits)
		if (noisy > DISTURBED_SHARE * nr && !strcmp(fit->row->change.result->side, side))
			fit->row->disturbed = !fit->row->noisy;
}

/* With too few boots to show their own noise, the other rows must stand in for more. */
static double measure_single_boots(struct fit *fits, size_t nr)
{
	struct estimate scatter = { 0, find_scatter(fits, nr), MAX_FREEDOM };

	mark_disturbed(fits, nr, "kernel");
	mark_disturbed(fits, nr, "user");
	for_each_in(fit, fits, nr) {
		struct difference *difference = &fit->row->difference;

		set_variance(fit);
		difference->own.error = fmax(fit->shift.error, sqrt(fit->boots.value * weight(fit)));
		difference->resolution = difference_margin(difference) + DBL_MIN;
		difference->own = stats_sum(difference->own, scatter);
		difference->common = unlike_placements(fit);
		if (!difference->own.freedom)
			fit->row->change.reason = "too few replicas";
	}
	return scatter.error;
}

static void free_fit(struct fit *fit)
{
	for_each_in(side, fit->sides, 2) {
		mem_free(side->boots);
		mem_free(side->means);
	}
}

void rows_measure_boots(struct rows *rows, struct comparison *comparison)
{
	const char *event = strcmp(comparison->metric, "ns") ? comparison->metric : NULL;
	struct fit *fits = mem_alloc(rows->nr, sizeof(*fits));
	size_t nr = 0;

	for_each_in(row, rows->at, rows->nr) {
		struct fit fit = { .row = row };

		if (!row->change.reason)
			measure_row(&fit, event, rows->nr_placements);
		if (row->change.reason)
			free_fit(&fit);
		else
			fits[nr++] = fit;
	}
	if (rows->nr_files[0] + rows->nr_files[1] >= 2 * rows->nr_placements + LEAST_FREEDOM) {
		measure_families(fits, nr, rows);
	} else {
		comparison->scatter = measure_single_boots(fits, nr);
		if (nr && !event)
			fields_add_text(&comparison->caveats, "one_boot", mem_printf(
				"With one file %s, a boot's own luck cannot be told from a change: save three.",
				rows->nr_placements > 1 ? "a placement" : "a side"));
	}
	for_each_in(fit, fits, nr)
		free_fit(fit);
	mem_free(fits);
}
