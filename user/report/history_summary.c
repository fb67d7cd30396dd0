// SPDX-License-Identifier: GPL-2.0-only
/* Write the sentences about a history that both the terminal and the page show. */
#include "base/strings.h"
#include "history/segmentation.h"
#include "history/status.h"
#include "report/history.h"
#include "report/words.h"

const char *history_run_name(const struct history_machine *machine, size_t index)
{
	const char *path = machine->runs[index].path, *name = basename(path);
	const char *other = machine->runs[index ? 0 : machine->nr_runs - 1].path;

	return printable_copy(strncmp(path, other, name - path) ? path : name);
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

/* The rows of all machines, by what became of them. */
struct row_counts {
	size_t all, failed, in_state[NR_HISTORY_STATES];
};

static void count_rows(const struct history_machine *machine, struct row_counts *counts)
{
	for_each_in(row, machine->rows, machine->nr_rows) {
		counts->all++;
		counts->failed += !!row->failure;
		counts->in_state[row->state]++;
	}
}

static const char *results_are(size_t nr)
{
	return mem_printf("%s %s", counted(nr, "result"), nr == 1 ? "is" : "are");
}

static char *verdict(const struct history *history, const struct row_counts *rows)
{
	const struct history_finding *worst = history->findings;
	size_t nr = count_open_rows(history), most_runs = 0;
	const struct history_change *change;
	char *text = NULL;

	if (rows->failed)
		text = mem_printf("%s wrong or failing in the newest runs.",
				  results_are(rows->failed));
	if (nr) {
		for (change = worst->changes; !change->open; change++)
			;
		mem_join(&text, " ", "%s slower than before. The worst is %s, a %s at %s.",
			 results_are(nr), text_change(change->ratio),
			 worst->drift ? "drift that began" : "step",
			 history_run_name(worst->machine, worst->first_bad));
	}
	if (text)
		return text;
	if (worst && worst->open)
		return mem_copy("Not judged: results are slower, but the gate changed with them.");
	for_each_in(machine, history->machines, history->nr_machines)
		most_runs = max_t(size_t, most_runs, machine->nr_runs);
	if (most_runs < MIN_RUNS)
		return mem_printf("Too few runs to judge: it takes %d on one machine.", MIN_RUNS);
	if (history_status(history))
		return mem_copy(rows->in_state[HISTORY_JUDGED] ?
				"Some results are not judged. The others are no slower." :
				"Not judged.");
	if (worst)
		return mem_printf("No result is slower than it was, after %s.",
				  counted(history->nr_findings, "change"));
	return mem_printf("No change of %g%% or more was found.", 100 * history->threshold);
}

const char *history_answer(const struct history *history)
{
	struct row_counts rows = {};
	size_t runs = 0, slow = 0;
	char *answer;

	for_each_in(machine, history->machines, history->nr_machines) {
		count_rows(machine, &rows);
		runs += machine->nr_runs;
		slow += machine->nr_slow_outliers;
	}
	answer = verdict(history, &rows);
	mem_join(&answer, " ", "Judged %zu of %s in %s", rows.in_state[HISTORY_JUDGED],
		 counted(rows.all, "result"), counted(runs, "run"));
	if (history->nr_machines > 1)
		mem_join(&answer, " ", "on %zu machines", history->nr_machines);
	if (history->left_out.nr)
		mem_join(&answer, ", ", "with %s left out", counted(history->left_out.nr, "file"));
	mem_join(&answer, "", ".");
	if (slow)
		mem_join(&answer, " ", "The newest run is slow in %s; a change takes %d runs.",
			 counted(slow, "result"), MIN_SEGMENT);
	return answer;
}

static void add_line(struct history_notice *notice, const struct history_row *row,
		     const char *remark)
{
	*mem_push(notice->lines, notice->nr_lines) =
		mem_printf("%s: %s", result_title(&row->result), remark);
}

static const char *on_machine(const struct history *history, const struct history_machine *machine)
{
	return history->nr_machines > 1 ? mem_printf(" on %s", machine->name) : "";
}

static struct history_notice failed_rows(const struct history *history,
					 const struct history_machine *machine)
{
	struct history_notice notice = { .failed = true };

	for_each_in(row, machine->rows, machine->nr_rows)
		if (row->failure)
			add_line(&notice, row,
				 mem_printf("from %s, %s",
					    history_run_name(machine, row->failure->run),
					    row->failure->reason));
	if (notice.nr_lines)
		notice.heading = mem_printf("Wrong or failed: %s%s",
					    counted(notice.nr_lines, "result"),
					    on_machine(history, machine));
	return notice;
}

static const char *why_unjudged(enum history_state state)
{
	if (state == HISTORY_ENDED)
		return "ended (to accept that, move those runs away)";
	if (state == HISTORY_NEW)
		return mem_printf("began too recently (it takes %d runs)", MIN_RUNS);
	if (state == HISTORY_EMULATED)
		return "ran in an emulator";
	return mem_printf("had under %d quiet runs, or none in the last %d", MIN_RUNS, MIN_RUNS);
}

static const char *run_span(const struct history_machine *machine, const struct history_row *row)
{
	return mem_printf("from %s to %s", history_run_name(machine, row->points->run),
			  history_run_name(machine, row->points[row->nr_points - 1].run));
}

static struct history_notice unjudged_rows(const struct history *history,
					   const struct history_machine *machine,
					   enum history_state state)
{
	struct history_notice notice = {};
	struct row_counts rows = {};

	count_rows(machine, &rows);
	if (machine->state == state && rows.in_state[state] == rows.all && !rows.failed) {
		notice.heading = mem_printf("Not judged: the machine %s, with %s, %s",
					    machine->name, counted(machine->nr_runs, "run"),
					    why_unjudged(state));
		return notice;
	}
	for_each_in(row, machine->rows, machine->nr_rows)
		if (row->state == state && !row->failure)
			add_line(&notice, row, run_span(machine, row));
	if (notice.nr_lines)
		notice.heading = mem_printf("Not judged: %s%s %s",
					    counted(notice.nr_lines, "result"),
					    on_machine(history, machine), why_unjudged(state));
	return notice;
}

/* Where rows ended, those that began after them may be the same under a new name. */
static struct history_notice successors(const struct history *history,
					const struct history_machine *machine)
{
	struct history_notice notice = {};
	size_t ended = SIZE_MAX;

	for_each_in(row, machine->rows, machine->nr_rows)
		if (row->state == HISTORY_ENDED)
			ended = min_t(size_t, ended, row->points[row->nr_points - 1].run);
	for_each_in(row, machine->rows, machine->nr_rows)
		if (row->state == HISTORY_JUDGED && row->points->run > ended)
			add_line(&notice, row, run_span(machine, row));
	if (notice.nr_lines)
		notice.heading = mem_printf("Not compared with what ended: %s%s began after it",
					    counted(notice.nr_lines, "result"),
					    on_machine(history, machine));
	return notice;
}

static void add_notice(struct history_notice **notices, size_t *nr, struct history_notice notice)
{
	if (notice.heading)
		*mem_push(*notices, *nr) = notice;
}

size_t history_notices(const struct history *history, struct history_notice **notices)
{
	enum history_state state;
	size_t nr = 0;

	*notices = NULL;
	for_each_in(machine, history->machines, history->nr_machines)
		add_notice(notices, &nr, failed_rows(history, machine));
	for_each_in(machine, history->machines, history->nr_machines) {
		for (state = HISTORY_ENDED; state < NR_HISTORY_STATES; state++)
			add_notice(notices, &nr, unjudged_rows(history, machine, state));
		add_notice(notices, &nr, successors(history, machine));
	}
	return nr;
}
