// SPDX-License-Identifier: GPL-2.0-only
/* Parse numbers, and lists of them: 64,100,4K names each, 60-80 counts up and 64..4K doubles. */
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include "base/memory.h"
#include "base/message.h"
#include "input/parse.h"

char *trim(char *text)
{
	size_t length;

	while (isspace((u8)*text))
		text++;
	for (length = strlen(text); length && isspace((u8)text[length - 1]); length--)
		text[length - 1] = '\0';
	return text;
}

const char *shell_quote(const char *word)
{
	const char *c = word;
	char *quoted;

	while (isalnum((u8)*c) || (*c && strchr("_-.,/=:@%+", *c)))
		c++;
	if (*word && !*c)
		return word;
	quoted = mem_copy("'");
	for (; *(c = strchrnul(word, '\'')); word = c + 1)
		mem_join(&quoted, "", "%.*s'\\''", (int)(c - word), word);
	mem_join(&quoted, "", "%s'", word);
	return quoted;
}

int name_index(const char *names, const char *name)
{
	size_t length = strlen(name);
	int index;

	for (index = 0; names && *names; index++) {
		const char *end = strchrnul(names, ',');

		if ((size_t)(end - names) == length && !strncasecmp(names, name, length))
			return index;
		names = end + !!*end;
	}
	return -1;
}

const char *name_at(const char *names, u64 index)
{
	for (; names && index; index--) {
		names = strchr(names, ',');
		if (names)
			names++;
	}
	return names ? mem_text(names, strcspn(names, ",")) : NULL;
}

static int unit_shift(const char *unit)
{
	static const char units[] = "k,kb,kib,m,mb,mib,g,gb,gib,t,tb,tib";
	int index;

	unit += strspn(unit, " ");
	if (!*unit || name_index("b,byte,bytes", unit) >= 0)
		return 0;
	index = name_index(units, unit);
	/* Each unit has three spellings, and all are powers of 1024. */
	return index < 0 ? -1 : 10 * (index / 3 + 1);
}

int parse_number(const char *text, u64 min, u64 max, u64 *value)
{
	char *unit;
	int shift;

	errno = 0;
	*value = strtoull(text, &unit, strncasecmp(text, "0x", 2) ? 10 : 16);
	shift = unit_shift(unit);
	if (!isdigit((u8)*text) || shift < 0)
		return fail(-EINVAL, "'%.40s' is not a whole number such as 100, 0x40 or 4K", text);
	if (errno || *value > max >> shift) {
		if (max == KB_MAX_BUFFER)
			return fail(-EINVAL, "the limit is %llu (1 GiB)", max);
		return fail(-EINVAL, "the limit is %llu", max);
	}
	*value <<= shift;
	return *value < min ? fail(-EINVAL, "the least is %llu", min) : 0;
}

int parse_real(const char *text, const char *suffix, double min, double max, double *value)
{
	char *end;

	*value = strtod(text, &end);
	if (end == text || !isfinite(*value) || (*end && strcasecmp(end, suffix)))
		return fail(-EINVAL, "'%.40s' is not a number", text);
	if (*value < min || *value > max)
		return fail(-EINVAL, "the limits are %g and %g", min, max);
	return 0;
}

/* Tell the user once what a word such as "l2" stands for on this machine. */
static void explain_word(const struct fields *words, const char *word)
{
	struct field *about = (struct field *)fields_find(words, mem_printf(WORD_NOTE, word));

	if (about && *about->text) {
		note("%s", about->text);
		/* The note is printed only once. */
		about->text = "";
	}
}

static int parse_value(char *text, const struct kb_param *param, const struct fields *words,
		       u64 *value)
{
	double percent;
	int err;

	text = trim(text);
	if (param->kind == KBENCH_KIND_PERCENT) {
		err = parse_real(text, "%", (double)param->min / KB_PERCENT,
				 (double)param->max / KB_PERCENT, &percent);
		*value = err ? 0 : llround(percent * KB_PERCENT);
		return err;
	}
	for_each_field(word, words) {
		if (strcasecmp(word->name, text))
			continue;
		if (!word->number)
			return fail(-EINVAL, "this machine does not tell its %s: give a size",
				    text);
		explain_word(words, word->name);
		return parse_number(word->text, param->min, param->max, value);
	}
	return parse_number(text, param->min, param->max, value);
}

static int add(struct values *values, u64 value)
{
	if (values->nr == MAX_RESULTS)
		return fail(-EINVAL, "the limit is %d results a run", MAX_RESULTS);
	*mem_push(values->at, values->nr) = value;
	return 0;
}

static int parse_item(char *item, const struct kb_param *param, const struct fields *words,
		      struct values *values)
{
	char *doubling = strstr(item, "..");
	char *end = doubling ?: *item ? strchr(item + 1, '-') : NULL;
	u64 step = param->kind == KBENCH_KIND_PERCENT ? KB_PERCENT : 1, value, last;
	int index = name_index(param->names, item), err;

	if (param->kind == KBENCH_KIND_CHOICE)
		return index < 0 ? fail(-EINVAL, "'%.40s' is not one of %s", item, param->names) :
				   add(values, index);
	if (index >= 0)
		return add(values, KB_NAMED(index));
	if (!end)
		return parse_value(item, param, words, &value) ?: add(values, value);

	*end = '\0';
	err = parse_value(item, param, words, &value) ?:
	      parse_value(end + (doubling ? 2 : 1), param, words, &last);
	if (err)
		return err;
	if (value > last)
		return fail(-EINVAL, "the range runs backwards");
	for (;; value += step) {
		if (doubling && value)
			step = value;
		err = add(values, value);
		if (err || last - value < step)
			return err;
	}
}

int parse_list(const char *text, const struct kb_param *param, const struct fields *words,
	       struct values *values)
{
	char *rest = mem_copy(text);
	int err = 0;

	*values = (struct values){};
	while (rest && !err)
		err = parse_item(trim(strsep(&rest, ",")), param, words, values);
	return err;
}

static int by_first(const void *a, const void *b)
{
	const struct kb_pair *x = a, *y = b;

	return (x->a > y->a) - (x->a < y->a);
}

/* Sort the pairs by their first members, and return a hash of them all. */
u64 pairs_sort(struct pairs *pairs)
{
	u64 hash = 0;
	size_t i;

	if (pairs->nr)
		qsort(pairs->at, pairs->nr, sizeof(*pairs->at), by_first);
	for (i = 0; i < pairs->nr; i++)
		hash = kb_hash(kb_hash(hash, pairs->at[i].a), pairs->at[i].b);
	return hash;
}
