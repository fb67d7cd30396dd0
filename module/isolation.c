// SPDX-License-Identifier: GPL-2.0-only
/* The engine's clock, and its dealings with interrupts and the scheduler. */
#include <linux/irqflags.h>
#include <linux/sched/signal.h>
#include <linux/timekeeping.h>
#include "module.h"

u64 kb_side_ns(void)
{
	return ktime_get_raw_ns();
}

bool kb_side_has_counter(void)
{
#if defined(__x86_64__)
	/* A hypervisor may hide the flag, but its TSC does not follow the clock rate. */
	return boot_cpu_has(X86_FEATURE_CONSTANT_TSC) || boot_cpu_has(X86_FEATURE_HYPERVISOR);
#else
	return IS_ENABLED(CONFIG_ARM64);
#endif
}

unsigned long kb_side_switches(void)
{
	return READ_ONCE(current->nvcsw) + READ_ONCE(current->nivcsw);
}

unsigned long kb_side_sleeps(void)
{
	return READ_ONCE(current->nvcsw);
}

bool kb_side_can_mask(void)
{
	return !IS_ENABLED(CONFIG_PREEMPT_RT);
}

/* A request always arrives with interrupts on. */
void kb_side_mask(void)
{
	local_irq_disable();
}

void kb_side_unmask(void)
{
	local_irq_enable();
}
