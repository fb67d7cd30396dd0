/* SPDX-License-Identifier: GPL-2.0-only */
/* What every command that measures reads from its options, and records of its run. */
#ifndef KBENCH_SETTING_H
#define KBENCH_SETTING_H

#include "commands/output.h"
#include "machine/events.h"
#include "machine/machine.h"

struct setting {
	struct output output;
	struct machine machine;
	struct events events;
	u64 seed;
	/* 0 if it was not given. */
	double max_seconds;
	u64 start_ns;
};

void setting_add_options(struct options *options);
/* This pins the process. */
void setting_read(struct setting *setting, const struct options *options);
/* Complete @report, deliver it, and return the exit status. */
int setting_finish(struct setting *setting, struct report *report);

#endif /* KBENCH_SETTING_H */
