// SPDX-License-Identifier: GPL-2.0-only
#include <unistd.h>
#include "machine/task_counters.h"

static int open_one(struct tally *tally, size_t index, struct kb_event id, pid_t pid, int group)
{
	struct perf_event_attr attr = {
		.inherit = tally->follows_exec,
		.disabled = tally->follows_exec && group < 0,
		.enable_on_exec = tally->follows_exec && group < 0,
		.exclude_kernel = !tally->with_kernel,
	};
	int fd = event_open(&attr, id, pid, group);

	/* A command's counts can be labelled as user mode's; a result's cannot. */
	if (fd == -EACCES && tally->follows_exec) {
		attr.exclude_kernel = 1;
		fd = event_open(&attr, id, pid, group);
		tally->user_only[index] = fd >= 0;
	}
	return fd;
}

void tally_open(struct tally *tally, pid_t pid, size_t first, size_t end)
{
	struct pmu pmus[MAX_PMUS] = {};
	size_t nr_pmus = pmus_list(pmus) ?: 1, i, k;

	for (i = first; i < end; i++) {
		const struct event *event = &tally->events->at[i];
		bool grouped = event->follows && i > first && !tally->errs[i - 1];

		tally->errs[i] = 0;
		tally->nr_fds[i] = 0;
		for (k = 0; k < (event->id.type == PERF_TYPE_SOFTWARE ? 1 : nr_pmus); k++) {
			int fd = open_one(tally, i, event_on(event->id, &pmus[k]), pid,
					  grouped ? tally->fds[i - 1][k] : -1);

			if (fd < 0) {
				tally->errs[i] = -fd;
				break;
			}
			tally->fds[i][tally->nr_fds[i]++] = fd;
		}
	}
}

int tally_read(struct tally *tally, size_t index, struct reading *reading)
{
	int err = tally->errs[index];
	size_t k;

	*reading = (struct reading){};
	for (k = 0; k < tally->nr_fds[index]; k++) {
		err = err ?: -event_read(tally->fds[index][k], reading);
		close(tally->fds[index][k]);
	}
	if (!err && !reading->running)
		return ENOSPC;
	if (!err && !reading->count && tally->events->at[index].id.type != PERF_TYPE_SOFTWARE)
		return EVENT_STUCK;
	return err;
}

double reading_scaled(const struct reading *reading)
{
	return reading->running < reading->enabled ?
	       (double)reading->count * reading->enabled / reading->running : reading->count;
}
