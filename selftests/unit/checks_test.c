// SPDX-License-Identifier: GPL-2.0-only
/* Wrong answers, in cells, corners and arms. */
#include "harness.h"
#include "fake_side.h"

static bool is_b(const struct workload *workload)
{
	return workload->variant->name[0] == 'b';
}

MODEL(wrong_in_one_cell)
{
	if (is_b(workload) && workload->cell->param[0] == 3)
		at->err = -EBADMSG;
}

TEST(a_wrong_variant_is_named_and_gets_no_timing_anywhere)
{
	struct report report;

	fake.model = wrong_in_one_cell;
	report = fake_measure(1, 5);
	ASSERT_EQ(5, report.nr_results);
	for_each_result(result, &report)
		EXPECT_STREQ("a", result->variant);
	ASSERT_EQ(1, report.nr_omitted);
	EXPECT_STREQ("fake user b n=3", result_title(report.omitted));
	EXPECT_TRUE(report_has_failure(&report));
}

MODEL(wrong_in_a_corner)
{
	if (is_b(workload) && workload->cell->param[0] > 1000)
		at->err = -EBADMSG;
	/* It must not even be timed. */
	if (is_b(workload) && !order->corner)
		abort();
}

TEST(a_wrong_corner_is_named_once_before_anything_is_timed)
{
	struct report report;

	fake.model = wrong_in_a_corner;
	fake.last_corner = 1005;
	report = fake_measure(1, 5);
	ASSERT_EQ(5, report.nr_results);
	EXPECT_TRUE(near(report.results[0].ns, 10, 0.001));
	ASSERT_EQ(1, report.nr_omitted);
	EXPECT_STREQ("fake user b n=1001", result_title(report.omitted));
	EXPECT_EQ(OMITTED_WRONG, report.omitted->omission);
}

MODEL(corner_does_not_fit)
{
	at->err = order->corner ? -E2BIG : 0;
}

TEST(a_corner_that_cannot_run_costs_no_result)
{
	struct report report;

	fake.model = corner_does_not_fit;
	fake.last_corner = 1005;
	report = fake_measure(1, 5);
	EXPECT_EQ(10, report.nr_results);
	EXPECT_EQ(0, report.nr_omitted);
}

MODEL(refused_after_seconds)
{
	if (is_b(workload)) {
		fake.now += 3 * SECOND / 2;
		at->err = -E2BIG;
	}
}

TEST(a_variant_that_is_too_slow_is_not_tried_on_every_corner_or_cell)
{
	fake.model = refused_after_seconds;
	fake.policy.budget_ns = SECOND;
	fake.policy.budget_is_firm = true;
	fake_measure(1, 50);
	EXPECT_LT(fake.now, 2 * SECOND);

	fake.last_corner = 1050;
	EXPECT_EQ(50, fake_measure(1, 50).nr_results);
	EXPECT_LT(fake.now, 3 * SECOND);
	EXPECT_STREQ(strerror(E2BIG), fake_measure(1, 1).omitted->reason);
}

MODEL(slow_but_not_refused)
{
	fake.now += is_b(workload) ? SECOND / 2 : 0;
}

TEST(a_variant_whose_corners_outlast_the_budget_is_not_timed_unchecked)
{
	struct report report;

	fake.model = slow_but_not_refused;
	fake.policy.budget_ns = SECOND;
	fake.last_corner = 1050;
	report = fake_measure(1, 1);
	EXPECT_EQ(1, report.nr_results);
	EXPECT_EQ(OMITTED_NO_TIME, report.omitted->omission);
	EXPECT_LT(fake.now, 3 * SECOND);
}

MODEL(rivals_differ)
{
	at->checksum = 7 + (is_b(workload) && workload->cell->param[0] == 3);
}

MODEL(b_gives_no_answer)
{
	at->checksum = is_b(workload) ? 0 : 7;
}

TEST(where_there_is_no_reference_a_rival_must_give_the_first_ones_answer)
{
	struct report report;

	fake.model = rivals_differ;
	EXPECT_EQ(10, fake_measure(1, 5).nr_results);

	fake.suite.answer = KBENCH_ANSWER_AGREED;
	report = fake_measure(1, 5);
	EXPECT_EQ(5, report.nr_results);
	ASSERT_EQ(1, report.nr_omitted);
	EXPECT_STREQ("fake user b n=3", result_title(report.omitted));
	EXPECT_STREQ("its answer differs from that of a", report.omitted->reason);

	fake.model = b_gives_no_answer;
	EXPECT_EQ(10, fake_measure(1, 5).nr_results);
}

MODEL(the_change_alters_an_answer)
{
	at->checksum = 7 + (order->copy / 4 == 1 && is_b(workload) &&
			    workload->cell->param[0] == 5);
}

TEST(a_change_that_alters_one_answer_gets_no_timing_at_all)
{
	struct report report;

	fake.model = the_change_alters_an_answer;
	fake.suite.nr_arms = 3;
	fake.suite.nr_placements = 4;
	report = fake_measure(1, 5);
	EXPECT_EQ(0, fake.timed_requests);
	EXPECT_EQ(0, report.nr_results);
	ASSERT_EQ(1, report.nr_omitted);
	EXPECT_EQ(5, fields_number(&report.omitted->params, "n"));
	EXPECT_STREQ("after", report.omitted->arm);
}

/* For each arm: the inputs that fit in its time, and the first that it answers differently. */
static u32 reaches[3], differs_from[3];

MODEL(body_with_answers)
{
	u32 arm = order->copy, wanted = order->check_ops ?: 4096;
	u32 nr = min_t(u32, wanted, reaches[arm] ?: wanted);
	bool differs = differs_from[arm] && nr >= differs_from[arm];

	at->answers = (struct kb_answers){
		.nr = nr, .cut_short = nr < wanted, .hash = kb_hash(nr, differs ? arm : 0),
		.last = 10 * nr + (nr == differs_from[arm]), .input = 1000 + nr,
	};
	at->checksum = nr == 4096 ? at->answers.hash : 0;
}

static struct report measure_bodies(void)
{
	fake.model = body_with_answers;
	fake.suite.answer = KBENCH_ANSWER_AGREED;
	fake.suite.nr_arms = 3;
	return fake_measure(1, 1);
}

TEST(an_arm_that_runs_out_of_time_is_compared_as_far_as_it_got)
{
	for (int slow = 0; slow < 2; slow++) {
		struct report report;

		reaches[slow] = 300;
		reaches[!slow] = 0;
		report = measure_bodies();
		ASSERT_EQ(6, report.nr_results);
		for_each_result(result, &report) {
			EXPECT_EQ(NULL, result->checksum);
			EXPECT_NE(NULL, fields_find(&result->caveats, "partly_checked"));
		}
	}
}

TEST(a_real_difference_is_given_with_its_input_however_slow_an_arm_is)
{
	static const u32 firsts[] = { 1, 2, 77, 299, 300 };

	for_each_in(first, firsts, ARRAY_SIZE(firsts)) {
		for (int slow = 0; slow < 3; slow++) {
			struct report report;

			reaches[0] = reaches[2] = slow == 0 ? 300 : 0;
			reaches[1] = slow == 1 ? 300 : 0;
			differs_from[1] = *first;
			report = measure_bodies();
			ASSERT_EQ(0, report.nr_results);
			EXPECT_EQ(OMITTED_WRONG, report.omitted->omission);
			EXPECT_STREQ(mem_printf("it answers %u where %s answers %u; %s %u",
						10 * *first + 1, "the code before the change",
						10 * *first, "kb_any() first gave", 1000 + *first),
				     report.omitted->reason);
		}
	}
}

/* As when the answer is an address, or comes from the kernel's state. */
TEST(answers_that_the_control_does_not_repeat_are_neither_wrong_nor_checked)
{
	struct report report;

	differs_from[1] = differs_from[2] = 1;
	report = measure_bodies();
	ASSERT_EQ(6, report.nr_results);
	for_each_result(result, &report) {
		EXPECT_EQ(NULL, result->checksum);
		EXPECT_NE(NULL, fields_find(&result->caveats, "unchecked"));
	}
}

MODEL(b_is_skipped_in_one_cell)
{
	fake.state += is_b(workload) && workload->cell->param[0] == 2;
	at->err = is_b(workload) && workload->cell->param[0] == 2 ? -EOPNOTSUPP : 0;
}

TEST(a_skip_from_a_check_costs_one_request_and_one_result)
{
	fake.model = b_is_skipped_in_one_cell;
	for (fake.suite.nr_arms = 1; fake.suite.nr_arms <= 3; fake.suite.nr_arms += 2) {
		fake.state = 0;
		EXPECT_EQ(5 * fake.suite.nr_arms, fake_measure(1, 3).nr_results);
		EXPECT_EQ(1, fake.state);
	}
}

TEST_HARNESS_MAIN
