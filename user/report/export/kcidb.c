// SPDX-License-Identifier: GPL-2.0-only
/* A submission to KernelCI's database, in version 5.3 of the schema of kernelci/kcidb-io. */
#include <jansson.h>
#include <stdlib.h>
#include <kbench/suite.h>
#include "base/memory.h"
#include "base/message.h"
#include "base/strings.h"
#include "report/export/test_cases.h"

#define ORIGIN_CHARACTERS	"abcdefghijklmnopqrstuvwxyz0123456789_"
/* The origin of the IDs when the user gave no build ID. */
#define OWN_ORIGIN		"kbench"
/* A test's name starts with its suite, side and variant. */
#define PATH_LEVELS		3

static u64 hash_text(u64 hash, const char *text)
{
	return kb_hash(string_hash(hash, text), 0);
}

static u64 hash_fields(u64 hash, const struct fields *fields)
{
	for_each_field(field, fields)
		hash = hash_text(hash, field->text);
	return hash;
}

static const char *path_of(const struct test_case *test)
{
	char *path = mem_printf("kbench.%s", test->name), *dash;
	int level;

	for (level = 0; level < PATH_LEVELS && (dash = strchr(path, '-')); level++)
		if (dash[1] && dash[-1] != '.')
			*dash = '.';
	return path;
}

/* The schema takes only a whole SHA-1. */
static const char *commit_of(const struct report *report)
{
	const char *commit = fields_text(&report->labels, "commit");

	return strlen(commit) == 40 && strspn(commit, "0123456789abcdef") == 40 ? commit : NULL;
}

/* The database only shows a test whose build and checkout it has. */
static void put_own_build(FILE *out, const struct report *report, const char *id)
{
	const struct fields *machine = &report->machine;
	json_t *checkout = json_pack("{s:s, s:s, s:s, s:s*}", "id", id, "origin", OWN_ORIGIN,
				     "comment", fields_text(machine, "kernel"),
				     "git_commit_hash", commit_of(report));
	json_t *build = json_pack("{s:s, s:s, s:s, s:s}", "id", id, "origin", OWN_ORIGIN,
				  "checkout_id", id,
				  "comment", fields_text(machine, "kernel_build"));

	fputs("\"checkouts\": [", out);
	json_dumpf(checkout, out, 0);
	fputs("],\n\"builds\": [", out);
	json_dumpf(build, out, 0);
	fputs("],\n", out);
	json_decref(checkout);
	json_decref(build);
}

static u64 hash_report(u64 hash, const struct report *report)
{
	return hash_fields(hash_fields(hash, &report->machine), &report->run);
}

/*
 * The same submission gets the same IDs, so that sending it twice adds nothing. A verdict on a
 * run gets others than the run alone, or the database would let a pass replace a failure.
 */
static u64 hash_view(const struct view *view, const char *build)
{
	const struct comparison *comparison = view->comparison;
	u64 hash = hash_report(hash_text(0, build), view->reports.at);

	if (!comparison)
		return hash;
	for_each_in(report, comparison->before.at, comparison->before.nr)
		hash = hash_report(hash, report);
	for_each_in(report, comparison->after.at, comparison->after.nr)
		hash = hash_report(hash, report);
	return hash_text(hash, mem_printf("%s %g", comparison->metric, comparison->threshold));
}

static json_t *test_json(const struct test_case *test, const struct report *report,
			 const char *build, u64 run)
{
	static const char *const statuses[] = {
		[OUTCOME_PASS] = "PASS",
		[OUTCOME_FAIL] = "FAIL",
		[OUTCOME_UNCHECKED] = "ERROR",
		[OUTCOME_SKIP] = "SKIP",
	};
	const char *origin = mem_text(build, strcspn(build, ":"));
	const char *date = fields_text(&report->run, "date");
	/* The database ignores the figure of a skipped test, so one with no verdict is "done". */
	const char *status = test->outcome == OUTCOME_SKIP && test->ns ? "DONE" :
			     statuses[test->outcome];
	const char *id = mem_printf("%s:kbench-%016llx-%s", origin, run, test->name);
	json_t *object = json_pack("{s:s, s:s, s:s, s:s, s:s, s:s*, s:{s:s}}", "id", id,
				   "origin", origin, "build_id", build, "path", path_of(test),
				   "status", status, "comment", test->detail,
				   "environment", "comment", fields_text(&report->machine, "cpu"));

	if (*date)
		json_object_set_new(object, "start_time", json_string(date));
	if (test->ns)
		json_object_set_new(object, "number",
				    json_pack("{s:f, s:s, s:s}", "value", test->ns / 1e9,
					      "unit", "s", "prefix", "metric"));
	return object;
}

static bool is_id(const char *text)
{
	size_t origin = strspn(text, ORIGIN_CHARACTERS);
	json_t *string = json_string(text);
	bool is_utf8 = string;

	json_decref(string);
	return is_utf8 && origin && text[origin] == ':' && !strchr(text, '\n');
}

int print_kcidb(FILE *out, const struct view *view)
{
	const struct report *report = view->reports.at;
	const char *build = getenv("KBENCH_BUILD_ID") ?: "";
	struct test_cases tests = list_test_cases(view);
	u64 run;

	if (!*build)
		build = fields_text(&report->labels, "build_id");
	if (*build && !is_id(build))
		return fail(EXIT_USAGE, "a KCIDB build ID is ORIGIN:ID, as in mylab:1234, not '%s'",
			    build);

	fputs("{\"version\": {\"major\": 5, \"minor\": 3},\n", out);
	if (!*build) {
		build = mem_printf(OWN_ORIGIN ":%016llx",
				   hash_text(hash_text(0, fields_text(&report->machine, "kernel")),
					     fields_text(&report->machine, "kernel_build")));
		put_own_build(out, report, build);
	}
	run = hash_view(view, build);
	fputs("\"tests\": [", out);
	for_each_in(test, tests.at, tests.nr) {
		json_t *object = test_json(test, report, build, run);

		fputs(test == tests.at ? "\n" : ",\n", out);
		json_dumpf(object, out, JSON_REAL_PRECISION(7));
		json_decref(object);
	}
	fputs("]}\n", out);
	return EXIT_OK;
}
