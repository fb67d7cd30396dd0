/* SPDX-License-Identifier: GPL-2.0-only */
/* The input of suites that search bitmaps. */
#ifndef KBENCH_BITMAP_H
#define KBENCH_BITMAP_H

#include <kbench/contract.h>

#define KB_MAX_BITS	(1UL << 24)
/* Around the ends of words, and with a partial last word in small and large bitmaps. */
#define KB_BITMAP_CORNERS \
	"bits=1,2,31,32,33,63,64,65,128,191,200,1001,4159,262189 set=1 pattern=even"

enum { KB_BITS, KB_SET, KB_DENSITY, KB_MASK, KB_PATTERN, KB_POOL, KB_BODY, KB_BITMAP_PARAMS };
enum { KB_PATTERN_EVEN, KB_PATTERN_RANDOM, KB_PATTERN_CLUSTERED, KB_PATTERN_MASK };
enum kb_body { KB_BODY_CALL, KB_BODY_INLINE, KB_BODY_HASH };

/* The parameters of a bitmap suite, with its own default sweeps. */
#define KB_BITMAP_PARAM_TABLE(bits, set, density, pattern, body) {		\
	[KB_BITS] = { .name = "bits", .help = "Size of the bitmap",		\
		.min = 1, .max = KB_MAX_BITS, .sweep = (bits),			\
		.optional = true },						\
	[KB_SET] = { .name = "set", .help = "Bits that are set",		\
		.max = KB_MAX_BITS, .names = "all", .sweep = (set),		\
		.optional = true, .replaces = BIT(KB_DENSITY),			\
		.role = KBENCH_ROLE_AXIS, .share_of = "bits" },			\
	[KB_DENSITY] = { .name = "density",					\
		.help = "Per cent of the bits that are set",			\
		.kind = KBENCH_KIND_PERCENT, .max = 100 * KB_PERCENT,		\
		.sweep = (density), .optional = true,				\
		.replaces = BIT(KB_SET) },					\
	[KB_MASK] = { .name = "mask", .kind = KBENCH_KIND_MASK,			\
		.help = "The bitmap itself: 0-3,8 or 0x10f or @FILE",		\
		.optional = true,						\
		.replaces = BIT(KB_BITS) | BIT(KB_SET) | BIT(KB_DENSITY) |	\
			    BIT(KB_PATTERN) },					\
	[KB_PATTERN] = { .name = "pattern", .help = "Where the set bits lie",	\
		.kind = KBENCH_KIND_CHOICE, .max = KB_PATTERN_MASK,		\
		.names = "even,random,clustered,mask", .sweep = (pattern),	\
		.optional = true },						\
	[KB_POOL] = { .name = "pool",						\
		.help = "Bitmaps used in turn; with 1, branches are predictable", \
		.min = 1, .max = 1 << 20, .names = "auto", .sweep = "auto" },	\
	[KB_BODY] = { .name = "body",						\
		.help = "The work for each bit, a call or an inline add",	\
		.kind = KBENCH_KIND_CHOICE, .max = KB_BODY_INLINE,		\
		.names = "call,inline", .sweep = (body) },			\
}

/**
 * struct kb_bitmaps - a pool of bitmaps of one size and weight
 * @first: the first bitmap
 * @end: just past the last
 * @next: the one for the next operation
 * @stride: words from one bitmap to the next
 * @bits: the size of each
 * @set: the weight of each
 * @body: what to do with a bit
 * @other: a second operand, with half of its bits set
 * @scratch: room for a copy of one bitmap
 * @result: what the body made of the bits
 */
struct kb_bitmaps {
	const unsigned long *first;
	const unsigned long *end;
	const unsigned long *next;
	unsigned long stride;
	unsigned long bits;
	unsigned long set;
	enum kb_body body;
	const unsigned long *other;
	unsigned long *scratch;
	u64 result;
};

/**
 * struct kb_scan - one operation on one bitmap
 * @map: the bitmap; what lies past its last bit is undefined
 * @other: the second operand
 * @bits: the size of both
 * @set: the weight of @map
 * @body: for kb_visit()
 * @sum: for kb_visit()
 * @hash: for kb_visit()
 */
struct kb_scan {
	const unsigned long *map;
	const unsigned long *other;
	unsigned long bits;
	unsigned long set;
	enum kb_body body;
	unsigned long sum;
	u64 hash;
};

/* The body of every loop: the compiler can neither drop it nor make it a cmov. */
static __always_inline void kb_visit(struct kb_scan *scan, unsigned long bit)
{
	if (scan->body == KB_BODY_CALL) {
		scan->sum = kbench_body(scan->sum, bit);
	} else if (scan->body == KB_BODY_INLINE) {
		scan->sum += bit;
		kb_opaque(scan->sum);
	} else {
		scan->hash = kb_hash(scan->hash, bit);
	}
}

/* One bit, read in the plainest way: for references. */
static __always_inline bool kb_bit(const unsigned long *map, unsigned long bit)
{
	return map[bit / BITS_PER_LONG] >> bit % BITS_PER_LONG & 1;
}

#define __KB_SCAN_LOOP(name, loop, how)						\
static __kb_timed void name(struct kb_bitmaps *pool, unsigned long ops)		\
{										\
	struct kb_scan scan = {							\
		.map = pool->next, .other = pool->other, .bits = pool->bits,	\
		.set = pool->set, .body = (how),				\
	};									\
										\
	for (; ops; ops--) {							\
		loop(&scan);							\
		scan.map += pool->stride;					\
		if (scan.map == pool->end)					\
			scan.map = pool->first;					\
		kb_opaque(scan.map);						\
	}									\
	pool->next = scan.map;							\
	pool->result = scan.sum + scan.hash;					\
}

/**
 * KB_DEFINE_SCAN() - make a variant's run() out of one scan
 * @name: the function to define
 * @loop: an inline function that takes a &struct kb_scan, and calls kb_visit()
 *	for each bit that it finds
 *
 * The one @loop is compiled with each body, and with the hash that checks it.
 */
#define KB_DEFINE_SCAN(name, loop)						\
__KB_SCAN_LOOP(name##_call, loop, KB_BODY_CALL)					\
__KB_SCAN_LOOP(name##_inline, loop, KB_BODY_INLINE)				\
__KB_SCAN_LOOP(name##_hash, loop, KB_BODY_HASH)					\
static void name(struct kb_input *in, unsigned long ops)			\
{										\
	struct kb_bitmaps *pool = in->data;					\
										\
	if (pool->body == KB_BODY_CALL)						\
		name##_call(pool, ops);						\
	else if (pool->body == KB_BODY_INLINE)					\
		name##_inline(pool, ops);					\
	else									\
		name##_hash(pool, ops);						\
}

int kb_bitmap_resolve(struct kb_cell *cell, const char **why);
u64 kb_bitmap_shrink(struct kb_cell *cell);
int kb_bitmap_setup(struct kb_input *in);
int kb_bitmap_check(struct kb_input *in, const struct kb_variant *variant,
		    void (*reference)(struct kb_scan *scan), u64 *checksum);

#endif /* KBENCH_BITMAP_H */
