// SPDX-License-Identifier: GPL-2.0-only
/* Verdicts on made-up runs, and the conditions under which they are withheld. */
#include "harness.h"
#include "fake_runs.h"

static u64 state;

static struct result *add(struct report *report, const char *side, const double ns[5])
{
	struct result *result = add_row(report, report->nr_results);

	result->side = side;
	for (int i = 0; i < 5; i++)
		add_replica(result, ns[i]);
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

/* Whether the row is slower or faster, or would be so if its boot were known to be typical. */
static int leaning(struct report before, struct report after)
{
	struct change change = judge_by("ns", before, after).changes[0];

	if (!change.needs_boots)
		return change.verdict;
	return change.suspect ? VERDICT_SLOWER : VERDICT_FASTER;
}

static int status(struct report before, struct report after)
{
	struct comparison comparison = judge_by("ns", before, after);

	return comparison_status(&comparison);
}

TEST(an_outlier_is_no_change_and_a_clean_shift_is_found)
{
	EXPECT_EQ(VERDICT_SAME, leaning(ONE(100, 101, 99, 100, 480), ONE(100, 99, 101, 100, 100)));
	EXPECT_EQ(VERDICT_SLOWER,
		  leaning(ONE(100, 101, 99, 100, 480), ONE(105, 104, 106, 105, 105)));
	EXPECT_EQ(VERDICT_FASTER, leaning(ONE(100, 101, 99, 100, 100), ONE(95, 94, 96, 95, 95)));
	EXPECT_EQ(VERDICT_SAME,
		  leaning(ONE(100, 100, 100, 100, 100), ONE(101, 101, 101, 101, 101)));
	EXPECT_EQ(VERDICT_INCONCLUSIVE,
		  leaning(ONE(80, 90, 100, 110, 120), ONE(80, 90, 100, 110, 120)));
}

TEST(another_draw_of_the_same_two_modes_is_no_change)
{
	EXPECT_EQ(VERDICT_INCONCLUSIVE, leaning(ONE(65, 88, 66, 65, 65), ONE(88, 88, 87, 88, 89)));
	EXPECT_EQ(VERDICT_SLOWER, leaning(ONE(65, 70, 66, 65, 65), ONE(88, 88, 87, 88, 89)));
}

TEST(one_replica_at_the_fast_level_proves_a_mode)
{
	struct report before = ONE(24, 24, 24, 24, 24), after = ONE(42, 42, 42, 42, 42);

	for (int i = 0; i < 5; i++)
		add_replica(after.results, 42);
	add_replica(before.results, 42);
	for (int i = 0; i < 5; i++)
		add_replica(before.results, 24);
	EXPECT_EQ(VERDICT_SLOWER, leaning(before, after));
	add_replica(after.results, 24);
	EXPECT_EQ(VERDICT_INCONCLUSIVE, leaning(before, after));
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

static size_t nr_suspects(struct comparison comparison)
{
	size_t nr = 0;

	for_each_in(change, comparison.changes, comparison.nr)
		nr += change->suspect;
	return nr;
}

TEST(one_slower_result_of_200_is_named)
{
	struct comparison comparison =
		judge_by("ns", noisy_run("user", 0.002, 0, 1), noisy_run("user", 0.002, 1, 1.06));

	EXPECT_EQ(1, nr_suspects(comparison));
	EXPECT_TRUE(comparison.changes[0].suspect);
	EXPECT_EQ(EXIT_SKIPPED, comparison_status(&comparison));
}

TEST(a_change_to_every_result_is_not_taken_for_scatter)
{
	EXPECT_GT(nr_suspects(judge_by("ns", noisy_run("user", 0.002, 0, 1),
				       noisy_run("user", 0.002, 200, 1.06))), 190);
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

TEST(a_lone_run_fails_only_beyond_what_a_slow_boot_does)
{
	struct report before = noisy_run("user", 0, 0, 1);

	EXPECT_EQ(EXIT_SKIPPED, status(before, noisy_run("user", 0, 5, 1.7)));
	EXPECT_EQ(EXIT_FAILED, status(before, noisy_run("user", 0, 1, 2)));
	EXPECT_EQ(EXIT_SKIPPED, status(before, noisy_run("user", 0, 200, 1.2)));
	EXPECT_EQ(EXIT_FAILED, status(before, noisy_run("user", 0, 120, 1.3)));
	EXPECT_EQ(EXIT_OK, status(before, noisy_run("user", 0, 200, 0.85)));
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
	EXPECT_EQ(VERDICT_SLOWER, leaning(before, after));
	before.results->memory_bound = true;
	EXPECT_EQ(VERDICT_SAME, leaning(before, after));
}

/* A file for each of @levels up to a 0. Its first @nr_moved of @nr_rows rows are at that level. */
static struct reports boots(int nr_rows, int nr_moved, const double *levels)
{
	struct reports reports = {};

	for (; *levels; levels++) {
		struct report *report = mem_push(reports.at, reports.nr);

		for (int n = 0; n < nr_rows; n++) {
			double ns = (n < nr_moved ? *levels : 100) * (1 + 0.001 * normal(&state));

			add(report, "user", (double[]){ ns, ns, ns, ns, ns });
		}
	}
	return reports;
}

#define BOOTS(nr_rows, nr_moved, ...)	boots(nr_rows, nr_moved, (double[]){ __VA_ARGS__, 0 })

static struct comparison judge(struct reports before, struct reports after)
{
	return judge_files(before.at, before.nr, after.at, after.nr);
}

static int status_of(struct reports before, struct reports after)
{
	struct comparison comparison = judge(before, after);

	return comparison_status(&comparison);
}

TEST(four_figures_cannot_show_a_change)
{
	for (int rows = 1; rows < 100; rows *= 78)
		EXPECT_EQ(rows, judge(BOOTS(rows, rows, 100, 103), BOOTS(rows, rows, 109, 112))
				.verdicts[VERDICT_INCONCLUSIVE]);
}

TEST(a_row_that_is_slow_in_most_boots_is_no_pass)
{
	struct comparison comparison = judge(BOOTS(78, 78, 100, 100, 100),
					     BOOTS(78, 78, 200, 100, 200));

	EXPECT_EQ(EXIT_SKIPPED, comparison_status(&comparison));
	EXPECT_STREQ("too few boots for their spread", comparison.changes[0].reason);
	EXPECT_NE(EXIT_OK, status_of(BOOTS(78, 1, 100, 100, 100, 100, 100),
				     BOOTS(78, 1, 300, 300, 100, 300, 300)));
}

TEST(boots_with_a_doubt_count_beside_the_quiet_ones)
{
	struct reports before = BOOTS(1, 1, 100, 170, 100, 160, 100);

	for (int i = 1; i < 5; i += 2) {
		before.at[i].results->quality = QUALITY_NOISY;
		before.at[i].results->doubt = "two modes";
	}
	EXPECT_EQ(0, judge(before, BOOTS(1, 1, 170, 170, 170)).verdicts[VERDICT_SLOWER]);
	for (int i = 1; i < 5; i += 2)
		before.at[i].results->doubt = NULL;
	EXPECT_EQ(1, judge(before, BOOTS(1, 1, 170, 170, 170)).verdicts[VERDICT_SLOWER]);
}

TEST(one_run_is_judged_against_a_baseline_of_any_size)
{
	EXPECT_EQ(EXIT_SKIPPED, status_of(BOOTS(78, 1, 100, 100), BOOTS(78, 1, 106)));
	EXPECT_EQ(EXIT_FAILED, status_of(BOOTS(78, 1, 100, 100, 100), BOOTS(78, 1, 106)));
	EXPECT_EQ(EXIT_OK, status_of(BOOTS(78, 1, 100, 100, 100), BOOTS(78, 1, 100)));
}

TEST(one_file_a_side_says_what_it_cannot_know)
{
	EXPECT_EQ(1, judge(BOOTS(3, 0, 100), BOOTS(3, 0, 100)).caveats.nr);
	EXPECT_EQ(0, judge(BOOTS(3, 0, 100, 100), BOOTS(3, 0, 100, 100)).caveats.nr);
}

/* Every row is 20% slower for one whole boot in five, so some row has both slow boots after. */
TEST(rows_that_keep_a_mode_for_a_boot_raise_no_alarm)
{
	for (int table = 0; table < 20; table++) {
		struct reports all = BOOTS(100, 0, 1, 1, 1, 1);
		struct comparison comparison;

		for_each_in(report, all.at, all.nr)
			for_each_result(result, report)
				if (uniform(&state) < 0.2)
					result->ghz *= 1.2;
		comparison = judge_files(all.at, 2, all.at + 2, 2);
		EXPECT_EQ(0, nr_differing(&comparison));
	}
}

static struct reports placed(struct reports reports)
{
	for (size_t i = 0; i < reports.nr; i++)
		fields_add_text(&reports.at[i].labels, "placement", mem_printf("%zu", 1 + i % 4));
	return reports;
}

TEST(labelled_placements_are_strata)
{
	struct reports before = placed(BOOTS(30, 30, 100, 140, 110, 100));
	struct reports twice = placed(BOOTS(30, 30, 100, 140, 110, 100, 100, 140, 110, 100));
	struct comparison padded = judge(before, placed(BOOTS(30, 30, 140, 110, 100, 100)));

	EXPECT_EQ(30, padded.verdicts[VERDICT_SAME]);
	EXPECT_TRUE(fabs(padded.changes[0].placement - 0.4) < 0.01);
	EXPECT_EQ(30, judge(before, placed(BOOTS(30, 30, 147, 115.5, 105, 105)))
		      .verdicts[VERDICT_SLOWER]);
	EXPECT_EQ(30, judge(twice, placed(BOOTS(30, 30, 120, 120, 120, 120, 120, 120, 120, 120)))
		      .verdicts[VERDICT_SLOWER]);
	/* One unlucky boot is no change, and without labels placement is noise. */
	EXPECT_NE(EXIT_FAILED, status_of(before, placed(BOOTS(30, 1, 140, 110, 100, 125))));
	EXPECT_NE(EXIT_FAILED, status_of(before, BOOTS(30, 30, 147, 115.5, 105, 105)));
}

TEST(lost_rows_pass_only_if_the_run_asked_for_less)
{
	struct reports before = BOOTS(78, 0, 100), after = BOOTS(1, 0, 100);
	struct result *refused;

	fields_add_text(&after.at->run, "suites", "other,s");
	EXPECT_EQ(77, judge(before, after).lost.nr);
	EXPECT_EQ(EXIT_SKIPPED, status_of(before, after));

	fields_add_text(&after.at->run, "asked_for_less", "n=0-1");
	EXPECT_EQ(EXIT_OK, status_of(before, after));
	EXPECT_NE(NULL, strstr(judge(before, after).caveats.at[1].text, "77 results"));

	refused = mem_push(after.at->omitted, after.at->nr_omitted);
	*refused = before.at->results[1];
	refused->reason = "too slow";
	for (refused->omission = OMITTED_SKIPPED; refused->omission <= OMITTED_NO_TIME;
	     refused->omission++)
		EXPECT_EQ(EXIT_SKIPPED, status_of(before, after));

	after.at->nr_omitted = 0;
	fields_add_text(&before.at->run, "asked_for_less", "n=0-1");
	EXPECT_EQ(EXIT_SKIPPED, status_of(before, after));
}

TEST(one_suite_passes_against_a_baseline_of_all)
{
	struct reports before = BOOTS(2, 0, 100), after = BOOTS(1, 0, 100);

	before.at->results[1].suite = "other";
	EXPECT_EQ(EXIT_SKIPPED, status_of(before, after));
	fields_add_text(&after.at->run, "suites", "s");
	EXPECT_EQ(EXIT_OK, status_of(before, after));
}

TEST(an_interrupted_run_is_no_pass_on_either_side)
{
	struct reports whole = BOOTS(2, 0, 100), partial = BOOTS(2, 0, 100);

	fields_add_bool(&partial.at->run, "partial", true);
	EXPECT_EQ(EXIT_SKIPPED, status_of(whole, partial));
	EXPECT_EQ(EXIT_SKIPPED, status_of(partial, whole));
}

TEST(another_checksum_for_the_same_seed_fails)
{
	struct reports before = BOOTS(2, 0, 100), after = BOOTS(2, 0, 100);

	before.at->results->checksum = "1";
	after.at->results->checksum = "2";
	EXPECT_EQ(EXIT_FAILED, status_of(before, after));
	fields_add_number(&after.at->run, "seed", 2);
	EXPECT_EQ(EXIT_OK, status_of(before, after));
}

static struct reports gated(struct reports reports, const double *rates)
{
	for_each_in(report, reports.at, reports.nr)
		fields_add_number(&report->run, "spike", *rates++);
	return reports;
}

TEST(no_verdict_crosses_gates_that_disagree)
{
	struct reports before = gated(BOOTS(5, 5, 100), (double[]){ 3.96 });
	struct comparison comparison = judge(before, gated(BOOTS(5, 5, 140), (double[]){ 3.82 }));

	EXPECT_EQ(EXIT_SKIPPED, comparison_status(&comparison));
	EXPECT_STREQ("the gates disagree", comparison.changes[0].reason);
	EXPECT_EQ(EXIT_FAILED, status_of(before, gated(BOOTS(5, 5, 140), (double[]){ 3.94 })));

	/* Among several files, only the odd one is left out. */
	before = gated(BOOTS(5, 5, 100, 100, 100), (double[]){ 3.96, 3.96, 3.96 });
	comparison = judge(before,
			   gated(BOOTS(5, 5, 100, 166, 100), (double[]){ 3.96, 3.82, 3.96 }));
	EXPECT_EQ(5, comparison.verdicts[VERDICT_SAME]);
}

TEST(no_verdict_crosses_kinds_of_core)
{
	struct reports before = BOOTS(5, 5, 100), after = BOOTS(5, 5, 400);

	fields_add_text(&before.at->machine, "core_kind", "performance");
	EXPECT_EQ(EXIT_FAILED, status_of(before, after));
	fields_add_text(&after.at->machine, "core_kind", "efficiency");
	EXPECT_EQ(EXIT_SKIPPED, status_of(before, after));
	EXPECT_STREQ("another kind of core", judge(before, after).changes[0].reason);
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

TEST(a_count_that_rises_from_none_has_no_percentage)
{
	struct change up = judge_by("instructions", counted(0), counted(5)).changes[0];
	struct change down = judge_by("instructions", counted(5), counted(0)).changes[0];

	EXPECT_EQ(VERDICT_SLOWER, up.verdict);
	EXPECT_TRUE(up.measured && !up.ratio && !up.before && fabs(up.after - 5) < 1e-9);
	EXPECT_EQ(VERDICT_FASTER, down.verdict);
	EXPECT_TRUE(down.ratio > 0 && down.ratio < 1e-9);
	EXPECT_EQ(1, judge_by("instructions", counted(0), counted(0)).verdicts[VERDICT_SAME]);
}

static struct result *rival(double ns)
{
	struct result *result = labelled(ns, QUALITY_QUIET).results;

	stats_summarise(result);
	return result;
}

TEST(a_winner_needs_a_clear_lead_and_no_doubt)
{
	struct result *a = rival(100), *b = rival(150);

	EXPECT_TRUE(verdict_beats(a, rival(104)));
	EXPECT_FALSE(verdict_beats(a, rival(102)));
	EXPECT_FALSE(verdict_beats(b, a));
	b->quality = QUALITY_NOISY;
	EXPECT_FALSE(verdict_beats(a, b));
	b->doubt = "two modes";
	b->modes[0] = 140;
	EXPECT_TRUE(verdict_beats(a, b));
	b->modes[0] = 100;
	EXPECT_FALSE(verdict_beats(a, b));
	EXPECT_FALSE(verdict_beats(b, rival(9000)));
}

TEST(a_lead_is_counted_placement_by_placement)
{
	struct result *a = ONE(100, 100, 130, 100, 100).results, *b = rival(120);
	struct placement_wins wins;

	EXPECT_EQ(0, verdict_by_placement(a, b).placements);
	for (int i = 0; i < 5; i++) {
		a->replicas[i].placement = 1 + i % 4;
		b->replicas[i].placement = 4 - i % 4;
	}
	wins = verdict_by_placement(a, b);
	EXPECT_TRUE(wins.placements == 4 && wins.won == 3);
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
