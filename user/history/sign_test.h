/* SPDX-License-Identifier: GPL-2.0-only */
/* Tell a change from a streak of stray runs, where noise has heavy tails or a second mode. */
#ifndef KBENCH_HISTORY_SIGN_TEST_H
#define KBENCH_HISTORY_SIGN_TEST_H

#include "history/segmentation.h"

#define JUMP_BINS	256

/* A histogram of the distances between successive runs, in many series. */
struct jumps {
	u64 bins[JUMP_BINS];
	u64 nr;
};

/*
 * A change of @size from the level @before. The values from @first up to @middle come before it,
 * and those from @middle up to @end after it.
 */
struct split {
	size_t first, middle, end;
	double before, size;
	/* The ordinary noise there. */
	double sigma;
};

void jumps_add(struct jumps *jumps, const double *values, size_t nr);
/* Minus the logarithm of the p-value. @jumps are those of the whole machine. */
double sign_test(const double *values, size_t nr, struct split split, const struct jumps *jumps);

#endif /* KBENCH_HISTORY_SIGN_TEST_H */
