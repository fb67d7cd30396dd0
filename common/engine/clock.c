// SPDX-License-Identifier: GPL-2.0-only
/* Learn the rate, the step and the cost of the counter that times samples. */
#include "internal.h"

#define CALIBRATE_NS	4000000
#define NR_READINGS	16

struct instant {
	u64 ns;
	u64 ticks;
};

/*
 * Read both clocks just as the slower one steps, so that a coarse step adds no
 * error. Of a few tries the quickest was not interrupted.
 */
static int pair_clocks(struct instant *at)
{
	u64 best = U64_MAX, start, width, last, ns;
	int try, err;

	for (try = 0; try < 4; try++) {
		last = kb_side_ns();
		do {
			err = kbench_yield();
			if (err)
				return err;
			start = kb_ticks(true);
			ns = kb_side_ns();
			width = kb_ticks_since(true, start);
		} while (ns == last);

		if (width < best) {
			best = width;
			at->ns = ns;
			at->ticks = start + width / 2;
		}
	}
	return 0;
}

static int measure_rate(u32 *khz)
{
	struct instant from = {}, to = {};
	int err = pair_clocks(&from);

	while (!err && kb_side_ns() - from.ns < CALIBRATE_NS)
		err = kbench_yield();
	if (!err)
		err = pair_clocks(&to);
	if (err)
		return err;
	*khz = clamp_t(u64, div64_u64((to.ticks - from.ticks) * 1000,
				      div64_u64(to.ns - from.ns + 500, 1000)), 1, U32_MAX);
	return 0;
}

/* Interrupts are on, so even a clock that steps with the tick moves. */
static int measure_step(bool counter, u32 *step)
{
	u64 least = U32_MAX, start, ticks;
	int i, err;

	for (i = 0; i < NR_READINGS; i++) {
		start = kb_ticks(counter);
		while (!(ticks = kb_ticks_since(counter, start))) {
			err = kbench_yield();
			if (err)
				return err;
		}
		least = min_t(u64, least, ticks);
	}
	*step = least;
	return 0;
}

/* A mean, as readings are whole steps; those far off were interrupted. */
u32 kb_clock_cost(u32 step)
{
	bool counter = kb_side_has_counter();
	u64 sum = 0, ticks;
	int i, kept = 0;

	for (i = 0; i < NR_READINGS; i++) {
		ticks = kb_ticks_since(counter, kb_ticks(counter));
		if (ticks <= 3ULL * step) {
			sum += ticks;
			kept++;
		}
	}
	return kept ? div64_u64(sum + kept / 2, kept) : step;
}

int kb_clock_calibrate(struct kb_clock *clock)
{
	struct kb_clock found = { .khz = 1000000 };
	bool counter = kb_side_has_counter();
	int err = counter ? measure_rate(&found.khz) : 0;

	if (!err)
		err = measure_step(counter, &found.step);
	if (err)
		return err;
	found.cost = kb_clock_cost(found.step);
	*clock = found;
	return 0;
}
