// SPDX-License-Identifier: GPL-2.0-only
/* The user side's bit searches: a word at a time and out of line, as in the kernel. */
#include <kbench/platform.h>

enum combine { PLAIN, INVERTED, AND, ANDNOT, OR };

static __always_inline unsigned long fetch(const unsigned long *a, const unsigned long *b,
					   unsigned long word, enum combine how)
{
	if (how == PLAIN || how == INVERTED)
		return how == PLAIN ? a[word] : ~a[word];
	if (how == OR)
		return a[word] | b[word];
	return a[word] & (how == AND ? b[word] : ~b[word]);
}

static __always_inline unsigned long search(const unsigned long *a, const unsigned long *b,
					    unsigned long bits, unsigned long from,
					    enum combine how)
{
	unsigned long word = from / BITS_PER_LONG, found;

	if (__builtin_expect(from >= bits, 0))
		return bits;
	found = fetch(a, b, word, how) & ~0UL << from % BITS_PER_LONG;
	while (!found) {
		if (++word * BITS_PER_LONG >= bits)
			return bits;
		found = fetch(a, b, word, how);
	}
	return min_t(unsigned long, word * BITS_PER_LONG + __ffs(found), bits);
}

__kb_timed unsigned long mirror_next(const unsigned long *map, unsigned long bits,
				     unsigned long from)
{
	return search(map, NULL, bits, from, PLAIN);
}

__kb_timed unsigned long find_next_zero_bit(const unsigned long *map, unsigned long bits,
					    unsigned long from)
{
	return search(map, NULL, bits, from, INVERTED);
}

__kb_timed unsigned long find_next_and_bit(const unsigned long *a, const unsigned long *b,
					   unsigned long bits, unsigned long from)
{
	return search(a, b, bits, from, AND);
}

__kb_timed unsigned long find_next_andnot_bit(const unsigned long *a, const unsigned long *b,
					      unsigned long bits, unsigned long from)
{
	return search(a, b, bits, from, ANDNOT);
}

__kb_timed unsigned long find_next_or_bit(const unsigned long *a, const unsigned long *b,
					  unsigned long bits, unsigned long from)
{
	return search(a, b, bits, from, OR);
}

__kb_timed unsigned long find_first_bit(const unsigned long *map, unsigned long bits)
{
	return search(map, NULL, bits, 0, PLAIN);
}

__kb_timed unsigned long find_first_zero_bit(const unsigned long *map, unsigned long bits)
{
	return search(map, NULL, bits, 0, INVERTED);
}

__kb_timed unsigned long find_first_and_bit(const unsigned long *a, const unsigned long *b,
					    unsigned long bits)
{
	return search(a, b, bits, 0, AND);
}

/* A word of @map, less what lies past @bits. */
static __always_inline unsigned long clipped(const unsigned long *map, unsigned long bits,
					     unsigned long word)
{
	if (word < bits / BITS_PER_LONG)
		return map[word];
	return map[word] & (BIT(bits % BITS_PER_LONG) - 1);
}

__kb_timed unsigned long find_last_bit(const unsigned long *map, unsigned long bits)
{
	unsigned long word = BITS_TO_LONGS(bits), found;

	while (word--) {
		found = clipped(map, bits, word);
		if (found)
			return (word + 1) * BITS_PER_LONG - 1 - __builtin_clzl(found);
	}
	return bits;
}

/* The kernel patches the instruction in; without it this would time libgcc. */
#ifdef __x86_64__
#define __counts_bits	__attribute__((__target__("popcnt")))
#else
#define __counts_bits
#endif

__counts_bits __kb_timed unsigned long find_nth_bit(const unsigned long *map, unsigned long bits,
						    unsigned long n)
{
	unsigned long word, found;

	for (word = 0; word < BITS_TO_LONGS(bits); word++) {
		found = clipped(map, bits, word);
		if (n < hweight_long(found)) {
			while (n--)
				found &= found - 1;
			return word * BITS_PER_LONG + __ffs(found);
		}
		n -= hweight_long(found);
	}
	return bits;
}

__counts_bits __kb_timed unsigned int bitmap_weight(const unsigned long *map, unsigned int bits)
{
	unsigned long word, weight = 0;

	for (word = 0; word < bits / BITS_PER_LONG; word++)
		weight += hweight_long(map[word]);
	return weight + (bits % BITS_PER_LONG ? hweight_long(clipped(map, bits, word)) : 0);
}
