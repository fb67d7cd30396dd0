/* SPDX-License-Identifier: GPL-2.0-only */
/* Statistics, with no I/O. Whatever takes an array sorts it. */
#ifndef KBENCH_STATS_H
#define KBENCH_STATS_H

#include "measure/result.h"

struct estimate {
	double centre;
	/* The standard error of @centre. */
	double error;
	/* Degrees of freedom; 0 if there was too little to tell an error. */
	double freedom;
};

double stats_quantile(double *values, size_t nr, double share);
double stats_median(double *values, size_t nr);
/* A mean that ignores the extremes, with Yuen's standard error. */
struct estimate stats_trimmed(double *values, size_t nr);
/* The value that Student's t exceeds with probability @tail. */
double stats_t(double tail, double freedom);
/* The probability that Student's t exceeds @t, which is not negative. */
double stats_t_tail(double t, double freedom);

/* The logarithm of a replica's median. */
double stats_replica(const struct replica *replica);
/* Set @result's time and its interval from between its replicas. */
void stats_summarise(struct result *result);

#endif /* KBENCH_STATS_H */
