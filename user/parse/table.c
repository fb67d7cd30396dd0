// SPDX-License-Identifier: GPL-2.0-only
/* A list of sizes, or a table of size and count, as people and their programs save them. */
#include <ctype.h>
#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include "base/message.h"
#include "parse/mix.h"

/* What a spreadsheet puts in a broken cell. These start no comment. */
#define ERROR_CELLS	"#N/A,#REF!,#DIV/0!,#VALUE!,#NAME?,#NUM!,#NULL!"
#define NAME_COLUMNS	"name the columns in a header line, such as size,count"
/* uniq -c right-aligns its count in so many characters. */
#define UNIQ_WIDTH	7
/* A line of more fields is a list, and no header. */
#define MAX_COLUMNS	256
/* Of titles, comments and headers. */
#define MAX_TOP_LINES	10000

struct row {
	char **at;
	size_t nr;
	char separator;
	bool quoted;
};

struct table {
	struct mix *mix;
	/* The last line of words above the rows, and the last comment that names columns. */
	char *heading, *comment;
	/* The header's columns, and those that matter or -1. With no size column, none is known. */
	int columns, size, count;
	/* The rows start with a label that the header has no name for. */
	bool labelled;
	/* The header has one column, and a comma or a space in a row parts thousands. */
	bool whole_lines;
	u64 unit;
	/* The fields of the first row, and how many rows there have been. */
	size_t width, rows;
	/* What holds for every row, which only a look ahead can tell. */
	struct shape {
		/* It is one number with thousands separators, or could be. */
		bool grouped;
		/* It is laid out as uniq -c does. */
		bool uniq;
		/* It starts with its own number, from 0 or 1. */
		bool numbered;
		/* It starts with a multiple of 8, as sizes often do and thousands seldom. */
		bool aligned;
		size_t rows;
	} shape;
};

static char *unquote(char *field)
{
	size_t length;

	field = trim(field);
	length = strlen(field);
	if (length < 2 || !strchr("\"'", *field) || field[length - 1] != *field)
		return field;
	field[length - 1] = '\0';
	return trim(field + 1);
}

static char *find_unquoted(char *text, const char *separators)
{
	bool quoted = false;

	for (; *text; text++) {
		quoted ^= *text == '"';
		if (!quoted && strchr(separators, *text))
			return text;
	}
	return NULL;
}

static bool is_unit(const char *text)
{
	char word[8];
	u64 value;

	snprintf(word, sizeof(word), "0%.*s", (int)strcspn(text, " "), text);
	return isalpha((u8)*text) && !parse_number(word, 0, 0, &value);
}

/* A space parts no fields in "4 KiB" or "size (KiB)", nor alone if @gaps must be wide. */
static char *find_end(char *field, const char *separators, bool gaps)
{
	char *end = find_unquoted(field, separators);

	while (end && *end == ' ' && end > field &&
	       ((gaps && end[1] != ' ') || end[1] == '(' || end[1] == '[' ||
		(isdigit((u8)*field) && is_unit(end + 1))))
		end = find_unquoted(end + 1, separators);
	return end;
}

static void split(char *line, struct row *row, bool gaps)
{
	char *inner = line + strspn(line, " \t"), *end;
	const char *separators;

	/* A tab in front is an empty column only where tabs part the others. */
	trim(inner);
	separators = find_unquoted(inner, "\t;|") ? "\t;|" : find_unquoted(inner, ",") ? "," : " ";
	if (!strchr(inner, '\t'))
		line = inner;
	*row = (struct row){ row->at, 0, *separators, *line == '"' };
	for (; line; line = end) {
		end = find_end(line, separators, gaps);
		if (end)
			*end++ = '\0';
		line = unquote(line);
		if (*line || *separators != ' ')
			*mem_push(row->at, row->nr) = line;
	}
	while (row->nr && !*row->at[row->nr - 1])
		row->nr--;
}

/* As a spreadsheet writes it: 1,024 or 1 024 or 64.0 or 1.2E+07. Not 1.024, which is either. */
static int read_number(const char *field, u64 *value)
{
	char text[64], whole[sizeof(text)], *end;
	size_t length = 0, zeros;
	double real = strcasestr(field, "e+") ? strtod(field, &end) : 0;

	if (real && !*end && real == floor(real) && real < U64_MAX / 2) {
		snprintf(whole, sizeof(whole), "%.0f", real);
		field = whole;
	}
	for (; *field && length < sizeof(text) - 1; field++) {
		bool after_digit = length && isdigit((u8)text[length - 1]);
		size_t digits = strspn(field + 1, DIGITS);

		if (after_digit && digits == 3 && strchr(", '_", *field))
			continue;
		zeros = strspn(field + 1, "0");
		if (after_digit && digits && digits != 3 && zeros == digits && strchr(".,", *field))
			field += zeros;
		else
			text[length++] = *field;
	}
	text[length] = '\0';
	return *field ? fail(-EINVAL, "a field is too long") :
			parse_number(text, 0, U64_MAX, value);
}

static int add(struct table *table, const char *size_text, const char *count_text)
{
	u64 size, count = 1;
	int err = read_number(size_text, &size) ?: count_text ? read_number(count_text, &count) : 0;

	/* A size's own unit comes before the header's. */
	if (!err && !strpbrk(size_text, "kKmMgG"))
		size = min_t(u64, size, U32_MAX) * table->unit;
	return err ?: mix_add(table->mix, size, size, count);
}

/* A rule, or what pandas, R and SQL shells print around a table. */
static bool is_decoration(const char *line)
{
	static const char *const patterns[] = {
		"(* row)", "(* rows)", "* row in set*", "* rows in set*", "\\[* rows x *]",
		"*dtype: *", "<*>", "```*",
	};
	size_t length = strlen(line);

	if (strspn(line, "-=+|: ") == length && (strstr(line, "--") || strstr(line, "==") ||
						 strstr(line, "-|") || strstr(line, "-:")))
		return true;
	if (!strpbrk(line, "wy<`"))
		return false;
	for_each_in(pattern, patterns, ARRAY_SIZE(patterns))
		if (!fnmatch(*pattern, line, 0))
			return true;
	return false;
}

/* "64", "1,500" or "1 500 000", and then the end of the line. */
static bool is_grouped(const char *line)
{
	size_t digits = strspn(line, DIGITS);

	if (!digits || digits > 3)
		return false;
	for (line += digits; *line && strchr(", ", *line) && strspn(line + 1, DIGITS) == 3;)
		line += 4;
	return strchr("\r\n#", line[strspn(line, " \t")]);
}

static struct shape find_shape(const char *text)
{
	struct shape shape = { true, true, true, true, 0 };
	u64 first = 0;

	for (; *text; text += strcspn(text, "\r\n"), text += !!*text) {
		const char *line = text + strspn(text, " \t");
		size_t digits = strspn(line, DIGITS);
		u64 number;

		if (strchr("\r\n#", *line))
			continue;
		shape.grouped &= is_grouped(line);
		if (!isdigit((u8)line[*line == '"'])) {
			shape.uniq = false;
			continue;
		}
		number = strtoull(line + (*line == '"'), NULL, 10);
		first = shape.rows ? first : number;
		shape.numbered &= first <= 1 && number == first + shape.rows;
		shape.rows++;
		shape.uniq &= line + digits >= text + UNIQ_WIDTH && line[digits] == ' ' &&
			      isdigit((u8)line[digits + 1]) &&
			      (line == text || line + digits == text + UNIQ_WIDTH);
		shape.aligned &= number % 8 == 0;
	}
	return shape;
}

/* Before any data: words, and no field that is a number. "12x" is a bad row. */
static bool is_heading(const struct row *row)
{
	bool words = false, numbers = false;
	u64 value;

	for_each_in(field, row->at, row->nr) {
		if (!read_number(*field, &value))
			numbers = true;
		else if (!isdigit((u8)**field) && !strchr("+-.", **field))
			words = true;
	}
	/* A title may hold a year or a version. */
	return words && (!numbers || (row->separator == ' ' &&
				      (row->nr > 2 || !isdigit((u8)*row->at[0]))));
}

static bool names_both(const char *line, bool gaps, struct row *header)
{
	int size, count;

	split(mem_copy(line), header, gaps);
	if (header->nr > MAX_COLUMNS)
		header->nr = 0;
	return columns_choose(header->at, header->nr, &size, &count) || (size >= 0 && count >= 0);
}

/* Of two columns, naming one is enough, unless the other is named as something else. */
static int infer_other(struct table *table, const struct row *header)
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
	if (column_meaning(header->at[other]).other ||
	    name_index("index,idx,id,row", header->at[other]) >= 0)
		return fail(-EINVAL, "is '%.40s' the %s? If so, call it that", header->at[other],
			    table->size < 0 ? "size" : "count");
	*(table->size < 0 ? &table->size : &table->count) = other;
	return 0;
}

/* pandas and R print a label in front of each row, and no name above the labels. */
static bool has_labels(const struct table *table, const struct row *row, const char *line)
{
	if ((int)row->nr != table->columns + 1)
		return false;
	if (row->separator == ',')
		return row->quoted && table->shape.numbered;
	return table->shape.numbered || (*line == ' ' && row->separator == ' ' &&
					 isdigit((u8)*row->at[row->nr - 1]));
}

/* Which line is the header, and how it splits, shows only beside the first @row. */
static int read_header(struct table *table, const struct row *row)
{
	const char *line = table->heading ?: "";
	struct row header = {};
	int err;

	if (!names_both(line, false, &header) && table->comment)
		line = table->comment;
	if (!names_both(line, true, &header) || header.nr + 1 < row->nr)
		names_both(line, false, &header);
	table->columns = header.nr;
	err = columns_choose(header.at, header.nr, &table->size, &table->count);
	if (header.separator == ' ' && header.nr > 1 &&
	    (header.nr > row->nr || row->separator != ' ' || (!err && table->count < 0 &&
							       header.nr > 2))) {
		/* It is prose, or its names have spaces in them. */
		bool swapped = table->count >= 0 && table->count < table->size;

		table->columns = 0;
		table->size = table->count = -1;
		return swapped ? fail(-EINVAL, NAME_COLUMNS) : 0;
	}
	if (err || (table->size < 0 && table->count < 0))
		return err;
	if (table->size < 0 || table->count < 0)
		err = infer_other(table, &header);
	if (err)
		return err;
	table->labelled = (table->columns > 1 || *line == ' ') && has_labels(table, row, line);
	table->mix->source = table->count < 0 ?
		mem_printf("column '%.40s'", header.at[table->size]) :
		mem_printf("columns '%.40s' and '%.40s'", header.at[table->size],
			   header.at[table->count]);
	return column_unit(header.at[table->size], &table->unit);
}

/* No header tells what two columns are. They are size and count, unless their shape objects. */
static int settle_pairs(struct table *table)
{
	const struct shape *shape = &table->shape;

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
		return fail(-EINVAL, "does the first column number the rows? If not, " NAME_COLUMNS);
	table->mix->source = "no header: size, then count";
	return 0;
}

/* The header, if there is one, does not say what each field of a row is. */
static bool is_bare(const struct table *table)
{
	return table->size < 0 || (table->columns == 1 && !table->labelled);
}

static int read_bare_row(struct table *table, struct row row)
{
	int err = 0;

	/* An empty column in front. */
	for (; !**row.at; row.at++)
		row.nr--;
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

static int read_row(struct table *table, struct row row)
{
	char sized[64];
	int i;

	if (is_bare(table))
		return read_bare_row(table, row);
	row.at += table->labelled;
	row.nr -= table->labelled;
	if (name_index("total,totals,sum", row.nr ? row.at[0] : "") >= 0)
		return 0;
	if ((int)row.nr <= max_t(int, table->size, table->count))
		return fail(-EINVAL, "it needs both a size and a count");
	/* Words may follow the columns. A number there means that the columns have slipped. */
	for (i = table->columns; i < (int)row.nr; i++)
		if (isdigit((u8)*row.at[i]))
			return fail(-EINVAL, "it has %zu fields where the header has %d", row.nr,
				    table->columns);
	/* The unit may have a column of its own. */
	i = table->size + 1;
	if (snprintf(sized, sizeof(sized), "%s%s", row.at[table->size],
		     i < (int)row.nr && is_unit(row.at[i]) ? row.at[i] : "") >= (int)sizeof(sized))
		return fail(-EINVAL, "a field is too long");
	return add(table, sized, table->count < 0 ? NULL : row.at[table->count]);
}

/* A title may say "in KiB", and a comment may be the header. */
static void keep_heading(struct table *table, char *line, bool comment)
{
	const char *in = strstr(line, " in ");
	struct row header = {};

	if (in && is_unit(in + strlen(" in ")))
		table->unit = column_meaning(in).unit ?: 1;
	if (!comment) {
		*strchrnul(line, '#') = '\0';
		table->heading = line;
		return;
	}
	line = trim(line + strspn(line, " #"));
	if (names_both(line, false, &header))
		table->comment = line;
}

/* Read what stands above the rows, and leave *@text at the first of them. */
static int read_top(struct table *table, char **text)
{
	struct row row = {};
	int err;

	for (;;) {
		char *line = mem_text(*text, strcspn(*text, "\r\n"));
		char *copy = mem_copy(line + strspn(line, " "));
		bool comment = *copy == '#';

		if (table->mix->line == MAX_TOP_LINES)
			return fail(-EINVAL, "no size has come by now");
		if (comment && name_index(ERROR_CELLS, mem_text(copy, strcspn(copy, "\t;|, "))) >= 0)
			return 0;
		*strchrnul(copy, '#') = '\0';
		row.nr = 0;
		if (!is_decoration(copy))
			split(copy, &row, false);
		if (row.nr && !is_heading(&row))
			break;
		if (row.nr || comment)
			keep_heading(table, line, comment);
		mix_next_line(table->mix, text);
		if (!*text)
			return 0;
	}

	table->shape = find_shape(*text);
	err = read_header(table, &row);
	table->whole_lines = table->size >= 0 && is_bare(table) && table->shape.grouped &&
			     !table->shape.uniq;
	if (!err && row.nr == 2 && *row.at[0] && is_bare(table) && !table->whole_lines)
		err = settle_pairs(table);
	table->mix->line += !!err;
	return err;
}

int read_table(char *text, struct mix *mix)
{
	struct table table = { .mix = mix, .size = -1, .count = -1, .unit = 1 };
	struct row row = {};
	int err = read_top(&table, &text);

	while (text && !err) {
		char *line = mix_next_line(mix, &text), word[16];

		line += strspn(line, " ");
		if (*line == '#' && sscanf(line, "%15[^\t;|, ]", word) == 1 &&
		    name_index(ERROR_CELLS, word) >= 0)
			return fail(-EINVAL, "it holds a spreadsheet error");
		if (*line == '#' && strstr(line, " more row"))
			return fail(-EINVAL, "rows were left out when it was printed");
		*strchrnul(line, '#') = '\0';
		if (is_decoration(line))
			continue;
		if (table.whole_lines) {
			line = trim(line);
			err = *line ? add(&table, line, NULL) : 0;
			continue;
		}
		split(line, &row, false);
		if (!row.nr)
			continue;
		err = read_row(&table, row);
		table.rows++;
	}
	return err;
}
