// SPDX-License-Identifier: GPL-2.0-only
/* Write the warnings, legends and caveats that go with the figures of a run. */
#include "report/metrics.h"
#include "report/notes.h"
#include "report/words.h"
#include "result/stats.h"

/* A list in a sentence names this many items, and counts the rest. */
#define MOST_NAMED	4
/* An idle machine leaves a few per cent of its times in doubt. More is worth another run. */
#define USUAL_DOUBTS	0.1

struct string_set notes_warnings(const struct report *report)
{
	struct string_set warnings = {};

	if (fields_number(&report->run, "partial"))
		string_set_add(&warnings,
			       "Partial run: it was interrupted, so results are missing.");
	for_each_omitted(result, report)
		if (result_failed(result))
			string_set_printf(&warnings, "FAILED: %s on the %s side: %s",
					  result->variant,
					  result->side, text_sentence(result->reason));
	return warnings;
}

static void add_sharing(struct string_set *notes, const struct suite_results *results)
{
	struct string_set kinds = {};

	for_each_cell(cell, results) {
		for_each_in(each, cell->results, cell->nr) {
			const char *cpus = (*each)->cpus, *sharing = (*each)->sharing ?: "unknown";

			if (cpus && (*each)->threads > 1)
				string_set_add(&kinds,
					       mem_printf("%s (sharing: %s)", cpus, sharing));
		}
	}
	if (kinds.nr)
		string_set_printf(notes, "Threads ran on CPUs %s.",
				  text_list(kinds.at, kinds.nr, MOST_NAMED));
}

struct string_set notes_on_suite(const struct suite_results *results)
{
	struct string_set notes = {};
	const struct kb_param *share = results->axis && results->axis->param->share_of ?
				       results->axis->param : NULL;
	char *params = NULL;

	/* A share and its whole explain each other, as in "set (% of bits)". */
	for_each_string(name, &results->params)
		if (*(results_param(results, *name)->help ?: "") &&
		    !(share && (!strcmp(*name, share->name) || !strcmp(*name, share->share_of))))
			mem_join(&params, " ", "%s: %s", *name,
				 text_sentence(results_param(results, *name)->help));
	if (params)
		string_set_add(&notes, params);
	add_sharing(&notes, results);
	for_each_string(name, &results->variants) {
		const struct variant *variant = results_variant(results, *name);

		/* A suggestion's caveat has been printed with the suggestion. */
		if (variant->caveat && variant->purpose != KBENCH_PURPOSE_SUGGESTION)
			string_set_printf(&notes, "%s: %s", *name, text_sentence(variant->caveat));
	}
	if (results->about->caveat)
		string_set_add(&notes, text_sentence(results->about->caveat));
	return notes;
}

/* The legend of a mark, with how many times have it and what to do about them. */
static void add_doubt(struct string_set *notes, char mark, size_t nr, size_t all)
{
	if (nr)
		string_set_printf(notes, "%c %s: %zu of %zu timings. Run again %s.", mark,
				  metric_explain(mark), nr, all,
				  nr <= USUAL_DOUBTS * all ? "only if you need those" :
							     "when idle");
}

static void add_quality(struct string_set *notes, const struct report *report)
{
	double *errors = mem_alloc(report->nr_results, sizeof(*errors));
	size_t all = 0, busy = 0, unsteady = 0;
	bool ungated = false, outgrows = false;

	for_each_result(result, report) {
		if (result->quality == QUALITY_EMULATED)
			continue;
		errors[all++] = metric_error(result);
		unsteady += !!result->doubt;
		busy += core_was_busy(result);
		ungated |= result->quality == QUALITY_UNGATED;
		outgrows |= result->memory_bound;
	}
	add_doubt(notes, MARK_NOISY, busy, all);
	add_doubt(notes, MARK_UNSTEADY, unsteady, all);
	if (all > 1)
		string_set_printf(notes, "%s are ±%s typically, and ±%s at worst.",
				  ungated ? "Other work is included. 95% intervals" :
					    "95% confidence intervals",
				  metric_error_text(stats_median(errors, all)),
				  metric_error_text(stats_quantile(errors, all, 1)));
	else if (ungated)
		string_set_add(notes, "The time includes whatever else used the core.");
	if (outgrows)
		string_set_add(notes, "Past L2, other users of the last cache add noise.");
}

/* The legend of MARK_UNLIKE_X86. With several reasons, each names its variants. */
static void add_unlike_x86(struct string_set *notes, const struct report *report, bool brief)
{
	struct string_set reasons = {}, *variants = NULL;
	size_t nr = 0, i;
	char *text = NULL;

	for_each_result(result, report) {
		const char *why = suite_unlike_x86(result->about, result->variant, result->side);

		if (!why)
			continue;
		i = string_set_add(&reasons, why);
		string_set_add(i == nr ? mem_push(variants, nr) : &variants[i], result->variant);
	}
	for (i = 0; i < nr; i++) {
		mem_join(&text, "; ", "%s", reasons.at[i]);
		if (nr > 1)
			mem_join(&text, " ", "(%s)",
				 text_list(variants[i].at, variants[i].nr, MOST_NAMED));
	}
	if (text)
		string_set_printf(notes, MARK_UNLIKE_X86 " Not the code that x86-64 runs: %s.",
				  brief && nr > 1 ? "-v says how it differs" : text);
}

/* One sentence for each reason. */
static void add_skips(struct string_set *notes, const struct report *report)
{
	struct string_set reasons = {}, *skipped = mem_alloc(report->nr_omitted, sizeof(*skipped));
	size_t i;

	for_each_omitted(result, report) {
		if (result_failed(result))
			continue;
		i = string_set_add(&reasons, mem_printf("on the %s side: %s", result->side,
							text_sentence(result->reason)));
		string_set_add(&skipped[i], result->omission == OMITTED_NO_TIME ? "some results" :
					    result->variant);
	}
	for (i = 0; i < reasons.nr; i++)
		string_set_printf(notes, "Skipped %s %s",
				  text_list(skipped[i].at, skipped[i].nr, MOST_NAMED),
				  reasons.at[i]);
}

struct string_set notes_on_report(const struct report *report, bool brief)
{
	struct string_set notes = {}, unchecked = {};
	bool is_users = false;

	for_each_result(result, report) {
		if (result->about->answer == KBENCH_ANSWER_NONE)
			string_set_add(&unchecked, result->suite);
		is_users |= result->about->foreign;
	}
	if (unchecked.nr)
		string_set_printf(&notes, "The answers of %s are not checked, %s.",
				  text_list(unchecked.at, unchecked.nr, MOST_NAMED),
				  "so wrong code could look fast");
	if (is_users && !strcmp(fields_text(&report->machine, "kernel_call_mitigations"), "none"))
		string_set_printf(&notes, "This kernel has no retpolines or CFI, %s.",
				  "which slow calls through pointers");
	add_unlike_x86(&notes, report, brief);
	add_quality(&notes, report);
	add_skips(&notes, report);
	return notes;
}

const char *notes_machine(const struct report *report)
{
	const struct fields *machine = &report->machine;
	const char *cpu = text_cpu(fields_text(machine, "cpu"));
	double ghz = stats_typical_ghz(report, 1);

	return mem_printf("Linux %s %s on %s%s%s", fields_text(machine, "kernel"),
			  fields_text(machine, "arch"), *cpu ? cpu : "an unknown CPU",
			  ghz ? mem_printf(" at %.2f GHz", ghz) : "",
			  fields_number(machine, "emulated") ? ", emulated" : "");
}
