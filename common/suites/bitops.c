// SPDX-License-Identifier: GPL-2.0-only
/*
 * The rest of the family. A "first" or "nth" search is one call; the others
 * walk the whole bitmap. Each variant is a task of its own.
 */
#include <kbench/bitmap.h>

#define DEFINE_OP(name, code)						\
static __always_inline void name##_loop(struct kb_scan *s)		\
{									\
	__maybe_unused unsigned long bit, end;				\
									\
	code;								\
}									\
KB_DEFINE_SCAN(run_##name, name##_loop)

/* A search that no timed loop makes. It is compiled into the check alone. */
#define FINDS_NOTHING(search) \
	({ if (s->body == KB_BODY_HASH && (search) < s->bits) kb_visit(s, ~0UL); })

#define WALK(search) ({								\
	for (bit = 0; (bit = (search)) < s->bits; bit++)			\
		kb_visit(s, bit);						\
	bit = s->bits + 1;							\
	FINDS_NOTHING(search);							\
})
#define RANGES(for_each) \
	({ for_each(bit, end, s->map, s->bits) { kb_visit(s, bit); kb_visit(s, end); } })

static __always_inline void walk_down(struct kb_scan *s)
{
	unsigned long bit, end;

	for (end = s->bits; end; end = bit) {
		bit = find_last_bit(s->map, end);
		if (bit >= end)
			break;
		kb_visit(s, bit);
	}
}

DEFINE_OP(find_first_bit, kb_visit(s, find_first_bit(s->map, s->bits)))
DEFINE_OP(find_first_zero_bit, kb_visit(s, find_first_zero_bit(s->map, s->bits)))
DEFINE_OP(find_next_bit, WALK(find_next_bit(s->map, s->bits, bit)))
DEFINE_OP(find_next_zero_bit, WALK(find_next_zero_bit(s->map, s->bits, bit)))
DEFINE_OP(find_next_and_bit, WALK(find_next_and_bit(s->map, s->other, s->bits, bit)))
DEFINE_OP(find_last_bit, walk_down(s))
DEFINE_OP(for_each_clear_bit,
	  ({ for_each_clear_bit(bit, s->map, s->bits) kb_visit(s, bit); }))
DEFINE_OP(bitmap_weight, kb_visit(s, bitmap_weight(s->map, s->bits)))

static __maybe_unused const char *too_old(void)
{
	return "this kernel lacks it";
}

#ifdef KB_LACKS_BITRANGE
#define run_find_first_and_bit		NULL
#define run_for_each_set_bitrange	NULL
#define run_for_each_clear_bitrange	NULL
#define WITH_BITRANGE			.missing = too_old
#else
DEFINE_OP(find_first_and_bit, kb_visit(s, find_first_and_bit(s->map, s->other, s->bits)))
DEFINE_OP(for_each_set_bitrange, RANGES(for_each_set_bitrange))
DEFINE_OP(for_each_clear_bitrange, RANGES(for_each_clear_bitrange))
#define WITH_BITRANGE
#endif

#ifdef KB_LACKS_BIT_WRAP
#define run_find_next_andnot_bit	NULL
#define run_find_nth_bit		NULL
#define run_for_each_set_bit_wrap	NULL
#define WITH_WRAP			.missing = too_old
#else
DEFINE_OP(find_next_andnot_bit, WALK(find_next_andnot_bit(s->map, s->other, s->bits, bit)))
static __always_inline void find_middle(struct kb_scan *s)
{
	/* "Not found" is only promised to be at least the size. */
	kb_visit(s, min_t(unsigned long, find_nth_bit(s->map, s->bits, s->set / 2), s->bits));
	FINDS_NOTHING(find_nth_bit(s->map, s->bits, s->set));
}

DEFINE_OP(find_nth_bit, find_middle(s))
DEFINE_OP(for_each_set_bit_wrap,
	  ({ for_each_set_bit_wrap(bit, s->map, s->bits, s->bits / 2) kb_visit(s, bit); }))
#define WITH_WRAP
#endif

#ifdef KB_LACKS_OR_BIT
#define run_find_next_or_bit		NULL
#define WITH_OR				.missing = too_old
#else
DEFINE_OP(find_next_or_bit, WALK(find_next_or_bit(s->map, s->other, s->bits, bit)))
#define WITH_OR
#endif

#if KB_IN_KERNEL
DEFINE_OP(for_each_cpu, ({ for_each_cpu(bit, (const struct cpumask *)s->map) kb_visit(s, bit); }))
#else
#define run_for_each_cpu NULL
#endif

/* It scans as many bits as this kernel has CPUs, whatever the cell says. */
static bool fits_cpus(const struct kb_cell *cell)
{
	return cell->param[KB_BITS] == nr_cpu_ids;
}

/* A reference walks bit by bit, and keeps those of which its test is true. */
static bool is_set(const struct kb_scan *s, unsigned long bit)
{
	return kb_bit(s->map, bit);
}

static bool is_clear(const struct kb_scan *s, unsigned long bit)
{
	return !is_set(s, bit);
}

static bool is_and(const struct kb_scan *s, unsigned long bit)
{
	return is_set(s, bit) && kb_bit(s->other, bit);
}

static bool is_andnot(const struct kb_scan *s, unsigned long bit)
{
	return is_set(s, bit) && !kb_bit(s->other, bit);
}

static bool is_or(const struct kb_scan *s, unsigned long bit)
{
	return is_set(s, bit) || kb_bit(s->other, bit);
}

typedef bool (*test_fn)(const struct kb_scan *s, unsigned long bit);

static void visit_nth(struct kb_scan *s, test_fn test, unsigned long n)
{
	unsigned long bit;

	for (bit = 0; bit < s->bits; bit++)
		if (test(s, bit) && !n--)
			break;
	kb_visit(s, bit);
}

static void visit_from(struct kb_scan *s, test_fn test, unsigned long start, bool down)
{
	unsigned long i, bit;

	for (i = 0; i < s->bits; i++) {
		bit = down ? s->bits - 1 - i : (start + i) % s->bits;
		if (test(s, bit))
			kb_visit(s, bit);
	}
}

static void visit_edges(struct kb_scan *s, test_fn test)
{
	bool inside = false;
	unsigned long bit;

	for (bit = 0; bit <= s->bits; bit++) {
		if (inside != (bit < s->bits && test(s, bit))) {
			kb_visit(s, bit);
			inside = !inside;
		}
	}
}

#define DEFINE_REFERENCE(name, code) static void name(struct kb_scan *s) { code; }

DEFINE_REFERENCE(first_set, visit_nth(s, is_set, 0))
DEFINE_REFERENCE(first_clear, visit_nth(s, is_clear, 0))
DEFINE_REFERENCE(first_and, visit_nth(s, is_and, 0))
DEFINE_REFERENCE(middle_set, visit_nth(s, is_set, s->set / 2))
DEFINE_REFERENCE(each_set, visit_from(s, is_set, 0, false))
DEFINE_REFERENCE(each_clear, visit_from(s, is_clear, 0, false))
DEFINE_REFERENCE(each_and, visit_from(s, is_and, 0, false))
DEFINE_REFERENCE(each_andnot, visit_from(s, is_andnot, 0, false))
DEFINE_REFERENCE(each_or, visit_from(s, is_or, 0, false))
DEFINE_REFERENCE(each_down, visit_from(s, is_set, 0, true))
DEFINE_REFERENCE(each_wrapped, visit_from(s, is_set, s->bits / 2, false))
DEFINE_REFERENCE(set_ranges, visit_edges(s, is_set))
DEFINE_REFERENCE(clear_ranges, visit_edges(s, is_clear))
DEFINE_REFERENCE(weight, kb_visit(s, s->set))


/* name, reference, help, anything else */
#define OPS(op)										\
	op(find_next_bit, each_set, "Walk the set bits")				\
	op(find_next_zero_bit, each_clear, "Walk the clear bits")			\
	op(find_next_and_bit, each_and, "Walk a & b, where b is half set")		\
	op(find_next_andnot_bit, each_andnot, "Walk a & ~b", WITH_WRAP)			\
	op(find_next_or_bit, each_or, "Walk a | b", WITH_OR)				\
	op(find_last_bit, each_down, "Walk the set bits downwards")			\
	op(find_first_bit, first_set, "One search")					\
	op(find_first_zero_bit, first_clear, "One search")				\
	op(find_first_and_bit, first_and, "One search in a & b", WITH_BITRANGE)		\
	op(find_nth_bit, middle_set, "One search for the middle set bit",		\
	   .unlike_x86 = KB_WEIGHT_UNLIKE_X86, WITH_WRAP)				\
	op(for_each_set_bit_wrap, each_wrapped, "Walk round from the middle", WITH_WRAP)	\
	op(for_each_clear_bit, each_clear, "Walk the clear bits")			\
	op(for_each_set_bitrange, set_ranges, "Walk the runs of set bits", WITH_BITRANGE)	\
	op(for_each_clear_bitrange, clear_ranges, "Walk the runs of clear bits", WITH_BITRANGE)	\
	op(for_each_cpu, each_set, "Walk a cpumask, with --bits cpus",			\
	   .missing = kb_kernel_only, .fits = fits_cpus)				\
	op(bitmap_weight, weight, "Count the set bits", .unlike_x86 = KB_WEIGHT_UNLIKE_X86)

#define VARIANT(op, reference, text, ...) \
	{ .name = #op, .task = #op, .run = run_##op, .help = text, __VA_ARGS__ },
#define REFERENCE(op, reference, ...) reference,

static const struct kb_variant variants[] = { OPS(VARIANT) };
static void (*const references[])(struct kb_scan *scan) = { OPS(REFERENCE) };

/* A candidate names the variant that it rivals as its task. */
static int check(struct kb_input *in, const struct kb_variant *variant, u64 *checksum)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(variants); i++)
		if (kb_has_task(variant, variants[i].task))
			return kb_bitmap_check(in, variant, references[i], checksum);
	return -EBADMSG;
}

static const struct kb_param params[] =
	KB_BITMAP_PARAM_TABLE("256,4K", NULL, "1,50,99", "random", "inline");

const struct kb_suite kb_suite_bitops = {
	.name = "bitops",
	.help = "The kernel's searches and walks of bitmaps, one by one",
	.params = params,
	.nr_params = ARRAY_SIZE(params),
	.extras = "bits=cpus density=100 pattern=even",
	.variants = variants,
	.nr_variants = ARRAY_SIZE(variants),
	.resolve = kb_bitmap_resolve,
	.shrink = kb_bitmap_shrink,
	.setup = kb_bitmap_setup,
	.plain_input = true,
	.check = check,
	.corners = KB_BITMAP_CORNERS,
	.unit = "bit",
};
