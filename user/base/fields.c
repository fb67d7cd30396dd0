// SPDX-License-Identifier: GPL-2.0-only
/* An ordered list of named values. The lists are short, so a search is linear. */
#include "base/fields.h"
#include "base/memory.h"

void fields_add_text(struct fields *fields, const char *name, const char *text)
{
	*mem_push(fields->at, fields->nr) = (struct field){ name, FIELD_TEXT, text, 0 };
}

void fields_add_number(struct fields *fields, const char *name, double number)
{
	/* Most are small whole numbers, which print several times faster as such. */
	const char *text = number >= 0 && number <= U32_MAX && number == (u32)number ?
			   mem_printf("%u", (u32)number) : mem_printf("%.16g", number);

	*mem_push(fields->at, fields->nr) = (struct field){ name, FIELD_NUMBER, text, number };
}

void fields_add_bool(struct fields *fields, const char *name, bool value)
{
	*mem_push(fields->at, fields->nr) =
		(struct field){ name, FIELD_BOOL, value ? "yes" : "no", value };
}

const struct field *fields_find(const struct fields *fields, const char *name)
{
	for_each_field(field, fields)
		if (!strcmp(field->name, name))
			return field;
	return NULL;
}

const char *fields_text(const struct fields *fields, const char *name)
{
	const struct field *field = fields_find(fields, name);

	return field ? field->text : "";
}

double fields_number(const struct fields *fields, const char *name)
{
	const struct field *field = fields_find(fields, name);

	return field ? field->number : 0;
}
