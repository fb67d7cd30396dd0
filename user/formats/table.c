// SPDX-License-Identifier: GPL-2.0-only
/* The default format: the answer, then the figures, then how to read them. */
#include <limits.h>
#include "base/message.h"
#include "formats/answer.h"
#include "formats/costs.h"
#include "formats/formats.h"
#include "formats/layout.h"
#include "formats/text.h"

#define INDENT		"  "
#define ANSWER_LINES	5
/* What the answer had no room for goes under the table. */
#define LATER_LINES	3
/* For each suite, when there are several and no tables. */
#define DIGEST_LINES	3
#define say(out, ...)	text_wrap(out, TEXT_WIDTH, INDENT, __VA_ARGS__)

static void print_all(FILE *out, struct names sentences)
{
	for_each_name(sentence, &sentences)
		say(out, "%s", *sentence);
}

/* The first sentence, and those after it that fit in @room lines. Returns the rest. */
static struct names print_some(FILE *out, struct names sentences, int room)
{
	struct names rest = {};

	for_each_name(sentence, &sentences) {
		room -= text_lines(TEXT_WIDTH, INDENT, *sentence);
		if (room >= 0 || sentence == sentences.at)
			say(out, "%s", *sentence);
		else
			names_add(&rest, *sentence);
	}
	return rest;
}

static void print_legend(FILE *out, const struct layout *layout)
{
	const char *mark;
	char *text = NULL;

	for (mark = layout->marks; *mark; mark++)
		mem_join(&text, "; ", "%c %s", *mark, metric_explain(*mark));
	if (text)
		mem_join(&text, "", ".");
	if (layout->shown < layout->sheet->nr_results)
		mem_join(&text, " ", "The table has %zu of %zu times; -v gives every row.",
			 layout->shown, layout->sheet->nr_results);
	if (text)
		say(out, "%s", text);
}

static void print_sheet(FILE *out, const struct sheet *sheet, int room, bool verbose)
{
	struct layout layout = { out, sheet, metrics_of(sheet), .verbose = verbose };
	struct names rest = print_some(out, answer_of(sheet), room);

	layout_print(&layout);
	fputc('\n', out);
	print_some(out, rest, verbose ? INT_MAX : LATER_LINES);
	print_legend(out, &layout);
	print_all(out, notes_on_sheet(sheet));
}

static void print_digest(FILE *out, const struct sheets *sheets)
{
	for_each_sheet(sheet, sheets) {
		struct names answer = answer_of(sheet);

		*answer.at = mem_printf("%s: %s", text_paint(out, PAINT_BOLD, sheet->suite),
					*answer.at);
		print_some(out, answer, DIGEST_LINES);
		fputc('\n', out);
	}
	say(out, "-v gives every row, and a run of one suite its table.");
}

static void print_report(FILE *out, const struct report *report, bool verbose)
{
	struct sheets sheets = sheets_build(report->results, report->nr_results);
	struct names warnings = notes_warnings(report);
	int room = ANSWER_LINES;

	for_each_name(warning, &warnings) {
		say(out, "%s", text_paint(out, PAINT_RED, *warning));
		room -= text_lines(TEXT_WIDTH, INDENT, *warning);
	}
	if (fields_number(&report->run, "costs") && !verbose) {
		print_costs(out, report);
	} else if (sheets.nr > 1 && !verbose) {
		print_digest(out, &sheets);
	} else {
		for_each_sheet(sheet, &sheets) {
			if (sheets.nr > 1)
				say(out, "%s", text_paint(out, PAINT_BOLD, sheet->suite));
			print_sheet(out, sheet, room, verbose);
			if (sheets.nr > 1)
				fputc('\n', out);
		}
	}
	print_all(out, notes_on_report(report));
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
