/* SPDX-License-Identifier: GPL-2.0-only */
/* Distinct strings, in the order in which they first came. */
#ifndef KBENCH_BASE_STRING_SET_H
#define KBENCH_BASE_STRING_SET_H

#include "base/memory.h"

struct string_set {
	const char **at;
	size_t nr;
	/* A hash table, at most half full, of indices into @at plus one. */
	size_t *slots;
	size_t nr_slots;
};

#define for_each_string(string, set)	for_each_in(string, (set)->at, (set)->nr)

/* The index of @string, which is added if it is new. It is not copied. */
size_t string_set_add(struct string_set *set, const char *string);
/* The index of @string, or @set->nr if it is not there. */
size_t string_set_index(const struct string_set *set, const char *string);

#define string_set_has(set, string)		(string_set_index(set, string) < (set)->nr)
#define string_set_printf(set, ...)	string_set_add(set, mem_printf(__VA_ARGS__))

#endif /* KBENCH_BASE_STRING_SET_H */
