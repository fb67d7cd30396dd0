// SPDX-License-Identifier: GPL-2.0-only
/*
 * Read a list of sizes, or a table of sizes and counts, as people and their programs save them. A
 * wrong guess would silently time the wrong sizes, so a table that can be read in two ways is
 * refused with a message that says how to settle it.
 */
#include <ctype.h>
#include "base/message.h"
#include "input/mix.h"

/* What a spreadsheet puts in a broken cell. These start no comment. */
#define ERROR_CELLS	"#N/A,#REF!,#DIV/0!,#VALUE!,#NAME?,#NUM!,#NULL!"
#define NAME_COLUMNS	"name the columns in a header line, such as size,count"
/* A line of more fields is a list, and no header. */
#define MAX_COLUMNS	256
/* The most lines of titles, comments and headers that may stand above the first row. */
#define MAX_TOP_LINES	10000

struct size_table {
	struct mix *mix;
	/* The last line of words above the rows, and the last comment that names columns. */
	char *heading, *comment;
	/* If a line of words follows the header of a list, it is a bad row. This is its number. */
	size_t bad_line;
	/* How many columns the header has, and the index of the size and the count, or -1. */
	int columns, size, count;
	/* @columns with the unnamed ones at the end, and the index of a column of words or -1. */
	int all_columns, words;
	/* The rows start with a label that the header has no name for. */
	bool labelled;
	/* The header has one column, so a comma or a space in a row separates thousands. */
	bool whole_lines;
	u64 unit;
	/* The fields of the first row, and how many rows there have been. */
	size_t width, rows;
	struct rows_shape shape;
};

static bool is_error_cell(const char *line)
{
	char word[16];

	return *line == '#' && sscanf(line, "%15[^\t;|, ]", word) == 1 &&
	       name_index(ERROR_CELLS, word) >= 0;
}

static int add(struct size_table *table, const char *size_text, const char *count_text)
{
	u64 size, count = 1;
	int err = field_number(size_text, &size);

	if (!err && count_text)
		err = field_number(count_text, &count);
	/* A unit on the size itself overrides the one in the header. */
	if (!err && !strpbrk(size_text, "kKmMgG"))
		size = min_t(u64, size, U32_MAX) * table->unit;
	return err ?: mix_add(table->mix, size, size, count);
}

/* A heading has words and no field that is a number. "12x" is not a word, but a bad row. */
static bool is_heading(const struct text_row *row)
{
	bool words = false, numbers = false;
	u64 value;

	for_each_in(field, row->at, min_t(size_t, row->nr, MAX_COLUMNS)) {
		if (!field_number(*field, &value))
			numbers = true;
		else if (!isdigit((u8)**field) && !strchr("+-.", **field))
			words = true;
	}
	/* A title may hold a year or a version. */
	return words && (!numbers || (row->separator == ' ' &&
				      (row->nr > 2 || !isdigit((u8)*row->at[0]))));
}

/*
 * Split @line into @header. Returns whether it names both a size and a count, or one of them twice.
 */
static bool names_both(const char *line, bool gaps, struct text_row *header)
{
	int size, count;

	row_split(mem_copy(line), header, gaps);
	if (header->nr > MAX_COLUMNS)
		header->nr = 0;
	return columns_choose(header->at, header->nr, &size, &count) || (size >= 0 && count >= 0);
}

/* Of two columns, naming one is enough, unless the other is named as something else. */
static int infer_other(struct size_table *table, const struct text_row *header,
		       const struct text_row *row)
{
	int first = 0, other;

	while (first < table->columns && !*header->at[first])
		first++;
	if (table->columns - first == 1 && table->size >= 0)
		return 0;
	if (table->columns - first != 2)
		return fail(-EINVAL, "the header names no %s column",
			    table->size < 0 ? "size" : "count");
	other = 2 * first + 1 - max_t(int, table->size, table->count);
	if (table->size >= 0 && row->nr == header->nr && isalpha((u8)*row->at[other])) {
		table->words = other;
		return 0;
	}
	if (column_role(header->at[other]).other ||
	    name_index("index,idx,id,row", header->at[other]) >= 0)
		return fail(-EINVAL, "is '%.40s' the %s? If so, call it that", header->at[other],
			    table->size < 0 ? "size" : "count");
	*(table->size < 0 ? &table->size : &table->count) = other;
	return 0;
}

/* pandas and R print a label in front of each row, and no name above the labels. */
static bool has_labels(const struct size_table *table, const struct text_row *row, const char *line)
{
	if ((int)row->nr != table->columns + 1)
		return false;
	/* Or the rows are merely indented. */
	if (!*row->at[0])
		return !strpbrk(line, "\t;|,");
	if (row->separator == ',')
		return row->quoted && table->shape.numbered;
	return table->shape.numbered || (*line == ' ' && row->separator == ' ' &&
					 isdigit((u8)*row->at[row->nr - 1]));
}

/* Words with spaces between may be a title, or names that have spaces in them. */
static bool is_prose(const struct size_table *table, const struct text_row *header,
		     const struct text_row *row)
{
	if (header->separator != ' ' || header->nr < 2)
		return false;
	if (header->nr > row->nr)
		return true;
	if (table->size >= 0 && table->count >= 0)
		return false;
	return header->nr > 2 || row->separator != ' ' || table->size == 1;
}

/* A comment serves only where no heading names a column. */
static const char *choose_header(const struct size_table *table, const struct text_row *row)
{
	const char *line = table->heading ?: "";
	struct text_row header = {};

	if (!table->comment || names_both(line, false, &header))
		return line;
	for_each_in(name, header.at, header.nr == row->nr ? header.nr : 0)
		if (column_role(*name).size || column_role(*name).count)
			return line;
	names_both(table->comment, false, &header);
	return header.nr == row->nr || header.separator == ' ' ? table->comment : line;
}

/* Choose the header line and find its columns. Both depend on the fields of the first @row. */
static int read_header(struct size_table *table, const struct text_row *row)
{
	const char *line = choose_header(table, row);
	struct text_row header = {};
	int err;

	if (!names_both(line, true, &header) || header.nr + 1 < row->nr)
		names_both(line, false, &header);
	table->columns = header.nr;
	table->all_columns = header.width;
	err = columns_choose(header.at, header.nr, &table->size, &table->count);
	if (is_prose(table, &header, row)) {
		/* "Copy sizes" is a title, but "copies size" may put the count first. */
		bool swapped = table->count >= 0 ? table->count < table->size :
			       table->size == 1 && header.nr == 2 && row->nr == 2 &&
			       !strcasestr(line, "sizes") && !strcasestr(line, "lengths");

		table->columns = 0;
		table->size = table->count = -1;
		return swapped ? fail(-EINVAL, NAME_COLUMNS) : 0;
	}
	if (err || (table->size < 0 && table->count < 0))
		return err;
	if (table->size < 0 || table->count < 0)
		err = infer_other(table, &header, row);
	if (err)
		return err;
	table->labelled = (table->columns > 1 || *line == ' ') && has_labels(table, row, line);
	table->mix->source = table->count < 0 ?
		mem_printf("column '%.40s'", header.at[table->size]) :
		mem_printf("columns '%.40s' and '%.40s'", header.at[table->size],
			   header.at[table->count]);
	return column_unit(header.at[table->size], &table->unit);
}

/* Two columns without a header are size and count, unless the rows suggest another reading. */
static int settle_pairs(struct size_table *table)
{
	const struct rows_shape *shape = &table->shape;

	if (shape->uniq) {
		table->mix->source = "uniq -c: count, then size";
		return 0;
	}
	if (shape->rows == 1)
		return fail(-EINVAL, "is that two sizes, or a size and a count? %s",
			    "Put each size on a line, or add the header size,count");
	if (shape->grouped && !shape->aligned)
		return fail(-EINVAL, "are those thousands separators, or two columns? %s",
			    "Add the header size, or size,count");
	if (shape->numbered && shape->rows > 2)
		return fail(-EINVAL, "the first column may only number the rows: %s", NAME_COLUMNS);
	if (shape->padded && shape->rows == 2)
		return fail(-EINVAL, "are the sizes the first row or the first column? %s",
			    "Put each size on a line with its count, under the header size,count");
	/* This is how uniq -c looks once its padding is lost. */
	if (!shape->rising && 2 * shape->eights[0] < shape->rows &&
	    2 * shape->eights[1] >= shape->rows)
		return fail(-EINVAL, "the second column looks more like sizes: %s", NAME_COLUMNS);
	table->mix->source = "no header: size, then count";
	return 0;
}

/* The header, if there is one, does not say what each field of a row is. */
static bool is_bare(const struct size_table *table)
{
	return table->size < 0 || (table->columns == 1 && !table->labelled);
}

/* Without the empty columns in front. */
static struct text_row unindented(struct text_row row)
{
	for (; !**row.at; row.at++)
		row.nr--;
	return row;
}

static int read_bare_row(struct size_table *table, struct text_row row)
{
	int err = 0;

	if (table->rows && row.nr != table->width)
		return fail(-EINVAL, "it has %zu fields where earlier rows have %zu", row.nr,
			    table->width);
	if (table->rows && row.nr > 2)
		return fail(-EINVAL, NAME_COLUMNS);
	table->width = row.nr;
	if (row.nr != 2) {
		table->mix->source = table->mix->source ?: "a list";
		for_each_in(field, row.at, row.nr)
			err = err ?: add(table, *field, NULL);
		return err;
	}
	if (!table->shape.uniq && row.at[1][0] == '0' && strlen(row.at[1]) == 3)
		return fail(-EINVAL, "is that one number or two? Leave out thousands separators");
	return add(table, row.at[table->shape.uniq], row.at[!table->shape.uniq]);
}

static int read_row(struct size_table *table, struct text_row row)
{
	const char *unit;
	char sized[64];
	int i;

	if (is_bare(table))
		return read_bare_row(table, unindented(row));
	row.at += table->labelled;
	row.nr -= table->labelled;
	if (name_index("total,totals,sum", row.nr ? row.at[0] : "") >= 0)
		return 0;
	if ((int)row.nr <= max_t(int, table->size, table->count))
		return fail(-EINVAL, "it needs both a size and a count");
	/* Words may follow the columns. A number there means that the columns have slipped. */
	for (i = table->all_columns; i < (int)row.nr; i++)
		if (isdigit((u8)*row.at[i]))
			return fail(-EINVAL, "it has %zu fields where the header has %d", row.nr,
				    table->columns);
	if ((size_t)table->words < row.nr && isdigit((u8)*row.at[table->words]))
		return fail(-EINVAL, "it has a number where the first row has words");
	/* The unit may have a column of its own. */
	i = table->size + 1;
	unit = i < (int)row.nr && field_is_unit(row.at[i]) ? row.at[i] : "";
	if (snprintf(sized, sizeof(sized), "%s%s", row.at[table->size], unit) >= (int)sizeof(sized))
		return fail(-EINVAL, "a field is too long");
	return add(table, sized, table->count < 0 ? NULL : row.at[table->count]);
}

static bool heads_a_list(const char *line)
{
	return line && !strpbrk(trim(mem_copy(line)), ",;|\t ") && column_role(line).size;
}

/* A title may say "in KiB", and a comment may be the header. */
static void keep_heading(struct size_table *table, char *line, bool comment)
{
	const char *in = strstr(line, " in ");
	struct text_row header = {};

	if (in && field_is_unit(in + strlen(" in ")))
		table->unit = column_role(in).unit ?: 1;
	if (!comment) {
		*strchrnul(line, '#') = '\0';
		table->bad_line = heads_a_list(table->heading) && !column_role(line).size ?
				  table->mix->line + 1 : 0;
		table->heading = line;
		return;
	}
	line = trim(line + strspn(line, "\t #"));
	if (names_both(line, false, &header))
		table->comment = line;
}

/* Read what stands above the rows, and leave *@text at the first of them. */
static int read_top(struct size_table *table, char **text)
{
	struct text_row row = {};
	int err;

	for (;;) {
		char *line = mem_text(*text, strcspn(*text, "\r\n"));
		char *copy = mem_copy(line + strspn(line, " "));
		bool comment = copy[strspn(copy, "\t ")] == '#';

		if (table->mix->line == MAX_TOP_LINES)
			return fail(-EINVAL, "no size has come by now");
		if (is_error_cell(copy))
			return 0;
		*strchrnul(copy, '#') = '\0';
		row.nr = 0;
		if (!row_is_decoration(copy))
			row_split(copy, &row, false);
		if (row.nr && !is_heading(&row))
			break;
		if (row.nr || comment)
			keep_heading(table, line, comment);
		mix_next_line(table->mix, text);
		if (!*text)
			return 0;
	}

	if (table->bad_line && row.nr == 1) {
		table->mix->line = table->bad_line;
		return fail(-EINVAL, "'%.40s' is neither a header nor a size", table->heading);
	}
	table->shape = rows_shape(*text);
	err = read_header(table, &row);
	table->whole_lines = table->size >= 0 && is_bare(table) && table->shape.grouped &&
			     !table->shape.uniq;
	if (!err && unindented(row).nr == 2 && is_bare(table) && !table->whole_lines)
		err = settle_pairs(table);
	table->mix->line += !!err;
	return err;
}

int read_table(char *text, struct mix *mix)
{
	struct size_table table = { .mix = mix, .size = -1, .count = -1, .words = -1, .unit = 1 };
	struct text_row row = {};
	int err = read_top(&table, &text);

	while (text && !err) {
		char *line = mix_next_line(mix, &text);

		line += strspn(line, " ");
		if (is_error_cell(line))
			return fail(-EINVAL, "it holds a spreadsheet error");
		if (*line == '#' && strstr(line, " more row"))
			return fail(-EINVAL, "rows were left out when it was printed");
		*strchrnul(line, '#') = '\0';
		if (row_is_decoration(line))
			continue;
		if (table.whole_lines) {
			line = trim(line);
			err = *line ? add(&table, line, NULL) : 0;
			continue;
		}
		row_split(line, &row, false);
		if (!row.nr)
			continue;
		err = read_row(&table, row);
		table.rows++;
	}
	return err;
}
