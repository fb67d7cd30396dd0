// SPDX-License-Identifier: GPL-2.0-only
/* Bodies that all do 32 units of work a call on average, of which most put 28 off. */
#include <kbench/bench.h>

static unsigned long calls, calls_on_input;
static u32 value = 3;
static u64 state;

KBENCH_PARAM(period, "16K", .min = 1);

KBENCH_SETUP()
{
	calls_on_input = 0;
}

/* One chain runs through all calls, so none overlaps the next. */
static __always_inline void work(unsigned long units)
{
	u32 x = value;

	for (; units; units--) {
		x *= x;
		x |= 3;
		kb_opaque(x);
	}
	value = x;
}

static __always_inline void work_or_put_off(unsigned long *count)
{
	work(4);
	if (++*count >= period) {
		*count = 0;
		work(28 * period);
	}
}

KBENCH_ATOMIC(steady)
{
	work(32);
}

KBENCH_PURE(declared_pure)
{
	work(32);
}

/* Each copy of the code has its own count. */
KBENCH_ATOMIC(in_a_static)
{
	work_or_put_off(&calls);
}

/* The count starts again at each visit. */
KBENCH(in_the_input)
{
	work_or_put_off(&calls_on_input);
}

KBENCH(at_random)
{
	work(4);
	if (!kb_random_below(&state, period))
		work(28 * period);
}
