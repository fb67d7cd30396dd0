// SPDX-License-Identifier: GPL-2.0-only
/* Student's t, trimmed means, and the coverage of their intervals. */
#include "harness.h"
#include "result/stats.h"
#include "random.h"

TEST(t_matches_published_tables)
{
	static const double cases[][3] = {
		{ 0.025, 1, 12.706 }, { 0.025, 2, 4.303 }, { 0.025, 5, 2.571 },
		{ 0.025, 30, 2.042 }, { 0.0005, 4, 8.610 }, { 0.0005, 9, 4.781 },
	};

	for_each_in(each, cases, ARRAY_SIZE(cases))
		EXPECT_TRUE(fabs(stats_t((*each)[0], (*each)[1]) - (*each)[2]) < 0.001);
}

TEST(one_wild_replica_moves_nothing)
{
	struct estimate estimate = stats_trimmed((double[]){ 100, 101, 99, 100, 480 }, 5);

	EXPECT_TRUE(fabs(estimate.centre - 100.333) < 0.001);
	EXPECT_TRUE(fabs(estimate.error - sqrt(0.2)) < 0.001);
}

/* The samples of a replica agree, and it is the replicas that differ. */
TEST(intervals_hold_the_truth_95_times_in_100)
{
	int held = 0;
	u64 state = 1;

	for (int run = 0; run < 4000; run++) {
		struct replica replicas[10];
		struct result result = { .replicas = replicas, .nr_replicas = 10 };
		double ns[10][2];

		for (int i = 0; i < 10; i++) {
			ns[i][0] = 100 * exp(0.05 * normal(&state));
			ns[i][1] = ns[i][0];
			replicas[i] = (struct replica){ .ns = ns[i], .nr = 2 };
		}
		stats_summarise(&result);
		held += result.ns_low <= 100 && result.ns_high >= 100;
	}
	EXPECT_GT(held, 3720);
	EXPECT_LT(held, 3880);
}

TEST(placements_move_the_mean_but_do_not_widen_its_interval)
{
	int held = 0, narrow = 0;
	u64 state = 1;

	for (int run = 0; run < 2000; run++) {
		struct stratified values[48];
		struct estimate estimate;
		double width;

		for (int i = 0; i < 48; i++)
			values[i] = (struct stratified){ i % 16, 100 * (i % 4) + normal(&state) };
		estimate = stats_strata(values, 32 + 16 * (run % 2));
		width = stats_t(TAIL_95, estimate.freedom) * estimate.error;
		held += fabs(estimate.centre - 150) <= width;
		narrow += width < 1;
	}
	EXPECT_GT(held, 1860);
	EXPECT_EQ(2000, narrow);
}

TEST(one_replica_claims_no_precision)
{
	struct replica replica = { .ns = (double[]){ 10, 10, 10 }, .nr = 3 };
	struct result result = { .replicas = &replica, .nr_replicas = 1 };

	stats_summarise(&result);
	EXPECT_TRUE(result.ns_low < 5.01 && result.ns_high > 19.9);
}

TEST_HARNESS_MAIN
