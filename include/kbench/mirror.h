/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The kernel's vocabulary, for the tool. The bit helpers have the shape of the
 * kernel's, because shape is what is timed: a search is a call unless the size
 * is a constant of one word, and test_bit() is "bt" on x86.
 */
#ifndef KBENCH_MIRROR_H
#define KBENCH_MIRROR_H

#include <errno.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef unsigned long long u64;

#undef __always_inline
#define __always_inline		inline __attribute__((__always_inline__))
#define noinline		__attribute__((__noinline__))
#define __aligned(bytes)	__attribute__((__aligned__(bytes)))
#define __packed		__attribute__((__packed__))
#define __printf(fmt, args)	__attribute__((__format__(printf, fmt, args)))
#define __noreturn		__attribute__((__noreturn__))
#define __maybe_unused		__attribute__((__unused__))
#define notrace

#define U32_MAX			UINT32_MAX
#define U64_MAX			(~0ULL)
#define BIT(n)			(1UL << (n))
#define BITS_PER_LONG		(__SIZEOF_LONG__ * 8)
#define ARRAY_SIZE(array)	(sizeof(array) / sizeof(*(array)))
#define DIV_ROUND_UP(n, d)	(((n) + (d) - 1) / (d))
#define BITS_TO_LONGS(bits)	DIV_ROUND_UP(bits, BITS_PER_LONG)
#define ALIGN(x, to)		(((x) + (to) - 1) & ~((typeof(x))(to) - 1))
#define PTR_ALIGN(p, to)	((typeof(p))ALIGN((unsigned long)(p), to))
#define min_t(type, a, b)	({ type _a = (a), _b = (b); _a < _b ? _a : _b; })
#define max_t(type, a, b)	({ type _c = (a), _d = (b); _c > _d ? _c : _d; })
#define clamp_t(type, x, lo, hi) min_t(type, max_t(type, x, lo), hi)
#define div64_u64(n, d)		((u64)(n) / (u64)(d))
#define __ffs(word)		((unsigned long)__builtin_ctzl(word))
#define hweight_long(word)	((unsigned long)__builtin_popcountl(word))

#define EXPORT_SYMBOL_GPL(symbol) extern typeof(symbol) symbol

/* Found at run time, before any input is built. */
extern unsigned long kb_page_size, kb_cache_line, nr_cpu_ids;

unsigned long mirror_next(const unsigned long *map, unsigned long bits,
			  unsigned long from);
unsigned long find_next_zero_bit(const unsigned long *map, unsigned long bits,
				 unsigned long from);
unsigned long find_next_and_bit(const unsigned long *a, const unsigned long *b,
				unsigned long bits, unsigned long from);
unsigned long find_next_andnot_bit(const unsigned long *a, const unsigned long *b,
				   unsigned long bits, unsigned long from);
unsigned long find_next_or_bit(const unsigned long *a, const unsigned long *b,
			       unsigned long bits, unsigned long from);
unsigned long find_first_bit(const unsigned long *map, unsigned long bits);
unsigned long find_first_zero_bit(const unsigned long *map, unsigned long bits);
unsigned long find_first_and_bit(const unsigned long *a, const unsigned long *b,
				 unsigned long bits);
unsigned long find_last_bit(const unsigned long *map, unsigned long bits);
unsigned long find_nth_bit(const unsigned long *map, unsigned long bits,
			   unsigned long n);
unsigned int bitmap_weight(const unsigned long *map, unsigned int bits);

static __always_inline unsigned long
find_next_bit(const unsigned long *map, unsigned long bits, unsigned long from)
{
	unsigned long left;

	if (!__builtin_constant_p(bits) || !bits || bits > BITS_PER_LONG)
		return mirror_next(map, bits, from);
	if (from >= bits)
		return bits;
	left = *map & (~0UL << from) & (~0UL >> (BITS_PER_LONG - bits));
	return left ? __ffs(left) : bits;
}

static __always_inline bool test_bit(unsigned long bit, const unsigned long *map)
{
#ifdef __x86_64__
	bool carry;

	asm volatile("btq %[bit], %[word]" : "=@ccc" (carry)
		     : [word] "m" (*map), [bit] "r" (bit) : "memory");
	return carry;
#else
	return __atomic_load_n(&map[bit / BITS_PER_LONG], __ATOMIC_RELAXED) >>
	       (bit % BITS_PER_LONG) & 1;
#endif
}

#define mirror_each(bit, bits, search) \
	for ((bit) = 0; ((bit) = (search)) < (bits); (bit)++)

#define for_each_set_bit(bit, map, bits) \
	mirror_each(bit, bits, find_next_bit(map, bits, bit))
#define for_each_clear_bit(bit, map, bits) \
	mirror_each(bit, bits, find_next_zero_bit(map, bits, bit))
#define for_each_or_bit(bit, a, b, bits) \
	mirror_each(bit, bits, find_next_or_bit(a, b, bits, bit))

#define mirror_each_range(first, end, map, bits, find_first, find_end)	\
	for ((first) = 0;						\
	     (first) = find_first(map, bits, first),			\
	     (end) = find_end(map, bits, (first) + 1), (first) < (bits);\
	     (first) = (end) + 1)

#define for_each_set_bitrange(first, end, map, bits) \
	mirror_each_range(first, end, map, bits, find_next_bit, find_next_zero_bit)
#define for_each_clear_bitrange(first, end, map, bits) \
	mirror_each_range(first, end, map, bits, find_next_zero_bit, find_next_bit)

/* The next bit from @from on a walk that began at @start, or @bits. */
static __always_inline unsigned long
mirror_wrap(const unsigned long *map, unsigned long bits, unsigned long start,
	    unsigned long from, bool wrapped)
{
	if (!wrapped) {
		from = find_next_bit(map, bits, from);
		if (from < bits)
			return from;
		from = 0;
	}
	from = find_next_bit(map, start, from);
	return from < start ? from : bits;
}

#define for_each_set_bit_wrap(bit, map, bits, start)			\
	for ((bit) = mirror_wrap(map, bits, start, start, false);	\
	     (bit) < (bits);						\
	     (bit) = mirror_wrap(map, bits, start, (bit) + 1, (bit) < (start)))

#endif /* KBENCH_MIRROR_H */
