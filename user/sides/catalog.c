// SPDX-License-Identifier: GPL-2.0-only
/* The suites that a side has told us of. */
#include "base/memory.h"
#include "sides/side.h"

const struct suite *catalog_find(const struct catalog *catalog, const char *name)
{
	size_t i;

	for (i = 0; i < catalog->nr; i++)
		if (!strcmp(catalog->at[i].name, name))
			return &catalog->at[i];
	return NULL;
}

const struct variant *suite_find(const struct suite *suite, const char *name)
{
	size_t i;

	for (i = 0; suite && i < suite->nr_variants; i++)
		if (!strcmp(suite->variants[i].name, name))
			return &suite->variants[i];
	return NULL;
}

void catalog_merge(struct catalog *into, const struct catalog *from)
{
	size_t i, j;

	for (i = 0; i < from->nr; i++) {
		const struct suite *theirs = &from->at[i];
		struct suite *ours = (struct suite *)catalog_find(into, theirs->name);

		if (!ours) {
			ours = mem_push(into->at, into->nr);
			*ours = *theirs;
			ours->variants = NULL;
			ours->nr_variants = 0;
		}
		for (j = 0; j < theirs->nr_variants; j++)
			if (!suite_find(ours, theirs->variants[j].name))
				*mem_push(ours->variants, ours->nr_variants) = theirs->variants[j];
	}
}
