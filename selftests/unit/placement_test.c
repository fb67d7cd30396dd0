// SPDX-License-Identifier: GPL-2.0-only
/* Suites that were compiled many times: placements, and arms that are sampled in pairs. */
#include "harness.h"
#include "fake_side.h"

#define PLACEMENTS	16

/* How often each arm went first. */
static u32 firsts[3], nr_requests;

/* Placement moves the time by up to 45%, and the second arm is 1% slower. */
static void place(struct moment *at, const struct kb_order *order)
{
	at->clocks *= (1 + order->copy % PLACEMENTS * 0.03) *
		      (order->copy / PLACEMENTS == 1 ? 1.01 : 1);
}

/* A run may end within a set of placements, if @slack is 1. */
static bool covers_equally(const struct result *result, int slack)
{
	int counts[PLACEMENTS + 1] = {}, i;

	for_each_in(replica, result->replicas, result->nr_replicas)
		counts[replica->placement]++;
	for (i = 1; i <= PLACEMENTS; i++)
		if (!counts[i] || abs(counts[i] - counts[1]) > slack)
			return false;
	return true;
}

/* The mean change of the second arm, or NAN unless their replicas are pairs. */
static double paired_ratio(const struct result *arms)
{
	double sum = 0;

	for (size_t i = 0; i < arms[0].nr_replicas; i++) {
		const struct replica *before = &arms[0].replicas[i], *after = &arms[1].replicas[i];

		if (before->round != after->round || before->placement != after->placement ||
		    before->shared != after->shared)
			return NAN;
		sum += log(after->ns[1] / before->ns[1]);
	}
	return exp(sum / arms[0].nr_replicas);
}

static struct result *measure(u32 nr_arms, u64 nr_cells)
{
	fake.suite.nr_arms = nr_arms;
	fake.suite.nr_placements = PLACEMENTS;
	return fake_measure(1, nr_cells).results;
}

/* Simple rotation would never find the even placements quiet. */
MODEL(shared_every_other_round)
{
	place(at, order);
	if (order->replica % 2)
		share(at);
}

TEST(one_arm_has_as_many_quiet_replicas_in_each_placement)
{
	struct result *results;

	fake.model = shared_every_other_round;
	fake.policy.budget_ns = 100 * SECOND;
	results = measure(1, 10);
	EXPECT_EQ(QUALITY_QUIET, results->quality);
	EXPECT_TRUE(covers_equally(results, 0));
	EXPECT_EQ(NULL, results->arm);
}

TEST(three_arms_keep_only_pairs_that_were_quiet_throughout)
{
	struct result *arms;

	fake.model = shared_every_other_round;
	arms = measure(3, 4);
	EXPECT_STREQ("before", arms[0].arm);
	EXPECT_STREQ("after", arms[1].arm);
	EXPECT_STREQ("control", arms[2].arm);
	for (int arm = 0; arm < 3; arm++) {
		EXPECT_EQ(QUALITY_QUIET, arms[arm].quality);
		EXPECT_TRUE(covers_equally(&arms[arm], 1));
		EXPECT_FALSE(arms[arm].replicas->shared);
	}
	EXPECT_TRUE(near(paired_ratio(arms), 1.01, 0.0005));
}

/* The sibling's load changes between rounds, and is never nothing. */
MODEL(never_quiet)
{
	u64 state = order->replica;

	place(at, order);
	share(at);
	at->clocks *= 1 + uniform(&state) / 2;
}

TEST(on_a_core_that_is_never_quiet_the_pairs_are_marked_and_still_show_the_change)
{
	struct result *arms;

	fake.model = never_quiet;
	arms = measure(3, 20);
	EXPECT_EQ(QUALITY_NOISY, arms->quality);
	EXPECT_TRUE(arms->replicas->shared);
	EXPECT_TRUE(covers_equally(arms, 1));
	EXPECT_TRUE(near(paired_ratio(arms), 1.01, 0.0005));
	EXPECT_LT(fake.now, 10 * SECOND);
}

MODEL(counts_who_goes_first)
{
	/* A request asks the model once for each of its three samples. */
	if (order->nr_samples && nr_requests++ % 9 == 0)
		firsts[order->copy / PLACEMENTS]++;
}

TEST(each_arm_goes_first_as_often)
{
	fake.model = counts_who_goes_first;
	measure(3, 10);
	for (int arm = 0; arm < 3; arm++)
		EXPECT_TRUE(near(firsts[arm], nr_requests / 27.0, 0.1));
}

TEST_HARNESS_MAIN
