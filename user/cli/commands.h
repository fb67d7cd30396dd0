/* SPDX-License-Identifier: GPL-2.0-only */
/* The commands. Each gets its own name as argv[0], and returns an exit status. */
#ifndef KBENCH_CLI_COMMANDS_H
#define KBENCH_CLI_COMMANDS_H

#define LIMITS_HELP \
	"Limits: 2^24 bits, 1 GiB a buffer, 100,000 results a run, 256 MiB a result file."

int command_run(int argc, char **argv);
int command_ipc(int argc, char **argv);
int command_stat(int argc, char **argv);
int command_compare(int argc, char **argv);
int command_history(int argc, char **argv);
int command_report(int argc, char **argv);
int command_list(int argc, char **argv);
int command_info(int argc, char **argv);

#endif /* KBENCH_CLI_COMMANDS_H */
