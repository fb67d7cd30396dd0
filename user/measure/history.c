// SPDX-License-Identifier: GPL-2.0-only
/* Sort runs by machine and date, and their results into rows. */
#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <time.h>
#include "base/message.h"
#include "machine/machine.h"
#include "measure/catalog.h"
#include "measure/history.h"
#include "measure/stats.h"

static void copy_field(struct fields *into, const struct field *field)
{
	*mem_push(into->at, into->nr) = (struct field){
		mem_copy(field->name), field->type, mem_copy(field->text), field->number,
	};
}

static void copy_fields(struct fields *into, const struct fields *from)
{
	for_each_field(field, from)
		copy_field(into, field);
}

/* As kbench writes it, in UTC; or with a fraction of a second, an offset, or no time of day. */
static int read_date(const char *date, double *time)
{
	struct tm parts = {}, zone = {};
	const char *rest = strptime(date, "%Y-%m-%d", &parts);
	char *end;

	*time = 0;
	if (rest && *rest)
		rest = strptime(rest + 1, "%H:%M:%S", &parts);
	if (rest && *rest == '.') {
		*time = strtod(rest, &end);
		rest = end;
	}
	if (rest && *rest)
		rest = strptime(rest, "%z", &zone);
	if (!rest || *rest)
		return fail(-EINVAL, "it has no run.date such as 2026-01-31T02:00:00Z");
	*time += timegm(&parts) - zone.tm_gmtoff;
	return 0;
}

/* The first release recorded no kind of core, but kinds differ in their caches too. */
static struct history_machine *find_machine(struct history *history, const struct report *report)
{
	static const char *const facts[] = {
		"cpu", "arch", "cpus", "hypervisor", "emulated", "l1_bytes", "l2_bytes",
	};
	const char *kind = fields_text(&report->machine, "core_kind");
	const char *label = fields_text(&report->labels, "machine");
	struct history_machine *machine;
	char *key, *name = NULL;

	if (!strcmp(kind, UNIFORM_CORES))
		kind = "";
	key = mem_printf("%s\n%s", label, kind);
	for_each_in(fact, facts, ARRAY_SIZE(facts))
		mem_join(&key, "\n", "%s", fields_text(&report->machine, *fact));
	for_each_in(known, history->machines, history->nr_machines) {
		if (!strcmp(known->key, key)) {
			mem_free(key);
			return known;
		}
	}

	if (*label)
		mem_join(&name, "", "%s", label);
	mem_join(&name, ", ", "%s, %s, %s CPUs", fields_text(&report->machine, "cpu"),
		 fields_text(&report->machine, "arch"), fields_text(&report->machine, "cpus"));
	if (*kind)
		mem_join(&name, ", ", "%s core", kind);
	machine = mem_push(history->machines, history->nr_machines);
	*machine = (struct history_machine){ .name = name, .key = key, .index = json_object() };
	return machine;
}

/* Enough of a suite to match its rows across versions, and to name them on a command line. */
static const struct suite *copy_suite(const struct history_machine *machine,
				      const struct suite *from)
{
	const struct suite *last =
		machine->nr_rows ? machine->rows[machine->nr_rows - 1].result.about : NULL;
	struct suite *suite;

	if (last && !strcmp(last->name, from->name) && last->nr_params == from->nr_params)
		return last;
	*mem_new(suite, 1) = (struct suite){
		.name = mem_copy(from->name), .unit = "", .waits = from->waits,
	};
	for_each_in(param, from->params, from->nr_params)
		suite->params[suite->nr_params++] =
			(struct kb_param){ .name = mem_copy(param->name), .kind = param->kind };
	copy_fields(&suite->defaults, &from->defaults);
	return suite;
}

/* The index of the row that has @result's key. If there is none yet, @next becomes that. */
static size_t look_up(json_t *index, const struct result *result, size_t next)
{
	char *key = result_key(result);
	json_t *found = json_object_get(index, key);

	if (!found)
		json_object_set_new_nocheck(index, key, json_integer(next));
	mem_free(key);
	return found ? (size_t)json_integer_value(found) : next;
}

static struct history_row *find_row(struct history_machine *machine, const struct result *result)
{
	size_t index = look_up(machine->index, result, machine->nr_rows);

	if (index == machine->nr_rows) {
		struct result copy = {
			.suite = mem_copy(result->suite),
			.side = mem_copy(result->side),
			.variant = mem_copy(result->variant),
			.task = "",
			.about = copy_suite(machine, result->about),
		};

		copy_fields(&copy.params, &result->params);
		mem_push(machine->rows, machine->nr_rows)->result = copy;
	}
	return &machine->rows[index];
}

int history_add(struct history *history, const struct report *report)
{
	struct history_run run = { .path = report->path };
	struct history_machine *machine;

	if (read_date(fields_text(&report->run, "date"), &run.time))
		return -EINVAL;
	for_each_result(result, report)
		if (result->arm)
			return fail(-EINVAL, "it holds the arms of a patch, not one run");
	run.date = mem_copy(fields_text(&report->run, "date"));
	copy_fields(&run.labels, &report->labels);
	copy_fields(&run.facts, &report->machine);
	copy_fields(&run.facts, &report->run);

	machine = find_machine(history, report);
	for_each_result(result, report) {
		struct history_row *row = find_row(machine, result);
		double level = stats_result(result).centre;

		row->result.memory_bound |= result->memory_bound;
		*mem_push(row->points, row->nr_points) = (struct history_point){
			.run = machine->nr_runs,
			.ns = exp(level),
			.ghz = result->ghz,
			.unusable = result->quality == QUALITY_EMULATED ||
				    result->quality == QUALITY_NOISY,
		};
		run.hash = kb_hash(run.hash, llround(level * 1e12));
	}
	*mem_push(machine->runs, machine->nr_runs) = run;
	return 0;
}

/* A suite that gains a parameter goes on in the same rows. */
static void join_rows(struct history_machine *machine)
{
	struct report report = { .nr_results = machine->nr_rows };
	size_t nr = 0, i;

	mem_new(report.results, machine->nr_rows);
	for (i = 0; i < machine->nr_rows; i++)
		report.results[i] = machine->rows[i].result;
	reports_align(&(struct reports){ &report, 1 }, NULL);

	json_object_clear(machine->index);
	for (i = 0; i < machine->nr_rows; i++) {
		struct history_row row = machine->rows[i], *into;

		row.result = report.results[i];
		into = &machine->rows[look_up(machine->index, &row.result, nr)];
		if (into == &machine->rows[nr])
			machine->rows[nr++] = row;
		else
			for_each_in(point, row.points, row.nr_points)
				*mem_push(into->points, into->nr_points) = *point;
	}
	machine->nr_rows = nr;
	json_decref(machine->index);
	machine->index = NULL;
	mem_free(report.results);
}

static int by_date(const void *a, const void *b)
{
	const struct history_run *x = *(void *const *)a, *y = *(void *const *)b;

	return (x->time > y->time) - (x->time < y->time) ?: strverscmp(x->path, y->path);
}

static int by_run(const void *a, const void *b)
{
	const struct history_point *x = a, *y = b;

	return (x->run > y->run) - (x->run < y->run);
}

/* A link such as latest.json must not count twice. */
static const struct history_run *find_original(const struct history_run *runs, size_t nr,
					       const struct history_run *run)
{
	for (; nr && runs[nr - 1].time == run->time; nr--)
		if (runs[nr - 1].hash == run->hash)
			return &runs[nr - 1];
	return NULL;
}

static void sort_runs(struct history *history, struct history_machine *machine)
{
	struct history_run *runs = mem_alloc(machine->nr_runs, sizeof(*runs)), **order;
	u32 *places = mem_alloc(machine->nr_runs, sizeof(*places));
	size_t nr = 0, i;

	mem_new(order, machine->nr_runs);
	for (i = 0; i < machine->nr_runs; i++)
		order[i] = &machine->runs[i];
	qsort(order, machine->nr_runs, sizeof(*order), by_date);
	for_each_in(run, order, machine->nr_runs) {
		const struct history_run *original = find_original(runs, nr, *run);

		places[*run - machine->runs] = original ? U32_MAX : nr;
		if (original)
			fields_add_text(&history->left_out, (*run)->path,
					mem_printf("it is the same run as %s", original->path));
		else
			runs[nr++] = **run;
	}
	machine->runs = runs;
	machine->nr_runs = nr;

	for_each_in(row, machine->rows, machine->nr_rows) {
		for_each_in(point, row->points, row->nr_points)
			point->run = places[point->run];
		qsort(row->points, row->nr_points, sizeof(*row->points), by_run);
		while (row->nr_points && row->points[row->nr_points - 1].run == U32_MAX)
			row->nr_points--;
	}
}

void history_sort(struct history *history)
{
	for_each_in(machine, history->machines, history->nr_machines) {
		join_rows(machine);
		sort_runs(history, machine);
	}
}
