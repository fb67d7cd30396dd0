// SPDX-License-Identifier: GPL-2.0-only
/* Split the lines of a table into fields, read their numbers, and survey what they share. */
#include <ctype.h>
#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include "base/message.h"
#include "input/mix.h"

/* uniq -c right-aligns its count in so many characters. */
#define UNIQ_WIDTH	7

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

bool field_is_unit(const char *text)
{
	char word[8];
	u64 value;

	snprintf(word, sizeof(word), "0%.*s", (int)strcspn(text, " "), text);
	return isalpha((u8)*text) && !parse_number(word, 0, 0, &value);
}

/*
 * Find the end of a field. The space in "4 KiB" or "size (KiB)" does not end one, and with @gaps no
 * single space does.
 */
static char *find_end(char *field, const char *separators, bool gaps)
{
	char *end = find_unquoted(field, separators);

	while (end && *end == ' ' && end > field &&
	       ((gaps && end[1] != ' ') || end[1] == '(' || end[1] == '[' ||
		(isdigit((u8)*field) && field_is_unit(end + 1))))
		end = find_unquoted(end + 1, separators);
	return end;
}

void row_split(char *line, struct text_row *row, bool gaps)
{
	char *inner = line + strspn(line, " \t"), *end;
	const char *separators;

	/* A leading tab is an empty column only if tabs separate the other fields too. */
	trim(inner);
	separators = find_unquoted(inner, "\t;|") ? "\t;|" : find_unquoted(inner, ",") ? "," : " ";
	if (!strchr(inner, '\t'))
		line = inner;
	*row = (struct text_row){ .at = row->at, .separator = *separators, .quoted = *line == '"' };
	for (; line; line = end) {
		end = find_end(line, separators, gaps);
		if (end)
			*end++ = '\0';
		line = unquote(line);
		if (*line || *separators != ' ')
			*mem_push(row->at, row->nr) = line;
	}
	row->width = row->nr;
	while (row->nr && !*row->at[row->nr - 1])
		row->nr--;
}

/* The length of the thousands separator at @text, or 0. The last two are no-break spaces. */
static size_t separator_length(const char *text)
{
	static const char *const separators[] = { ",", " ", "'", "_", "\u00a0", "\u202f" };

	if (isdigit((u8)*text))
		return 0;
	for_each_in(separator, separators, ARRAY_SIZE(separators))
		if (!strncmp(text, *separator, strlen(*separator)))
			return strlen(*separator);
	return 0;
}

/*
 * Read a whole number as a spreadsheet writes it: 1,024 or 1 024 or 64.0 or 1.2E+07. 1.024 is
 * refused, since its meaning depends on the locale.
 */
int field_number(const char *field, u64 *value)
{
	char text[64], whole[sizeof(text)], *end;
	size_t length = 0, zeros;
	double real = strcasestr(field, "e+") ? strtod(field, &end) : 0;

	if (real && !*end && real == floor(real) && real < (double)(U64_MAX / 2)) {
		snprintf(whole, sizeof(whole), "%.0f", real);
		field = whole;
	}
	for (; *field && length < sizeof(text) - 1; field++) {
		bool after_digit = length && isdigit((u8)text[length - 1]);
		size_t gap = separator_length(field), digits = strspn(field + (gap ?: 1), DIGITS);

		if (after_digit && digits == 3 && gap) {
			field += gap - 1;
			continue;
		}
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

/* Whether @line is a horizontal rule, or something that pandas, R or an SQL shell adds. */
bool row_is_decoration(const char *line)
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

struct rows_shape rows_shape(const char *text)
{
	struct rows_shape shape = {
		.grouped = true, .uniq = true, .numbered = true,
		.aligned = true, .padded = true, .rising = true,
	};
	u64 first = 0, last = 0;

	for (; *text; text += strcspn(text, "\r\n"), text += !!*text) {
		const char *line = text + strspn(text, " \t");
		size_t digits = strspn(line, DIGITS);
		u64 number;

		if (strchr("\r\n#", *line))
			continue;
		shape.grouped &= is_grouped(line);
		if (!isdigit((u8)line[*line == '"'])) {
			shape.uniq = false;
			shape.numbered &= !strchr(",;|", *line);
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
		shape.padded &= line[digits] == ' ' && line[strcspn(line, "\r\n") - 1] == ' ';
		shape.rising &= number >= last;
		last = number;
		shape.eights[0] += number % 8 == 0;
		if (line[digits] == ' ' && isdigit((u8)line[digits + 1]))
			shape.eights[1] += strtoull(line + digits, NULL, 10) % 8 == 0;
	}
	return shape;
}
