// SPDX-License-Identifier: GPL-2.0-only
/*
 * Turn an estimated change into a verdict. A row is slower or faster if its 95% interval lies
 * wholly beyond the threshold, and its t-test also passes Bonferroni's correction for the table.
 */
#include <math.h>
#include "base/memory.h"
#include "compare/verdict.h"

/* One table in 100 may hold a false verdict. Half of that risk goes to each direction. */
#define TABLE_TAIL	(0.01 / 2)
/* Code placement alone moves nearly any loop by this much. */
#define LEAST_WIN	1.02
/*
 * A shared core slows some loops more than others. On Intel Ice Lake, the loser on a quiet core has
 * led by up to 1.27x on a shared one, and by 1.1x in the fastest samples.
 */
#define LEAST_NOISY_WIN	1.25
/* A sibling thread takes up to half of a core. */
#define SHARED_CORE	2
/* Fewer pairs of replicas than this tell little of their error. */
#define LEAST_PAIRS	5

const char *verdict_name(enum verdict verdict)
{
	static const char *const names[] = {
		[VERDICT_SAME] = "same",
		[VERDICT_FASTER] = "faster",
		[VERDICT_SLOWER] = "slower",
		[VERDICT_INCONCLUSIVE] = "inconclusive",
	};

	return names[verdict];
}

/* Bonferroni's correction: the table's risk is divided among its @nr_tests tests. */
double verdict_margin(const struct estimate *part, size_t nr_tests)
{
	return stats_t(nr_tests ? TABLE_TAIL / nr_tests : TAIL_95, part->freedom) * part->error;
}

double difference_shift(const struct difference *difference)
{
	return difference->own.centre + difference->common.centre;
}

double difference_margin(const struct difference *difference)
{
	return hypot(verdict_margin(&difference->own, 0), verdict_margin(&difference->common, 0));
}

static bool stands_out(const struct estimate *part, double shift, size_t nr_tests)
{
	return part->centre * copysign(1, shift) > verdict_margin(part, nr_tests);
}

/*
 * The rows of one variant can shift together. If such common shifts are tested, they get half of
 * the risk of a false alarm, and the single rows get the other half.
 */
bool difference_is_common(const struct difference *difference, double threshold,
			  struct test_counts nr_tests)
{
	return fabs(difference->common.centre) > threshold &&
	       stands_out(&difference->common, difference_shift(difference), 2 * nr_tests.common);
}

enum verdict verdict_of(const struct difference *difference, double threshold,
			struct test_counts nr_tests)
{
	double shift = difference_shift(difference), width = difference_margin(difference);

	/* There were too few measurements to estimate an error. */
	if (!difference->own.freedom)
		return VERDICT_INCONCLUSIVE;
	if (fabs(shift) - width > threshold &&
	    (stands_out(&difference->own, shift, (nr_tests.common ? 2 : 1) * nr_tests.own) ||
	     difference_is_common(difference, threshold, nr_tests)))
		return shift > 0 ? VERDICT_SLOWER : VERDICT_FASTER;
	/* The change and its uncertainty are each within the threshold; their sum need not be. */
	if (fabs(shift) <= threshold && (difference->resolution ?: width) <= threshold)
		return VERDICT_SAME;
	return VERDICT_INCONCLUSIVE;
}

static double clock_ratio(const struct result *a, const struct result *b)
{
	bool scales = a->ghz > 0 && b->ghz > 0 && !a->memory_bound && !b->memory_bound;

	return scales ? b->ghz / a->ghz : 1;
}

double verdict_ratio(const struct result *a, const struct result *b)
{
	return b->ns / a->ns * clock_ratio(a, b);
}

/* The error is taken from the printed interval, so that a winner agrees with what is shown. */
static double printed_error(const struct result *result)
{
	return log(result->ns_high / result->ns) / stats_t(TAIL_95, MAX_FREEDOM);
}

/* Shared rivals are from the same rounds, so what the sibling did to both cancels in each pair. */
static struct estimate paired_difference(const struct result *a, const struct result *b)
{
	double *differences = mem_alloc(a->nr_replicas, sizeof(*differences));
	struct estimate estimate;
	size_t i;

	for (i = 0; i < a->nr_replicas; i++)
		differences[i] = stats_replica(&b->replicas[i]) - stats_replica(&a->replicas[i]);
	estimate = stats_trimmed(differences, a->nr_replicas);
	mem_free(differences);
	return estimate;
}

struct estimate verdict_log_ratio(const struct result *a, const struct result *b)
{
	struct estimate ratio = { 0, hypot(printed_error(a), printed_error(b)), MAX_FREEDOM };

	if (result_was_shared(a) && result_was_shared(b) && a->nr_replicas == b->nr_replicas &&
	    a->nr_replicas >= LEAST_PAIRS)
		ratio = paired_difference(a, b);
	ratio.centre = log(verdict_ratio(a, b));
	return ratio;
}

bool verdict_beats(const struct result *a, const struct result *b)
{
	bool noisy = a->quality == QUALITY_NOISY || b->quality == QUALITY_NOISY;
	struct difference lead = { .own = verdict_log_ratio(a, b) };

	if (a->quality == QUALITY_EMULATED || b->quality == QUALITY_EMULATED || a->doubt)
		return false;
	/* Take the slower result at its best: in its faster mode, or with no busy sibling. */
	if (b->doubt && b->modes[0] > 0)
		lead.own.centre += log(fmin(b->modes[0] / b->ns, 1));
	else if (result_was_shared(b) && !result_was_shared(a))
		lead.own.centre -= log(SHARED_CORE);
	/* The fastest samples met the least sharing. A lead that they lack is the sibling's. */
	else if (result_was_shared(b) && result_fastest(b) < LEAST_NOISY_WIN * result_fastest(a))
		return false;
	return verdict_of(&lead, log(noisy ? LEAST_NOISY_WIN : LEAST_WIN),
			  (struct test_counts){}) == VERDICT_SLOWER;
}

static size_t by_placement(const struct result *result, struct stratified **medians)
{
	struct stratified *values = stats_replicas(result);
	size_t nr = stats_medians(values, result->nr_replicas, medians);

	mem_free(values);
	return nr;
}

struct placement_wins verdict_by_placement(const struct result *a, const struct result *b)
{
	struct placement_wins wins = {};
	struct stratified *x, *y;
	size_t nr_x = by_placement(a, &x), nr_y = by_placement(b, &y), i = 0;

	for_each_in(place, y, nr_y) {
		while (i < nr_x && x[i].stratum < place->stratum)
			i++;
		if (i == nr_x || x[i].stratum != place->stratum)
			continue;
		wins.placements++;
		wins.won += exp(place->value - x[i].value) * clock_ratio(a, b) > 1;
	}
	mem_free(x);
	mem_free(y);
	return wins.placements > 1 ? wins : (struct placement_wins){};
}
