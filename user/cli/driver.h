/* SPDX-License-Identifier: GPL-2.0-only */
/* The commands that build kernel code, which user/driver and the vm scripts carry out. */
#ifndef KBENCH_CLI_DRIVER_H
#define KBENCH_CLI_DRIVER_H

#include "cli/options.h"

/* All commands, with commas between. main() sets it, so that no user's suite takes their names. */
extern const char *command_names;

/* Where a script such as "vm/bisect" is, or NULL. */
const char *script_path(const char *name);

int command_try(int argc, char **argv);
int command_patch(int argc, char **argv);
int command_cache(int argc, char **argv);
/* For "kbench SUITES --asm". */
int command_asm(const char *suites, const struct options *options);

#endif /* KBENCH_CLI_DRIVER_H */
