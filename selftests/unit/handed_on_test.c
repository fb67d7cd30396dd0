// SPDX-License-Identifier: GPL-2.0-only
/* Which jobs are drained, and in what samples, on a fake side. A call takes 100 ns by itself. */
#include "harness.h"
#include "fake_side.h"

#define CELL		10
#define CALL_NS		100.0
#define GRACE_PERIOD_NS	40e6
/* The module gives up on a drain after so long. */
#define MOST_DRAIN_NS	100e6

/* What each call of "b" hands on, and how many such callbacks RCU lets wait. */
static double callback_ns, most_waiting = INFINITY;
/* Both variants pay this for a drain, as when another task has a callback waiting. */
static double drain_ns;

MODEL(callbacks)
{
	double each_ns = workload->variant->name[0] == 'b' ? callback_ns : 0;

	if (!order->drain)
		return;
	at->wait_ns = each_ns || drain_ns ? GRACE_PERIOD_NS : 0;
	at->handed_ns = drain_ns;
	if (order->sample_ops > most_waiting)
		at->clocks += each_ns * at->ghz;
	else
		at->handed_ns += fmin(each_ns * order->sample_ops, MOST_DRAIN_NS);
}

/* Returns the result of "b". That of "a" must be free of any drain. */
static const struct result *measure(struct __test_metadata *_metadata)
{
	struct report report;

	fake.model = callbacks;
	fake.drains = true;
	report = fake_measure(CELL, CELL);
	EXPECT_EQ(2, report.nr_results);
	EXPECT_TRUE(near(report.results[0].ns, CALL_NS, 0.001));
	EXPECT_STREQ("", fields_text(&report.results[0].caveats, "handed_on"));
	return &report.results[1];
}

TEST(what_is_left_to_the_drain_is_part_of_the_time)
{
	const struct result *result;

	callback_ns = 30;
	result = measure(_metadata);
	EXPECT_TRUE(near(result->ns, CALL_NS + 30, 0.001));
	EXPECT_TRUE(near(result->handed_on_ns, 30, 0.001));
}

TEST(the_cost_of_a_drain_itself_is_not_taken_for_handed_on_work)
{
	drain_ns = 800e3;
	EXPECT_TRUE(near(measure(_metadata)->ns, CALL_NS, 0.001));
}

TEST(callbacks_count_though_rcu_runs_them_inside_a_long_sample)
{
	callback_ns = 30;
	most_waiting = 50000;
	EXPECT_TRUE(near(measure(_metadata)->ns, CALL_NS + 30, 0.001));
}

TEST(a_sample_is_shortened_until_its_drain_can_finish)
{
	callback_ns = 2e6;
	EXPECT_TRUE(near(measure(_metadata)->ns, CALL_NS + 2e6, 0.001));
}

TEST(a_sample_is_shortened_again_if_its_drain_still_gives_up)
{
	callback_ns = 20e6;
	EXPECT_TRUE(near(measure(_metadata)->ns, CALL_NS + 20e6, 0.001));
}

TEST_HARNESS_MAIN
