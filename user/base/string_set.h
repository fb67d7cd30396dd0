/* SPDX-License-Identifier: GPL-2.0-only */
/* Distinct strings, in the order in which they first came. */
#ifndef KBENCH_BASE_STRING_SET_H
#define KBENCH_BASE_STRING_SET_H

#include "base/memory.h"

struct names {
	const char **at;
	size_t nr;
	/* A hash table, at most half full, of indices into @at plus one. */
	size_t *slots;
	size_t nr_slots;
};

#define for_each_name(name, names)	for_each_in(name, (names)->at, (names)->nr)

/* The index of @name, which is added if it is new. The pointer is kept. */
size_t names_add(struct names *names, const char *name);
/* @names->nr if it is not there. */
size_t names_index(const struct names *names, const char *name);

#define names_has(names, name)		(names_index(names, name) < (names)->nr)
/* Add @name even if it is there, for a list that is only printed. */
#define names_repeat(names, name)	(*mem_push((names)->at, (names)->nr) = (name))
#define names_printf(names, ...)	names_add(names, mem_printf(__VA_ARGS__))

#endif /* KBENCH_BASE_STRING_SET_H */
