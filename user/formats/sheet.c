// SPDX-License-Identifier: GPL-2.0-only
#include <search.h>
#include <stdlib.h>
#include "base/memory.h"
#include "formats/formats.h"
#include "formats/sheet.h"

/* Code placement alone moves a loop by this much. */
#define LEAST_WIN	1.02
/* A shared core slows some loops and not others. */
#define LEAST_NOISY_WIN	1.25
/* The most that a shared core costs. */
#define SHARED_CORE	2

const char *const side_names[NR_SIDES] = { "kernel", "user" };

struct slot {
	const struct result *result;
	/* Equal within a block, whose first result has the index @block. */
	char *words;
	size_t block;
};

size_t names_add(struct names *names, const char *name)
{
	size_t i;

	for (i = 0; i < names->nr; i++)
		if (!strcmp(names->at[i], name))
			return i;
	*mem_push(names->at, names->nr) = name;
	return i;
}

const char *axis_title(const char *name)
{
	const char *suffix = strstr(name, "_offset");

	return suffix && suffix != name ? mem_text(name, suffix - name) : name;
}

static char *words_of(const struct result *result)
{
	char *words = mem_copy(result->suite);

	for_each_field(field, &result->params)
		mem_join(&words, "\n", "%s\t%s", field->name,
			 field->type == FIELD_NUMBER ? "\v" : field->text);
	return words;
}

static int by_words(const void *a, const void *b)
{
	return strcmp(((const struct slot *)a)->words, ((const struct slot *)b)->words);
}

static int by_cell(const struct slot *x, const struct slot *y)
{
	size_t i;

	if (x->block != y->block)
		return x->block < y->block ? -1 : 1;
	for (i = 0; i < x->result->params.nr; i++) {
		double a = x->result->params.at[i].number, b = y->result->params.at[i].number;

		if (a != b)
			return a < b ? -1 : 1;
	}
	return 0;
}

static int by_place(const void *a, const void *b)
{
	const struct slot *x = a, *y = b;

	return by_cell(x, y) ?: (x->result > y->result) - (x->result < y->result);
}

static void describe(struct block *block)
{
	const struct fields *first = line_params(block->lines);
	char *fixed = NULL, *label = NULL;
	size_t i;

	for (i = 0; i < first->nr; i++) {
		const struct field *field = &first->at[i];
		bool varies = false;

		for_each_in(line, block->lines, block->nr)
			varies |= line_params(line)->at[i].number != field->number;
		if (varies)
			names_add(&block->axes, field->name);
		else
			mem_join(&fixed, " ", "%s=%s", field->name, text_param(field));
		if (field->type != FIELD_NUMBER)
			mem_join(&label, " ", "%s=%s", field->name, field->text);
	}
	block->fixed = fixed ?: "";
	block->label = label ?: "";
}

static void keep(void *entry)
{
}

void sheet_build(struct sheet *sheet, const struct result *results, size_t nr)
{
	struct slot *entries = mem_alloc(nr, sizeof(*entries));
	struct block *block = NULL;
	struct line *line = NULL;
	void *firsts = NULL;
	size_t i;

	*sheet = (struct sheet){};
	for (i = 0; i < nr; i++) {
		entries[i] = (struct slot){ &results[i], words_of(&results[i]), i };
		entries[i].block =
			(*(struct slot **)tsearch(&entries[i], &firsts, by_words))->block;
	}
	tdestroy(firsts, keep);
	qsort(entries, nr, sizeof(*entries), by_place);

	for (i = 0; i < nr; i++) {
		const struct result *result = entries[i].result;

		if (!i || entries[i].block != entries[i - 1].block) {
			block = mem_push(sheet->blocks, sheet->nr);
			block->suite = result->suite;
		}
		if (!i || by_cell(&entries[i], &entries[i - 1]))
			line = mem_push(block->lines, block->nr);
		*mem_push(line->results, line->nr) = result;
		names_add(&block->variants, result->variant);
		block->has_side[strcmp(result->side, "kernel") ? SIDE_USER : SIDE_KERNEL] = true;
		mem_free(entries[i].words);
	}
	mem_free(entries);
	for_each_in(each, sheet->blocks, sheet->nr)
		describe(each);
}

const struct result *line_find(const struct line *line, const char *variant, int side)
{
	for_each_in(result, line->results, line->nr)
		if (!strcmp((*result)->variant, variant) &&
		    !strcmp((*result)->side, side_names[side]))
			return *result;
	return NULL;
}

double line_number(const struct line *line, const char *name)
{
	return fields_number(line_params(line), name);
}

static bool agree_but_in(const struct block *block, const struct line *a, const struct line *b,
			 const char *except)
{
	for_each_in(axis, block->axes.at, block->axes.nr)
		if (strcmp(*axis, except) && line_number(a, *axis) != line_number(b, *axis))
			return false;
	return true;
}

struct path block_path(const struct block *block)
{
	struct path path = { .is_density = fields_find(line_params(block->lines), "set") };
	const struct line *base = path.is_density ? &block->lines[block->nr - 1] : block->lines;

	if (path.is_density || fields_find(line_params(base), "size"))
		for_each_in(line, block->lines, block->nr)
			if (agree_but_in(block, line, base, path.is_density ? "set" : "size"))
				*mem_push(path.lines, path.nr) = line;
	return path;
}

double result_ratio(const struct result *a, const struct result *b)
{
	bool by_clock = a->ghz > 0 && b->ghz > 0 && !a->memory_bound && !b->memory_bound;

	return b->ns / a->ns * (by_clock ? b->ghz / a->ghz : 1);
}

bool result_exceeds(const struct result *b, const struct result *a, double factor, double margin)
{
	double ratio = result_ratio(a, b) / factor;

	if (b->quality == QUALITY_NOISY && a->quality != QUALITY_NOISY)
		ratio /= SHARED_CORE;
	return a->quality != QUALITY_EMULATED && b->quality != QUALITY_EMULATED &&
	       ratio >= margin && ratio * (b->ns_low / b->ns) > a->ns_high / a->ns;
}

bool result_beats(const struct result *a, const struct result *b)
{
	bool noisy = a->quality == QUALITY_NOISY || b->quality == QUALITY_NOISY;

	return result_exceeds(b, a, 1, noisy ? LEAST_NOISY_WIN : LEAST_WIN);
}

static bool competes(const struct result *a, const struct result *b)
{
	return a != b && !strcmp(a->side, b->side) && !strcmp(a->task, b->task);
}

const struct result *line_best_rival(const struct line *line, const struct result *result)
{
	const struct result *best = NULL;

	for_each_in(other, line->results, line->nr)
		if (competes(result, *other) && (!best || result_ratio(*other, best) > 1))
			best = *other;
	return best;
}

bool line_is_winner(const struct line *line, const struct result *result)
{
	for_each_in(other, line->results, line->nr)
		if (competes(result, *other) && !result_beats(result, *other))
			return false;
	return line_best_rival(line, result);
}
