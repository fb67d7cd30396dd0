/* SPDX-License-Identifier: GPL-2.0-only */
/* Learn what the probes read on this core when it is not shared. */
#ifndef KBENCH_GATE_H
#define KBENCH_GATE_H

#include <kbench/platform.h>

/* Half a per cent each, from a quarter a clock up to 32. */
#define GATE_BINS	980
/* A clock each. */
#define GATE_CALL_BINS	128

/* What a call costs is the side's own matter, since the kernel has its mitigations. */
struct gate_calls {
	/* The most clocks that an undisturbed call takes, or 0 so far. */
	double most;
	u32 bins[GATE_CALL_BINS];
};

struct gate {
	/* Which throughput probe the rates are of. */
	bool probe_nops;
	/* No lower rate is believed to be a whole core's. */
	double floor;
	/* The best rate at which readings pile up, or 0 so far. */
	double spike;
	u32 bins[GATE_BINS];
	struct gate_calls calls;
};

void gate_add(struct gate *gate, double rate);
void gate_add_call(struct gate *gate, double clocks);
/* Find the spike and the cost of a call anew, after readings have been added. */
void gate_learn(struct gate *gate);
/* Whether a whole core has been seen. */
bool gate_is_set(const struct gate *gate);
bool gate_admits(const struct gate *gate, double rate);
bool gate_admits_call(const struct gate *gate, double clocks);
/* The least rate that is worth waiting for. */
double gate_least(const struct gate *gate);

#endif /* KBENCH_GATE_H */
