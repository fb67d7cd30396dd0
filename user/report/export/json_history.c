// SPDX-License-Identifier: GPL-2.0-only
/* A history as JSON. docs/formats.md lists the keys. */
#include "history/status.h"
#include "input/parse.h"
#include "report/history.h"
#include "result/json.h"

#define HISTORY_VERSION	1

/* A file's name may be any bytes, and JSON is UTF-8. */
static void set_path(json_t *object, const char *key, const char *path)
{
	char *plain, *c;

	if (!json_object_set_new(object, key, json_string(path)))
		return;
	plain = mem_copy(path);
	for (c = plain; *c; c++)
		if ((u8)*c > 0x7f)
			*c = '?';
	json_set_text(object, key, plain);
}

static void set_place(json_t *object, const struct history_finding *finding)
{
	const struct history_run *runs = finding->machine->runs;

	json_set_text(object, "kind", finding->drift ? "drift" : "step");
	set_path(object, "last_good", basename(runs[finding->last_good].path));
	set_path(object, "first_bad", basename(runs[finding->first_bad].path));
	set_path(object, "end", basename(runs[finding->end].path));
}

static json_t *json_of_change(const struct history *history, const struct history_finding *finding,
			      const struct history_change *change)
{
	json_t *object = json_of_identity(&change->row->result);

	json_set_real(object, "change", 100 * (change->ratio - 1));
	json_set_real(object, "low", 100 * (change->low - 1));
	json_set_real(object, "high", 100 * (change->high - 1));
	json_set_real(object, "before", change->before);
	json_set_real(object, "after", change->after);
	set_place(object, finding);
	json_object_set_new(object, "open", json_boolean(change->open));
	json_object_set_new(object, "noisy", json_boolean(change->noisy));
	json_object_set_new(object, "finding", json_integer(finding - history->findings));
	return object;
}

static json_t *json_of_run(const struct history_run *run)
{
	json_t *object = json_pack("{s:o}", "labels", json_of_fields(&run->labels));

	set_path(object, "path", run->path);
	json_set_text(object, "date", run->date);
	return object;
}

static json_t *json_of_finding(const struct history *history, const struct history_finding *finding)
{
	const struct history_run *runs = finding->machine->runs;
	json_t *object = json_pack("{s:b,s:b,s:b,s:I,s:I,s:o,s:o,s:o}",
				   "slower", finding->slower, "open", finding->open,
				   "doubtful", finding->doubtful,
				   "results", (json_int_t)finding->nr_changes,
				   "machine", (json_int_t)(finding->machine - history->machines),
				   "coincides", json_of_fields(&finding->coincides),
				   "surely_good", json_of_run(&runs[finding->surely_good]),
				   "surely_bad", json_of_run(&runs[finding->surely_bad]));

	set_place(object, finding);
	if (finding->bisect)
		set_path(object, "bisect", finding->bisect);
	return object;
}

static json_t *json_of_machine(const struct history_machine *machine)
{
	return json_pack("{s:s,s:I,s:I,s:I,s:s}", "name", machine->name,
			 "runs", (json_int_t)machine->nr_runs,
			 "results", (json_int_t)machine->nr_rows,
			 "judged", (json_int_t)machine->nr_searched,
			 "state", name_at(HISTORY_STATE_NAMES, machine->state));
}

static json_t *json_of_row(const struct history *history, const struct history_machine *machine,
			   const struct history_row *row, const struct history_point *first)
{
	json_t *object = json_of_identity(&row->result);

	json_object_set_new(object, "machine", json_integer(machine - history->machines));
	set_path(object, "first", basename(machine->runs[first->run].path));
	set_path(object, "last", basename(machine->runs[row->points[row->nr_points - 1].run].path));
	return object;
}

/* The list "failed", or else "unjudged". */
static void put_rows(FILE *out, const struct history *history, bool failed)
{
	const char *lead = "\n";

	fprintf(out, ",\n\"%s\": [", failed ? "failed" : "unjudged");
	for_each_in(machine, history->machines, history->nr_machines) {
		for_each_in(row, machine->rows, machine->nr_rows) {
			json_t *object;

			if (failed ? !row->failure : row->state == HISTORY_JUDGED)
				continue;
			object = json_of_row(history, machine, row,
					     failed ? row->failure : row->points);
			json_set_text(object, "state",
				      failed ? name_at(OMISSION_NAMES, row->failure->omission) :
					       name_at(HISTORY_STATE_NAMES, row->state));
			if (failed)
				json_set_text(object, "reason", row->failure->reason);
			json_put(out, lead, object);
			lead = ",\n";
		}
	}
	fputs("]", out);
}

static json_t *json_of_left_out(const struct field *file)
{
	json_t *object = json_object();

	set_path(object, "path", file->name);
	set_path(object, "reason", file->text);
	return object;
}

void print_history_json(FILE *out, const struct history *history)
{
	const char *lead = "\n";

	fprintf(out, "{\"format\": \"kbench-history\", \"version\": %d, \"status\": %d, ",
		HISTORY_VERSION, history_status(history));
	fprintf(out, "\"threshold\": %g,\n\"changes\": [", 100 * history->threshold);
	for_each_in(finding, history->findings, history->nr_findings) {
		for_each_in(change, finding->changes, finding->nr_changes) {
			json_put(out, lead, json_of_change(history, finding, change));
			lead = ",\n";
		}
	}
	fputs("]", out);
	json_put_list(out, "findings", finding, history->findings, history->nr_findings,
		      json_of_finding(history, finding));
	put_rows(out, history, true);
	put_rows(out, history, false);
	json_put_list(out, "machines", machine, history->machines, history->nr_machines,
		      json_of_machine(machine));
	json_put_list(out, "left_out", file, history->left_out.at, history->left_out.nr,
		      json_of_left_out(file));
	fputs("}\n", out);
}
