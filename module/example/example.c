// SPDX-License-Identifier: GPL-2.0-only
/* A candidate for find_next_bit(), timed beside the kernel's by "kbench find_bit". */
#include <kbench/candidate.h>

/* Out of line like the kernel's, so that both pay for a call. */
static __kb_timed unsigned long my_find_next_bit(const unsigned long *map,
						 unsigned long bits, unsigned long from)
{
	/* In a dense map the very next bit is set, and a branch can guess that. */
	if (from < bits && kb_bit(map, from))
		return from;

	for (; from < bits; from = (from | (BITS_PER_LONG - 1)) + 1) {
		unsigned long word = map[from / BITS_PER_LONG] >> from % BITS_PER_LONG;

		if (word)
			return min(from + __ffs(word), bits);
	}
	return bits;
}

static __always_inline void my_loop(struct kb_scan *scan)
{
	unsigned long bit;

	for (bit = 0; (bit = my_find_next_bit(scan->map, scan->bits, bit)) < scan->bits; bit++)
		kb_visit(scan, bit);
}

KB_DEFINE_SCAN(my_run, my_loop)

static const struct kb_variant my_variant = {
	.name = "my_next_bit",
	.help = "An example of a candidate",
	.run = my_run,
};

module_kbench_variant("find_bit", my_variant);

MODULE_DESCRIPTION("An example of a kbench candidate");
MODULE_LICENSE("GPL");
