// SPDX-License-Identifier: GPL-2.0-only
/* Look up and merge the descriptions of suites, and match cells across versions of a suite. */
#include <kbench/engine.h>
#include "input/parse.h"
#include "result/result.h"

const struct suite *catalog_find(const struct catalog *catalog, const char *name)
{
	for_each_in(suite, catalog->at, catalog->nr)
		if (!strcmp(suite->name, name))
			return suite;
	return NULL;
}

const struct variant *suite_find(const struct suite *suite, const char *name)
{
	size_t i;

	for (i = 0; suite && i < suite->nr_variants; i++)
		if (!strcmp(suite->variants[i].name, name))
			return &suite->variants[i];
	return NULL;
}

const struct kb_param *suite_param(const struct suite *suite, const char *name)
{
	size_t i;

	for (i = 0; suite && i < suite->nr_params; i++)
		if (!strcmp(suite->params[i].name, name))
			return &suite->params[i];
	return NULL;
}

const char *suite_unlike_x86(const struct suite *suite, const char *variant, const char *side)
{
	const struct variant *found = suite_find(suite, variant);

	return found && !strcmp(side, "kernel") ? found->unlike_x86 : NULL;
}

const struct variant *catalog_variant(const struct catalog *catalog, const struct suite *suite,
				      const char *name)
{
	const struct suite *own = catalog_find(catalog, suite->name);

	return own && own->foreign == suite->foreign ? suite_find(own, name) : NULL;
}

static bool has_new_params(const struct suite *suite, const struct suite *known)
{
	for_each_in(param, suite->params, suite->nr_params) {
		const struct kb_param *old = suite_param(known, param->name);

		if (!old || param->min < old->min || param->max > old->max)
			return true;
	}
	return false;
}

void catalog_merge(struct catalog *into, const struct catalog *from)
{
	for_each_in(theirs, from->at, from->nr) {
		struct suite *ours = (struct suite *)catalog_find(into, theirs->name);
		struct suite known = ours && !theirs->foreign ? *ours : (struct suite){};
		bool newer = known.name && has_new_params(theirs, &known);

		if (!known.name || newer) {
			ours = ours ?: mem_push(into->at, into->nr);
			*ours = *theirs;
			ours->newer = newer;
			ours->variants = known.variants;
			ours->nr_variants = known.nr_variants;
		}
		/* The kernel's configuration decides some caveats. */
		ours->caveat = ours->caveat ?: theirs->caveat;
		for_each_in(variant, theirs->variants, theirs->nr_variants) {
			struct variant *own = (struct variant *)suite_find(ours, variant->name);

			if (!own) {
				*mem_push(ours->variants, ours->nr_variants) = *variant;
				continue;
			}
			own->caveat = own->caveat ?: variant->caveat;
			own->unlike_x86 = own->unlike_x86 ?: variant->unlike_x86;
		}
	}
}

static void describe(const struct kb_suite *from, struct suite *suite)
{
	*suite = (struct suite){
		.name = from->name, .help = from->help ?: "", .extras = from->extras,
		.nr_params = from->nr_params,
		.answer = from->check ? from->answer : KBENCH_ANSWER_NONE,
		.unit = from->unit ?: "byte", .caveat = from->caveat, .counts = from->counts,
		.corners = from->corners, .costs = from->costs, .nr_arms = 1, .nr_placements = 1,
	};
	if (from->nr_params)
		memcpy(suite->params, from->params, from->nr_params * sizeof(*from->params));
	suite_find_defaults(suite);
	for_each_in(variant, from->variants, from->nr_variants)
		*mem_push(suite->variants, suite->nr_variants) = (struct variant){
			.name = variant->name, .help = variant->help ?: "", .task = variant->task,
			.missing = variant->missing ? variant->missing() : NULL,
			.on_request = variant->on_request, .caveat = variant->caveat,
			.needs_irqs = from->needs_irqs || variant->needs_irqs,
			.has_state = from->has_state || variant->has_state,
			.resets = variant->reset, .purpose = variant->purpose,
			.source = variant->source, .includes = variant->includes,
			.unlike_x86 = variant->unlike_x86,
		};
}

struct catalog catalog_builtin(void)
{
	const struct kb_suite *const *suite;
	struct catalog catalog = {};

	for (suite = kb_builtin_suites; *suite; suite++)
		describe(*suite, mem_push(catalog.at, catalog.nr));
	return catalog;
}

void param_describe(const struct kb_param *param, u64 value, struct fields *fields)
{
	u64 index = param->kind == KBENCH_KIND_CHOICE ? value : KB_NAMED(0) - value;
	const char *name = param->names ? name_at(param->names, index) : NULL;

	if (name)
		fields_add_text(fields, param->name, name);
	else if (param->kind == KBENCH_KIND_PERCENT)
		fields_add_number(fields, param->name, (double)value / KB_PERCENT);
	else
		fields_add_number(fields, param->name, value);
}

static u64 default_of(const struct kb_param *param)
{
	struct values values;

	if (param->optional || !param->sweep ||
	    parse_list(param->sweep, param, &(struct fields){}, &values))
		return KB_UNSET;
	return values.at[0];
}

void suite_find_defaults(struct suite *suite)
{
	for_each_in(param, suite->params, suite->nr_params)
		if (default_of(param) != KB_UNSET)
			param_describe(param, default_of(param), &suite->defaults);
}

void cell_overlay(const struct suite *from, const struct kb_cell *cell, const struct suite *to,
		  struct kb_cell *into)
{
	size_t i;

	for (i = 0; i < from->nr_params; i++) {
		const struct kb_param *param = suite_param(to, from->params[i].name);

		if (param)
			into->param[param - to->params] = cell->param[i];
	}
}

bool cell_translate(const struct suite *from, const struct kb_cell *cell, const struct suite *to,
		    struct kb_cell *into)
{
	size_t i;

	*into = *cell;
	if (!from->newer)
		return true;
	for (i = 0; i < KBENCH_MAX_PARAMS; i++)
		into->param[i] = i < to->nr_params ? default_of(&to->params[i]) : KB_UNSET;
	cell_overlay(from, cell, to, into);
	for (i = 0; i < from->nr_params; i++)
		if (!suite_param(to, from->params[i].name) &&
		    cell->param[i] != default_of(&from->params[i]))
			return false;
	return true;
}

static void learn_defaults(struct catalog *known, const struct suite *about)
{
	struct suite *suite = (struct suite *)catalog_find(known, about->name);

	if (!suite) {
		suite = mem_push(known->at, known->nr);
		suite->name = about->name;
	}
	for_each_field(field, &about->defaults)
		if (!fields_find(&suite->defaults, field->name))
			*mem_push(suite->defaults.at, suite->defaults.nr) = *field;
}

static void add_defaults(const struct catalog *known, struct result *result)
{
	const struct suite *suite = catalog_find(known, result->suite);

	/* A variant that is skipped as a whole has no cell. */
	if (!suite || (result->reason && !result->params.nr))
		return;
	for_each_field(field, &suite->defaults) {
		struct fields grown = {};

		if (fields_find(&result->params, field->name))
			continue;
		/* A copy, since the results of a live run share their cell's list. */
		for_each_field(own, &result->params)
			*mem_push(grown.at, grown.nr) = *own;
		*mem_push(grown.at, grown.nr) = *field;
		result->params = grown;
	}
}

void reports_align(const struct reports *a, const struct reports *b)
{
	const struct reports *sets[] = { a, b ?: &(struct reports){} };
	struct catalog known = {};

	for_each_in(set, sets, ARRAY_SIZE(sets))
		for_each_in(report, (*set)->at, (*set)->nr)
			for_each_result(result, report)
				if (result->about && (result == report->results ||
						      result->about != result[-1].about))
					learn_defaults(&known, result->about);
	for_each_in(set, sets, ARRAY_SIZE(sets)) {
		for_each_in(report, (*set)->at, (*set)->nr) {
			for_each_result(result, report)
				add_defaults(&known, result);
			for_each_omitted(result, report)
				add_defaults(&known, result);
		}
	}
}
