// SPDX-License-Identifier: GPL-2.0-only
/* Kernel counters on the requesting task. They sleep, so interrupts stay on. */
#include <linux/perf_event.h>
#include "module.h"

#ifdef CONFIG_PERF_EVENTS

/* Only the one running request uses these. */
static struct perf_event *counters[KBENCH_MAX_EVENTS];

int kb_side_counter_open(unsigned int slot, const struct kb_event *event)
{
	/* Kernel events cannot be grouped; pinned ones count together or not at all. */
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = event->type,
		.config = event->config,
		.pinned = 1,
	};

	/* Tracepoints, breakpoints and probes read other fields as addresses. */
	if (attr.type != PERF_TYPE_HARDWARE && attr.type != PERF_TYPE_SOFTWARE &&
	    attr.type != PERF_TYPE_HW_CACHE && attr.type != PERF_TYPE_RAW)
		return -EINVAL;
	counters[slot] = perf_event_create_kernel_counter(&attr, -1, current, NULL, NULL);
	return PTR_ERR_OR_ZERO(counters[slot]);
}

int kb_side_counter_read(unsigned int slot, u64 *count)
{
	u64 enabled, running;

	*count = perf_event_read_value(counters[slot], &enabled, &running);
	if (READ_ONCE(counters[slot]->state) != PERF_EVENT_STATE_ACTIVE || running < enabled)
		return -ENOSPC;
	return 0;
}

void kb_side_counter_close(unsigned int slot)
{
	perf_event_release_kernel(counters[slot]);
}

#else /* !CONFIG_PERF_EVENTS */

int kb_side_counter_open(unsigned int slot, const struct kb_event *event)
{
	return -ENOPKG;
}

int kb_side_counter_read(unsigned int slot, u64 *count)
{
	return -ENOPKG;
}

void kb_side_counter_close(unsigned int slot)
{
}

#endif
