// SPDX-License-Identifier: GPL-2.0-only
/* Sort runs by machine and commit, and their results into rows. */
#include <math.h>
#include <stdlib.h>
#include <time.h>
#include "base/message.h"
#include "base/strings.h"
#include "compare/compare.h"
#include "history/branches.h"
#include "history/segmentation.h"
#include "machine/machine.h"
#include "result/migrate.h"
#include "result/stats.h"

#define NO_PLACE	U32_MAX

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

/* Read an ISO 8601 date. kbench writes UTC, but other offsets and precisions are accepted. */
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

/* Not every machine can name its kinds of core, so the cache sizes are part of the key too. */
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
	*machine = (struct history_machine){ .name = name, .key = key };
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

/* The number of @result's row. A new row is given the next one. */
static size_t look_up_row(struct string_set *keys, const struct result *result)
{
	char *key = result_key(result);
	size_t index = string_set_add(keys, key);

	if (keys->at[index] != key)
		mem_free(key);
	return index;
}

static struct history_row *find_row(struct history_machine *machine, const struct result *result)
{
	size_t index = look_up_row(&machine->keys, result);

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

static u32 hash_text(const char *text)
{
	return (u32)string_hash(0, text) ?: 1;
}

static struct history_point *add_point(struct history_machine *machine, const struct result *result)
{
	struct history_row *row = find_row(machine, result);
	struct history_point *point = mem_push(row->points, row->nr_points);

	row->result.memory_bound |= result->memory_bound;
	point->run = machine->nr_runs;
	return point;
}

int history_add(struct history *history, const struct report *report)
{
	struct history_run run = { .path = report->path };
	struct history_machine *machine;

	if (report_has_arms(report))
		return fail(-ENOMSG, "it holds the arms of a patch, not one run");
	if (read_date(fields_text(&report->run, "date"), &run.time))
		return -EINVAL;
	run.date = mem_copy(fields_text(&report->run, "date"));
	copy_fields(&run.labels, &report->labels);
	copy_fields(&run.facts, &report->machine);
	copy_fields(&run.facts, &report->run);

	machine = find_machine(history, report);
	for_each_result(result, report) {
		struct history_point *point = add_point(machine, result);
		double level = stats_result(result).centre;

		point->ns = exp(level);
		point->ghz = result->ghz;
		point->state = result->quality == QUALITY_EMULATED ? POINT_EMULATED :
			       result->quality == QUALITY_NOISY ? POINT_NOISY : POINT_QUIET;
		point->answer = result->checksum ? hash_text(result->checksum) : 0;
		run.hash = kb_hash(run.hash, llround(level * 1e12));
	}
	/* A result that was skipped, or ran out of time, is simply absent from the run. */
	for_each_omitted(result, report) {
		struct history_point *point;

		if (!result_failed(result))
			continue;
		point = add_point(machine, result);
		point->state = POINT_FAILED;
		point->omission = result->omission;
		point->reason = mem_copy(result->reason);
		run.hash = kb_hash(run.hash, hash_text(result->variant));
	}
	*mem_push(machine->runs, machine->nr_runs) = run;
	return 0;
}

void history_add_damaged(struct history *history, const struct report *report)
{
	struct history_damage *file = mem_push(history->damaged, history->nr_damaged);

	file->path = report->path;
	read_date(fields_text(&report->run, "date"), &file->time);
}

/* Merge the rows from before and after a suite gained a parameter, by its default value. */
static void join_rows(struct history_machine *machine)
{
	struct report report = { .nr_results = machine->nr_rows };
	size_t nr = 0, i;

	mem_new(report.results, machine->nr_rows);
	for (i = 0; i < machine->nr_rows; i++)
		report.results[i] = machine->rows[i].result;
	reports_align(&(struct reports){ &report, 1 }, NULL);

	machine->keys = (struct string_set){};
	for (i = 0; i < machine->nr_rows; i++) {
		struct history_row row = machine->rows[i], *into;

		row.result = report.results[i];
		into = &machine->rows[look_up_row(&machine->keys, &row.result)];
		if (into == &machine->rows[nr]) {
			machine->rows[nr++] = row;
			continue;
		}
		into->result.memory_bound |= row.result.memory_bound;
		for_each_in(point, row.points, row.nr_points)
			*mem_push(into->points, into->nr_points) = *point;
	}
	machine->nr_rows = nr;
	mem_free(report.results);
}

/* A run, while the runs are being put in order. */
struct slot {
	const struct history_run *run;
	/* How many other commits had been run before its own first was. */
	size_t commit;
};

static int by_commit_and_date(const void *a, const void *b)
{
	const struct slot *p = a, *q = b;
	const struct history_run *x = p->run, *y = q->run;

	return (p->commit > q->commit) - (p->commit < q->commit) ?:
	       (x->time > y->time) - (x->time < y->time) ?: strverscmp(x->path, y->path);
}

static int by_run(const void *a, const void *b)
{
	const struct history_point *x = a, *y = b;

	return (x->run > y->run) - (x->run < y->run);
}

/* Find an earlier copy of @run, since a link such as latest.json must not count twice. */
static const struct history_run *find_original(const struct slot *slots, size_t nr,
					       const struct history_run *run)
{
	for (; nr && slots[nr - 1].run->time == run->time; nr--)
		if (slots[nr - 1].run->hash == run->hash)
			return slots[nr - 1].run;
	return NULL;
}

/* Fill @slots with the runs of @branch in order of date, less any copies. Returns how many. */
static size_t order_by_date(struct history *history, const struct history_machine *machine,
			    u32 branch, struct slot *slots)
{
	size_t nr = 0, i;

	for (i = 0; i < machine->nr_runs; i++)
		slots[i].run = &machine->runs[i];
	qsort(slots, machine->nr_runs, sizeof(*slots), by_commit_and_date);
	for_each_in(slot, slots, machine->nr_runs) {
		const struct history_run *original = find_original(slots, nr, slot->run);

		if (slot->run->branch != branch)
			continue;
		if (original)
			fields_add_text(&history->left_out, slot->run->path,
					mem_printf("it is the same run as %s", original->path));
		else
			slots[nr++] = *slot;
	}
	return nr;
}

/* A rerun joins the first run of its commit. A run with no commit stays where its date puts it. */
static void order_by_commit(struct slot *slots, size_t nr)
{
	struct string_set commits = {};

	for_each_in(slot, slots, nr) {
		const char *commit = fields_text(&slot->run->labels, "commit");

		slot->commit = *commit ? string_set_add(&commits, commit) + 1 : commits.nr;
	}
	qsort(slots, nr, sizeof(*slots), by_commit_and_date);
}

/* Give @machine new rows, with only the points whose run has a new place, in that order. */
static void move_points(struct history_machine *machine, const u32 *places)
{
	struct history_row *rows = NULL;
	size_t nr_rows = 0;

	for_each_in(old, machine->rows, machine->nr_rows) {
		struct history_row row = { .result = old->result };

		for_each_in(point, old->points, old->nr_points) {
			if (places[point->run] == NO_PLACE)
				continue;
			*mem_push(row.points, row.nr_points) = *point;
			row.points[row.nr_points - 1].run = places[point->run];
		}
		if (!row.nr_points)
			continue;
		qsort(row.points, row.nr_points, sizeof(*row.points), by_run);
		*mem_push(rows, nr_rows) = row;
	}
	machine->rows = rows;
	machine->nr_rows = nr_rows;
}

/* A copy of @machine with the runs of one branch, in order. */
static struct history_machine take_branch(struct history *history, struct history_machine machine,
					  u32 branch)
{
	struct slot *slots = mem_alloc(machine.nr_runs, sizeof(*slots));
	size_t nr = order_by_date(history, &machine, branch, slots), i;
	size_t oldest = slots[0].run - machine.runs, newest = slots[nr - 1].run - machine.runs;
	struct history_run *runs = mem_alloc(nr, sizeof(*runs));
	u32 *places = mem_alloc(machine.nr_runs, sizeof(*places));
	struct string_set seeds = {};

	machine.interval = 0;
	for (i = nr - 1; i && i + MIN_RUNS >= nr; i--)
		machine.interval =
			fmax(machine.interval, slots[i].run->time - slots[i - 1].run->time);
	order_by_commit(slots, nr);

	for (i = 0; i < machine.nr_runs; i++)
		places[i] = NO_PLACE;
	for (i = 0; i < nr; i++) {
		places[slots[i].run - machine.runs] = i;
		runs[i] = *slots[i].run;
		runs[i].seed = string_set_add(&seeds, fields_text(&runs[i].facts, "seed"));
	}
	machine.runs = runs;
	machine.nr_runs = nr;
	machine.oldest = &runs[places[oldest]];
	machine.newest = &runs[places[newest]];
	move_points(&machine, places);
	mem_free(places);
	mem_free(slots);
	return machine;
}

static void free_points(const struct history_machine *machine)
{
	for_each_in(row, machine->rows, machine->nr_rows)
		mem_free(row->points);
}

void history_sort(struct history *history)
{
	struct history_machine *parts = NULL;
	size_t nr_parts = 0;

	for_each_in(machine, history->machines, history->nr_machines) {
		struct history_machine whole;
		u32 nr_branches, branch;

		/* All runs start on branch 0, and must be in order to be told apart. */
		join_rows(machine);
		whole = take_branch(history, *machine, 0);
		free_points(machine);
		nr_branches = branches_assign(whole.runs, whole.nr_runs);
		for (branch = 0; branch < nr_branches; branch++) {
			struct history_machine *part = mem_push(parts, nr_parts);

			*part = take_branch(history, whole, branch);
			if (nr_branches > 1)
				part->name = mem_printf("%s, %s", whole.name,
							branch_name(part->newest));
		}
		free_points(&whole);
	}
	history->machines = parts;
	history->nr_machines = nr_parts;
}
