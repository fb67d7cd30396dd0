// SPDX-License-Identifier: GPL-2.0-only
/* The default format: the answer, then the figures, then how to read them. */
#include "base/message.h"
#include "base/strings.h"
#include "report/answer.h"
#include "report/formats.h"
#include "report/notes.h"
#include "report/text/costs.h"
#include "report/text/suite_tables.h"
#include "report/words.h"

#define say(out, ...)	text_wrap(out, TEXT_WIDTH, "  ", __VA_ARGS__)

/* Lists and items get their own indents, so that a wrapped line does not look like an item. */
static void print_all(FILE *out, struct string_set sentences)
{
	for_each_string(each, &sentences) {
		bool starts_list = **each && (*each)[strlen(*each) - 1] == ':';

		text_wrap(out, TEXT_WIDTH, starts_list ? "" : **each == ' ' ? "    " : "  ", "%s",
			  *each);
	}
}

/* The marks for noisy and unsteady times are left to notes_on_report(), which counts them. */
static void print_legend(FILE *out, const struct suite_tables *tables)
{
	const struct suite_results *results = tables->results;
	char *text = NULL;

	for (const char *mark = tables->marks; *mark; mark++) {
		if (*mark == MARK_WINNER && results->outsiders.nr && tables->shows_outsiders)
			mem_join(&text, " ", "%c The winner, not counting %s.", *mark,
				 text_list(results->outsiders.at, results->outsiders.nr, 3));
		else if (*mark != MARK_NOISY && *mark != MARK_UNSTEADY)
			mem_join(&text, " ", "%c %s.", *mark, metric_explain(*mark));
	}
	if (tables->shown < results->nr_results)
		mem_join(&text, " ", "-v prints all %zu timings.", results->nr_results);
	if (text)
		say(out, "%s", text);
}

static void print_suite(FILE *out, const struct report *report, const struct suite_results *results,
			bool verbose)
{
	struct suite_tables tables = { out, results, metrics_of(results), .verbose = verbose };

	print_all(out, answer_of(results));
	suite_tables_print(&tables);
	fputc('\n', out);
	print_all(out, answer_details(results, &report->machine));
	print_legend(out, &tables);
	print_all(out, notes_on_suite(results));
}

static void print_digest(FILE *out, const struct suite_list *suites)
{
	for_each_suite(results, suites) {
		struct string_set answer = answer_of(results);

		*answer.at = mem_printf("%s: %s", text_paint(out, PAINT_BOLD, results->suite),
					*answer.at);
		print_all(out, answer);
		fputc('\n', out);
	}
	say(out, "-v gives every row, and a run of one suite its table.");
}

static void print_report(FILE *out, const struct report *report, bool verbose)
{
	struct suite_list suites = group_by_suite(report->results, report->nr_results);
	struct string_set warnings = notes_warnings(report);

	for_each_string(warning, &warnings)
		say(out, "%s", text_paint(out, PAINT_RED, *warning));
	if (fields_number(&report->run, "costs") && !verbose) {
		print_costs(out, report);
	} else if (suites.nr > 1 && !verbose) {
		print_digest(out, &suites);
	} else {
		for_each_suite(results, &suites) {
			if (suites.nr > 1)
				say(out, "%s", text_paint(out, PAINT_BOLD, results->suite));
			print_suite(out, report, results, verbose);
			if (suites.nr > 1)
				fputc('\n', out);
		}
	}
	print_all(out, notes_on_report(report, suites.nr > 1 && !verbose));
	say(out, "%s", notes_machine(report));
}

int print_table(FILE *out, const struct view *view)
{
	if (view->comparison)
		print_comparison(out, view->comparison, view->verbose);
	for_each_in(report, view->reports.at, view->only_comparison ? 0 : view->reports.nr) {
		if (view->comparison || report != view->reports.at)
			fputc('\n', out);
		if (view->reports.nr > 1)
			say(out, "%s:", printable_copy(report->path));
		print_report(out, report, view->verbose);
	}
	return EXIT_OK;
}
