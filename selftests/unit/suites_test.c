// SPDX-License-Identifier: GPL-2.0-only
/* The suites' inputs and checks, through the real engine. */
#include "harness.h"
#include <kbench/engine.h>
#include <kbench/spans.h>
#include <kbench/suite.h>

static struct kb_order order = { .check = true };
static struct kb_session session;
static struct kb_reply reply;
static u64 state;

#define BELOW(limit)	kb_random_below(&state, limit)
#define U		KB_UNSET

static int try(const struct kb_suite *suite, const struct kb_variant *variant, struct kb_cell cell)
{
	return kb_engine_run(&session, suite, variant ?: suite->variants, &cell, &order, &reply);
}

static struct kb_cell bitmap(u64 bits, u64 set, u64 pattern, u64 pool)
{
	return (struct kb_cell){ { bits, set, U, U, pattern, pool, KB_BODY_CALL } };
}

static struct kb_cell copy(u64 size, u64 src, u64 dst, u64 overlap, u64 working_set)
{
	return (struct kb_cell){ { size, U, dst, working_set, KB_BASE_PAGES, src, U, overlap } };
}

/* Returns how many variants were checked, or -1 if one was wrong. */
static int try_all(const struct kb_suite *suite, struct kb_cell cell)
{
	int checked = 0;

	for (unsigned int i = 0; i < suite->nr_variants; i++) {
		int err = try(suite, &suite->variants[i], cell);

		if (err && err != -ENOEXEC && err != -EOPNOTSUPP && err != -EDOM) {
			fprintf(stderr, "# %s: %s\n", suite->variants[i].name, reply.why);
			return -1;
		}
		checked += !err;
	}
	return checked;
}

TEST(every_scan_agrees_with_its_reference_and_every_bitmap_has_its_weight)
{
	for (int round = 0; round < 600; round++) {
		u32 bits = 1 + BELOW(round % 2 ? 70 : 700), set = BELOW(bits + 1);
		struct kb_cell cell = bitmap(bits, set, round % 3, 1 + BELOW(4));
		const struct kb_bitmaps *pool;

		order.seed = round;
		ASSERT_GE(try_all(&kb_suite_bitops, cell), 15);
		ASSERT_GE(try_all(&kb_suite_find_bit, cell), 6);
		pool = session.in.data;
		for (const unsigned long *map = pool->first; map != pool->end;
		     map += pool->stride) {
			u32 weight = 0;

			for (u32 bit = 0; bit < bits; bit++)
				weight += kb_bit(map, bit);
			ASSERT_EQ(set, weight);
		}
	}
}

static unsigned long strange_scans, last_bits;

static void spy(struct kb_input *in, unsigned long ops)
{
	last_bits = ((const struct kb_bitmaps *)in->data)->bits;
	strange_scans += last_bits != in->cell.param[KB_BITS];
}

static bool fits_any(const struct kb_cell *cell)
{
	return true;
}

TEST(other_bitmaps_come_before_the_timed_ones_unless_the_variant_is_choosy)
{
	struct kb_variant choosy = { .name = "choosy", .run = spy, .fits = fits_any };
	struct kb_variant plain = { .name = "plain", .run = spy };
	struct kb_cell cell = bitmap(999, 9, KB_PATTERN_EVEN, 1);

	order = (struct kb_order){ .nr_samples = 1, .sample_ns = 1000 };
	ASSERT_EQ(0, try(&kb_suite_find_bit, &choosy, cell));
	EXPECT_EQ(0, strange_scans);
	ASSERT_EQ(0, try(&kb_suite_find_bit, &plain, cell));
	EXPECT_GT(strange_scans, 8);
	EXPECT_EQ(999, last_bits);

	order.check = true;
	EXPECT_GE(try_all(&kb_suite_find_bit, cell), 6);
	EXPECT_GE(try_all(&kb_suite_bitops, cell), 15);
}

TEST(even_bits_are_spaced_from_bit_zero_and_hashed_in_order)
{
	u64 hash = 0;

	for (int i = 0; i < 7; i++)
		hash = kb_hash(hash, i * 100 / 7);
	ASSERT_EQ(0, try(&kb_suite_find_bit, NULL, bitmap(100, 7, KB_PATTERN_EVEN, 1)));
	EXPECT_EQ(hash, reply.checksum);
}

TEST(the_seed_decides_the_input_and_the_replica_only_its_place)
{
	struct kb_cell cell = bitmap(512, 100, KB_PATTERN_RANDOM, 8);
	u64 first;

	try(&kb_suite_find_bit, NULL, cell);
	first = reply.checksum;
	order.replica = 3;
	try(&kb_suite_find_bit, NULL, cell);
	EXPECT_EQ(first, reply.checksum);
	order.seed = 2;
	try(&kb_suite_find_bit, NULL, cell);
	EXPECT_NE(first, reply.checksum);
}

enum { MISS_ZERO, BACKWARDS, PAST_THE_END, SHORT, OVERRUN, UNDERRUN, IDLE, UPWARDS };
static int fault;

static __always_inline void faulty_loop(struct kb_scan *scan)
{
	unsigned long end = fault == PAST_THE_END ? ALIGN(scan->bits, 64) : scan->bits;

	for (unsigned long i = fault == MISS_ZERO; i < end; i++) {
		unsigned long bit = fault == BACKWARDS ? end - 1 - i : i;

		if (kb_bit(scan->map, bit))
			kb_visit(scan, bit);
	}
}

KB_DEFINE_SCAN(faulty_scan, faulty_loop)

static __always_inline void faulty_move(u8 *dst, const u8 *src, size_t size)
{
	if (fault == UPWARDS)
		kb_copy_bytes(dst, src, size);
	else if (fault == UNDERRUN)
		memmove(dst - 1, src - 1, size + 1);
	else if (fault != IDLE)
		memmove(dst, src, size - (fault == SHORT) + (fault == OVERRUN));
}

KB_DEFINE_COPY(faulty_copy, faulty_move)

TEST(a_wrong_count_order_byte_or_guard_is_caught)
{
	struct kb_variant scan = { .run = faulty_scan }, move = { .run = faulty_copy };

	for (fault = MISS_ZERO; fault <= SHORT; fault++)
		EXPECT_EQ(fault == SHORT ? 0 : -EBADMSG,
			  try(&kb_suite_find_bit, &scan, bitmap(100, 7, KB_PATTERN_EVEN, 1)));
	for (fault = PAST_THE_END; fault <= IDLE; fault++)
		EXPECT_EQ(fault == PAST_THE_END ? 0 : -EBADMSG,
			  try(&kb_suite_memcpy, &move, copy(100, 0, 3, U, U)));
	EXPECT_EQ(-EBADMSG, try(&kb_suite_memmove, &move, copy(100, 0, U, KB_OVERLAP_FORWARD, U)));
}

enum { READS_PAST, READS_BEFORE, WRONG_AT_THE_END, NR_STRAYS };

/* The answer stays right, so only an unmapped page can tell. */
static void stray(const void *buffer, size_t size)
{
	const u8 *byte = fault == READS_PAST ? (const u8 *)buffer + size : (const u8 *)buffer - 1;

	if (fault < WRONG_AT_THE_END)
		kb_keep(*byte + 1);
}

static __always_inline void straying_move(u8 *dst, const u8 *src, size_t size)
{
	stray(src ?: dst, size);
	if (fault == WRONG_AT_THE_END && size == 7 && !((unsigned long)(dst + size) % KB_PAGE_SIZE))
		size--;
	if (src)
		memmove(dst, src, size);
	else
		memset(dst, KB_FILL_BYTE, size);
}

KB_DEFINE_COPY(straying_copy, straying_move)

static __always_inline void straying_loop(struct kb_scan *scan)
{
	unsigned long bit;

	stray(scan->map, BITS_TO_LONGS(scan->bits) * sizeof(long));
	for_each_set_bit(bit, scan->map, scan->bits)
		kb_visit(scan, bit);
}

KB_DEFINE_SCAN(straying_scan, straying_loop)

static size_t straying_length(const char *text)
{
	stray(text, strlen(text) + 1);
	return strlen(text);
}

KB_DEFINE_SPAN_LOOP(straying_strlen, straying_length((char *)span->bytes))

static void straying_sort(struct kb_input *in, unsigned long ops)
{
	/* The suite's data begins with its array. */
	stray(*(void **)in->data, in->cell.param[0] * in->cell.param[2]);
	kb_suite_sort.variants->run(in, ops);
}

TEST(an_access_past_either_end_is_a_wrong_answer)
{
	static const char *const reasons[] = { "past the end", "before the", "end of a page" };
	struct kb_variant sort = *kb_suite_sort.variants;
	const struct {
		const struct kb_suite *suite;
		struct kb_variant variant;
		struct kb_cell cell;
	} tries[] = {
		{ &kb_suite_memcpy, { .run = straying_copy }, copy(100, 0, 0, U, U) },
		{ &kb_suite_memset, { .run = straying_copy }, copy(100, U, 0, U, U) },
		{ &kb_suite_find_bit, { .run = straying_scan }, bitmap(99, 1, KB_PATTERN_EVEN, 1) },
		{ &kb_suite_string, { .run = straying_strlen, .task = "strlen" }, { { 16 } } },
		{ &kb_suite_sort,
		  { .run = straying_sort, .setup = sort.setup, .reset = sort.reset },
		  { { 9, 0, 8 } } },
	};

	order.corner = true;
	for (unsigned int i = 0; i < ARRAY_SIZE(tries); i++) {
		for (fault = 0; fault <= NR_STRAYS; fault++) {
			bool is_wrong = fault < (i < 2 ? NR_STRAYS : WRONG_AT_THE_END);

			ASSERT_EQ(is_wrong ? -EBADMSG : 0,
				  try(tries[i].suite, &tries[i].variant, tries[i].cell));
			if (is_wrong)
				EXPECT_NE(NULL, strstr(reply.why, reasons[fault]));
		}
	}
}

TEST(every_copy_is_right_and_has_the_offsets_that_it_reports)
{
	for (int round = 0; round < 300; round++) {
		u64 size = BELOW(round % 50 ? 600 : 600000), src = BELOW(4096), dst = BELOW(4096);
		u64 set = round % 4 ? U : 2 * size + 1 + BELOW(9000);
		const struct kb_copies *c;

		ASSERT_GE(try_all(&kb_suite_memset, copy(size, U, dst, U, set)), 3);
		ASSERT_EQ(3, try_all(&kb_suite_memmove, copy(size + 2, src, U, round % 3, U)));
		ASSERT_GE(try_all(&kb_suite_memcpy, copy(size, src, dst, U, set)), 3);
		ASSERT_EQ(0, try(&kb_suite_memcpy, NULL, copy(size, src, dst, U, set)));
		c = session.in.data;
		ASSERT_EQ(src, (unsigned long)c->src % 4096);
		ASSERT_EQ(dst, (unsigned long)c->dst % 4096);
		ASSERT_EQ((dst - src) % 4096, reply.param[KB_DISTANCE]);
	}
}

/* A page that was never written reads as zeroes. No check runs, so set-up alone did this. */
TEST(both_buffers_are_written_before_any_timing)
{
	struct kb_cell cell = copy(1 << 20, 0, 0, U, 8 << 20);
	const struct kb_copies *c;

	order = (struct kb_order){ .nr_samples = 1 };
	fault = IDLE;
	for (order.nr_events = 0; order.nr_events < 2; order.nr_events++, order.replica++) {
		ASSERT_EQ(0,
			  try(&kb_suite_memcpy, &(struct kb_variant){ .run = faulty_copy }, cell));
		c = session.in.data;
		for (size_t at = 0; at < 4 << 20; at += 4096) {
			ASSERT_NE(0, *(u64 *)(c->src + at));
			ASSERT_NE(0, *(u64 *)(c->dst + at));
		}
	}
}

static u32 visits[1000];
static const u8 *base;

static __always_inline void note_slot(u8 *dst, const u8 *src, size_t size)
{
	visits[base ? (size_t)(dst - base) / 64 : size]++;
}

KB_DEFINE_COPY(noting_copy, note_slot)

TEST(a_working_set_reaches_every_slot)
{
	ASSERT_EQ(0, try(&kb_suite_memcpy, NULL, copy(64, 0, 0, U, 2 * 64 * 1000)));
	base = ((struct kb_copies *)session.in.data)->dst;
	noting_copy(&session.in, 3000);
	for (int slot = 0; slot < 1000; slot++)
		ASSERT_EQ(3, visits[slot]);
}

TEST(a_mix_keeps_its_proportions_in_random_order)
{
	struct kb_cell cell = copy(U, 0, 0, U, U);
	const struct kb_copies *c;
	u32 changes = 0;

	cell.pairs = (struct kb_pair[]){ { 8, 3 }, { 200, 1 } };
	cell.nr_pairs = 2;
	ASSERT_EQ(0, try(&kb_suite_memcpy, NULL, cell));
	EXPECT_EQ(56, reply.bytes);
	noting_copy(&session.in, session.in.lap);
	EXPECT_EQ(visits[8], 3 * visits[200]);
	c = session.in.data;
	for (u32 i = 1; i < c->nr_sizes; i++)
		changes += c->sizes[i] != c->sizes[i - 1];
	EXPECT_GT(changes, c->nr_sizes / 3);
}

TEST_HARNESS_MAIN
