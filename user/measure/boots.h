/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The model for separate runs. A replica is the sum of its row's level at its placement, what
 * its boot does to the whole variant, what its boot does to this row, and noise of its own.
 */
#ifndef KBENCH_BOOTS_H
#define KBENCH_BOOTS_H

#include "measure/rows.h"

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

/* The variance of its shift, where that of one boot is 1. */
double fit_weight(const struct fit *fit);
size_t fit_fewest_boots(const struct fit *fit);
/* Set @fit->boots from its residuals. */
void fit_set_variance(struct fit *fit);

/* These set each row's difference: from between boots, or without them. */
void measure_families(struct fit *fits, size_t nr, struct rows *rows);
/* Returns the scatter. */
double measure_single_boots(struct fit *fits, size_t nr);

#endif /* KBENCH_BOOTS_H */
