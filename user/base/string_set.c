// SPDX-License-Identifier: GPL-2.0-only
/* An array of strings with an index into it: a hash table with linear probing. */
#include <zlib.h>
#include "base/string_set.h"

/* The slot that holds @string, or the empty one where it belongs. */
static size_t *find_slot(const struct string_set *set, const char *string)
{
	size_t i = crc32(0, (const Bytef *)string, strlen(string)) % set->nr_slots;

	while (set->slots[i] && strcmp(set->at[set->slots[i] - 1], string))
		i = (i + 1) % set->nr_slots;
	return &set->slots[i];
}

size_t string_set_add(struct string_set *set, const char *string)
{
	size_t *slot, i;

	if (2 * set->nr >= set->nr_slots) {
		set->nr_slots = 4 * set->nr + 7;
		mem_free(set->slots);
		mem_new(set->slots, set->nr_slots);
		for (i = 0; i < set->nr; i++)
			*find_slot(set, set->at[i]) = i + 1;
	}
	slot = find_slot(set, string);
	if (!*slot) {
		*mem_push(set->at, set->nr) = string;
		*slot = set->nr;
	}
	return *slot - 1;
}

size_t string_set_index(const struct string_set *set, const char *string)
{
	size_t slot = set->nr ? *find_slot(set, string) : 0;

	return slot ? slot - 1 : set->nr;
}
