// SPDX-License-Identifier: GPL-2.0-only
/* A history on a terminal: the answer, and then each finding. */
#include "base/strings.h"
#include "report/history.h"
#include "report/words.h"

/* Without -v. */
#define MOST_FINDINGS	6
#define MOST_ROWS	3
#define DAY		"%.10s"

static void print_heading(FILE *out, const struct history_finding *finding)
{
	const struct history_machine *machine = finding->machine;
	const char *what = finding->doubtful ? "Not judged" : !finding->slower ? "Faster" :
			   finding->open ? "Slower" : "Slower, and since recovered";
	enum paint paint = finding->open && !finding->doubtful ? PAINT_RED :
			   finding->slower ? PAINT_YELLOW : PAINT_GREEN;

	fputc('\n', out);
	text_wrap(out, TEXT_WIDTH, "  ", "%s: a %s in %s, between %s (" DAY ") and %s (" DAY ")",
		  text_paint(out, paint, what), finding->drift ? "drift" : "step",
		  counted(finding->nr_changes, "result"),
		  history_run_name(machine, finding->last_good),
		  machine->runs[finding->last_good].date, history_run_name(machine, finding->end),
		  machine->runs[finding->end].date);
}

static void print_finding(FILE *out, const struct history *history,
			  const struct history_finding *finding, bool verbose)
{
	const struct history_machine *machine = finding->machine;
	size_t nr = verbose ? finding->nr_changes : min_t(size_t, finding->nr_changes, MOST_ROWS);

	print_heading(out, finding);
	if (history->nr_machines > 1)
		text_wrap(out, TEXT_WIDTH, "    ", "  On %s.", machine->name);
	for_each_in(change, finding->changes, nr) {
		text_wrap(out, TEXT_WIDTH, "          ", "  %7s %s", text_change(change->ratio),
			  result_title(&change->row->result));
		fprintf(out, "          %s -> %s; 95%% interval %s to %s%s%s\n",
			text_time(change->before), text_time(change->after),
			text_change(change->low), text_change(change->high),
			change->noisy ? "; noisy" : "",
			finding->open && !change->open ? "; since recovered" : "");
	}
	if (nr < finding->nr_changes)
		fprintf(out, "  And %zu more, down to %s (-v lists them).\n",
			finding->nr_changes - nr,
			text_change(finding->changes[finding->nr_changes - 1].ratio));
	if (finding->surely_good < finding->last_good || finding->surely_bad > finding->end)
		text_wrap(out, TEXT_WIDTH, "    ", "  Noise leaves its place open from %s to %s.",
			  history_run_name(machine, finding->surely_good),
			  history_run_name(machine, finding->surely_bad));
	if (finding->doubtful)
		fputs("  The gates before and after it disagree, so a core may have been shared.\n",
		      out);
	for_each_field(fact, &finding->coincides)
		text_wrap(out, TEXT_WIDTH, "    ", "  At the same time, %s", fact->text);
	/* On one line, to be pasted. */
	if (finding->bisect)
		fprintf(out, "  To find the commit, in the kernel's tree:\n    %s\n",
			finding->bisect);
}

static void print_notice(FILE *out, const struct history_notice *notice, bool verbose)
{
	size_t nr = verbose ? notice->nr_lines : min_t(size_t, notice->nr_lines, MOST_ROWS);

	fputc('\n', out);
	text_wrap(out, TEXT_WIDTH, "  ", "%s",
		  text_paint(out, notice->failed ? PAINT_RED : PAINT_YELLOW, notice->heading));
	for_each_in(line, notice->lines, nr)
		text_wrap(out, TEXT_WIDTH, "      ", "    %s", *line);
	if (nr < notice->nr_lines)
		fprintf(out, "  And %zu more (-v lists them).\n", notice->nr_lines - nr);
}

void print_history_text(FILE *out, const struct history *history, bool verbose)
{
	size_t nr = verbose ? history->nr_findings :
			      min_t(size_t, history->nr_findings, MOST_FINDINGS);
	struct history_notice *notices;
	size_t nr_notices = history_notices(history, &notices);

	text_wrap(out, TEXT_WIDTH, "", "%s", history->answer);
	for_each_in(notice, notices, nr_notices)
		if (notice->failed)
			print_notice(out, notice, verbose);
	for_each_in(finding, history->findings, nr)
		print_finding(out, history, finding, verbose);
	if (nr < history->nr_findings)
		fprintf(out, "\n-v lists %s.\n",
			counted(history->nr_findings - nr, "more finding"));
	for_each_in(notice, notices, nr_notices)
		if (!notice->failed)
			print_notice(out, notice, verbose);
	fputc('\n', out);
	for_each_in(machine, history->machines, history->nr_machines)
		text_wrap(out, TEXT_WIDTH, "  ", "%s: %s of %s, from " DAY " to " DAY ".",
			  machine->name, counted(machine->nr_runs, "run"),
			  counted(machine->nr_rows, "result"), machine->oldest->date,
			  machine->newest->date);
}
