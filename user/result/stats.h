/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Robust means, their errors and Student's t. A function that takes an array of doubles sorts it.
 */
#ifndef KBENCH_RESULT_STATS_H
#define KBENCH_RESULT_STATS_H

#include "result/result.h"

/* What a 95% interval leaves out at each end. */
#define TAIL_95		0.025
/* Past this many degrees of freedom, t is the normal distribution for our purposes. */
#define MAX_FREEDOM	200

struct estimate {
	double centre;
	/* The standard error of @centre. */
	double error;
	/* Degrees of freedom; 0 if there was too little to tell an error. */
	double freedom;
};

/* A value from one of several groups that differ by design, such as placements. */
struct stratified {
	size_t stratum;
	double value;
};

void stats_sort(double *values, size_t nr);
/* By linear interpolation between the two nearest values. */
double stats_quantile(double *values, size_t nr, double share);
double stats_median(double *values, size_t nr);
/* The same, but it leaves @values in their order. */
double stats_median_const(const double *values, size_t nr);
/* The mean of all but the @cut least and the @cut greatest, with Yuen's (1974) standard error. */
struct estimate stats_mean(double *values, size_t nr, size_t cut);
/* The same, with a fifth cut off at each end. */
struct estimate stats_trimmed(double *values, size_t nr);
/* The sum of two independent estimates. */
struct estimate stats_sum(struct estimate a, struct estimate b);
/* The median of each stratum, in their order. Returns how many there are. */
size_t stats_medians(const struct stratified *values, size_t nr, struct stratified **medians);
/* The mean of those medians. Its error comes from within the strata, not from between them. */
struct estimate stats_strata(const struct stratified *values, size_t nr);

/* The value that Student's t exceeds with probability @tail. */
double stats_t(double tail, double freedom);
/* The probability that Student's t exceeds @t, which is not negative. */
double stats_t_tail(double t, double freedom);

/* The logarithm of a replica's median. */
double stats_replica(const struct replica *replica);
/* The same for each replica of @result, with its placement. */
struct stratified *stats_replicas(const struct result *result);
/* The logarithm of @result's time, from its replicas. */
struct estimate stats_result(const struct result *result);
/* Set @result's time and its interval from that. */
void stats_summarise(struct result *result);
/* The median clock rate of all results in @reports, or 0 if none has one. */
double stats_typical_ghz(const struct report *reports, size_t nr_reports);

#endif /* KBENCH_RESULT_STATS_H */
