/* SPDX-License-Identifier: GPL-2.0-only */
/* A history, for a terminal and for a script. */
#ifndef KBENCH_FORMATS_HISTORY_H
#define KBENCH_FORMATS_HISTORY_H

#include "measure/history.h"

/* For @history->answer. */
const char *history_answer(const struct history *history);
void print_history_text(FILE *out, const struct history *history, bool verbose);
void print_history_json(FILE *out, const struct history *history);

#endif /* KBENCH_FORMATS_HISTORY_H */
