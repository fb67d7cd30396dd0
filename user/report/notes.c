// SPDX-License-Identifier: GPL-2.0-only
/* Write the warnings, legends and caveats that go with the figures of a run. */
#include "report/metrics.h"
#include "report/notes.h"
#include "report/words.h"
#include "result/stats.h"

/* A list in a sentence names this many items, and counts the rest. */
#define MOST_NAMED	4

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

static void add_variant(struct string_set *notes, const struct variant *variant, bool verbose)
{
	bool is_suggestion = variant->purpose == KBENCH_PURPOSE_SUGGESTION;
	char *text = is_suggestion ? mem_copy("A suggestion, which is not in the kernel.") : NULL;

	if (is_suggestion && verbose && *variant->help)
		mem_join(&text, " ", "%s", text_sentence(variant->help));
	if (variant->caveat)
		mem_join(&text, " ", "%s", text_sentence(variant->caveat));
	if (variant->source && verbose)
		mem_join(&text, " ", "See %s.", variant->source);
	if (text)
		string_set_printf(notes, "%s: %s", variant->name, text);
}

struct string_set notes_on_suite(const struct suite_results *results, bool verbose)
{
	struct string_set notes = {};

	for_each_string(name, &results->params)
		if (verbose && *(results_param(results, *name)->help ?: ""))
			string_set_printf(&notes, "%s: %s", *name,
					  text_sentence(results_param(results, *name)->help));
	add_sharing(&notes, results);
	for_each_string(name, &results->variants)
		add_variant(&notes, results_variant(results, *name), verbose);
	if (results->about->caveat)
		string_set_add(&notes, text_sentence(results->about->caveat));
	return notes;
}

static void add_quality(struct string_set *notes, const struct report *report)
{
	double *errors = mem_alloc(report->nr_results, sizeof(*errors));
	size_t all = 0, shared = count_shared(report->results, report->nr_results);
	bool ungated = false, outgrows = false;

	for_each_result(result, report) {
		if (result->quality == QUALITY_EMULATED)
			continue;
		errors[all++] = metric_error(result);
		ungated |= result->quality == QUALITY_UNGATED;
		outgrows |= result->memory_bound;
	}
	if (shared)
		string_set_printf(notes, "The core was shared, so %zu of %zu times may be %s.",
				  shared, all, "up to 2x too long");
	if (ungated)
		string_set_add(notes, "Times include whatever else used the core.");
	if (all > 1)
		string_set_printf(notes, "95%% intervals are ±%s typically, and ±%s at worst.",
				  metric_error_text(stats_median(errors, all)),
				  metric_error_text(stats_quantile(errors, all, 1)));
	if (outgrows)
		string_set_add(notes, "Past L2, other users of the last cache add noise.");
}

/* The legend of MARK_UNLIKE_X86, and with @verbose how each variant differs. */
static void add_unlike_x86(struct string_set *notes, const struct report *report, bool verbose)
{
	for_each_result(result, report) {
		const char *why = suite_unlike_x86(result->about, result->variant, result->side);

		if (why)
			string_set_add(notes, MARK_UNLIKE_X86 " Not the code that x86-64 runs.");
		if (why && verbose)
			string_set_printf(notes, "%s: %s", result_label(result),
					  text_sentence(why));
	}
}

/* One line for each sentence. That of work which was handed on and counted is no warning. */
static void add_caveats(struct string_set *notes, const struct report *report, bool verbose)
{
	struct string_set sentences = {}, *variants = NULL;
	size_t nr = 0, i;

	for_each_result(result, report) {
		for_each_field(caveat, &result->caveats) {
			if (!verbose && !strcmp(caveat->name, "handed_on"))
				continue;
			i = string_set_add(&sentences, caveat->text);
			if (i == nr)
				*mem_push(variants, nr) = (struct string_set){};
			string_set_add(&variants[i], result->variant);
		}
	}
	for (i = 0; i < nr; i++)
		string_set_printf(notes, "%s: %s",
				  text_list(variants[i].at, variants[i].nr, MOST_NAMED),
				  sentences.at[i]);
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

struct string_set notes_on_report(const struct report *report, bool verbose)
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
	if (verbose && !strcmp(fields_text(&report->machine, "pmu"), "none"))
		string_set_add(&notes, "No counts of instructions: this kernel sees no PMU.");
	add_unlike_x86(&notes, report, verbose);
	add_quality(&notes, report);
	add_caveats(&notes, report, verbose);
	add_skips(&notes, report);
	return notes;
}

const char *notes_machine(const struct report *report)
{
	const struct fields *machine = &report->machine;
	const char *cpu = text_cpu(fields_text(machine, "cpu"));
	const char *compiler = fields_text(machine, report_has_side(report, "kernel") ?
						    "module_compiler" : "tool_compiler");
	double ghz = stats_typical_ghz(report, 1);

	return mem_printf("Linux %s %s%s%s, on %s%s%s", fields_text(machine, "kernel"),
			  fields_text(machine, "arch"), *compiler ? ", " : "", compiler,
			  *cpu ? cpu : "an unknown CPU",
			  ghz ? mem_printf(" at %.2f GHz", ghz) : "",
			  fields_number(machine, "emulated") ? ", emulated" : "");
}
