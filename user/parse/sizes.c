// SPDX-License-Identifier: GPL-2.0-only
/* A mix of sizes: a list of them, or a table of size and count. */
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include "base/memory.h"
#include "base/message.h"
#include "parse/parse.h"

#define SIZE_WORDS	"size,sizes,bytes,length,len,nbytes"
#define COUNT_WORDS	"count,counts,cnt,calls,n,number,num,freq,frequency,hits,hitcount," \
			"weight,times,occurrences,samples"
/* What a spreadsheet puts in a broken cell. These start no comment. */
#define ERROR_CELLS	"#N/A,#REF!,#DIV/0!,#VALUE!,#NAME?,#NUM!,#NULL!"

struct row {
	char **at;
	size_t nr;
};

struct table {
	struct pairs *mix;
	/* Columns, or -1 if the header has none; no size column means no header. */
	int size, count;
	/* The unit that the header gives the sizes. */
	u64 unit;
	/* Without a header: the fields of the first row, and how many rows so far. */
	size_t width, rows;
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

/* In "4 KiB 10" the first space parts a number from its unit, not two fields. */
static bool is_unit(const char *text)
{
	char word[8];
	u64 value;

	snprintf(word, sizeof(word), "0%.*s", (int)strcspn(text, " "), text);
	return isalpha((u8)*text) && !parse_number(word, 0, 0, &value);
}

static void split(char *line, struct row *row)
{
	const char *separators = find_unquoted(line, "\t;|") ? "\t;|" :
				 find_unquoted(line, ",") ? "," : " ";
	char *end;

	row->nr = 0;
	for (; line; line = end) {
		end = find_unquoted(line, separators);
		if (end && *end == ' ' && isdigit((u8)*line) && is_unit(end + 1))
			end = find_unquoted(end + 1, separators);
		if (end)
			*end++ = '\0';
		line = unquote(line);
		/* Padding, or an empty column in front. */
		if (*line || (row->nr && *separators != ' '))
			*mem_push(row->at, row->nr) = line;
	}
	while (row->nr && !*row->at[row->nr - 1])
		row->nr--;
}

/* As a spreadsheet writes it: 1,024 or 1 024 or 64.0 or 1.2E+07. Not 1.024, which is either. */
static int read_number(const char *field, u64 max, u64 *value)
{
	char text[64];
	size_t length = 0, zeros;
	char *end;
	double real = strtod(field, &end);

	if (!*end && strcasestr(field, "e+") && real == floor(real))
		field = mem_printf("%.0f", real);
	for (; *field && length < sizeof(text) - 1; field++) {
		bool after_digit = length && isdigit((u8)text[length - 1]);
		size_t digits = strspn(field + 1, "0123456789");

		if (after_digit && digits == 3 && strchr(", '_", *field))
			continue;
		zeros = strspn(field + 1, "0");
		if (after_digit && digits && digits != 3 && zeros == digits && strchr(".,", *field))
			field += zeros;
		else
			text[length++] = *field;
	}
	text[length] = '\0';
	return *field ? fail(-EINVAL, "a field is too long") : parse_number(text, 0, max, value);
}

static int add(struct table *table, const char *size_text, const char *count_text)
{
	u64 size, count = 1;
	int err = read_number(size_text, KB_MAX_BUFFER / table->unit, &size);

	if (!err && count_text)
		err = read_number(count_text, U32_MAX, &count);
	if (!err && count)
		*mem_push(table->mix->at, table->mix->nr) =
			(struct kb_pair){ size * table->unit, count };
	return err;
}

/* The first of @words that is a word of @field, or -1. */
static int find_word(const char *field, const char *words)
{
	char *rest = mem_copy(field), *copy = rest, *word;
	int index = -1;

	while (index < 0 && (word = strsep(&rest, " _-.()[]#")))
		index = name_index(words, word);
	mem_free(copy);
	return index;
}

/* A later line replaces an earlier one, so a title may mention sizes too. */
static void read_header(struct table *table, const struct row *row, bool spaced)
{
	int unit, column = 0;
	size_t i;

	*table = (struct table){ .mix = table->mix, .size = -1, .count = -1, .unit = 1 };
	for (i = 0; i < row->nr; i++) {
		/* "size (KiB) count" has two columns. */
		bool remark = spaced && i && strchr("([", *row->at[i]);

		column -= remark;
		if (table->size < 0 && find_word(row->at[i], SIZE_WORDS) >= 0)
			table->size = column;
		else if (table->count < 0 && find_word(row->at[i], COUNT_WORDS) >= 0)
			table->count = column;
		unit = find_word(row->at[i], "kb,kib,mb,mib");
		if (column == table->size && unit >= 0)
			table->unit = unit < 2 ? BIT(10) : BIT(20);
		column++;
	}
	/* With two columns, naming one is enough. Prose names none. */
	if (column == 2 && table->size < 0 && table->count >= 0)
		table->size = !table->count;
	else if (spaced && column > 1 && (table->count < 0 || column > 3))
		table->size = table->count = -1;
}

static int read_bare_row(struct table *table, const struct row *row)
{
	size_t i;
	int err = 0;

	if (table->rows && row->nr != table->width)
		return fail(-EINVAL, "it has %zu fields where earlier rows have %zu",
			    row->nr, table->width);
	if (table->rows && row->nr > 2)
		return fail(-EINVAL, "name the size and count columns in a header line");
	table->width = row->nr;
	if (row->nr == 2 && row->at[1][0] == '0' && strlen(row->at[1]) == 3)
		return fail(-EINVAL, "is that one number or two? Leave out thousands separators");
	if (row->nr == 2)
		return add(table, row->at[0], row->at[1]);
	for (i = 0; i < row->nr && !err; i++)
		err = add(table, row->at[i], NULL);
	return err;
}

static int read_row(struct table *table, const struct row *row)
{
	int last = max_t(int, table->size, table->count);

	/* A header with no count must not make a second column vanish. */
	if (table->size < 0 || (!table->size && table->count < 0))
		return read_bare_row(table, row);
	if (table->count < 0)
		return fail(-EINVAL, "the header names no count column");
	if ((int)row->nr <= last)
		return fail(-EINVAL, "it needs both a size and a count");
	return add(table, row->at[table->size], row->at[table->count]);
}

/* Before any data: words, and no field that is a number. "12x" is a bad row. */
static bool is_heading(const struct row *row, bool spaced)
{
	bool words = false, numbers = false;
	u64 value;
	size_t i;

	for (i = 0; i < row->nr; i++) {
		if (!read_number(row->at[i], U64_MAX, &value))
			numbers = true;
		else if (!isdigit((u8)*row->at[i]) && !strchr("+-.", *row->at[i]))
			words = true;
	}
	/* A title may hold a year or a version. */
	return words && (!numbers || (spaced && (row->nr > 2 || !isdigit((u8)*row->at[0]))));
}

static int merge(struct pairs *mix)
{
	size_t i, kept = 0;

	pairs_sort(mix);
	for (i = 0; i < mix->nr; i++) {
		if (!kept || mix->at[kept - 1].a != mix->at[i].a)
			mix->at[kept++] = mix->at[i];
		else if (__builtin_add_overflow(mix->at[kept - 1].b, mix->at[i].b,
						&mix->at[kept - 1].b))
			return fail(-EINVAL, "the limit is a count of %u for one size", U32_MAX);
	}
	mix->nr = kept;
	if (!kept)
		return fail(-EINVAL, "it holds no sizes");
	if (kept > KBENCH_MAX_PAIRS)
		return fail(-EINVAL, "the limit is %d different sizes", KBENCH_MAX_PAIRS);
	mix->label = mem_printf("mix-%08x", (u32)pairs_sort(mix));
	return 0;
}

static char *next_line(char **text)
{
	char *line = *text, *end = strpbrk(line, "\r\n");

	*text = end ? end + 1 + (end[0] == '\r' && end[1] == '\n') : NULL;
	if (end)
		*end = '\0';
	return line;
}

int parse_sizes(char *text, struct pairs *mix)
{
	struct table table = { .mix = mix, .size = -1, .count = -1, .unit = 1 };
	struct row row = {};
	size_t number;

	*mix = (struct pairs){};
	for (number = 1; text; number++) {
		char *line = trim(next_line(&text));
		bool comment = *line == '#', spaced;

		if (comment &&
		    name_index(ERROR_CELLS, mem_text(line, strcspn(line, "\t;|, "))) >= 0)
			return fail(-EINVAL, "line %zu: it holds a spreadsheet error", number);
		if (!comment)
			*strchrnul(line, '#') = '\0';
		spaced = !find_unquoted(line, "\t;|,");
		split(line + comment, &row);
		if (!row.nr || (comment && table.rows))
			continue;
		if (comment || (!table.rows && is_heading(&row, spaced))) {
			if (!comment || table.count < 0)
				read_header(&table, &row, spaced);
			continue;
		}
		if (read_row(&table, &row))
			return fail(-EINVAL, "line %zu: %s", number, failure());
		table.rows++;
	}
	if (table.rows == 1 && table.width == 2 && table.count < 0)
		return fail(-EINVAL, "is that two sizes, or a size and a count? %s",
			    "Put each size on a line, or add the header size,count");
	return merge(mix);
}
