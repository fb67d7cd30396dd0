/* SPDX-License-Identifier: GPL-2.0-only */
/* Counters on another task. The kernel shares the PMU out among them if it must. */
#ifndef KBENCH_MACHINE_TASK_COUNTERS_H
#define KBENCH_MACHINE_TASK_COUNTERS_H

#include "machine/events.h"

struct task_counters {
	const struct events *events;
	/* Start at the task's exec(), and count its children too. */
	bool follows_exec;
	bool with_kernel;

	/* A hybrid CPU needs one for each kind of core. */
	int fds[MAX_EVENTS][MAX_PMUS];
	size_t nr_fds[MAX_EVENTS];
	int errs[MAX_EVENTS];
	/* The kernel's share was wanted, but not permitted. */
	bool user_only[MAX_EVENTS];
};

/* Open the events from @first up to @end. The halves of a ratio form a group. */
void task_counters_open(struct task_counters *counters, pid_t pid, size_t first, size_t end);
/* Read one and close it. Returns 0, or the errno that says why there is no count. */
int task_counters_read(struct task_counters *counters, size_t index, struct reading *reading);
/* The count, had it run all the time. */
double reading_scaled(const struct reading *reading);

#endif /* KBENCH_MACHINE_TASK_COUNTERS_H */
