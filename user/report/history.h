/* SPDX-License-Identifier: GPL-2.0-only */
/* A history, for a terminal and for a script. */
#ifndef KBENCH_REPORT_HISTORY_H
#define KBENCH_REPORT_HISTORY_H

#include "history/history.h"

/* For @history->answer. */
const char *history_answer(const struct history *history);

/* Results that failed, or are not judged, for one reason. */
struct history_notice {
	const char *heading;
	bool failed;
	/* A line for each result. There are none if the notice is about a whole machine. */
	const char **lines;
	size_t nr_lines;
};

/* The failures first. Returns how many there are. */
size_t history_notices(const struct history *history, struct history_notice **notices);

/* The name of a run's file, with the folder if the runs lie in several. */
const char *history_run_name(const struct history_machine *machine, size_t index);

void print_history_text(FILE *out, const struct history *history, bool verbose);
void print_history_json(FILE *out, const struct history *history);

#endif /* KBENCH_REPORT_HISTORY_H */
