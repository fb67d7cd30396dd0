/* SPDX-License-Identifier: GPL-2.0-only */
/* One table gives a command its parser and its --help. Bad usage ends the process. */
#ifndef KBENCH_CLI_OPTIONS_H
#define KBENCH_CLI_OPTIONS_H

#include "base/fields.h"

struct option_spec {
	const char *name;
	char letter;
	/*
	 * NULL for a flag. A "LIST" that is given twice is joined, and each
	 * "KEY=VALUE" becomes a field of its own.
	 */
	const char *argument;
	/* NULL for an option that --help leaves out. */
	const char *help;
};

/* A command that people want, without the leading "kbench", and what it is for. */
struct example {
	const char *command, *purpose;
};

#define MAX_EXAMPLES	4

struct options {
	/* For --help: what follows "usage: kbench", and the text above and below the options. */
	const char *usage, *summary, *footer;
	/* They come before the options. */
	struct example examples[MAX_EXAMPLES];
	/* Options end at the first operand. */
	bool in_order;
	bool takes_operands;

	struct option_spec *specs;
	size_t nr;
	struct fields given;
	char **operands;
	int nr_operands;
};

void examples_print(FILE *out, const struct example *examples);

/* An option whose name is taken is left out. One whose letter is taken loses the letter. */
void options_add(struct options *options, const struct option_spec *specs, size_t nr);
/* options_parse() does this last, unless it has been done. */
void options_add_help(struct options *options);
void options_parse(struct options *options, int argc, char **argv);

/* NULL if it was not given. */
const char *option_text(const struct options *options, const char *name);
u64 option_number(const struct options *options, const char *name, u64 min, u64 max, u64 otherwise);
double option_real(const struct options *options, const char *name, const char *suffix, double min,
		   double max, double otherwise);
/* The index of its value in @names; the first is the default. */
int option_choice(const struct options *options, const char *name, const char *names);
/* Report failure() against the option. */
__noreturn void option_reject(const struct options *options, const char *name);

#endif /* KBENCH_CLI_OPTIONS_H */
