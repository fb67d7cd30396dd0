/* SPDX-License-Identifier: GPL-2.0-only */
/* Small operations on strings that several folders need. */
#ifndef KBENCH_BASE_STRINGS_H
#define KBENCH_BASE_STRINGS_H

#include "base/memory.h"

/* A copy of @text with every @from turned into @to. */
char *string_replace(const char *text, char from, char to);
/* Mix the bytes of @text into @hash. Test names hold the result, so it must never change. */
u64 string_hash(u64 hash, const char *text);
/* A copy of @text that has been through printable(). NULL gives NULL. */
char *printable_copy(const char *text);
/* "1 run", or "2 runs". */
const char *counted(size_t nr, const char *noun);

#endif /* KBENCH_BASE_STRINGS_H */
