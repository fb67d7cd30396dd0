/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KBENCH_CLI_VARIANTS_H
#define KBENCH_CLI_VARIANTS_H

#include "run/sides/side.h"

/* The list that -f gave, in our own names. It prints and exits for "help", or a bad name. */
const char *variants_read(const char *given, const struct catalog *suites);
/* Either side may be NULL. */
void variants_print(const struct suite *suite, const struct side *kernel, const struct side *user);

#endif /* KBENCH_CLI_VARIANTS_H */
