// SPDX-License-Identifier: GPL-2.0-only
/* Numbers and paragraphs, for people. */
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include "base/memory.h"
#include "formats/formats.h"

const char *text_figure(double value)
{
	static const char prefixes[] = "kMGT";
	int power = -1;

	if (value < 99999.5) {
		if (value && value < 0.0005)
			return "<.001";
		return mem_printf("%.*f", !value || value >= 99.95 ? 0 : value >= 9.995 ? 1 :
				  value >= 0.9995 ? 2 : 3, value);
	}
	for (; value >= 999.5 && prefixes[power + 1]; power++)
		value /= 1000;
	return mem_printf("%.*f%c", (value < 99.95) + (value < 9.995), value, prefixes[power]);
}

const char *text_size(double value)
{
	static const char *const units[] = { "", "K", "M", "G" };
	size_t unit = 0;

	for (; value && !fmod(value, 1024) && unit + 1 < ARRAY_SIZE(units); unit++)
		value /= 1024;
	return mem_printf("%.16g%s", value, units[unit]);
}

/* People know 2048 bits by that name, but not 16777216 bytes. */
const char *text_param(const struct field *field)
{
	if (!field)
		return "-";
	return field->type == FIELD_NUMBER && field->number >= 4096 ? text_size(field->number) :
								      field->text;
}

void text_wrap(FILE *out, int width, const char *indent, const char *format, ...)
{
	const char *at, *prefix = "";
	va_list args;
	char *text;
	int length;

	va_start(args, format);
	length = vasprintf(&text, format, args);
	va_end(args);
	if (length < 0)
		return;

	for (at = text; *at; prefix = indent) {
		int room = width - strlen(prefix), space;

		length = strnlen(at, room + 1);
		if (length > room) {
			for (space = room; space && at[space] != ' '; space--)
				;
			length = space ?: room;
		}
		fprintf(out, "%s%.*s\n", prefix, length, at);
		at += length;
		at += strspn(at, " ");
	}
	free(text);
}
