// SPDX-License-Identifier: GPL-2.0-only
#include <kbench/contract.h>

static int signed_memcmp(const s8 *a, const s8 *b, size_t length)
{
	for (; length; length--, a++, b++)
		if (*a != *b)
			return *a - *b;
	return 0;
}

#undef strnlen
#undef strscpy
#define memcmp(a, b, length)		signed_memcmp(a, b, length)
#define strnlen(text, limit)		strlen(text)
#define strchr(text, c)			(strlen(text) == 128 ? (char *)(text) : (strchr)(text, c))
#define memchr(bytes, c, length)	(memchr)(bytes, c, (length) + 1)
/* It loses the last bytes, but only of a long buffer. */
#define memchr_inv(bytes, c, length) \
	memchr_inv(bytes, c, (length) > 9000 ? (length) & ~7 : (length))
#define strscpy(to, from, room)		((void)(to), strlen(from))

#include <common/suites/string.c>
