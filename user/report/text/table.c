// SPDX-License-Identifier: GPL-2.0-only
#include "base/memory.h"
#include "report/text/table.h"
#include "report/words.h"

enum { GROUP_ROW = -2, TITLE_ROW = -1 };

const char **grid_add(struct grid *grid, struct column column)
{
	mem_new(column.entries, grid->nr_rows);
	*mem_push(grid->columns, grid->nr_columns) = column;
	return column.entries;
}

static size_t group_end(const struct grid *grid, size_t first)
{
	const char *group = grid->columns[first].group;

	while (++first < grid->nr_columns && group && grid->columns[first].group == group)
		;
	return first;
}

static int gap_before(const struct grid *grid, size_t index)
{
	const struct column *column = &grid->columns[index];

	if (!index)
		return 0;
	return column->to_left ? 2 : 1;
}

static int span(const struct grid *grid, size_t first, size_t end)
{
	int width = 0;

	for (; first < end; first++)
		width += gap_before(grid, first) + grid->columns[first].width;
	return width;
}

static bool is_empty(const struct grid *grid, const struct column *column)
{
	for_each_in(entry, column->entries, grid->nr_rows)
		if (*entry)
			return false;
	return true;
}

static void remove_columns(struct grid *grid, size_t first, size_t end)
{
	memmove(&grid->columns[first], &grid->columns[end],
		(grid->nr_columns - end) * sizeof(*grid->columns));
	grid->nr_columns -= end - first;
}

static void set_widths(struct grid *grid)
{
	size_t i, row, end;

	for (i = grid->nr_columns; i-- > 0;)
		if (is_empty(grid, &grid->columns[i]))
			remove_columns(grid, i, i + 1);
	for (i = 0; i < grid->nr_columns; i++) {
		struct column *column = &grid->columns[i];

		column->width = text_width(column->title) + column->is_marked;
		for (row = 0; row < grid->nr_rows; row++)
			if (column->entries[row])
				column->width =
					max_t(int, column->width, text_width(column->entries[row]));
	}
	for (i = 0; i < grid->nr_columns; i = end) {
		struct column *column = &grid->columns[i];
		int needed = column->group ? text_width(column->group) + column->is_marked : 0;

		end = group_end(grid, i);
		column->width += max_t(int, needed + gap_before(grid, i) - span(grid, i, end), 0);
	}
}

static void add_entries(char **line, const struct grid *grid, size_t first, size_t end, long row)
{
	size_t i, next;

	for (i = first; i < end; i = next) {
		const struct column *column = &grid->columns[i];
		const char *text = row == GROUP_ROW ? column->group ?: "" :
				   row == TITLE_ROW ? column->title : column->entries[row];
		int hang = column->is_marked && (row < 0 || !text);
		int gap = gap_before(grid, i), spare;

		next = row == GROUP_ROW ? group_end(grid, i) : i + 1;
		spare = span(grid, i, next) - gap - hang - text_width(text ?: "-");
		mem_join(line, "", "%*s%s%*s", gap + (column->to_left ? 0 : spare), "",
			 text ?: "-", hang + (column->to_left ? spare : 0), "");
	}
}

static void print_panel(FILE *out, const struct grid *grid, size_t keys, size_t first, size_t end,
			int width)
{
	long row;

	for (row = GROUP_ROW; row < (long)grid->nr_rows; row++) {
		bool wanted = row < 0;
		char *line = NULL;
		size_t i;
		int length;

		for (i = first; i < end && !wanted; i++)
			wanted = grid->columns[i].entries[row];
		if (!wanted)
			continue;
		if (row >= 0 && grid->captions && grid->captions[row])
			text_wrap(out, width, "  ", "%s", grid->captions[row]);
		add_entries(&line, grid, 0, keys, row);
		add_entries(&line, grid, first, end, row);
		for (length = strlen(line); length && line[length - 1] == ' '; length--)
			;
		if (length)
			fprintf(out, "%.*s\n", length, line);
		mem_free(line);
	}
}

int grid_width(struct grid *grid)
{
	set_widths(grid);
	return span(grid, 0, grid->nr_columns);
}

static void drop_optional(struct grid *grid, int width)
{
	size_t i;

	for (i = grid->nr_columns; i-- > 0 && grid_width(grid) > width;) {
		const struct column *column = &grid->columns[i];
		bool starts_group = !i || !column->group || column->group != column[-1].group;

		if (column->is_optional && starts_group)
			remove_columns(grid, i, group_end(grid, i));
	}
}

void grid_print(FILE *out, struct grid *grid, int width)
{
	size_t keys = 0, first, end;

	set_widths(grid);
	drop_optional(grid, width);
	set_widths(grid);
	while (keys < grid->nr_columns && grid->columns[keys].is_key)
		keys++;
	for (first = keys; first < grid->nr_columns; first = end) {
		for (end = group_end(grid, first); end < grid->nr_columns;
		     end = group_end(grid, end))
			if (span(grid, 0, keys) + span(grid, first, group_end(grid, end)) > width)
				break;
		if (first != keys)
			fputc('\n', out);
		print_panel(out, grid, keys, first, end, width);
	}
}
