/* SPDX-License-Identifier: GPL-2.0-only */
/* The samples of one result in the making. */
#ifndef KBENCH_SERIES_H
#define KBENCH_SERIES_H

#include <kbench/engine.h>
#include "measure/gate.h"
#include "measure/result.h"

/* Fewer replicas than this are never called quiet. */
#define LEAST_REPLICAS	5

struct point {
	float ns, ghz;
	/* Instructions a clock just before and after; 0 if the probes cannot vouch for it. */
	float rates[2];
	/* Clocks a call, in the slower of the two probes. */
	float call;
};

/* One replica. All samples are kept, because the gate may yet move. */
struct take {
	struct point *points;
	size_t nr;
};

struct series {
	struct take *takes;
	size_t nr;
	bool memory_bound;
};

void series_begin_take(struct series *series);
/* Add a reply's samples to the last take, and its probes to @gate. */
void series_add(struct series *series, const struct kb_reply *reply, struct gate *gate);
/* Add only the rates of its probes, which serve either side. */
void series_teach_gate(const struct kb_reply *reply, struct gate *gate);
/* Forget the last take if it is not quiet, and there are enough others to fall back on. */
void series_end_take(struct series *series, const struct gate *gate);
size_t series_quiet_takes(const struct series *series, const struct gate *gate);

/*
 * Fill in @result's samples, clock rate, time and interval: from what @gate
 * admits, or with no gate from everything.
 */
void series_summarise(const struct series *series, const struct gate *gate,
		      struct result *result);
/* Half of the quiet interval, as a share of the time. */
double series_width(const struct series *series, const struct gate *gate);
void series_free(struct series *series);

#endif /* KBENCH_SERIES_H */
