/* SPDX-License-Identifier: GPL-2.0-only */
/* HTML output. A page needs no other file and runs no script. */
#ifndef KBENCH_REPORT_HTML_PAGE_H
#define KBENCH_REPORT_HTML_PAGE_H

#include "compare/compare.h"
#include "history/history.h"
#include "report/suite_results.h"

/* The part of a page that shows one report. */
struct page {
	FILE *out;
	const struct report *report;
	/* Which of the page's reports it is. */
	size_t index;
};

/* Text that is printed as for a terminal, on its way to the page. */
struct html_capture {
	FILE *stream;
	char *text;
	size_t length;
};

/* history.c */
void print_history_html(FILE *out, const struct history *history);

/* element.c */
void html_begin(FILE *out, const char *title);
void html_end(FILE *out);
/* An element that holds only text. @tag may go on with attributes. */
__printf(3, 4) void html_text(FILE *out, const char *tag, const char *format, ...);
/* What is printed to the stream that the first returns, the second puts on the page. */
FILE *html_capture_begin(struct html_capture *capture);
void html_capture_end(struct html_capture *capture, FILE *out);
/* The id of the row that has @result's samples. */
const char *html_row_id(const struct page *page, const struct result *result);

/* charts.c */
void html_charts(const struct page *page, const struct suite_results *results);

/* comparison.c */
void html_comparison(FILE *out, const struct comparison *comparison);

#endif /* KBENCH_REPORT_HTML_PAGE_H */
