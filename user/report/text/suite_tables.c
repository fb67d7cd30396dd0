// SPDX-License-Identifier: GPL-2.0-only
/*
 * Few results make a list, with a row for each. Many make a pivot, whose columns
 * run along the axis. If that cannot hold them all, a map gives the winners.
 * Each kind of table only chooses rows and columns; grid.c lays them out.
 */
#include <ctype.h>
#include "report/ranking.h"
#include "report/text/suite_tables.h"
#include "report/text/table.h"
#include "report/words.h"

/* With the answer and the notes, these keep a run to about 40 lines. */
#define MOST_ROWS	25
#define MOST_MAP_ROWS	8
/* No more columns than this fit across, however narrow they are. */
#define MOST_COLUMNS	16

/* Indices into one of the sheet's arrays. */
struct picks {
	size_t *at;
	size_t nr;
};

/* A row of a list has a @cell; one of a pivot or a map has a @curve. */
struct row {
	const struct cell *cell;
	const struct curve *curve;
	const char *variant, *side, *task;
};

struct rows {
	struct row *at;
	size_t nr;
};

static void add_row(struct rows *rows, struct row row)
{
	*mem_push(rows->at, rows->nr) = row;
}

/* The first, the last, and evenly between them as many as make up to @most. */
static struct picks thin(struct picks all, size_t most)
{
	size_t gaps = max_t(size_t, most, 2) - 1, step = DIV_ROUND_UP(all.nr - 1, gaps) ?: 1, i;
	struct picks kept = {};

	for (i = 0; i + 1 < all.nr + step; i += step)
		*mem_push(kept.at, kept.nr) = all.at[min_t(size_t, i, all.nr - 1)];
	return kept;
}

/* The curves that have at least @least results. */
static struct picks pick_curves(const struct sheet *sheet, size_t least)
{
	struct picks picks = {};

	for_each_curve(curve, sheet)
		if (curve->nr_results >= least)
			*mem_push(picks.at, picks.nr) = curve - sheet->curves;
	return picks;
}

/* Of the stops that @rows reach. Where some must go, the powers of two stay. */
static struct picks pick_stops(const struct sheet *sheet, const struct rows *rows, size_t most)
{
	bool *reached = mem_alloc(sheet->nr_stops, sizeof(*reached));
	struct picks all = {}, round = {};
	size_t i;

	for_each_in(row, rows->at, rows->nr)
		for_each_in(cell, row->curve->cells, row->curve->nr)
			reached[cell->stop] = true;
	for (i = 0; i < sheet->nr_stops; i++) {
		if (reached[i])
			*mem_push(all.at, all.nr) = i;
		if (reached[i] && stop_is_round(sheet, &sheet->stops[i]))
			*mem_push(round.at, round.nr) = i;
	}
	return thin(all.nr > most && 2 * round.nr >= most ? round : all, most);
}

static const char *entry_text(struct layout *layout, const struct metric *metric,
			      const struct cell *cell, const char *variant, const char *side)
{
	struct entry entry = { layout->sheet, cell, cell_find(cell, variant, side) };
	const char *text = metric_text(metric, &entry);
	char mark = text ? text[strlen(text) - 1] : ' ';

	layout->shown += text && metric == layout->metrics.at;
	layout->shows_outsiders |= text && names_has(&layout->sheet->outsiders, variant);
	if (mark == ' ')
		return text;
	if (!strchr(layout->marks, mark))
		layout->marks[strlen(layout->marks)] = mark;
	return text_paint(layout->out, mark == MARK_WINNER ? PAINT_GREEN : PAINT_YELLOW, text);
}

/* A column that says which row is which. It is left out if all rows agree. */
static void add_names(struct grid *grid, const char *title, bool to_left, const char **names)
{
	struct column column = { .title = title, .is_key = true, .to_left = to_left };
	size_t i;

	for (i = 1; i < grid->nr_rows; i++) {
		if (strcmp(names[i], names[0])) {
			memcpy(grid_add(grid, column), names, grid->nr_rows * sizeof(*names));
			return;
		}
	}
}

static struct grid start_grid(const struct sheet *sheet, const struct rows *rows)
{
	const char **names = mem_alloc(rows->nr, sizeof(*names));
	struct grid grid = { .nr_rows = rows->nr };

	for_each_key(key, sheet) {
		if (key == sheet->axis && !rows->at->cell)
			continue;
		for_each_in(row, rows->at, rows->nr)
			names[row - rows->at] = cell_value(row->cell ?: row->curve->cells, key);
		add_names(&grid, key->title, false, names);
	}
	for_each_in(row, rows->at, rows->nr)
		names[row - rows->at] = row->variant ?
			variant_label(sheet->about, row->variant, row->side ?: *sheet->sides.at) :
			row->task;
	add_names(&grid, "", true, names);
	for_each_in(row, rows->at, rows->nr)
		names[row - rows->at] = row->side ?: "";
	add_names(&grid, "", true, names);
	return grid;
}

/* @side is NULL if the table has several. @part is NULL if it spans every curve. */
static void print_heading(const struct layout *layout, const char *what, const char *side,
			  const struct curve *part)
{
	const struct sheet *sheet = layout->sheet;
	const char *only = sheet->variants.nr == 1 ? *sheet->variants.at : sheet->suite;
	const char *params = part ? sheet_common(sheet, part->cells, part->nr) :
				    sheet_common(sheet, sheet->cells, sheet->nr_cells);
	char *text = mem_copy(sheet->suite);

	if (strcmp(only, sheet->suite))
		mem_join(&text, " ", "%s", only);
	if (side)
		mem_join(&text, ", ", "%s side", side);
	mem_join(&text, ", ", "%s", what);
	fputc('\n', layout->out);
	text_wrap(layout->out, TEXT_WIDTH, "  ", "%s%s%s",
		  text_paint(layout->out, PAINT_BOLD, text), *params ? ": " : "", params);
}

/* @variants may be NULL, for all of them. */
static void add_list_rows(struct rows *rows, const struct cell *cell, const struct names *variants)
{
	struct names present = {};

	for_each_in(result, cell->results, cell->nr)
		if (!variants || names_has(variants, (*result)->variant))
			names_add(&present, (*result)->variant);
	for_each_name(variant, &present)
		add_row(rows, (struct row){ .cell = cell, .variant = *variant });
}

/* A column for each side. */
static void add_list_metric(struct layout *layout, struct grid *grid, const struct rows *rows,
			    const struct metric *metric, bool is_optional)
{
	const struct names *sides = &layout->sheet->sides;

	for_each_name(side, sides) {
		const char **entries = grid_add(grid, (struct column){
			.group = sides->nr > 1 ? metric->title : NULL,
			.title = sides->nr > 1 ? *side : metric->title,
			.is_marked = true, .is_optional = is_optional,
		});

		for_each_in(row, rows->at, rows->nr)
			*entries++ = entry_text(layout, metric, row->cell, row->variant, *side);
	}
}

static const char *only_side(const struct sheet *sheet)
{
	return sheet->sides.nr == 1 ? *sheet->sides.at : NULL;
}

static void print_list(struct layout *layout, const struct rows *rows, const struct curve *part)
{
	struct grid grid = start_grid(layout->sheet, rows);

	for_each_in(metric, layout->metrics.at, layout->metrics.nr)
		add_list_metric(layout, &grid, rows, metric,
				metric->is_optional && !layout->verbose);
	print_heading(layout, "per operation", only_side(layout->sheet), part);
	grid_print(layout->out, &grid, TEXT_WIDTH);
}

static bool has_counts(const struct layout *layout)
{
	for_each_in(metric, layout->metrics.at, layout->metrics.nr)
		if (metric->is_count)
			return true;
	return false;
}

/*
 * The counts at the end of the main curve. Those of a few rivals are given at both
 * ends, beside their times, since the winner may differ there and counts tell why.
 */
static void print_counts(struct layout *layout, const struct names *rivals)
{
	const struct curve *main = layout->sheet->main;
	const struct cell *last = &main->cells[main->nr - 1];
	struct rows rows = {};
	struct grid grid;

	if (rivals && last != main->cells)
		add_list_rows(&rows, main->cells, rivals);
	add_list_rows(&rows, last, rivals);
	if (!rows.nr)
		return;
	grid = start_grid(layout->sheet, &rows);
	/* Cycles only restate a time. */
	for_each_in(metric, layout->metrics.at, layout->metrics.nr)
		if (metric->is_count || (rivals && metric == layout->metrics.at))
			add_list_metric(layout, &grid, &rows, metric,
					rivals && !strcmp(metric->title, "cycles"));
	print_heading(layout, "counts per operation", only_side(layout->sheet),
		      rivals ? main : &(struct curve){ .cells = last, .nr = 1 });
	grid_print(layout->out, &grid, TEXT_WIDTH);
}

/* One variant has room to run down the page. */
static void print_main_curve(struct layout *layout)
{
	const struct sheet *sheet = layout->sheet;
	struct row along = { .curve = sheet->main };
	struct picks stops = pick_stops(sheet, &(struct rows){ &along, 1 }, MOST_ROWS);
	struct rows rows = {};

	for_each_in(stop, stops.at, stops.nr)
		add_list_rows(&rows, curve_at(sheet->main, *stop), NULL);
	print_list(layout, &rows, sheet->main);
}

/* The first letter of its name that is still free, or else of the alphabet. */
static char initial_of(struct layout *layout, const char *variant)
{
	const char *c = mem_printf("%sabcdefghijklmnopqrstuvwxyz", variant);
	size_t index = names_add(&layout->winners, variant);

	if (index + 1 >= sizeof(layout->initials))
		return '+';
	for (; !layout->initials[index]; c++)
		if (isalpha((u8)*c) && !strchr(layout->initials, toupper(*c)))
			layout->initials[index] = toupper(*c);
	return layout->initials[index];
}

static const char *map_entry(struct layout *layout, const struct cell *cell, const struct row *row)
{
	struct contest contest = contest_in(layout->sheet, cell, row->task, row->side);
	const char *factor;

	if (!contest.winner)
		return contest_undecided(&contest);
	factor = text_factor(contest_margin(&contest));
	/* Without the "x", so that more columns fit. */
	return mem_printf("%c%.*s", initial_of(layout, contest.winner->variant),
			  (int)strlen(factor) - 1, factor);
}

/* A column for each stop, of @metric, or of the winners if that is NULL. */
static void add_stops(struct layout *layout, struct grid *grid, const struct rows *rows,
		      struct picks stops, const struct metric *metric, const char *group)
{
	for_each_in(stop, stops.at, stops.nr) {
		const char **entries = grid_add(grid, (struct column){
			.group = group, .title = layout->sheet->stops[*stop].label,
			.is_marked = metric,
		});

		for_each_in(row, rows->at, rows->nr) {
			const struct cell *cell = curve_at(row->curve, *stop);

			*entries++ = !metric ? map_entry(layout, cell, row) :
				     entry_text(layout, metric, cell, row->variant, row->side);
		}
	}
}

/* A pivot, or for rows of tasks a map, with as many stops as fit across. */
static struct grid build_across(struct layout *layout, const struct rows *rows)
{
	const struct sheet *sheet = layout->sheet;
	const struct metric *time = rows->at->task ? NULL : layout->metrics.at;
	const char *caption = mem_printf("time, by %s", key_caption(sheet->axis));
	struct layout before = *layout;
	struct picks stops;
	struct grid grid;
	size_t most;

	/* A map's heading names the axis, and shares need no naming twice. */
	if (!time || (layout->winners.nr && sheet->axis->param->share_of))
		caption = NULL;
	for (most = MOST_COLUMNS;; most--) {
		*layout = before;
		stops = pick_stops(sheet, rows, most);
		grid = start_grid(sheet, rows);
		add_stops(layout, &grid, rows, stops, time, caption);
		for_each_in(metric, layout->metrics.at, layout->metrics.nr)
			if (time && metric->is_headline && !sheet_is_matrix(sheet))
				add_stops(layout, &grid, rows, stops, metric, metric->title);
		if (most == 2 || grid_width(&grid) <= TEXT_WIDTH)
			return grid;
	}
}

/* Rivals stay together, but in a matrix each variant has a square of its own. */
static struct rows pivot_rows(const struct sheet *sheet, const struct names *variants,
			      struct picks curves, size_t nr_sides)
{
	size_t nr_variants = variants->nr, i;
	bool by_variant = sheet_is_matrix(sheet);
	struct rows rows = {};

	for (i = 0; i < curves.nr * nr_variants; i++) {
		size_t curve = curves.at[by_variant ? i % curves.nr : i / nr_variants];
		struct row row = {
			.curve = &sheet->curves[curve],
			.variant = variants->at[by_variant ? i / curves.nr : i % nr_variants],
		};

		for_each_in(side, sheet->sides.at, nr_sides) {
			bool found = false;

			row.side = *side;
			for_each_in(cell, row.curve->cells, row.curve->nr)
				found = found || cell_find(cell, row.variant, *side);
			if (found)
				add_row(&rows, row);
		}
	}
	return rows;
}

/*
 * The curves that are over half as full as the main one, as far as they fit in
 * @room rows, and at least the main one. Then both sides, if they still fit.
 */
static void print_pivot(struct layout *layout, const struct names *variants, size_t room)
{
	const struct sheet *sheet = layout->sheet;
	size_t fit = room / variants->nr, main = sheet->main - sheet->curves, nr_sides;
	struct picks curves = pick_curves(sheet, sheet->main->nr_results / 2 + 1);
	struct rows rows;
	struct grid grid;

	if (sheet_is_matrix(sheet))
		curves = thin(pick_curves(sheet, 1), fit);
	else if (curves.nr > fit)
		curves = fit > 1 ? thin(curves, fit) : (struct picks){ &main, 1 };
	nr_sides = curves.nr * sheet->sides.nr <= fit ? sheet->sides.nr : 1;
	rows = pivot_rows(sheet, variants, curves, nr_sides);
	if (!rows.nr)
		return;
	grid = build_across(layout, &rows);
	print_heading(layout, "per operation", nr_sides == 1 ? *sheet->sides.at : NULL,
		      curves.nr == 1 ? sheet->main : NULL);
	grid_print(layout->out, &grid, TEXT_WIDTH);
}

/* Evenly spaced, and always with the main one. */
static struct rows map_rows(const struct sheet *sheet, const struct names *tasks)
{
	struct picks picks = thin(pick_curves(sheet, 1), MOST_MAP_ROWS / tasks->nr - 1);
	struct rows rows = {};
	size_t next = 0;

	for_each_curve(curve, sheet) {
		bool picked = next < picks.nr && curve == &sheet->curves[picks.at[next]];

		next += picked;
		for_each_in(task, tasks->at, picked || curve == sheet->main ? tasks->nr : 0)
			add_row(&rows, (struct row){ .curve = curve, .side = *sheet->sides.at,
						     .task = *task });
	}
	return rows;
}

/* False if there is no winner to show. */
static bool print_map(struct layout *layout, const struct names *tasks)
{
	struct rows rows = map_rows(layout->sheet, tasks);
	struct grid grid = build_across(layout, &rows);
	char *legend = NULL;

	for_each_name(variant, &layout->winners)
		mem_join(&legend, ", ", legend ? "%c is %s" : "%c2.0 means that %s is 2.0x as fast",
			 initial_of(layout, *variant), *variant);
	if (!legend)
		return false;
	fputc('\n', layout->out);
	text_wrap(layout->out, TEXT_WIDTH, "  ", "%s, by %s: %s, " UNDECIDED_LEGEND,
		  text_paint(layout->out, PAINT_BOLD, "The winner"),
		  key_caption(layout->sheet->axis), legend);
	grid_print(layout->out, &grid, TEXT_WIDTH);
	return true;
}

void layout_print(struct layout *layout)
{
	const struct sheet *sheet = layout->sheet;
	struct names tasks = contested_tasks(sheet, *sheet->sides.at), rivals = {};
	bool is_matrix = sheet->axis && sheet_is_matrix(sheet), is_duel, wants_map;
	struct rows all = {};

	for_each_cell(cell, sheet)
		add_list_rows(&all, cell, NULL);
	for_each_name(variant, &sheet->variants)
		if (!names_has(&sheet->outsiders, *variant))
			names_add(&rivals, *variant);
	is_duel = rivals.nr == 2 && tasks.nr == 1;
	wants_map = sheet->nr_curves > 1 && sheet->nr_curves * sheet->variants.nr > MOST_ROWS &&
		    tasks.nr && tasks.nr < MOST_MAP_ROWS && !is_matrix;

	if (layout->verbose || !sheet->axis || (all.nr <= MOST_ROWS && !is_matrix)) {
		print_list(layout, &all, NULL);
	} else if (sheet->variants.nr == 1 && sheet->main->nr > MOST_COLUMNS / 2 && !is_matrix) {
		print_main_curve(layout);
	} else {
		bool has_map = wants_map && print_map(layout, &tasks);

		/* Under a map there is room for one more table, of the main curve. */
		if (!has_map)
			print_pivot(layout, &sheet->variants, MOST_ROWS);
		else if (!is_duel || !has_counts(layout))
			print_pivot(layout, &rivals, rivals.nr);
		if (has_counts(layout))
			print_counts(layout, is_duel ? &rivals : NULL);
	}
}
