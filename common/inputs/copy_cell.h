/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KBENCH_COPY_CELL_H
#define KBENCH_COPY_CELL_H

#include <kbench/copy.h>

/* One replay of a mix of sizes. */
struct kb_mix {
	u32 ops;
	u32 largest;
	u64 bytes;
};

/* @sizes, if not NULL, gets the size of each operation, ascending. */
void kb_mix_deal(const struct kb_cell *cell, struct kb_mix *mix, u32 *sizes);
/* dst - src in a resolved cell that overlaps; otherwise 0. */
long kb_overlap_shift(const struct kb_cell *cell);

#endif /* KBENCH_COPY_CELL_H */
