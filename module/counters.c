// SPDX-License-Identifier: GPL-2.0-only
/* Counters on the requesting task, from perf or an emulator. They sleep, so interrupts stay on. */
#include <linux/perf_event.h>
#include "icount.h"
#include "module.h"

#ifdef CONFIG_PERF_EVENTS

/* Only the one running request uses these. */
static struct perf_event *counters[KBENCH_MAX_EVENTS];

/* Kernel events cannot be grouped; pinned ones count together or not at all. */
static struct perf_event *create(u32 type, u64 config)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = type,
		.config = config,
		.pinned = 1,
	};
	struct perf_event *event = perf_event_create_kernel_counter(&attr, -1, current, NULL, NULL);

	if (PTR_ERR_OR_ZERO(event) != -EOPNOTSUPP)
		return event;
	/* Apple's PMU insists on this, and some others refuse it. */
	attr.exclude_guest = 1;
	event = perf_event_create_kernel_counter(&attr, -1, current, NULL, NULL);
	return IS_ERR(event) ? ERR_PTR(-EOPNOTSUPP) : event;
}

/* Whether the generic event @config goes to the PMU of this type. */
static bool is_served_by(u64 config, u32 type)
{
	struct perf_event *event = create(PERF_TYPE_HARDWARE, config);
	bool served;

	if (IS_ERR(event))
		return false;
	served = event->pmu->type == type;
	perf_event_release_kernel(event);
	return served;
}

/*
 * Tracepoints, breakpoints and probes read other fields as addresses. Of the types
 * that are given out at boot, only that of a PMU which counts cycles is a core's.
 */
static bool is_safe(u32 type)
{
	if (type < PERF_TYPE_MAX)
		return type != PERF_TYPE_TRACEPOINT && type != PERF_TYPE_BREAKPOINT;
	return is_served_by(PERF_COUNT_HW_CPU_CYCLES, type) ||
	       is_served_by((u64)type << 32 | PERF_COUNT_HW_CPU_CYCLES, type);
}

static int pmu_open(unsigned int slot, const struct kb_event *event)
{
	if (!is_safe(event->type))
		return -EINVAL;
	counters[slot] = create(event->type, event->config);
	return PTR_ERR_OR_ZERO(counters[slot]);
}

static int pmu_read(unsigned int slot, u64 *count)
{
	u64 enabled, running;

	*count = perf_event_read_value(counters[slot], &enabled, &running);
	if (READ_ONCE(counters[slot]->state) != PERF_EVENT_STATE_ACTIVE || running < enabled)
		return -ENOSPC;
	return 0;
}

static void pmu_close(unsigned int slot)
{
	perf_event_release_kernel(counters[slot]);
}

#else /* !CONFIG_PERF_EVENTS */

static int pmu_open(unsigned int slot, const struct kb_event *event)
{
	return -ENOPKG;
}

static int pmu_read(unsigned int slot, u64 *count)
{
	return -ENOPKG;
}

static void pmu_close(unsigned int slot)
{
}

#endif

/* The slots that count by the emulator's clock. */
static bool is_emulated[KBENCH_MAX_EVENTS];

int kb_side_counter_open(unsigned int slot, const struct kb_event *event)
{
	is_emulated[slot] = kb_icount_is_on() && event->type == PERF_TYPE_HARDWARE &&
			    event->config == PERF_COUNT_HW_INSTRUCTIONS;
	return is_emulated[slot] ? kb_icount_open() : pmu_open(slot, event);
}

int kb_side_counter_read(unsigned int slot, u64 *count)
{
	if (!is_emulated[slot])
		return pmu_read(slot, count);
	*count = kb_icount_read();
	return 0;
}

void kb_side_counter_close(unsigned int slot)
{
	if (!is_emulated[slot])
		pmu_close(slot);
}
