// SPDX-License-Identifier: GPL-2.0-only
/* Counting events, on a fake PMU. */
#include "harness.h"
#include "fake_side.h"
#include "machine/task_counters.h"
#include "report/text/stat.h"

/* cycles is event 0, instructions 1, and so on up to branch-misses, 5. */
#define SIX	"cycles,cache-misses,branches,instructions,branch-misses,cache-references"

static struct result count(const char *events)
{
	events_add(&fake.events, events);
	return fake_measure(1, 1).results[0];
}

static struct fields derive(const struct result *result)
{
	struct fields derived = {};

	result_derive(result, &derived);
	return derived;
}

TEST(counts_are_per_operation_less_an_empty_sample)
{
	struct result result = count(SIX);
	struct fields derived = derive(&result);

	EXPECT_TRUE(near(result_counter(&result, "instructions")->per_op, 2, 1e-9));
	EXPECT_TRUE(near(fields_number(&derived, "ipc"), 2, 1e-9));
	EXPECT_TRUE(near(fields_number(&derived, "cache-miss-ratio"), 4.0 / 3, 1e-9));
	EXPECT_TRUE(near(fields_number(&derived, "instructions M/s"), 200, 0.001));
}

TEST(counters_change_nothing_that_is_timed)
{
	double ns = fake_measure(1, 1).results[0].ns;
	u64 requests = fake.timed_requests;

	EXPECT_TRUE(count(SIX).ns == ns);
	EXPECT_EQ(2 * requests, fake.timed_requests);
}

TEST(one_event_too_many_takes_further_passes_and_parts_no_ratio)
{
	struct result result;

	fake.nr_counters = 3;
	result = count(SIX);
	EXPECT_STREQ(" 0132 01 32 45 01 32 45", fake.passes);
	for_each_in(counter, result.counters, result.nr_counters)
		EXPECT_EQ(NULL, counter->status);
}

TEST(a_ratio_that_never_fits_is_not_made_of_two_passes)
{
	struct result result;

	fake.nr_counters = 1;
	result = count("cycles,instructions");
	EXPECT_STREQ("not counted", result.counters[1].status);
	EXPECT_EQ(NULL, fields_find((struct fields[]){ derive(&result) }, "ipc"));
}

TEST(a_counter_that_stays_at_zero_gives_no_figure)
{
	struct result result;

	fake.stuck = true;
	result = count("cache-references,cache-misses,page-faults");
	EXPECT_STREQ("stuck at zero", result.counters[1].status);
	EXPECT_EQ(NULL, fields_find((struct fields[]){ derive(&result) }, "cache-miss-ratio"));
	EXPECT_NE(NULL, result_counter(&result, "page-faults"));
}

TEST(no_pmu_and_no_permission_differ_and_timings_stay)
{
	struct result result;

	fake.counter_err = EACCES;
	result = count("cycles");
	EXPECT_STREQ("not permitted", result.counters[0].status);
	EXPECT_TRUE(near(result.ns, 10, 0.001));
	EXPECT_STREQ(" 0", fake.passes);
	EXPECT_STREQ("not supported", event_status(ENOENT));
	EXPECT_STRNE(event_cure(ENOENT), event_cure(EACCES));
}

/* One sample in seven does the work of all. */
static int run_in_batches(struct side *side, const struct workload *workload,
			  const struct kb_order *order, struct kb_reply *reply)
{
	static u32 nr_taken;
	u32 i;

	*reply = (struct kb_reply){ .ops = 10, .nr_samples = order->nr_samples };
	for (i = 0; i < reply->nr_samples; i++) {
		reply->counts->empty[i] = 9;
		reply->counts->full[i] = 9 + (nr_taken++ % 7 ? 0 : 7000);
	}
	return 0;
}

TEST(an_exact_count_includes_work_that_is_put_off)
{
	struct side side = { .name = "kernel", .run = run_in_batches };
	struct counting counting = { .events = &fake.events, .pmu.icount = true };
	struct result result = {};

	events_add(&fake.events, "instructions");
	ASSERT_EQ(0, counting_take(&counting, &side, NULL, (struct kb_order){}, &result));
	EXPECT_TRUE(fabs(result.counters->per_op - 100) < result.counters->error);
	EXPECT_TRUE(result.counters->error < 25);
}

TEST(names_are_perfs)
{
	struct events events = {};

	ASSERT_EQ(0, events_add(&events, "l1-dcache-load-misses,r1a8,cs,LLC-stores,CS"));
	ASSERT_EQ(4, events.nr);
	EXPECT_STREQ("L1-dcache-load-misses", events.at[0].name);
	EXPECT_EQ(PERF_COUNT_HW_CACHE_L1D | PERF_COUNT_HW_CACHE_RESULT_MISS << 16,
		  events.at[0].id.config);
	EXPECT_EQ(0x1a8, events.at[1].id.config);
	EXPECT_STREQ("context-switches", events.at[2].name);
	EXPECT_EQ(PERF_COUNT_HW_CACHE_LL | PERF_COUNT_HW_CACHE_OP_WRITE << 8,
		  events.at[3].id.config);
	EXPECT_NE(0, events_add(&events, "rxyz"));
}

/* Cycles were counted for a quarter of @seconds, and the task clock was not asked for. */
static const char *stat_text(double seconds, const char *separator)
{
	struct reading cycles = { 5e8 * seconds, 4e9 * seconds, 1e9 * seconds };
	struct stat_report report = { .wall = { 1, 3e9 * seconds } };
	size_t size;
	char *text;
	FILE *out = open_memstream(&text, &size);

	events_add(&report.events, "cycles,task-clock");
	report.lines[0] = (struct stat_line){
		{ 1, reading_scaled(&cycles) }, cycles.running, cycles.enabled,
	};
	report.lines[1] = (struct stat_line){ { 1, 1e9 * seconds }, 1, 1 };
	print_stat(out, &report, 1, (char *[]){ "true", NULL }, separator);
	fclose(out);
	return text;
}

TEST(stat_scales_and_its_rate_is_by_task_clock)
{
	EXPECT_NE(NULL, strstr(stat_text(1, NULL), "2.000 G/sec  (scaled from 25.00%)"));
	EXPECT_NE(NULL, strstr(stat_text(7, NULL), "2.000 G/sec"));
	EXPECT_NE(NULL,
		  strstr(stat_text(1, ";"), "2000000000;;cycles;1000000000;25.00;2.000;G/sec\n"));
}

TEST_HARNESS_MAIN
