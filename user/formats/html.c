// SPDX-License-Identifier: GPL-2.0-only
/* One page that needs no other file: the answer, charts, and the tables. */
#include <stdlib.h>
#include "base/memory.h"
#include "base/message.h"
#include "formats/charts.h"
#include "formats/formats.h"
#include "formats/gnuplot.h"

/* Each is a process, and a file may hold any number of blocks. */
#define MOST_CHARTS	96

static const char head[] =
	"<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
	"<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
	"<meta http-equiv=\"Content-Security-Policy\"\n"
	"content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
	"<title>kbench results</title>\n<style>\n"
	"body { font: 16px/1.4 sans-serif; max-width: 92em; margin: 2em auto; padding: 0 1em }\n"
	"figure { display: inline-block; width: 44em; max-width: 100%; margin: .5em }\n"
	"pre { background: #f5f5f5; padding: 1em; overflow-x: auto }\n"
	"th { text-align: left; padding-right: 2em; vertical-align: top }\n"
	"summary { cursor: pointer; margin: .5em 0 }\n"
	"</style>\n</head>\n<body>\n<h1>kbench results</h1>\n";

struct page {
	FILE *out;
	size_t charts;
	int status;
	/* Between begin_text() and end_text(). */
	char *text;
	size_t size;
};

static void put_escaped(FILE *out, const char *before, const char *text, const char *after)
{
	fputs(before, out);
	for (; *text; text++)
		fprintf(out, strchr("<>&\"'", *text) ? "&#%d;" : "%c", *text);
	fputs(after, out);
}

static FILE *open_buffer(char **text, size_t *size)
{
	FILE *stream = open_memstream(text, size);

	if (!stream)
		die(EXIT_FAILED, "out of memory");
	return stream;
}

static FILE *begin_text(struct page *page)
{
	return open_buffer(&page->text, &page->size);
}

/* With a @summary, the text is folded away under it. */
static void end_text(struct page *page, FILE *stream, const char *summary)
{
	fclose(stream);
	if (summary)
		put_escaped(page->out, "<details><summary>", summary, "</summary>\n");
	put_escaped(page->out, "<pre>", page->text, summary ? "</pre></details>\n" : "</pre>\n");
	free(page->text);
}

/* The script is first written aside, since there may be nothing to draw. */
static void end_chart(struct page *page, FILE *script, bool wanted)
{
	struct plot plot;

	fclose(script);
	if (wanted && !page->status && page->charts++ < MOST_CHARTS) {
		page->status = plot_begin(&plot, 760, 480);
		if (!page->status) {
			fputs(page->text, plot.script);
			fputs("<figure>\n", page->out);
			page->status = plot_end(&plot, page->out);
			fputs("</figure>\n", page->out);
		}
	}
	free(page->text);
}

static void put_charts(struct page *page, const struct report *report, const struct block *block)
{
	static bool (*const charts[])(FILE *, const struct subject *) = {
		chart_density, chart_winners, chart_rates,
	};
	struct subject subject = { report, block, 0 };

	if (block->lines->results[0]->quality == QUALITY_EMULATED)
		return;
	for_each_in(chart, charts, ARRAY_SIZE(charts)) {
		for (subject.side = 0; subject.side < NR_SIDES; subject.side++) {
			FILE *script = begin_text(page);

			end_chart(page, script, (*chart)(script, &subject));
		}
	}
}

static void put_report(struct page *page, struct report *report)
{
	struct view view = { .reports = { report, 1 } };
	struct names suites = {};
	struct sheet sheet;
	FILE *text;

	put_escaped(page->out, "<h2>", report->path ? basename(report->path) : "This run",
		    "</h2>\n");
	put_escaped(page->out, "<p>Linux ", fields_text(&report->machine, "kernel"), " on ");
	put_escaped(page->out, "", fields_text(&report->machine, "cpu"), "</p>\n");

	sheet_build(&sheet, report->results, report->nr_results);
	for_each_in(block, sheet.blocks, sheet.nr)
		names_add(&suites, block->suite);
	for_each_in(suite, suites.at, suites.nr) {
		put_escaped(page->out, "<h3>", *suite, "</h3>\n");
		text = begin_text(page);
		print_answer(text, &sheet, *suite);
		end_text(page, text, NULL);
		for_each_in(block, sheet.blocks, sheet.nr)
			if (!strcmp(block->suite, *suite))
				put_charts(page, report, block);
	}

	text = begin_text(page);
	print_table(text, &view);
	end_text(page, text, "Every figure, and how good it is");
	fputs("<details><summary>The machine</summary><table>\n", page->out);
	for_each_field(field, &report->machine) {
		put_escaped(page->out, "<tr><th>", field->name, "</th>");
		put_escaped(page->out, "<td>", field->text, "</td></tr>\n");
	}
	fputs("</table></details>\n", page->out);
}

static void put_comparison(struct page *page, const struct comparison *comparison)
{
	FILE *text = begin_text(page);
	int side;

	fputs("<h2>Before against after</h2>\n", page->out);
	print_comparison_summary(text, comparison);
	end_text(page, text, NULL);
	for (side = 0; side < NR_SIDES; side++) {
		text = begin_text(page);
		end_chart(page, text, chart_changes(text, comparison, side_names[side]));
	}
	text = begin_text(page);
	print_comparison(text, comparison);
	end_text(page, text, "Every verdict");
}

int print_html(FILE *out, const struct view *view)
{
	char *whole;
	size_t size;
	/* Half a page is of no use, so none goes out until all is drawn. */
	struct page page = { .out = open_buffer(&whole, &size) };

	fputs(head, page.out);
	if (view->comparison)
		put_comparison(&page, view->comparison);
	for_each_in(report, view->reports.at, view->reports.nr)
		put_report(&page, report);
	if (page.charts > MOST_CHARTS)
		fprintf(page.out, "<p>Only the first %d charts are drawn.</p>\n", MOST_CHARTS);
	fputs("</body>\n</html>\n", page.out);
	fclose(page.out);
	if (!page.status)
		fputs(whole, out);
	free(whole);
	return page.status;
}
