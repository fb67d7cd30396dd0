// SPDX-License-Identifier: GPL-2.0-only
/* Save, judge and print results, and work out the exit status. */
#include <libgen.h>
#include <stdlib.h>
#include "base/file.h"
#include "base/memory.h"
#include "base/message.h"
#include "base/string_set.h"
#include "cli/output.h"
#include "machine/events.h"
#include "result/load.h"

/* More reasons than this would scroll the results off the screen. */
#define MOST_NOTES	10

void output_add_format_option(struct options *options)
{
	const struct option_spec specs[] = {
		{ "format", 0, "FORMAT", format_names() },
		{ "verbose", 'v', NULL, "Every row, not only the summary" },
	};

	options_add(options, specs, ARRAY_SIZE(specs));
}

void output_add_verdict_options(struct options *options)
{
	static const struct option_spec specs[] = {
		{ "threshold", 0, "PCT", "The smallest change that matters (2)" },
		{ "metric", 0, "NAME", "What to judge: ns, or an event (ns)" },
	};

	options_add(options, specs, ARRAY_SIZE(specs));
}

void output_add_run_options(struct options *options)
{
	static const struct option_spec specs[] = {
		{ "output", 'o', "FILE", "Also save the result file" },
		{ "baseline", 0, "LIST", "Judge the run against these result files, or folders" },
	};

	output_add_format_option(options);
	options_add(options, specs, ARRAY_SIZE(specs));
	output_add_verdict_options(options);
}

void output_prepare(struct output *output, const struct options *options)
{
	const char *metric = option_text(options, "metric") ?: "ns";

	*output = (struct output){
		.format = format_find(option_text(options, "format") ?: "table"),
		.path = option_text(options, "output"),
		.baseline_names = option_text(options, "baseline"),
		.verbose = option_text(options, "verbose"),
		.comparison.metric = strcasecmp(metric, "ns") ? event_canonical(metric) : "ns",
	};
	if (!output->format)
		option_reject(options, "format");
	if (!output->comparison.metric) {
		fail(-EINVAL, "it is ns, or an event such as instructions");
		option_reject(options, "metric");
	}
	output->comparison.threshold = option_real(options, "threshold", "%", 0, 1000, 2) / 100;
	if (output->path && file_check_writable(output->path))
		die(EXIT_USAGE, "-o %s: %s", output->path, failure());
	if (output->baseline_names)
		load_reports(&output->baseline, output->baseline_names);
}

/* Set @view's comparison, if there is anything to hold its reports against. */
static void judge(struct output *output, struct view *view)
{
	if (output->baseline.nr)
		compare(&output->baseline, &view->reports, &output->comparison);
	else if (view->reports.nr == 1 && report_has_arms(view->reports.at))
		compare_arms(view->reports.at, &output->comparison);
	else
		return;
	view->comparison = &output->comparison;
}

static struct reports patched_arms(struct reports reports)
{
	struct reports patched = {};

	for_each_in(report, reports.at, reports.nr) {
		struct report *copy = mem_push(patched.at, patched.nr);

		*copy = *report;
		if (!report_has_arms(report))
			continue;
		copy->results = NULL;
		copy->nr_results = 0;
		for_each_result(result, report)
			if (!result->arm || !strcmp(result->arm, arm_names[ARM_AFTER]))
				*mem_push(copy->results, copy->nr_results) = *result;
	}
	return patched;
}

static int print(FILE *out, const struct output *output, struct view view)
{
	int status;

	view.verbose = output->verbose;
	if (!output->format->keeps_arms)
		view.reports = patched_arms(view.reports);
	status = output->format->print(out, &view);
	if (status)
		note("%s", failure());
	return status;
}

/*
 * Return the exit status. Other formats than the table are for programs, so the verdict is also
 * summed up on stderr.
 */
static int conclude(const struct output *output, const struct view *view, int printed)
{
	const struct comparison *comparison = view->comparison;

	if (!comparison)
		return printed;
	if (!output->format->is_table) {
		note("judged %zu of %zu results: %zu slower", comparison_judged(comparison),
		     comparison->nr, comparison->verdicts[VERDICT_SLOWER]);
		if (comparison->failed.nr)
			note("%zu failed, such as %s: %s", comparison->failed.nr,
			     result_title(comparison->failed.at[0]),
			     comparison->failed.at[0]->reason);
		for_each_field(field, &comparison->unjudged)
			note("not a pass: %s", field->text);
	}
	return comparison_status(comparison) ?: printed;
}

static int compare_to(FILE *out, struct output *output, struct reports after)
{
	struct view view = { .reports = after, .only_comparison = true };

	judge(output, &view);
	if (!view.comparison)
		die(EXIT_USAGE, "compare takes BEFORE AFTER, or what patch -o saved");
	return conclude(output, &view, print(out, output, view));
}

int output_compare(struct output *output, struct reports after)
{
	return compare_to(stdout, output, after);
}

int output_report(struct output *output, struct reports reports)
{
	struct view view = { .reports = reports };

	if (reports.nr > 1 && !output->format->takes_several)
		die(EXIT_USAGE, "--format %s takes one file", output->format->name);
	if (reports.nr > 1 && output->format->is_page) {
		compare(&(struct reports){ reports.at, 1 },
			&(struct reports){ &reports.at[reports.nr - 1], 1 }, &output->comparison);
		view.comparison = output->comparison.nr ? &output->comparison : NULL;
		return print(stdout, output, view);
	}
	if (!output->format->keeps_arms)
		judge(output, &view);
	view.only_comparison = view.comparison;
	return conclude(output, &view, print(stdout, output, view));
}

/* Report each reason for an omitted result once, with the first result that it applies to. */
static void note_omissions(const struct report *report, bool skips_too)
{
	struct string_set told = {};

	for_each_omitted(result, report) {
		bool failed = result_failed(result);
		bool late = result->omission == OMITTED_NO_TIME;
		bool common = result->omission == OMITTED_FAILED || late;
		const char *whose = common ? "" : result->variant;
		size_t nr = told.nr;

		if (nr == MOST_NOTES || !(failed || late || skips_too) ||
		    string_set_add(&told, mem_printf("%s %s", whose, result->reason)) != nr)
			continue;
		if (late)
			note("some results are missing: %s", result->reason);
		else
			note("%s: %s: %s", result_title(result),
			     result->omission == OMITTED_WRONG ? "wrong answer" :
			     failed ? "failed" : "skipped", result->reason);
	}
}

static void write_file(FILE *out, const void *report)
{
	print_json(out, &(struct view){ .reports = { (struct report *)report, 1 } });
}

/* Whether saving would replace a file of the baseline, or add one to its folder. */
static bool alters_baseline(const struct output *output)
{
	const char *folder = dirname(mem_copy(output->path));
	char *names = mem_copy(output->baseline_names);

	for_each_in(report, output->baseline.at, output->baseline.nr)
		if (file_is_same(report->path, output->path))
			return true;
	while (names)
		if (file_is_same(strsep(&names, ","), folder))
			return true;
	return file_is_same(output->baseline_names, folder);
}

static int write_out(const struct output *output, const struct report *report)
{
	const char *path = output->path;

	/* A failed run must not replace its baseline, or a second try would pass against it. */
	if (output->baseline.nr && comparison_status(&output->comparison) &&
	    !file_is_stdout(path) && alters_baseline(output)) {
		path = mem_printf("%s.rejected", path);
		note("this run did not pass, so the baseline stays; the run is in %s", path);
	}
	if (!file_save(path, write_file, report))
		return EXIT_OK;
	note("cannot save %s: %s", path, failure());
	return EXIT_SKIPPED;
}

int output_finish(struct output *output, struct report *report)
{
	const struct format *format = output->format;
	int status = report_has_failure(report) ? EXIT_FAILED : EXIT_OK;
	int printed = EXIT_OK, saved = EXIT_OK;
	bool stdout_taken = output->path && file_is_stdout(output->path);
	struct view view = { .reports = { report, 1 } };

	progress("");
	/*
	 * In a guest of try or patch, only pass the results on. The tool on the host prints them.
	 */
	if (getenv("KBENCH_RELAY")) {
		write_file(stdout, report);
		return EXIT_OK;
	}
	/* A patch that got no figures still has a verdict, which must replace any older one. */
	if (!report->nr_results && fields_find(&report->labels, "patch")) {
		saved = output->path ? write_out(output, report) : EXIT_OK;
		return compare_to(stdout_taken ? stderr : stdout, output, view.reports) ?: saved;
	}
	note_omissions(report, !format->is_table || !report->nr_results);
	if (!status && !report->nr_results)
		status = EXIT_SKIPPED;
	judge(output, &view);
	view.only_comparison = output->comparison.paired;

	/* Save first, since a closed pipe may end the printing. */
	if (output->path)
		saved = write_out(output, report);
	if (!report->nr_results && format->needs_results)
		return status;
	if (!stdout_taken || !format->is_result_file)
		printed = print(stdout_taken ? stderr : stdout, output, view);
	printed = conclude(output, &view, printed);
	return status ?: printed ?: saved;
}
