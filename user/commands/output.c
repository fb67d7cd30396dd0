// SPDX-License-Identifier: GPL-2.0-only
#include <dirent.h>
#include <stdlib.h>
#include <unistd.h>
#include "base/file.h"
#include "base/memory.h"
#include "base/message.h"
#include "commands/commands.h"
#include "commands/output.h"
#include "formats/sheet.h"
#include "machine/events.h"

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

static void load_file(struct reports *reports, const char *path)
{
	if (report_load(path, mem_push(reports->at, reports->nr)))
		die(EXIT_USAGE, "%s: %s", path, failure());
}

static int is_json(const struct dirent *entry)
{
	const char *dot = strrchr(entry->d_name, '.');

	return entry->d_name[0] != '.' && dot && !strcasecmp(dot, ".json");
}

static void load_path(struct reports *reports, const char *path)
{
	struct dirent **entries;
	int nr = scandir(path, &entries, is_json, alphasort), i;

	if (nr < 0) {
		load_file(reports, path);
		return;
	}
	if (!nr)
		die(EXIT_USAGE, "%s: the folder holds no .json file", path);
	for (i = 0; i < nr; i++) {
		load_file(reports, mem_printf("%s/%s", path, entries[i]->d_name));
		free(entries[i]);
	}
	free(entries);
}

void output_load(struct reports *reports, const char *name)
{
	char *rest = mem_copy(name);

	if (!access(name, F_OK))
		load_path(reports, name);
	else
		while (rest)
			load_path(reports, strsep(&rest, ","));
}

void output_prepare(struct output *output, const struct options *options)
{
	const char *metric = option_text(options, "metric") ?: "ns";

	*output = (struct output){
		.format = format_find(option_text(options, "format") ?: "table"),
		.path = option_text(options, "output"),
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
	if (option_text(options, "baseline"))
		output_load(&output->baseline, option_text(options, "baseline"));
}

int output_print(struct output *output, struct reports reports, bool only_comparison)
{
	struct view view = { reports, NULL, only_comparison, output->verbose };
	struct comparison *comparison = &output->comparison;
	int status;

	if (output->baseline.nr) {
		compare(&output->baseline, &reports, comparison);
		view.comparison = comparison;
	}
	status = output->format->print(stdout, &view);
	if (status)
		note("%s", failure());
	if (!view.comparison)
		return status;

	if (!output->format->is_table) {
		note("judged %zu of %zu results: %zu slower", comparison_judged(comparison),
		     comparison->nr, comparison->verdicts[VERDICT_SLOWER]);
		for_each_field(field, &comparison->unjudged)
			note("not a pass: %s", field->text);
	}
	return comparison_status(comparison) ?: status;
}

int output_compare(struct output *output, struct reports after)
{
	if (!output->baseline.nr)
		die(EXIT_USAGE, "compare takes BEFORE AFTER, or BEFORE... -- AFTER...");
	return output_print(output, after, true);
}

int output_report(struct output *output, struct reports reports)
{
	struct view view = { .reports = reports, .verbose = output->verbose };
	int status;

	if (reports.nr > 1 && !output->format->takes_several)
		die(EXIT_USAGE, "--format %s takes one file", output->format->name);
	if (reports.nr > 1 && output->format->is_page) {
		compare(&(struct reports){ reports.at, 1 },
			&(struct reports){ &reports.at[reports.nr - 1], 1 }, &output->comparison);
		view.comparison = output->comparison.nr ? &output->comparison : NULL;
	}
	status = output->format->print(stdout, &view);
	if (status)
		note("%s", failure());
	return status;
}

/* Each reason once, with the first result that it struck. */
static void note_omissions(const struct report *report, bool skips_too)
{
	struct names told = {};

	for_each_omitted(result, report) {
		bool failed = result->omission <= OMITTED_FAILED;
		bool late = result->omission == OMITTED_NO_TIME;
		bool common = result->omission == OMITTED_FAILED || late;
		const char *whose = common ? "" : result->variant;
		size_t nr = told.nr;

		if (nr == MOST_NOTES || !(failed || late || skips_too) ||
		    names_add(&told, mem_printf("%s %s", whose, result->reason)) != nr)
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

int output_finish(struct output *output, struct report *report)
{
	bool is_table = output->format->is_table;
	int status = report_has_failure(report) ? EXIT_FAILED : EXIT_OK, printed = EXIT_OK;

	progress("");
	note_omissions(report, !is_table || !report->nr_results);
	if (!status && !report->nr_results)
		status = report->nr_omitted && report->omitted->omission == OMITTED_NO_TIME ?
			 EXIT_FAILED : EXIT_SKIPPED;

	/* Before the printing, which a closed pipe may end. An empty run replaces nothing. */
	if (output->path && report->nr_results && file_save(output->path, write_file, report)) {
		note("cannot save %s: %s", output->path, failure());
		status = EXIT_FAILED;
	}
	if (report->nr_results || !output->format->needs_results)
		printed = output_print(output, (struct reports){ report, 1 }, false);
	return status ?: printed;
}

int finish_output(int status)
{
	if (!fflush(stdout) && !ferror(stdout))
		return status;
	note("cannot write the output: %s", strerror(errno));
	return EXIT_FAILED;
}
