/* SPDX-License-Identifier: GPL-2.0-only */
/* Whether A differs from B: the one rule for comparisons, patches and a table's winner. */
#ifndef KBENCH_COMPARE_VERDICT_H
#define KBENCH_COMPARE_VERDICT_H

#include "result/stats.h"

/* A shared core makes code up to 2x slower, so only a larger change counts in a noisy result. */
#define BEYOND_NOISE	2.5

enum verdict { VERDICT_SAME, VERDICT_FASTER, VERDICT_SLOWER, VERDICT_INCONCLUSIVE, NR_VERDICTS };

/* The logarithm of B over A, as the sum of two parts with independent errors. */
struct difference {
	/* What is particular to this row. */
	struct estimate own;
	/* What it has in common with other rows, which is often nothing. */
	struct estimate common;
	/*
	 * The uncertainty that "same" must keep within the threshold. With several boots it is one
	 * standard error; with one, the margin before scatter is added. 0 means the 95% margin.
	 */
	double resolution;
};

/* How many tests of each kind a table makes. Each is a chance of a false verdict. */
struct test_counts {
	size_t own, common;
};

const char *verdict_name(enum verdict verdict);
/* What @part must exceed to stand out among @nr_tests such tests; with 0, its 95% margin. */
double verdict_margin(const struct estimate *part, size_t nr_tests);

double difference_shift(const struct difference *difference);
/* Half the width of its 95% interval. */
double difference_margin(const struct difference *difference);
/* Whether the common part alone shows a change in the same direction. */
bool difference_is_common(const struct difference *difference, double threshold,
			  struct test_counts nr_tests);

/**
 * verdict_of() - Decide whether B is slower than A, faster or the same.
 * @difference: B over A.
 * @threshold: the smallest change that matters, as a logarithm.
 * @nr_tests: zero where each row is read on its own, at the 95% level.
 */
enum verdict verdict_of(const struct difference *difference, double threshold,
			struct test_counts nr_tests);

/* The rest compares two variants of one run. */

struct placement_wins {
	/* How many placements both were timed at, if several, and in how many A was faster. */
	size_t placements, won;
};

/* How many times longer @b takes than @a, at equal clock rate. */
double verdict_ratio(const struct result *a, const struct result *b);
/* The logarithm of that, with its error. */
struct estimate verdict_log_ratio(const struct result *a, const struct result *b);
/* Whether @a is faster beyond doubt, and by enough to matter. */
bool verdict_beats(const struct result *a, const struct result *b);
struct placement_wins verdict_by_placement(const struct result *a, const struct result *b);

#endif /* KBENCH_COMPARE_VERDICT_H */
