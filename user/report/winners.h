/* SPDX-License-Identifier: GPL-2.0-only */
/* Sentences about rivals: who wins, where, and by how much. */
#ifndef KBENCH_REPORT_WINNERS_H
#define KBENCH_REPORT_WINNERS_H

#include "report/suite_results.h"

/* A sentence that starts with spaces is an item of the one before it. */
void winners_describe(struct string_set *sentences, const struct suite_results *results,
		      const char *side);
/* What the outsider @variant does, as in "beats the best rival". NULL if they never meet. */
const char *winners_against(const struct suite_results *results, const char *variant,
			    const char *side);

#endif /* KBENCH_REPORT_WINNERS_H */
