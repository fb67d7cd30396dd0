// SPDX-License-Identifier: GPL-2.0-only
/* Convert single values to and from JSON, for the result file and the other JSON formats. */
#include <math.h>
#include <string.h>
#include "base/strings.h"
#include "result/json.h"

/* Seven digits are far more than any time is measured to. */
#define FLAGS	(JSON_REAL_PRECISION(7) | JSON_ENCODE_ANY)

static json_t *number(double value)
{
	return value == floor(value) && fabs(value) <= 0x1p53 ? json_integer(value) :
								json_real(value);
}

void json_set_real(json_t *object, const char *key, double value)
{
	json_object_set_new(object, key, json_real(value));
}

void json_set_number(json_t *object, const char *key, double value)
{
	if (value)
		json_object_set_new(object, key, number(value));
}

void json_set_text(json_t *object, const char *key, const char *text)
{
	if (text && *text)
		json_object_set_new(object, key, json_string(text));
}

void json_set_flag(json_t *object, const char *key, bool on)
{
	if (on)
		json_object_set_new(object, key, json_true());
}

json_t *json_of_fields(const struct fields *fields)
{
	json_t *object = json_object();

	for_each_field(field, fields)
		json_object_set_new(object, field->name,
				    field->type == FIELD_TEXT ? json_string(field->text) :
				    field->type == FIELD_BOOL ? json_boolean(field->number) :
								number(field->number));
	return object;
}

void json_put(FILE *out, const char *lead, json_t *value)
{
	fputs(lead, out);
	json_dumpf(value, out, FLAGS);
	json_decref(value);
}

const char *json_get_text(json_t *object, const char *key)
{
	return printable_copy(json_string_value(json_object_get(object, key)));
}
