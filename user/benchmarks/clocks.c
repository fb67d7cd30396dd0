// SPDX-License-Identifier: GPL-2.0-only
/* Reading the time. */
#include <kbench/operation.h>
#include <linux/sched/clock.h>
#include <linux/timekeeping.h>

#define FROM_THE_HOST	.unlike_x86 = KB_IF_UML("the clock source is a call to the host")

/* Whether a reading lies between two others, of which the first came before it. */
static bool is_between(u64 first, u64 ns, u64 last)
{
	return first <= ns && ns <= last;
}

KBENCH_OP(ktime_get, "ktime_get(), the monotonic clock", FROM_THE_HOST)
{
	u64 first = kb->checking ? ktime_get_coarse_ns() : 0, ns = ktime_get();

	kb_keep(ns);
	kb_verify(is_between(first, ns, ktime_get_boottime_ns()));
}

KBENCH_OP(ktime_get_ts64, "ktime_get_ts64(), as in clock_gettime()", FROM_THE_HOST)
{
	u64 first = kb->checking ? ktime_get_ns() : 0;
	struct timespec64 now;

	ktime_get_ts64(&now);
	kb_verify(is_between(first, timespec64_to_ns(&now), ktime_get_ns()));
}

KBENCH_OP(ktime_get_coarse, "ktime_get_coarse_real_ts64(), as for a file's timestamps")
{
	struct timespec64 now;

	ktime_get_coarse_real_ts64(&now);
	/* The wall clock can be set, so it is only asked to be near. */
	kb_verify(abs(ktime_get_real_seconds() - now.tv_sec) < 60);
}

KBENCH_OP(local_clock, "local_clock(), which the scheduler and tracing read", FROM_THE_HOST)
{
	u64 ns = local_clock();

	kb_keep(ns);
	/* It may step back a little if the task moves to another CPU. */
	kb_verify(abs((s64)(local_clock() - ns)) < 60 * NSEC_PER_SEC);
}
