// SPDX-License-Identifier: GPL-2.0-only
/*
 * Read and write the descriptions of suites in a result file, which let any release lay out the
 * results of any suite. They only serve presentation, so a part that cannot be understood is
 * skipped and is no error.
 */
#include "base/strings.h"
#include "input/parse.h"
#include "result/json.h"

/* A double holds every whole number up to this. */
#define MOST_WORK	0x1p53

#define KIND_NAMES	"count,bytes,percent,choice,mask,sizes"
#define ROLE_NAMES	"none,axis,threads,cpu"
#define ANSWER_NAMES	"checked,agreed,none"
#define PURPOSE_NAMES	"rival,question,suggestion,yardstick"

static json_t *json_of_param(const struct kb_param *param)
{
	json_t *object = json_object();

	json_set_text(object, "help", param->help);
	json_set_text(object, "kind", name_at(KIND_NAMES, param->kind));
	json_set_text(object, "role", param->role ? name_at(ROLE_NAMES, param->role) : NULL);
	json_set_text(object, "share_of", param->share_of);
	json_set_text(object, "brief", param->brief);
	return object;
}

static json_t *json_of_suite(const struct suite *suite)
{
	json_t *object = json_object(), *params = json_object();

	json_set_text(object, "help", suite->help);
	json_set_text(object, "unit", suite->unit);
	json_set_text(object, "answer", name_at(ANSWER_NAMES, suite->answer));
	json_set_text(object, "caveat", suite->caveat);
	json_set_text(object, "counts", suite->counts);
	json_set_flag(object, "waits", suite->waits);
	json_set_flag(object, "foreign", suite->foreign);
	json_set_number(object, "placements", suite->nr_placements > 1 ? suite->nr_placements : 0);
	for_each_in(param, suite->params, suite->nr_params)
		json_object_set_new(params, param->name, json_of_param(param));
	json_object_set_new(object, "params", params);
	json_object_set_new(object, "defaults", json_of_fields(&suite->defaults));
	json_object_set_new(object, "variants", json_object());
	return object;
}

static json_t *json_of_variant(const struct variant *variant)
{
	json_t *object = json_object();

	json_set_text(object, "help", variant->help);
	json_set_text(object, "caveat", variant->caveat);
	json_set_flag(object, "needs_irqs", variant->needs_irqs);
	json_set_flag(object, "resets", variant->resets);
	json_set_text(object, "purpose",
		      variant->purpose ? name_at(PURPOSE_NAMES, variant->purpose) : NULL);
	json_set_text(object, "source", variant->source);
	json_set_text(object, "includes", variant->includes);
	json_set_text(object, "unlike_x86", variant->unlike_x86);
	return object;
}

json_t *json_of_suites(const struct report *report)
{
	json_t *suites = json_object();

	for_each_result(result, report) {
		const struct variant *variant = suite_find(result->about, result->variant);
		json_t *variants;

		if (!result->about || result->about->supplied)
			continue;
		if (!json_object_get(suites, result->suite))
			json_object_set_new(suites, result->suite, json_of_suite(result->about));
		variants = json_object_get(json_object_get(suites, result->suite), "variants");
		if (variant && !json_object_get(variants, variant->name))
			json_object_set_new(variants, variant->name, json_of_variant(variant));
	}
	return suites;
}

static int choice_at(json_t *object, const char *key, const char *names)
{
	return max_t(int, name_index(names, json_get_text(object, key) ?: ""), 0);
}

static void read_suite(json_t *object, struct suite *suite)
{
	const char *name;
	json_t *value;

	suite->help = json_get_text(object, "help") ?: "";
	suite->unit = json_get_text(object, "unit") ?: "byte";
	suite->answer = choice_at(object, "answer", ANSWER_NAMES);
	suite->caveat = json_get_text(object, "caveat");
	suite->counts = json_get_text(object, "counts");
	suite->waits = json_is_true(json_object_get(object, "waits"));
	suite->foreign = json_is_true(json_object_get(object, "foreign"));
	suite->nr_arms = 1;
	value = json_object_get(object, "placements");
	suite->nr_placements = clamp_t(double, json_number_value(value), 1, MAX_PLACEMENTS);
	json_object_foreach(json_object_get(object, "params"), name, value)
		if (suite->nr_params < KBENCH_MAX_PARAMS)
			suite->params[suite->nr_params++] = (struct kb_param){
				.name = printable_copy(name), .help = json_get_text(value, "help"),
				.kind = choice_at(value, "kind", KIND_NAMES),
				.role = choice_at(value, "role", ROLE_NAMES),
				.share_of = json_get_text(value, "share_of"),
				.brief = json_get_text(value, "brief"),
			};
	json_object_foreach(json_object_get(object, "defaults"), name, value) {
		if (suite->defaults.nr == KBENCH_MAX_PARAMS)
			break;
		if (json_is_string(value))
			fields_add_text(&suite->defaults, printable_copy(name),
					printable_copy(json_string_value(value)));
		else if (json_is_number(value))
			fields_add_number(&suite->defaults, printable_copy(name),
					  json_number_value(value));
	}
	json_object_foreach(json_object_get(object, "variants"), name, value)
		*mem_push(suite->variants, suite->nr_variants) = (struct variant){
			.name = printable_copy(name), .help = json_get_text(value, "help") ?: "",
			.caveat = json_get_text(value, "caveat"),
			.needs_irqs = json_is_true(json_object_get(value, "needs_irqs")),
			.resets = json_is_true(json_object_get(value, "resets")),
			.purpose = choice_at(value, "purpose", PURPOSE_NAMES),
			.source = json_get_text(value, "source"),
			.includes = json_get_text(value, "includes"),
			.unlike_x86 = json_get_text(value, "unlike_x86"),
		};
}

/* Files of the first release describe no suites, so the descriptions are supplied here. */
static void supply_released(struct suite *suite)
{
	struct catalog builtin;

	if (name_index("find_bit,bitops,memcpy,memmove,memset", suite->name) >= 0) {
		builtin = catalog_builtin();
		*suite = *(catalog_find(&builtin, suite->name) ?: suite);
		return;
	}
	/* That release took the "size" of any other suite to be its axis, in bytes. */
	suite->params[suite->nr_params++] = (struct kb_param){
		.name = "size", .kind = KBENCH_KIND_BYTES, .role = KBENCH_ROLE_AXIS,
	};
	suite->waits = !strcmp(suite->name, "ipc");
}

static void supply_work(struct result *result)
{
	double bits = fields_number(&result->params, "bits");

	if (!result->bytes && fields_find(&result->params, "dst_offset"))
		result->bytes =
			clamp_t(double, fields_number(&result->params, "size"), 0, MOST_WORK);
	result->work = strcmp(result->about->unit, "bit") ? result->bytes :
		       clamp_t(double, bits, 0, MOST_WORK);
}

/* @known maps each name so far to its description. */
static void attach(json_t *suites, json_t *known, struct result *result)
{
	json_t *object = json_object_get(suites, result->suite);
	json_t *address = json_object_get(known, result->suite);
	struct suite *suite;

	result->about = (void *)(uintptr_t)json_integer_value(address);
	if (!result->about) {
		mem_new(suite, 1)->name = result->suite;
		read_suite(object, suite);
		if (!object)
			supply_released(suite);
		suite->supplied = !object;
		json_object_set_new_nocheck(known, result->suite, json_integer((uintptr_t)suite));
		result->about = suite;
	}
	if (!object && !result->work)
		supply_work(result);
}

void json_read_suites(json_t *suites, struct report *report)
{
	json_t *known = json_object();

	for_each_result(result, report)
		attach(suites, known, result);
	for_each_omitted(result, report)
		attach(suites, known, result);
	json_decref(known);
}
