/* SPDX-License-Identifier: GPL-2.0-only */
/* One variant on one cell of one side, from the plan until it is in the report. */
#ifndef KBENCH_RUN_JOB_H
#define KBENCH_RUN_JOB_H

#include "run/plan.h"
#include "run/samples.h"

enum arm { ARM_BEFORE, ARM_AFTER, ARM_CONTROL, NR_ARMS };

struct track {
	const struct plan_item *item;
	/* As its own side describes it. */
	const struct suite *suite;
	struct series series;
	/* One for each arm. */
	struct result *results;
	/* The tracks of its cell stand together: the first of them, and how many. */
	struct track *rivals;
	size_t nr_rivals;

	/* Of its answer; 0 if it gives none. */
	u64 checksum;
	bool checked, done;
	/* It takes part in this round. */
	bool due;
	/* The result that says why it gets no figure. It is @silent if another track says so. */
	struct result *omitted;
	bool silent;

	/* If it was watched: the calls in each arm's sample; with threads, its time. */
	u32 sample_ops[NR_ARMS], sample_ns;
	bool has_bursts;
	/* Why its figures are not to be called quiet however steady they are, or NULL. */
	const char *doubt;

	u32 nr_visits;
	/* The time of its first LEAST_REPLICAS visits, which do not wait. */
	u64 early_ns;
};

struct tracks {
	struct track *at;
	size_t nr;
};

#define for_each_track(track, tracks)	for_each_in(track, (tracks)->at, (tracks)->nr)

/* Those of @items that @side knows. Without a @gate, every sample counts. */
struct tracks tracks_start(const struct side *side, const struct plan_item *items, size_t nr,
			   const struct gate *gate);
struct job track_job(const struct track *track);
/* Forget its visits so far. */
void track_restart(struct track *track);

void track_omit(struct track *track, u32 arm, enum omission omission, const char *reason);
/* Leave out the variant's other results too, without a word. */
void tracks_omit_variant(struct tracks *tracks, const struct track *named);
/* Omit whatever the error of a request for @track calls for. */
void tracks_take_error(struct tracks *tracks, struct track *track, u32 arm, int err,
		       const char *why);
/* Say in its results that only some answers were @compared, or that none could be. */
void track_doubt_answers(struct track *track, bool compared);
/* Keep the answer in the reply to a check of the first arm, and hold it against the rivals'. */
void tracks_take_answer(struct tracks *tracks, struct track *track, const struct kb_reply *reply);

#endif /* KBENCH_RUN_JOB_H */
