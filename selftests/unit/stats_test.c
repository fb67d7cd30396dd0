// SPDX-License-Identifier: GPL-2.0-only
#include "harness.h"
#include "measure/gate.h"
#include "measure/stats.h"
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
			replicas[i] = (struct replica){ ns[i], 2 };
		}
		stats_summarise(&result);
		held += result.ns_low <= 100 && result.ns_high >= 100;
	}
	EXPECT_GT(held, 3720);
	EXPECT_LT(held, 3880);
}

TEST(one_replica_claims_no_precision)
{
	struct replica replica = { (double[]){ 10, 10, 10 }, 3 };
	struct result result = { .replicas = &replica, .nr_replicas = 1 };

	stats_summarise(&result);
	EXPECT_TRUE(result.ns_low < 5.01 && result.ns_high > 19.9);
}

static void feed(struct gate *gate, double rate, double spread, int nr)
{
	static u64 state;

	while (nr--)
		gate_add(gate, rate * (1 + spread * normal(&state)));
	gate_learn(gate);
}

TEST(a_shared_core_spikes_too_but_is_not_believed)
{
	struct gate gate = { .floor = 3.8 };

	feed(&gate, 2.26, 0.002, 5000);
	EXPECT_FALSE(gate_admits(&gate, 2.26));
	feed(&gate, 3.97, 0.002, 30);
	EXPECT_FALSE(gate_is_set(&gate));
	feed(&gate, 3.97, 0.002, 200);
	EXPECT_TRUE(gate_admits(&gate, 3.97));
	EXPECT_FALSE(gate_admits(&gate, 2.26));
	EXPECT_FALSE(gate_admits(&gate, 3.8));
	EXPECT_FALSE(gate_admits(&gate, 4.2));
}

TEST(both_quiet_rates_of_no_ops_are_admitted)
{
	struct gate gate = { .probe_nops = true, .floor = 7.3 };

	for (int nr = 50; nr <= 5000; nr *= 100) {
		feed(&gate, 7.65, 0.003, 2000);
		feed(&gate, 7.97, 0.003, nr);
		EXPECT_TRUE(gate_admits(&gate, 7.65) && gate_admits(&gate, 7.97));
		EXPECT_FALSE(gate_admits(&gate, 7));
	}
}

TEST(the_spike_does_not_creep_up_its_own_tail)
{
	struct gate gate = { .floor = 7.3 };

	feed(&gate, 7.9, 0.008, 500000);
	EXPECT_TRUE(fabs(gate.spike / 7.9 - 1) < 0.006);
}

TEST_HARNESS_MAIN
