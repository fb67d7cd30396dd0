/* SPDX-License-Identifier: GPL-2.0-only */
/* Choosing variants with -f. */
#ifndef KBENCH_CLI_VARIANTS_H
#define KBENCH_CLI_VARIANTS_H

#include "run/sides/side.h"

/* The list that -f gave, in our own names. It prints and exits for "help", or a bad name. */
const char *variants_read(const char *given, const struct catalog *suites);

#endif /* KBENCH_CLI_VARIANTS_H */
