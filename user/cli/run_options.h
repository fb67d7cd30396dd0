/* SPDX-License-Identifier: GPL-2.0-only */
/* What every command that measures reads from its options, and records of its run. */
#ifndef KBENCH_CLI_RUN_OPTIONS_H
#define KBENCH_CLI_RUN_OPTIONS_H

#include "cli/output.h"
#include "machine/events.h"
#include "machine/machine.h"

struct experiment {
	struct output output;
	struct machine machine;
	struct events events;
	u64 seed;
	/* 0 if it was not given. */
	double max_seconds;
	u64 start_ns;
	const char *command;
	struct fields labels;
};

/* Call it before the options are parsed, which reorders @argv. */
void experiment_begin(struct experiment *experiment, struct options *options, int argc,
		      char **argv);
/* This pins the process. */
void experiment_read(struct experiment *experiment, const struct options *options);
/* Complete @report, deliver it, and return the exit status. After Ctrl-C, die of it. */
int experiment_finish(struct experiment *experiment, struct report *report);

#endif /* KBENCH_CLI_RUN_OPTIONS_H */
