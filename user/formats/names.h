/* SPDX-License-Identifier: GPL-2.0-only */
/* Distinct strings, in the order in which they first came. */
#ifndef KBENCH_NAMES_H
#define KBENCH_NAMES_H

#include <kbench/platform.h>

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

#endif /* KBENCH_NAMES_H */
