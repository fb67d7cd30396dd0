// SPDX-License-Identifier: GPL-2.0-only
/* Time-outs, which are nearly always moved or cancelled before they expire. */
#include <kbench/operation.h>
#include <linux/hrtimer.h>
#include <linux/timer.h>

/* All are pending, and due in one to two hours. */
#define NR_TIMERS	256
#define HOUR_MS		(3600 * MSEC_PER_SEC)

static struct { struct timer_list coarse; struct hrtimer fine; } *timers;

static void on_timer(struct timer_list *timer)
{
}

static enum hrtimer_restart on_hrtimer(struct hrtimer *timer)
{
	return HRTIMER_NORESTART;
}

static unsigned long some_jiffy(struct kb_bench *kb)
{
	return jiffies + 3600 * HZ + kb_below(3600 * HZ);
}

static ktime_t some_delay(struct kb_bench *kb)
{
	return ms_to_ktime(HOUR_MS + kb_below(HOUR_MS));
}

KBENCH_SETUP()
{
	int i;

	timers = kbench_alloc(kb->in, NR_TIMERS * sizeof(*timers), KB_HEAP);
	for (i = 0; kb_allocated(timers) && i < NR_TIMERS; i++) {
		timer_setup(&timers[i].coarse, on_timer, 0);
		mod_timer(&timers[i].coarse, some_jiffy(kb));
#if KB_SINCE(6, 13)
		hrtimer_setup(&timers[i].fine, on_hrtimer, CLOCK_MONOTONIC, HRTIMER_MODE_REL);
#else
		hrtimer_init(&timers[i].fine, CLOCK_MONOTONIC, HRTIMER_MODE_REL);
		timers[i].fine.function = on_hrtimer;
#endif
		hrtimer_start(&timers[i].fine, some_delay(kb), HRTIMER_MODE_REL);
	}
}

KBENCH_TEARDOWN()
{
	int i;

	for (i = 0; timers && i < NR_TIMERS; i++) {
		timer_delete_sync(&timers[i].coarse);
		hrtimer_cancel(&timers[i].fine);
	}
}

KBENCH_OP(mod_timer, "mod_timer() of one of 256 pending timers", KB_IN_SOFTWARE)
{
	struct timer_list *timer = &timers[kb_below(NR_TIMERS)].coarse;
	unsigned long expires = some_jiffy(kb);

	kb_equal(mod_timer(timer, expires), 1);
	kb_verify(timer_pending(timer) && timer->expires == expires);
}

KBENCH_OP(timer_delete_add, "timer_delete_sync() and add_timer() of one of 256", KB_IN_SOFTWARE)
{
	struct timer_list *timer = &timers[kb_below(NR_TIMERS)].coarse;

	kb_equal(timer_delete_sync(timer), 1);
	kb_verify(!timer_pending(timer));
	timer->expires = some_jiffy(kb);
	add_timer(timer);
}

KBENCH_OP(hrtimer_cancel_start, "hrtimer_cancel() and hrtimer_start() of one of 256",
	  KB_IN_SOFTWARE)
{
	struct hrtimer *timer = &timers[kb_below(NR_TIMERS)].fine;

	kb_equal(hrtimer_cancel(timer), 1);
	kb_verify(!hrtimer_active(timer));
	hrtimer_start(timer, some_delay(kb), HRTIMER_MODE_REL);
}
