/* SPDX-License-Identifier: GPL-2.0-only */
/* Results whose replicas disagree although the core was quiet. */
#ifndef KBENCH_DOUBT_H
#define KBENCH_DOUBT_H

#include "measure/result.h"

/* Whether its interval reaches beyond 5%, or it has few replicas and one of them does. */
bool doubt_is_wide(const struct result *result);
/* If a quiet @result is too wide, make it noisy and say why. */
void doubt_mark(struct result *result);

#endif /* KBENCH_DOUBT_H */
