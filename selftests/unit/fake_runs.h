/* SPDX-License-Identifier: GPL-2.0-only */
/* Made-up runs, and their comparison. */
#ifndef KBENCH_TEST_FAKE_RUNS_H
#define KBENCH_TEST_FAKE_RUNS_H

#include "base/message.h"
#include "compare/compare.h"
#include "random.h"

static inline struct result *add_row(struct report *report, int n)
{
	struct result *result = mem_push(report->results, report->nr_results);

	*result = (struct result){
		.suite = "s", .side = "user", .variant = "v", .task = "", .ghz = 3,
	};
	fields_add_number(&result->params, "n", n);
	return result;
}

static inline struct replica *add_replica(struct result *result, double ns)
{
	struct replica *replica = mem_push(result->replicas, result->nr_replicas);

	*mem_push(replica->ns, replica->nr) = ns;
	return replica;
}

static inline struct comparison judge_files(struct report *before, size_t nr_before,
					    struct report *after, size_t nr_after)
{
	struct comparison comparison = { .metric = "ns", .threshold = 0.02 };

	compare(&(struct reports){ before, nr_before }, &(struct reports){ after, nr_after },
		&comparison);
	return comparison;
}

static inline size_t nr_differing(const struct comparison *comparison)
{
	return comparison->verdicts[VERDICT_SLOWER] + comparison->verdicts[VERDICT_FASTER];
}

#endif
