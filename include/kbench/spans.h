/* SPDX-License-Identifier: GPL-2.0-only */
/* The input of suites that read a run of bytes: many runs, taken in random order. */
#ifndef KBENCH_SPANS_H
#define KBENCH_SPANS_H

#include <kbench/fence.h>

#define KB_MAX_SPANS		256
/* Too many turns for a branch predictor to learn which length comes next. */
#define KB_SPAN_TURNS		8192
/* The first spans of a pool have every length that it holds. */
#define KB_SPAN_LENGTHS		16
/* Zeroes before and after every span. */
#define KB_SPAN_MARGIN		16

/*
 * A corner has up to 16 lengths from its own on. These give every length under
 * 144, and those around the sizes at which routines change their method.
 */
#define KB_SPAN_CORNERS		"length=0,16,32,48,64,80,96,112,128,248,510,1022,4094"

enum { KB_SPAN_LENGTH, KB_SPAN_OFFSET, KB_SPAN_VARY, KB_SPAN_PARAMS };
enum { KB_SPANS_VARIED, KB_SPANS_FIXED };

/* The parameters of such a suite, with its own default lengths. */
#define KB_SPAN_PARAM_TABLE(lengths) {						\
	[KB_SPAN_LENGTH] = { .name = "length", .help = "Mean length in bytes",	\
		.kind = KBENCH_KIND_BYTES, .role = KBENCH_ROLE_AXIS,		\
		.max = 1 << 20, .sweep = (lengths) },				\
	[KB_SPAN_OFFSET] = { .name = "offset", .max = 63, .sweep = "0",		\
		.help = "Bytes past a 64-byte boundary",			\
		.role = KBENCH_ROLE_AXIS },					\
	[KB_SPAN_VARY] = { .name = "lengths", .kind = KBENCH_KIND_CHOICE,	\
		.help = "Varied by up to half of the mean, or all the same",	\
		.max = KB_SPANS_FIXED, .names = "varied,fixed",			\
		.sweep = "varied" },						\
}

/**
 * struct kb_span - what one operation works on
 * @bytes: the first byte
 * @other: a second operand at the same offset, with room for @length in base64
 * @length: of @bytes
 * @limit: a second length, for the suite to set
 */
struct kb_span {
	u8 *bytes;
	u8 *other;
	u32 length;
	u32 limit;
};

/**
 * struct kb_spans - a pool of spans, all zeroes until the suite fills them
 * @span: the pool
 * @turn: the order in which operations take them
 * @nr: how many spans there are
 * @nr_lengths: how many come before their lengths repeat
 * @filler: for a suite that searches: what its spans are made of
 * @needle: and what it looks for
 * @seed: for a suite that hashes
 * @next: the turn of the next operation
 * @result: what the last operation returned
 */
struct kb_spans {
	struct kb_span span[KB_MAX_SPANS];
	u8 turn[KB_SPAN_TURNS];
	u32 nr;
	u32 nr_lengths;
	u8 filler;
	u8 needle;
	u32 seed;
	unsigned long next;
	u64 result;
};

/* Define a variant's run(). @operation is an expression of "span" and "spans". */
#define KB_DEFINE_SPAN_LOOP(name, operation)					\
static __kb_timed void name(struct kb_input *in, unsigned long ops)		\
{										\
	struct kb_spans *spans = in->data;					\
	unsigned long next = spans->next;					\
	u64 result = 0;								\
										\
	for (; ops; ops--) {							\
		const struct kb_span *span =					\
			&spans->span[spans->turn[next++ % KB_SPAN_TURNS]];	\
										\
		result = (operation);						\
		kb_opaque(result);						\
	}									\
	spans->next = next;							\
	spans->result = result;							\
}

int kb_spans_setup(struct kb_input *in);
/* For a check: run @variant once on @span, and leave its answer in the pool's @result. */
int kb_spans_try(struct kb_input *in, const struct kb_variant *variant,
		 const struct kb_span *span);
/*
 * The same, on copies of the first @bytes and @other_bytes of its operands, which are
 * then copied back. An operand of 0 bytes stays. *@moved is where the first one was.
 */
int kb_spans_try_fenced(struct kb_fence *fence, struct kb_span *span, size_t bytes,
			size_t other_bytes, const u8 **moved);
/* Enough for either operand of any span, with its margin. */
size_t kb_spans_room(const struct kb_spans *spans);

#endif /* KBENCH_SPANS_H */
