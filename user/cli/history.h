/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KBENCH_CLI_HISTORY_H
#define KBENCH_CLI_HISTORY_H

int command_history(int argc, char **argv);

#endif /* KBENCH_CLI_HISTORY_H */
