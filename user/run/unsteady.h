/* SPDX-License-Identifier: GPL-2.0-only */
/* Results whose replicas disagree although the core was quiet. */
#ifndef KBENCH_RUN_UNSTEADY_H
#define KBENCH_RUN_UNSTEADY_H

#include "result/result.h"

/* Whether its interval reaches beyond 5%, or it has few replicas and one of them does. */
bool unsteady_is_wide(const struct result *result);
/* If a quiet @result is too wide, make it noisy and say why. */
void unsteady_mark(struct result *result);

#endif /* KBENCH_RUN_UNSTEADY_H */
