/* SPDX-License-Identifier: GPL-2.0-only */
/* Runs that lie far from their neighbours. A series has at least MIN_RUNS values. */
#ifndef KBENCH_HISTORY_OUTLIERS_H
#define KBENCH_HISTORY_OUTLIERS_H

#include "history/segmentation.h"

/* Set @outlier for each value, and return the others. One that is off by under @least is kept. */
struct observations outliers_remove(const double *values, size_t nr, double least, bool *outlier);

#endif /* KBENCH_HISTORY_OUTLIERS_H */
