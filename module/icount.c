// SPDX-License-Identifier: GPL-2.0-only
/*
 * Exact counts of instructions with no PMU. Under QEMU's "-icount shift=0", with one CPU,
 * every instruction moves the machine's clocks on by one nanosecond.
 */
#include <linux/moduleparam.h>
#include <linux/rcupdate.h>
#include <linux/sched.h>
#include <linux/stringify.h>
#include <linux/timex.h>
#include "icount.h"
#include "module.h"

/* No real CPU takes just one tick for each of this many instructions, time after time. */
#define NR_NOPS		101
#define NR_TRIALS	4
/* A stretch starts in the first eighth of a tick's period, and so has the rest to itself. */
#define LATEST_START	(TICK_NSEC / 8)

#ifdef CONFIG_S390
#define NOP		"nopr %%r0"
#else
#define NOP		"nop"
#endif

static bool icount;
module_param(icount, bool, 0444);
MODULE_PARM_DESC(icount, "Count instructions by the clock, under QEMU's -icount shift=0");

/* Only the one running request uses these. */
static u64 origin, last_tick, stretch_start, total;

/* The CPU's own counter. The kernel's clocks are scaled from it, which would round. */
static __always_inline u64 read_counter(void)
{
#if defined(CONFIG_X86_TSC) && !defined(CONFIG_UML)
	return rdtsc();
#elif defined(CONFIG_RISCV) && defined(CONFIG_64BIT)
	/* The time register steps only once in 100 instructions. */
	return csr_read(CSR_CYCLE);
#else
	return kb_ticks(kb_side_has_counter());
#endif
}

static __always_inline u64 read_clock(void)
{
	u64 ticks = read_counter() - origin;

	/* A nanosecond is 4.096 ticks of the TOD clock, so the nearest one is the right one. */
	return IS_ENABLED(CONFIG_S390) ? (ticks * 125 + 256) >> 9 : ticks;
}

/*
 * The scheduler advances both of these alike while the task runs. So their difference grows only
 * while it is off the CPU, when the clock counts other tasks or skips ahead to the next timer.
 */
static u64 time_away(void)
{
	return current->se.exec_start - current->se.sum_exec_runtime;
}

static noinline u64 count_call(void (*function)(void))
{
	u64 start;

	kb_opaque(function);
	start = read_clock();
	function();
	return read_clock() - start;
}

static void one_nop(void)
{
	asm volatile(NOP : : : "memory");
}

static void more_nops(void)
{
	asm volatile(".rept 1 + " __stringify(NR_NOPS) "\n" NOP "\n.endr" : : : "memory");
}

static bool clock_counts_instructions(void)
{
	bool exact = num_online_cpus() == 1;
	int trial;

	local_irq_disable();
	for (trial = 0; trial < NR_TRIALS; trial++)
		exact &= count_call(more_nops) - count_call(one_nop) == NR_NOPS;
	local_irq_enable();
	return exact;
}

/* An operation may need interrupts, so the tick is kept out by starting just after one. */
static void await_tick(void)
{
	schedule_timeout_uninterruptible(1);
	last_tick = read_clock();
}

static noinline void start_stretch(void)
{
	local_irq_disable();
	stretch_start = read_clock() - time_away();
	local_irq_enable();
}

bool kb_icount_is_on(void)
{
	return icount;
}

int kb_icount_open(void)
{
	origin = read_counter();
	if (!clock_counts_instructions())
		return -ENOEXEC;
	/* Callbacks left by earlier work would be counted as a sleeping operation wakes. */
	rcu_barrier();
	total = 0;
	await_tick();
	start_stretch();
	return 0;
}

u64 kb_icount_read(void)
{
	u64 now;

	local_irq_disable();
	now = read_clock();
	total += now - time_away() - stretch_start;
	local_irq_enable();

	if (now - last_tick > LATEST_START)
		await_tick();
	start_stretch();
	return total;
}
