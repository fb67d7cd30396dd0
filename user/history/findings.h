/* SPDX-License-Identifier: GPL-2.0-only */
/* The steps and drifts of a whole history. No I/O. */
#ifndef KBENCH_HISTORY_FINDINGS_H
#define KBENCH_HISTORY_FINDINGS_H

#include "history/history.h"

/* After history_sort(): fill in the findings, all but their @bisect. */
void history_find_changes(struct history *history);

#endif /* KBENCH_HISTORY_FINDINGS_H */
