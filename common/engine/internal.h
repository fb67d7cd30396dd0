/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KBENCH_ENGINE_INTERNAL_H
#define KBENCH_ENGINE_INTERNAL_H

#include <kbench/engine.h>

/* The fences keep the timed code on its own side of the reading. */
static __always_inline u64 kb_ticks(bool counter)
{
#if defined(__x86_64__)
	u32 low, high;

	if (counter) {
		asm volatile("lfence; rdtsc; lfence" : "=a" (low), "=d" (high) : : "memory");
		return (u64)high << 32 | low;
	}
#elif defined(__aarch64__)
	u64 ticks;

	if (counter) {
		asm volatile("isb; mrs %0, cntvct_el0; isb" : "=r" (ticks) : : "memory");
		return ticks;
	}
#endif
	return kb_side_ns();
}

/* A counter that went backwards reads as no time, not as centuries. */
static __always_inline u64 kb_ticks_since(bool counter, u64 start)
{
	u64 now = kb_ticks(counter);

	return now > start ? now - start : 0;
}

/* The shortest stretch that the clock times to within half a per cent. */
static inline u64 kb_clock_floor(const struct kb_clock *clock)
{
	return 200ULL * clock->step;
}

u32 kb_clock_cost(u32 step);

u32 kb_probe_size(const struct kb_clock *clock, struct kb_reply *reply);
struct kb_probe kb_probe(u32 loops, bool with_nops);
bool kb_probe_reaches(const struct kb_probe *probe, const struct kb_clock *clock, u32 rate);

int kb_input_build(struct kb_input *in, const struct kb_suite *suite,
		   const struct kb_cell *cell, const struct kb_order *order);
void kb_input_free(struct kb_input *in);

u64 kb_time_ops(struct kb_input *in, const struct kb_variant *variant, unsigned long ops);
int kb_size_sample(struct kb_session *session, const struct kb_variant *variant,
		   const struct kb_order *order);
int kb_take_samples(struct kb_session *session, const struct kb_order *order,
		    struct kb_reply *reply);
int kb_take_counts(struct kb_session *session, const struct kb_order *order,
		   struct kb_reply *reply);

#endif /* KBENCH_ENGINE_INTERNAL_H */
