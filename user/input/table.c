// SPDX-License-Identifier: GPL-2.0-only
/*
 * Read a list of sizes, or a table of sizes and counts. A wrong guess would silently time the wrong
 * sizes, so a table that can be read in two ways is refused with a message that settles it.
 */
#include <ctype.h>
#include <stdlib.h>
#include "base/message.h"
#include "input/mix.h"

#define NAME_COLUMNS	"name the columns in a header line, such as size,count"
/* The most lines of titles, comments and headers that may stand above the first row. */
#define MAX_TOP_LINES	10000
/* uniq -c right-aligns its count in so many characters. */
#define UNIQ_WIDTH	7

struct size_table {
	struct mix *mix;
	/* The lines above the first row. */
	char **top;
	size_t nr_top;
	/* Without a header, @header has no fields, and the rows have @width. */
	struct text_row header;
	size_t width;
	/* The index of each column, or -1. If there is no size, every field is one. */
	int size, count;
	u64 unit;
};

/* A spreadsheet's "#N/A" or "#REF!" is a bad field, and no comment. */
static void cut_comment(char *line)
{
	char *hash = strchr(line, '#');

	if (hash && !isupper((u8)hash[1]))
		*hash = '\0';
}

/* A title may hold a year or a version, but it starts with a word. "12x" is a bad number. */
static bool is_data(const struct text_row *row)
{
	for_each_in(field, row->at, row->separator == ' ' && row->nr > 2 ? 1 : row->nr)
		if (isdigit((u8)(*field)[**field == '-']))
			return true;
	return false;
}

static bool has_column(const struct text_row *header, enum column_role role)
{
	int index;

	return column_find(header->at, header->nr, role, &index) || index >= 0;
}

static bool has_shape_of(const struct text_row *line, const struct text_row *row)
{
	return line->nr == row->nr && line->separator == row->separator;
}

/* A line that names only one of the two columns is a title, unless it has the shape of @row. */
static bool is_header(const struct text_row *line, const struct text_row *row)
{
	bool has_size = has_column(line, COLUMN_SIZE), has_count = has_column(line, COLUMN_COUNT);

	if (has_size && has_count)
		return line->separator != ' ' || line->nr <= row->nr + 1;
	/* So is "Copy sizes", whatever its shape. */
	if (line->separator == ' ' && line->nr > 1 && !strcasecmp(line->at[line->nr - 1], "sizes"))
		return false;
	return (has_size || has_count) && has_shape_of(line, row);
}

/* A title may give the unit, as in "Copies in KiB" or "Sizes (KiB)". */
static int read_title_unit(const char *title, u64 *unit)
{
	const char *lead = strstr(title, " in ") ?: strchr(title, '(');
	char word[16];

	if (!lead)
		return 0;
	lead += *lead == '(' ? 1 : strlen(" in ");
	/* A word with a digit is a name, such as M1. */
	if (sscanf(lead, "%15[a-zA-Z0-9]", word) != 1 || strpbrk(word, DIGITS))
		return 0;
	if (!field_is_unit(word) && column_role(title) != COLUMN_SIZE)
		return 0;
	return column_unit(mem_printf("size (%s)", word), unit);
}

/* The header is the last line above @row that is one. */
static int find_header(struct size_table *table, const struct text_row *row)
{
	size_t stray = 0;

	for_each_in(text, table->top, table->nr_top) {
		struct text_row line = {};

		table->mix->line = text - table->top;
		row_split(mem_copy(*text + strspn(*text, "# ")), &line);
		if (is_header(&line, row)) {
			table->header = line;
			stray = 0;
		} else if (read_title_unit(*text, &table->unit)) {
			return -EINVAL;
		} else if (**text != '#' && has_shape_of(&line, row) &&
			   (table->header.nr || (row->nr > 1 && row->separator != ' '))) {
			stray = text - table->top + 1;
		}
	}
	table->mix->line = stray ? stray - 1 : table->nr_top;
	if (stray && !table->header.nr)
		return fail(-EINVAL, "the header names no size column: call it size");
	if (stray)
		return fail(-EINVAL, "'%.40s' is neither a header nor a size",
			    table->top[stray - 1]);
	return 0;
}

static int read_header(struct size_table *table)
{
	const struct text_row *header = &table->header;

	if (column_find(header->at, header->nr, COLUMN_SIZE, &table->size) ||
	    column_find(header->at, header->nr, COLUMN_COUNT, &table->count))
		return -EINVAL;
	if (table->size < 0)
		return fail(-EINVAL, "the header names no size column: call it size");
	table->mix->source = table->count < 0 ?
		mem_printf("column '%.40s'", header->at[table->size]) :
		mem_printf("columns '%.40s' and '%.40s'", header->at[table->size],
			   header->at[table->count]);
	return column_unit(header->at[table->size], &table->unit);
}

/* What all the lines of a table of two columns have in common. */
struct pair_shape {
	size_t nr;
	/* Each could be one number, as "1,500" could; each is laid out as uniq -c does. */
	bool is_grouped, is_uniq;
	/* The first column counts the lines, from 0 or 1. */
	bool is_numbered;
	/* Whether the first column always rises, and whether the second does. */
	bool rises[2];
};

static struct pair_shape survey_pairs(const char *text, char separator)
{
	struct pair_shape shape = {
		.is_grouped = true, .is_uniq = separator == ' ', .is_numbered = true,
		.rises = { true, true },
	};
	u64 last[2] = {};

	for (; *text; text += strcspn(text, "\r\n"), text += !!*text) {
		const char *first = text + strspn(text, " \t\"|,;");
		size_t digits = strspn(first, DIGITS), indent = first - text, i;
		const char *second = first + digits + !!first[digits];
		u64 numbers[2];

		if (!digits)
			continue;
		numbers[0] = strtoull(first, NULL, 10);
		numbers[1] = strtoull(second, NULL, 10);
		shape.is_grouped &= digits <= 3 && strchr(", ", first[digits]) &&
				    strspn(second, DIGITS) == 3 && !memchr(text, '"', indent);
		shape.is_uniq &= isdigit((u8)*second) &&
				 indent + digits == max_t(size_t, digits, UNIQ_WIDTH);
		shape.is_numbered &= shape.nr ? numbers[0] == last[0] + 1 : numbers[0] <= 1;
		for (i = 0; i < 2; i++) {
			shape.rises[i] &= !shape.nr || numbers[i] > last[i];
			last[i] = numbers[i];
		}
		shape.nr++;
	}
	return shape;
}

/* Two columns without a header are size and count, unless they have another reading. */
static int settle_pairs(struct size_table *table, const struct text_row *row, const char *text)
{
	struct pair_shape shape = survey_pairs(text, row->separator);

	table->size = shape.is_uniq;
	table->count = !shape.is_uniq;
	table->mix->source = shape.is_uniq ? "uniq -c: count, then size" :
					     "no header: size, then count";
	if (shape.is_uniq)
		return 0;
	if (shape.nr == 1)
		return fail(-EINVAL, "is that two sizes, or a size and a count? %s",
			    "Put each size on a line, or add the header size,count");
	if (shape.is_grouped)
		return fail(-EINVAL, "are those thousands separators, or two columns? %s",
			    "Leave them out, or add the header size,count");
	if (shape.is_numbered)
		return fail(-EINVAL, "the first column may only number the rows: %s", NAME_COLUMNS);
	/* This is how uniq -c looks once its padding is lost. */
	if ((row->separator == ' ' || strchr(text, '\t')) && shape.rises[1] && !shape.rises[0])
		return fail(-EINVAL, "either column could be the size: %s", NAME_COLUMNS);
	return 0;
}

/* Whether the next line of @text names the size column. Then the line above it is a title. */
static bool is_header_next(const char *text)
{
	struct text_row row = {};

	text += strcspn(text, "\r\n");
	text += strspn(text, "\r\n\t ,;");
	row_split(mem_text(text, strcspn(text, "\r\n")), &row);
	return *text != '#' && !is_data(&row) && has_column(&row, COLUMN_SIZE);
}

/* Read what stands above the rows, and leave *@text at the first of them. */
static int read_top(struct size_table *table, char **text)
{
	struct text_row row = {};

	while (*text && table->nr_top < MAX_TOP_LINES) {
		char *line = mem_text(*text, strcspn(*text, "\r\n"));

		cut_comment(line);
		row_split(line, &row);
		if (is_data(&row) && !(isalpha((u8)*line) && is_header_next(*text)))
			break;
		*mem_push(table->top, table->nr_top) = mix_next_line(table->mix, text);
	}
	if (!is_data(&row))
		return *text ? fail(-EINVAL, "no size has come by now") : 0;

	if (find_header(table, &row))
		return -EINVAL;
	if (table->header.nr)
		return read_header(table);
	row = row_unindented(row);
	table->width = row.nr;
	table->mix->source = "a list";
	return row.nr == 2 ? settle_pairs(table, &row, *text) : 0;
}

static int add(struct size_table *table, const char *size_text, const char *count_text)
{
	u64 size, count = 1;

	if (field_number(size_text, &size) || (count_text && field_number(count_text, &count)))
		return -EINVAL;
	/* A unit on the size itself overrides the one in the header. */
	if (!strpbrk(size_text, "kKmMgG"))
		size = min_t(u64, size, U32_MAX) * table->unit;
	return mix_add(table->mix, size, size, count);
}

static int read_bare_row(struct size_table *table, struct text_row row)
{
	int err = 0;

	if (row.nr > 2 && table->mix->nr)
		return fail(-EINVAL, NAME_COLUMNS);
	if (row.nr != table->width)
		return fail(-EINVAL, "it has %zu fields where earlier rows have %zu", row.nr,
			    table->width);
	if (table->size < 0) {
		for_each_in(field, row.at, row.nr)
			err = err ?: add(table, *field, NULL);
		return err;
	}
	if (row.at[1][0] == '0' && strlen(row.at[1]) == 3)
		return fail(-EINVAL, "is that one number or two? Leave out thousands separators");
	return add(table, row.at[table->size], row.at[table->count]);
}

static int read_row(struct size_table *table, struct text_row row)
{
	const struct text_row *header = &table->header;
	size_t next = table->size + 1, i;
	const char *size;

	if (name_index("total,totals,sum", *row_unindented(row).at) >= 0)
		return 0;
	/* Spaces leave no mark of an empty field, so then every column must be there. */
	if ((int)row.nr <= max_t(int, table->size, table->count) || row.nr > header->width ||
	    (row.separator == ' ' && row.nr != header->nr))
		return fail(-EINVAL, "it has %zu fields where the header has %zu", row.nr,
			    header->nr);
	for (i = 0; table->count < 0 && i < min_t(size_t, row.nr, header->nr); i++)
		if ((int)i != table->size && *header->at[i] && isdigit((u8)*row.at[i]))
			return fail(-EINVAL, "is '%.40s' the count? Call it that, or leave it out",
				    header->at[i]);

	/* The unit may have a column of its own. */
	size = row.at[table->size];
	if (next < row.nr && field_is_unit(row.at[next]))
		size = mem_printf("%s%s", size, row.at[next]);
	return add(table, size, table->count < 0 ? NULL : row.at[table->count]);
}

int read_table(char *text, struct mix *mix)
{
	struct size_table table = { .mix = mix, .size = -1, .count = -1, .unit = 1 };
	struct text_row row = {};
	int err = read_top(&table, &text);

	mix->line += !!err;
	while (text && !err) {
		char *line = mix_next_line(mix, &text);

		cut_comment(line);
		row_split(line, &row);
		if (row.nr)
			err = table.header.nr ? read_row(&table, row) :
						read_bare_row(&table, row_unindented(row));
	}
	return err;
}
