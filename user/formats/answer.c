// SPDX-License-Identifier: GPL-2.0-only
/*
 * The answer under a table. It goes by the names of parameters: "bits" and "set"
 * make a density, and "size" with a count of bytes makes a rate.
 */
#include <math.h>
#include "base/memory.h"
#include "formats/formats.h"
#include "formats/sheet.h"

#define WIDTH		80
#define CLIFF		1.25
#define MOST_LISTED	8
#define GIB		(1 << 30)

#define say(out, ...)	text_wrap(out, WIDTH, "    ", __VA_ARGS__)
#define for_each_block(block, sheet, name)		\
	for_each_in(block, (sheet)->blocks, (sheet)->nr)\
		if (!strcmp(block->suite, name))

static const char *times(double ratio)
{
	return mem_printf("%.*fx", ratio >= 9.95 ? 0 : ratio >= 1.095 ? 1 : 2, ratio);
}

static const char *place(const struct path *path, size_t index)
{
	const struct line *line = path->lines[index];
	double percent;

	if (!path->is_density)
		return text_size(line_number(line, "size"));
	percent = 100 * line_number(line, "set") / fmax(line_number(line, "bits"), 1);
	return mem_printf("%.*g%%", percent < 1 ? 1 : percent < 10 ? 2 : 3, percent);
}

struct tally {
	const char *variant;
	size_t wins;
	double least, most;
};

static void count_win(struct tally **tallies, struct names *winners, const struct line *line,
		      const struct result *result)
{
	double ratio = result_ratio(result, line_best_rival(line, result));
	size_t nr = winners->nr, index = names_add(winners, result->variant);
	struct tally *tally = index == nr ? mem_push(*tallies, nr) : &(*tallies)[index];

	tally->variant = result->variant;
	tally->least = tally->wins++ ? fmin(tally->least, ratio) : ratio;
	tally->most = fmax(tally->most, ratio);
}

/* NULL if nothing competes. */
static char *winners(const struct sheet *sheet, const char *suite, int side)
{
	size_t contests = 0, wins = 0;
	struct tally *tallies = NULL;
	struct names names = {};
	char *text = NULL;

	for_each_block(block, sheet, suite) {
		for_each_in(line, block->lines, block->nr) {
			struct names tasks = {};

			for_each_in(result, line->results, line->nr) {
				if (strcmp((*result)->side, side_names[side]) ||
				    !line_best_rival(line, *result))
					continue;
				names_add(&tasks, (*result)->task);
				if (line_is_winner(line, *result))
					count_win(&tallies, &names, line, *result);
			}
			contests += tasks.nr;
			mem_free(tasks.at);
		}
	}
	for_each_in(tally, tallies, names.nr) {
		const char *least = times(tally->least), *most = times(tally->most);

		wins += tally->wins;
		if (contests == 1)
			return mem_printf("%s wins, by %s over the next", tally->variant, most);
		mem_join(&text, "; ", "%s wins %zu of %zu cells, by %s%s%s over the next",
			 tally->variant, tally->wins, contests, least,
			 strcmp(least, most) ? " to " : "", strcmp(least, most) ? most : "");
	}
	if (contests > wins)
		mem_join(&text, "; ",
			 contests == 1 ? "the fastest tie: no winner" :
			 wins	       ? "the fastest tie in %zu" :
					 "no winner: the fastest tie in all %zu cells",
			 contests - wins);
	return text;
}

/* 1 if @a wins, -1 if @b does, 0 for a tie, and 2 if they do not meet here. */
static int duel(const struct line *line, const char *a, const char *b, int side, double *ratio)
{
	const struct result *x = line_find(line, a, side), *y = line_find(line, b, side);

	if (!x || !y || strcmp(x->task, y->task))
		return 2;
	*ratio = fmax(result_ratio(x, y), result_ratio(y, x));
	return result_beats(x, y) - result_beats(y, x);
}

/* The stretches of a path in which one of two variants wins. NULL if they never meet. */
static char *stretches(const struct path *path, const char *a, const char *b, int side)
{
	char *parts[3] = {}, *text = NULL;
	double most[3] = {}, ratio;
	size_t first, last;
	int outcome;

	for (first = 0; first < path->nr; first = last + 1) {
		last = first;
		outcome = duel(path->lines[first], a, b, side, &ratio);
		if (outcome == 2)
			continue;
		most[outcome + 1] = fmax(most[outcome + 1], ratio);
		for (; last + 1 < path->nr &&
		       duel(path->lines[last + 1], a, b, side, &ratio) == outcome;
		     last++)
			most[outcome + 1] = fmax(most[outcome + 1], ratio);
		if (last - first + 1 == path->nr && path->nr > 1)
			mem_join(&parts[outcome + 1], "", "every %s",
				 path->is_density ? "density" : "size");
		else
			mem_join(&parts[outcome + 1], ", ", last == first ? "%s" : "%s to %s",
				 place(path, first), place(path, last));
	}
	if (parts[0])
		mem_join(&text, "", "wins at %s (up to %s)", parts[0], times(most[0]));
	if (parts[2])
		mem_join(&text, ", ", "loses at %s (up to %s)", parts[2], times(most[2]));
	if (parts[1])
		mem_join(&text, ", ", "ties at %s", parts[1]);
	return text;
}

static const char *input_kind(const struct line *line)
{
	const char *pattern = fields_text(line_params(line), "pattern");

	if (line_number(line, "pool") > 1 && strcmp(pattern, "even") && strcmp(pattern, "mask"))
		return "unpredictable";
	return "predictable";
}

/* What sets the sizes of a path apart from the other cells. */
static const char *others(const struct block *block, const struct line *line)
{
	char *text = mem_printf("%s%s", *block->label ? " " : "", block->label);

	for_each_in(axis, block->axes.at, block->axes.nr)
		if (strcmp(*axis, "size"))
			mem_join(&text, " ", "%s=%s", *axis, fields_text(line_params(line), *axis));
	return *text ? text : " all else equal";
}

/* Each variant against the first of its task, which is the side's own routine. */
static void print_duels(FILE *out, const struct block *block, int side)
{
	struct path path = block_path(block);
	const char *shown = NULL;
	size_t own, other;

	for (other = 1; other < block->variants.nr; other++) {
		char *text = NULL;

		for (own = 0; own < other && !text; own++)
			text = stretches(&path, block->variants.at[own], block->variants.at[other],
					 side);
		if (!text)
			continue;
		if (shown != block->variants.at[own - 1]) {
			shown = block->variants.at[own - 1];
			if (path.is_density)
				say(out, "  Against %s, by density in %s bits, %s (%s, %s):", shown,
				    text_param(fields_find(line_params(*path.lines), "bits")),
				    input_kind(*path.lines),
				    fields_text(line_params(*path.lines), "pattern"),
				    fields_text(line_params(*path.lines), "body"));
			else
				say(out, "  Against %s, by size, with%s:", shown,
				    others(block, *path.lines));
		}
		text_wrap(out, WIDTH, "        ", "    %s %s.", block->variants.at[other], text);
	}
}

/* Whether @b takes clearly longer than @a, when it has @more times the work. */
static double cliff(const struct result *a, const struct result *b, double more)
{
	return result_exceeds(b, a, more, CLIFF) ? result_ratio(a, b) / more : 0;
}

static void list_item(char **list, size_t *nr, const char *item)
{
	if (++*nr <= MOST_LISTED)
		mem_join(list, ", ", "%s", item);
	else if (*nr == MOST_LISTED + 1)
		mem_join(list, " ", "and more");
}

static char *find_cliffs(const struct path *path, const char *variant, int side)
{
	const struct result *last = NULL, *result;
	char *list = NULL;

	for_each_in(line, path->lines, path->nr) {
		double ratio;

		result = line_find(*line, variant, side);
		if (!result)
			continue;
		ratio = last && last->bytes ? cliff(last, result, result->bytes / last->bytes) : 0;
		if (ratio)
			mem_join(&list, ", ", "%s from %s to %s", times(ratio),
				 text_size(last->bytes), text_size(result->bytes));
		last = result;
	}
	return list;
}

/* Lines off the path, against the one on it that has their size. */
static char *find_penalties(const struct block *block, const char *variant, int side)
{
	const struct line *base = NULL;
	char *list = NULL;
	size_t nr = 0;

	for_each_in(line, block->lines, block->nr) {
		const struct result *plain, *result = line_find(line, variant, side);
		char *item;

		if (!base || line_number(base, "size") != line_number(line, "size"))
			base = line;
		plain = line_find(base, variant, side);
		if (!plain || !result || !cliff(plain, result, 1))
			continue;
		item = mem_printf("%s at %s with", times(cliff(plain, result, 1)),
				  text_size(result->bytes));
		for_each_in(axis, block->axes.at, block->axes.nr)
			if (line_number(base, *axis) != line_number(line, *axis))
				mem_join(&item, " ", "%s=%s", *axis,
					 text_param(fields_find(line_params(line), *axis)));
		list_item(&list, &nr, item);
	}
	return list;
}

static void print_curve(FILE *out, const struct block *block, const char *variant, int side,
			bool name_block)
{
	const struct result *smallest = NULL, *peak = NULL, *result;
	struct path path = block_path(block);
	char *text, *list;

	for_each_in(line, block->lines, block->nr) {
		result = line_find(line, variant, side);
		smallest = smallest ?: result;
		if (result && (!peak || result_rate(result) > result_rate(peak)))
			peak = result;
	}
	if (!peak || !peak->bytes || peak->ns_p99)
		return;
	text = mem_printf("  %s%s%s:", variant, name_block ? ", " : "",
			  name_block ? block->label : "");
	/* Only a small copy is nearly all fixed cost. */
	if (smallest->bytes <= 64)
		mem_join(&text, " ", "fixed cost %s ns (at %s B);", text_figure(smallest->ns),
			 text_size(smallest->bytes));
	mem_join(&text, " ", "peak %s GiB/s at %s.", text_figure(result_rate(peak) / GIB),
		 text_size(peak->bytes));
	list = find_cliffs(&path, variant, side);
	if (path.nr > 1)
		mem_join(&text, " ", list ? "Cliffs, in time a byte: %s." : "No clear cliff.",
			 list);
	list = find_penalties(block, variant, side);
	if (list)
		mem_join(&text, " ", "Slower by %s.", list);
	say(out, "%s", text);
}

static void print_side(FILE *out, const struct sheet *sheet, const char *suite, int side,
		       bool in_full)
{
	const char *where = side == SIDE_KERNEL ? "In the kernel" : "In userspace";
	const char *text = winners(sheet, suite, side);
	const struct result *most = NULL, *least;
	size_t blocks = 0, all = 0, noisy = 0;
	const struct line *dearest = NULL;

	for_each_block(block, sheet, suite) {
		blocks++;
		for_each_in(line, block->lines, block->nr) {
			for_each_in(result, line->results, line->nr) {
				if (strcmp((*result)->side, side_names[side]))
					continue;
				all++;
				noisy += (*result)->quality == QUALITY_NOISY;
				most = !most || (*result)->ns > most->ns ? *result : most;
				dearest = most == *result ? line : dearest;
			}
		}
	}
	if (!most)
		return;
	least = most;
	for_each_in(result, dearest->results, dearest->nr)
		if (!strcmp((*result)->side, most->side) && (*result)->ns < least->ns)
			least = *result;
	if (2 * noisy > all)
		where = mem_printf("%s (noisy)", where);
	if (text)
		say(out, "%s: %s.", where, text);
	else if (most->bytes && !most->ns_p99)
		say(out, "%s:", where);
	else if (least == most)
		say(out, "%s: %s takes %s%s ns.", where, most->variant, all > 1 ? "up to " : "",
		    text_figure(most->ns));
	else
		say(out,
		    "%s: no two do the same job. They range from %s, %s ns, to %s, %s ns, at %s.",
		    where, least->variant, text_figure(least->ns), most->variant,
		    text_figure(most->ns), result_params(most));

	for_each_block(block, sheet, suite) {
		if (in_full)
			print_duels(out, block, side);
		for_each_in(variant, block->variants.at, block->variants.nr)
			print_curve(out, block, *variant, side, blocks > 1);
	}
}

void print_answer(FILE *out, const struct sheet *sheet, const char *suite)
{
	bool has_kernel = false, emulated = false;

	for_each_block(block, sheet, suite) {
		has_kernel |= block->has_side[SIDE_KERNEL];
		emulated |= block->lines->results[0]->quality == QUALITY_EMULATED;
	}
	if (emulated) {
		say(out, "No answer: this machine is emulated, so its times mean nothing.");
		return;
	}
	print_side(out, sheet, suite, SIDE_USER, !has_kernel);
	print_side(out, sheet, suite, SIDE_KERNEL, true);
}
