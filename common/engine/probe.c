// SPDX-License-Identifier: GPL-2.0-only
/* Four short loops that show the clock rate, and whether the core is shared. */
#include "internal.h"

#define X3(code)	({ code; code; code; })
#define X4(code)	({ code; code; code; code; })
#define X16(code)	X4(X4(code))
#define X24(code)	X3(X4(code; code))

#if defined(__x86_64__) || defined(__i386__)
/*
 * A 32-bit multiply takes three clocks on every x86 core, and leaves the
 * sibling's ports alone. A 64-bit one takes four or five on Intel's small cores.
 */
#define THREE_CLOCKS(x, by)	({ x *= (by); kb_opaque(x); })
#else
/* Elsewhere a multiply's latency varies, and an add's does not. */
#define THREE_CLOCKS(x, by)	X3(x += (by); kb_opaque(x))
#endif
#define CLOCKS_A_LOOP	96

/* Of registers: newer cores fold the add of a constant away. */
#define ADD(x)		({ x += by; kb_opaque(x); })
#define SLOTS_A_PASS	128
#define PASSES_A_LOOP	4
#define SLOTS_A_LOOP	(SLOTS_A_PASS * PASSES_A_LOOP)
#define CALLS_A_LOOP	4
#define LOOPS_A_WINDOW	8

#define STORE(slot, value)	({ slot = (value); asm volatile("" : "+m" (slot)); })

/* About 2 us at 3 GHz. */
#define LEAST_LOOPS	64
#define LOOP_NS		32

static __kb_timed u64 time_chain(bool counter, u32 loops)
{
	u32 x = 3, by = 5;
	u64 start = kb_ticks(counter);

	kb_opaque(by);
	for (; loops; loops--)
		X16(THREE_CLOCKS(x, by); THREE_CLOCKS(x, by));
	return kb_ticks_since(counter, start);
}

static __kb_timed u64 time_adds(bool counter, u32 loops)
{
	unsigned long a = 0, b = 1, c = 2, d = 3, e = 4, f = 5, g = 6, h = 7, by = 5;
	u64 start = kb_ticks(counter);

	kb_opaque(by);
	for (loops *= PASSES_A_LOOP; loops; loops--)
		X16(ADD(a); ADD(b); ADD(c); ADD(d); ADD(e); ADD(f); ADD(g); ADD(h));
	return kb_ticks_since(counter, start);
}

static __kb_timed u64 time_nops(bool counter, u32 loops)
{
	u64 start = kb_ticks(counter);

	/* The loop's own branch takes the last slot. */
	for (loops *= PASSES_A_LOOP; loops; loops--)
		asm volatile(".rept 127\n\tnop\n\t.endr");
	return kb_ticks_since(counter, start);
}

/* A halted sibling takes no slots, but with IBRS set it stops return prediction. */
static __kb_timed u64 time_calls(bool counter, u32 loops)
{
	unsigned long sum = kbench_body(0, 0);
	u64 start = kb_ticks(counter);

	for (; loops; loops--)
		X4(sum = kbench_body(sum, loops));
	return kb_ticks_since(counter, start);
}

/*
 * A sibling that mostly waits for memory takes few slots, but while it runs at
 * all each thread has half of the store queue. The two chains here overlap as
 * far as the 72 stores between them fit in it. A whole queue holds 40 to 120.
 */
static __kb_timed u64 time_window(bool counter, u32 loops)
{
	u32 a = 3, b = 7, by = 5, slot;
	u64 start = kb_ticks(counter);

	kb_opaque(by);
	for (loops /= LOOPS_A_WINDOW; loops; loops--) {
		X24(THREE_CLOCKS(a, by));
		X24(X3(STORE(slot, by)));
		X24(THREE_CLOCKS(b, by));
		X24(X3(STORE(slot, by)));
	}
	return kb_ticks_since(counter, start);
}

static u32 loops_for(const struct kb_clock *clock)
{
	/* A step that is only the cost of a reading comes off again, so half will do. */
	u64 ns = div64_u64(kb_clock_floor(clock) / 2 * 1000000, clock->khz);
	u32 loops = clamp_t(u64, div64_u64(ns, LOOP_NS), LEAST_LOOPS, 128 * LEAST_LOOPS);

	return loops - loops % LOOPS_A_WINDOW;
}

/* Return the loops that suit @clock, and say what they amount to. */
u32 kb_probe_size(const struct kb_clock *clock, struct kb_reply *reply)
{
	u32 loops = loops_for(clock);

	reply->probe_clocks = loops * CLOCKS_A_LOOP;
	reply->probe_slots = loops * SLOTS_A_LOOP;
	reply->probe_calls = loops * CALLS_A_LOOP;
	return loops;
}

struct kb_probe kb_probe(u32 loops, bool with_nops)
{
	bool counter = kb_side_has_counter();
	u64 ticks = with_nops ? time_nops(counter, loops) : time_adds(counter, loops);
	struct kb_probe probe;

	probe.throughput = min_t(u64, ticks, U32_MAX);
	probe.latency = min_t(u64, time_chain(counter, loops), U32_MAX);
	probe.calls = min_t(u64, time_calls(counter, loops), U32_MAX);
	probe.window = min_t(u64, time_window(counter, loops), U32_MAX);
	return probe;
}

bool kb_probe_reaches(const struct kb_probe *probe, const struct kb_clock *clock, u32 rate)
{
	if (probe->latency <= clock->cost || probe->throughput <= clock->cost)
		return !rate;
	return (u64)(probe->latency - clock->cost) * SLOTS_A_LOOP * KB_RATE_UNIT >=
	       (u64)(probe->throughput - clock->cost) * CLOCKS_A_LOOP * rate;
}

/* Probe within a long sample. The tool judges its @first probe, so calls are held against that. */
bool kb_core_is_quiet(const struct kb_clock *clock, const struct kb_order *order,
		      const struct kb_probe *first)
{
	struct kb_probe probe;

	/* The first, short one brings the probes' code back into the caches. */
	kb_probe(loops_for(clock) / 8, order->probe_nops);
	probe = kb_probe(loops_for(clock), order->probe_nops);
	return kb_probe_reaches(&probe, clock, order->min_rate) && probe.calls / 2 <= first->calls;
}

void kb_probe_alone(const struct kb_clock *clock, bool with_nops, struct kb_reply *reply)
{
	u32 loops = kb_probe_size(clock, reply);
	struct kb_probe probe = kb_probe(loops, with_nops);

	for (reply->nr_samples = 0; reply->nr_samples < KBENCH_MAX_SAMPLES; reply->nr_samples++) {
		struct kb_sample *sample = &reply->samples[reply->nr_samples];

		*sample = (struct kb_sample){ .before = probe };
		probe = kb_probe(loops, with_nops);
		sample->after = probe;
	}
	reply->clock = *clock;
	reply->clock.cost = kb_clock_cost(clock->step);
}

u32 kb_core_khz(const struct kb_clock *clock)
{
	u32 loops = 16 * LEAST_LOOPS;
	u64 least = U64_MAX;
	int try;

	for (try = 0; try < 3; try++)
		least = min_t(u64, least, time_chain(kb_side_has_counter(), loops));
	return div64_u64((u64)loops * CLOCKS_A_LOOP * clock->khz, least ?: 1);
}
