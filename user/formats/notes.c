// SPDX-License-Identifier: GPL-2.0-only
/* What a reader needs beside the figures: meanings, caveats, and what is missing. */
#include "formats/answer.h"
#include "formats/contest.h"
#include "formats/metrics.h"
#include "formats/text.h"
#include "measure/stats.h"

#define MOST_NAMED	4

/* @text as a sentence, with one full stop. */
static const char *sentence(const char *text)
{
	return *text && text[strlen(text) - 1] == '.' ? text : mem_printf("%s.", text);
}

struct names notes_warnings(const struct report *report)
{
	struct names warnings = {};

	if (fields_number(&report->run, "partial"))
		answer_add(&warnings, "Partial run: it was interrupted, so results are missing.");
	for_each_omitted(result, report)
		if (result->omission <= OMITTED_FAILED)
			answer_add(&warnings, "FAILED: %s on the %s side: %s", result->variant,
				   result->side, sentence(result->reason));
	return warnings;
}

/* A variant that is alone in its task, among others that compete, can never win. */
static void add_bystander(struct names *notes, const struct sheet *sheet, const char *name)
{
	const char *side = *sheet->sides.at, *help = sheet_variant(sheet, name)->help;
	const struct result *result = NULL;

	for_each_cell(cell, sheet)
		result = result ?: cell_find(cell, name, side);
	if (result && !task_is_contested(sheet, result->task, side))
		answer_add(notes, "%s does another job, so it never wins. %s", name,
			   help && *help ? sentence(help) : "");
}

static void add_sharing(struct names *notes, const struct sheet *sheet)
{
	struct names kinds = {};

	for_each_cell(cell, sheet) {
		for_each_in(each, cell->results, cell->nr) {
			const char *cpus = (*each)->cpus, *sharing = (*each)->sharing ?: "unknown";

			if (cpus && (*each)->threads > 1)
				names_add(&kinds, mem_printf("%s (sharing: %s)", cpus, sharing));
		}
	}
	if (kinds.nr)
		answer_add(notes, "Threads ran on CPUs %s.",
			   text_list(kinds.at, kinds.nr, MOST_NAMED));
}

struct names notes_on_sheet(const struct sheet *sheet)
{
	const struct suite *about = sheet->about;
	struct names notes = {};

	for_each_name(name, &sheet->params)
		if (*(sheet_param(sheet, *name)->help ?: ""))
			answer_add(&notes, "%s: %s", *name,
				   sentence(sheet_param(sheet, *name)->help));
	if (task_is_contested(sheet, "", *sheet->sides.at))
		for_each_name(variant, &sheet->variants)
			add_bystander(&notes, sheet, *variant);
	add_sharing(&notes, sheet);
	for_each_name(variant, &sheet->variants)
		if (sheet_variant(sheet, *variant)->caveat)
			answer_add(&notes, "%s: %s", *variant,
				   sentence(sheet_variant(sheet, *variant)->caveat));
	if (about->caveat)
		names_add(&notes, sentence(about->caveat));
	return notes;
}

static void add_quality(struct names *notes, const struct report *report)
{
	double *errors = mem_alloc(report->nr_results, sizeof(*errors));
	size_t all = 0, noisy = 0, doubtful = 0;
	bool ungated = false, outgrows = false;

	for_each_result(result, report) {
		if (result->quality == QUALITY_EMULATED)
			continue;
		errors[all++] = metric_error(result);
		doubtful += !!result->doubt;
		noisy += result->quality == QUALITY_NOISY && !result->doubt;
		ungated |= result->quality == QUALITY_UNGATED;
		outgrows |= result->memory_bound;
	}
	if (all > 1)
		answer_add(notes, "95%% intervals are ±%s typically, and ±%s at worst.",
			   metric_error_text(stats_median(errors, all)),
			   metric_error_text(stats_quantile(errors, all, 1)));
	if (outgrows)
		answer_add(notes, "Beyond L2, unseen neighbours in the last cache add noise.");
	if (noisy)
		answer_add(notes, "Taken on a shared core: %zu of %zu results.", noisy, all);
	if (doubtful)
		answer_add(notes, "Doubtful: %zu of %zu results.", doubtful, all);
	if (ungated)
		answer_add(notes, "Ungated: the times include whatever else shared the core.");
}

/* One sentence for each reason. */
static void add_skips(struct names *notes, const struct report *report)
{
	struct names reasons = {}, *skipped = mem_alloc(report->nr_omitted, sizeof(*skipped));
	size_t i;

	for_each_omitted(result, report) {
		if (result->omission <= OMITTED_FAILED)
			continue;
		i = names_add(&reasons, mem_printf("on the %s side: %s", result->side,
						   sentence(result->reason)));
		names_add(&skipped[i],
			  result->omission == OMITTED_NO_TIME ? "some results" : result->variant);
	}
	for (i = 0; i < reasons.nr; i++)
		answer_add(notes, "Skipped %s %s",
			   text_list(skipped[i].at, skipped[i].nr, MOST_NAMED), reasons.at[i]);
}

struct names notes_on_report(const struct report *report)
{
	struct names notes = {}, unchecked = {};

	for_each_result(result, report)
		if (result->about->answer == KBENCH_ANSWER_NONE)
			names_add(&unchecked, result->suite);
	if (unchecked.nr)
		answer_add(&notes,
			   "The answers of %s are not checked, so wrong code could look fast.",
			   text_list(unchecked.at, unchecked.nr, MOST_NAMED));
	add_quality(&notes, report);
	add_skips(&notes, report);
	return notes;
}

const char *notes_machine(const struct report *report)
{
	double *rates = mem_alloc(report->nr_results, sizeof(*rates));
	const struct fields *machine = &report->machine;
	const char *cpu = fields_text(machine, "cpu");
	size_t nr = 0;

	for_each_result(result, report)
		if (result->ghz > 0 && result->quality != QUALITY_EMULATED)
			rates[nr++] = result->ghz;
	return mem_printf("Linux %s %s on %s%s%s", fields_text(machine, "kernel"),
			  fields_text(machine, "arch"), *cpu ? cpu : "an unknown CPU",
			  nr ? mem_printf(" at %.2f GHz", stats_median(rates, nr)) : "",
			  fields_number(machine, "emulated") ? ", emulated" : "");
}
