/* SPDX-License-Identifier: GPL-2.0-only */
/* A history is many runs, sorted by machine and commit, with a row for each result over time. */
#ifndef KBENCH_HISTORY_HISTORY_H
#define KBENCH_HISTORY_HISTORY_H

#include "base/string_set.h"
#include "result/result.h"

struct history_run {
	const char *path, *date;
	/* Its date, in seconds since 1970. */
	double time;
	struct fields labels;
	/* What may explain a change, such as the compiler. */
	struct fields facts;
	/* Equal for copies of one file. */
	u64 hash;
	/* An index that runs share if they had the same seed, and so the same inputs. */
	u32 seed;
	/* An index that its machine's runs share if they are of one branch. */
	u32 branch;
};

enum point_state {
	POINT_QUIET,
	POINT_NOISY,
	POINT_EMULATED,
	/* It gave a wrong answer or failed, and has no time. */
	POINT_FAILED,
};

/* One result in one run. */
struct history_point {
	/* An index into its machine's runs. */
	u32 run;
	/* The time as measured, and the clock rate or 0. */
	float ns, ghz;
	/* The time as judged: at the row's usual clock rate, unless it waits for memory. */
	float value;
	/* The fitted level at this run, or 0 if the row has too few quiet runs. */
	float level;
	enum point_state state;
	bool outlier;
	/* A hash of its checksum, or 0 if it has none. */
	u32 answer;
	/* With POINT_FAILED: how, and why. */
	enum omission omission;
	const char *reason;
};

/* Whether a row or a machine is judged up to the newest runs, or why not. */
enum history_state {
	HISTORY_JUDGED,
	HISTORY_ENDED,
	HISTORY_NEW,
	HISTORY_NOISY,
	HISTORY_EMULATED,
	NR_HISTORY_STATES
};

#define HISTORY_STATE_NAMES	"judged,ended,new,noisy,emulated"

struct history_row {
	/* Only its suite, side, variant, params and memory_bound are set, and @about's params. */
	struct result result;
	struct history_point *points;
	size_t nr_points;
	/* Whether it has enough quiet runs to be searched for changes. */
	bool searched;
	enum history_state state;
	/* The point from which it has been failing, or NULL if its newest answers are right. */
	const struct history_point *failure;
};

/* Runs that can be held against each other: one machine, kind of core and branch. */
struct history_machine {
	const char *name;
	struct history_run *runs;
	size_t nr_runs;
	struct history_row *rows;
	size_t nr_rows, nr_searched;
	/* The earliest and the latest by date. A rerun of an old commit is not last in @runs. */
	const struct history_run *oldest, *newest;
	/* The longest wait between its last few runs, in seconds. */
	double interval;
	/* It is HISTORY_JUDGED if any of its rows is. */
	enum history_state state;
	/* The rows that are a slow outlier in its newest run. */
	size_t nr_slow_outliers;
	/* While runs are added: what tells it from other machines, and its rows by their keys. */
	const char *key;
	struct string_set keys;
};

struct history_change {
	const struct history_row *row;
	/* In ns. */
	double before, after;
	/* After over before, and its 95% interval. */
	double ratio, low, high;
	/* It made the row slower, and the row has not recovered. */
	bool open;
	/* Only noisy runs show it. */
	bool noisy;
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

/* A result file that cannot be read. */
struct history_damage {
	const char *path;
	/* Its date, or 0 if that is lost too. */
	double time;
	bool may_be_newest;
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
	struct history_damage *damaged;
	size_t nr_damaged;
};

/* Keep what a history needs of @report, which may then be freed. Runs come in any order. */
int history_add(struct history *history, const struct report *report);
/* @report holds what little could be read of its file. */
void history_add_damaged(struct history *history, const struct report *report);
/* Once, after the last run: put them in order, part the branches, and leave out copies. */
void history_sort(struct history *history);

#endif /* KBENCH_HISTORY_HISTORY_H */
