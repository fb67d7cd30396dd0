// SPDX-License-Identifier: GPL-2.0-only
/* Write the result file, a result to a line, so that memory stays flat. */
#include <jansson.h>
#include <math.h>
#include "base/message.h"
#include "formats/formats.h"
#include "parse/parse.h"

#define FLAGS	(JSON_REAL_PRECISION(7) | JSON_ENCODE_ANY)

static json_t *number(double value)
{
	return value == floor(value) && fabs(value) <= 0x1p53 ? json_integer(value) :
								json_real(value);
}

static void set_real(json_t *object, const char *key, double value)
{
	json_object_set_new(object, key, json_real(value));
}

/* These leave out what is 0, false or empty. */
static void set_number(json_t *object, const char *key, double value)
{
	if (value)
		json_object_set_new(object, key, number(value));
}

static void set_text(json_t *object, const char *key, const char *text)
{
	if (text && *text)
		json_object_set_new(object, key, json_string(text));
}

static void set_flag(json_t *object, const char *key, bool on)
{
	if (on)
		json_object_set_new(object, key, json_true());
}

static json_t *fields_json(const struct fields *fields)
{
	json_t *object = json_object();

	for_each_field(field, fields)
		json_object_set_new(object, field->name,
				    field->type == FIELD_TEXT ? json_string(field->text) :
				    field->type == FIELD_BOOL ? json_boolean(field->number) :
								number(field->number));
	return object;
}

static json_t *identity_json(const struct result *result)
{
	return json_pack("{s:s, s:s, s:s, s:o}", "suite", result->suite, "side", result->side,
			 "variant", result->variant, "params", fields_json(&result->params));
}

static json_t *counter_json(const struct counter *counter)
{
	if (counter->status)
		return json_pack("{s:s}", "status", counter->status);
	return json_pack("{s:f, s:f, s:f}", "per_op", counter->per_op, "error", counter->error,
			 "running", counter->running);
}

static void add_counters(json_t *object, const struct result *result)
{
	json_t *counters = json_object();
	struct fields derived = {};

	for_each_in(counter, result->counters, result->nr_counters)
		json_object_set_new(counters, counter->name, counter_json(counter));
	json_object_set_new(object, "counters", counters);
	result_derive(result, &derived);
	if (derived.nr)
		json_object_set_new(object, "derived", fields_json(&derived));
}

static json_t *result_json(const struct result *result)
{
	json_t *object = identity_json(result), *samples = json_array();

	set_text(object, "task", result->task);
	set_real(object, "ns", result->ns);
	set_real(object, "ns_low", result->ns_low);
	set_real(object, "ns_high", result->ns_high);
	set_real(object, "ghz", result->ghz);
	set_text(object, "quality", name_at(QUALITY_NAMES, result->quality));
	set_text(object, "checksum", result->checksum);
	set_number(object, "ns_p99", result->ns_p99);
	set_number(object, "bytes", result->bytes);
	set_number(object, "operations", result->operations);
	set_flag(object, "memory_bound", result->memory_bound);
	set_flag(object, "interrupts_off", result->interrupts_off);
	for_each_in(replica, result->replicas, result->nr_replicas) {
		json_t *list = json_array();

		for_each_in(ns, replica->ns, replica->nr)
			json_array_append_new(list, json_real(*ns));
		json_array_append_new(samples, list);
	}
	json_object_set_new(object, "samples", samples);
	add_counters(object, result);
	return object;
}

static json_t *omitted_json(const struct result *result)
{
	json_t *object = identity_json(result);

	set_text(object, "status", name_at(OMISSION_NAMES, result->omission));
	set_text(object, "reason", result->reason);
	return object;
}

static json_t *change_json(const struct change *change)
{
	json_t *object = identity_json(change->result);

	if (change->ratio) {
		set_real(object, "before", change->before);
		set_real(object, "after", change->after);
		set_real(object, "change", 100 * (change->ratio - 1));
		set_real(object, "change_low", 100 * (change->low - 1));
		set_real(object, "change_high", 100 * (change->high - 1));
	}
	set_text(object, "verdict", name_at(VERDICT_NAMES, change->verdict));
	set_text(object, "reason", change->reason);
	return object;
}

static void put(FILE *out, const char *lead, json_t *value)
{
	fputs(lead, out);
	json_dumpf(value, out, FLAGS);
	json_decref(value);
}

#define put_list(out, key, item, array, nr, value) do {			\
	fprintf(out, ",\n\"%s\": [", key);				\
	for_each_in(item, array, nr)					\
		put(out, item == (array) ? "\n" : ",\n", value);	\
	fputs("]", out);						\
} while (0)

static void put_comparison(FILE *out, const struct comparison *c)
{
	int verdict;

	put(out, ",\n\"comparison\": {\"metric\": ", json_string(c->metric));
	put(out, ", \"threshold\": ", json_real(100 * c->threshold));
	put(out, ", \"scatter\": ", json_real(100 * c->scatter));
	fprintf(out, ", \"status\": %d, \"judged\": %zu", comparison_status(c),
		comparison_judged(c));
	for (verdict = 0; verdict < NR_VERDICTS; verdict++)
		fprintf(out, ", \"%s\": %zu", name_at(VERDICT_NAMES, verdict),
			c->verdicts[verdict]);
	put(out, ",\n\"differences\": ", fields_json(&c->differences));
	put(out, ",\n\"unjudged\": ", fields_json(&c->unjudged));
	put_list(out, "results", each, c->changes, c->nr, change_json(each));
	put_list(out, "only_before", each, c->only_before.at, c->only_before.nr,
		 identity_json(*each));
	put_list(out, "only_after", each, c->only_after.at, c->only_after.nr, identity_json(*each));
	put_list(out, "failed", each, c->failed.at, c->failed.nr, omitted_json(*each));
	fputs("}", out);
}

int print_json(FILE *out, const struct view *view)
{
	const struct report *report = view->reports.at;

	fprintf(out, "{\"format\": \"kbench%s\", \"version\": %d",
		view->only_comparison ? "-comparison" : "", FILE_VERSION);
	if (!view->only_comparison) {
		put(out, ",\n\"machine\": ", fields_json(&report->machine));
		put(out, ",\n\"run\": ", fields_json(&report->run));
		put_list(out, "results", each, report->results, report->nr_results,
			 result_json(each));
		put_list(out, "omitted", each, report->omitted, report->nr_omitted,
			 omitted_json(each));
	}
	if (view->comparison)
		put_comparison(out, view->comparison);
	fputs("}\n", out);
	return EXIT_OK;
}

void print_json_fields(FILE *out, const struct fields *fields)
{
	put(out, "{\"machine\": ", fields_json(fields));
	fputs("}\n", out);
}
