// SPDX-License-Identifier: GPL-2.0-only
#include "harness.h"
#include "base/message.h"
#include "measure/compare.h"
#include "random.h"

static u64 state;

static struct result *add(struct report *report, const char *side, const double ns[5])
{
	struct result *result = mem_push(report->results, report->nr_results);

	*result =
		(struct result){ .suite = "s", .side = side, .variant = "v", .task = "", .ghz = 3 };
	fields_add_number(&result->params, "n", report->nr_results);
	for (int i = 0; i < 5; i++) {
		struct replica *replica = mem_push(result->replicas, result->nr_replicas);

		*mem_push(replica->ns, replica->nr) = ns[i];
	}
	return result;
}

static struct report one(const double ns[5])
{
	struct report report = {};

	add(&report, "user", ns);
	return report;
}

#define ONE(...)	one((double[]){ __VA_ARGS__ })

/* Every result has an offset for the whole run, which its replicas cannot show. */
static struct report noisy_run(const char *side, double offset, int nr_slow, double factor)
{
	struct report report = {};
	double run = 1 + 0.003 * normal(&state), ns[5];

	for (int n = 0; n < 200; n++) {
		double centre =
			100 * run * (1 + offset * normal(&state)) * (n < nr_slow ? factor : 1);

		for (int i = 0; i < 5; i++)
			ns[i] = centre * (1 + 0.003 * normal(&state));
		add(&report, side, ns);
	}
	return report;
}

static struct comparison judge_by(const char *metric, struct report before, struct report after)
{
	struct comparison comparison = { .metric = metric, .threshold = 0.02 };

	compare(&(struct reports){ &before, 1 }, &(struct reports){ &after, 1 }, &comparison);
	return comparison;
}

static int verdict(struct report before, struct report after)
{
	return judge_by("ns", before, after).changes[0].verdict;
}

static int status(struct report before, struct report after)
{
	struct comparison comparison = judge_by("ns", before, after);

	return comparison_status(&comparison);
}

TEST(an_outlier_is_no_change_and_a_clean_shift_is_found)
{
	EXPECT_EQ(VERDICT_SAME, verdict(ONE(100, 101, 99, 100, 480), ONE(100, 99, 101, 100, 100)));
	EXPECT_EQ(VERDICT_SLOWER,
		  verdict(ONE(100, 101, 99, 100, 480), ONE(105, 104, 106, 105, 105)));
	EXPECT_EQ(VERDICT_FASTER, verdict(ONE(100, 101, 99, 100, 100), ONE(95, 94, 96, 95, 95)));
	EXPECT_EQ(VERDICT_SAME,
		  verdict(ONE(100, 100, 100, 100, 100), ONE(101, 101, 101, 101, 101)));
	EXPECT_EQ(VERDICT_INCONCLUSIVE,
		  verdict(ONE(80, 90, 100, 110, 120), ONE(80, 90, 100, 110, 120)));
}

TEST(another_draw_of_the_same_two_modes_is_no_change)
{
	EXPECT_EQ(VERDICT_INCONCLUSIVE, verdict(ONE(65, 88, 66, 65, 65), ONE(88, 88, 87, 88, 89)));
	EXPECT_EQ(VERDICT_SLOWER, verdict(ONE(65, 70, 66, 65, 65), ONE(88, 88, 87, 88, 89)));
}

TEST(the_same_build_twice_passes_95_times_in_100)
{
	for (double offset = 0; offset < 0.011; offset += 0.005) {
		int passed = 0;

		for (int i = 0; i < 100; i++)
			passed += !status(noisy_run("user", offset, 0, 1),
					  noisy_run("user", offset, 0, 1));
		EXPECT_GE(passed, 95);
	}
}

TEST(one_slower_result_of_200_is_named)
{
	struct comparison comparison =
		judge_by("ns", noisy_run("user", 0.002, 0, 1), noisy_run("user", 0.002, 1, 1.06));

	EXPECT_EQ(1, comparison.verdicts[VERDICT_SLOWER]);
	EXPECT_EQ(VERDICT_SLOWER, comparison.changes[0].verdict);
	EXPECT_EQ(EXIT_FAILED, comparison_status(&comparison));
}

TEST(a_change_to_every_result_is_not_taken_for_scatter)
{
	EXPECT_GT(judge_by("ns", noisy_run("user", 0.002, 0, 1),
			   noisy_run("user", 0.002, 200, 1.06)).verdicts[VERDICT_SLOWER], 190);
}

TEST(a_missing_side_never_passes)
{
	struct report before = ONE(9, 9, 9, 9, 9), after = ONE(9, 9, 9, 9, 9);

	add(&before, "kernel", (double[]){ 9, 9, 9, 9, 9 });
	EXPECT_EQ(EXIT_SKIPPED, status(before, after));
	EXPECT_EQ(1, judge_by("ns", before, after).only_before.nr);
	EXPECT_EQ(EXIT_OK, status(after, before));
	EXPECT_EQ(EXIT_SKIPPED, status((struct report){}, after));
}

static struct report labelled(double ns, enum quality quality)
{
	struct report report = ONE(ns, ns, ns, ns, ns);

	report.results->quality = quality;
	return report;
}

TEST(noise_and_emulation_are_not_taken_for_change)
{
	struct report quiet = labelled(100, QUALITY_QUIET);

	EXPECT_EQ(EXIT_SKIPPED, status(quiet, labelled(900, QUALITY_EMULATED)));
	EXPECT_EQ(EXIT_SKIPPED, status(quiet, labelled(200, QUALITY_NOISY)));
	EXPECT_EQ(EXIT_SKIPPED, status(quiet, labelled(100, QUALITY_NOISY)));
	EXPECT_EQ(EXIT_SKIPPED, status(quiet, labelled(150, QUALITY_UNGATED)));
	EXPECT_EQ(EXIT_FAILED, status(quiet, labelled(400, QUALITY_NOISY)));
}

TEST(a_slower_clock_is_not_slower_code)
{
	struct report before = labelled(100, QUALITY_QUIET), after = labelled(120, QUALITY_QUIET);
	struct comparison comparison;

	after.results->ghz = 2.5;
	comparison = judge_by("ns", before, after);
	EXPECT_EQ(VERDICT_SAME, comparison.changes[0].verdict);
	EXPECT_NE(NULL, fields_find(&comparison.differences, "ghz"));

	/* Nor is a faster one, when DRAM has not kept up with it. */
	after = labelled(100, QUALITY_QUIET);
	after.results->ghz = 3.6;
	EXPECT_EQ(VERDICT_SLOWER, verdict(before, after));
	before.results->memory_bound = true;
	EXPECT_EQ(VERDICT_SAME, verdict(before, after));
}

TEST(boots_that_disagree_widen_the_interval)
{
	struct report before[] = { labelled(94, 0), labelled(100, 0), labelled(106, 0) };
	struct report after[] = { labelled(101, 0), labelled(107, 0), labelled(113, 0) };
	struct comparison comparison = { .metric = "ns", .threshold = 0.02 };

	compare(&(struct reports){ before, 3 }, &(struct reports){ after, 3 }, &comparison);
	EXPECT_EQ(VERDICT_INCONCLUSIVE, comparison.changes[0].verdict);
}

static struct report counted(double instructions)
{
	struct report report = labelled(100, QUALITY_EMULATED);

	*mem_push(report.results->counters, report.results->nr_counters) =
		(struct counter){ .name = "instructions", .per_op = instructions, .running = 1 };
	return report;
}

TEST(counts_are_judged_even_under_emulation)
{
	EXPECT_EQ(1, judge_by("instructions", counted(100), counted(103)).verdicts[VERDICT_SLOWER]);
	EXPECT_EQ(1, judge_by("instructions", counted(100), counted(100)).verdicts[VERDICT_SAME]);
	EXPECT_EQ(1, judge_by("cycles", counted(100), counted(100)).unjudged.nr);
}

TEST(huge_pages_on_in_one_run_are_pointed_out)
{
	struct report before = labelled(100, 0), after = labelled(100, 0);
	struct comparison comparison;

	fields_add_text(&before.machine, "huge_pages", "always");
	fields_add_text(&after.machine, "huge_pages", "never");
	comparison = judge_by("ns", before, after);
	EXPECT_STREQ("huge pages: always -> never",
		     fields_text(&comparison.differences, "huge_pages"));
}

TEST_HARNESS_MAIN
