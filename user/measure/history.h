/* SPDX-License-Identifier: GPL-2.0-only */
/* Many runs in the order of their dates, and what changed along them. No I/O. */
#ifndef KBENCH_HISTORY_H
#define KBENCH_HISTORY_H

#include "measure/result.h"

struct history_run {
	const char *path, *date;
	/* Its date, in seconds since 1970. */
	double time;
	struct fields labels;
	/* What may explain a change, such as the compiler. */
	struct fields facts;
	/* Equal for copies of one file. */
	u64 hash;
};

/* One result in one run. */
struct history_point {
	/* An index into its machine's runs. */
	u32 run;
	/* The time as measured, and the clock rate or 0. */
	float ns, ghz;
	/* The time as judged: at the row's usual clock rate, unless it waits for memory. */
	float value;
	/* What the steps and drifts make of @value at this run, or 0 if the row is not judged. */
	float level;
	/* Noisy or emulated, and so left out. */
	bool unusable;
	/* Left out as an odd night. */
	bool odd;
};

struct history_row {
	/* Only its suite, side, variant, params and memory_bound are set, and @about's params. */
	struct result result;
	struct history_point *points;
	size_t nr_points;
	/* Why it is not judged, or NULL. */
	const char *unjudged;
};

/* Runs that can be held against each other: one machine, and one kind of core. */
struct history_machine {
	const char *name;
	struct history_run *runs;
	size_t nr_runs;
	struct history_row *rows;
	size_t nr_rows, nr_judged;
	/* Of the rows in its newest run: all, those judged, and those that are odd there. */
	size_t nr_current, nr_current_judged, nr_current_odd;
	/* While runs are added: what tells it from other machines, and its rows by their keys. */
	const char *key;
	void *index;
};

struct history_change {
	const struct history_row *row;
	/* In ns. */
	double before, after;
	/* After over before, and its 95% interval. */
	double ratio, low, high;
	/* It made the row slower, and the row has not recovered. */
	bool open;
};

/* Rows that moved together, in one direction. */
struct history_finding {
	const struct history_machine *machine;
	bool drift, slower;
	/* Some change of it is open. */
	bool open;
	/* The gates on either side of it disagree, so a shared core may be all that it shows. */
	bool doubtful;
	/* Indices into the machine's runs. A step ends at @first_bad, and a drift at @end. */
	size_t last_good, first_bad, end;
	/* The runs that surely lie before and after it. */
	size_t surely_good, surely_bad;
	/* The largest first. */
	struct history_change *changes;
	size_t nr_changes;
	/* What else changed then, by the fact's name: "kernel compiler: gcc 12 -> gcc 13". */
	struct fields coincides;
	/* A shell command, or NULL. */
	const char *bisect;
};

struct history {
	/* The smallest change that matters, as a share. */
	double threshold;
	struct history_machine *machines;
	size_t nr_machines;
	/* The open ones first, then the largest. */
	struct history_finding *findings;
	size_t nr_findings;
	/* Files that were left out: the name is the path, and the text is why. */
	struct fields left_out;
	/* The answer, in a few plain sentences. */
	const char *answer;
};

/* Keep what a history needs of @report, which may then be freed. Runs come in any order. */
int history_add(struct history *history, const struct report *report);
/* Once, after the last run: put them in order, and leave out copies. */
void history_sort(struct history *history);

/* findings.c: after that, fill in the findings but for their @bisect. */
void history_judge(struct history *history);
/* An exit status. */
int history_status(const struct history *history);

#endif /* KBENCH_HISTORY_H */
