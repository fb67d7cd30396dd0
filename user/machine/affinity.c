// SPDX-License-Identifier: GPL-2.0-only
/* Pin this process to a CPU. The module serves a request on the CPU of its sender. */
#include <sched.h>
#include "base/message.h"
#include "machine/machine.h"

#define NR_SETS		(MAX_CPUS / CPU_SETSIZE)

/* The CPUs that the process was allowed before it was first pinned. */
static cpu_set_t allowed[NR_SETS];
static int pinned = -1;

/* Stay on the current CPU, unless a faster kind of core is allowed. */
static int choose_cpu(void)
{
	int best = max_t(int, sched_getcpu(), 0), cpu;

	for (cpu = 0; cpu < MAX_CPUS; cpu++)
		if (CPU_ISSET_S(cpu, sizeof(allowed), allowed) && core_rank(cpu) < core_rank(best))
			best = cpu;
	return best;
}

int cpu_pin(int cpu)
{
	cpu_set_t set[NR_SETS] = {};

	if (pinned < 0)
		sched_getaffinity(0, sizeof(allowed), allowed);
	if (cpu < 0)
		cpu = choose_cpu();
	CPU_SET_S(cpu, sizeof(set), set);
	if (sched_setaffinity(0, sizeof(set), set))
		return fail(-EINVAL, "there is no CPU %d to run on; online here: %s", cpu,
			    sys_read("/sys/devices/system/cpu/online") ?: "unknown");
	pinned = cpu;
	return cpu;
}

int cpu_pinned(void)
{
	return pinned;
}

/* The kernel widens the affinity of a task whose CPU goes offline. */
bool cpu_still_pinned(void)
{
	cpu_set_t set[NR_SETS];

	return !sched_getaffinity(0, sizeof(set), set) && CPU_COUNT_S(sizeof(set), set) == 1 &&
	       CPU_ISSET_S(pinned, sizeof(set), set);
}

int cpu_next(int cpu)
{
	int step;

	for (step = 1; step < MAX_CPUS; step++)
		if (CPU_ISSET_S((cpu + step) % MAX_CPUS, sizeof(allowed), allowed))
			return (cpu + step) % MAX_CPUS;
	return cpu;
}

void cpu_move_on(void)
{
	int from = pinned, cpu;

	for (cpu = cpu_next(from); cpu != from && cpu_still_pinned(); cpu = cpu_next(cpu))
		if (!strcmp(core_name(cpu), core_name(from)) && cpu_pin(cpu) >= 0)
			return;
}
