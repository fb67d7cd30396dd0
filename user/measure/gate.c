// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include "measure/gate.h"

#define LOWEST_RATE	0.25
#define BIN_WIDTH	0.005
#define SPIKE_READINGS	40
#define TOLERANCE	0.02
/* No-ops have two quiet rates 4% apart, by what ran before. A sibling takes 30%. */
#define NOP_TOLERANCE	0.06
/* On Skylake a call takes 4 clocks, and 11 beside a sibling that idles with IBRS. */
#define CALL_FACTOR	1.5
#define CALL_CLOCKS	2

void gate_add(struct gate *gate, double rate)
{
	double bin = log(rate / LOWEST_RATE) / BIN_WIDTH;

	if (bin >= 1 && bin < GATE_BINS - 1)
		gate->bins[(int)bin]++;
}

void gate_add_call(struct gate *gate, double clocks)
{
	if (clocks < GATE_CALL_BINS)
		gate->calls.bins[(int)clocks]++;
}

static void learn_calls(struct gate_calls *calls)
{
	int bin;

	for (bin = 0; bin < GATE_CALL_BINS; bin++) {
		if (calls->bins[bin] >= SPIKE_READINGS) {
			calls->most = CALL_FACTOR * (bin + 1) + CALL_CLOCKS;
			return;
		}
	}
}

/* A clock's steps leave gaps between bins, which their neighbours fill. */
static u64 height(const struct gate *gate, int bin)
{
	return (u64)gate->bins[bin - 1] + 2ULL * gate->bins[bin] + gate->bins[bin + 1];
}

void gate_learn(struct gate *gate)
{
	int reach = 2 * TOLERANCE / BIN_WIDTH, best, bin;

	learn_calls(&gate->calls);
	for (best = GATE_BINS - 2; best > 0 && gate->bins[best] < SPIKE_READINGS; best--)
		;
	if (!best)
		return;
	/* With enough readings that bin is the spike's upper tail: climb to its top. */
	for (bin = best - 1; bin > 0 && bin >= best - reach; bin--)
		if (height(gate, bin) > height(gate, best) &&
		    (LOWEST_RATE * exp(bin * BIN_WIDTH) >= gate->floor) ==
		    (LOWEST_RATE * exp(best * BIN_WIDTH) >= gate->floor) &&
		    (best - bin <= 2 || height(gate, bin) > 4 * height(gate, best)))
			best = bin;
	gate->spike = LOWEST_RATE * exp((best + 0.5) * BIN_WIDTH);
}

bool gate_is_set(const struct gate *gate)
{
	return gate->spike && gate->spike >= gate->floor;
}

static double tolerance(const struct gate *gate)
{
	return gate->probe_nops ? NOP_TOLERANCE : TOLERANCE;
}

bool gate_admits(const struct gate *gate, double rate)
{
	return gate_is_set(gate) && fabs(rate / gate->spike - 1) <= tolerance(gate);
}

bool gate_admits_call(const struct gate *gate, double clocks)
{
	return !gate->calls.most || clocks <= gate->calls.most;
}

double gate_least(const struct gate *gate)
{
	return gate_is_set(gate) ? gate->spike * (1 - tolerance(gate)) : gate->floor;
}
