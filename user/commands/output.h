/* SPDX-License-Identifier: GPL-2.0-only */
/* What becomes of results: saved, judged, printed, and made into an exit status. */
#ifndef KBENCH_OUTPUT_H
#define KBENCH_OUTPUT_H

#include "commands/options.h"
#include "formats/formats.h"

struct output {
	const struct format *format;
	const char *path;
	bool verbose;
	struct reports baseline;
	struct comparison comparison;
};

void output_add_format_option(struct options *options);
void output_add_verdict_options(struct options *options);
/* Both of those, and what only a command that measures has. */
void output_add_run_options(struct options *options);

/* Refuse now whatever would be refused after the run. */
void output_prepare(struct output *output, const struct options *options);
/* @name is a file, a folder of *.json, or several of those with commas between. */
void output_load(struct reports *reports, const char *name);
/* These return an exit status. */
int output_print(struct output *output, struct reports reports, bool only_comparison);
int output_compare(struct output *output, struct reports after);
int output_report(struct output *output, struct reports reports);
int output_finish(struct output *output, struct report *report);

#endif /* KBENCH_OUTPUT_H */
