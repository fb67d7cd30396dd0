/* SPDX-License-Identifier: GPL-2.0-only */
/* The parameters of suites, as options of a run. */
#ifndef KBENCH_CLI_PARAMETERS_H
#define KBENCH_CLI_PARAMETERS_H

#include "cli/options.h"
#include "result/catalog.h"

/* Call it after the tool's own options have been added, since those keep their names. */
void parameters_add_options(struct options *options, const struct catalog *suites);
/* The text given for each parameter, by its name, in the suites' own order. */
struct fields parameters_read(const struct options *options, const struct catalog *suites);

#endif /* KBENCH_CLI_PARAMETERS_H */
