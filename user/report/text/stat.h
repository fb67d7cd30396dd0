/* SPDX-License-Identifier: GPL-2.0-only */
/* The report of "kbench stat". */
#ifndef KBENCH_REPORT_TEXT_STAT_H
#define KBENCH_REPORT_TEXT_STAT_H

#include "machine/events.h"

/* Sums over the runs, which give a mean and its error. */
struct sums {
	double nr, sum, squares;
};

struct stat_line {
	/* Scaled up to the whole time. */
	struct sums count;
	double running, enabled;
	bool user_only;
};

struct stat_report {
	/* The task clock is among them. */
	struct events events;
	struct stat_line lines[MAX_EVENTS];
	int errs[MAX_EVENTS];
	struct sums wall;
};

/* The first @nr events. With a @separator, in the fields of "perf stat -x". */
void print_stat(FILE *out, const struct stat_report *report, size_t nr, char **command,
		const char *separator);

#endif /* KBENCH_REPORT_TEXT_STAT_H */
