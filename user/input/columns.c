// SPDX-License-Identifier: GPL-2.0-only
/* Tell from a column's name whether it holds sizes or counts, and in which unit. */
#include <ctype.h>
#include "base/message.h"
#include "input/mix.h"

#define SIZE_WORDS	"size,sizes,len,length,lengths,sz,byte,bytes,nbytes"
#define COUNT_WORDS	"count,counts,cnt,calls,n,nr,num,number,times,freq,frequency,hits," \
			"hitcount,samples,weight,occurrences"
/* With one of these words, a column is derived from the sizes or counts, or unrelated to them. */
#define OTHER_WORDS	"total,sum,cum,cumulative,avg,average,mean,median,min,max,pid,cpu"
#define BAD_UNITS	"bits,words,pages,sectors,blocks,ns,us,ms,nsecs,usecs,msecs,secs,cycles"

/* Each is 1024 times the one before. */
static const char *const units[] = {
	"k,kb,kib,kbytes,kilobytes", "m,mb,mib,mbytes,megabytes", "g,gb,gib,gbytes,gigabytes",
};

/* "SizeKB", "sizekb" and "size_kb" are two words each, but "KiB" and "kB" are one. */
static size_t word_length(const char *text)
{
	size_t length = 1;

	while (isalpha((u8)text[length]) &&
	       !(length > 2 && islower((u8)text[length - 1]) && isupper((u8)text[length])))
		length++;
	return length > strlen("sizes") && !strncasecmp(text, "size", 4) ? 4 : length;
}

/* The first word of @name that is among @words, or NULL. */
static const char *find_word(const char *name, const char *words)
{
	size_t length;

	for (; *name; name += length) {
		char word[16];

		length = isalpha((u8)*name) ? word_length(name) : 1;
		snprintf(word, sizeof(word), "%.*s", (int)min_t(size_t, length, 15), name);
		if (name_index(words, word) >= 0)
			return mem_copy(word);
	}
	return NULL;
}

/* The unit above a byte that @name has, or 0. */
static u64 find_unit(const char *name)
{
	for_each_in(unit, units, ARRAY_SIZE(units))
		if (find_word(name, *unit))
			return 1024ULL << 10 * (unit - units);
	return 0;
}

enum column_role column_role(const char *name)
{
	if (find_word(name, OTHER_WORDS))
		return COLUMN_OTHER;
	if (find_word(name, SIZE_WORDS) || find_unit(name))
		return COLUMN_SIZE;
	return find_word(name, COUNT_WORDS) ? COLUMN_COUNT : COLUMN_UNKNOWN;
}

int column_unit(const char *name, u64 *unit)
{
	const char *bad = find_word(name, BAD_UNITS);

	if (bad)
		return fail(-EINVAL, "'%.40s' is in %s: give sizes in bytes", name, bad);
	*unit = find_unit(name) ?: *unit;
	return 0;
}

int column_find(char *const *names, size_t nr, enum column_role role, int *index)
{
	*index = -1;
	for_each_in(name, names, nr) {
		if (column_role(*name) != role)
			continue;
		if (*index >= 0)
			return fail(-EINVAL, "'%.40s' and '%.40s' could both be the %s: rename one",
				    names[*index], *name, role == COLUMN_SIZE ? "size" : "count");
		*index = name - names;
	}
	return 0;
}
