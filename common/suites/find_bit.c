// SPDX-License-Identifier: GPL-2.0-only
/* Ways to visit every set bit of a bitmap, in order. */
#include <kbench/bitmap.h>
#include <kbench/copy.h>

static __always_inline void macro_loop(struct kb_scan *scan, unsigned long bits)
{
	unsigned long bit;

	for_each_set_bit(bit, scan->map, bits)
		kb_visit(scan, bit);
}

static __always_inline void any_size_loop(struct kb_scan *scan)
{
	macro_loop(scan, scan->bits);
}

KB_DEFINE_SCAN(run_for_each_set_bit, any_size_loop)

static __always_inline void const_32_loop(struct kb_scan *scan)
{
	macro_loop(scan, 32);
}

KB_DEFINE_SCAN(run_const_32, const_32_loop)

static __always_inline void const_word_loop(struct kb_scan *scan)
{
	macro_loop(scan, BITS_PER_LONG);
}

KB_DEFINE_SCAN(run_const_word, const_word_loop)

static bool fits_32(const struct kb_cell *cell)
{
	return cell->param[KB_BITS] == 32;
}

static bool fits_word(const struct kb_cell *cell)
{
	return cell->param[KB_BITS] == BITS_PER_LONG;
}

static __always_inline void find_next_loop(struct kb_scan *scan)
{
	unsigned long bit = find_next_bit(scan->map, scan->bits, 0);

	while (bit < scan->bits) {
		kb_visit(scan, bit);
		bit = find_next_bit(scan->map, scan->bits, bit + 1);
	}
}

KB_DEFINE_SCAN(run_find_next_bit, find_next_loop)

static __always_inline void test_bit_loop(struct kb_scan *scan)
{
	unsigned long bit;

	for (bit = 0; bit < scan->bits; bit++)
		if (test_bit(bit, scan->map))
			kb_visit(scan, bit);
}

KB_DEFINE_SCAN(run_test_bit, test_bit_loop)

static __always_inline void shift_mask_loop(struct kb_scan *scan)
{
	unsigned long bit;

	for (bit = 0; bit < scan->bits; bit++)
		if (kb_bit(scan->map, bit))
			kb_visit(scan, bit);
}

KB_DEFINE_SCAN(run_shift_mask, shift_mask_loop)

static __always_inline bool take_lowest(struct kb_scan *scan, unsigned long *word,
					unsigned long base)
{
	kb_visit(scan, base + __ffs(*word));
	*word &= *word - 1;
	return *word;
}

/* The word stays in a register, so changes to it during the walk go unseen. */
static __always_inline void walk_word(struct kb_scan *scan, unsigned long word, unsigned long base)
{
	/* Unrolled, since with a called body it is taken branches that cost. */
	while (take_lowest(scan, &word, base) && take_lowest(scan, &word, base) &&
	       take_lowest(scan, &word, base) && take_lowest(scan, &word, base))
		;
}

static __always_inline void word_walk_loop(struct kb_scan *scan)
{
	const unsigned long *word = scan->map, *end = word + scan->bits / BITS_PER_LONG;
	unsigned long rest = scan->bits % BITS_PER_LONG, last;

	for (; word != end; word++) {
		/* A run of empty words is a loop of its own, unrolled likewise. */
		while (!*word) {
			if (++word == end || (!*word && ++word == end))
				goto tail;
		}
		walk_word(scan, *word, (word - scan->map) * BITS_PER_LONG);
	}
tail:
	last = rest ? *end & (BIT(rest) - 1) : 0;
	if (last)
		walk_word(scan, last, scan->bits - rest);
}

KB_DEFINE_SCAN(run_word_walk, word_walk_loop)

static __kb_timed void run_memcpy(struct kb_input *in, unsigned long ops)
{
	struct kb_bitmaps *pool = in->data;
	const unsigned long *map = pool->next;

	for (; ops; ops--) {
		/* The parentheses step round FORTIFY_SOURCE's macro. */
		(memcpy)(pool->scratch, map, BITS_TO_LONGS(pool->bits) * sizeof(long));
		map += pool->stride;
		if (map == pool->end)
			map = pool->first;
	}
	pool->next = map;
}

static int check_copy(struct kb_input *in, const struct kb_variant *variant, u64 *checksum)
{
	struct kb_bitmaps *pool = in->data;
	struct kb_scan scan = { .map = pool->scratch, .bits = pool->bits, .body = KB_BODY_HASH };
	const unsigned long *next = pool->next;
	size_t bytes = BITS_TO_LONGS(pool->bits) * sizeof(long);
	int err;

	memset(pool->scratch, ~*(const u8 *)pool->first, bytes);
	pool->next = pool->first;
	err = kbench_run(in, variant, 1);
	pool->next = next;
	shift_mask_loop(&scan);
	*checksum = scan.hash;
	return err ?: memcmp(pool->scratch, pool->first, bytes) ? -EBADMSG : 0;
}

/* By arithmetic, to share as little as it can with what it judges. */
static void reference(struct kb_scan *scan)
{
	unsigned long word, bit;

	for (bit = 0, word = 0; bit < scan->bits; bit++, word /= 2) {
		if (!(bit % BITS_PER_LONG))
			word = scan->map[bit / BITS_PER_LONG];
		if (word % 2)
			kb_visit(scan, bit);
	}
}

static int check(struct kb_input *in, const struct kb_variant *variant, u64 *checksum)
{
	if (kb_has_task(variant, "copy"))
		return check_copy(in, variant, checksum);
	return kb_bitmap_check(in, variant, reference, checksum);
}

/* Set bits past the end, as real bitmaps may have, for a careless scan to find. */
static int setup(struct kb_input *in)
{
	int err = kb_bitmap_setup(in);
	const struct kb_bitmaps *pool = in->data;
	unsigned long *map;

	if (err || !(pool->bits % BITS_PER_LONG))
		return err;
	for (map = (unsigned long *)pool->first; map != pool->end; map += pool->stride)
		map[pool->bits / BITS_PER_LONG] |= ~0UL << pool->bits % BITS_PER_LONG;
	return 0;
}

static const struct kb_param params[] =
	KB_BITMAP_PARAM_TABLE("1..2048", "1..16M,all", NULL, "even", "call");

static const struct kb_variant variants[] = {
	{
		.name = "for_each_set_bit", .run = run_for_each_set_bit,
		.help = "The kernel's macro",
	}, {
		.name = "find_next_bit", .run = run_find_next_bit,
		.help = "A hand-written loop over find_next_bit()",
	}, {
		.name = "test_bit", .run = run_test_bit,
		.help = "test_bit() on every bit",
	}, {
		.name = "word_walk", .run = run_word_walk,
		.help = "Keep the word in a register and clear its lowest bit",
	}, {
		.name = "memcpy", .run = run_memcpy, .task = "copy", .caveat = KB_COPY_CAVEAT,
		.help = "A copy of the same bitmap, for scale",
	}, {
		.name = "shift_mask", .run = run_shift_mask, .on_request = true,
		.help = "A shift and a mask for every bit",
	}, {
		.name = "const_32", .run = run_const_32, .fits = fits_32, .on_request = true,
		.help = "for_each_set_bit, inlined for a constant 32 bits",
	}, {
		.name = "const_word", .run = run_const_word, .fits = fits_word, .on_request = true,
		.help = "for_each_set_bit, inlined for a constant BITS_PER_LONG",
	},
};

const struct kb_suite kb_suite_find_bit = {
	.name = "find_bit",
	.help = "Loops that visit every set bit of a bitmap",
	.params = params,
	.nr_params = ARRAY_SIZE(params),
	.extras = "pattern=random bits=2048 set=32,256,1024,1536,1920",
	.variants = variants,
	.nr_variants = ARRAY_SIZE(variants),
	.resolve = kb_bitmap_resolve,
	.shrink = kb_bitmap_shrink,
	.setup = setup,
	.check = check,
	.corners = KB_BITMAP_CORNERS,
	.unit = "bit",
};
