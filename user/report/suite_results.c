// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include <stdlib.h>
#include "report/suite_results.h"
#include "report/words.h"

/* No run has more, even when files from several versions are joined. */
#define MOST_PARAMS	(2 * KBENCH_MAX_PARAMS)

const char *variant_label(const struct suite *suite, const char *variant, const char *side)
{
	if (!suite_unlike_x86(suite, variant, side))
		return variant;
	return mem_printf("%s" MARK_UNLIKE_X86, variant);
}

bool core_was_busy(const struct result *result)
{
	return result->quality == QUALITY_NOISY && !result->doubt;
}

const struct kb_param *sheet_param(const struct sheet *sheet, const char *name)
{
	static const struct kb_param undescribed;

	return suite_param(sheet->about, name) ?: &undescribed;
}

const struct variant *sheet_variant(const struct sheet *sheet, const char *name)
{
	static const struct variant undescribed;

	return suite_find(sheet->about, name) ?: &undescribed;
}

struct names sheet_rivals(const struct sheet *sheet, const char *task, const char *side)
{
	struct names present = {}, rivals = {};

	for_each_cell(cell, sheet)
		for_each_in(each, cell->results, cell->nr)
			if (!strcmp((*each)->task, task) && !strcmp((*each)->side, side))
				names_add(&present, (*each)->variant);
	for_each_name(variant, &sheet->variants)
		if (names_has(&present, *variant) && !names_has(&sheet->outsiders, *variant))
			names_add(&rivals, *variant);
	return rivals;
}

bool sheet_is_yardstick(const struct sheet *sheet, const char *variant)
{
	return names_has(&sheet->outsiders, variant) &&
	       sheet_variant(sheet, variant)->purpose == KBENCH_PURPOSE_YARDSTICK;
}

bool sheet_is_emulated(const struct sheet *sheet)
{
	return sheet->cells->results[0]->quality == QUALITY_EMULATED;
}

bool sheet_is_matrix(const struct sheet *sheet)
{
	size_t nr = 0;

	for_each_key(key, sheet)
		nr += key->param->role == KBENCH_ROLE_CPU;
	return nr == 2 && sheet->axis->param->role == KBENCH_ROLE_CPU;
}

bool stop_is_round(const struct sheet *sheet, const struct stop *stop)
{
	int exponent;

	return !sheet->axis->words.nr && sheet->axis->param->role != KBENCH_ROLE_CPU &&
	       frexp(stop->number / (sheet->axis->param->share_of ? 100 : 1), &exponent) == 0.5;
}

const char *key_caption(const struct key *key)
{
	const char *whole = key->param->share_of;

	return whole ? mem_printf("%s (%% of %s)", key->name, whole) : key->name;
}

const struct result *cell_find(const struct cell *cell, const char *variant, const char *side)
{
	for_each_in(result, cell ? cell->results : NULL, cell->nr)
		if (!strcmp((*result)->variant, variant) && !strcmp((*result)->side, side))
			return *result;
	return NULL;
}

const char *cell_value(const struct cell *cell, const struct key *key)
{
	return text_param(fields_find(&cell->params, key->name));
}

double cell_number(const struct cell *cell, const struct key *key)
{
	const struct field *field = fields_find(&cell->params, key->name);
	const char *whole = key->param->share_of;

	if (!field)
		return -1;
	if (key->words.nr)
		return names_index(&key->words, field->text);
	return whole ? 100 * field->number / fmax(fields_number(&cell->params, whole), 1) :
		       field->number;
}

const char *cell_label(const struct cell *cell, const struct key *key)
{
	double number = cell_number(cell, key);

	if (!key->param->share_of || key->words.nr || number < 0)
		return cell_value(cell, key);
	return mem_printf("%.*g%%", 1 + (number >= 1) + (number >= 10), number);
}

static char *join_keys(const struct sheet *sheet, const struct cell *cell, const struct key *except)
{
	char *text = NULL;

	for_each_key(key, sheet)
		if (key != except && fields_find(&cell->params, key->name))
			mem_join(&text, " ", "%s=%s", key->name, cell_value(cell, key));
	return text ?: mem_copy("");
}

const char *cell_at(const struct sheet *sheet, const struct cell *cell)
{
	const char *title = join_keys(sheet, cell, NULL);

	return *title ? mem_printf(" at %s", title) : "";
}

bool cell_is_mix(const struct sheet *sheet, const struct cell *cell)
{
	for_each_field(field, &cell->params)
		if (sheet_param(sheet, field->name)->kind == KBENCH_KIND_SIZES)
			return true;
	return false;
}

static int by_stop(const void *stop, const void *cell)
{
	size_t x = *(const size_t *)stop, y = ((const struct cell *)cell)->stop;

	return (x > y) - (x < y);
}

const struct cell *curve_at(const struct curve *curve, size_t stop)
{
	return bsearch(&stop, curve->cells, curve->nr, sizeof(*curve->cells), by_stop);
}

/* The arms of a patch share their cells, so the arm counts as one more parameter. */
static struct fields params_of(const struct result *result)
{
	struct fields params = {};

	if (!result->arm)
		return result->params;
	for_each_field(field, &result->params)
		*mem_push(params.at, params.nr) = *field;
	fields_add_text(&params, "arm", result->arm);
	return params;
}

static void add_result(struct sheet *sheet, struct names *cells, const struct result *result)
{
	struct result own = { .suite = result->suite, .params = params_of(result) };
	size_t index = names_add(cells, result_cell_key(&own));
	struct cell *cell;

	if (index == sheet->nr_cells)
		mem_push(sheet->cells, sheet->nr_cells)->params = own.params;
	cell = &sheet->cells[index];
	*mem_push(cell->results, cell->nr) = result;
	sheet->nr_results++;
	names_add(&sheet->variants, result->variant);
	names_add(&sheet->tasks, result->task);
	if (!strcmp(result->side, "kernel"))
		names_add(&sheet->sides, result->side);
	for_each_field(field, &own.params)
		if (sheet->params.nr < MOST_PARAMS)
			names_add(&sheet->params, field->name);
}

/* Whether the other keys alone tell every cell from every other. */
static bool is_implied(const struct sheet *sheet, const struct key *key)
{
	struct names seen = {};

	for_each_cell(cell, sheet)
		if (names_add(&seen, join_keys(sheet, cell, key)) != (size_t)(cell - sheet->cells))
			return false;
	return true;
}

static bool is_whole(const struct sheet *sheet, const struct key *key)
{
	for_each_key(other, sheet)
		if (other->param->share_of && !strcmp(other->param->share_of, key->name))
			return true;
	return false;
}

static void add_key(struct sheet *sheet, const char *name)
{
	const struct kb_param *param = sheet_param(sheet, name);
	struct key key = { .name = name, .title = param->brief ?: name, .param = param };
	bool has_words = false;

	for_each_cell(cell, sheet) {
		const struct field *field = fields_find(&cell->params, name);

		has_words |= field && field->type != FIELD_NUMBER;
		names_add(&key.words, field ? field->text : "");
	}
	if (key.words.nr == 1)
		return;
	if (!has_words)
		key.words = (struct names){};
	*mem_push(sheet->keys, sheet->nr_keys) = key;
}

/* A number that follows from the others, as a distance from two offsets, is no key. */
static void find_keys(struct sheet *sheet)
{
	size_t i;

	for_each_name(name, &sheet->params)
		add_key(sheet, *name);
	for (i = sheet->nr_keys; i-- > 0;) {
		struct key *key = &sheet->keys[i];
		bool stays = key->words.nr || is_whole(sheet, key) ||
			     (key->param->role && !key->param->share_of);

		if (!stays && is_implied(sheet, key))
			memmove(key, key + 1, (--sheet->nr_keys - i) * sizeof(*key));
	}
}

static bool is_key(const struct sheet *sheet, const char *name)
{
	for_each_key(key, sheet)
		if (key->name == name)
			return true;
	return false;
}

/* NULL if no cell has the parameter, or it is a key and they differ in it. */
static const char *range_of(const struct sheet *sheet, const struct cell *cells, size_t nr,
			    const char *name)
{
	const struct field *least = NULL, *most = NULL;
	bool varies = false;

	for_each_in(cell, cells, nr) {
		const struct field *field = fields_find(&cell->params, name);

		varies |= strcmp(fields_text(&cells->params, name), field ? field->text : "");
		if (field && (!least || field->number < least->number))
			least = field;
		if (field && (!most || field->number > most->number))
			most = field;
	}
	if (!least || (varies && is_key(sheet, name)))
		return NULL;
	return least == most ? text_param(least) :
			       mem_printf("%s..%s", text_param(least), text_param(most));
}

const char *sheet_common(const struct sheet *sheet, const struct cell *cells, size_t nr)
{
	char *text = NULL;

	for_each_name(name, &sheet->params) {
		const char *range = range_of(sheet, cells, nr, *name);

		if (range)
			mem_join(&text, " ", "%s=%s", *name, range);
	}
	return text ?: "";
}

/* How well a key suits the axis. */
static int rank_of(const struct key *key)
{
	if (key->words.nr)
		return 0;
	if (key->param->role == KBENCH_ROLE_THREADS)
		return 5;
	if (key->param->role == KBENCH_ROLE_CPU)
		return 4;
	if (key->param->role == KBENCH_ROLE_AXIS)
		return key->param->share_of ? 3 : 2;
	return 1;
}

/* The first of the best rank, but of two CPUs the second, which gives a matrix its columns. */
static void choose_axis(struct sheet *sheet)
{
	int best = -1;

	for_each_key(key, sheet) {
		bool is_cpu = key->param->role == KBENCH_ROLE_CPU;

		if (rank_of(key) + is_cpu > best) {
			best = rank_of(key);
			sheet->axis = key;
		}
	}
}

static int by_key(const void *a, const void *b, void *key)
{
	double x = cell_number(a, key), y = cell_number(b, key);

	return (x > y) - (x < y);
}

/* By the words, then by the numbers, and along the axis last. */
static int by_curve(const void *a, const void *b, void *context)
{
	const struct sheet *sheet = context;
	int order = 0;

	for_each_key(key, sheet)
		if (!order && key != sheet->axis && key->words.nr)
			order = by_key(a, b, key);
	for_each_key(key, sheet)
		if (!order && key != sheet->axis)
			order = by_key(a, b, key);
	return order || !sheet->axis ? order : by_key(a, b, (void *)sheet->axis);
}

static void find_stops(struct sheet *sheet)
{
	qsort_r(sheet->cells, sheet->nr_cells, sizeof(*sheet->cells), by_key, (void *)sheet->axis);
	for_each_cell(cell, sheet) {
		const char *label = cell_label(cell, sheet->axis);

		if (!sheet->nr_stops || strcmp(sheet->stops[sheet->nr_stops - 1].label, label))
			*mem_push(sheet->stops, sheet->nr_stops) =
				(struct stop){ cell_number(cell, sheet->axis), label };
		cell->stop = sheet->nr_stops - 1;
	}
}

static void find_curves(struct sheet *sheet)
{
	struct curve *curve = NULL;

	qsort_r(sheet->cells, sheet->nr_cells, sizeof(*sheet->cells), by_curve, sheet);
	for_each_cell(cell, sheet) {
		const char *label = join_keys(sheet, cell, sheet->axis);

		if (!curve || strcmp(curve->label, label)) {
			curve = mem_push(sheet->curves, sheet->nr_curves);
			*curve = (struct curve){ .label = label, .cells = cell };
		}
		curve->nr++;
		curve->nr_results += cell->nr;
	}
	for_each_curve(each, sheet)
		if (!sheet->main || each->nr_results > sheet->main->nr_results)
			sheet->main = each;
}

/* How far from the suite's question a variant stands. */
static int remoteness(const struct sheet *sheet, const char *variant)
{
	enum kbench_purpose purpose = sheet_variant(sheet, variant)->purpose;

	return purpose == KBENCH_PURPOSE_QUESTION ? 0 : purpose == KBENCH_PURPOSE_RIVAL ? 1 :
	       purpose == KBENCH_PURPOSE_YARDSTICK ? 3 : 2;
}

/* A contest needs two. If -f left out a part of the question, the nearest others stand in. */
static void find_outsiders(struct sheet *sheet)
{
	size_t nr_yardsticks = 0;

	for_each_name(task, &sheet->tasks) {
		struct names rivals = sheet_rivals(sheet, *task, *sheet->sides.at);
		size_t nr = 0;
		int reach;

		for (reach = 0; reach <= 2 && nr < 2; reach++)
			for_each_name(variant, &rivals)
				nr += remoteness(sheet, *variant) == reach;
		for_each_name(variant, &rivals) {
			nr_yardsticks += remoteness(sheet, *variant) == 3;
			if (remoteness(sheet, *variant) >= reach)
				names_add(&sheet->outsiders, *variant);
		}
	}
	/* A yardstick that was run alone is the subject. */
	if (nr_yardsticks == sheet->variants.nr)
		sheet->outsiders = (struct names){};
}

static void arrange(struct sheet *sheet)
{
	for_each_cell(cell, sheet)
		for_each_in(result, cell->results, cell->nr)
			names_add(&sheet->sides, (*result)->side);
	find_outsiders(sheet);
	find_keys(sheet);
	choose_axis(sheet);
	if (sheet->axis)
		find_stops(sheet);
	else
		*mem_push(sheet->stops, sheet->nr_stops) = (struct stop){ 0, "" };
	find_curves(sheet);
}

struct sheets sheets_build(const struct result *results, size_t nr)
{
	struct names suites = {}, *cells = NULL;
	struct sheets sheets = {};
	size_t nr_indices = 0;

	for_each_in(result, results, nr) {
		size_t index = names_add(&suites, result->suite);

		if (index == sheets.nr) {
			*mem_push(sheets.at, sheets.nr) =
				(struct sheet){ .suite = result->suite, .about = result->about };
			*mem_push(cells, nr_indices) = (struct names){};
		}
		add_result(&sheets.at[index], &cells[index], result);
	}
	for_each_sheet(sheet, &sheets)
		arrange(sheet);
	return sheets;
}
