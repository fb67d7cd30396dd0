/* SPDX-License-Identifier: GPL-2.0-only */
/* What becomes of results: saved, judged, printed, and made into an exit status. */
#ifndef KBENCH_CLI_OUTPUT_H
#define KBENCH_CLI_OUTPUT_H

#include "cli/options.h"
#include "report/formats.h"

struct output {
	const struct format *format;
	const char *path;
	bool verbose;
	/* As given to --baseline, and as read. */
	const char *baseline_names;
	struct reports baseline;
	struct comparison comparison;
};

void output_add_format_option(struct options *options);
void output_add_verdict_options(struct options *options);
/* Both of those, and what only a command that measures has. */
void output_add_run_options(struct options *options);

/* Refuse now whatever would be refused after the run. */
void output_prepare(struct output *output, const struct options *options);
/*
 * The endings of "kbench compare", of "kbench report" and of a run. Each returns an exit status. A
 * single report that has the arms of a patch is judged against itself.
 */
int output_compare(struct output *output, struct reports after);
int output_report(struct output *output, struct reports reports);
int output_finish(struct output *output, struct report *report);

#endif /* KBENCH_CLI_OUTPUT_H */
