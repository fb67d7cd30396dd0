// SPDX-License-Identifier: GPL-2.0-only
/* The default format: the answer, then the figures, then how to read them. */
#include "base/message.h"
#include "report/answer.h"
#include "report/formats.h"
#include "report/notes.h"
#include "report/text/costs.h"
#include "report/text/suite_tables.h"
#include "report/words.h"

#define say(out, ...)	text_wrap(out, TEXT_WIDTH, "  ", __VA_ARGS__)

/* A list and its items fold so that no later line looks like an item. */
static void print_all(FILE *out, struct names sentences)
{
	for_each_name(each, &sentences) {
		bool starts_list = **each && (*each)[strlen(*each) - 1] == ':';

		text_wrap(out, TEXT_WIDTH, starts_list ? "" : **each == ' ' ? "    " : "  ", "%s",
			  *each);
	}
}

/* The notes on the report explain the marks that doubt a time. */
static void print_legend(FILE *out, const struct layout *layout)
{
	const struct sheet *sheet = layout->sheet;
	char *text = NULL;

	for (const char *mark = layout->marks; *mark; mark++) {
		if (*mark == MARK_WINNER && sheet->outsiders.nr && layout->shows_outsiders)
			mem_join(&text, " ", "%c The winner, not counting %s.", *mark,
				 text_list(sheet->outsiders.at, sheet->outsiders.nr, 3));
		else if (*mark != MARK_NOISY && *mark != MARK_DOUBT)
			mem_join(&text, " ", "%c %s.", *mark, metric_explain(*mark));
	}
	if (layout->shown < sheet->nr_results)
		mem_join(&text, " ", "-v prints all %zu timings.", sheet->nr_results);
	if (text)
		say(out, "%s", text);
}

static void print_sheet(FILE *out, const struct report *report, const struct sheet *sheet,
			bool verbose)
{
	struct layout layout = { out, sheet, metrics_of(sheet), .verbose = verbose };

	print_all(out, answer_of(sheet));
	layout_print(&layout);
	fputc('\n', out);
	print_all(out, answer_sequel(sheet, &report->machine));
	print_legend(out, &layout);
	print_all(out, notes_on_sheet(sheet));
}

static void print_digest(FILE *out, const struct sheets *sheets)
{
	for_each_sheet(sheet, sheets) {
		struct names answer = answer_of(sheet);

		*answer.at = mem_printf("%s: %s", text_paint(out, PAINT_BOLD, sheet->suite),
					*answer.at);
		print_all(out, answer);
		fputc('\n', out);
	}
	say(out, "-v gives every row, and a run of one suite its table.");
}

static void print_report(FILE *out, const struct report *report, bool verbose)
{
	struct sheets sheets = sheets_build(report->results, report->nr_results);
	struct names warnings = notes_warnings(report);

	for_each_name(warning, &warnings)
		say(out, "%s", text_paint(out, PAINT_RED, *warning));
	if (fields_number(&report->run, "costs") && !verbose) {
		print_costs(out, report);
	} else if (sheets.nr > 1 && !verbose) {
		print_digest(out, &sheets);
	} else {
		for_each_sheet(sheet, &sheets) {
			if (sheets.nr > 1)
				say(out, "%s", text_paint(out, PAINT_BOLD, sheet->suite));
			print_sheet(out, report, sheet, verbose);
			if (sheets.nr > 1)
				fputc('\n', out);
		}
	}
	print_all(out, notes_on_report(report, sheets.nr > 1 && !verbose));
	say(out, "%s", notes_machine(report));
}

int print_table(FILE *out, const struct view *view)
{
	if (view->comparison && view->verbose)
		print_comparison(out, view->comparison);
	else if (view->comparison)
		print_comparison_summary(out, view->comparison);
	for_each_in(report, view->reports.at, view->only_comparison ? 0 : view->reports.nr) {
		if (view->comparison || report != view->reports.at)
			fputc('\n', out);
		if (view->reports.nr > 1)
			say(out, "%s:", printable(mem_copy(report->path)));
		print_report(out, report, view->verbose);
	}
	return EXIT_OK;
}
