/* SPDX-License-Identifier: GPL-2.0-only */
/* The samples of one variant on one cell, until they become a result. */
#ifndef KBENCH_RUN_SAMPLES_H
#define KBENCH_RUN_SAMPLES_H

#include <kbench/engine.h>
#include "result/result.h"
#include "run/gate.h"

/* Fewer replicas than this are never called quiet. */
#define LEAST_REPLICAS	5
/* This many visits are kept even if the core was shared, in case it stays so. */
#define SHARED_REPLICAS	20

struct point {
	float ns, ghz;
	struct core_state core;
	u8 arm;
	/* Another task ran in between, or its threads did not run at once. */
	bool preempted;
};

/* One replica of every arm. All its samples are kept, because the gate may yet move. */
struct visit {
	struct point *points;
	size_t nr;
	u32 round, placement;
	/* The gate admits it, in every arm or in none. Both are false if the arms differ. */
	bool quiet, shared;
};

struct series {
	/* Without one every sample counts as quiet, but a preempted one of several threads. */
	const struct gate *gate;
	u32 nr_arms, nr_placements;
	bool threaded, memory_bound;

	struct visit *visits;
	size_t nr, nr_quiet;
};

/* Add the probes of a reply to @gate. */
void series_teach_gate(const struct kb_reply *reply, struct gate *gate);

/* The placement that has had the fewest quiet visits, or else the fewest shared ones. */
u32 series_next_placement(const struct series *series, bool hopes_for_quiet);
void series_begin_visit(struct series *series, u32 round, u32 placement);
void series_add(struct series *series, u32 arm, const struct kb_reply *reply);
/* Return whether it was quiet. */
bool series_end_visit(struct series *series);
/* Judge every visit anew, after the gate has moved. */
void series_review(struct series *series);

/* Whether it has enough quiet visits to do without the others. */
bool series_is_quiet(const struct series *series);
/* Whether it has enough visits of one kind, quiet or shared, in every placement. */
bool series_is_balanced(const struct series *series);
/* Fill in @result's samples, clock rate, time and interval, from the best visits there are. */
void series_summarise(const struct series *series, u32 arm, struct result *result);
/* Half of that interval, as a share of the time. Infinite if the result would be in doubt. */
double series_width(const struct series *series);
/* Free its visits. It can then take new ones. */
void series_clear(struct series *series);

#endif /* KBENCH_RUN_SAMPLES_H */
