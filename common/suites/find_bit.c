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

/* Walk from @word to the end of the bitmap. */
static __always_inline void walk_words(struct kb_scan *scan, const unsigned long *word)
{
	const unsigned long *end = scan->map + scan->bits / BITS_PER_LONG;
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

static __always_inline void word_walk_loop(struct kb_scan *scan)
{
	walk_words(scan, scan->map);
}

KB_DEFINE_SCAN(run_word_walk, word_walk_loop)

/* Walk the words from @first that have a bit in @summary. None of them may be empty. */
static __always_inline void walk_summary(struct kb_scan *scan, const unsigned long *first,
					 unsigned long summary)
{
	for (; summary; summary &= summary - 1) {
		const unsigned long *word = first + __ffs(summary);

		walk_word(scan, *word, (word - scan->map) * BITS_PER_LONG);
	}
}

#define BLOCK_WORDS	8

/* One branch skips a block of empty words, and none is spent on which word of a block is not. */
static __always_inline void walk_blocks(struct kb_scan *scan, const unsigned long *w)
{
	const unsigned long *end = scan->map + (scan->bits / BITS_PER_LONG & -BLOCK_WORDS);

	for (; w != end; w += BLOCK_WORDS) {
		if (__builtin_expect(!(w[0] | w[1] | w[2] | w[3] | w[4] | w[5] | w[6] | w[7]), 1))
			continue;
		/* Read them again, so that the test above need not keep them. */
		kb_opaque(w);
		walk_summary(scan, w, !!w[0] << 0 | !!w[1] << 1 | !!w[2] << 2 | !!w[3] << 3 |
				      !!w[4] << 4 | !!w[5] << 5 | !!w[6] << 6 | !!w[7] << 7);
	}
	walk_words(scan, w);
}

static __always_inline void block_walk_loop(struct kb_scan *scan)
{
	walk_blocks(scan, scan->map);
}

KB_DEFINE_SCAN(run_block_walk, block_walk_loop)

/* Fewer words do not repay the cost of getting the FPU. */
#define VECTOR_LEAST_WORDS	256
/* Words that are summarised each time the FPU is held. */
#define VECTOR_MOST_WORDS	2048

#ifdef __x86_64__
/*
 * A bit for each of 32 words that is not zero. A saturating pack never turns a
 * value into zero, so three rounds of them leave a byte for each word. They work
 * in each half of a register apart, which the two shuffles undo.
 */
static __always_inline u32 summarise_32(const unsigned long *words)
{
	static const u8 interleave[32] __aligned(32) = {
		0, 1, 8, 9, 2, 3, 10, 11, 4, 5, 12, 13, 6, 7, 14, 15,
		0, 1, 8, 9, 2, 3, 10, 11, 4, 5, 12, 13, 6, 7, 14, 15,
	};
	u32 empty;

	asm volatile("vmovdqu (%[w]), %%ymm0; vpackssdw 32(%[w]), %%ymm0, %%ymm0\n"
		     "vmovdqu 64(%[w]), %%ymm1; vpackssdw 96(%[w]), %%ymm1, %%ymm1\n"
		     "vmovdqu 128(%[w]), %%ymm2; vpackssdw 160(%[w]), %%ymm2, %%ymm2\n"
		     "vmovdqu 192(%[w]), %%ymm3; vpackssdw 224(%[w]), %%ymm3, %%ymm3\n"
		     "vpackssdw %%ymm1, %%ymm0, %%ymm0; vpackssdw %%ymm3, %%ymm2, %%ymm2\n"
		     "vpacksswb %%ymm2, %%ymm0, %%ymm0\n"
		     "vpermq $0xd8, %%ymm0, %%ymm0; vpshufb %[order], %%ymm0, %%ymm0\n"
		     "vpxor %%xmm1, %%xmm1, %%xmm1; vpcmpeqb %%ymm1, %%ymm0, %%ymm0\n"
		     "vpmovmskb %%ymm0, %[empty]"
		     : [empty] "=r" (empty)
		     : [w] "r" (words), [order] "m" (interleave)
		     : KB_VECTOR_CLOBBERS);
	return ~empty;
}

static __always_inline void summarise(const unsigned long *words, unsigned long *summary,
				      unsigned long nr)
{
	kb_vector_begin();
	for (; nr; nr--, words += 64)
		*summary++ = summarise_32(words) | (u64)summarise_32(words + 32) << 32;
	asm volatile("vzeroupper" : : : KB_VECTOR_CLOBBERS);
	kb_vector_end();
}

#define vector_walk_missing	kb_vector_missing
#else
#define summarise(words, summary, nr)	memset(summary, 0, (nr) * sizeof(long))

static const char *vector_walk_missing(void)
{
	return "it is written for x86-64";
}
#endif

/* The FPU is given back before any bit is visited, so that the body may sleep. */
static __always_inline void vector_walk_loop(struct kb_scan *scan)
{
	const unsigned long *word = scan->map, *end = word + scan->bits / BITS_PER_LONG;
	unsigned long summary[VECTOR_MOST_WORDS / BITS_PER_LONG], nr, i;

	while (end - word >= VECTOR_LEAST_WORDS) {
		nr = min_t(unsigned long, end - word, VECTOR_MOST_WORDS) / BITS_PER_LONG;
		summarise(word, summary, nr);
		for (i = 0; i < nr; i++, word += BITS_PER_LONG)
			walk_summary(scan, word, summary[i]);
	}
	walk_blocks(scan, word);
}

KB_DEFINE_SCAN(run_vector_walk, vector_walk_loop)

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

#define SCAN		"a whole scan, with a body for each set bit"
#define SUGGESTS(function)								\
	.purpose = KBENCH_PURPOSE_SUGGESTION, .includes = SCAN,				\
	.caveat = "Safe unless the loop must see bits that change while it runs",	\
	.source = function "() in find_bit.c, in kbench's common/suites"

static const struct kb_variant variants[] = {
	{
		.name = "for_each_set_bit", .run = run_for_each_set_bit,
		.purpose = KBENCH_PURPOSE_QUESTION, .includes = SCAN,
		.help = "The kernel's macro",
	}, {
		.name = "find_next_bit", .run = run_find_next_bit, .includes = SCAN,
		.help = "A hand-written loop over find_next_bit()",
	}, {
		.name = "test_bit", .run = run_test_bit,
		.purpose = KBENCH_PURPOSE_QUESTION, .includes = SCAN,
		.help = "test_bit() on every bit",
	}, {
		.name = "word_walk", .run = run_word_walk, SUGGESTS("walk_words"),
		.help = "Keep each word in a register and clear its lowest bit",
	}, {
		.name = "memcpy", .run = run_memcpy, .task = "copy",
		.purpose = KBENCH_PURPOSE_YARDSTICK, .includes = "the same bitmap",
		.unlike_x86 = KB_COPY_UNLIKE_X86,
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
	}, {
		.name = "block_walk", .run = run_block_walk, .on_request = true,
		SUGGESTS("walk_blocks"),
		.help = "word_walk for sparse bitmaps: skip eight empty words at once",
	}, {
		.name = "vector_walk", .run = run_vector_walk, .on_request = true,
		.missing = vector_walk_missing, .needs_irqs = true,
		SUGGESTS("vector_walk_loop"), .unlike_x86 = KB_VECTOR_UNLIKE_X86,
		.help = "For long, sparse bitmaps: AVX2 finds the words that are not empty",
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
	.plain_input = true,
	.check = check,
	.corners = KB_BITMAP_CORNERS,
	.costs = "bits=2048 set=32 pattern=random -f=for_each_set_bit,word_walk",
	.unit = "bit",
};
