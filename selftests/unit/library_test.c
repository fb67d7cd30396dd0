// SPDX-License-Identifier: GPL-2.0-only
/* The library's inputs and checks, as far as the tool has them. guest/ covers the rest. */
#include "harness.h"
#include <kbench/bitmap.h>
#include <kbench/engine.h>
#include <kbench/spans.h>

static struct kb_order order = { .check = true };
static struct kb_session session;
static struct kb_reply reply;
static u64 state;

#define BELOW(limit)	kb_random_below(&state, limit)

static int try(const struct kb_suite *suite, const char *name, struct kb_cell cell)
{
	const struct kb_variant *variant = suite->variants;

	while (strcmp(variant->name, name))
		variant++;
	order.seed++;
	return kb_engine_run(&session, suite, variant, &cell, &order, &reply);
}

TEST(spans_have_their_mean_and_offset_in_every_group_of_turns)
{
	for (int round = 0; round < 200; round++) {
		u32 mean = BELOW(round % 2 ? 40 : 6000), offset = BELOW(64), repeats = 0;
		const struct kb_spans *spans;

		ASSERT_EQ(0, try(&kb_suite_string, "strlen", (struct kb_cell){ { mean, offset } }));
		spans = session.in.data;
		for (u32 at = 0, sum = 0; at < KB_SPAN_TURNS; at++) {
			const struct kb_span *span = &spans->span[spans->turn[at]];

			ASSERT_EQ(offset, (unsigned long)span->bytes % 64);
			ASSERT_EQ(offset, (unsigned long)span->other % 64);
			ASSERT_EQ(span->length, strlen((char *)span->bytes));
			ASSERT_LE(2 * span->length, 3 * mean);
			sum += span->length;
			if ((at + 1) % session.in.lap == 0)
				ASSERT_EQ((at + 1) * mean, sum);
			repeats += spans->turn[at] == spans->turn[at ^ session.in.lap];
		}
		ASSERT_LT(repeats, KB_SPAN_TURNS / 3);
	}
}

TEST(libc_agrees_with_the_string_references)
{
	static const char *const names[] = {
		"strlen", "strnlen", "strcmp", "strchr", "memchr", "memcmp",
	};

	for (u32 round = 0; round < 300; round++)
		ASSERT_EQ(0, try(&kb_suite_string, names[round % ARRAY_SIZE(names)],
				 (struct kb_cell){ { BELOW(200), BELOW(64), BELOW(2) } }));
}

TEST(comparisons_are_counted_for_each_operation)
{
	/* A search of a full tree of 7 keys takes 1, 2, 2, 3, 3, 3 and 3 comparisons. */
	ASSERT_EQ(0, try(&kb_suite_sort, "bsearch", (struct kb_cell){ { 7, 0, 8 } }));
	EXPECT_EQ(17, reply.counted);
	EXPECT_EQ(7, reply.counted_ops);
	EXPECT_EQ(1, reply.work);

	/* No sort beats log2(256!), which is 1684. */
	ASSERT_EQ(0, try(&kb_suite_sort, "sort", (struct kb_cell){ { 256, 0, 8 } }));
	EXPECT_GT(reply.counted, 1684 * reply.counted_ops);
	EXPECT_LT(reply.counted, 3 * 1684 * reply.counted_ops);
	EXPECT_EQ(256, reply.work);
}

TEST(libc_sorts_and_searches_elements_of_any_size)
{
	for (int round = 0; round < 200; round++)
		ASSERT_EQ(0, try(&kb_suite_sort, round % 2 ? "sort" : "bsearch",
				 (struct kb_cell){ { 1 + BELOW(300), BELOW(5), 4 + BELOW(125) } }));
}

TEST(the_sparse_scans_are_right_across_blocks_and_chunks)
{
	for (int round = 0; round < 120; round++) {
		u32 bits = 1 + BELOW(round % 2 ? 20000 : 300000);
		u32 set = BELOW(1 + (bits >> BELOW(12)));
		struct kb_cell cell = { { bits, set, KB_UNSET, KB_UNSET, round % 3, 1 } };
		int err = try(&kb_suite_find_bit, "vector_walk", cell);

		ASSERT_TRUE(!err || err == -EOPNOTSUPP);
		ASSERT_EQ(0, try(&kb_suite_find_bit, "block_walk", cell));
	}
}

TEST_HARNESS_MAIN
