// SPDX-License-Identifier: GPL-2.0-only
/* The verdict on a patch, from made-up arms. */
#include "harness.h"
#include "fake_runs.h"

#define PLACEMENTS	16
#define ROUNDS		3

static u64 state = 1;

struct patch {
	int rows;
	/* How many times slower the patch is on a quiet and a shared core, and the control. */
	double quiet, shared, control;
	/* The share of the rounds in which the core was shared. */
	double busy;
	/* By how many 16-byte steps the patch moves the code. */
	int padding;
};

/* Offsets move the code by up to 40%, the other bits of an address by 0.3%, a shared core 2x. */
static struct report *measure(struct patch patch)
{
	static const char *const arms[] = { "before", "after", "control" };
	static const double offsets[] = { 1, 1.4, 1.1, 1 };
	struct report *report = mem_alloc(1, sizeof(*report));

	for (int n = 0; n < (patch.rows ?: 1); n++) {
		for (int arm = 0; arm < 3; arm++)
			add_row(report, n)->arm = arms[arm];
		for (int place = 0; place < PLACEMENTS; place++) {
			double luck[] = { normal(&state), normal(&state), normal(&state) };

			for (int round = 1; round <= ROUNDS; round++) {
				bool shared = uniform(&state) < patch.busy;
				double load = shared ? 1 + uniform(&state) : 1;
				double factors[] = { 1, shared ? patch.shared : patch.quiet,
						     patch.control };

				for (int arm = 0; arm < 3; arm++) {
					int offset = (place + (arm == 1) * patch.padding) % 4;
					double noise = 0.003 * (luck[arm] + normal(&state));
					struct replica *replica = add_replica(
						&report->results[3 * n + arm],
						100 * offsets[offset] * load * (factors[arm] ?: 1) *
						exp(noise));

					replica->placement = 1 + place;
					replica->round = round;
					replica->shared = shared;
				}
			}
		}
	}
	return report;
}

static struct comparison judge(struct report *report, double threshold)
{
	struct comparison comparison = { .metric = "ns", .threshold = threshold };

	compare_arms(report, &comparison);
	return comparison;
}

#define MEASURE(...)	measure((struct patch){ __VA_ARGS__ })
#define CHANGE(report)	(judge(report, 0.02).changes[0])

TEST(padding_is_no_change_and_its_interval_holds_the_truth)
{
	int alarms = 0, covered = 0;

	for (int table = 0; table < 100; table++) {
		struct report *report = MEASURE(.rows = 20, .padding = table % 4);
		struct comparison comparison = judge(report, 0.005);

		alarms += !!nr_differing(&comparison);
		for_each_in(change, comparison.changes, comparison.nr)
			covered += change->low <= 1 && change->high >= 1;
		mem_release();
	}
	EXPECT_LE(alarms, 1);
	EXPECT_GE(covered, 1860);
}

TEST(small_planted_changes_are_found_despite_placement)
{
	struct comparison three = judge(MEASURE(.rows = 100, .quiet = 1.03, .padding = 1), 0.02);

	EXPECT_GE(three.verdicts[VERDICT_SLOWER], 95);
	EXPECT_GE(judge(MEASURE(.rows = 100, .quiet = 1.01), 0.005).verdicts[VERDICT_SLOWER], 90);
	EXPECT_EQ(PLACEMENTS, three.changes[0].nr_placements);
	EXPECT_TRUE(fabs(three.changes[0].placement - 0.4) < 0.03);
}

/* On a shared core the load alone spreads the placements by up to 2x. */
TEST(noise_is_not_taken_for_placement)
{
	struct comparison comparison = judge(MEASURE(.rows = 50, .busy = 1), 0.02);
	double mean = 0;

	for_each_in(change, comparison.changes, comparison.nr)
		mean += change->placement / comparison.nr;
	EXPECT_TRUE(mean > 0.3 && mean < 0.8);
}

TEST(quiet_and_shared_pairs_are_kept_apart)
{
	struct change quiet = CHANGE(MEASURE(.quiet = 0.9, .shared = 0.7, .busy = 0.1));
	struct change shared = CHANGE(MEASURE(.quiet = 0.9, .shared = 0.7, .busy = 0.9));

	EXPECT_TRUE(!quiet.shared && fabs(quiet.ratio - 0.9) < 0.01);
	EXPECT_TRUE(shared.shared && fabs(shared.ratio - 0.7) < 0.01);
	EXPECT_EQ(VERDICT_FASTER, shared.verdict);
}

TEST(halves_that_met_other_conditions_are_no_pair)
{
	struct report *report = MEASURE();

	for_each_in(replica, report->results[1].replicas, PLACEMENTS * ROUNDS) {
		replica->shared = replica->round > 1;
		*replica->ns *= replica->shared ? 2 : 1;
	}
	EXPECT_EQ(VERDICT_SAME, CHANGE(report).verdict);
	for_each_in(replica, report->results[1].replicas, PLACEMENTS * ROUNDS)
		replica->shared = true;
	EXPECT_STREQ("too few pairs", CHANGE(report).reason);
}

TEST(a_row_whose_control_differs_is_not_judged)
{
	struct comparison comparison = judge(MEASURE(.quiet = 1.1, .control = 1.05), 0.02);

	EXPECT_STREQ("the control differs", comparison.changes[0].reason);
	EXPECT_EQ(EXIT_SKIPPED, comparison_status(&comparison));
}

TEST(a_change_far_beyond_the_controls_is_judged_with_that_as_its_error)
{
	struct comparison comparison = judge(MEASURE(.quiet = 3, .control = 1.05), 0.02);

	EXPECT_EQ(VERDICT_SLOWER, comparison.changes[0].verdict);
	EXPECT_LT(comparison.changes[0].low, 3 / 1.05);
}

TEST(a_gain_in_samples_that_leave_bursts_out_is_not_judged)
{
	struct report *report = MEASURE(.quiet = 0.5);
	struct comparison comparison;

	for_each_in(result, report->results, report->nr_results)
		result->doubt = "bursts";
	comparison = judge(report, 0.02);
	EXPECT_STREQ("bursts", comparison.changes[0].reason);
	EXPECT_EQ(EXIT_SKIPPED, comparison_status(&comparison));
}

TEST(two_unlucky_copies_are_no_change_but_a_whole_offset_is)
{
	for (unsigned int slow = 2; slow <= 4; slow += 2) {
		struct report *report = MEASURE();

		for_each_in(replica, report->results[1].replicas, slow * ROUNDS)
			*replica->ns *= 1.5;
		EXPECT_EQ(slow == 2 ? VERDICT_INCONCLUSIVE : VERDICT_SLOWER,
			  CHANGE(report).verdict);
	}
}

TEST(a_changed_answer_fails_and_gets_no_time)
{
	struct report *report = MEASURE(.quiet = 0.5);
	struct comparison comparison;

	report->results[0].checksum = "1";
	report->results[1].checksum = "2";
	comparison = judge(report, 0.02);
	EXPECT_EQ(EXIT_FAILED, comparison_status(&comparison));
	EXPECT_FALSE(comparison.changes[0].measured);
}

TEST_HARNESS_MAIN
