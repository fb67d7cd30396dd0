// SPDX-License-Identifier: GPL-2.0-only
/* Runs of bits, as allocators of DMA addresses, CMA pages and interrupts use them. */
#include <kbench/operation.h>
#include <linux/bitmap.h>

#define NR_BITS		16384

KBENCH_SIZE(area, "8,64", SZ_1K, .help = "Bits in an area");

static unsigned long *map, *scratch;

/* Half is in use, in runs as long as the area at most. One gap in eight may be large enough. */
KBENCH_SETUP()
{
	unsigned long at, end;

	map = kbench_alloc(kb->in, NR_BITS / BITS_PER_BYTE, KB_HEAP);
	scratch = kbench_alloc(kb->in, NR_BITS / BITS_PER_BYTE, KB_HEAP);
	if (!kb_allocated(map && scratch))
		return;
	for (at = 0; at < NR_BITS; at += kb_below(kb_below(8) ? area : 2 * area))
		for (end = min(at + 1 + kb_below(area), (unsigned long)NR_BITS); at < end; at++)
			__set_bit(at, map);
}

static unsigned long search_bit_by_bit(unsigned long at)
{
	unsigned long nr_clear;

	for (nr_clear = 0; at < NR_BITS && nr_clear < area; at++)
		nr_clear = test_bit(at, map) ? 0 : nr_clear + 1;
	return nr_clear == area ? at - area : NR_BITS;
}

KBENCH_OP(find_zero_area, "bitmap_find_next_zero_area() from a random bit of a fragmented map")
{
	unsigned long start = kb_below(NR_BITS);
	unsigned long found = bitmap_find_next_zero_area(map, NR_BITS, start, area, 0);

	kb_keep(found);
	/* Any answer from the size up means that there is none. */
	kb_verify(min_t(unsigned long, found, NR_BITS) == search_bit_by_bit(start));
}

KBENCH_OP(set_clear_area, "bitmap_set() and bitmap_clear() at a random bit")
{
	unsigned long start = kb_below(NR_BITS - area);

	bitmap_set(scratch, start, area);
	kb_verify(find_first_bit(scratch, NR_BITS) == start &&
		  find_last_bit(scratch, NR_BITS) == start + area - 1 &&
		  bitmap_weight(scratch, NR_BITS) == area);
	bitmap_clear(scratch, start, area);
	kb_verify(bitmap_empty(scratch, NR_BITS));
}
