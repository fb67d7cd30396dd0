// SPDX-License-Identifier: GPL-2.0-only
/* Lay out and print a text table. Every table of results on the terminal goes through here. */
#include "base/memory.h"
#include "report/text/table.h"
#include "report/words.h"

enum { GROUP_ROW = -2, TITLE_ROW = -1 };

const char **table_add(struct table *table, struct column column)
{
	mem_new(column.entries, table->nr_rows);
	*mem_push(table->columns, table->nr_columns) = column;
	return column.entries;
}

static size_t group_end(const struct table *table, size_t first)
{
	const char *group = table->columns[first].group;

	while (++first < table->nr_columns && group && table->columns[first].group == group)
		;
	return first;
}

static int gap_before(const struct table *table, size_t index)
{
	const struct column *column = &table->columns[index];

	if (!index)
		return 0;
	return column->to_left ? 2 : 1;
}

static int span(const struct table *table, size_t first, size_t end)
{
	int width = 0;

	for (; first < end; first++)
		width += gap_before(table, first) + table->columns[first].width;
	return width;
}

static bool is_empty(const struct table *table, const struct column *column)
{
	for_each_in(entry, column->entries, table->nr_rows)
		if (*entry)
			return false;
	return true;
}

static void remove_columns(struct table *table, size_t first, size_t end)
{
	memmove(&table->columns[first], &table->columns[end],
		(table->nr_columns - end) * sizeof(*table->columns));
	table->nr_columns -= end - first;
}

static void set_widths(struct table *table)
{
	size_t i, row, end;

	for (i = table->nr_columns; i-- > 0;)
		if (is_empty(table, &table->columns[i]))
			remove_columns(table, i, i + 1);
	for (i = 0; i < table->nr_columns; i++) {
		struct column *column = &table->columns[i];

		column->width = text_width(column->title) + column->is_marked;
		for (row = 0; row < table->nr_rows; row++)
			if (column->entries[row])
				column->width =
					max_t(int, column->width, text_width(column->entries[row]));
	}
	for (i = 0; i < table->nr_columns; i = end) {
		struct column *column = &table->columns[i];
		int needed = column->group ? text_width(column->group) + column->is_marked : 0;

		end = group_end(table, i);
		column->width += max_t(int, needed + gap_before(table, i) - span(table, i, end), 0);
	}
}

static void add_entries(char **line, const struct table *table, size_t first, size_t end, long row)
{
	size_t i, next;

	for (i = first; i < end; i = next) {
		const struct column *column = &table->columns[i];
		const char *text = row == GROUP_ROW ? column->group ?: "" :
				   row == TITLE_ROW ? column->title : column->entries[row];
		int hang = column->is_marked && (row < 0 || !text);
		int gap = gap_before(table, i), spare;

		next = row == GROUP_ROW ? group_end(table, i) : i + 1;
		spare = span(table, i, next) - gap - hang - text_width(text ?: "-");
		mem_join(line, "", "%*s%s%*s", gap + (column->to_left ? 0 : spare), "",
			 text ?: "-", hang + (column->to_left ? spare : 0), "");
	}
}

static void print_panel(FILE *out, const struct table *table, size_t keys, size_t first, size_t end,
			int width)
{
	long row;

	for (row = GROUP_ROW; row < (long)table->nr_rows; row++) {
		bool wanted = row < 0;
		char *line = NULL;
		size_t i;
		int length;

		for (i = first; i < end && !wanted; i++)
			wanted = table->columns[i].entries[row];
		if (!wanted)
			continue;
		if (row >= 0 && table->captions && table->captions[row])
			text_wrap(out, width, "  ", "%s", table->captions[row]);
		add_entries(&line, table, 0, keys, row);
		add_entries(&line, table, first, end, row);
		for (length = strlen(line); length && line[length - 1] == ' '; length--)
			;
		if (length)
			fprintf(out, "%.*s\n", length, line);
		mem_free(line);
	}
}

int table_width(struct table *table)
{
	set_widths(table);
	return span(table, 0, table->nr_columns);
}

static void drop_optional(struct table *table, int width)
{
	size_t i;

	for (i = table->nr_columns; i-- > 0 && table_width(table) > width;) {
		const struct column *column = &table->columns[i];
		bool starts_group = !i || !column->group || column->group != column[-1].group;

		if (column->is_optional && starts_group)
			remove_columns(table, i, group_end(table, i));
	}
}

void table_print(FILE *out, struct table *table, int width)
{
	size_t keys = 0, first, end;

	set_widths(table);
	drop_optional(table, width);
	set_widths(table);
	while (keys < table->nr_columns && table->columns[keys].is_key)
		keys++;
	for (first = keys; first < table->nr_columns; first = end) {
		for (end = group_end(table, first); end < table->nr_columns;
		     end = group_end(table, end))
			if (span(table, 0, keys) + span(table, first,
							group_end(table, end)) > width)
				break;
		if (first != keys)
			fputc('\n', out);
		print_panel(out, table, keys, first, end, width);
	}
}
