/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Text tables. Start with "struct table table = { .nr_rows = N }", fill the entries of each column
 * that table_add() returns, and call table_print(). A column with no entry is left out. A table
 * that is too wide is split into panels, which are printed one below the other.
 */
#ifndef KBENCH_REPORT_TEXT_TABLE_H
#define KBENCH_REPORT_TEXT_TABLE_H

#include <kbench/platform.h>

struct column {
	/* A second title. Neighbours with the same pointer share it, and stay in one panel. */
	const char *group;
	const char *title;
	/* It names the rows, so every panel repeats it. Such columns come first. */
	bool is_key;
	bool to_left;
	/* Each entry ends in a mark or a space, which hangs outside the title. */
	bool is_marked;
	/* It is left out if that saves a panel. The last such columns go first. */
	bool is_optional;
	/* One for each row; NULL prints as "-". A panel leaves out rows that are empty in it. */
	const char **entries;
	int width;
};

struct table {
	struct column *columns;
	size_t nr_columns, nr_rows;
	/* Optional: for each row NULL, or a line to print above it, outside the columns. */
	const char **captions;
};

/* Returns the new column's entries. */
const char **table_add(struct table *table, struct column column);
/* The width that the table would have as a single panel. */
int table_width(struct table *table);
void table_print(FILE *out, struct table *table, int width);

#endif /* KBENCH_REPORT_TEXT_TABLE_H */
