/* SPDX-License-Identifier: GPL-2.0-only */
/* A plan is the list of cells and variants that a run will time, made from what the user asked. */
#ifndef KBENCH_RUN_PLAN_H
#define KBENCH_RUN_PLAN_H

#include "input/parse.h"
#include "run/sides/side.h"

struct plan_request {
	/* The text given for each parameter, by its name. */
	struct fields given;
	/* A list of variants, or NULL for the default ones. */
	const char *variants;
	/* Numbers that have names on this machine. */
	const struct fields *words;
	/* The sides that can validate cells, in order of preference. A NULL ends the list. */
	struct side *const *sides;
	/* How many of them will measure, since each makes a result. */
	size_t nr_measuring;
	/* Plan only the few cells that each suite names for "kbench costs". */
	bool costs;
	/* Every cell gets the parameter cache=cold. */
	bool cold;
};

struct plan_cell {
	const struct suite *suite;
	struct kb_cell cell;
	/* As a result shows them. */
	struct fields params;
};

/* One variant in one cell. The items of a cell are adjacent. */
struct plan_item {
	const struct plan_cell *cell;
	const struct variant *variant;
};

struct plan {
	struct plan_item *items;
	size_t nr;
	/* Corner cases, whose answers are checked in every run. They are never timed. */
	struct plan_item *corners;
	size_t nr_corners;
	/* Masks and mixes so far. Several suites may ask for one, and a pipe is read once. */
	struct plan_pairs {
		u32 kind;
		const char *text;
		struct pairs pairs;
	} *read;
	size_t nr_read;
};

/*
 * Add a suite's items. An error leaves a failure(). It is bad usage, but for -ENODEV:
 * none of the suite's default cells can run on this machine.
 */
int plan_add(struct plan *plan, const struct suite *suite, const struct plan_request *request);
/* Whether the list @variants, as -f takes it, selects @variant of @suite. */
bool plan_selects(const char *variants, const struct suite *suite, const struct variant *variant);
/* The option that stands for a parameter, without its dashes. */
char *param_option(const struct kb_param *param);

#endif /* KBENCH_RUN_PLAN_H */
