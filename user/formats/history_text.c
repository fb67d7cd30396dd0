// SPDX-License-Identifier: GPL-2.0-only
/* A history on a terminal: the answer, and then each finding. */
#include "base/message.h"
#include "formats/history.h"
#include "formats/text.h"
#include "measure/shifts.h"

/* Without -v. */
#define MOST_FINDINGS	6
#define MOST_ROWS	3
#define DAY		"%.10s"

static const char *plural(size_t nr, const char *noun)
{
	return mem_printf("%zu %s%s", nr, noun, nr == 1 ? "" : "s");
}

/* Its file's name, with the folder if the runs lie in several. */
static const char *run_name(const struct history_machine *machine, size_t index)
{
	const char *path = machine->runs[index].path, *name = basename(path);
	const char *other = machine->runs[index ? 0 : machine->nr_runs - 1].path;

	return printable(mem_copy(strncmp(path, other, name - path) ? path : name));
}

static size_t count_open_rows(const struct history *history)
{
	size_t nr = 0;

	for_each_in(machine, history->machines, history->nr_machines) {
		bool *seen = mem_alloc(machine->nr_rows, sizeof(*seen));

		for_each_in(finding, history->findings, history->nr_findings) {
			if (finding->machine != machine || finding->doubtful)
				continue;
			for_each_in(change, finding->changes, finding->nr_changes) {
				nr += change->open && !seen[change->row - machine->rows];
				seen[change->row - machine->rows] |= change->open;
			}
		}
		mem_free(seen);
	}
	return nr;
}

static char *verdict(const struct history *history)
{
	const struct history_finding *worst = history->findings;
	const struct history_change *change;
	size_t nr = count_open_rows(history), most_runs = 0;

	if (nr) {
		for (change = worst->changes; !change->open; change++)
			;
		return mem_printf("%s slower than before. The worst is %s, a %s at %s.",
				  nr == 1 ? "1 result is" : mem_printf("%zu results are", nr),
				  text_change(change->ratio),
				  worst->drift ? "drift that began" : "step",
				  run_name(worst->machine, worst->first_bad));
	}
	if (worst && worst->open)
		return mem_copy("Not judged: results are slower, but the gate changed with them.");
	for_each_in(machine, history->machines, history->nr_machines)
		most_runs = max_t(size_t, most_runs, machine->nr_runs);
	if (most_runs < LEAST_RUNS)
		return mem_printf("Too few runs to judge: it takes %d on one machine.", LEAST_RUNS);
	if (history_status(history))
		return mem_printf("Not judged: most results of the newest run %s %d quiet runs.",
				  "are noisy or emulated of late, or have had fewer than",
				  LEAST_RUNS);
	if (worst)
		return mem_printf("No result is slower than it was, after %s.",
				  plural(history->nr_findings, "change"));
	return mem_printf("No change of %g%% or more was found.", 100 * history->threshold);
}

const char *history_answer(const struct history *history)
{
	size_t runs = 0, rows = 0, judged = 0, odd = 0;
	char *answer = verdict(history);

	for_each_in(machine, history->machines, history->nr_machines) {
		runs += machine->nr_runs;
		rows += machine->nr_rows;
		judged += machine->nr_judged;
		odd += machine->nr_current_odd;
	}
	mem_join(&answer, " ", "Judged %zu of %s in %s", judged, plural(rows, "result"),
		 plural(runs, "run"));
	if (history->nr_machines > 1)
		mem_join(&answer, " ", "on %zu machines", history->nr_machines);
	if (history->left_out.nr)
		mem_join(&answer, ", ", "with %s left out", plural(history->left_out.nr, "file"));
	mem_join(&answer, "", ".");
	if (odd)
		mem_join(&answer, " ", "The newest run is slow in %s; a change takes %d runs.",
			 plural(odd, "result"), LEVEL_RUNS);
	return answer;
}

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
		  plural(finding->nr_changes, "result"), run_name(machine, finding->last_good),
		  machine->runs[finding->last_good].date, run_name(machine, finding->end),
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
		fprintf(out, "          %s -> %s; 95%% interval %s to %s%s\n",
			text_time(change->before), text_time(change->after),
			text_change(change->low), text_change(change->high),
			finding->open && !change->open ? "; since recovered" : "");
	}
	if (nr < finding->nr_changes)
		fprintf(out, "  And %zu more, down to %s (-v lists them).\n",
			finding->nr_changes - nr,
			text_change(finding->changes[finding->nr_changes - 1].ratio));
	if (finding->surely_good < finding->last_good || finding->surely_bad > finding->end)
		text_wrap(out, TEXT_WIDTH, "    ", "  Noise leaves its place open from %s to %s.",
			  run_name(machine, finding->surely_good),
			  run_name(machine, finding->surely_bad));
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

static void print_machine(FILE *out, const struct history_machine *machine, bool verbose)
{
	text_wrap(out, TEXT_WIDTH, "  ", "%s: %s from " DAY " to " DAY ", %zu of %s judged.",
		  machine->name, plural(machine->nr_runs, "run"), machine->runs->date,
		  machine->runs[machine->nr_runs - 1].date, machine->nr_judged,
		  plural(machine->nr_rows, "result"));
	for_each_in(row, machine->rows, machine->nr_rows)
		if (verbose && row->unjudged)
			text_wrap(out, TEXT_WIDTH, "    ", "  %s: %s", result_title(&row->result),
				  row->unjudged);
}

void print_history_text(FILE *out, const struct history *history, bool verbose)
{
	size_t nr = verbose ? history->nr_findings :
			      min_t(size_t, history->nr_findings, MOST_FINDINGS);

	text_wrap(out, TEXT_WIDTH, "", "%s", history->answer);
	for_each_in(finding, history->findings, nr)
		print_finding(out, history, finding, verbose);
	if (nr < history->nr_findings)
		fprintf(out, "\n-v lists %s.\n", plural(history->nr_findings - nr, "more finding"));
	fputc('\n', out);
	for_each_in(machine, history->machines, history->nr_machines)
		print_machine(out, machine, verbose);
}
