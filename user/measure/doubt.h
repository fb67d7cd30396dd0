/* SPDX-License-Identifier: GPL-2.0-only */
/* Results whose replicas disagree although the core was quiet. */
#ifndef KBENCH_DOUBT_H
#define KBENCH_DOUBT_H

#include "measure/result.h"

/* No result is quiet whose interval reaches further than this share of its time. */
#define WIDEST_QUIET	0.05

/* If a quiet @result is too wide, make it noisy and say why. */
void doubt_mark(struct result *result);

#endif /* KBENCH_DOUBT_H */
