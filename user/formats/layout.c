// SPDX-License-Identifier: GPL-2.0-only
/*
 * Few results make a list, with a row for each. Many make a pivot, whose columns
 * run along the axis. If that cannot hold them all, a map gives the winners.
 */
#include <ctype.h>
#include "formats/answer.h"
#include "formats/contest.h"
#include "formats/grid.h"
#include "formats/layout.h"
#include "formats/text.h"

/* With the answer and the notes, these keep a run to about 40 lines. */
#define MOST_ROWS	26
#define MOST_MAP_ROWS	14
#define HEADING_LINES	4
/* No more columns than this fit across, however narrow they are. */
#define MOST_COLUMNS	16
#define NO_WINNER	"="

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

/* The curves that have at least @least cells. */
static struct picks pick_curves(const struct sheet *sheet, size_t least)
{
	struct picks picks = {};

	for_each_curve(curve, sheet)
		if (curve->nr >= least)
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
		names[row - rows->at] = row->variant ?: row->task;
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

static void add_list_rows(struct rows *rows, const struct cell *cell)
{
	struct names variants = {};

	for_each_in(result, cell->results, cell->nr)
		names_add(&variants, (*result)->variant);
	for_each_name(variant, &variants)
		add_row(rows, (struct row){ .cell = cell, .variant = *variant });
}

static void add_list_metric(struct layout *layout, struct grid *grid, const struct rows *rows,
			    const struct metric *metric)
{
	const struct names *sides = &layout->sheet->sides;
	size_t before = grid->nr_columns, filled = 0;

	for_each_name(side, sides) {
		const char **entries = grid_add(grid, (struct column){
			.group = sides->nr > 1 ? metric->title : NULL,
			.title = sides->nr > 1 ? *side : metric->title,
			.is_marked = true,
		});

		for_each_in(row, rows->at, rows->nr) {
			*entries = entry_text(layout, metric, row->cell, row->variant, *side);
			filled += !!*entries++;
		}
	}
	if (!filled || (metric->is_optional && !layout->verbose && grid_width(grid) > TEXT_WIDTH))
		grid->nr_columns = before;
}

static void print_list(struct layout *layout, const struct rows *rows, const struct curve *part,
		       bool only_counts)
{
	const struct names *sides = &layout->sheet->sides;
	struct grid grid = start_grid(layout->sheet, rows);
	size_t nr_keys = grid.nr_columns;

	for_each_in(metric, layout->metrics.at, layout->metrics.nr)
		if (metric->is_count || !only_counts)
			add_list_metric(layout, &grid, rows, metric);
	if (grid.nr_columns == nr_keys)
		return;
	print_heading(layout, only_counts ? "counts per operation" : "per operation",
		      sides->nr == 1 ? *sides->at : NULL, part);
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
		add_list_rows(&rows, curve_at(sheet->main, *stop));
	print_list(layout, &rows, sheet->main, false);
}

static const char **add_stop(struct grid *grid, const struct sheet *sheet, const char *group,
			     size_t stop, bool is_marked)
{
	return grid_add(grid, (struct column){ .group = group, .title = sheet->stops[stop].label,
					       .is_marked = is_marked });
}

static struct grid build_pivot(struct layout *layout, const struct rows *rows, size_t most)
{
	const struct sheet *sheet = layout->sheet;
	struct picks stops = pick_stops(sheet, rows, most);
	struct grid grid = start_grid(sheet, rows);

	for_each_in(metric, layout->metrics.at, layout->metrics.nr) {
		const char *group = metric->title;

		if (metric == layout->metrics.at)
			group = mem_printf("%s, by %s", group, key_caption(sheet->axis));
		else if (!metric->is_headline || sheet_is_matrix(sheet))
			continue;
		for_each_in(stop, stops.at, stops.nr) {
			const char **entries = add_stop(&grid, sheet, group, *stop, true);
			size_t filled = 0;

			for_each_in(row, rows->at, rows->nr) {
				*entries = entry_text(layout, metric, curve_at(row->curve, *stop),
						      row->variant, row->side);
				filled += !!*entries++;
			}
			grid.nr_columns -= !filled;
		}
	}
	return grid;
}

/* Rivals stay together, but in a matrix each variant has a square of its own. */
static struct rows pivot_rows(const struct sheet *sheet, struct picks curves, size_t nr_sides)
{
	size_t nr_variants = sheet->variants.nr, i;
	bool by_variant = sheet_is_matrix(sheet);
	struct rows rows = {};

	for (i = 0; i < curves.nr * nr_variants; i++) {
		size_t curve = curves.at[by_variant ? i % curves.nr : i / nr_variants];
		struct row row = {
			.curve = &sheet->curves[curve],
			.variant = sheet->variants.at[by_variant ? i / curves.nr : i % nr_variants],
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
 * The curves that would fill over half a row, as far as they fit in @room rows,
 * and at least the main one. Then both sides, if they still fit.
 */
static void print_pivot(struct layout *layout, size_t room)
{
	const struct sheet *sheet = layout->sheet;
	size_t fit = room / sheet->variants.nr, main = sheet->main - sheet->curves, most, nr_sides;
	struct picks curves = pick_curves(sheet, sheet->main->nr / 2 + 1);
	struct layout trial;
	struct rows rows;
	struct grid grid;

	if (sheet_is_matrix(sheet))
		curves = thin(pick_curves(sheet, 1), fit);
	else if (curves.nr > fit)
		curves = fit > 1 ? thin(curves, fit) : (struct picks){ &main, 1 };
	nr_sides = curves.nr * sheet->sides.nr <= fit ? sheet->sides.nr : 1;
	rows = pivot_rows(sheet, curves, nr_sides);
	if (!rows.nr)
		return;
	for (most = MOST_COLUMNS;; most--) {
		trial = *layout;
		grid = build_pivot(&trial, &rows, most);
		if (most == 2 || grid_width(&grid) <= TEXT_WIDTH)
			break;
	}
	*layout = trial;
	print_heading(layout, "per operation", nr_sides == 1 ? *sheet->sides.at : NULL,
		      curves.nr == 1 ? sheet->main : NULL);
	grid_print(layout->out, &grid, TEXT_WIDTH);
}

/* The winners in a map, and the letter that stands for each. */
struct initials {
	struct names variants;
	char letters['Z' - 'A' + 2];
};

/* The first letter of its name that is still free, or else of the alphabet. */
static char initial_of(struct initials *initials, const char *variant)
{
	size_t index = names_add(&initials->variants, variant);
	const char *c = mem_printf("%sabcdefghijklmnopqrstuvwxyz", variant);

	if (index + 1 >= sizeof(initials->letters))
		return '+';
	for (; !initials->letters[index]; c++)
		if (isalpha((u8)*c) && !strchr(initials->letters, toupper(*c)))
			initials->letters[index] = toupper(*c);
	return initials->letters[index];
}

static const char *map_entry(struct initials *initials, const struct row *row, size_t stop)
{
	struct contest contest = contest_in(curve_at(row->curve, stop), row->task, row->side);
	double margin;

	if (!contest.winner)
		return contest.next ? NO_WINNER : "";
	margin = contest_margin(&contest);
	return mem_printf("%c%.*f", initial_of(initials, contest.winner->variant), margin < 9.95,
			  margin);
}

static struct grid build_map(const struct layout *layout, const struct rows *rows, size_t most,
			     struct initials *initials)
{
	const struct sheet *sheet = layout->sheet;
	struct picks stops = pick_stops(sheet, rows, most);
	struct grid grid = start_grid(sheet, rows);
	const char *group = key_caption(sheet->axis);

	*initials = (struct initials){};
	for_each_in(stop, stops.at, stops.nr) {
		const char **entries = add_stop(&grid, sheet, group, *stop, false);

		for_each_in(row, rows->at, rows->nr)
			*entries++ = map_entry(initials, row, *stop);
	}
	return grid;
}

/* Returns how many lines it took. */
static size_t print_map(const struct layout *layout)
{
	const struct sheet *sheet = layout->sheet;
	const char *side = *sheet->sides.at;
	struct initials initials;
	struct names tasks = {};
	struct rows rows = {};
	struct picks curves;
	char *legend = NULL;
	struct grid grid;
	size_t most;

	for_each_name(task, &sheet->tasks)
		if (task_is_contested(sheet, *task, side))
			names_add(&tasks, *task);
	if (!tasks.nr)
		return 0;
	curves = thin(pick_curves(sheet, 1), MOST_MAP_ROWS / tasks.nr);
	for_each_in(curve, curves.at, curves.nr)
		for_each_name(task, &tasks)
			add_row(&rows, (struct row){ .curve = &sheet->curves[*curve], .side = side,
						     .task = *task });
	for (most = MOST_COLUMNS;; most--) {
		grid = build_map(layout, &rows, most, &initials);
		if (most == 2 || grid_width(&grid) <= TEXT_WIDTH)
			break;
	}
	if (!initials.variants.nr)
		return 0;
	for_each_name(variant, &initials.variants)
		mem_join(&legend, ", ", "%c is %s", initial_of(&initials, *variant), *variant);
	fputc('\n', layout->out);
	text_wrap(layout->out, TEXT_WIDTH, "  ", "%s (%s, " NO_WINNER " a tie)",
		  text_paint(layout->out, PAINT_BOLD, "The winner, and its lead"), legend);
	grid_print(layout->out, &grid, TEXT_WIDTH);
	return rows.nr + HEADING_LINES;
}

void layout_print(struct layout *layout)
{
	const struct sheet *sheet = layout->sheet;
	const struct cell *last = &sheet->main->cells[sheet->main->nr - 1];
	struct rows all = {}, counted = {};
	size_t room = MOST_ROWS;

	for_each_cell(cell, sheet)
		add_list_rows(&all, cell);
	if (layout->verbose || !sheet->axis || (all.nr <= MOST_ROWS && !sheet_is_matrix(sheet))) {
		print_list(layout, &all, NULL, false);
		return;
	}
	if (sheet->variants.nr == 1 && sheet->main->nr > MOST_COLUMNS / 2 &&
	    !sheet_is_matrix(sheet)) {
		print_main_curve(layout);
		return;
	}
	if (sheet->nr_curves > 1 && sheet->nr_curves * sheet->variants.nr > MOST_ROWS &&
	    !sheet_is_matrix(sheet))
		room -= min_t(size_t, print_map(layout), MOST_ROWS);
	print_pivot(layout, room);
	add_list_rows(&counted, last);
	print_list(layout, &counted, &(struct curve){ "", last, 1 }, true);
}
