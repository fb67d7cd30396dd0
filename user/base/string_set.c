// SPDX-License-Identifier: GPL-2.0-only
#include <zlib.h>
#include "base/string_set.h"

/* The slot that holds @name, or the empty one where it belongs. */
static size_t *find_slot(const struct names *names, const char *name)
{
	size_t i = crc32(0, (const Bytef *)name, strlen(name)) % names->nr_slots;

	while (names->slots[i] && strcmp(names->at[names->slots[i] - 1], name))
		i = (i + 1) % names->nr_slots;
	return &names->slots[i];
}

size_t names_add(struct names *names, const char *name)
{
	size_t *slot, i;

	if (2 * names->nr >= names->nr_slots) {
		names->nr_slots = 4 * names->nr + 7;
		mem_free(names->slots);
		mem_new(names->slots, names->nr_slots);
		for (i = 0; i < names->nr; i++)
			*find_slot(names, names->at[i]) = i + 1;
	}
	slot = find_slot(names, name);
	if (!*slot) {
		*mem_push(names->at, names->nr) = name;
		*slot = names->nr;
	}
	return *slot - 1;
}

size_t names_index(const struct names *names, const char *name)
{
	size_t slot = names->nr ? *find_slot(names, name) : 0;

	return slot ? slot - 1 : names->nr;
}
