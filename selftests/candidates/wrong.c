// SPDX-License-Identifier: GPL-2.0-only
/* A scan that misses bit 0, which a plain sum of the bits would not notice. */
#include <kbench/candidate.h>

static __always_inline void loop(struct kb_scan *scan)
{
	unsigned long bit = 1;

	for_each_set_bit_from(bit, scan->map, scan->bits)
		kb_visit(scan, bit);
}

KB_DEFINE_SCAN(run, loop)

static const struct kb_variant wrong = { .name = "skips_zero", .run = run };

module_kbench_variant("find_bit", wrong);

MODULE_DESCRIPTION("A wrong kbench candidate for tests");
MODULE_LICENSE("GPL");
