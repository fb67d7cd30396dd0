/* SPDX-License-Identifier: GPL-2.0-only */
/* Learn how many instructions a clock this core does when it is not shared. */
#ifndef KBENCH_GATE_H
#define KBENCH_GATE_H

#include <kbench/platform.h>

/* Half a per cent each, from a quarter a clock up to 32. */
#define GATE_BINS	980

struct gate {
	/* Which throughput probe the rates are of. */
	bool probe_nops;
	/* No lower rate is believed to be a whole core's. */
	double floor;
	/* The best rate at which readings pile up, or 0 so far. */
	double spike;
	u32 bins[GATE_BINS];
};

void gate_add(struct gate *gate, double rate);
/* Find the spike anew, after readings have been added. */
void gate_learn(struct gate *gate);
/* Whether a whole core has been seen. */
bool gate_is_set(const struct gate *gate);
bool gate_admits(const struct gate *gate, double rate);
/* The least rate that is worth waiting for. */
double gate_least(const struct gate *gate);

#endif /* KBENCH_GATE_H */
