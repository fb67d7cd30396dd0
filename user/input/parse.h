/* SPDX-License-Identifier: GPL-2.0-only */
/* Parsers for what users type. Each returns 0, or -EINVAL with a failure(). */
#ifndef KBENCH_INPUT_PARSE_H
#define KBENCH_INPUT_PARSE_H

#include <kbench/suite.h>
#include "base/fields.h"

/* No run has more results, so no list needs more values. */
#define MAX_RESULTS	100000

struct values {
	u64 *at;
	size_t nr;
};

/*
 * A mask, as the first and last bit of each run of set bits; or a mix, as each size with its count.
 * Equal ones have equal labels, however they were written.
 */
struct pairs {
	struct kb_pair *at;
	size_t nr;
	const char *label;
	/* One line for the user, which says how it was read. */
	const char *summary;
	/* The bits that a mask was written with. */
	u64 width;
};

/* Decimal or hex, with a binary unit. */
int parse_number(const char *text, u64 min, u64 max, u64 *value);
/* A decimal fraction, with @suffix allowed after it. */
int parse_real(const char *text, const char *suffix, double min, double max, double *value);
/* If @words has a field of this name for a word, its text is printed at the word's first use. */
#define WORD_NOTE	"note on %s"
/* @words are the numbers that have names here, such as "l2". */
int parse_list(const char *text, const struct kb_param *param, const struct fields *words,
	       struct values *values);
/* @bits is what "N" and "all" go by, or 0 if it is not known. */
int parse_mask(const char *text, u64 bits, struct pairs *mask);
int parse_sizes(char *text, struct pairs *mix);

/* Cut white space off both ends, in place. */
char *trim(char *text);
/* @word as it must be typed for a shell to take it as one word, and as text. */
const char *shell_quote(const char *word);
/* Where @name stands in the comma-separated @names, in any case, or -1. */
int name_index(const char *names, const char *name);
/* The @index-th of @names, or NULL. */
const char *name_at(const char *names, u64 index);
/* Sort, and return a hash of the result. */
u64 pairs_sort(struct pairs *pairs);

#endif /* KBENCH_INPUT_PARSE_H */
