// SPDX-License-Identifier: GPL-2.0-only
/* kbench history: read a folder of runs, find what changed, and suggest how to bisect it. */
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>
#include "base/message.h"
#include "cli/commands.h"
#include "cli/driver.h"
#include "cli/options.h"
#include "history/findings.h"
#include "history/segmentation.h"
#include "history/status.h"
#include "input/parse.h"
#include "report/history.h"
#include "report/html/page.h"
#include "result/load.h"
#include "run/plan.h"

/* The default, in per cent. With compare's 2, half of the steps of just 2% would be missed. */
#define THRESHOLD	1

enum { FORMAT_TABLE, FORMAT_JSON, FORMAT_HTML };

/* A report is freed once the history has what it needs, so that many take little memory. */
static void add_file(struct history *history, const char *path)
{
	void *first = mem_mark(), *last;
	struct report report = {};
	int err = load_report(path, &report);

	last = mem_mark();
	progress(printable(mem_printf("reading %.60s", basename(path))));
	err = err ?: history_add(history, &report);
	if (err)
		fields_add_text(&history->left_out, path, mem_copy(failure()));
	if (err && err != -ENOMSG)
		history_add_damaged(history, &report);
	mem_free_between(first, last);
}

/* git would take a commit that starts with a dash for an option. */
static const char *commit_of(const struct history_run *run)
{
	const char *commit = fields_text(&run->labels, "commit");

	return *commit && *commit != '-' ? commit : NULL;
}

/* The nearest commit from the run @index on, in @direction. */
static const char *nearest_commit(const struct history_machine *machine, size_t index,
				  int direction)
{
	for (; index < machine->nr_runs; index += direction)
		if (commit_of(&machine->runs[index]))
			return commit_of(&machine->runs[index]);
	return NULL;
}

/* Only a kernel's results follow its commits. */
static const struct history_change *change_to_bisect(const struct history_finding *finding)
{
	for_each_in(change, finding->changes, finding->nr_changes)
		if (!strcmp(change->row->result.side, "kernel"))
			return change;
	return finding->changes;
}

static void add_word(char **command, const char *word)
{
	mem_join(command, " ", "%s", shell_quote(word));
}

/* Add the files of the last few good runs before the change, as the baseline of the bisection. */
static void add_baseline(char **command, const struct history_finding *finding,
			 const struct history_row *row)
{
	size_t nr = 0, i;
	char path[PATH_MAX];

	for (i = row->nr_points; i-- && nr < MIN_SEGMENT;) {
		const struct history_point *point = &row->points[i];

		if (point->run > finding->surely_good || point->outlier || point->reason ||
		    (point->state != POINT_QUIET && row->searched) ||
		    !realpath(finding->machine->runs[point->run].path, path))
			continue;
		add_word(command, path);
		nr++;
	}
}

/* A mask or a mix is known only by its label, so the user must give it again. */
static void add_cell(char **command, const struct result *result)
{
	for_each_field(field, &result->params) {
		const struct kb_param *param = suite_param(result->about, field->name);

		if (param &&
		    (param->kind == KBENCH_KIND_MASK || param->kind == KBENCH_KIND_SIZES)) {
			mem_join(command, " ", "# add the options of the nightly run");
			return;
		}
	}
	for_each_field(field, &result->params) {
		add_word(command, mem_printf("--%s", param_option(&(struct kb_param){
			.name = field->name })));
		add_word(command, field->text);
	}
}

static void plan_bisection(struct history_finding *finding)
{
	const char *good = nearest_commit(finding->machine, finding->surely_good, -1);
	const char *bad = nearest_commit(finding->machine, finding->surely_bad, 1);
	const struct history_change *change = change_to_bisect(finding);
	const struct result *result = &change->row->result;
	const char *script = script_path("vm/bisect");
	char *command;

	if (!good || !bad || !finding->slower || finding->doubtful)
		return;
	if (!strcmp(good, bad)) {
		fields_add_text(&finding->coincides, "commit",
				mem_printf("the commit stayed %s, so look elsewhere", good));
		return;
	}
	command = mem_printf("git bisect start %s %s", shell_quote(bad), shell_quote(good));
	if (script) {
		/* Half way between the two levels tells good from bad. */
		mem_join(&command, " && ", "git bisect run %s --threshold %.2f",
			 shell_quote(script), min_t(double, 50 * (change->ratio - 1), 1000));
		add_baseline(&command, finding, change->row);
		mem_join(&command, " ", "-- %s -f %s", shell_quote(result->suite),
			 shell_quote(result->variant));
		add_cell(&command, result);
	}
	finding->bisect = printable(command);
}

static void read_runs(struct history *history, const struct options *options)
{
	struct paths paths = {};

	for_each_in(operand, options->operands, options->nr_operands)
		load_paths(&paths, *operand);
	/* A missing file is bad usage, whereas a damaged one is only left out. */
	for_each_in(path, paths.at, paths.nr)
		if (strcmp(*path, "-") && faccessat(AT_FDCWD, *path, F_OK, AT_SYMLINK_NOFOLLOW))
			die(EXIT_USAGE, "%s: %s", *path, strerror(errno));
	for_each_in(path, paths.at, paths.nr)
		add_file(history, *path);
	progress("");
	history_sort(history);
	for_each_field(file, &history->left_out)
		note("%s is left out: %s", file->name, file->text);
}

int command_history(int argc, char **argv)
{
	static const struct option_spec specs[] = {
		{ "threshold", 0, "PCT", "The smallest change that matters (1)" },
		{ "format", 0, "FORMAT", "table, json or html" },
		{ "verbose", 'v', NULL, "Every finding, and every result of each" },
	};
	struct options options = {
		.usage = "history [OPTION]... DIR | FILE...",
		.summary = "Find the steps and slow drifts in saved runs. Save each with -o,\n"
			   "and with --label commit=ID to place reruns and get a bisect command.",
		.examples = {
			{ "history nightly", "When did it get slower?" },
			{ "history --threshold 5 nightly", "Only changes of 5% or more" },
			{ "history --format html nightly >history.html", "With charts" },
		},
		.footer = "Exit status: 1 while a result is wrong, or slower than it was;\n"
			  "4 if a result or machine ended, is new, or has too few quiet runs,\n"
			  "or if the newest files are damaged;\n"
			  "2 if no file can be read; otherwise 0.",
		.takes_operands = true,
	};
	struct history history = {};
	int format;

	options_add(&options, specs, ARRAY_SIZE(specs));
	options_parse(&options, argc, argv);
	format = option_choice(&options, "format", "table,json,html");
	history.threshold = option_real(&options, "threshold", "%", 0, 1000, THRESHOLD) / 100;
	if (!options.nr_operands)
		die(EXIT_USAGE, "history takes a folder of result files, as saved by -o");
	read_runs(&history, &options);
	if (!history.nr_machines)
		return EXIT_USAGE;

	history_find_changes(&history);
	history_check_newest(&history);
	for_each_in(finding, history.findings, history.nr_findings)
		plan_bisection(finding);
	if (format == FORMAT_JSON)
		print_history_json(stdout, &history);
	else if (format == FORMAT_HTML)
		print_history_html(stdout, &history);
	else
		print_history_text(stdout, &history, option_text(&options, "verbose"));
	return history_status(&history);
}
