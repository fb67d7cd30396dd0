// SPDX-License-Identifier: GPL-2.0-only
/* Copy, hash and pluralise strings. */
#include <string.h>
#include <kbench/contract.h>
#include "base/message.h"
#include "base/strings.h"

char *string_replace(const char *text, char from, char to)
{
	char *copy = mem_copy(text), *c;

	for (c = copy; *c; c++)
		if (*c == from)
			*c = to;
	return copy;
}

u64 string_hash(u64 hash, const char *text)
{
	for (; *text; text++)
		hash = kb_hash(hash, (u8)*text);
	return hash;
}

const char *counted(size_t nr, const char *noun)
{
	return mem_printf("%zu %s%s", nr, noun, nr == 1 ? "" : "s");
}

char *printable_copy(const char *text)
{
	return text ? printable(mem_copy(text)) : NULL;
}
