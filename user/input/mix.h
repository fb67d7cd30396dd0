/* SPDX-License-Identifier: GPL-2.0-only */
/* A mix is a distribution of sizes that a suite replays. This is what its readers share. */
#ifndef KBENCH_INPUT_MIX_H
#define KBENCH_INPUT_MIX_H

#include "input/parse.h"

#define DIGITS	"0123456789"

/* @count operations, of @low to @high bytes. */
struct bucket {
	u32 low, high, count;
};

struct mix {
	struct bucket *at;
	size_t nr;
	/* How the file was read, for the summary. */
	const char *source;
	/* The line that is being read, for an error. */
	size_t line;
};

/* mix.c */
int mix_add(struct mix *mix, u64 low, u64 high, u64 count);
/* Cut the next line off *@text, which is NULL after the last. */
char *mix_next_line(struct mix *mix, char **text);

/* columns.c */

/* What a column's name says about its contents. */
struct column_role {
	/* How well the name fits a size and a count: 0 is not at all, and more is better. */
	int size, count;
	/* It names a total, a time or the like, so it must not be taken for a count by default. */
	bool other;
	/* The unit that it names, in bytes, or 0. */
	u64 unit;
	/* A unit that it names which cannot be converted to bytes, such as "pages"; or NULL. */
	const char *bad_unit;
};

struct column_role column_role(const char *name);
/* Set *@unit for sizes that are called @name, if that says so. */
int column_unit(const char *name, u64 *unit);
/* The indices of the size and the count among @names, or -1. A tie is an error. */
int columns_choose(char *const *names, size_t nr, int *size, int *count);

/* rows.c */
struct text_row {
	char **at;
	/* The number of fields, without the empty ones at the end (@nr) and with them (@width). */
	size_t nr, width;
	char separator;
	bool quoted;
};

/*
 * What all rows of a table have in common. A table without a header is read by these clues. In each
 * comment, "it" is every row.
 */
struct rows_shape {
	/* It is one number with thousands separators, or could be. */
	bool grouped;
	/* It is laid out as uniq -c does. */
	bool uniq;
	/* It starts with its own number, from 0 or 1. */
	bool numbered;
	/* It starts with a multiple of 8, as sizes often do and thousands seldom. */
	bool aligned;
	/* It ends with a space, as in R's table(), which prints the sizes above the counts. */
	bool padded;
	/* It starts with a larger number than the row before. */
	bool rising;
	size_t rows;
	/* How many rows have a multiple of 8 as their first field, and as their second. */
	size_t eights[2];
};

/* Split @line in place. With @gaps, it takes two spaces or more to separate fields. */
void row_split(char *line, struct text_row *row, bool gaps);
bool row_is_decoration(const char *line);
struct rows_shape rows_shape(const char *text);
bool field_is_unit(const char *text);
int field_number(const char *field, u64 *value);

/* table.c, tracers.c */
int read_table(char *text, struct mix *mix);
bool is_from_tracer(const char *text);
int read_tracer(char *text, struct mix *mix);

#endif /* KBENCH_INPUT_MIX_H */
