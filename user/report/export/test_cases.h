/* SPDX-License-Identifier: GPL-2.0-only */
/* Results and verdicts as test cases, for the formats that CI systems read. */
#ifndef KBENCH_REPORT_EXPORT_TEST_CASES_H
#define KBENCH_REPORT_EXPORT_TEST_CASES_H

#include "report/formats.h"

enum outcome {
	OUTCOME_PASS,
	OUTCOME_FAIL,
	/* It should have been checked and was not, which is no pass either. */
	OUTCOME_UNCHECKED,
	OUTCOME_SKIP,
};

struct test_case {
	/* Words of letters, digits and '_', with '-' between them. Each test has its own. */
	const char *name;
	enum outcome outcome;
	const char *detail;
	/* 0 if there is no time that may be believed. */
	double ns;
};

struct test_cases {
	struct test_case *at;
	size_t nr;
};

struct test_cases list_test_cases(const struct view *view);

#endif /* KBENCH_REPORT_EXPORT_TEST_CASES_H */
