/* SPDX-License-Identifier: GPL-2.0-only */
/* The steps and drifts in one series of logarithms. docs/history.md has the method. */
#ifndef KBENCH_SHIFTS_H
#define KBENCH_SHIFTS_H

#include <kbench/platform.h>

/* A level is believed from so many runs, and a series needs two levels' worth. */
#define LEVEL_RUNS	3
#define LEAST_RUNS	(2 * LEVEL_RUNS)

#define STRAY_BINS	256

/* How far the runs of many series lie from their neighbours, as a histogram. */
struct strays {
	u64 bins[STRAY_BINS];
	u64 nr;
};

/* Positions are indices into the series. */
struct shift {
	bool drift;
	/* The other kind would explain it nearly as well. */
	bool either;
	/* The last value at the old level, the next that is not odd, and the first at the new. */
	size_t last_good, first_bad, end;
	/* How far @last_good may be too late, and @end too early. */
	size_t surely_good, surely_bad;
	/* The old level, the change, and the change's standard error. */
	double before, size, error;
};

struct shifts {
	struct shift *at;
	size_t nr;
	/* The degrees of freedom of the errors. */
	double freedom;
	/* For each value: whether it was left out as odd, and the level there. */
	bool *odd;
	double *levels;
};

/* A series has at least LEAST_RUNS values. */
void strays_add(struct strays *strays, const double *values, size_t nr);
/* @risk is the chance of finding anything in a series that has not changed. */
struct shifts shifts_find(const double *values, size_t nr, const struct strays *strays,
			  double risk);
void shifts_free(struct shifts *shifts);

#endif /* KBENCH_SHIFTS_H */
