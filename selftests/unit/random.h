/* SPDX-License-Identifier: GPL-2.0-only */
/* Seeded random numbers for simulations. */
#ifndef KBENCH_TEST_RANDOM_H
#define KBENCH_TEST_RANDOM_H

#include <math.h>
#include <kbench/suite.h>

static inline double uniform(u64 *state)
{
	return ((kb_random(state) >> 11) + 0.5) / 0x1p53;
}

static inline double normal(u64 *state)
{
	return sqrt(-2 * log(uniform(state))) * cos(2 * M_PI * uniform(state));
}

#endif
