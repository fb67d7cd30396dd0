/* SPDX-License-Identifier: GPL-2.0-only */
/* The commands that build kernel code, which the helper under user/libexec carries out. */
#ifndef KBENCH_SCRIPTS_H
#define KBENCH_SCRIPTS_H

/* Where a script such as "vm/bisect" is, or NULL. */
const char *script_path(const char *name);

int command_try(int argc, char **argv);
int command_patch(int argc, char **argv);
/* For "kbench SUITE --asm": argv[0] names the suites. */
int command_asm(int argc, char **argv);

#endif /* KBENCH_SCRIPTS_H */
