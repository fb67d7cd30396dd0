// SPDX-License-Identifier: GPL-2.0-only
/* Open and read perf events on a task, for "kbench stat" and "kbench ipc". */
#include <unistd.h>
#include "machine/task_counters.h"

static int open_one(struct task_counters *counters, size_t index, struct kb_event id, pid_t pid,
		    int group)
{
	struct perf_event_attr attr = {
		.inherit = counters->follows_exec,
		.disabled = counters->follows_exec && group < 0,
		.enable_on_exec = counters->follows_exec && group < 0,
		.exclude_kernel = !counters->with_kernel,
	};
	int fd = event_open(&attr, id, pid, group);

	/* "kbench stat" can fall back to user mode, since it marks such counts with ":u". */
	if (fd == -EACCES && counters->follows_exec) {
		attr.exclude_kernel = 1;
		fd = event_open(&attr, id, pid, group);
		counters->user_only[index] = fd >= 0;
	}
	return fd;
}

void task_counters_open(struct task_counters *counters, pid_t pid, size_t first, size_t end)
{
	struct pmu pmus[MAX_PMUS] = {};
	size_t nr_pmus = pmus_list(pmus) ?: 1, i, k;

	for (i = first; i < end; i++) {
		const struct event *event = &counters->events->at[i];
		bool grouped = event->follows && i > first && !counters->errs[i - 1];

		counters->errs[i] = 0;
		counters->nr_fds[i] = 0;
		for (k = 0; k < (event->id.type == PERF_TYPE_SOFTWARE ? 1 : nr_pmus); k++) {
			int fd = open_one(counters, i, event_on(event->id, &pmus[k]), pid,
					  grouped ? counters->fds[i - 1][k] : -1);

			if (fd < 0) {
				counters->errs[i] = -fd;
				break;
			}
			counters->fds[i][counters->nr_fds[i]++] = fd;
		}
	}
}

int task_counters_read(struct task_counters *counters, size_t index, struct reading *reading)
{
	int err = counters->errs[index];
	size_t k;

	*reading = (struct reading){};
	for (k = 0; k < counters->nr_fds[index]; k++) {
		err = err ?: -event_read(counters->fds[index][k], reading);
		close(counters->fds[index][k]);
	}
	if (!err && !reading->running)
		return ENOSPC;
	if (!err && !reading->count && counters->events->at[index].id.type != PERF_TYPE_SOFTWARE)
		return EVENT_STUCK;
	return err;
}

double reading_scaled(const struct reading *reading)
{
	return reading->running < reading->enabled ?
	       (double)reading->count * reading->enabled / reading->running : reading->count;
}
