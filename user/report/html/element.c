// SPDX-License-Identifier: GPL-2.0-only
/* The style sheet, and the elements that every HTML page is made of. */
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include "base/message.h"
#include "input/parse.h"
#include "report/html/page.h"
#include "report/html/svg.h"

static const char head[] =
	"<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
	"<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
	"<meta http-equiv=\"Content-Security-Policy\"\n"
	"content=\"default-src 'none'; style-src 'unsafe-inline'\">\n<style>\n"
	":root { color-scheme: light dark; --bad: #b93c00; --good: #007552; --dim: #5f5f5f }\n"
	"@media (prefers-color-scheme: dark) {\n"
	"  :root { --bad: #ff935c; --good: #45d1a5; --dim: #ababab } }\n"
	"body { font: 16px/1.45 sans-serif; max-width: 78em; margin: 1em auto; padding: 0 .8em;\n"
	"  background: Canvas; color: CanvasText; overflow-wrap: anywhere }\n"
	"h1 { font-size: 1.5em } h2 { font-size: 1.25em; margin-top: 1.5em }\n"
	"ul { padding-left: 1.2em } p, li { max-width: 52em } a { color: inherit }\n"
	".note { color: var(--dim); font-size: .9em }\n"
	".slower { color: var(--bad) } .faster { color: var(--good) }\n"
	".charts { display: grid; gap: 1.2em;\n"
	"  grid-template-columns: repeat(auto-fill, minmax(min(100%, 24em), 1fr)) }\n"
	"figure { margin: 1em 0 } figcaption { font-weight: bold; font-size: .9em }\n"
	"pre, .wide { overflow-x: auto } pre { background: #8882; padding: .7em }\n"
	"table { border-collapse: collapse; font-size: .85em }\n"
	"td, th { padding: .15em .5em; text-align: left }\n"
	".wide td, .wide th { white-space: nowrap; text-align: right; border: 1px solid Canvas }\n"
	".wide a { text-decoration: none } summary { cursor: pointer; padding: .2em 0 }\n"
	".row { display: flex; flex-wrap: wrap; gap: 0 1em; align-items: center; padding: .2em 0;\n"
	"  font-size: .9em; border-top: 1px solid #8884 }\n"
	".row > :first-child { flex: 1 1 22em } .row > span + span { flex: 1 1 22em }\n"
	":target { background: #e69f0040; scroll-margin: 30vh }\n"
	".strip { width: 240px; height: 20px; background: #8881; stroke: currentColor;\n"
	"  stroke-width: 1.5 }\n"
	".shade { stroke: #8884; stroke-width: 20 }\n"
	".dots { stroke: #1f83c4; stroke-width: 4; stroke-linecap: round }\n"
	"</style>\n";

void html_text(FILE *out, const char *tag, const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	if (vasprintf(&text, format, args) < 0)
		die(EXIT_SKIPPED, "out of memory");
	va_end(args);
	fprintf(out, "<%s>%s</%.*s>\n", tag, svg_escape(text), (int)strcspn(tag, " "), tag);
	free(text);
}

FILE *html_capture_begin(struct html_capture *capture)
{
	capture->stream = open_memstream(&capture->text, &capture->length);
	if (!capture->stream)
		die(EXIT_SKIPPED, "out of memory");
	return capture->stream;
}

void html_capture_end(struct html_capture *capture, FILE *out)
{
	fclose(capture->stream);
	html_text(out, "pre class=\"answer\"", "%s", trim(capture->text));
	free(capture->text);
}

void html_begin(FILE *out, const char *title)
{
	fputs(head, out);
	html_text(out, "title", "%s", title);
	fputs("</head>\n<body>\n", out);
	html_text(out, "h1", "%s", title);
}

void html_end(FILE *out)
{
	fputs("</body>\n</html>\n", out);
}

const char *html_row_id(const struct page *page, const struct result *result)
{
	return mem_printf("r%zu-%td", page->index, result - page->report->results);
}
