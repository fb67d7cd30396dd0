// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include "base/memory.h"
#include "machine/events.h"
#include "measure/result.h"

static int by_name(const void *a, const void *b)
{
	return strcmp(((const struct field *)a)->name, ((const struct field *)b)->name);
}

/* No text holds a control character, so one can part the pieces. */
char *result_cell_key(const struct result *result)
{
	struct fields sorted = { .nr = result->params.nr };
	char *key = mem_copy(result->suite);

	mem_new(sorted.at, sorted.nr);
	if (sorted.nr)
		memcpy(sorted.at, result->params.at, sorted.nr * sizeof(*sorted.at));
	qsort(sorted.at, sorted.nr, sizeof(*sorted.at), by_name);
	for_each_field(field, &sorted)
		mem_join(&key, "\n", "%s\t%s", field->name, field->text);
	mem_free(sorted.at);
	return key;
}

char *result_key(const struct result *result)
{
	char *key = result_cell_key(result);

	mem_join(&key, "\v", "%s\v%s", result->side, result->variant);
	return key;
}

char *result_params(const struct result *result)
{
	char *text = NULL;

	for_each_field(field, &result->params)
		mem_join(&text, " ", "%s=%s", field->name, field->text);
	return text ?: mem_copy("");
}

char *result_title(const struct result *result)
{
	char *title = mem_printf("%s %s %s", result->suite, result->side, result->variant);

	for_each_field(field, &result->params)
		mem_join(&title, " ", "%s=%s", field->name, field->text);
	return title;
}

const struct counter *result_counter(const struct result *result, const char *name)
{
	for_each_in(counter, result->counters, result->nr_counters)
		if (!counter->status && !strcmp(counter->name, name))
			return counter;
	return NULL;
}

double result_rate(const struct result *result)
{
	return result->bytes / result->ns * 1e9;
}

/* A counter may be one task's, as in "ping:cache-misses". */
static void derive_ratio(const struct result *result, const struct counter *counter,
			 struct fields *derived)
{
	const char *colon = strchr(counter->name, ':'), *event = colon ? colon + 1 : counter->name;
	const char *divisor = event_divisor(event);
	int prefix = event - counter->name;
	const struct counter *by = NULL;

	if (divisor)
		by = result_counter(result, mem_printf("%.*s%s", prefix, counter->name, divisor));
	if (!by || by->per_op <= 0)
		return;
	fields_add_number(derived,
			  strcmp(event, "instructions") ?
				  mem_printf("%.*s-ratio", (int)strlen(counter->name) - 2,
					     counter->name) :
				  mem_printf("%.*sipc", prefix, counter->name),
			  counter->per_op / by->per_op);
}

void result_derive(const struct result *result, struct fields *derived)
{
	const struct counter *cycles = result_counter(result, "cycles");
	double bits = fields_number(&result->params, "bits");

	for_each_in(counter, result->counters, result->nr_counters)
		if (!counter->status)
			derive_ratio(result, counter, derived);
	if (cycles && (result->bytes > 0 || bits > 0))
		fields_add_number(derived, result->bytes > 0 ? "cycles/byte" : "cycles/bit",
				  cycles->per_op / (result->bytes > 0 ? result->bytes : bits));
	/* Only a sampled operation runs all the time that it takes. */
	for_each_in(counter, result->counters, result->nr_counters)
		if (!counter->status && !result->ns_p99 && !strstr(counter->name, "-clock"))
			fields_add_number(derived, mem_printf("%s M/s", counter->name),
					  counter->per_op / result->ns * 1e3);
}

bool report_has_side(const struct report *report, const char *side)
{
	for_each_result(result, report)
		if (!strcmp(result->side, side))
			return true;
	return false;
}

bool report_has_failure(const struct report *report)
{
	for_each_omitted(result, report)
		if (result->omission <= OMITTED_FAILED)
			return true;
	return false;
}
