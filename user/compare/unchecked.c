// SPDX-License-Identifier: GPL-2.0-only
/* List what a comparison did not check, since a pass must not rest on missing results. */
#include "base/memory.h"
#include "base/strings.h"
#include "compare/rows.h"
#include "input/parse.h"

/* Whether @report did not ask for the row. "asked_for_less" holds the options that narrowed it. */
static bool left_out(const struct report *report, const struct entry *baseline)
{
	const char *suites = fields_text(&report->run, "suites");
	const char *less = fields_text(&report->run, "asked_for_less");

	if (*suites && strcmp(suites, "all") && name_index(suites, baseline->result->suite) < 0)
		return true;
	/* A narrower request explains a missing row only if the baseline's request was another. */
	return *less && strcmp(less, fields_text(&baseline->report->run, "asked_for_less"));
}

bool was_asked_for(const struct entry *baseline, const struct reports *after)
{
	for_each_in(report, after->at, after->nr)
		if (!left_out(report, baseline))
			return true;
	return false;
}

/* The reason of most inconclusive rows, if there is a majority: the Boyer-Moore majority vote. */
static const char *main_reason(const struct comparison *comparison, const char *side)
{
	const char *reason = NULL;
	size_t lead = 0;

	for_each_in(change, comparison->changes, comparison->nr) {
		if (!change->reason || strcmp(change->result->side, side))
			continue;
		if (!lead)
			reason = change->reason;
		lead += strcmp(reason, change->reason) ? -1 : 1;
	}
	return reason;
}

/*
 * A side passes only if at least half of its rows were judged. Each side is taken alone, since a
 * module that failed to load must not pass on the user side's rows.
 */
static void check_side(const char *side, struct comparison *comparison)
{
	size_t rows = 0, judged = 0;
	bool expected = false, has_run = false;

	for_each_in(result, comparison->only_before.at, comparison->only_before.nr)
		expected |= !strcmp((*result)->side, side);
	for_each_in(change, comparison->changes, comparison->nr) {
		if (strcmp(change->result->side, side))
			continue;
		rows++;
		judged += !change->reason || change->harmless;
	}
	/* A side whose results all failed did run, and they are listed. */
	for_each_in(result, comparison->failed.at, comparison->failed.nr)
		expected &= !!strcmp((*result)->side, side);
	for_each_in(result, comparison->only_after.at, comparison->only_after.nr)
		has_run |= !strcmp((*result)->side, side);
	if (expected && !rows && has_run)
		fields_add_text(&comparison->unjudged, side,
				mem_printf("the run and the baseline have no %s result in common",
					   side));
	else if (expected && !rows)
		fields_add_text(&comparison->unjudged, side,
				mem_printf("the run lacks the baseline's %s side", side));
	else if (2 * judged < rows)
		fields_add_text(&comparison->unjudged, side,
				mem_printf("%zu of %zu %s results are inconclusive (%s)",
					   rows - judged, rows, side,
					   main_reason(comparison, side)));
}

static void check_lost(struct comparison *comparison)
{
	const struct result_list *lost = &comparison->lost;

	if (lost->nr)
		fields_add_text(&comparison->unjudged, "rows",
				mem_printf("the run lacks %s, such as %s (%s)",
					   counted(lost->nr, "result"),
					   result_title(lost->at[0]), lost->at[0]->reason));
	else if (comparison->only_before.nr && !comparison->failed.nr)
		fields_add_text(&comparison->caveats, "asked_for_less",
				mem_printf("The run asked for less: %s went unchecked.",
					   counted(comparison->only_before.nr, "result")));
}

static void check_suspects(struct comparison *comparison)
{
	const struct change *first = NULL;
	size_t nr = 0;

	for_each_in(change, comparison->changes, comparison->nr) {
		if (!change->suspect)
			continue;
		first = first ?: change;
		nr++;
	}
	if (nr)
		fields_add_text(&comparison->unjudged, "suspects",
				mem_printf("%s may be slower (%s)%s", counted(nr, "result"),
					   first->reason, first->needs_boots ?
					   ": save three runs a side" : ""));
}

static void check_whole(const struct reports *reports, const char *name, struct fields *unjudged)
{
	for_each_in(report, reports->at, reports->nr) {
		if (!fields_number(&report->run, "partial"))
			continue;
		fields_add_text(unjudged, name, mem_printf("the %s was interrupted", name));
		return;
	}
}

/* These caveats of a row are part of the verdict, and so are given in every format. */
static void add_findings(struct comparison *comparison)
{
	static const char *const names[] = { "mended", "handed_on" };

	for_each_in(name, names, ARRAY_SIZE(names)) {
		for_each_in(change, comparison->changes, comparison->nr) {
			const struct field *found = fields_find(&change->result->caveats, *name);

			if (found && !fields_find(&comparison->caveats, *name))
				fields_add_text(&comparison->caveats, *name, found->text);
		}
	}
}

void list_unchecked(struct comparison *comparison)
{
	const struct coverage *coverage = &comparison->after.at->coverage;
	struct fields *unjudged = &comparison->unjudged;

	coverage_judge(coverage, unjudged, &comparison->caveats);
	add_findings(comparison);
	check_side("kernel", comparison);
	check_side("user", comparison);
	check_lost(comparison);
	check_suspects(comparison);
	check_whole(&comparison->after, "run", unjudged);
	if (!comparison->paired)
		check_whole(&comparison->before, "baseline", unjudged);
	/* Rows that do not run the patch say nothing of it. Without rows, it needed none. */
	if (coverage_is_same_code(coverage) && comparison->nr)
		fields_add_text(unjudged, "coverage", "no measured code changes");
	else if (coverage_is_same_code(coverage))
		return;
	if (!comparison->nr && !unjudged->nr && !comparison->failed.nr)
		fields_add_text(unjudged, "both", comparison->paired ? "nothing was measured" :
				"the baseline holds no results");
}
