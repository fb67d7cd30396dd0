// SPDX-License-Identifier: GPL-2.0-only
/* The real engine, on a clock with 1 us steps that costs 500 ns to read. */
#include <linux/perf_event.h>
#include <math.h>
#include "harness.h"
#include <kbench/engine.h>

static double now;
static int nr_setups, nr_runs, nr_empty_runs;

u64 kb_side_ns(void)
{
	now += 500;
	return (u64)now / 1000 * 1000;
}

/* The time for which the host had the CPU. */
static double stolen;

u64 kb_side_run_ns(void)
{
	return now - stolen;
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
	nr_runs++;
	nr_empty_runs += !ops;
	now += ops * cost(in->cell.param[0]);
}

static void run_once(struct kb_input *in, unsigned long ops)
{
	run(in, 1);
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
static struct kb_suite suite = {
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

TEST(work_that_does_not_grow_with_the_count_is_a_failure)
{
	struct kb_variant once = { .run = run_once };

	order.check = true;
	EXPECT_EQ(0, request(&copy, 64));
	EXPECT_EQ(-ETIME, request(&nothing, 64));
	EXPECT_EQ(-ETIME, request(&once, 1 << 20));
	EXPECT_NE(NULL, strstr(reply.why, "ignores its count"));
}

TEST(run_is_never_asked_for_no_operations_while_counting)
{
	order.nr_events = 1;
	order.events[0] = (struct kb_event){ PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK };
	ASSERT_EQ(0, request(&copy, 64));
	EXPECT_GT(nr_runs, 0);
	EXPECT_EQ(0, nr_empty_runs);
}

static char story[64];
static int fail_at;

static void tell(void *letter)
{
	strcat(story, letter);
}

static int setup_in_steps(struct kb_input *in)
{
	tell("S");
	kbench_defer(in, tell, "1");
	if (fail_at == 1)
		return -ENOSPC;
	return kbench_defer(in, tell, "2");
}

static void teardown(struct kb_input *in)
{
	tell("T");
}

static void run_or_fail(struct kb_input *in, unsigned long ops)
{
	run(in, ops);
	if (fail_at == 2 && nr_runs > 10)
		kbench_fail(in, -ENOSPC, "full at %d", 7);
}

TEST(what_a_suite_took_is_given_back_in_reverse_on_every_path)
{
	static const char *const stories[] = { "ST21", "ST1", "ST21" };
	struct kb_variant variant = { .run = run_or_fail };

	suite.setup = setup_in_steps;
	suite.teardown = teardown;
	for (fail_at = 0; fail_at < 3; fail_at++) {
		story[0] = '\0';
		nr_runs = 0;
		EXPECT_EQ(fail_at ? -ENOSPC : 0, request(&variant, 64));
		kb_session_drop(&session);
		EXPECT_STREQ(stories[fail_at], story);
	}
	EXPECT_STREQ("full at 7", reply.why);
}

static unsigned long prepared, overruns;

static int setup_four(struct kb_input *in)
{
	in->max_ops = 4;
	return 0;
}

static int slow_reset(struct kb_input *in, unsigned long ops)
{
	now += 20000;
	overruns += ops > 4;
	prepared = ops;
	return 0;
}

static void use_up(struct kb_input *in, unsigned long ops)
{
	overruns += ops != prepared;
	prepared = 0;
	run(in, ops);
}

TEST(a_reset_comes_before_every_run_and_is_not_timed)
{
	struct kb_variant variant = { .run = use_up, .reset = slow_reset };

	suite.setup = setup_four;
	order.check = true;
	ASSERT_EQ(0, request(&variant, 320000));
	EXPECT_EQ(0, overruns);
	EXPECT_GT(reply.ops, 4);
	EXPECT_TRUE(fabs((double)(reply.samples[0].ticks - reply.clock.cost) / reply.ops /
			 cost(320000) - 1) < 0.03);
}

static unsigned long cold_runs, cold_ops;

static void note_if_cold(struct kb_input *in, unsigned long ops)
{
	cold_runs += !!in->crowd;
	cold_ops += in->crowd ? ops : 0;
	run(in, ops);
}

TEST(cold_operations_run_one_at_a_time_and_the_next_request_is_warm_again)
{
	struct kb_variant variant = { .run = note_if_cold };

	order.cold_bytes = 4096;
	ASSERT_EQ(0, request(&variant, 64));
	EXPECT_EQ(reply.ops * reply.nr_samples, cold_runs);
	EXPECT_EQ(cold_runs, cold_ops);
	order.cold_bytes = 0;
	cold_runs = 0;
	ASSERT_EQ(0, request(&variant, 64));
	EXPECT_EQ(0, cold_runs);
}

static void run_while_the_host_is_busy(struct kb_input *in, unsigned long ops)
{
	run(in, ops);
	now += 3e6;
	stolen += 3e6;
}

TEST(a_long_sample_that_lost_the_cpu_to_the_host_says_so)
{
	struct kb_variant variant = { .run = run_while_the_host_is_busy };

	ASSERT_EQ(0, request(&copy, 1 << 25));
	EXPECT_FALSE(reply.samples[0].preempted);
	ASSERT_EQ(0, request(&variant, 1 << 25));
	EXPECT_TRUE(reply.samples[0].preempted);
}

TEST(a_sample_of_any_count_ends_after_a_second)
{
	order.sample_ops = U32_MAX;
	EXPECT_EQ(-E2BIG, request(&copy, 64));
	EXPECT_LT(now, 1.1e9);
}

static int setup_large_ones_once(struct kb_input *in)
{
	in->reusable = in->cell.param[0] > 1000;
	return setup(in);
}

TEST(a_reusable_input_waits_for_its_next_replica)
{
	suite.setup = setup_large_ones_once;
	for (order.replica = 0; order.replica < 3; order.replica++) {
		request(&copy, 1);
		request(&copy, 2000);
	}
	EXPECT_EQ(3 + 1, nr_setups);
}

static int request_two_copies(void)
{
	struct kb_suite first = suite, second = suite;
	struct kb_cell cell = { .param = { 64 } };
	int err = kb_engine_run(&session, &first, &copy, &cell, &order, &reply) ?:
		  kb_engine_run(&session, &second, &copy, &cell, &order, &reply);

	/* Its arm is the one that is put in force. */
	if (session.in.suite != &second)
		err = -EINVAL;
	kb_session_drop(&session);
	return err;
}

TEST(copies_of_a_suite_share_only_a_plain_input)
{
	EXPECT_EQ(0, request_two_copies());
	EXPECT_EQ(2, nr_setups);
	suite.plain_input = true;
	EXPECT_EQ(0, request_two_copies());
	EXPECT_EQ(2 + 1, nr_setups);
}

TEST_HARNESS_MAIN
