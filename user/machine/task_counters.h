/* SPDX-License-Identifier: GPL-2.0-only */
/* perf counters on a task. The kernel multiplexes them if the PMU has too few. */
#ifndef KBENCH_MACHINE_TASK_COUNTERS_H
#define KBENCH_MACHINE_TASK_COUNTERS_H

#include "machine/events.h"

struct task_counters {
	const struct events *events;
	/* Start at the task's exec(), and count its children too. */
	bool follows_exec;
	bool with_kernel;

	/* On a hybrid CPU an event needs a descriptor for each kind of core. */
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
/* The count, scaled up to the whole time if the event was multiplexed. */
double reading_scaled(const struct reading *reading);

#endif /* KBENCH_MACHINE_TASK_COUNTERS_H */
