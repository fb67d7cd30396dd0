// SPDX-License-Identifier: GPL-2.0-only
/* The page of a report: findings, then charts, then every row with its samples. */
#include <math.h>
#include "base/message.h"
#include "report/answer.h"
#include "report/formats.h"
#include "report/html/page.h"
#include "report/html/svg.h"
#include "report/metrics.h"
#include "report/notes.h"
#include "report/ratios.h"
#include "report/words.h"

/* A row's samples are drawn on a scale of at least this much either side of its time. */
#define LEAST_SPREAD	1.05

static void put_list(FILE *out, const char *class, struct string_set sentences)
{
	if (!sentences.nr)
		return;
	fprintf(out, "<ul class=\"%s\">\n", class);
	for_each_string(sentence, &sentences)
		html_text(out, "li", "%s", *sentence);
	fputs("</ul>\n", out);
}

static void put_samples(FILE *out, const struct result *result)
{
	struct strip strip = {
		.least = result->ns / LEAST_SPREAD,
		.most = result->ns * LEAST_SPREAD,
		.band = { result->ns_low, result->ns_high },
		.interval = { result->ns, result->ns },
		.centre = result->ns,
	};
	double *samples = NULL;

	for_each_in(replica, result->replicas, result->nr_replicas) {
		for_each_in(ns, replica->ns, replica->nr) {
			*mem_push(samples, strip.nr_dots) = *ns;
			strip.least = fmin(strip.least, *ns);
			strip.most = fmax(strip.most, *ns);
		}
	}
	strip.dots = samples;
	svg_strip(out, &strip);
	mem_free(samples);
}

static void put_details(FILE *out, const struct metrics *metrics, const struct result_ref *ref)
{
	const struct result *result = ref->result;

	fputs("<p class=\"note\">", out);
	for_each_in(metric, metrics->at + 1, metrics->nr - 1) {
		const char *text = metric_text(metric, ref);

		if (text)
			fprintf(out, "%s %s<br>", svg_escape(metric->title), svg_escape(text));
	}
	fputs("Samples in ns, a line for each replica:", out);
	for_each_in(replica, result->replicas, result->nr_replicas) {
		fputs("<br>", out);
		if (replica->placement)
			fprintf(out, "placement %u: ", replica->placement);
		for_each_in(ns, replica->ns, replica->nr)
			fprintf(out, "%.*f ", *ns < 1000 ? 2 : 0, *ns);
	}
	fputs("</p>", out);
}

static void put_row(const struct page *page, const struct metrics *metrics,
		    const struct result_ref *ref)
{
	const struct result *result = ref->result;
	const char *time = metric_text(metrics->at, ref);
	const char *meaning = metric_explain(time[strlen(time) - 1]);
	FILE *out = page->out;

	fprintf(out, "<details><summary class=\"row\" id=\"%s\">", html_row_id(page, result));
	html_text(out, "span", "%s, %s side%s", result_label(result), result->side,
		  cell_at(ref->results, ref->cell));
	html_text(out, "span", "%s ±%s %c %s", text_time(result->ns),
		  metric_error_text(metric_error(result)), time[strlen(time) - 1], meaning ?: "");
	put_samples(out, result);
	fputs("</summary>", out);
	put_details(out, metrics, ref);
	fputs("</details>\n", out);
}

static void put_rows(const struct page *page, const struct suite_results *results)
{
	struct metrics metrics = metrics_of(results);

	fputs("<details>", page->out);
	html_text(page->out, "summary", "Every row of %s (%zu), with its samples", results->suite,
		  results->nr_results);
	html_text(page->out, "p class=\"note\"", "%s %s",
		  "Dots are samples, the line is the time, and the shade its 95% interval.",
		  "Open a row for its figures.");
	for_each_cell(cell, results)
		for_each_in(result, cell->results, cell->nr)
			put_row(page, &metrics, &(struct result_ref){ results, cell, *result });
	fputs("</details>\n", page->out);
}

static void put_facts(FILE *out, const struct fields *facts)
{
	for_each_field(field, facts) {
		fputs("<tr>", out);
		html_text(out, "th", "%s", field->name);
		html_text(out, "td", "%s", field->text);
		fputs("</tr>\n", out);
	}
}

static void put_answer(const struct page *page, const struct suite_results *results)
{
	struct html_capture text;
	FILE *out = html_capture_begin(&text);

	answer_print(out, results, &page->report->machine, "", true);
	fputc('\n', out);
	ratios_print(out, results);
	html_capture_end(&text, page->out);
}

static void put_findings(const struct page *page, const struct suite_list *suites)
{
	const struct report *report = page->report;

	html_text(page->out, "h2", "Findings%s%s", report->path ? " in " : "",
		  report->path ? basename(report->path) : "");
	put_list(page->out, "slower", notes_warnings(report));
	for_each_suite(results, suites) {
		html_text(page->out, "b", "%s", results->suite);
		put_answer(page, results);
	}
	html_text(page->out, "p class=\"note\"", "%s", notes_machine(report));
	put_list(page->out, "note", notes_on_report(report, true));
}

static void put_figures(const struct page *page, const struct suite_list *suites)
{
	const struct report *report = page->report;
	FILE *out = page->out;

	for_each_suite(results, suites) {
		html_text(out, "h2", "%s%s%s", results->suite, report->path ? " in " : "",
			  report->path ? basename(report->path) : "");
		html_text(out, "p class=\"note\"", "%s",
			  results_common(results, results->cells, results->nr_cells));
		if (!results_are_emulated(results))
			html_charts(page, results);
		put_list(out, "note", notes_on_suite(results, true));
		put_rows(page, results);
	}
	fputs("<details><summary>The machine and the run</summary><table>\n", out);
	put_facts(out, &report->machine);
	put_facts(out, &report->run);
	put_facts(out, &report->labels);
	fputs("</table></details>\n", out);
}

int print_html(FILE *out, const struct view *view)
{
	const struct report *reports = view->reports.at;
	struct suite_list *suites = mem_alloc(view->reports.nr, sizeof(*suites));
	size_t i;

	html_begin(out, "kbench results");
	if (view->comparison)
		html_comparison(out, view->comparison);
	for (i = 0; i < view->reports.nr; i++) {
		suites[i] = group_by_suite(reports[i].results, reports[i].nr_results);
		put_findings(&(struct page){ out, &reports[i], i }, &suites[i]);
	}
	for (i = 0; i < view->reports.nr; i++)
		put_figures(&(struct page){ out, &reports[i], i }, &suites[i]);
	html_end(out);
	return EXIT_OK;
}
