// SPDX-License-Identifier: GPL-2.0-only
/* The detector of steps and drifts, on seeded histories whose truth is known. */
#include "harness.h"
#include "base/memory.h"
#include "measure/ramps.h"
#include "measure/shifts.h"
#include "random.h"

#define ROWS	20
#define RUNS	60
#define RISK	0.005

enum noise { NORMAL, HEAVY_TAILS, TWO_MODES, RARE_MODE, ODD_NIGHTS, NR_NOISES };

static double draw(enum noise noise, u64 *state)
{
	double z = normal(state);

	if (noise == HEAVY_TAILS)
		return 0.003 * z / sqrt((pow(normal(state), 2) + pow(normal(state), 2) +
					 pow(normal(state), 2)) / 3);
	if (noise == TWO_MODES || noise == RARE_MODE)
		return 0.003 * z + 0.05 * (uniform(state) < (noise == TWO_MODES ? 0.5 : 0.05));
	if (noise == ODD_NIGHTS)
		return 0.003 * z + 0.5 * uniform(state) * (uniform(state) < 0.05);
	return 0.004 * z;
}

/* The first row moves by @size between the runs @from and @to. */
struct truth {
	size_t runs, from, to;
	double size;
};

/* Returns the first row's shifts, and counts those in the other rows. */
static struct shifts simulate(enum noise noise, struct truth truth, u64 *state, size_t *others)
{
	static double values[ROWS][RUNS];
	struct strays strays = {};
	size_t row, run;

	for (row = 0; row < ROWS; row++) {
		for (run = 0; run < truth.runs; run++) {
			double share = ((double)run - truth.from) / (truth.to - truth.from);

			values[row][run] = 3 + draw(noise, state) +
					   (row ? 0 : truth.size * clamp_t(double, share, 0, 1));
		}
		strays_add(&strays, values[row], truth.runs);
	}
	for (row = 1; others && row < ROWS; row++)
		*others += shifts_find(values[row], truth.runs, &strays, RISK / ROWS).nr;
	return shifts_find(values[0], truth.runs, &strays, RISK / ROWS);
}

TEST(an_unchanged_history_gives_no_finding_99_times_in_100)
{
	static const size_t lengths[] = { 6, 12, 30, RUNS };
	u64 state = 1;

	for (int noise = 0; noise < NR_NOISES; noise++) {
		int alarms = 0;

		for (int trial = 0; trial < 600; trial++) {
			struct truth none = { lengths[trial % ARRAY_SIZE(lengths)], 0, 1, 0 };
			size_t others = 0, first = simulate(noise, none, &state, &others).nr;

			alarms += first || others;
			mem_release();
		}
		EXPECT_LE(alarms, 6)
			TH_LOG("noise %d", noise);
	}
}

TEST(a_small_step_and_a_slow_drift_are_found_19_times_in_20)
{
	static const enum noise noises[] = { NORMAL, HEAVY_TAILS, RARE_MODE, ODD_NIGHTS };
	u64 state = 2;

	for_each_in(noise, noises, ARRAY_SIZE(noises)) {
		int placed = 0, drifts = 0, covered = 0;

		for (int trial = 0; trial < 200; trial++) {
			size_t at = 15 + trial % 30;
			struct truth sudden = { RUNS, at - 1, at, 0.02 };
			struct truth slow = { RUNS, at - 15, at + 15, 0.06 };
			struct shifts step = simulate(*noise, sudden, &state, NULL);
			struct shifts drift = simulate(*noise, slow, &state, NULL);

			placed += step.nr == 1 && !step.at->drift &&
				  step.at->last_good <= at && step.at->first_bad + 1 >= at &&
				  step.at->first_bad <= at + 1;
			covered += step.nr && fabs(step.at->size - 0.02) < 2 * step.at->error;
			drifts += drift.nr == 1 && drift.at->drift &&
				  fabs(drift.at->size - 0.06) < 0.015;
		}
		EXPECT_GE(placed, 190);
		EXPECT_GE(drifts, 190);
		EXPECT_GE(covered, 180);
	}
}

TEST(a_short_bump_shows_in_a_long_history)
{
	static double values[1000];
	struct strays strays = {};
	struct shifts found;
	u64 state = 3;

	for (size_t run = 0; run < ARRAY_SIZE(values); run++)
		values[run] = draw(NORMAL, &state) + 0.04 * (run >= 500 && run < 510);
	strays_add(&strays, values, ARRAY_SIZE(values));
	found = shifts_find(values, ARRAY_SIZE(values), &strays, RISK);
	ASSERT_EQ(2, found.nr);
	EXPECT_EQ(500, found.at[0].first_bad);
	EXPECT_EQ(510, found.at[1].first_bad);
}

TEST(a_fit_from_running_sums_is_the_plain_regression)
{
	double x[RUNS], y[RUNS], r[RUNS];
	struct running_sums sums[RUNS + 1] = {};
	struct curve curve = { x, sums };
	u64 state = 4;

	for (int i = 0; i < RUNS; i++) {
		y[i] = normal(&state);
		curve_add(&curve, 2 * i + kb_random_below(&state, 2), y[i]);
	}
	for (size_t from = 5; from < 40; from++) {
		struct ramp ramp = { from, from + 1 + kb_random_below(&state, 10) };
		double mean = 0, rr = 0, ry = 0;

		for (int i = 3; i <= 52; i++) {
			r[i] = clamp_t(double, (x[i] - x[from]) / (x[ramp.to] - x[from]), 0, 1);
			mean += r[i] / 50;
		}
		for (int i = 3; i <= 52; i++) {
			rr += pow(r[i] - mean, 2);
			ry += (r[i] - mean) * y[i];
		}
		EXPECT_TRUE(fabs(ramp_fit(&curve, (struct window){ 3, 52 }, ramp).size - ry / rr) <
			    1e-9);
	}
}

TEST_HARNESS_MAIN
