// SPDX-License-Identifier: GPL-2.0-only
#include <search.h>
#include "base/file.h"
#include "base/memory.h"
#include "base/message.h"
#include "measure/plan.h"
#include "measure/result.h"

/* Even a sweep whose cells are nearly all impossible must be refused quickly. */
#define MAX_COMBINATIONS	(10 * MAX_RESULTS)
#define MAX_SIZES_FILE_BYTES	(64 << 20)

struct sweep {
	struct plan *plan;
	const struct suite *suite;
	const struct wishes *wishes;
	struct values lists[KBENCH_MAX_PARAMS];
	struct pairs pairs;
	/* The selected variants, and for each the side that knows it. */
	struct choice {
		const struct variant *variant;
		struct side *side;
	} *choices;
	size_t nr_choices;
	/* A tree of the cells so far, since sweeps may overlap. */
	void *seen;
	/* Why the last cell was left out. */
	char why[sizeof(((struct kb_reply *)0)->why)];
};

char *param_option(const struct kb_param *param)
{
	char *option = mem_copy(param->name), *c;

	for (c = option; (c = strchr(c, '_'));)
		*c = '-';
	return option;
}

bool plan_selects(const char *variants, const struct suite *suite, const struct variant *variant)
{
	if (!variants)
		return !variant->on_request;
	return name_index(variants, variant->name) >= 0 || name_index(variants, "all") >= 0 ||
	       (variant == suite->variants && name_index(variants, "default") >= 0);
}

static bool takes_pairs(const struct kb_param *param)
{
	return param->kind == KBENCH_KIND_MASK || param->kind == KBENCH_KIND_SIZES;
}

static int read_sizes(const char *path, struct pairs *mix)
{
	char *text = NULL;
	int err = file_read_text(path, MAX_SIZES_FILE_BYTES, &text) ?: parse_sizes(text, mix);

	mem_free(text);
	return err;
}

static int read_pairs(struct sweep *sweep, u32 kind, const char *text, u64 bits)
{
	struct plan *plan = sweep->plan;
	int err;

	for_each_in(read, plan->read, plan->nr_read) {
		if (read->kind == kind && !strcmp(read->text, text)) {
			sweep->pairs = read->pairs;
			return 0;
		}
	}
	err = kind == KBENCH_KIND_MASK ? parse_mask(text, bits, &sweep->pairs) :
					 read_sizes(text, &sweep->pairs);
	if (!err)
		*mem_push(plan->read, plan->nr_read) =
			(struct plan_pairs){ kind, text, sweep->pairs };
	return err;
}

static int read_mask(struct sweep *sweep, const struct kb_param *param, const char *text)
{
	size_t index = param->replaces ? __ffs(param->replaces) : KBENCH_MAX_PARAMS;
	struct values none = {}, *size = index < KBENCH_MAX_PARAMS ? &sweep->lists[index] : &none;
	int err = read_pairs(sweep, param->kind, text, size->nr == 1 ? size->at[0] : 0);

	if (!err && !size->nr && sweep->pairs.width)
		*mem_push(size->at, size->nr) = sweep->pairs.width;
	return err;
}

static int read_param(struct sweep *sweep, size_t index, const char *text)
{
	const struct kb_param *param = &sweep->suite->params[index];
	int err;

	if (param->kind == KBENCH_KIND_MASK)
		err = read_mask(sweep, param, text);
	else if (param->kind == KBENCH_KIND_SIZES)
		err = read_pairs(sweep, param->kind, text, 0);
	else
		err = parse_list(text, param, sweep->wishes->words, &sweep->lists[index]);
	return err ? fail(-EINVAL, "--%s %.200s: %s", param_option(param), text, failure()) : 0;
}

/* A mask comes after the lists, since it goes by one of them. */
static int read_lists(struct sweep *sweep, const struct fields *given)
{
	const struct suite *suite = sweep->suite;
	u32 replaced = 0;
	size_t i;
	int pass, err = 0;

	memset(sweep->lists, 0, sizeof(sweep->lists));
	for (pass = 0; pass < 2; pass++) {
		for (i = 0; i < suite->nr_params && !err; i++) {
			const struct field *field = fields_find(given, suite->params[i].name);

			if (!field || takes_pairs(&suite->params[i]) != pass)
				continue;
			replaced |= suite->params[i].replaces;
			err = read_param(sweep, i, field->text);
		}
	}
	for (i = 0; i < KBENCH_MAX_PARAMS && !err; i++) {
		struct values *list = &sweep->lists[i];

		if (list->nr)
			continue;
		if (i < suite->nr_params && suite->params[i].sweep && !(replaced & BIT(i)))
			err = read_param(sweep, i, suite->params[i].sweep);
		else
			*mem_push(list->at, list->nr) = KB_UNSET;
	}
	return err;
}

static void describe_cell(const struct sweep *sweep, struct plan_cell *cell)
{
	size_t i;

	for (i = 0; i < sweep->suite->nr_params; i++) {
		const struct kb_param *param = &sweep->suite->params[i];
		u64 value = cell->cell.param[i];
		const char *name = NULL;

		if (takes_pairs(param))
			name = sweep->pairs.label;
		else if (value == KB_UNSET)
			continue;
		else if (param->names)
			name = name_at(param->names, param->kind == KBENCH_KIND_CHOICE ?
						     value : KB_NAMED(0) - value);
		if (name)
			fields_add_text(&cell->params, param->name, name);
		else if (!takes_pairs(param))
			fields_add_number(&cell->params, param->name,
					  param->kind == KBENCH_KIND_PERCENT ?
					  (double)value / KB_PERCENT : value);
	}
}

static int by_values(const void *a, const void *b)
{
	return memcmp(a, b, KBENCH_MAX_PARAMS * sizeof(u64));
}

/* NULL if the plan has this cell already. */
static const struct plan_cell *new_cell(struct sweep *sweep, const struct kb_cell *asked,
					const u64 *resolved)
{
	struct plan_cell *cell;

	if (tfind(resolved, &sweep->seen, by_values))
		return NULL;
	*mem_new(cell, 1) = (struct plan_cell){ .suite = sweep->suite, .cell = *asked };
	memcpy(cell->cell.param, resolved, sizeof(cell->cell.param));
	describe_cell(sweep, cell);
	tsearch(cell->cell.param, &sweep->seen, by_values);
	return cell;
}

static int add_cell(struct sweep *sweep, const struct kb_cell *asked)
{
	static const struct kb_order resolve_only;
	const struct plan_cell *cell = NULL;
	struct plan *plan = sweep->plan;
	struct kb_reply reply;

	for_each_in(choice, sweep->choices, sweep->nr_choices) {
		struct job job = { sweep->suite, choice->variant, asked };
		int err = choice->side->run(choice->side, &job, &resolve_only, &reply);

		if (err == -EDOM || err == -ENOEXEC) {
			memcpy(sweep->why, reply.why, sizeof(sweep->why));
			if (err == -EDOM)
				return 0;
			continue;
		}
		if (err)
			return fail(err, "%s", reply.why);
		cell = cell ?: new_cell(sweep, asked, reply.param);
		if (!cell)
			return 0;
		if ((plan->nr + 1) * sweep->wishes->nr_measuring > MAX_RESULTS)
			return fail(-EINVAL, "the sweep is past the limit of %d results a run",
				    MAX_RESULTS);
		*mem_push(plan->items, plan->nr) = (struct plan_item){ cell, choice->variant };
	}
	return 0;
}

static int add_sweep(struct sweep *sweep, const struct fields *given)
{
	int err = read_lists(sweep, given), i;
	struct kb_cell cell = { .pairs = sweep->pairs.at, .nr_pairs = sweep->pairs.nr };
	u64 combinations = 1, n, rest;

	for (i = 0; i < KBENCH_MAX_PARAMS && !err; i++) {
		combinations *= sweep->lists[i].nr;
		if (combinations > MAX_COMBINATIONS)
			err = fail(-EINVAL,
				   "the sweep has over %d combinations; %s %d results a run",
				   MAX_COMBINATIONS, "the limit is", MAX_RESULTS);
	}
	for (n = 0; n < combinations && !err; n++) {
		for (rest = n, i = KBENCH_MAX_PARAMS - 1; i >= 0; i--) {
			cell.param[i] = sweep->lists[i].at[rest % sweep->lists[i].nr];
			rest /= sweep->lists[i].nr;
		}
		err = add_cell(sweep, &cell);
	}
	return err;
}

static int add_extras(struct sweep *sweep)
{
	char *rest = mem_copy(sweep->suite->extras), *block, *value;
	int err = 0;

	while (!err && (block = strsep(&rest, ";"))) {
		struct fields given = {};

		while ((value = strsep(&block, " "))) {
			const char *name = strsep(&value, "=");

			if (value)
				fields_add_text(&given, name, value);
		}
		err = add_sweep(sweep, &given);
	}
	return err;
}

static void choose_variants(struct sweep *sweep)
{
	const struct suite *suite = sweep->suite;
	struct side *const *side;

	for_each_in(variant, suite->variants, suite->nr_variants) {
		if (!plan_selects(sweep->wishes->variants, suite, variant))
			continue;
		for (side = sweep->wishes->sides; side[1]; side++)
			if (suite_find(catalog_find(&(*side)->catalog, suite->name), variant->name))
				break;
		*mem_push(sweep->choices, sweep->nr_choices) = (struct choice){ variant, *side };
	}
}

static void keep(void *cell)
{
}

int plan_add(struct plan *plan, const struct suite *suite, const struct wishes *wishes)
{
	struct sweep sweep = { .plan = plan, .suite = suite, .wishes = wishes };
	bool is_default = true;
	size_t before = plan->nr, i;
	int err;

	choose_variants(&sweep);
	if (!sweep.nr_choices)
		return 0;
	for (i = 0; i < suite->nr_params; i++)
		is_default &= !fields_find(&wishes->given, suite->params[i].name);

	err = add_sweep(&sweep, &wishes->given);
	if (!err && is_default && suite->extras)
		err = add_extras(&sweep);
	tdestroy(sweep.seen, keep);
	if (!err && plan->nr == before)
		err = fail(-EINVAL, "no cell of %s is left: %s", suite->name, sweep.why);
	return err;
}
