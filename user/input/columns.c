// SPDX-License-Identifier: GPL-2.0-only
/* Guess from a column's name whether it holds sizes or counts, and in which unit. */
#include <ctype.h>
#include "base/message.h"
#include "input/mix.h"

/* How well a name fits: "size" is a strong sign of a size, and "KiB" alone a weak one. */
#define WEAK	1
#define STRONG	2

enum word_kind {
	WORD_SIZE = 1, WORD_BYTE = 2, WORD_COUNT = 4, WORD_AMOUNT = 8, WORD_SUMMARY = 16,
	WORD_RUNNING = 32, WORD_UNIT = 64, WORD_BAD_UNIT = 128,
};

static const struct {
	const char *words;
	unsigned int kind;
	u64 unit;
} vocabulary[] = {
	{ "size,sizes,length,lengths,len,sz", WORD_SIZE, 0 },
	{ "byte", WORD_BYTE | WORD_UNIT, 1 },
	{ "bytes,nbytes", WORD_UNIT, 1 },
	{ "k,kb,kib,kbyte,kbytes,kilobytes,kibibytes", WORD_UNIT, BIT(10) },
	{ "mb,mib,mbyte,mbytes,megabytes,mebibytes", WORD_UNIT, BIT(20) },
	{ "gb,gib,gbyte,gbytes,gigabytes,gibibytes", WORD_UNIT, BIT(30) },
	{ "count,counts,cnt,calls,freq,frequency,hits,hitcount,weight,occurrences", WORD_COUNT, 0 },
	{ "n,nr,num,number,times,samples,percent,pct,share", WORD_AMOUNT, 0 },
	{ "total,sum,avg,average,mean,median,min,max,std,time,latency,pid,cpu", WORD_SUMMARY, 0 },
	{ "cum,cumulative,cumsum,running", WORD_RUNNING, 0 },
	{ "bits,words,pages,sectors,blocks,ns,us,ms,nsecs,usecs,msecs,secs,cycles",
	  WORD_BAD_UNIT, 0 },
};

/* "SizeKB" and "size_kb" are two words each, but "KiB" and "kB" are one. */
static size_t word_length(const char *text)
{
	size_t length = 1;

	while (isalpha((u8)text[length]) &&
	       !(length > 2 && islower((u8)text[length - 1]) && isupper((u8)text[length])))
		length++;
	/* "sizekb" has no mark between its words. */
	return length > strlen("sizes") && !strncasecmp(text, "size", 4) ? 4 : length;
}

struct column_role column_role(const char *name)
{
	struct column_role role = {};
	unsigned int kinds = 0;
	size_t length;

	for (; *name; name += length) {
		char word[16];

		length = isalpha((u8)*name) ? word_length(name) : 1;
		snprintf(word, sizeof(word), "%.*s", (int)min_t(size_t, length, 15), name);
		for_each_in(entry, vocabulary, ARRAY_SIZE(vocabulary)) {
			if (name_index(entry->words, word) < 0)
				continue;
			kinds |= entry->kind;
			role.unit = max_t(u64, role.unit, entry->unit);
			if (entry->kind == WORD_BAD_UNIT && !role.bad_unit)
				role.bad_unit = mem_copy(word);
		}
	}

	role.other = kinds & (WORD_SUMMARY | WORD_RUNNING | WORD_BAD_UNIT | WORD_UNIT);
	if (kinds & WORD_RUNNING)
		return role;
	/* "total count" is a count, but "byte count" is a size and "total bytes" is neither. */
	if (kinds & WORD_COUNT && !(kinds & WORD_BYTE))
		role.count = STRONG;
	else if (kinds & (WORD_SIZE | WORD_UNIT) && !(kinds & WORD_SUMMARY))
		role.size = kinds & WORD_SIZE ? STRONG : WEAK;
	else if (kinds & WORD_AMOUNT && !role.other)
		role.count = WEAK;
	return role;
}

int column_unit(const char *name, u64 *unit)
{
	struct column_role role = column_role(name);

	if (role.bad_unit && !role.unit)
		return fail(-EINVAL, "'%.40s' is in %s: give sizes in bytes", name,
			    role.bad_unit);
	*unit = role.unit ?: *unit;
	return 0;
}

static int choose(char *const *names, size_t nr, bool size, int *chosen)
{
	int best = 0, rival = -1;
	size_t i;

	*chosen = -1;
	for (i = 0; i < nr; i++) {
		struct column_role role = column_role(names[i]);
		int fit = size ? role.size : role.count;

		if (fit > best) {
			best = fit;
			*chosen = i;
			rival = -1;
		} else if (fit && fit == best) {
			rival = i;
		}
	}
	if (rival < 0)
		return 0;
	return fail(-EINVAL, "'%.40s' and '%.40s' could both be the %s: rename one",
		    names[*chosen], names[rival], size ? "size" : "count");
}

int columns_choose(char *const *names, size_t nr, int *size, int *count)
{
	*count = -1;
	return choose(names, nr, true, size) ?: choose(names, nr, false, count);
}
