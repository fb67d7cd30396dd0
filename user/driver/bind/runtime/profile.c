// SPDX-License-Identifier: GPL-2.0-only
/* Sample where the kernel is at each tick of a fast timer, which needs no PMU. */
#include <linux/hrtimer.h>
#include <linux/vmalloc.h>
#include <asm/irq_regs.h>
#include "runtime.h"

/* With so many samples of an arm, a function's share is known to a third of a per cent. */
#define WANTED_SAMPLES	20000
#define MAX_SAMPLES	(32 * WANTED_SAMPLES)
/* A prime, so that the timer does not keep step with the benchmark's loop. */
#define PERIOD_NS	20011
#define BATCH_NS	1000000
#define MOST_NS		3000000000ULL

static struct sample {
	/* 0 where the kernel cannot tell, and 1 in userspace. */
	unsigned long address;
	unsigned int arm;
} *samples;
static unsigned long nr_samples;
static bool is_watching;
static struct hrtimer timer;

static enum hrtimer_restart take_sample(struct hrtimer *unused)
{
	struct pt_regs *regs = get_irq_regs();

	if (READ_ONCE(is_watching) && nr_samples < MAX_SAMPLES && !is_idle_task(current))
		samples[nr_samples++] = (struct sample){
			!regs ? 0 : user_mode(regs) ? 1 : instruction_pointer(regs),
			max(kb_selected(), 0) / kb_plan.nr_placements,
		};
	/* From now, and not from the last tick, so that a slow interrupt cannot starve the rest. */
	hrtimer_set_expires(&timer, ktime_add_ns(ktime_get(), PERIOD_NS));
	return HRTIMER_RESTART;
}

static int start(void)
{
#if KB_SINCE(6, 13)
	hrtimer_setup(&timer, take_sample, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
#else
	hrtimer_init(&timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
	timer.function = take_sample;
#endif
	samples = vmalloc(array_size(MAX_SAMPLES, sizeof(*samples)));
	return samples ? 0 : -ENOMEM;
}

static void stop(void)
{
	hrtimer_cancel(&timer);
	vfree(samples);
}

static void begin(void)
{
	if (!hrtimer_active(&timer))
		hrtimer_start(&timer, PERIOD_NS, HRTIMER_MODE_REL_PINNED_HARD);
	WRITE_ONCE(is_watching, true);
}

static void end(void)
{
	WRITE_ONCE(is_watching, false);
}

static int watch(struct kb_input *in, const struct kb_variant *variant)
{
	static unsigned long arms_seen;
	unsigned long arm = kb_selected() / kb_plan.nr_placements, first = nr_samples, ops;
	u64 start_ns = ktime_get_ns();
	int err = 0;

	/* The third arm is the control. */
	if (arm > 1 || __test_and_set_bit(arm, &arms_seen))
		return 0;
	ops = kb_ops_in(in, variant, BATCH_NS);
	while (ops && !err && nr_samples - first < WANTED_SAMPLES &&
	       ktime_get_ns() - start_ns < MOST_NS)
		err = kb_run_observed(in, variant, ops) ?: kbench_yield();
	hrtimer_cancel(&timer);
	return err;
}

static void show(struct seq_file *out)
{
	unsigned long i;

	hrtimer_cancel(&timer);
	for (i = 0; i < nr_samples; i++)
		seq_printf(out, "sample %u %ps\n", samples[i].arm, (void *)samples[i].address);
}

const struct kb_observer kb_profiler = { start, stop, begin, end, watch, show };
