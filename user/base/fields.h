/* SPDX-License-Identifier: GPL-2.0-only */
/* Named values in order: a result's parameters, or the facts of a machine. */
#ifndef KBENCH_FIELDS_H
#define KBENCH_FIELDS_H

#include "base/memory.h"

enum field_type { FIELD_TEXT, FIELD_NUMBER, FIELD_BOOL };

struct field {
	const char *name;
	enum field_type type;
	/* The value as it is printed, whatever its type. */
	const char *text;
	double number;
};

struct fields {
	struct field *at;
	size_t nr;
};

#define for_each_field(item, fields)	for_each_in(item, (fields)->at, (fields)->nr)

/* These do not copy @name or @text, which must outlive the list. */
void fields_add_text(struct fields *fields, const char *name, const char *text);
void fields_add_number(struct fields *fields, const char *name, double number);
void fields_add_bool(struct fields *fields, const char *name, bool value);

const struct field *fields_find(const struct fields *fields, const char *name);
/* "" and 0 stand for a field that is missing. */
const char *fields_text(const struct fields *fields, const char *name);
double fields_number(const struct fields *fields, const char *name);

#endif /* KBENCH_FIELDS_H */
