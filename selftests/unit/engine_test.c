// SPDX-License-Identifier: GPL-2.0-only
/* The real engine, on a clock with 1 us steps that costs 500 ns to read. */
#include <math.h>
#include "harness.h"
#include <kbench/engine.h>

static double now;
static int nr_setups;

u64 kb_side_ns(void)
{
	now += 500;
	return (u64)now / 1000 * 1000;
}

bool kb_side_has_counter(void)
{
	return false;
}

static double cost(u64 size)
{
	return 2.1 + size / 32.0;
}

static void run(struct kb_input *in, unsigned long ops)
{
	now += ops * cost(in->cell.param[0]);
}

static void run_nothing(struct kb_input *in, unsigned long ops)
{
}

static int setup(struct kb_input *in)
{
	nr_setups++;
	return 0;
}

static const struct kb_param size = { .name = "size", .min = 1, .max = 1 << 30 };
static const struct kb_variant copy = { .run = run }, nothing = { .run = run_nothing };
static const struct kb_suite suite = {
	.name = "s", .params = &size, .nr_params = 1, .setup = setup,
};
static struct kb_order order = { .nr_samples = KBENCH_MAX_SAMPLES, .sample_ns = 10000 };
static struct kb_session session;
static struct kb_reply reply;

static int request(const struct kb_variant *variant, u64 bytes)
{
	return kb_engine_run(&session, &suite, variant, &(struct kb_cell){ { bytes } }, &order,
			     &reply);
}

TEST(a_coarse_clock_is_batched_until_its_error_is_under_one_per_cent)
{
	for (u64 bytes = 64; bytes <= 256; bytes *= 4) {
		ASSERT_EQ(0, request(&copy, bytes));
		ASSERT_EQ(KBENCH_MAX_SAMPLES, reply.nr_samples);
		for (u32 i = 0; i < reply.nr_samples; i++) {
			double ns = (double)(reply.samples[i].ticks - reply.clock.cost) / reply.ops;

			EXPECT_TRUE(fabs(ns / cost(bytes) - 1) < 0.01);
		}
	}
}

TEST(a_request_ends_in_time_with_what_it_has)
{
	ASSERT_EQ(0, request(&copy, 1 << 29));
	EXPECT_EQ(1, reply.ops);
	EXPECT_EQ(2, reply.nr_samples);
}

TEST(a_variant_that_takes_no_time_and_a_core_that_is_never_quiet_both_end)
{
	order.min_rate = KBENCH_MAX_RATE;
	order.wait_ns = KBENCH_MAX_WAIT_NS;
	EXPECT_EQ(0, request(&nothing, 1));
	EXPECT_GT(reply.nr_samples, 0);
}

TEST(an_input_is_kept_until_the_cell_seed_or_replica_changes)
{
	request(&copy, 1);
	request(&nothing, 1);
	EXPECT_EQ(1, nr_setups);
	request(&copy, 2);
	order.seed++;
	request(&copy, 2);
	order.replica++;
	request(&copy, 2);
	EXPECT_EQ(4, nr_setups);
}

TEST(a_value_out_of_range_reaches_no_suite)
{
	EXPECT_EQ(-EINVAL, request(&copy, 0));
	EXPECT_EQ(-EINVAL, request(&copy, (1 << 30) + 1));
	EXPECT_EQ(-EINVAL, request(&copy, KB_UNSET));
	EXPECT_EQ(-EINVAL, request(&copy, KB_NAMED(0)));
	EXPECT_EQ(0, nr_setups);
}

TEST_HARNESS_MAIN
