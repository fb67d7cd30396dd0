/* SPDX-License-Identifier: GPL-2.0-only */
/* A report sorted into blocks of cells, for tables, answers and charts. */
#ifndef KBENCH_SHEET_H
#define KBENCH_SHEET_H

#include "measure/result.h"

enum { SIDE_KERNEL, SIDE_USER, NR_SIDES };
extern const char *const side_names[NR_SIDES];

struct names {
	const char **at;
	size_t nr;
};

/* One cell, with all of its results. */
struct line {
	const struct result **results;
	size_t nr;
};

/* The cells of one suite whose words agree, in the order of their numbers. */
struct block {
	const char *suite;
	struct line *lines;
	size_t nr;
	struct names variants;
	/* The parameters that vary, and as text those that do not. */
	struct names axes;
	const char *fixed;
	/* Only the words, as in "even, call". */
	const char *label;
	bool has_side[NR_SIDES];
};

struct sheet {
	struct block *blocks;
	size_t nr;
};

/* The lines of a block that differ in one parameter only. */
struct path {
	const struct line **lines;
	size_t nr;
	bool is_density;
};

#define line_params(line)	(&(line)->results[0]->params)

/* Where @name stands; it is added if it is new. */
size_t names_add(struct names *names, const char *name);
/* A parameter's name, short enough to head a column. */
const char *axis_title(const char *name);
void sheet_build(struct sheet *sheet, const struct result *results, size_t nr);
/* NULL if the cell has no such result. */
const struct result *line_find(const struct line *line, const char *variant, int side);

double line_number(const struct line *line, const char *name);
/* Along the density of the largest bitmap, or along the size at the first offsets. */
struct path block_path(const struct block *block);

/* How many times longer @b takes than @a, at equal clock rate. */
double result_ratio(const struct result *a, const struct result *b);
/* Whether @b takes over @factor times as long as @a, beyond doubt and by @margin. */
bool result_exceeds(const struct result *b, const struct result *a, double factor, double margin);
/* Whether @a is faster beyond doubt, and by enough to matter. */
bool result_beats(const struct result *a, const struct result *b);
/* The fastest of those that compete with @result in its cell; NULL if none does. */
const struct result *line_best_rival(const struct line *line, const struct result *result);
/* Whether it beats every one of them, and there is one. */
bool line_is_winner(const struct line *line, const struct result *result);

/* answer.c: the sentences that close a table */
void print_answer(FILE *out, const struct sheet *sheet, const char *suite);

#endif /* KBENCH_SHEET_H */
