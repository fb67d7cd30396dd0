/* SPDX-License-Identifier: GPL-2.0-only */
/* Each command gets its own name as argv[0], and returns an exit status. */
#ifndef KBENCH_CLI_COMMANDS_H
#define KBENCH_CLI_COMMANDS_H

#define LIMITS_HELP \
	"Limits: 2^24 bits, 1 GiB a buffer, 100,000 results a run, 256 MiB a result file."

struct options;
/* The options that "kbench SUITE" has beyond those of every command that measures. */
void run_add_options(struct options *options);

int command_run(int argc, char **argv);
int command_ipc(int argc, char **argv);
int command_stat(int argc, char **argv);
int command_compare(int argc, char **argv);
int command_report(int argc, char **argv);
int command_list(int argc, char **argv);
int command_info(int argc, char **argv);

/* @status, unless standard output turns out not to have been written. */
int finish_output(int status);

#endif /* KBENCH_CLI_COMMANDS_H */
