/* SPDX-License-Identifier: GPL-2.0-only */
/* Aligned columns that break into panels when they outgrow the page. */
#ifndef KBENCH_GRID_H
#define KBENCH_GRID_H

#include <kbench/platform.h>

struct column {
	/* Neighbours with the same pointer here share it, and stay in one panel. */
	const char *group;
	const char *title;
	/* Every panel repeats it. */
	bool is_key;
	bool to_left;
	/* Each entry ends in a mark or a space, which hangs outside the title. */
	bool is_marked;
	/* One for each row, or NULL. A panel leaves out rows that are empty in it. */
	const char **entries;
	int width;
};

struct grid {
	struct column *columns;
	size_t nr_columns, nr_rows;
};

/* Returns the new column's entries. */
const char **grid_add(struct grid *grid, struct column column);
/* What it would take as one panel. */
int grid_width(struct grid *grid);
void grid_print(FILE *out, struct grid *grid, int width);

#endif /* KBENCH_GRID_H */
