/* SPDX-License-Identifier: GPL-2.0-only */
/* The tables of one suite on a terminal. */
#ifndef KBENCH_REPORT_TEXT_SUITE_TABLES_H
#define KBENCH_REPORT_TEXT_SUITE_TABLES_H

#include "report/metrics.h"

struct layout {
	FILE *out;
	const struct sheet *sheet;
	struct metrics metrics;
	/* Every row and every metric, however long that is. */
	bool verbose;

	/* What was printed: how many times, and each kind of mark once. */
	size_t shown;
	char marks[8];
	bool shows_outsiders;
	/* The winners in the map, and the letter that stands for each. */
	struct names winners;
	char initials['Z' - 'A' + 2];
};

void layout_print(struct layout *layout);

#endif /* KBENCH_REPORT_TEXT_SUITE_TABLES_H */
